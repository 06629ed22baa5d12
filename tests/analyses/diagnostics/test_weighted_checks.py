"""A whole-number weight counts as that many rows in the size of a fault."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import epidash as ed

RANDOM, ROWS = np.random.default_rng(1), 4_000
X, Z = RANDOM.integers(0, 2, ROWS), RANDOM.normal(size=ROWS)
TIME = RANDOM.weibull(1 + 0.8 * X)
ILL = RANDOM.random(ROWS) < 1 / (1 + np.exp(1 - X - Z - Z**2 / 2))
SAMPLE = pd.DataFrame(
    {"x": X, "z": Z, "time": TIME.clip(max=1.2), "died": (TIME < 1.2) * 1, "ill": ILL * 1}
).assign(w=1 + 4 * ~ILL + 9 * (TIME >= 1.2))
LOGISTIC = ed.ModelSpec(
    family="logistic", design="cohort", outcome="ill", exposure="x", covariates=["z"]
)


def surveyed(frame, weight="w"):
    return replace(ed.Dataset(frame), rows=ed.SurveyRows(weight=weight))


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("calibration", LOGISTIC),
        (
            "proportional_hazards",
            ed.ModelSpec(family="cox", outcome="died", time="time", exposure="x"),
        ),
    ],
)
def test_a_check_has_the_size_that_it_has_on_repeated_rows(kind, spec):
    repeated = SAMPLE.loc[SAMPLE.index.repeat(SAMPLE.w)].reset_index(drop=True)
    weighted, plain = (
        next(check.size for check in ed.diagnose(ed.fit(data, spec)).checks if check.kind == kind)
        for data in (surveyed(SAMPLE), repeated)
    )
    # Repeated rows are tied, which moves the cuts between groups and Efron's correction a little.
    assert weighted == pytest.approx(plain, rel=0.02)


def test_weights_scaled_by_a_million_are_not_taken_for_a_population():
    data = surveyed(SAMPLE.assign(v005=SAMPLE.w * 1e6), "v005")
    found = ed.attributable_fraction(ed.fit(data, LOGISTIC))
    in_sample = ROWS * np.average(SAMPLE.ill, weights=SAMPLE.w)
    assert found.cases == pytest.approx(found.estimate * in_sample)


def test_the_number_of_a_counted_row_is_no_cluster():
    random = np.random.default_rng(4)
    rows = pd.DataFrame(
        {"id": range(200), "x": random.normal(size=200), "ill": random.integers(0, 2, 200), "n": 3}
    )
    spec = ed.ModelSpec(family="logistic", outcome="ill", exposure="x", frequency="n")
    model = ed.fit(rows, spec)
    assert [check for check in ed.diagnose(model).problems if check.kind == "clustering"] == []
