"""Regression over time: trend, season, lagged covariates and an intervention."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import floor

import numpy as np
import pandas as pd

from epidash.analyses.rates.joining import Tables
from epidash.analyses.trends.counting import build_series
from epidash.analyses.trends.series import (
    PERIODS_A_YEAR,
    Period,
    Series,
    TrendSpec,
    trend_as_described,
)
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.core.notices import Notice
from epidash.core.wording import listed
from epidash.datasets.columns import as_levels
from epidash.datasets.dataset import ColumnInfo, Dataset, as_dataset
from epidash.datasets.describe.rows import PersonRows
from epidash.models.fit import fit
from epidash.models.measures import RATE_RATIO
from epidash.models.postestimation.inference import Inference
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.models.variance.serial import FEWEST_DF, autoregressive, newey_west
from epidash.models.variance.standard_errors import pearson_dispersion

FEWEST_EACH_SIDE = 6
_SPARE_PERIODS = 8
_ABSURD_DISPERSION = 1e12
_MOST_KNOTS = 30
_FEW_TO_STANDARDISE = 10
_LABELS = {"years": "Time", "after": "The intervention", "since": "Time since the intervention"}


@dataclass(frozen=True, eq=False, repr=False)
class Trend:
    data: Dataset
    spec: TrendSpec
    series: Series
    terms: pd.DataFrame
    """The outcome and the regressors, for every period."""
    model: FittedModel
    inference: Inference
    """Allows for autocorrelation. The model's own is not to be shown."""
    lag: int | None
    """Of the Newey-West errors; None where the errors are autoregressive."""
    notices: tuple[Notice, ...]

    def __repr__(self) -> str:
        fitted = f"{self.model.family.title} on {len(self.used):,} {self.series.period}s"
        change = f"{self.model.measure.name} per {self.pace}:\n{self.underlying_change.to_string()}"
        return "\n".join([fitted, change, *(f"{n.level}: {n.message}" for n in self.notices)])

    @cached_property
    def used(self) -> pd.DataFrame:
        return self.terms.iloc[self.model.sample.positions]

    def rows(self, terms: pd.DataFrame) -> Floats:
        design = self.model.design
        values = {
            c: variable.repeated(terms[c].tolist()) for c, variable in design.variables.items()
        }
        return design.rows(values, len(terms))

    def expected(self, terms: pd.DataFrame) -> pd.DataFrame:
        """The fitted count or mean in these periods, with its confidence limits."""
        table = self.inference.contrast(self.rows(terms), self.model.measure.is_ratio)
        if "population" in terms:
            table[ESTIMATE_COLUMNS] *= terms[["population"]].to_numpy()
        return table.set_axis(terms.index)

    def contrast(self, new: dict[str, float | str], old: dict[str, float | str]) -> Floats:
        rows = self.model.design.rows_at([new, old])
        return rows[0] - rows[1]

    def effect(self, contrast: Floats) -> pd.Series:
        return self.inference.contrast(contrast, self.model.measure.is_ratio).iloc[0]

    @property
    def totals(self) -> tuple[float, ...]:
        """The counts on which the fit rests: before and since the intervention, if there is one."""
        if self.spec.kind != "count":
            return (len(self.used) * self.series.averaged,)
        if self.spec.intervention is None:
            return (self.used.outcome.sum(),)
        return tuple(self.used.groupby("after", observed=True).outcome.sum())

    @property
    def pace(self) -> Period:
        """The unit in which the trend is given: never a year, unless the series covers one."""
        if len(self.series.values) >= floor(PERIODS_A_YEAR[self.series.period]):
            return "year"
        return "week" if self.series.period in ("day", "week") else self.series.period

    @property
    def with_autoregressive_errors(self) -> "Trend":
        return replace(self, inference=autoregressive(self.model), lag=None)

    @property
    def with_newey_west_errors(self) -> "Trend":
        """At Newey and West's own choice of lag."""
        lag = floor(4 * (len(self.used) / 100) ** (2 / 9))
        return replace(self, inference=newey_west(self.model, lag), lag=lag)

    @property
    def underlying_change(self) -> pd.Series:
        """From the first period to the last, per `pace`, and as if there were no intervention."""
        first, last = self.used.years.iloc[[0, -1]]
        whole = self.contrast({"years": last}, {"years": first})
        return self.effect(whole / (last - first) / PERIODS_A_YEAR[self.pace])

    @property
    def covariate_effects(self) -> pd.DataFrame:
        """column, lags, per, and the estimate: each lag alone, then all of a column's together."""
        found = []
        for place, (column, lags) in enumerate(self.spec.lags.items()):
            low, high = self.series.covariates[column].quantile([0.25, 0.75])
            per = float(f"{high - low:.1g}") or 1.0
            alone = [(lag,) for lag in lags]
            for together in [*alone, lags] if len(lags) > 1 else alone:
                names = [f"x{place}:{lag}" for lag in together]
                row = self.effect(self.contrast(dict.fromkeys(names, per), dict.fromkeys(names, 0)))
                is_kept = self.model.design.variables.keys() >= set(names)
                row = row if is_kept else row * np.nan
                found.append({"column": column, "lags": together, "per": per, **row})
        return pd.DataFrame(found)

    @property
    def dispersion(self) -> float:
        return pearson_dispersion(self.model)

    @property
    def autocorrelation(self) -> float:
        """Of the residuals (Pearson's, for counts), one period apart."""
        expected = self.expected(self.used).estimate
        scale = np.sqrt(expected) if self.spec.kind == "count" else 1.0
        residuals = (self.used.outcome - expected) / scale
        centred = (residuals - residuals.mean()).reindex(self.terms.index)
        return float((centred * centred.shift()).sum() / (centred**2).sum())


