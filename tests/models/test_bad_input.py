"""Each mistake gets a message that names its cause."""

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from tests.support import codes, input_frame

ROWS = input_frame("cohort")
DATA = ROWS.assign(
    same=3.0,
    one_level="x",
    name=[f"p{number}" for number in range(len(ROWS))],
    diagnosis=np.where(ROWS.ill == 1, ROWS.group, "none"),
    score=ROWS.ill * 10 + ROWS.dose / 10,
    never=0,
    coded=ROWS.ill + 1,
    negative=ROWS.visits.where(ROWS.index != 7, -9),
    infinite=ROWS.age.where(ROWS.index != 7, np.inf),
    empty=np.nan,
    censored=ROWS.age.astype(str).where(ROWS.index != 7, "<5"),
    day=pd.Timestamp("2020-01-01"),
    doubled=ROWS.level * 2,
)
COX = {"family": "cox", "outcome": "died", "time": "time"}
COUNT = {"family": "poisson", "outcome": "visits"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"covariates": ["same"]}, "“same” is constant"),
        ({"exposure": "one_level"}, "“one_level” is constant"),
        ({"covariates": ["name"]}, "“name”.*identifier"),
        ({"covariates": ["diagnosis"]}, "“diagnosis” determines “ill”"),
        ({"covariates": ["score"], "family": "risk_difference"}, "“score” determines “ill”"),
        ({"family": "linear", "outcome": "level", "covariates": ["doubled"]}, "determine “level”"),
        ({"outcome": "never"}, "no events"),
        ({"outcome": "coded"}, "which of them is the event"),
        ({"outcome": "coded", "event": 3}, "never “3”"),
        ({"outcome": "group", "event": "a"}, "3 different values"),
        ({"covariates": ["infinite"]}, "“infinite” is infinite"),
        ({"covariates": ["empty"]}, "missing for “empty”"),
        ({"covariates": ["censored"]}, "“censored” holds text such as “<5”"),
        ({"covariates": ["day"]}, "“day” holds dates"),
        ({"covariates": ["nowhere"]}, "no column called “nowhere”"),
        ({"reference": {"exposd": 1}}, "no column called “exposd”"),
        ({"covariates": ["exposed"]}, "used twice"),
        ({"exposure": "group", "reference": {"group": "z"}}, "reference level “z”"),
        ({"frequency": "weight"}, "Sampling weights are not supported"),
        ({"cluster": "group"}, "only 3 clusters"),
        ({"outcome": "trials", "trials": "cases"}, "cannot outnumber"),
        ({"family": "risk_ratio", "design": "case_control"}, "case-control"),
        ({"time": "years"}, "no use for the time"),
        ({"family": "probit"}, "no model family"),
        ({"design": "survey"}, "design"),
        ({"exposure": "visits", "shapes": {"visits": "log"}}, "no logarithm"),
        ({"exposure": "age", "shapes": {"age": "exponential"}}, "Set a unit"),
        ({"exposure": "age", "shapes": {"age": "spline"}, "knots": {"age": [1, 50, 60]}}, "knots"),
        ({"interactions": [("exposed", "age")]}, "“age” is in an interaction"),
        ({**COUNT, "outcome": "negative"}, "negative counts, such as -9"),
        ({**COUNT, "outcome": "dose"}, "has fractions"),
        ({**COUNT, "time": "entry"}, "“entry” is zero"),
        ({**COX, "time": "negative"}, "negative times"),
        ({**COX, "time": None}, "needs a column for the time"),
        ({**COX, "time": "entry", "entry": "time"}, "leave after they enter"),
        ({**COX, "covariates": ["time"]}, "as the time and as a covariate"),
        ({**COX, "exposure": "people", "strata": "people"}, "used twice"),
    ],
)
def test_refusal_names_the_cause(fields, cause):
    with pytest.raises(ed.InputError, match=cause):
        ed.fit(
            DATA,
            ed.ModelSpec(
                **{"family": "logistic", "outcome": "ill", "exposure": "exposed", **fields}
            ),
        )


def test_more_terms_than_data():
    spec = ed.ModelSpec(family="linear", outcome="level", covariates=["age", "dose", "weight"])
    for count in (3, 4):
        with pytest.raises(ed.InputError, match=r"terms (than|as) data"):
            ed.fit(ROWS.head(count), spec)


def test_a_covariate_that_is_constant_within_strata_is_named():
    rows = ROWS.assign(size=ROWS.region * 1.5)
    model = ed.fit(
        rows, ed.ModelSpec(**COX, exposure="exposed", covariates=["size"], strata="region")
    )
    assert "constant within each level of “region”" in model.notices[0].message


def test_an_empty_cell_is_withheld_and_the_others_stand():
    rows = ROWS.query("not (exposed == 1 and group == 'b')")
    spec = ed.ModelSpec(
        family="logistic",
        design="cohort",
        outcome="ill",
        exposure="exposed",
        covariates=["group"],
        interactions=[("exposed", "group")],
    )
    model = ed.fit(rows, spec)
    assert model.exposure_effects.estimate.isna().tolist() == [False, True, False]
    assert ed.standardise(model).ratios.estimate.isna().all()


def test_an_exposure_level_in_one_cluster_gets_no_interval():
    rows = ROWS.assign(exposed=(ROWS.region == 1).astype(int))
    model = ed.fit(
        rows, ed.ModelSpec(family="linear", outcome="level", exposure="exposed", cluster="region")
    )
    assert model.effects.conf_low.isna().all()
    assert "interval_withheld" in codes(model)


@pytest.mark.parametrize("design", [None, "case_control"])
def test_no_absolute_risk_without_a_design_that_allows_it(design):
    model = ed.fit(
        ROWS, ed.ModelSpec(family="logistic", design=design, outcome="ill", exposure="exposed")
    )
    with pytest.raises(ed.InputError, match=r"(?i)absolute figures"):
        ed.standardise(model)


def test_no_risk_beyond_follow_up():
    model = ed.fit(ROWS, ed.ModelSpec(**COX, design="cohort", exposure="exposed"))
    with pytest.raises(ed.InputError, match="Follow-up ends"):
        ed.standardise(model, 1_000)
