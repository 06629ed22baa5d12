from datetime import date

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.trends.counting import build_series
from epidash.analyses.trends.farrington import baselines, farrington
from epidash.analyses.trends.findings.answer import TrendAnswer
from epidash.present.workbench import Workbench
from tests.support import as_in_r, as_printed, codes, reference

SPEC = ed.TrendSpec(time="week", outcome="cases", group="state")
R = reference("surveillance")["alerts"]


@pytest.fixture(scope="module")
def states():
    return ed.load_example("salmonella").frame


@pytest.fixture(scope="module")
def alerts(states):
    return ed.weekly_alerts(states, SPEC)


def assert_as_in_r(weeks, expected):
    for column in ("expected", "dispersion"):
        assert list(weeks[column]) == as_in_r(expected[column])
    np.testing.assert_array_equal(weeks.threshold, np.array(expected["threshold"], float))
    assert list(np.flatnonzero(weeks.alert) + 1) == expected["alarms"]


@pytest.mark.parametrize(("series", "name"), [("All together", "all"), ("Berlin", "berlin")])
def test_a_year_of_alerts_equals_farrington_flexible(alerts, series, name):
    assert_as_in_r(alerts.weeks[alerts.weeks.series == series], R[name])


def test_the_outbreak_of_november_2011(alerts):
    weeks = alerts.weeks.head(52).set_axis(range(1, 53))
    assert list(weeks.index[weeks.alert]) == [44, 45, 46, 47, 51]
    assert weeks.threshold.isna().sum() == 10
    columns = ["cases", "expected", "dispersion", "threshold"]
    assert tuple(weeks.loc[45, columns]) == as_printed(41, 2.074, 1.198, 7)


def test_unreported_weeks_are_missing_and_not_zero(states):
    whole = states.groupby("week", as_index=False).cases.sum().drop([*range(309, 316), 329])
    spec = SPEC.replace(group=None, baseline_years=3)
    with pytest.raises(ed.InputError, match="no rows for 8 of the weeks"):
        ed.weekly_alerts(whole, spec)
    assert_as_in_r(ed.weekly_alerts(whole, spec.replace(gaps="unknown")).weeks, R["gaps"])


def test_the_latest_week_puts_its_alerts_first(states):
    latest = ed.weekly_alerts(states, SPEC.replace(until=date(2011, 11, 13))).latest
    assert len(latest) == 17 and list(latest.alert) == sorted(latest.alert, reverse=True)
    assert (latest.series.iloc[0], latest.cases.iloc[0]) == ("All together", 41)


def test_a_line_list_gives_what_its_counts_give(states, alerts):
    cases = states.loc[states.index.repeat(states.cases), ["week", "state"]]
    spec = SPEC.replace(outcome=None, gaps="zero", baseline_years=5, since=date(2011, 1, 3))
    found = ed.weekly_alerts(cases, spec).weeks.merge(alerts.weeks, on=["series", "week"])
    assert len(found) > 700 and list(found.expected_x) == pytest.approx(list(found.expected_y))


def test_a_state_that_has_not_reported_does_not_silence_the_others(states):
    late = states[~((states.state == "Berlin") & (states.week == states.week.max()))]
    with pytest.raises(ed.InputError, match="fewer rows"):
        ed.weekly_alerts(late, SPEC)
    latest = ed.weekly_alerts(late, SPEC.replace(uneven="unknown")).latest
    assert set(latest.series[latest.cases.isna()]) == {"Berlin", "All together"}


@pytest.mark.parametrize(
    ("since", "changes", "cause"),
    [
        ("2010", {}, "needs 3 years before the week from 26 December 2011, and the data have 1.9"),
        ("2008", {"baseline_years": 5}, "Choose a baseline of 3 years"),
        ("2004", {"left_out_years": range(2005, 2012)}, "Too few of the baseline's weeks"),
        ("2004", {"until": date(1999, 1, 1)}, "No week with data"),
        ("2004", {"kind": "measurement"}, "need counts"),
    ],
)
def test_bad_input_gets_its_cause(states, since, changes, cause):
    with pytest.raises(ed.InputError, match=cause):
        ed.weekly_alerts(states[states.week >= since], SPEC.replace(**changes))