def fit_trend(data: Dataset | pd.DataFrame, spec: TrendSpec, tables: Tables | None = None) -> Trend:
    """Regress a series on time, with errors that allow for autocorrelation.

    Parameters
    ----------
    data : dated rows, or a line list.
    spec : the series and the terms.
    tables : other tables by name, where `spec.table` says that the population is in one.

    Returns
    -------
    Trend, with its `underlying_change`, `covariate_effects` and `notices`.
    """
    dataset = as_dataset(data)
    spec = trend_as_described(dataset, spec)
    return fit_series(dataset, spec, build_series(dataset, spec, tables))


def fit_series(data: Dataset, spec: TrendSpec, series: Series) -> Trend:
    terms = regressors(spec, series, series.values.index, series.covariates).join(series.values)
    return fit_terms(data, spec, series, terms)


def regressors(
    spec: TrendSpec, series: Series, periods: pd.PeriodIndex, covariates: pd.DataFrame
) -> pd.DataFrame:
    """Built from the dates, so that an intervention's step is its effect on the day."""
    a_year, known = PERIODS_A_YEAR[series.period], series.values.index
    years = (periods.asi8 - known.asi8[0]) / a_year
    terms = pd.DataFrame({"years": years}, periods)
    if spec.season and series.period == "day" and len(known) >= 28:
        terms["weekday"] = periods.start_time.day_name()
    if spec.season and has_yearly_season(series):
        if series.period in ("month", "quarter"):
            terms["season"] = periods.strftime("%B" if series.period == "month" else "Q%q")
        else:
            for waves in (1, 2):
                terms[f"sin{waves}"] = np.sin(2 * np.pi * waves * years)
                terms[f"cos{waves}"] = np.cos(2 * np.pi * waves * years)
    for place, (column, lags) in enumerate(spec.lags.items()):
        for lag in lags:
            terms[f"x{place}:{lag}"] = covariates[column].shift(lag)
    if spec.intervention is not None:
        start = known.start_time.searchsorted(pd.Timestamp(spec.intervention))
        terms = with_intervention(spec, terms, start / a_year)
    return terms


def has_yearly_season(series: Series) -> bool:
    """It takes two years to tell a season from a trend."""
    return series.period != "year" and len(series.values) >= floor(
        2 * PERIODS_A_YEAR[series.period]
    )


def with_intervention(spec: TrendSpec, terms: pd.DataFrame, start: float) -> pd.DataFrame:
    """`start` is in years, as the `years` column."""
    terms = terms.assign(after=np.where(terms.years >= start, "1", "0"))
    return terms.assign(since=(terms.years - start).clip(lower=0)) if spec.slope_change else terms


