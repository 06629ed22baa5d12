"""Bars on residual plots allow for clusters."""

import numpy as np
import pandas as pd
from scipy.stats import norm
from statsmodels.stats.proportion import proportion_confint

import epidash as ed
from epidash.analyses.diagnostics.checks.goodness import calibration_points
from epidash.models.assumptions.residuals import Residuals, binned_means


def test_copies_of_a_person_in_one_cluster_do_not_narrow_the_bars():
    random = np.random.default_rng(2)
    people = pd.DataFrame({"y": random.normal(size=90), "group": list("abc") * 30, "id": range(90)})
    spec = ed.ModelSpec(family="linear", outcome="y", exposure="group", cluster="id")
    sample = ed.fit(pd.concat([people] * 4, ignore_index=True), spec).sample
    bins = binned_means(sample, sample.outcome, sample.predictors["group"])
    expected = 2 * people.groupby("group").y.std(ddof=0) / np.sqrt(30)
    np.testing.assert_allclose(bins.high - bins.y, expected)


def test_nor_those_of_a_calibration_plot():
    random = np.random.default_rng(2)
    people = pd.DataFrame(
        {"y": random.integers(0, 2, 90), "group": list("abc") * 30, "id": range(90)}
    )
    spec = ed.ModelSpec(family="logistic", outcome="y", exposure="group")
    copies = ed.fit(pd.concat([people] * 4, ignore_index=True), spec.replace(cluster="id"))
    found = calibration_points(Residuals(copies)).sort_values("y")
    events = np.sort(people.groupby("group").y.sum())
    low, high = proportion_confint(events, 30, 2 * norm.sf(2), "wilson")
    np.testing.assert_allclose(found[["low", "high"]], np.c_[low, high])
