import numpy as np
import pandas as pd
import pytest
from scipy.linalg import toeplitz

import epidash as ed
from epidash.analyses.trends.joinpoints import joinpoints_of
from epidash.analyses.trends.series import Series
from tests.support import as_in_r, as_printed, codes, input_frame, reference

TESTIS = ed.TrendSpec(time="P", outcome="D", population="Y", age="A", standard="segi")
YEARLY = ed.TrendSpec(time="year", outcome="cases")
R = reference("surveillance")


@pytest.fixture(scope="module")
def testis():
    return input_frame("testis_raw")


def test_standardised_rates_and_their_trend_equal_r(testis):
    trend = ed.fit_trend(testis, TESTIS)
    values = trend.series.values
    assert list(values.outcome / values.population) == pytest.approx(R["testis"]["rates"], rel=1e-6)
    assert list(values.variance) == pytest.approx(R["testis"]["variances"], rel=1e-6, abs=0)
    assert trend.underlying_change.estimate == as_in_r(R["testis"]["ratio"])


def test_testis_cancer_slowed_in_1979(testis):
    found = ed.find_joinpoints(testis, TESTIS)
    for model, r in zip(found.models.itertuples(), R["joinpoints"], strict=True):
        assert list(model.years) == r["at"]
        assert [model.sse, model.bic, *model.changes] == as_in_r(
            [r["sse"], r["bic"], *r["changes"]]
        )
    assert tuple(100 * found.segments.estimate) == as_printed(2.958, 1.456)
    assert found.joinpoints.conf_low[0] < found.joinpoints.estimate[0] == 1979
    first, second = np.log1p(found.segments.estimate)
    assert np.log1p(found.overall.estimate) == pytest.approx((36 * first + 17 * second) / 53)


@pytest.mark.parametrize("seed", range(4))
def test_an_exact_broken_line_is_recovered(seed):
    random, years = np.random.default_rng(seed), np.arange(1990, 2010)
    at, (before, after) = random.integers(1993, 2006), random.normal(0, 0.05, 2)
    rates = np.exp(np.where(years < at, before, after) * (years - at))
    frame = pd.DataFrame({"year": years, "cases": rates}).drop(index=[1])
    found = ed.find_joinpoints(frame, YEARLY.replace(kind="measurement", gaps="unknown"))
    assert list(found.joinpoints.estimate) == [at]
    assert list(found.segments.estimate) == pytest.approx(np.expm1([before, after]))


def test_each_group_is_fitted_as_it_would_be_alone(testis):
    both = pd.concat([testis.assign(g="a"), testis.assign(g="b", P=3939 - testis.P)])
    compared = ed.compare_trends(ed.fit_trend(both, TESTIS.replace(group="g")))
    ratio = R["testis"]["ratio"]
    assert list(compared.estimates.estimate) == as_in_r([ratio, 1 / ratio])
    assert compared.test.p_value < 0.05


def test_an_ageing_population_is_no_trend():
    random, rows = np.random.default_rng(1), []
    for year in range(2000, 2020):
        old = 1e5 * (year - 1990)
        rows += [(year, "0-64", 5e6, 5e6 * 1e-4), (year, "65+", old, old * 3e-3)]
    frame = pd.DataFrame(rows, columns=["year", "age", "people", "cases"])
    frame["cases"], spec = random.poisson(frame.cases), YEARLY.replace(population="people")
    assert ed.fit_trend(frame, spec.replace(repeats="sum")).underlying_change.conf_low > 1
    change = ed.fit_trend(frame, spec.replace(age="age")).underlying_change
    assert change.conf_low < 1 < change.conf_high


@pytest.mark.parametrize(
    ("change", "fields", "cause"),
    [
        (lambda f: f[f.P < 1949], {}, "7 to 200 years"),
        (lambda f: f.assign(D=f.D * (f.P != 1950)), {}, "not above zero in 1950"),
        (lambda f: pd.concat([f, f.head(1)]), {}, "Several rows fall in"),
        (lambda f: f.drop(index=[25]), {}, "fewer rows"),
        (lambda f: f[f.A < 83], {}, "The highest age"),
        (lambda f: f, {"population": None}, "needs the population at each age"),
    ],
)
def test_bad_input_gets_its_cause(testis, change, fields, cause):
    with pytest.raises(ed.InputError, match=cause):
        ed.find_joinpoints(change(testis), TESTIS.replace(**fields))


@pytest.mark.validation
@pytest.mark.parametrize("bend", [0, -0.02, -0.06])
def test_intervals_allow_for_the_search(bend):
    assert coverage(bend) >= 0.9


@pytest.mark.validation
@pytest.mark.parametrize("bend", [0, -0.06])
def test_intervals_allow_for_most_of_a_slow_drift(bend):
    """Twenty years cannot wholly tell a drift from a change in the trend."""
    assert coverage(bend, swing=0.08) >= 0.8


def coverage(bend, swing=0):
    """The lower of the segments' and the overall change's. Neighbouring swings correlate at 0.6."""
    random, index = np.random.default_rng(1), pd.period_range("2000", periods=20, freq="Y")
    truth = pd.Series(6.5 + 0.02 * np.arange(20) + bend * (np.arange(20) - 11).clip(0), index.year)
    root = swing * np.linalg.cholesky(toeplitz(0.6 ** np.arange(20)))
    segments, overall = [], []
    for swings in np.random.default_rng(2).standard_normal((300, 20)) @ root.T:
        counts = random.poisson(np.exp(truth + swings))
        values = pd.DataFrame({"outcome": counts.astype(float)}, index)
        found = joinpoints_of(YEARLY, Series("year", values, values[[]], (), "year"), 200)
        for held, rows in ((segments, found.segments), (overall, pd.DataFrame([found.overall]))):
            for row in rows.itertuples():
                change = np.expm1((truth[row.end] - truth[row.start]) / (row.end - row.start))
                held.append(row.conf_low <= change <= row.conf_high)
    print(f"coverage: segments {np.mean(segments):.3f}, overall {np.mean(overall):.3f}")
    return min(np.mean(segments), np.mean(overall))


def test_a_population_is_never_made_up_or_counted_twice_in_silence(testis):
    blank = ed.fit_trend(testis.assign(Y=testis.Y.mask(testis.index == 25)), TESTIS)
    assert len(blank.used) == 53
    causes = pd.concat([testis.assign(cause="a"), testis.assign(cause="b")])
    assert "population_repeats" in codes(ed.fit_trend(causes, TESTIS.replace(group="cause")))
