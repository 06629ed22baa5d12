"""Deaths, or other counts, beyond those that the years before would lead one to expect."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epidash.analyses.rates.joining import Tables
from epidash.analyses.trends import baseline
from epidash.analyses.trends.projection import predicted
from epidash.analyses.trends.regression import Trend, fit_terms, regressors
from epidash.analyses.trends.series import PERIODS_A_YEAR, Period, Series, TrendSpec
from epidash.core.arrays import Floats, Integers
from epidash.core.errors import InputError
from epidash.core.estimates import Estimates
from epidash.core.notices import Notice
from epidash.core.progress import tracked
from epidash.core.results import Result
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset, as_dataset

MOST_GROUPS = 100
_YEARS_OF_YEARLY_DATA = 10


@dataclass(frozen=True, eq=False, repr=False)
class Excess(Result):
    periods: pd.DataFrame
    """For all groups together: observed, expected with its prediction limits, and excess."""
    totals: pd.DataFrame
    """By series: observed, expected, and the excess as estimate, std_error and limits.

    `independent_error` is the standard error that takes the periods as independent.
    """
    baseline: pd.DataFrame
    """The outcome in the baseline's periods, and its fitted `estimate`."""
    period: Period
    dispersion: float
    notices: tuple[Notice, ...]


def excess_counts(
    data: Dataset | pd.DataFrame, spec: TrendSpec, tables: Tables | None = None
) -> Excess:
    """Compare counts with the trend and season of the years before.

    Parameters
    ----------
    data : dated counts, or a line list.
    spec : the series, any `population` and `group`, the periods to judge, and the baseline.
    tables : other tables by name, where `spec.table` says that the population is in one.

    Returns
    -------
    Excess, by `periods` and in `totals`.
    """
    dataset = as_dataset(data)
    spec, series = baseline.counted_series(dataset, spec, tables)
    if len(series.groups) > MOST_GROUPS:
        raise InputError(
            f"Excess is given for at most {MOST_GROUPS} groups, and there are "
            f"{len(series.groups):,}. Choose a column with fewer.",
            column=spec.group,
        )
    spec = spec.replace(trend="linear", season=True, autocorrelation_lag=None)
    judged = baseline.judged_periods(spec, series)
    past = _baseline_periods(spec, series, judged[0])
    trend, terms = _fit(dataset, spec, series, past, judged)
    totals, refused = {baseline.WHOLE: _total(trend, terms)}, []
    for name, part in tracked(list(baseline.with_whole(series).items())[1:], "Group"):
        try:
            totals[name] = _total(*_fit(dataset, spec, part, past, judged))
        except InputError:
            refused.append(quoted(name))
    notices = [*series.notices, *baseline.pandemic_notices(trend.used.index)]
    if refused:
        message = f"There are too few events or periods for a baseline in {listed(refused)}."
        notices.append(Notice(code="no_baseline", message=message))
    if len(terms) < len(judged):
        message = f"The total leaves out the {series.period}s for which nothing is known."
        notices.append(Notice(code="unknown_periods", message=message))
    periods = predicted(trend, terms).rename(columns={"estimate": "expected"})
    periods.insert(0, "observed", terms.outcome)
    return Excess(
        periods.assign(excess=periods.observed - periods.expected),
        pd.DataFrame(totals).T,
        trend.used[["outcome"]].assign(estimate=trend.expected(trend.used).estimate),
        series.period,
        trend.dispersion,
        tuple(notices),
    )


def _baseline_periods(spec: TrendSpec, series: Series, first: int) -> Integers:
    """The latest years before `first`. One that is left out is replaced by an earlier one."""
    index, a_year = series.values.index, PERIODS_A_YEAR[series.period]
    usable = np.flatnonzero(~baseline.is_left_out(spec, index[:first]))
    fewest, usual = baseline.FEWEST_YEARS, baseline.USUAL_YEARS
    if series.period == "year":
        fewest = usual = _YEARS_OF_YEARLY_DATA
    needed = max(spec.baseline_years or 0, fewest)
    if len(usable) < int(needed * a_year):
        raise baseline.too_few_years(needed, len(usable) / a_year, index[first], fewest)
    return usable[-round(max(spec.baseline_years or usual, fewest) * a_year) :]


def _fit(
    data: Dataset, spec: TrendSpec, series: Series, past: Integers, judged: Integers
) -> tuple[Trend, pd.DataFrame]:
    """The baseline's fit, and the terms of the periods that are judged."""
    index = series.values.index
    terms = regressors(spec, series, index, series.covariates).join(series.values)
    terms = terms.drop(columns=["sin2", "cos2"], errors="ignore")
    fitted = terms.assign(outcome=terms.outcome.iloc[past]).iloc[past[0] : past[-1] + 1]
    trend, terms = fit_terms(data, spec, series, fitted), terms.iloc[judged].dropna()
    if terms.empty or trend.expected(terms).std_error.isna().any():
        raise InputError(
            "The baseline has too few events, or too few periods with data, to say what to "
            "expect. Choose a longer period or a longer baseline.",
            code="too_short",
        )
    return trend, terms


def _total(trend: Trend, terms: pd.DataFrame) -> pd.Series:
    """The excess varies by chance in the periods judged, and by the error of the baseline."""
    expected, observed = trend.expected(terms).estimate.to_numpy(), terms.outcome.sum()
    gradient, inference = expected @ trend.rows(terms), trend.inference
    independent = trend.dispersion * trend.model.maximum.inverse_information
    spread = np.sqrt(trend.dispersion * expected)
    correlation = _persistence(trend, independent)
    variance = _correlated_sum(spread, terms.index.asi8, correlation)
    variance += gradient @ inference.covariance @ gradient
    excess = Estimates.of(observed - expected.sum(), variance, inference.df)
    return pd.Series(
        {
            "observed": observed,
            "expected": expected.sum(),
            **excess.table(trend.spec.confidence).iloc[0],
            "independent_error": np.sqrt(spread @ spread + gradient @ independent @ gradient),
        }
    )


def _persistence(trend: Trend, independent: Floats) -> float:
    """The AR(1) correlation that inflates a long total's variance as the baseline's errors do."""
    gradient = trend.expected(trend.used).estimate.to_numpy() @ trend.rows(trend.used)
    inflation = (
        gradient @ trend.inference.covariance @ gradient / (gradient @ independent @ gradient)
    )
    return max(float((inflation - 1) / (inflation + 1)), 0.0)


def _correlated_sum(spread: Floats, places: Integers, correlation: float) -> float:
    """The variance of a sum of terms with these standard deviations and AR(1) correlations."""
    from scipy.signal import lfilter

    every = np.bincount(places - places[0], spread)
    return float(2 * every @ lfilter([1], [1, -correlation], every) - every @ every)
