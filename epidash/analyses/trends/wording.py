"""Sentences, key figures and notices about a trend or an intervention."""

import math
from collections.abc import Iterator

import pandas as pd

from epidash.analyses.rates.dating import part_column
from epidash.analyses.rates.standards import standard_name
from epidash.analyses.trends.effects import TrendEffects
from epidash.analyses.trends.interruption import Interruption
from epidash.analyses.trends.regression import Trend, has_yearly_season
from epidash.analyses.trends.scale import Scale, modelled
from epidash.analyses.trends.series import Period, TrendSpec, period_name
from epidash.core.notices import Notice
from epidash.core.wording import listed
from epidash.datasets.dataset import Dataset
from epidash.present import numbers, phrases
from epidash.present.effect_charts import effect_format
from epidash.present.finding import Figure
from epidash.present.phrases import estimate_phrase
from epidash.present.public_notices import declared
from epidash.present.text import capitalised, mid_sentence

_SHAPES = {
    "linear": "a straight trend",
    "quadratic": "a quadratic trend",
    "flexible": "a spline trend",
}
_STRONG_AUTOCORRELATION = 0.6
_CLEARLY_WIDER = 1.1


def scale_of(trend: Trend) -> Scale:
    return Scale.of(trend.data, trend.spec, trend.series)


def period_heading(period: Period) -> str:
    return "Week from" if period == "week" else capitalised(period)


def change_phrase(trend: Trend, row: pd.Series) -> str:
    """`12.7% lower`, or `3.10 mmHg higher`."""
    measure = trend.model.measure
    gap = row.estimate - measure.null
    unit = trend.data.unit(trend.spec.outcome or "")
    size = (
        numbers.percent(abs(gap))
        if measure.is_ratio
        else f"{numbers.brief(abs(gap))} {unit}".strip()
    )
    return f"{size} {'lower' if gap < 0 else 'higher'}"


def _sentence(trend: Trend, start: str, row: pd.Series, against: str) -> str:
    measure = trend.model.measure
    if math.isnan(row.estimate):
        return "These data cannot give the change. The note below says why."
    subject = scale_of(trend).subject
    figures = estimate_phrase(measure, row, trend.spec.confidence)
    uncertainty = phrases.uncertainty_phrase(measure, row.conf_low, row.conf_high)
    return f"{start}, {subject} was {change_phrase(trend, row)} {against} ({figures}).{uncertainty}"


def _figure(
    trend: Trend, label: str, row: pd.Series, write: numbers.Format | None = None
) -> Figure:
    write = write or effect_format(trend.model.measure, row.estimate, row.conf_low, row.conf_high)
    limits = numbers.limits(row.conf_low, row.conf_high, trend.spec.confidence, write)
    return Figure(label=label, value=write(row.estimate), detail=limits)


def trend_answer(trend: Trend, row: pd.Series) -> tuple[str, tuple[Figure, ...]]:
    first, last = trend.used.index[[0, -1]]
    start = f"From {period_name(first)} to {period_name(last)}"
    name = trend.model.measure.name
    size = Figure(
        label=f"{capitalised(trend.series.period)}s with data", value=numbers.whole(len(trend.used))
    )
    figures = (_figure(trend, f"{capitalised(name)} per {trend.pace}", row), *_rates(trend), size)
    return _sentence(trend, start, row, f"each {trend.pace}, on average"), figures


def _rates(trend: Trend) -> Iterator[Figure]:
    """In the first and the last period."""
    if (scale := scale_of(trend)).base:
        for period, rate in scale.points(trend.used.iloc[[0, -1]]).estimate.dropna().items():
            label = f"Rate, {period_name(period, alone=True)}"
            yield Figure(label=label, value=numbers.brief(rate), detail=scale.unit)


def standard_text(spec: TrendSpec) -> str:
    if spec.age is None:
        return ""
    return f"Rates are directly standardised for age, to the {standard_name(spec.standard)}. "


