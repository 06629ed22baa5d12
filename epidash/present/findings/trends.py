"""Trends over time, and what changed at an intervention."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar

import pandas as pd

from epidash.analysis.interruption import (
    against_control,
    counterfactual,
    interruption,
    placebo_dates,
)
from epidash.analysis.projection import project_trend
from epidash.analysis.series import TrendSpec
from epidash.analysis.trends import Trend, fit_trend, has_yearly_season
from epidash.notices import InputError, Notice, listed
from epidash.present import numbers, phrases, tables
from epidash.present.effect_charts import effect_format
from epidash.present.finding import Figure, Finding, Topic
from epidash.present.sentences import estimate_phrase
from epidash.present.tables import Table
from epidash.present.text import capitalised, mid_sentence
from epidash.present.trend_charts import placebo_plot, series_plot
from epidash.present.workbench import Workbench

_PERIOD_FORMATS = {"month": "%B %Y", "quarter": "Q%q %Y", "year": "%Y"}
_SHAPES = {
    "linear": "a straight trend",
    "quadratic": "a quadratic trend",
    "flexible": "a spline trend",
}
_STRONG_AUTOCORRELATION = 0.6
_CLEARLY_WIDER = 1.1
_MANY_PLACEBOS = 0.15


class TrendTopic(Topic):
    trend: TrendSpec

    def fitted(self, bench: Workbench) -> Trend:
        return bench.cached(("trend", self.trend), lambda: fit_trend(bench.data, self.trend))


class TrendAnswer(TrendTopic):
    kind: ClassVar[str] = "trend"

    def compute(self, bench: Workbench) -> Finding:
        trend = self.fitted(bench)
        lines, marker = {"Fitted": trend.expected(trend.used)[["estimate"]]}, None
        unusable: tuple[Notice, ...] = ()
        if self.trend.intervention is None:
            sentence, figures = _trend_answer(trend)
        else:
            sentence, figures = _intervention_answer(trend)
            if self.trend.control is not None:
                try:
                    row = against_control(trend)
                except InputError as error:
                    unusable = (Notice(code="no_control", message=str(error), column=error.column),)
                else:
                    said, figure = _control_answer(trend, self.trend.control, row)
                    sentence, figures = sentence + said, (figures[0], figure, *figures[1:])
            without = counterfactual(trend)
            lines["Expected without the intervention"] = trend.expected(without)
            marker = without.index[0].start_time
        title = f"{_outcome(trend)} by {trend.series.period}"
        return Finding(
            title=title,
            counts=_counts(trend),
            charted=_each_period(trend),
            sentence=sentence,
            figures=() if math.isnan(_headline(trend).estimate) else figures,
            charts=(series_plot(title, _outcome(trend), trend.used.outcome, lines, marker),),
            notices=(*trend.notices, *unusable, *_cautions(trend)),
            method=_method(trend),
        )


class TrendEstimates(TrendTopic):
    kind: ClassVar[str] = "trend_estimates"

    def compute(self, bench: Workbench) -> Finding:
        trend, spec = self.fitted(bench), self.trend
        estimates = _estimates(trend)
        name = capitalised(trend.model.measure.name)
        columns = [
            tables.text_column("Term", estimates.index),
            tables.interval_column(name, estimates, spec.confidence),
            tables.p_column(estimates.p_value),
        ]
        note = f"Neighbouring residuals correlate at {trend.autocorrelation:.2f}."
        if spec.kind == "count":
            note += f" The counts vary {trend.dispersion:.2f} times as much as Poisson counts."
        if trend.lag is None:
            usual = trend.with_newey_west_errors
            name = f"By Newey-West, lag {usual.lag}"
            columns.append(tables.interval_column(name, _estimates(usual), spec.confidence))
            note += " Newey-West intervals are often published, but tend to be too narrow."
        table = Table(title="Estimates over time", columns=tuple(columns), note=note)
        return Finding(title=table.title, counts=_counts(trend), tables=(table,))


class PlaceboDates(TrendTopic):
    kind: ClassVar[str] = "placebo_dates"

    def compute(self, bench: Workbench) -> Finding:
        trend = self.fitted(bench)
        placebos, measure = placebo_dates(trend), trend.model.measure
        real = interruption(trend).average.estimate
        if math.isnan(real):
            raise InputError(
                "This rests on a figure that the data cannot give.", code="unsupported"
            )
        clear = int((placebos.p_value < 1 - self.trend.confidence).sum())
        as_large = int(
            (placebos.estimate <= real if real < measure.null else placebos.estimate >= real).sum()
        )
        sentence = (
            f"Of {numbers.counted(len(placebos), 'false date')} before the intervention, {clear:,} "
            f"showed a change beyond what the model puts down to chance, and {as_large:,} showed "
            f"{'a fall' if real < measure.null else 'a rise'} at least as large as the real one."
        )
        notices = []
        if max(clear, as_large) > _MANY_PLACEBOS * len(placebos):
            too_sure = ", so its interval is too confident" * (
                clear > _MANY_PLACEBOS * len(placebos)
            )
            message = f"At false dates, the model also found such changes{too_sure}."
            notices.append(Notice(code="placebo_dates", message=message))
        return Finding(
            title="Placebo dates",
            counts=_counts(trend),
            sentence=sentence,
            charts=(placebo_plot(placebos, real, measure),),
            notices=tuple(notices),
            method="The model was refitted at each false date, with as long a follow-up as the "
            "real one has. The dates overlap and have shorter baselines, so this is no formal "
            "error rate.",
        )


class TrendProjection(TrendTopic):
    kind: ClassVar[str] = "trend_projection"
    periods: int

    def compute(self, bench: Workbench) -> Finding:
        trend = self.fitted(bench)
        future, notices = project_trend(trend, self.periods).dropna(), []
        seen = "events" if self.trend.kind == "count" else "values"
        cause = f"similar {trend.series.period}s have never had any {seen}"
        if future.empty:
            raise InputError(
                f"The data cannot give this projection, as {cause}.", code="unsupported"
            )
        if skipped := self.periods - len(future):
            message = f"No figure is given for {skipped:,} of the {self.periods:,}, as {cause}."
            notices.append(Notice(code="not_projected", level="info", message=message))
        recent = trend.used.tail(max(36, 4 * self.periods))
        lines = {"Fitted": trend.expected(recent)[["estimate"]], "Projected": future}
        last, level = future.iloc[-1], f"{100 * self.trend.confidence:g}%"
        when = {"day": "on", "week": "in the week from"}.get(trend.series.period, "in")
        write = numbers.count if self.trend.kind == "count" else numbers.brief
        projected = tables.interval_column("Projected", future, self.trend.confidence, write)
        columns = (
            tables.text_column(
                capitalised(trend.series.period) + " from" * (trend.series.period == "week"),
                (_period(trend, p) for p in future.index),
            ),
            projected.model_copy(update={"heading": f"Projected ({level} prediction interval)"}),
        )
        return Finding(
            title="Projection",
            counts=_counts(trend),
            charted=_each_period(trend),
            sentence=f"If the pattern holds, {mid_sentence(_outcome(trend))} {when} "
            f"{_period(trend, future.index[-1])} would be about {write(last.estimate)} "
            f"({level} prediction interval {numbers.span(last.conf_low, last.conf_high, write)}).",
            charts=(series_plot("Projection", _outcome(trend), recent.outcome, lines),),
            tables=(Table(title="Projected values", columns=columns),),
            notices=tuple(notices),
            method="The interval allows for chance variation and for error in the fit, but not for "
            "a change in the pattern. Covariates keep their last year's mean, and the population "
            "its last value.",
        )


def _estimates(trend: Trend) -> pd.DataFrame:
    """Indexed by each term's name. A control that cannot be used costs only its own row."""
    spec, data = trend.spec, trend.data
    rows: dict[str, Any] = {f"Underlying trend, per {trend.pace}": trend.underlying_change}
    if spec.intervention is not None:
        change = interruption(trend)
        rows["Step at the intervention"] = change.step
        if change.slope is not None:
            rows[f"Change in the trend, per {trend.pace}"] = change.slope
            rows["Average since the intervention"] = change.average
        if spec.control is not None:
            name = f"Average, relative to {mid_sentence(data.label(spec.control))}"
            with suppress(InputError):
                rows[name] = against_control(trend)
    for _, row in trend.covariate_effects.iterrows():
        lags = f"lag {row.lags[0]}" if len(row.lags) == 1 else "all lags together"
        per = f"{row.per:g} {data.unit(row.column)}".strip()
        rows[f"{data.label(row.column)}, per {per}, {lags}"] = row
    return pd.DataFrame(list(rows.values()), list(rows))


