"""The Project record, the examples, and where projects are kept."""
