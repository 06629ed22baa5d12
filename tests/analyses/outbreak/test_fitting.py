from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import epidash as ed
from epidash.analyses.outbreak.estimation.calibration import Assumptions, fit_outbreak
from epidash.analyses.outbreak.estimation.case_counts import CaseCounts, CountSpec, case_counts
from epidash.analyses.outbreak.estimation.growth import growth_rate
from epidash.analyses.outbreak.estimation.reported_share import Reporting, fit_over_reporting
from epidash.analyses.outbreak.estimation.reproduction import SerialInterval, estimate_rt
from epidash.analyses.outbreak.estimation.straight_line import straight_line
from epidash.analyses.outbreak.simulation.run import simulate
from epidash.analyses.outbreak.simulation.scenario import Scenario
from epidash.project.outbreak_question import EXAMPLE_QUESTIONS
from tests.support import as_in_r, as_printed, limits, reference

SCHOOL, FLU = (
    case_counts(ed.load_example(name), EXAMPLE_QUESTIONS[name].count_spec())
    for name in ("boarding-school", "flu-2009")
)
AT_SCHOOL = Assumptions(population=763, initial_infected=1)
TOWN = Scenario(beta=0.5, gamma=0.25, population=100_000, initial_infected=10, days=84)
IN_TOWN = Assumptions(population=100_000, reported=0.3)
INFECTIONS = simulate(TOWN).trajectory.new_infections.to_numpy()[1:]
DAILY = CountSpec(time="day", count="cases", meaning="new_cases")
FLU_INTERVAL = EXAMPLE_QUESTIONS["flu-2009"].serial_interval


def reports(days, step=1, noise=None, seed=1):
    totals = INFECTIONS[:days].reshape(-1, step).sum(axis=1)
    return CaseCounts(Reporting(reported=0.3, noise=noise, seed=seed).of(totals), "new_cases", step)


def test_the_boarding_school_by_least_squares():
    found = fit_outbreak(SCHOOL, AT_SCHOOL.replace(method="least_squares")).estimates
    for name, expected in reference("epidemic")["least_squares"].items():
        assert limits(found.loc[name]) == as_in_r(expected)
    assert (found.estimate.r0, found.estimate.total_infected) == as_printed(3.764, 743.6)


def test_ordinary_errors_equal_those_of_nls():
    found = fit_outbreak(SCHOOL, AT_SCHOOL.replace(method="least_squares")).ordinary
    assert limits(found.loc["beta"]) == as_printed(1.669, 1.614, 1.726)
    assert limits(found.loc["gamma"]) == as_printed(0.4435, 0.4108, 0.4787)
    assert limits(found.loc["r0"]) == as_printed(3.764, 3.506, 4.041)


def test_the_boarding_school_by_likelihood():
    found, expected = (
        fit_outbreak(SCHOOL, AT_SCHOOL).estimates,
        reference("epidemic")["negative_binomial"],
    )
    # Both searches stop a little short of the maximum, ours when the size moves under 0.1%.
    assert found.estimate[list(expected)].to_dict() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("method", ["least_squares", "negative_binomial"])
def test_the_first_five_days_give_no_r0_until_the_period_is_given(method):
    early, assumed = (
        CaseCounts(SCHOOL.counts[:5], "currently_ill"),
        AT_SCHOOL.replace(method=method),
    )
    with pytest.raises(ed.InputError, match="Enter the infectious period"):
        fit_outbreak(early, assumed)
    fit = fit_outbreak(early, assumed.replace(infectious_period=2))
    assert 3 < fit.estimates.estimate.r0 < 3.6
    assert np.isnan(fit.estimates.conf_low.gamma)
    assert "before_peak" in {notice.code for notice in fit.notices}


@pytest.mark.parametrize("seed", range(6))
def test_a_chance_dip_before_the_peak_is_not_taken_for_one(seed):
    counts = reports(24, noise=0.3, seed=seed).counts
    counts[-1] = counts[-2] // 2
    with pytest.raises(ed.InputError, match="withheld"):
        fit_outbreak(CaseCounts(counts, "new_cases"), IN_TOWN)


def test_counts_that_the_model_cannot_follow_give_no_r0():
    with pytest.raises(ed.InputError, match="population or the share reported"):
        fit_outbreak(FLU, Assumptions(population=10**6, infectious_period=3))


@pytest.mark.parametrize("step", [1, 7])
@pytest.mark.parametrize("extra", [{}, {"latent_period": 2, "immune": 0.2}])
def test_noise_free_counts_give_back_their_parameters(step, extra):
    infections = simulate(TOWN.replace(days=210, **extra)).trajectory.new_infections[1:]
    counts = 0.3 * infections.to_numpy().reshape(-1, step).sum(axis=1)
    found = fit_outbreak(CaseCounts(counts, "new_cases", step), IN_TOWN.replace(**extra)).estimates
    assert found.estimate[["beta", "gamma", "initial_infected"]].tolist() == pytest.approx(
        [0.5, 0.25, 10], rel=1e-4
    )


