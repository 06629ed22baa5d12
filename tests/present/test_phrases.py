"""Sentences about columns that have no label."""

import pandas as pd
import pytest

from epidash.datasets.dataset import Dataset
from epidash.present import charts, phrases
from epidash.present.text import mid_sentence


def data_with(column, *values):
    return Dataset(pd.DataFrame({column: values}), name="mine.csv")


@pytest.mark.parametrize(
    ("column", "values", "phrase"),
    [
        ("type", ("No", "Yes"), "“type = Yes”"),
        ("status", (2, 3, 1), "“status = 1”"),
        ("status", ("Alive", "Dead"), "death"),
        ("outcome", (0, 1), "the outcome"),
        ("outcome", (2, 1), "“outcome = 1”"),
        ("low", (0, 1), "“low”"),
        ("q7", (1, 2), "“q7 = 2”"),
    ],
)
def test_an_event_is_named_by_no_more_than_the_file_says(column, values, phrase):
    assert phrases.event_phrase(data_with(column, *values), column, str(values[-1])) == phrase


@pytest.mark.parametrize(
    ("column", "noun", "group"),
    [
        ("smoke", "smoking", "those who smoke"),
        ("treat", "treatment", "those who were treated"),
        ("urban", "urban residence", "those who were urban"),
        ("ui", "“ui”", "those with “ui”"),
        ("tb", "TB", "those with TB"),
    ],
)
def test_a_column_of_zeros_and_ones(column, noun, group):
    data = data_with(column, 0, 1)
    assert (phrases.noun(data, column), phrases.group_name(data, column, "1")) == (noun, group)


def test_a_name_keeps_its_capital():
    assert mid_sentence("Poisson regression") == "Poisson regression"
    assert mid_sentence("Logistic regression") == "logistic regression"


def test_an_axis_with_no_estimate_has_plain_ticks():
    _, axis = charts.effect_axis([float("nan"), float("inf")], is_ratio=True)
    assert {0.5, 1, 2} <= set(axis.to_dict()["values"])
