"""Regression modelling for epidemiology. docs/api.md describes the names in __init__.pyi."""

import lazy_loader

# Each name is imported on first use, so that the command and a small script start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
