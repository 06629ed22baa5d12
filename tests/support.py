"""Inputs and reference figures for the tests."""

import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

TESTS = Path(__file__).parent
ROOT = TESTS.parent
INPUTS = TESTS / "inputs"


@cache
def reference(name):
    """What tests/reference/NAME.R wrote."""
    return json.loads((TESTS / "reference" / f"{name}.json").read_text())


def input_frame(prefix):
    (path,) = INPUTS.glob(f"{prefix}*.csv")
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def as_in_r(expected):
    return pytest.approx(expected, rel=1e-6, abs=1e-9)


def as_printed(*expected):
    """Equal to published figures, to the four significant digits that they give."""
    return pytest.approx(expected, rel=5e-4)


def limits(row):
    return (row.estimate, row.conf_low, row.conf_high)


def codes(result):
    return {notice.code for notice in result.notices}
