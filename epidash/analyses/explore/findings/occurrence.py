"""Risks, rates or odds by level, and the words that every such table shares."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from epidash.analyses.explore.charts import level_plot
from epidash.analyses.explore.findings.reliability import (
    RELIABILITY,
    design_columns,
    reliability_notices,
)
from epidash.analyses.explore.findings.shown_counts import (
    comparison,
    counts_are_telling,
    has_small_count,
    shown_counts,
)
from epidash.analyses.explore.occurrence import Basis, Occurrence, occurrence
from epidash.analyses.explore.wording import (
    FocusTopic,
    across_groups,
    in_words,
    p_words,
    tests_table,
    weighted_note,
)
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.core.notices import Notice
from epidash.core.significance import Test
from epidash.datasets.dataset import Dataset
from epidash.models import measures
from epidash.models.measures import Measure
from epidash.present import numbers, phrases, policy, tables
from epidash.present.charts import Chart
from epidash.present.conclusion import Conclusion
from epidash.present.effect_charts import forest_plot
from epidash.present.finding import Finding
from epidash.present.public_notices import declared
from epidash.present.tables import Column, Table
from epidash.present.text import capitalised
from epidash.present.workbench import Workbench

SURVEY_METHOD = (
    "Risks have their interval on the log odds, and rates and ratios on the logarithm. A whole "
    "table of risks has Rao and Scott's second-order test, and any other Wald's. " + RELIABILITY
)


@dataclass(frozen=True)
class Scale:
    """How risks or rates are written. Odds have a ratio and nothing else."""

    ratio: Measure
    difference: Measure = measures.RISK_DIFFERENCE
    factor: float = 100
    suffix: str = "%"
    difference_unit: str = "percentage points"
    overall: float = 1

    @property
    def heading(self) -> str:
        return f"{capitalised(self.ratio.quantity)}, {self.suffix.strip()}"

    @property
    def format(self) -> numbers.Format:
        """For values that have been multiplied by the factor."""
        return numbers.points_format(self.overall * 100) if self.suffix == "%" else numbers.brief

    def brief(self, value: float) -> str:
        return self.format(value * self.factor)


class OccurrenceTopic(FocusTopic):
    def scale(self, data: Dataset, basis: Basis, overall: float) -> Scale:
        if basis == "odds":
            return Scale(measures.ODDS_RATIO)
        if basis == "rate":
            base, time = numbers.rate_base(overall), self.focus.time
            unit = "rows" if time is None else data.unit(time) or "units of time"
            unit = f"person-{unit}" if unit in ("years", "months", "weeks", "days") else unit
            one = unit.replace("units", "unit").removesuffix("s")
            per = f"per {base:,} {unit}" if base > 1 else f"per {one}"
            ratio = measures.COUNT_RATIO if time is None else measures.RATE_RATIO
            return Scale(ratio, measures.RATE_DIFFERENCE, base, f" {per}", per)
        ratio, difference = measures.risk_measures(self.focus.design, self.focus.event_is_good)
        return Scale(ratio, difference, overall=overall)

    def scale_for(self, data: Dataset, found: Occurrence) -> Scale:
        return self.scale(data, found.basis, found.totals.events.sum() / found.totals.at_risk.sum())

    def design_notices(self, basis: Basis) -> tuple[Notice, ...]:
        if basis != "odds" or self.focus.design is not None or self.focus.matched:
            return ()
        message = "Choose the study design to see risks. Until then, only odds ratios are given."
        return (declared(Notice(code="no_design", level="info", message=message)),)

    def group_columns(self, data: Dataset, found: Occurrence, levels: pd.Index) -> list[Column]:
        groups, scale = found.groups.loc[levels], self.scale_for(data, found)
        is_case_control = self.focus.design == "case_control"
        columns = [tables.text_column(phrases.axis_title(data, found.column), levels)]
        if found.basis == "rate":
            columns.append(tables.count_column("Events", groups.events))
            columns.append(
                tables.count_column("Rows", groups.at_risk)
                if self.focus.time is None
                else tables.number_column("Person-time", groups.at_risk)
            )
        else:
            names = ("Cases", "Controls") if is_case_control else ("Events", "No event")
            columns.append(tables.part_column(names[0], groups.events, groups.people))
            # A third rounded figure would narrow down the other two.
            if not policy.in_force():
                columns.append(tables.count_column(names[1], groups.people - groups.events))
            columns.append(tables.count_column("Total", groups.people))
        if found.basis != "odds":
            scaled = self.shown_estimates(data, found).reindex(levels) * scale.factor
            column = tables.interval_column(
                scale.heading, scaled, self.focus.confidence, scale.format
            )
            hidden = np.flatnonzero(has_small_count(groups, self.focus)).tolist()
            design = [] if found.survey is None else design_columns(found.survey.loc[levels])
            if found.basis == "rate":
                design = design[1:]  # A rate has no design effect.
            blanks = dict.fromkeys(hidden, numbers.WITHHELD)
            columns += [each.overwritten(blanks) for each in (column, *design)]
        if not counts_are_telling(found, self.focus, scale.ratio):
            return columns
        blanks = dict.fromkeys(range(len(levels)), numbers.WITHHELD)
        return [columns[0], *(column.overwritten(blanks) for column in columns[1:])]

    def notices_of(self, found: Occurrence, levels: pd.Index) -> tuple[Notice, ...]:
        notices = self.design_notices(found.basis) + found.notices
        if found.survey is None or found.basis == "odds":
            return notices
        return notices + reliability_notices(found.survey.loc[levels])

    def shown_estimates(self, data: Dataset, found: Occurrence) -> pd.DataFrame:
        """The risks or rates of the groups that have no small count."""
        is_telling = counts_are_telling(found, self.focus, self.scale_for(data, found).ratio)
        is_hidden = has_small_count(found.groups, self.focus) | is_telling
        return shown_counts(found, self.focus).estimates[~is_hidden]


class ByLevel(NamedTuple):
    occurrence: Occurrence
    ratios: pd.DataFrame
    words: dict[str, Conclusion]
    """For the levels that have no row of `ratios`."""
    test: Test
    trend: Test
    rises: bool


class RiskByLevel(OccurrenceTopic):
    kind: ClassVar[str] = "risk_by_level"
    exposure: str

    def analyse(self, bench: Workbench) -> ByLevel:
        counts = occurrence(bench.data, self.exposure, self.focus)
        others = counts.groups.index.drop(counts.reference)
        measure = self.scale_for(bench.data, counts).ratio
        compared = {level: comparison(counts, level, self.focus, measure) for level in others}
        words = {level: each.words for level, each in compared.items() if each.words}
        ratios = pd.DataFrame([each.table.ratio for each in compared.values()], others)
        return ByLevel(
            counts, ratios.drop(list(words)), words, counts.difference_test, *counts.trend
        )

    def describe(self, result: ByLevel, data: Dataset) -> Finding:
        found, ratios = result.occurrence, result.ratios
        scale, levels = self.scale_for(data, found), found.groups.index
        subject = f"{scale.ratio.quantity} of {self.outcome_words(data, found.event)}"
        title = f"{capitalised(subject)} by {phrases.noun(data, self.exposure)}"
        texts = {**result.words, found.reference: "1 (reference)"}
        ratio_column = tables.effect_column(
            scale.ratio.symbol, ratios.reindex(levels), self.focus.confidence, scale.ratio
        ).overwritten({levels.get_loc(level): str(text) for level, text in texts.items()})
        columns = (*self.group_columns(data, found, levels), ratio_column)
        tests = tests_table(result.test)
        if len(levels) > 2:
            note = "The trend means something only if the levels are in order."
            tests = tests_table(result.test, result.trend, note="" if found.is_dose else note)
        return Finding(
            title=title,
            rests_on=(),
            sentence=self._sentence(data, result, subject),
            charts=self._charts(data, found, title, ratios),
            tables=(Table(title=title, columns=columns, note=weighted_note(data)), tests),
            notices=self.notices_of(found, levels),
            method="Nothing is adjusted for. A measurement with more than 12 values is cut into "
            "fifths. The trend scores a group by its mean, or a category by its order. "
            + self.method_for(
                "Risks have Wilson's interval, rates the exact Poisson interval, and ratios Wald's "
                "unless a cell is empty.",
                data,
                f"{SURVEY_METHOD} The trend is a linear contrast of the groups.",
            ),
        )

    def _charts(
        self, data: Dataset, found: Occurrence, title: str, ratios: pd.DataFrame
    ) -> tuple[Chart, ...]:
        scale = self.scale_for(data, found)
        if found.basis == "odds":
            rows = ratios[ESTIMATE_COLUMNS].assign(label=ratios.index + f" vs {found.reference}")
            return (
                (forest_plot(title, rows.reset_index(drop=True), scale.ratio),) if len(rows) else ()
            )
        rows = self.shown_estimates(data, found) * scale.factor
        if len(rows) < 2:
            return ()
        texts = [numbers.interval(e, low, high, scale.format) for e, low, high in rows.to_numpy()]
        x_title = phrases.axis_title(data, self.exposure)
        drawn = level_plot(title, rows.assign(label=rows.index, text=texts), x_title, scale.heading)
        return (drawn.resting_on(),)

    def _sentence(self, data: Dataset, result: ByLevel, subject: str) -> str:
        def name(level: str) -> str:
            return phrases.group_name(data, self.exposure, level)

        found, ratios, words, test, trend, rises = result
        scale, is_trend = self.scale_for(data, found), found.is_dose and len(found.groups) > 2
        if is_trend and found.basis != "odds":
            # A peak or a trough has a slope too, but its two ends do not describe it.
            is_trend = not found.has_peak_or_trough
        if not is_trend:
            verdict = f" ({p_words(test)})."
        elif trend.p_value < 0.05:
            verdict = f". The trend is {'upwards' if rises else 'downwards'} ({p_words(trend)})."
        else:
            verdict = f". The data do not show a clear trend ({p_words(trend)})."
        if words and (
            ratios.empty if found.basis == "odds" else len(self.shown_estimates(data, found)) < 2
        ):
            level, conclusion = list(words.items())[-1]
            return in_words(subject, conclusion, name(level), name(found.reference))
        if found.basis == "odds":
            last = ratios.iloc[-1]
            return (
                f"The odds ratio of {self.outcome_words(data, found.event)} for {name(last.name)} "
                f"against {name(found.reference)} is "
                f"{numbers.interval(last.estimate, last.conf_low, last.conf_high, numbers.ratio)}"
                + (verdict if is_trend else ".")
            )
        values = self.shown_estimates(data, found).estimate
        ends = (values if is_trend else values.sort_values(kind="stable")).iloc[[0, -1]]
        first, last = (f"{scale.brief(v)}{scale.suffix} for {name(k)}" for k, v in ends.items())
        among = (
            "Leaving aside groups with small counts, the"
            if len(values) < len(found.groups)
            else "The"
        )
        return f"{among} {subject} {across_groups(first, last, len(values))}{verdict}"
