"""Where a yearly trend changed, with intervals that allow for having searched."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from epidash.analyses.rates.joining import Tables
from epidash.analyses.trends.counting import build_series
from epidash.analyses.trends.joinpoint_search import Line, Search
from epidash.analyses.trends.series import Series, TrendSpec, trend_as_described
from epidash.core.arrays import Floats, Integers
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS, Estimates, critical_value
from epidash.core.notices import Notice
from epidash.core.progress import tracked
from epidash.core.results import Result
from epidash.core.threads import on_one_thread
from epidash.core.wording import listed
from epidash.datasets.dataset import Dataset, as_dataset

FEWEST_YEARS, MOST_YEARS = 7, 200
RESAMPLES = 1_000
_BATCH = 50
_SEED = 1
_RULED_OUT = 0.005
_MOST_DRIFT = 0.9
_BEYOND_COUNTING = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Joinpoints(Result):
    joinpoints: pd.DataFrame
    """The year of each, as estimate, conf_low and conf_high."""
    segments: pd.DataFrame
    """start, end, and the annual change with its limits: 0.02 is a rise of 2% a year."""
    overall: pd.Series
    """The same, averaged from the first year to the last."""
    models: pd.DataFrame
    """For each number of joinpoints, the best: its years, changes, sse and bic."""
    fitted: pd.DataFrame
    """The observed and fitted rate in each year."""
    notices: tuple[Notice, ...]


def find_joinpoints(
    data: Dataset | pd.DataFrame, spec: TrendSpec, tables: Tables | None = None
) -> Joinpoints:
    """Fit joined straight lines to the log of a yearly series, and choose how many by BIC.

    Parameters
    ----------
    data : yearly counts or rates, or rows that add up to them.
    spec : the series, and any `population` and `age`. Its other terms are not used.
    tables : other tables by name, where `spec.table` says that the population is in one.

    Returns
    -------
    Joinpoints, with the annual change in each of the `segments` and `overall`.
    """
    dataset = as_dataset(data)
    spec = trend_as_described(dataset, spec)
    return joinpoints_of(spec, build_series(dataset, spec, tables))


@on_one_thread
def joinpoints_of(spec: TrendSpec, series: Series, resamples: int = RESAMPLES) -> Joinpoints:
    rates, weights = _rates(spec, series)
    years, logs = rates.index.year.to_numpy(), np.log(rates.to_numpy())
    search = Search(years.astype(float), weights)
    all_places, all_criteria = search.best(logs[:, None])
    places, criteria = all_places[:, 0], all_criteria[:, 0]
    lines = [search.line(logs, sets[p]) for sets, p in zip(search.sets, places, strict=True)]
    line = lines[criteria.argmin()]
    strays = _strays_together(search, logs, line)
    may_drift = strays or spec.kind != "count" or chdtrc(line.df, line.sse) < _BEYOND_COUNTING

    def resample(each: Line) -> _Resamples:
        return _resample(search, each, resamples, _drift(search, logs, each) if may_drift else 0)

    critical, positions = _calibrated(search, lines, criteria, spec.confidence, resample)
    errors = line.errors * np.maximum(critical / critical_value(spec.confidence, line.df), 1)
    ratios = Estimates.of(line.slopes, errors**2, line.df, "log").table(spec.confidence)
    changes, edges = ratios[ESTIMATE_COLUMNS] - 1, years[line.edges]
    changes.insert(0, "start", [*edges[:-1], edges[0]])
    changes.insert(1, "end", [*edges[1:], edges[-1]])
    tail = (1 - spec.confidence) / 2
    low, high = np.quantile(years[positions], [tail, 1 - tail], axis=0, method="nearest")
    found = edges[1:-1]
    models = {
        "years": [tuple(map(int, years[each.edges[1:-1]])) for each in lines],
        "changes": [tuple(np.expm1(each.slopes[:-1])) for each in lines],
        "sse": [each.sse for each in lines],
        "bic": criteria,
    }
    return Joinpoints(
        pd.DataFrame(
            {
                "estimate": found,
                "conf_low": np.minimum(low, found),
                "conf_high": np.maximum(high, found),
            }
        ),
        changes.iloc[:-1],
        changes.iloc[-1],
        pd.DataFrame(models),
        pd.DataFrame({"observed": rates, "estimate": np.exp(line.fitted)}),
        (*series.notices, *_notices(search, line, strays)),
    )


def _rates(spec: TrendSpec, series: Series) -> tuple[pd.Series, Floats]:
    """Each year's rate, and the inverse of its logarithm's variance."""
    values = series.values.drop(columns="control", errors="ignore").dropna()
    if series.period != "year" or not FEWEST_YEARS <= len(values) <= MOST_YEARS:
        raise InputError(
            f"Joinpoints need a value for each of {FEWEST_YEARS} to {MOST_YEARS} years, and this "
            f"series has {len(values):,} {series.period}s."
            + ("" if series.period == "year" else " Choose Year as the period."),
            code="unsupported",
        )
    if len(empty := values.index[values.outcome <= 0]):
        raise InputError(
            f"The series is not above zero in {listed(list(map(str, empty)), 4)}, so it has no "
            "logarithm there and no joinpoints. Join groups, or keep other years on the Data page.",
            code="unsupported",
            column=spec.outcome,
        )
    rates = values.outcome / values.get("population", 1)
    if spec.kind != "count":
        return rates, np.ones(len(rates))
    return rates, (
        rates**2 / values.variance if "variance" in values else values.outcome
    ).to_numpy()


def _calibrated(
    search: Search,
    lines: list[Line],
    criteria: Floats,
    confidence: float,
    resample: "Callable[[Line], _Resamples]",
) -> tuple[Floats, Integers]:
    """A critical value for each slope, and the joinpoints' places in each resample.

    A joinpoint that is only chance, or a slow drift, looks true in resamples of the line that has
    it. So the critical values must also hold under each simpler line that cannot be ruled out.
    """
    count = int(criteria.argmin())
    own = resample(lines[count])
    overall = np.quantile(own.overall, confidence)
    each = np.quantile(np.concatenate(own.segments), confidence) if count else overall
    for fewer in reversed(range(count)):
        simpler = resample(lines[fewer])
        gains = simpler.criteria[fewer] - simpler.criteria.min(axis=0)
        if (gains >= criteria[fewer] - criteria[count]).mean() < _RULED_OUT:
            break
        spurious = [t for t in simpler.segments if len(t) > fewer + 1]
        each = max(each, np.quantile(np.concatenate(spurious), confidence))
        overall = max(overall, np.quantile(simpler.overall, confidence))
    return np.r_[np.full(count + 1, each), overall], search.sets[count][own.places[count]]


class _Resamples(NamedTuple):
    places: Integers
    criteria: Floats
    segments: list[Floats]
    overall: list[float]
    """These two are the absolute t statistics of each resample's slopes."""


