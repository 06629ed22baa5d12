from datetime import date

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.outbreak.estimation.late_reports import nowcast
from epidash.analyses.outbreak.findings.counts import ReproductionOverTime
from epidash.analyses.outbreak.findings.situation import SituationReport
from epidash.analyses.outbreak.situation.guess import guess_line_list
from epidash.present.workbench import Workbench
from tests.support import codes

MEASLES = ed.LineList(
    onset="onset",
    outcome="outcome",
    died=["Died"],
    recovered=["Survived"],
    age="age",
    sex="sex",
    place="class",
)
LATE = ed.LineList(onset="onset", reported="reported", as_of=date(2024, 2, 19))
SERIAL = ed.SerialInterval(mean=4, sd=2)


def outbreak(means, random, mean_delay=4):
    """The onsets and delays of every case, reported yet or not."""
    onsets = np.repeat(np.arange(len(means)), random.poisson(means))
    return onsets, random.negative_binomial(3, 3 / (3 + mean_delay), len(onsets))


def line_list(means):
    onsets, delays = outbreak(means, np.random.default_rng(1))
    dates = {"onset": onsets, "reported": onsets + delays}
    return pd.DataFrame({c: np.datetime64("2024-01-01") + days for c, days in dates.items()})


def test_the_figures_are_the_lists_own():
    frame = ed.load_example("measles").frame.astype({"outcome": object, "class": object})
    frame.loc[
        frame.outcome.eq("Survived").cumsum().le(76) & frame.outcome.eq("Survived"), "outcome"
    ] = "Ill"
    frame.loc[:4, ["onset", "class", "age"]] = None
    found = ed.situation_report(frame, MEASLES)
    assert (found.cases, found.deaths, found.recovered) == (188, 12, 100)
    assert found.fatality == 12 / 112 and "other_outcomes" in codes(found)
    assert found.curve.reported.sum() == 183
    assert found.pyramid.sum().sum() == found.places.cases.sum() == 188
    girls = frame[(frame.sex == "Female") & (frame.age >= 5) & (frame.age < 10)]
    assert found.pyramid.loc["5–9", "Female"] == len(girls)
    assert found.places.cases["Not recorded"] == 5


def test_the_last_seven_days_end_on_the_day_of_the_report():
    frame = ed.load_example("measles").frame
    found = ed.situation_report(frame, MEASLES.replace(as_of=date(1861, 11, 24)))
    weeks = [("1861-11-18", "1861-11-24"), ("1861-11-11", "1861-11-17")]
    assert list(found.weeks.reported[:-3:-1]) == [
        frame.onset.between(*week).sum() for week in weeks
    ]
    assert (found.direction, found.curve.provisional.sum()) == ("rise", 7)


def test_late_reports_do_not_pass_for_a_fall():
    frame = line_list(np.full(50, 60))
    known = frame[frame.reported <= "2024-02-19"]
    plain = ed.situation_report(known, LATE.replace(reported=None), SERIAL)
    assert plain.weeks.reported.iloc[-1] < 0.6 * plain.weeks.reported.iloc[-2]
    assert plain.direction == "unclear" and plain.rt.latest.sum() == 7
    found = ed.situation_report(frame, LATE, SERIAL)
    week, rt = found.weeks.iloc[-1], found.rt.iloc[-1]
    assert week.conf_low <= (frame.onset > "2024-02-12").sum() <= week.conf_high < 600
    assert plain.rt.conf_high.iloc[-1] < rt.conf_low < 1 < rt.conf_high
    assert found.direction == "unclear" and found.median_delay in (3, 4)


def test_fit_to_data_leaves_out_the_days_whose_reports_are_still_arriving():
    frame = line_list(np.full(50, 200)).query("reported <= '2024-02-19'")
    topic = ReproductionOverTime(
        counts=ed.CountSpec(time="onset", meaning="new_cases"), serial_interval=SERIAL
    )
    series, rt = topic.analyse(Workbench(ed.Dataset(frame)))
    assert len(series.counts) == 50 - np.quantile((frame.reported - frame.onset).dt.days, 0.95)
    assert rt.estimate.iloc[-1] == pytest.approx(1, abs=0.06)
    assert topic.analyse(Workbench(ed.Dataset(frame[["onset"]])))[1].latest.sum() == 7


def test_a_true_fall_is_called_one():
    found = ed.situation_report(line_list(2_000 * np.exp(-0.08 * np.arange(50))), LATE)
    assert found.direction == "fall"


def test_with_no_delay_nothing_is_corrected():
    frame = line_list(np.full(50, 9)).assign(reported=lambda rows: rows.onset)
    found = ed.situation_report(frame, LATE, SERIAL)
    assert list(found.curve.conf_high) == list(found.curve.reported)
    assert found.rt.estimate.equals(ed.estimate_rt(found.series, SERIAL).estimate)


def test_a_few_reports_leave_the_counts_provisional():
    found = ed.situation_report(line_list(np.full(50, 0.4)), LATE)
    assert not found.is_corrected and "not_corrected" in codes(found)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"onset": "reported", "reported": "onset"}, "right way round"),
        ({"reported": "onset"}, "two columns"),
        ({"as_of": date(2020, 1, 1)}, "No case with"),
        ({"as_of": date(2040, 1, 1)}, "mistyped date"),
        ({"onset": "number"}, "does not hold dates"),
        ({"sex": "number"}, "too many for sex"),
        ({"age": "number"}, "cannot be read as an age"),
        ({"outcome": "number"}, "Say which values"),
        ({"outcome": "number", "died": ["1"], "recovered": ["1"]}, "cannot mean both"),
    ],
)
def test_bad_input_gets_its_cause(fields, cause):
    frame = line_list(np.full(50, 5)).assign(number=lambda rows: rows.index)
    with pytest.raises(ed.InputError, match=cause):
        ed.situation_report(frame, LATE.replace(**fields))