def test_months_are_refused():
    months = ed.TrendSpec(time="month", outcome="drivers_killed", gaps="zero")
    with pytest.raises(ed.InputError, match="weekly or daily"):
        ed.weekly_alerts(ed.load_example("seat-belts"), months)


def test_the_first_cases_of_a_disease_raise_an_alert():
    weeks = pd.date_range("2018-01-01", periods=330, freq="7D")
    frame = pd.DataFrame({"week": weeks, "cases": [0] * 329 + [6]})
    found = ed.weekly_alerts(frame, SPEC.replace(group=None))
    assert list(np.flatnonzero(found.weeks.alert)) == [51] and "pandemic_baseline" in codes(found)


@pytest.mark.validation
@pytest.mark.parametrize(("mean", "dispersion"), [(2, 1.01), (10, 2), (100, 5)])
def test_false_alarms_are_rare_and_outbreaks_are_found(mean, dispersion):
    random, weeks = np.random.default_rng(1), np.arange(320)
    past = baselines(pd.date_range("2010-01-04", periods=320, freq="7D"), weeks[-52:], 5)
    means = mean * np.exp(0.4 * np.sin(2 * np.pi * weeks / 52.18) + 0.0005 * weeks)
    false, found = [], []
    for _ in range(300):
        counts = random.negative_binomial(means / (dispersion - 1), 1 / dispersion).astype(float)
        counts[-1] += round(6 * np.sqrt(dispersion * means[-1]))
        alerts = farrington(counts, past, np.zeros(320, bool), 0.01)["alert"]
        false.append(alerts[:-1].mean())
        found.append(alerts[-1])
    print(f"false alarms {np.mean(false):.4f}, outbreaks found {np.mean(found):.3f}")
    # The method takes the baseline's estimates as known, so it exceeds its nominal 1%.
    assert 0.003 < np.mean(false) < 0.03 and np.mean(found) > 0.95


def test_a_year_and_a_week_number_date_the_rows():
    dated = ed.load_example("salmonella").frame.groupby("week", as_index=False).cases.sum()
    parts = dated.week.dt.isocalendar()[["year", "week"]].assign(cases=dated.cases)
    numbered = ed.read_table(parts.to_csv(index=False).encode(), name="weeks.csv")
    spec = ed.TrendSpec(time="week", outcome="cases")
    found = ed.weekly_alerts(numbered, spec.replace(time="year"))
    pd.testing.assert_frame_equal(found.weeks, ed.weekly_alerts(dated, spec).weeks)
    yearly = build_series(numbered, spec.replace(time="year", repeats="sum", uneven="zero"))
    assert yearly.values.outcome.tolist() == parts.groupby("year").cases.sum().tolist()


@pytest.mark.parametrize("is_apart", [False, True])
def test_a_place_that_goes_by_a_code_is_named(is_apart):
    rows = ed.load_example("salmonella").frame[["week", "state", "cases"]]
    rows = rows.assign(code=rows.state.factorize()[0] + 100)
    spec = ed.TrendSpec(time="week", outcome="cases", group="code", until="2011-11-13")
    states = ed.Dataset(rows[["code", "state"]].drop_duplicates())
    if is_apart:
        rows, spec = rows.drop(columns="state"), spec.replace(table="states")
    code = states.frame.code[states.frame.state == "Berlin"].item()
    topic = TrendAnswer(trend=spec.replace(aim="alerts"), level=str(code))
    sentence = topic.answer(Workbench(ed.Dataset(rows), {"states": states})).sentence
    assert sentence.count(f"Berlin ({code})") == 2
