"""Timings of epidash beside its peers. Run them with `make bench`."""