def test_a_mistyped_date_does_not_become_the_day_of_the_report():
    frame = line_list(np.full(50, 5))
    frame.loc[0, "reported"] = pd.Timestamp("2025-01-03")
    with pytest.raises(ed.InputError, match="2025-01-03, is more than 90 days after"):
        ed.situation_report(frame, LATE.replace(as_of=None))


CURVES = {
    "steady": np.full(50, 20),
    "growing": 2 * np.exp(0.08 * np.arange(50)),
    "just past its peak": 60 * np.exp(-(((np.arange(50) - 42) / 12) ** 2) / 2),
    "sparse": np.full(50, 2),
}


@pytest.mark.validation
@pytest.mark.parametrize("curve", CURVES)
def test_the_correction_holds_the_eventual_count(curve):
    random, weeks, days = np.random.default_rng(1), [], []
    for _ in range(150):
        onsets, delays = outbreak(CURVES[curve] * random.gamma(20, 1 / 20, 50), random)
        eventual, is_in = np.bincount(onsets, minlength=50), onsets + delays < 50
        counts = np.bincount(onsets[is_in], minlength=50).astype(float)
        draws = nowcast(counts, onsets[is_in], delays[is_in]).draws[:, -7:]
        low, high = np.quantile(draws.sum(axis=1), [0.025, 0.975])
        weeks.append(low <= eventual[-7:].sum() <= high)
        low, high = np.quantile(draws, [0.025, 0.975], axis=0)
        days.extend((low <= eventual[-7:]) & (eventual[-7:] <= high))
    print(f"coverage: last seven days {np.mean(weeks):.3f}, each day {np.mean(days):.3f}")
    assert min(np.mean(weeks), np.mean(days)) >= 0.9


def test_a_backlog_is_not_multiplied_up():
    """On 27 May 2011 the first reports had just come in, all of them late."""
    hus, spec = ed.load_example("hus-2011"), ed.LineList(onset="admitted", reported="reported")
    found = ed.situation_report(hus, spec.replace(as_of=date(2011, 5, 27)))
    assert not found.is_corrected and found.curve.provisional.sum() > 7
    # The outbreak had peaked on 21 May.
    assert ed.situation_report(hus, spec.replace(as_of=date(2011, 5, 30))).direction != "rise"


@pytest.mark.parametrize("day", [1, 4, 7, 10, 13, 16])
def test_the_band_allows_for_reporting_that_changes_speed(day):
    hus, today = ed.load_example("hus-2011"), pd.Timestamp(2011, 6, day)
    spec = ed.LineList(onset="admitted", reported="reported", as_of=today.date())
    found = ed.situation_report(hus, spec)
    week, eventual = found.weeks.iloc[-1], (today - hus.frame.admitted).dt.days.between(0, 6).sum()
    assert week.conf_low <= eventual <= week.conf_high and "unsteady" in codes(found)


def test_a_tenfold_band_is_not_quoted():
    spec = ed.LineList(onset="admitted", reported="reported", as_of=date(2011, 6, 2))
    topic = SituationReport(line_list=spec, serial_interval=SERIAL)
    bench = Workbench(ed.load_example("hus-2011"))
    found, finding = topic.analyse(bench), topic.answer(bench)
    week = found.weeks.iloc[-1]
    assert week.conf_high > 10 * week.conf_low and found.rt.latest.iloc[-1]
    assert "cannot be judged yet" in finding.sentence and "about" not in finding.sentence
    assert finding.figures[1].value == f"{week.reported:.0f}"


def test_the_days_that_reports_take_are_provisional_when_too_few_are_recent():
    onsets = pd.date_range("2024-01-01", periods=60, freq="3D")
    frame = pd.DataFrame({"onset": onsets, "reported": onsets + pd.Timedelta(days=20)})
    found = ed.situation_report(frame, LATE.replace(as_of=None))
    assert not found.is_corrected and found.curve.provisional.sum() == 20


def test_people_who_stayed_well_are_not_cases():
    guests = ed.load_example("oswego").frame[["onset", "ill", "sex"]].copy()
    guests.loc[guests.onset.first_valid_index(), "onset"] = None
    spec = ed.LineList(onset="onset", sex="sex")
    with pytest.raises(ed.InputError, match="Say who is a case"):
        ed.situation_report(guests, spec)
    answers = [{"ill": "ill"}, {"cases": "dated"}, {"cases": "all"}]
    found = [ed.situation_report(guests, spec.replace(**answer)) for answer in answers]
    assert [each.cases for each in found] == [46, 45, 75]
    assert [each.pyramid.sum().sum() for each in found] == [46, 45, 75]
    assert "later_cases" not in codes(found[0])
    assert guess_line_list(ed.Dataset(guests)).ill == "ill"
    with pytest.raises(ed.InputError, match="yes-or-no"):
        ed.situation_report(guests, spec.replace(ill="sex"))


def test_an_outbreak_of_one_night_is_counted_by_the_hour():
    guests, spec = ed.load_example("oswego"), ed.LineList(onset="onset", ill="ill")
    hours = ed.situation_report(guests, spec).hours.reported
    assert hours[hours > 0].to_dict() == guests.frame.onset.dt.floor("h").value_counts().to_dict()
    days = guests.frame.assign(onset=guests.frame.onset.dt.normalize())
    assert ed.situation_report(days, spec).hours is None
