"""Cumulative incidence against survfit, and Gray's test against cmprsk."""

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from tests.analyses.explore.survival.cohorts import MGUS, PROGRESSION, R
from tests.datasets.describe.files import answer, asked, opened
from tests.support import as_in_r, as_printed, codes, limits

TIMES = [12, 120, 240]
THREE = PROGRESSION.replace(outcome="three", competing=["Death", "Other"])


def figures(rows, focus, by="sex"):
    return ed.cumulative_incidence(rows, focus, by, TIMES).iloc[:, 2:].to_numpy()


def test_the_published_risk_of_progression():
    risks = ed.cumulative_incidence(MGUS, PROGRESSION, times=[0, 120, 1_000])
    assert limits(risks.iloc[1]) == as_printed(0.06372, 0.05170, 0.07854)
    assert risks.estimate[0] == 0 and np.isnan(risks.estimate[2])


@pytest.mark.parametrize(
    ("name", "focus"),
    [
        ("by_sex", PROGRESSION),
        ("by_sex", ed.Focus(outcome="pstat", competing=["death"], time="ptime")),
        ("late_entry", PROGRESSION.replace(entry="joined")),
        ("third_cause", THREE.replace(event="Other", competing=["Death", "Progression"])),
    ],
)
def test_risks_errors_and_limits_equal_survfit(name, focus):
    assert figures(MGUS, focus) == as_in_r(np.array(R[name]))


def test_clusters_sum_their_peoples_influence_and_have_no_gray_test():
    focus = PROGRESSION.replace(entry="joined", linked_by="clinic")
    assert figures(MGUS, focus, None)[:, 1] == as_in_r(R["clustered"])
    found = ed.aalen_johansen(MGUS, focus, "sex")
    assert not found.tests and "no_gray_test" in codes(found)


@pytest.mark.parametrize(
    ("name", "focus", "columns"),
    [
        ("sex", PROGRESSION, ["sex"]),
        ("band", THREE, ["band"]),
        ("stratified", PROGRESSION, ["sex", "band"]),
    ],
)
def test_grays_test_equals_cmprsk(name, focus, columns):
    tests = ed.aalen_johansen(MGUS, focus, *columns).tests
    assert [test.statistic for test in tests.values()] == as_in_r(R["gray"][name])


def test_counted_rows_are_so_many_people():
    counted = MGUS.groupby(["sex", "end", "ptime"], as_index=False).size()
    focus = PROGRESSION.replace(frequency="size")
    assert figures(counted, focus) == as_in_r(np.array(R["by_sex"]))
    test = ed.aalen_johansen(counted, focus, "sex").tests["Progression"]
    assert test.statistic == as_in_r(R["gray"]["sex"][0])


@pytest.mark.parametrize("seed", range(12))
def test_the_causes_risks_and_survival_sum_to_one(seed):
    random = np.random.default_rng(seed)
    size = random.integers(12, 200)
    entry = random.integers(0, 1 + seed % 3 * 4, size)
    rows = pd.DataFrame({"entry": entry, "t": entry + random.integers(1, 15, size)})
    rows = rows.assign(end=np.resize(list("abc0"), size), g=random.integers(0, 2, size))
    focus = ed.Focus(outcome="end", event="a", competing=["b", "c"], time="t", entry="entry")
    found = ed.aalen_johansen(rows, focus, "g")
    for group, free in found.event_free.items():
        risks = [found.at(free.time, cause).set_index("group").loc[[group]] for cause in "abc"]
        assert sum(r.estimate.to_numpy() for r in risks) + free.estimate.to_numpy() == as_in_r(1)


def test_with_nothing_competing_it_is_one_minus_kaplan_meier():
    focus = ed.Focus(outcome="death", time="futime")
    (curve,) = ed.kaplan_meier(MGUS, focus).curves.values()
    risks = ed.cumulative_incidence(MGUS, focus, times=curve.time)
    assert risks.estimate.to_numpy() == as_in_r(1 - curve.estimate.to_numpy())


def test_no_risk_until_each_ending_is_settled():
    focus = THREE.replace(competing=())
    project = opened(MGUS[["three", "ptime", "sex"]])
    with pytest.raises(ed.InputError, match="rule this one out"):
        ed.cumulative_incidence(project.data, focus)
    question = asked(ed.aalen_johansen(project.data, focus))
    project = answer(project, question, "Yes, “Death” and “Other”")
    assert figures(project.data, focus) == as_in_r(np.array(R["by_sex"]))
    assert figures(project.data, focus.replace(event="Other")) == as_in_r(
        np.array(R["third_cause"])
    )


def test_what_cannot_be_estimated_is_refused_by_name():
    with pytest.raises(ed.InputError, match="Nobody had the competing event"):
        ed.cumulative_incidence(MGUS, PROGRESSION.replace(competing=["Emigration"]))
    with pytest.raises(ed.InputError, match="Use the cumulative incidence"):
        ed.kaplan_meier(MGUS, PROGRESSION)
