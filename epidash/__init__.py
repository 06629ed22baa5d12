"""Regression modelling for epidemiology. docs/api.md describes these names."""

from epidash.datasets.dataset import Dataset
from epidash.datasets.reading import read_table
from epidash.models.fitting import fit
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.models.standardise import standardise
from epidash.models.term_tests import term_tests
from epidash.notices import InputError, Notice
from epidash.project.examples import load_example

__all__ = [
    "Dataset",
    "FittedModel",
    "InputError",
    "ModelSpec",
    "Notice",
    "fit",
    "load_example",
    "read_table",
    "standardise",
    "term_tests",
]