def _outcome(trend: Trend) -> str:
    return trend.model.data.label("outcome")


def _period(trend: Trend, period: pd.Period) -> str:
    if pattern := _PERIOD_FORMATS.get(trend.series.period):
        return str(period.strftime(pattern))
    return f"{period.start_time.day} {period.start_time:%B %Y}"


def _counts(trend: Trend) -> tuple[float, ...]:
    """The totals on which the fit rests: before and since the intervention, if there is one."""
    if trend.spec.kind != "count":
        return ()
    if trend.spec.intervention is None:
        return (trend.used.outcome.sum(),)
    return tuple(trend.used.groupby("after", observed=True).outcome.sum())


def _each_period(trend: Trend) -> tuple[float, ...]:
    return tuple(trend.used.outcome.unique()) if trend.spec.kind == "count" else ()


def _change_phrase(trend: Trend, row: pd.Series) -> str:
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
    subject = f"the {measure.quantity}{' of' * measure.is_ratio} {mid_sentence(_outcome(trend))}"
    figures = estimate_phrase(measure, row, trend.spec.confidence)
    doubt = phrases.uncertainty_phrase(measure, row.conf_low, row.conf_high)
    return f"{start}, {subject} was {_change_phrase(trend, row)} {against} ({figures}).{doubt}"


