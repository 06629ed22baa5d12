"""Follow-up from dates, spells and person-time. R's figures are from reference/cohorts.R."""

import json

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from tests.datasets.steps.running import cells, effect, run, table
from tests.support import INPUTS, TESTS

R = json.loads((TESTS / "reference" / "cohorts.json").read_text())
DIABETES = ed.FollowUp(
    entry="dodm", events=["dodth"], exits=["dox"], birth="dobth", same_day="leave_out"
)


def diabetes(*steps):
    register, deaths = (ed.read_table(INPUTS / f"dm_{n}.csv") for n in ("register", "deaths"))
    return run(register, ed.Merge(table="deaths", on=["id"]), *steps, deaths=deaths)


def ratio(data, **question):
    effects = ed.fit(data, ed.ModelSpec(**question)).exposure_effects.dropna(subset="conf_low")
    return effects[["estimate", "conf_low", "conf_high"]].iloc[0].tolist()


@pytest.mark.parametrize(("scale", "name"), [("study", "men_by_duration"), ("age", "men_by_age")])
def test_a_register_and_its_deaths_give_rs_cox_model(scale, name):
    data = diabetes(DIABETES.replace(scale=scale))
    assert "on the day of entry in 4 rows, 4 with an event: left out" in effect(data)
    covariates = ["age at entry"] if scale == "study" else []
    model = {"family": "cox", "outcome": "outcome", "time": "follow-up", "exposure": "sex"}
    assert ratio(data, **model, covariates=covariates) == pytest.approx(R[name], rel=1e-6)


def test_person_time_equals_a_lexis_split():
    cuts = {"ages": range(45, 91, 5), "periods": [2000, 2005], "durations": [1, 5]}
    data = diabetes(DIABETES, ed.PersonTime(origin="dodm", birth="dobth", by=["sex"], **cuts))
    assert data.rows == ed.CountRows(cases="events", person_time="person-years")
    assert cells(data, "events") == R["events"]
    assert cells(data, "person-years") == pytest.approx(R["years"], rel=1e-6)
    model = {"family": "poisson", "outcome": "events", "covariates": ["age band", "period"]}
    assert ratio(data, **model, exposure="sex", errors="model") == pytest.approx(
        R["men_by_rates"], rel=1e-6
    )


@pytest.mark.parametrize(
    ("options", "name"),
    [({"on_last_day": "exposed"}, "transplant"), ({"lag": 30}, "transplant_lagged")],
)
def test_time_before_a_transplant_is_unexposed(options, name):
    data = run(
        ed.read_table(INPUTS / "jasa_raw.csv"),
        ed.FollowUp(entry="accept.dt", events=["death.dt"], exits=["fu.date"], birth="birth.dt"),
        ed.SplitAtExposure(began="tx.date", origin="accept.dt", id="id", into="graft", **options),
    )
    assert data.rows == ed.VisitRows(id="id", start="spell start", stop="follow-up")
    deaths = cells(data, "outcome").count("Yes")
    assert (len(data.frame), deaths) == (R[name]["rows"], R[name]["deaths"])
    model = {"family": "cox", "outcome": "outcome", "covariates": ["age at entry", "surgery"]}
    assert ratio(data, **model, exposure="graft")[0] == pytest.approx(R[name]["ratio"][0], rel=1e-6)


ENDINGS = table(
    """in,relapse,death,left
    2020-01-01,2020-01-11,2020-01-21,
    2020-01-01,,2020-01-06,2020-01-06
    2020-01-01,2020-01-09,2020-01-09,
    2020-01-01,2020-03-01,,
    2020-01-01,,,2020-01-01
    2020-01-01,2019-12-01,,
    ,,,""",
    ["in", "relapse", "death", "left"],
)