def fit_terms(
    data: Dataset, spec: TrendSpec, series: Series, terms: pd.DataFrame, like: Trend | None = None
) -> Trend:
    """With `like`, the standard errors are of that fit's kind, so the two can be compared."""
    predictors = [column for column in terms if column not in (*series.values, "population")]
    complete = terms.drop(columns="control", errors="ignore").dropna()
    _check_series(spec, series, complete, predictors)
    first, last = complete.years.min(), complete.years.max()
    knots = np.linspace(first, last, min(_MOST_KNOTS, max(4, round(last - first) + 1)))
    model_spec = ModelSpec(
        family="poisson" if spec.kind == "count" else "linear",
        outcome="outcome",
        covariates=tuple(predictors),
        time="population" if "population" in terms else None,
        shapes={"years": "spline" if spec.trend == "flexible" else spec.trend},
        knots={"years": tuple(knots)},
        errors="model",
        confidence=spec.confidence,
    )
    categories = {c: as_levels(terms[c]) for c in predictors if terms[c].dtype == object}
    rows = Dataset(terms.assign(**categories), info=_labels(data, spec), rows=PersonRows())
    model = fit(rows, model_spec)
    if spec.kind == "count":  # A count in each period is a rate, with or without a population.
        model = replace(model, family=replace(model.family, measure=RATE_RATIO))
    if model.dispersion_df < FEWEST_DF:
        raise InputError(
            f"Too few {series.period}s have any events for this model. Choose a longer period, or "
            "fewer terms.",
            code="too_short",
        )
    if spec.kind == "count" and pearson_dispersion(model) > _ABSURD_DISPERSION:
        raise InputError(
            f"One {series.period}'s count, {complete.outcome.max():,.0f}, dwarfs the rest, so no "
            "trend fits them all. If it is a code or a slip, correct it on the Data page.",
            column=spec.outcome,
        )
    lag = like.lag if like else spec.autocorrelation_lag
    lag = None if lag is None else min(lag, len(complete) // 3)
    inference = autoregressive(model) if lag is None else newey_west(model, lag)
    notices = (*series.notices, *_notices(model, complete))
    return Trend(data, spec, series, terms, model, inference, lag, notices)


def _notices(model: FittedModel, complete: pd.DataFrame) -> Iterator[Notice]:
    if "variance" in complete and complete.outcome.median() < _FEW_TO_STANDARDISE:
        message = (
            f"Most periods have under {_FEW_TO_STANDARDISE} events, too few for a reliable "
            "standardised rate. Choose a longer period, or join groups."
        )
        yield Notice(code="few_to_standardise", message=message)
    for notice in model.notices:
        if notice.code == "separation" and notice.column in ("weekday", "season"):
            totals = complete.groupby(notice.column, sort=False).outcome.sum()
            if empty := list(totals.index[totals == 0]):
                message = (
                    f"There are never any events {'on' if notice.column == 'weekday' else 'in'} "
                    f"{listed(empty, 12)}, so the estimates rest on the other periods."
                )
                yield Notice(code="never_any", level="info", message=message)
                continue
        if notice.code in ("separation", "redundant", "aliased", "many_missing"):
            yield notice


def _labels(data: Dataset, spec: TrendSpec) -> dict[str, ColumnInfo]:
    labels = {**_LABELS, "outcome": data.label(spec.outcome) if spec.outcome else "Cases"}
    for place, (column, lags) in enumerate(spec.lags.items()):
        labels |= {f"x{place}:{lag}": f"{data.label(column)}, lag {lag}" for lag in lags}
    return {column: ColumnInfo(label=label) for column, label in labels.items()}


def _check_series(
    spec: TrendSpec, series: Series, complete: pd.DataFrame, predictors: list[str]
) -> None:
    widths = (complete[c].nunique() - 1 if complete[c].dtype == object else 1 for c in predictors)
    needed = 1 + sum(widths) + _SPARE_PERIODS
    if len(complete) < needed:
        advice = "Choose a shorter period, or fewer terms."
        if series.period == "day":
            advice = "For a short outbreak, use the epidemic curve on the Explore page."
        raise InputError(
            f"This model needs at least {needed} {series.period}s with data, and there are "
            f"{len(complete)}. {advice}",
            code="too_short",
        )
    if (complete.outcome / complete.get("population", 1)).nunique() == 1:
        raise InputError(
            f"The series is the same in every {series.period}, so it has no trend. If each row "
            "holds a count or a measurement, choose that column as the series.",
            code="constant",
        )
    if spec.intervention is None:
        return
    if spec.trend == "flexible":
        raise InputError(
            "A flexible trend would absorb the intervention. Choose a straight or curved one."
        )
    after = int((complete.after == "1").sum())
    if min(after, len(complete) - after) < FEWEST_EACH_SIDE:
        raise InputError(
            f"The intervention needs at least {FEWEST_EACH_SIDE} {series.period}s of data on each "
            f"side, and has {len(complete) - after} before and {after} after. Check its date.",
            code="too_short",
        )