def _figure(
    trend: Trend, label: str, row: pd.Series, write: numbers.Format | None = None
) -> Figure:
    write = write or effect_format(trend.model.measure, row.estimate, row.conf_low, row.conf_high)
    limits = numbers.limits(row.conf_low, row.conf_high, trend.spec.confidence, write)
    return Figure(label=label, value=write(row.estimate), detail=limits)


def _trend_answer(trend: Trend) -> tuple[str, tuple[Figure, ...]]:
    row, (first, last) = trend.underlying_change, trend.used.index[[0, -1]]
    start = f"From {_period(trend, first)} to {_period(trend, last)}"
    name = trend.model.measure.name
    size = Figure(
        label=f"{capitalised(trend.series.period)}s with data", value=numbers.count(len(trend.used))
    )
    figures = (_figure(trend, f"{capitalised(name)} per {trend.pace}", row), size)
    return _sentence(trend, start, row, f"each {trend.pace}, on average"), figures


def _intervention_answer(trend: Trend) -> tuple[str, tuple[Figure, ...]]:
    change, since = interruption(trend), counterfactual(trend).index
    length = numbers.counted(len(since), trend.series.period)
    length += " with data" * (len(since) <= (since[-1] - since[0]).n)
    start = f"In the {length} from {_period(trend, since[0])}"
    figures = [_figure(trend, capitalised(trend.model.measure.name), change.average)]
    if change.extra_events is not None:
        figures.append(_figure(trend, "Observed less expected", change.extra_events, numbers.count))
        figures.append(
            Figure(label="Observed", value=numbers.count(change.observed), detail=f"in {length}")
        )
    against = "than expected without the intervention"
    return _sentence(trend, start, change.average, against), tuple(figures)


def _control_answer(trend: Trend, control: str, row: pd.Series) -> tuple[str, Figure]:
    name, measure = mid_sentence(trend.data.label(control)), trend.model.measure
    figure = _figure(trend, f"Relative to {name}", row)
    if math.isnan(row.estimate):
        return "", figure
    return (
        f" Relative to the control series, {name}, it was {_change_phrase(trend, row)} "
        f"({estimate_phrase(measure, row, trend.spec.confidence)})."
    ), figure


def _headline(trend: Trend) -> pd.Series:
    if trend.spec.intervention is None:
        return trend.underlying_change
    return interruption(trend).average


def _cautions(trend: Trend) -> Iterator[Notice]:
    if trend.lag is not None:
        shown, cautious = _headline(trend), _headline(trend.with_autoregressive_errors)
        if cautious.std_error > _CLEARLY_WIDER * shown.std_error:
            message = (
                "Newey-West intervals tend to be too narrow. With autoregressive errors, a safer "
                f"reading is {_figure(trend, '', cautious).detail}."
            )
            yield Notice(code="safer_interval", message=message)
    if trend.autocorrelation > _STRONG_AUTOCORRELATION:
        message = (
            f"The series drifts in ways that the model misses (residuals correlate at "
            f"{trend.autocorrelation:.2f}), so the intervals may be too narrow. Try another trend."
        )
        yield Notice(code="autocorrelated", message=message)
    if trend.spec.season and trend.series.period != "year" and not has_yearly_season(trend.series):
        message = "With under two years of data, a change may only be the time of year."
        yield Notice(code="no_season", level="info", message=message)


def _method(trend: Trend) -> str:
    spec, terms = trend.spec, trend.terms
    optional = {
        "season": f"the {trend.series.period} of the year",
        "sin1": "two yearly harmonics",
        "weekday": "the day of the week",
        "after": "a step at the intervention",
        "since": "a change of slope",
        "population": "the population as offset",
    }
    parts = [_SHAPES[spec.trend], *(text for column, text in optional.items() if column in terms)]
    parts += [mid_sentence(trend.data.label(column)) for column in spec.lags]
    errors = f"Newey-West errors (lag {trend.lag}, no prewhitening)"
    if trend.lag is None:
        errors = "Autoregressive errors (AR(1) plus noise, by REML, with t intervals)"
    if spec.control is not None and spec.intervention is not None:
        gap = "log ratio" if spec.kind == "count" else "difference"
        errors = f"For the control, the same terms were fitted to the two series' {gap}. {errors}"
    caveat = " Anything else that changed at the same time would look the same." * (
        spec.intervention is not None
    )
    return (
        f"{trend.model.family.title} with {listed(parts, len(parts))}. {errors} allow for "
        f"overdispersion and autocorrelation.{caveat}"
    )