def test_each_awkward_ending_is_counted_and_settled():
    step = ed.FollowUp(
        entry="in", events=["relapse", "death"], exits=["left"], study_end="2020-01-31", unit="days"
    )
    with pytest.raises(ed.InputError, match=r"before entry in 1 row, 1 with an event; .* row 6"):
        run(ENDINGS, step)
    data = run(ENDINGS, step.replace(backwards="leave_out"))
    assert cells(data, "follow-up") == [10, 5, 8, 30, 0.5, None]
    assert cells(data, "outcome") == ["relapse", "death", "relapse", "Censored", "Censored", None]
    assert list(data.frame.index) == [0, 1, 2, 3, 4, 6]
    for said in ("half a day", "after exit", "share a day", "exit is missing", "left out"):
        assert said in effect(data)


def test_follow_up_needs_an_end():
    with pytest.raises(ed.InputError, match="Say when follow-up ends"):
        run(ENDINGS, ed.FollowUp(entry="in", events=["death"]))


def test_an_event_on_a_cut_belongs_to_the_band_that_it_ends():
    rows = table("in,died 1999-12-22,2000-01-01 1999-12-22,2000-01-02", ["in", "died"])
    step = ed.FollowUp(entry="in", events=["died"], exits=["died"])
    data = run(rows, step, ed.PersonTime(origin="in", periods=[2000]))
    assert (cells(data, "period"), cells(data, "events")) == (["<2000", "≥2000"], [1, 1])
    assert cells(data, "person-years") == pytest.approx([20 / 365.25, 1 / 365.25])


@pytest.mark.parametrize("seed", range(12))
def test_splitting_conserves_events_and_person_time(seed):
    random, size = np.random.default_rng(seed), 300

    def after(start, most, share=1.0):
        dates = start + pd.to_timedelta(random.integers(0, most, size), "D")
        return pd.Series(dates).where(random.random(size) < share)

    born = after(pd.Timestamp("1940-01-01"), 10_000)
    entry, span = after(pd.Timestamp("1999-12-01"), 60), (40, 6_000)[seed % 2]
    dates = {name: after(entry, span, 0.5) for name in ("a", "b", "drug", "other")}
    rows = pd.DataFrame({"born": born, "entry": entry, "exit": after(entry, span), **dates})
    step = ed.FollowUp(entry="entry", events=["a", "b"], exits=["exit"], birth="born")
    step = step.replace(scale=("study", "age")[seed % 3 == 0])
    split = ed.SplitAtExposure(began="drug", origin=step.origin, lag=seed, into="on drug")
    again = split.replace(began="other", start="from", into="on other", on_last_day="exposed")
    cuts = {"ages": range(0, 99, 3), "periods": range(1995, 2020), "durations": [0.05, 1, 4]}
    add_up = ed.PersonTime(origin=step.origin, birth="born", entry="entry", **cuts)
    whole, spells = run(rows, step).frame, run(rows, step, split, again).frame
    years = (whole["follow-up"] - (whole["age at entry"] if step.scale == "age" else 0)).sum()
    events = whole.outcome.value_counts()[["a", "b"]].tolist()
    lengths = spells["follow-up"] - spells["from"]
    assert lengths.min() > 0 and lengths.sum() == pytest.approx(years, rel=1e-10)
    assert spells.outcome.value_counts()[["a", "b"]].tolist() == events
    for steps in ([add_up], [split, again, add_up.replace(by=["on drug"])]):
        counts = run(rows, step, *steps).frame
        assert counts["person-years"].min() > 0
        assert counts["person-years"].sum() == pytest.approx(years, rel=1e-10)
        assert counts[["events: a", "events: b"]].sum().tolist() == events


def test_many_events_just_after_the_last_visit_are_warned_of():
    dates = {"in": "2020-01-01", "seen": "2021-01-01", "death": "2021-01-20"}
    people = pd.DataFrame([dates] * 6).apply(pd.to_datetime)
    step = ed.FollowUp(entry="in", events=["death"], exits=["seen"])
    for each, is_warned in ((step, True), (step.replace(study_end="2021-01-01"), False)):
        notices = ed.Preparation(steps=[each]).apply(people).notices
        assert ("events_after_exit" in [notice.code for notice in notices]) == is_warned