def intervention_answer(
    trend: Trend, change: Interruption, since: pd.PeriodIndex
) -> tuple[str, tuple[Figure, ...]]:
    length = numbers.several(len(since), trend.series.period)
    if len(since) <= (since[-1] - since[0]).n:
        length += " with data"
    start = f"In the {length} from {period_name(since[0])}"
    figures = [_figure(trend, capitalised(trend.model.measure.name), change.average)]
    if change.extra_events is not None:
        figures.append(_figure(trend, "Observed less expected", change.extra_events, modelled))
        figures.append(
            Figure(label="Observed", value=numbers.count(change.observed), detail=f"in {length}")
        )
    against = "than expected without the intervention"
    return _sentence(trend, start, change.average, against), tuple(figures)


def control_answer(trend: Trend, control: str, row: pd.Series) -> tuple[str, Figure]:
    name, measure = phrases.noun(trend.data, control), trend.model.measure
    figure = _figure(trend, f"Relative to {name}", row)
    if math.isnan(row.estimate):
        return "", figure
    return (
        f" Relative to the control series, {name}, it was {change_phrase(trend, row)} "
        f"({estimate_phrase(measure, row, trend.spec.confidence)})."
    ), figure


def fit_notices(effects: TrendEffects, safer: pd.Series | None) -> Iterator[Notice]:
    """`safer` is the headline with autoregressive errors, where Newey-West's were asked for."""
    trend = effects.trend
    if safer is not None and safer.std_error > _CLEARLY_WIDER * effects.headline.std_error:
        message = (
            "Newey-West intervals tend to be too narrow. With autoregressive errors, a safer "
            f"reading is {_figure(trend, '', safer).detail}."
        )
        yield declared(Notice(code="safer_interval", message=message))
    if effects.autocorrelation > _STRONG_AUTOCORRELATION:
        message = (
            f"The series drifts in ways that the model misses (residuals correlate at "
            f"{effects.autocorrelation:.2f}), so this trend may have the wrong shape. "
            "Try another."
        )
        yield declared(Notice(code="autocorrelated", message=message))
    if trend.spec.season and trend.series.period != "year" and not has_yearly_season(trend.series):
        message = "With under two years of data, a change may only be the time of year."
        yield declared(Notice(code="no_season", level="info", message=message))


def method_text(trend: Trend) -> str:
    spec, terms = trend.spec, trend.terms
    optional = {
        "season": f"the {trend.series.period} of the year",
        "sin1": "two yearly harmonics",
        "weekday": "the day of the week",
        "after": "a step at the intervention",
        "since": "a change of slope",
        "population": f"the {'effective ' if spec.age else ''}population as offset",
    }
    parts = [_SHAPES[spec.trend], *(text for column, text in optional.items() if column in terms)]
    parts += [phrases.noun(trend.data, column) for column in spec.lags]
    errors = f"Newey-West errors (lag {trend.lag}, no prewhitening)"
    if trend.lag is None:
        errors = "Autoregressive errors (AR(1) plus noise, by REML, with t intervals)"
    if spec.control is not None and spec.intervention is not None:
        gap = "log ratio" if spec.kind == "count" else "difference"
        errors = f"For the control, the same terms were fitted to the two series' {gap}. {errors}"
    caveat = " Anything else that changed at the same time would look the same."
    return (
        f"{standard_text(spec)}{trend.model.family.title} with {listed(parts, len(parts))}. "
        f"{errors} allow for overdispersion and autocorrelation."
        f"{caveat if spec.intervention else ''}"
    )


def trend_facts(data: Dataset, spec: TrendSpec) -> list[str]:
    """For the question bar: whatever changes the numbers."""
    series = data.label(spec.outcome) if spec.outcome else "Rows"
    columns = (spec.time, part_column(data, spec.time), spec.group)
    by = listed([mid_sentence(data.label(c)) for c in filter(None, columns)])
    facts = [f"{series} by {by}"]
    if spec.population and spec.aim != "alerts":
        people = f"{spec.population} in {spec.table}" if spec.table else data.label(spec.population)
        facts[0] += f", out of {mid_sentence(people)}"
    if spec.aim == "trend":
        facts += [capitalised(standard_name(spec.standard))] if spec.age else []
        facts += [f"Intervention on {spec.intervention}"] if spec.intervention else []
    return facts