@pytest.mark.parametrize(
    ("days", "step", "changes", "runs"),
    [
        (80, 1, {}, 30),
        *(
            pytest.param(*case, 400, marks=pytest.mark.validation)
            for case in [(80, 1, {}), (44, 1, {}), (84, 7, {}), (24, 1, {"infectious_period": 4})]
        ),
    ],
)
def test_intervals_cover_the_truth_in_overdispersed_counts(days, step, changes, runs):
    truth, fits = pd.Series({"r0": 2, "beta": 0.5} | ({} if changes else {"gamma": 0.25})), []
    for seed in range(runs):
        try:
            fit = fit_outbreak(reports(days, step, 10**-0.5, seed), IN_TOWN.replace(**changes))
        except ed.InputError:
            continue
        fits.append(fit.estimates.loc[truth.index])
    assert len(fits) >= 0.85 * runs
    coverage = np.mean([truth.between(f.conf_low, f.conf_high) for f in fits], axis=0)
    assert coverage.min() >= 0.9
    assert np.median([f.estimate for f in fits], axis=0) == pytest.approx(
        truth.to_numpy(), rel=0.05
    )


@pytest.mark.parametrize("meaning", ["new_cases", "currently_ill"])
def test_the_straight_line_is_all_but_unbiased(meaning):
    column = "new_infections" if meaning == "new_cases" else "infected"
    series = CaseCounts(0.3 * simulate(TOWN).trajectory[column].to_numpy()[1:], meaning)
    line = straight_line(series, fit_outbreak(series, IN_TOWN))
    assert line.estimates.estimate.tolist() == pytest.approx([2, 0.5, 0.25], rel=5e-3)


def test_the_range_of_reporting_widens_the_scenarios():
    found = fit_over_reporting(reports(84), IN_TOWN, (0.1, 0.5))
    assert found.refusals == dict.fromkeys((0.1, 0.2), "more_cases_than_people")
    centre = found.fits[0.3]
    total = simulate(centre.scenario, found.uncertainty_around(centre)).summary.loc[
        "total_infected"
    ]
    seen = reports(84).counts.sum()
    assert limits(total) == pytest.approx((seen / 0.3, seen / 0.5, seen / 0.3), rel=0.02)


def test_growth_equals_glm_nb_and_doubles_on_time():
    assert growth_rate(FLU, (11, 27)).rate.estimate == as_in_r(reference("epidemic")["growth"])
    weekly = growth_rate(CaseCounts(100 * 2.0 ** np.arange(6), "new_cases", step=7))
    assert weekly.doubling_time.estimate == pytest.approx(7)
    assert np.isnan(
        growth_rate(CaseCounts(np.array([5.0, 6, 4, 5, 6]), "new_cases"), (1, 5)).doubling_time[:3]
    ).all()


def test_growth_takes_the_higher_of_two_maxima():
    # R: glm(y ~ t, poisson) has log-likelihood -7.186; the local maximum at 1.093 has -7.217.
    sparse = CaseCounts(np.array([0.0, 1, 0, 0, 11]), "new_cases")
    assert growth_rate(sparse, (1, 5)).rate.estimate == pytest.approx(1.604201, abs=1e-6)


def test_growth_intervals_follow_the_confidence_level():
    usual, narrow = (growth_rate(FLU, (11, 27), level) for level in (0.95, 0.8))
    ratio = stats.t.ppf(0.9, 15) / stats.t.ppf(0.975, 15)
    assert np.ptp(narrow.rate[1:3]) == pytest.approx(ratio * np.ptp(usual.rate[1:3]))
    widths = [np.log(g.fitted.conf_high / g.fitted.conf_low).to_numpy() for g in (usual, narrow)]
    assert widths[1] == pytest.approx(ratio * widths[0])
    with pytest.raises(ed.InputError, match="below 1, but is 95"):
        growth_rate(FLU, confidence=95)


def test_growth_that_slows_towards_the_peak_is_called_an_average():
    assert growth_rate(reports(34), (1, 20)).notices == ()
    assert "The rate fell" in growth_rate(reports(34), (1, 34)).notices[0].message


@pytest.mark.parametrize(
    ("name", "interval", "window"),
    [("given", FLU_INTERVAL, 7), ("gamma", SerialInterval(mean=4.7, sd=2.9), 3)],
)
def test_rt_equals_epiestim(name, interval, window):
    expected = pd.DataFrame(reference("epidemic")["rt"][name]).astype(float)
    found = estimate_rt(FLU, interval, window)[expected.columns]
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-6, nan_ok=True)


def test_rt_marks_the_latest_and_the_thin_windows():
    rows = estimate_rt(FLU, FLU_INTERVAL).set_index("day")
    assert rows.index[rows.latest].tolist() == [30, 31, 32]
    assert (rows.thin[32], rows.cases[32], rows.thin[8], rows.cases[8]) == (True, 4, False, 17)


def test_rt_is_withheld_where_only_the_prior_would_speak():
    counts = np.array([5.0, 5, *[0] * 30, 3, 0])
    assert estimate_rt(CaseCounts(counts, "new_cases"), FLU_INTERVAL).estimate[-5:-1].isna().all()