def _resample(search: Search, line: Line, resamples: int, drift: float) -> _Resamples:
    """Each repeats the whole search, and is compared with `line` over the years that it chose."""
    random = np.random.default_rng(_SEED)
    spread = np.sqrt(max(line.sse, 1e-18) / line.df) / search.roots
    apart = np.abs(search.times[:, None] - search.times)
    noise = random.standard_normal((resamples, len(spread))) @ np.linalg.cholesky(drift**apart).T
    draws = line.fitted + spread * noise
    batches = np.array_split(draws, resamples // _BATCH)
    found = [search.best(batch.T) for batch in tracked(batches, "Batch of resamples")]
    places, criteria = (np.hstack(parts) for parts in zip(*found, strict=True))
    t = []
    for draw, place, chosen in zip(draws, places.T, criteria.argmin(axis=0), strict=True):
        refit = search.line(draw, search.sets[chosen][place[chosen]])
        t.append(np.abs(refit.slopes - search.slopes(line.fitted, refit.edges)) / refit.errors)
    return _Resamples(places, criteria, [each[:-1] for each in t], [each[-1] for each in t])


def _serial_correlation(search: Search, logs: Floats, line: Line) -> float:
    residuals = (logs - line.fitted) * search.roots
    return float(residuals[1:] @ residuals[:-1] / max(line.sse, 1e-12))


def _strays_together(search: Search, logs: Floats, line: Line) -> bool:
    return bool(_serial_correlation(search, logs, line) > 2 / np.sqrt(len(logs)))


def _drift(search: Search, logs: Floats, line: Line) -> float:
    """The correlation of neighbouring years' errors, if this line is the true trend."""
    size, seen = len(logs), _serial_correlation(search, logs, line)
    # The line has absorbed about this much for each of its parameters.
    return float(np.clip(seen + (size - line.df) * (1 + seen) / size, 0, _MOST_DRIFT))


def _notices(search: Search, line: Line, strays: bool) -> list[Notice]:
    notices = []
    if strays:
        message = (
            "Neighbouring years stray from the line together, so some joinpoints may be chance. "
            "The intervals were widened for that."
        )
        notices.append(Notice(code="autocorrelated", message=message))
    if len(line.edges) - 1 == len(search.sets):
        message = "No more joinpoints are tried in a series of this length, and there may be more."
        notices.append(Notice(code="most_joinpoints", level="info", message=message))
    return notices
