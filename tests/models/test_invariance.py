"""Row order, column names and units change no conclusion."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import epidash as ed
from tests.support import input_frame

ROWS = input_frame("cohort")
QUESTIONS = st.sampled_from(
    [
        {"family": "linear", "outcome": "level", "errors": "robust"},
        {"family": "logistic", "outcome": "ill", "shapes": {"age": "spline"}},
        {"family": "risk_ratio", "outcome": "ill", "cluster": "clinic"},
        {"family": "risk_difference", "outcome": "cases", "trials": "trials"},
        {"family": "poisson", "outcome": "spells", "time": "years", "shapes": {"age": "quadratic"}},
        {"family": "cox", "outcome": "died", "time": "time", "entry": "entry", "errors": "robust"},
    ]
)


def answer(rows, question, **fields):
    fields = {
        "exposure": "exposed",
        "covariates": ["age", "group"],
        "design": "cohort",
        **question,
        **fields,
    }
    model = ed.fit(rows, ed.ModelSpec(**fields))
    columns = ["estimate", "conf_low", "conf_high", "p_value"]
    tables = (model.exposure_effects, ed.standardise(model).differences)
    return np.concatenate([table[columns].to_numpy().ravel() for table in tables])


@given(QUESTIONS, st.integers(0, 2**31))
def test_row_order(question, seed):
    shuffled = ROWS.sample(frac=1, random_state=seed).set_axis([0] * len(ROWS))
    assert answer(shuffled, question) == pytest.approx(answer(ROWS, question), rel=1e-6)


@given(QUESTIONS, st.integers(-8, 8), st.integers(0, 5_000))
def test_units_and_origin(question, power, origin):
    rescaled = ROWS.assign(age=(ROWS.age + origin) * 10.0**power)
    assert answer(rescaled, question) == pytest.approx(answer(ROWS, question), rel=1e-6)


@given(
    QUESTIONS, st.text(min_size=1) | st.sampled_from(["age-sex", "C", "1", "(Intercept)", "exit()"])
)
def test_column_names(question, name):
    renamed = ROWS.drop(columns=name, errors="ignore").rename(columns={"exposed": name})
    assert answer(renamed, question, exposure=name) == pytest.approx(answer(ROWS, question))


@given(QUESTIONS, st.integers(0, 2**31))
def test_counted_rows_equal_repeated_rows(question, seed):
    counted = ROWS.assign(people=np.random.default_rng(seed).integers(0, 4, len(ROWS)))
    repeated = counted.loc[counted.index.repeat(counted.people)]
    assert answer(counted, question, frequency="people") == pytest.approx(
        answer(repeated, question), rel=1e-6
    )


@given(QUESTIONS, st.sets(st.integers(0, len(ROWS) - 1), max_size=40))
def test_only_the_columns_in_use_drop_rows(question, gaps):
    gappy = ROWS.assign(age=ROWS.age.mask(ROWS.index.isin(gaps)).astype("Float64"), dose=np.nan)
    assert answer(gappy, question) == pytest.approx(answer(ROWS.drop(index=list(gaps)), question))


@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_the_outcomes_unit_only_rescales_a_linear_model(factor):
    question = {"family": "linear", "outcome": "level"}
    found = answer(ROWS.assign(level=ROWS.level * factor), question) / np.tile(
        [factor] * 3 + [1], 2
    )
    assert found == pytest.approx(answer(ROWS, question), rel=1e-6)