def test_rt_marks_the_windows_that_unseen_cases_inflate():
    rows = estimate_rt(CaseCounts(np.full(40, 200.0), "new_cases"), SerialInterval(mean=4, sd=2))
    assert rows.estimate[0] > 1.5
    assert rows.estimate[~rows.early].tolist() == pytest.approx([1] * (~rows.early).sum(), abs=0.02)


def test_months_without_a_case_do_not_disturb_the_fit():
    cases = [0] * 200 + SCHOOL.counts.tolist()
    frame = pd.DataFrame({"day": range(1, len(cases) + 1), "cases": cases})
    series = case_counts(frame, DAILY.replace(meaning="currently_ill"))
    fit = fit_outbreak(series, Assumptions(population=763, method="least_squares"))
    assert fit.estimates.estimate.r0 == pytest.approx(3.930, abs=0.01)
    assert "where “day” is 194" in fit.notices[0].message
    assert growth_rate(series).days == (8, 12)


def test_a_line_list_gives_the_same_counts():
    days = ed.load_example("flu-2009").frame
    cases = pd.DataFrame({"onset": [*days.date.repeat(days.cases)[::-1], pd.NaT]})
    series = case_counts(cases, CountSpec(time="onset", meaning="new_cases"))
    assert series.counts.tolist() == days.cases[:-1].tolist()
    assert (series.start_date, series.notices[-1].code) == (date(2009, 4, 26), "undated")


def test_a_line_list_dated_by_the_week_gives_weekly_counts():
    mondays = pd.date_range("2024-01-01", periods=5, freq="7D").repeat([1, 4, 9, 0, 2])
    series = case_counts(
        pd.DataFrame({"week": mondays}), CountSpec(time="week", meaning="new_cases")
    )
    assert (series.step, series.counts.tolist()) == (7, [1, 4, 9, 0, 2])


def test_weekly_dates_are_recognised_in_any_order():
    weeks = pd.DataFrame(
        {"day": pd.date_range("2024-01-01", periods=4, freq="7D"), "cases": [1, 4, 9, 2]}
    )
    series = case_counts(weeks.iloc[[2, 0, 3, 1]], DAILY)
    assert (series.step, series.counts.tolist()) == (7, [1, 4, 9, 2])


@pytest.mark.parametrize(
    ("days", "cases", "cause"),
    [
        ([1, 2, 3, 4], [1, -2, 3, 4], "is negative where “day” is 2"),
        ([1, 2, 3, 4], [1, 2, None, 4], "is missing where “day” is 3"),
        ([1, 2, 3, 4], [1, 2, 3, 0.4], "not a whole number"),
        ([1, 2, 3, 4], [0, 0, 0, 0], "Every count is zero"),
        ([1, 2, 2, 3], [1, 2, 3, 4], "more than one row for 2"),
        ([3, 4, 1, 2], [1, 2, 3, 4], "starts again from 1"),
        ([1, 2, 3], [1, 2, 3], "cover 3 days"),
        (pd.date_range("2023-01-01", periods=4, freq="MS"), [1, 2, 3, 4], "28 days apart"),
        (
            pd.to_datetime(["2024-05-01", "2024-05-02", "2024-05-04", "2024-05-05"]),
            [1, 2, 3, 4],
            "gap between 2024-05-02 and 2024-05-04",
        ),
    ],
)
def test_impossible_counts_name_their_cause(days, cases, cause):
    with pytest.raises(ed.InputError, match=cause):
        case_counts(pd.DataFrame({"day": days, "cases": cases}), DAILY)


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (
            lambda: fit_outbreak(CaseCounts(SCHOOL.counts, "new_cases"), AT_SCHOOL),
            "add up to 1,559",
        ),
        (lambda: AT_SCHOOL.replace(infectious_period=0), "days infectious"),
        (lambda: estimate_rt(SCHOOL, FLU_INTERVAL), "needs counts of new cases"),
        (lambda: estimate_rt(reports(84, 7), SerialInterval(mean=3, sd=1)), "weekly"),
        (lambda: estimate_rt(FLU, SerialInterval(mean=3)), "Enter the mean and SD"),
        (lambda: estimate_rt(FLU, SerialInterval(weights=(0, 0.5))), "adds up to 0.5"),
    ],
)
def test_impossible_requests_name_their_cause(ask, cause):
    with pytest.raises(ed.InputError, match=cause):
        ask()


@pytest.mark.validation
@pytest.mark.parametrize("method", ["least_squares", "negative_binomial"])
def test_intervals_allow_for_noise_that_runs_from_day_to_day(method):
    random, held = np.random.default_rng(1), []
    for _ in range(100):
        shocks = random.normal(0, 0.2 * np.sqrt(1 - 0.6**2), len(INFECTIONS))
        counts = random.poisson(0.3 * INFECTIONS * np.exp(signal.lfilter([1], [1, -0.6], shocks)))
        series = CaseCounts(counts.astype(float), "new_cases")
        r0 = fit_outbreak(series, IN_TOWN.replace(method=method)).estimates.loc["r0"]
        held.append(r0.conf_low < 2 < r0.conf_high)
    assert np.mean(held) >= 0.85
