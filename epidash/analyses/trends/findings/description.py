"""The series itself: its rates, and its season, trend and remainder."""

from dataclasses import replace
from typing import ClassVar, NamedTuple

import pandas as pd

from epidash.analyses.rates.wording import column_format
from epidash.analyses.trends import wording as words
from epidash.analyses.trends.charts import part_plot
from epidash.analyses.trends.decomposition import SEASON_WINDOW, decompose, seasonal_pattern
from epidash.analyses.trends.findings.topic import TrendTopic
from epidash.analyses.trends.scale import Scale
from epidash.analyses.trends.series import Series, TrendSpec, period_name
from epidash.analyses.trends.standardised import period_rates
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.datasets.dataset import Dataset
from epidash.present import numbers, policy, tables
from epidash.present.finding import Finding
from epidash.present.public_notices import declared
from epidash.present.tables import Table
from epidash.present.text import capitalised
from epidash.present.workbench import Workbench

_MOST_ROWS = 400


class TrendRates(TrendTopic):
    kind: ClassVar[str] = "trend_rates"

    def analyse(self, bench: Workbench) -> tuple[TrendSpec, Series, pd.DataFrame]:
        spec, series = self.series(bench)
        if spec.population is None:
            raise InputError("Rates need a population. Choose its column.", code="no_question")
        values = series.values.dropna(subset=["outcome", "population"]).tail(_MOST_ROWS)
        shown = values if spec.age else values.assign(outcome=policy.rounded(values.outcome))
        return spec, series, period_rates(shown, spec.confidence).assign(cases=values.outcome)

    def describe(self, found: tuple[TrendSpec, Series, pd.DataFrame], data: Dataset) -> Finding:
        spec, series, rows = found
        scale, rows = Scale.of(data, spec, series), rows[::-1]
        name = f"{capitalised(scale.rate_name)} {scale.unit}"
        write = column_format(scale.base * rows.estimate)
        columns = (
            tables.text_column(words.period_heading(series.period), map(period_name, rows.index)),
            tables.count_column(capitalised(scale.noun), rows.cases),
            tables.interval_column(name, scale.base * rows, spec.confidence, write),
        )
        limits = "Limits are Fay and Feuer's." if spec.age else "Limits are exact (Poisson)."
        last = f" The last {_MOST_ROWS} are shown." if len(rows) == _MOST_ROWS else ""
        table = Table(
            title=f"Rates by {series.period}",
            columns=columns,
            note=f"{words.standard_text(spec)}{limits}{last}",
            rests_on=tuple(rows.cases),
        )
        return Finding(title=table.title, rests_on=(), tables=(table,))


class Parts(NamedTuple):
    spec: TrendSpec
    series: Series
    parts: pd.DataFrame
    pattern: pd.Series


class TrendParts(TrendTopic):
    kind: ClassVar[str] = "trend_parts"

    def analyse(self, bench: Workbench) -> Parts:
        spec, series = self.series(bench)
        values = series.values
        # The parts add up to each period's count.
        if spec.kind == "count":
            values = values.assign(outcome=policy.rounded(values.outcome))
        parts = decompose(replace(series, values=values))
        return Parts(spec, series, parts, seasonal_pattern(parts, series.period))

    def describe(self, found: Parts, data: Dataset) -> Finding:
        spec, series, parts, pattern = found
        scale = Scale.of(data, spec, series)
        parts, pattern = parts * (scale.base or 1), pattern * (scale.base or 1)
        cycle, at = ("week", "on") if series.period == "day" else ("year", "in")
        gap = f"{numbers.brief(pattern.max() - pattern.min())} {scale.unit}".strip()
        subject = scale.subject
        if spec.kind == "count" and not scale.base:
            subject = f"the number of {scale.noun} a {series.period}"
        titles = {
            "trend": "The trend",
            "season": f"The pattern of the {cycle}",
            "remainder": "The remainder",
        }
        plots = (part_plot(title, part.capitalize(), parts[part]) for part, title in titles.items())
        notices = []
        if parts.observed.isna().any():
            message = "Periods with no data are filled in from their neighbours, for this alone."
            notices.append(declared(Notice(code="filled", level="info", message=message)))
        has_small = spec.kind == "count" and policy.any_small(series.values.outcome.dropna())
        rounding = " Small counts are taken as the middle of their band." if has_small else ""
        return Finding(
            title="Season, trend and remainder",
            rests_on=(series.averaged,),
            sentence=f"Over the {cycle}, {subject} is usually highest {at} {pattern.idxmax()} and "
            f"lowest {at} {pattern.idxmin()}, a difference of about {gap}.",
            charts=tuple(plot.resting_on() for plot in plots),
            notices=tuple(notices),
            method=f"STL, with a seasonal window of {SEASON_WINDOW} {cycle}s. The three parts add "
            f"up to the series. It describes, and tests nothing.{rounding}",
        )
