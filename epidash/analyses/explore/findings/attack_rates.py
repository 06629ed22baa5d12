"""The attack-rate table, for many exposures."""

import math
from typing import Any, ClassVar

import pandas as pd

from epidash.analyses.explore.findings.occurrence import OccurrenceTopic, Scale
from epidash.analyses.explore.findings.shown_counts import comparison, counts_are_telling
from epidash.analyses.explore.occurrence import Basis, Occurrence
from epidash.analyses.explore.two_by_two import AttackRates, attack_rates
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.datasets.columns import is_yes, is_yes_no
from epidash.datasets.dataset import Dataset
from epidash.models.measures import Measure
from epidash.present import numbers, phrases, policy, tables
from epidash.present.conclusion import conclusion_of
from epidash.present.effect_charts import effect_format, forest_plot
from epidash.present.finding import Finding
from epidash.present.phrases import distinct_labels
from epidash.present.tables import Column, Table
from epidash.present.text import capitalised, mid_sentence
from epidash.present.workbench import Workbench

_COUNTS = ["events", "people", "at_risk"]


class AttackRateTable(OccurrenceTopic):
    kind: ClassVar[str] = "attack_rates"
    exposures: tuple[str, ...]

    def analyse(self, bench: Workbench) -> AttackRates:
        return attack_rates(bench.data, self.exposures, self.focus)

    def describe(self, found: AttackRates, data: Dataset) -> Finding:
        rows = found.rows.assign(
            label=_labels(data, found.rows),
            words=None,
            is_telling=False,
            is_raised=found.rows.estimate > 1,
        )
        scale = self.scale(data, found.basis, rows.events.sum() / rows.at_risk.sum())
        outcome, measure = self.outcome_words(data, found.event), scale.ratio
        if policy.in_force():
            rows = self._published(rows, found.basis, measure)
        words = {place: str(each) for place, each in enumerate(rows.words) if each is not None}
        blanks = dict.fromkeys(words, "–")
        title = f"{capitalised(measure.name)} of {outcome} for each exposure"
        columns = (
            tables.text_column("Exposure", rows.label),
            self._group_column("Exposed", rows, "", found.basis, scale),
            self._group_column("Unexposed", rows, "base_", found.basis, scale),
            tables.effect_column(measure.symbol, rows, self.focus.confidence, measure).overwritten(
                words
            ),
            tables.crude_p_column(rows.p_value).overwritten(blanks),
            tables.crude_p_column(rows.p_holm, "Holm p").overwritten(blanks),
            tables.number_column("Cases exposed", rows.share_of_cases, numbers.percent),
        )
        cells = {
            "risk": "events / people (attack rate)",
            "rate": f"events / time at risk (rate{scale.suffix})",
            "odds": "cases among everyone"
            if policy.in_force()
            else "those with : without the outcome",
        }
        note = (
            f"Groups show {cells[found.basis]}. Each row uses everyone for whom that exposure is "
            "known. Holm p allows for the number of rows."
        )
        drawn = rows.loc[rows.words.isna(), ["label", *ESTIMATE_COLUMNS]]
        test = "the exact binomial test" if found.basis == "rate" else "Fisher's exact test"
        return Finding(
            title=title,
            rests_on=(),
            sentence=self._sentence(data, rows, scale, outcome),
            charts=(forest_plot(title, drawn, measure),) if len(drawn) else (),
            tables=(Table(title="Attack rates", columns=columns, note=note),),
            notices=self.design_notices(found.basis) + found.notices,
            method=self.method_for(
                f"Each exposure is taken alone, with Wald's interval and {test}, two-sided. Where "
                "a cell is empty the interval is exact or built from Wilson's limits. An exposure "
                "may stand out only because it goes with another: check on the Confounding page."
            ),
        )

    def _published(self, rows: pd.DataFrame, basis: Basis, measure: Measure) -> pd.DataFrame:
        """With each ratio from the rounded counts or else in words, in an order that they set."""

        def figures(row: Any) -> dict[str, Any]:
            counts = [[getattr(row, prefix + name) for name in _COUNTS] for prefix in ("", "base_")]
            groups = pd.DataFrame(counts, ["exposed", "base"], _COUNTS)
            found = Occurrence(
                row.column, basis, None, groups, "base", False, self.focus.confidence, ()
            )
            shown, conclusion = (
                comparison(found, None, self.focus, measure),
                conclusion_of(measure, row),
            )
            rank = conclusion.direction * conclusion.is_clear
            # The counts alone cannot give an interval that allows for clusters or matching.
            if shown.words is not None or self.focus.linked_by:
                unknown = dict.fromkeys([*ESTIMATE_COLUMNS, "share_of_cases"], math.nan)
                is_telling = counts_are_telling(found, self.focus, measure)
                return unknown | {"words": conclusion, "rank": rank, "is_telling": is_telling}
            cases = policy.rounded(row.events) + policy.rounded(row.base_events)
            is_pair = (rows.column == row.column).sum() == 1
            share = policy.rounded(row.events) / cases if cases and is_pair else math.nan
            return shown.table.ratio._asdict() | {
                "share_of_cases": share,
                "words": None,
                "is_telling": False,
                "rank": rank,
            }

        changes = pd.DataFrame(map(figures, rows.itertuples()), rows.index)
        rows = rows.assign(**changes).sort_values("label")
        return rows.sort_values(["rank", "estimate"], ascending=False, na_position="first")

    def _group_column(
        self, heading: str, rows: pd.DataFrame, prefix: str, basis: Basis, scale: Scale
    ) -> Column:
        events, at_risk = rows[f"{prefix}events"], rows[f"{prefix}at_risk"]

        def text(cases: float, size: float) -> str:
            if basis == "odds" and not policy.in_force():
                return f"{numbers.count(cases)} : {numbers.count(size - cases)}"
            if basis == "rate":
                rate = math.nan if policy.is_small(cases) else policy.rounded(cases) / size
                write = numbers.count if self.focus.time is None else numbers.number
                return f"{numbers.count(cases)}/{write(size)} ({scale.brief(rate)})"
            if policy.is_small(size):
                return f"a group of {numbers.count(size)}"
            if math.isnan(share := numbers.proportion(cases, size)) or basis == "odds":
                return f"{numbers.part(cases, size)} of {numbers.count(size)}"
            return f"{numbers.count(cases)}/{numbers.count(size)} ({numbers.percent(share)})"

        size = "time at risk" if basis == "rate" else "people"
        values = {f"{heading}, events": tuple(events), f"{heading}, {size}": tuple(at_risk)}
        texts = tuple(map(text, events, at_risk))
        column = Column(heading=heading, kind="number", text=texts, values=values)
        telling = (place for place, is_telling in enumerate(rows.is_telling) if is_telling)
        return column.overwritten(dict.fromkeys(telling, numbers.WITHHELD))

    def _sentence(self, data: Dataset, rows: pd.DataFrame, scale: Scale, outcome: str) -> str:
        raised = rows[rows.is_raised]
        if raised.empty:
            return f"None of these exposures goes with more {outcome}."
        lead = raised.loc[raised.p_value.fillna(1).idxmin()]
        exposure = phrases.noun(data, lead.column) if _is_plain(lead) else mid_sentence(lead.label)
        sentence = f"The clearest excess of {outcome} goes with {exposure}"
        if lead.words is not None:
            sentence += f" ({scale.ratio.quantity}: {lead.words})."
        else:
            write = effect_format(scale.ratio, *lead[ESTIMATE_COLUMNS])
            spread = self.interval_words(lead.conf_low, lead.conf_high, write)
            sentence += f" ({scale.ratio.name} {write(lead.estimate)}, {spread})"
            share = f"; {numbers.percent(lead.share_of_cases)} of cases had that exposure"
            sentence += "." if math.isnan(lead.share_of_cases) else f"{share}."
        if lead.p_holm >= 0.05:
            sentence += " With this many comparisons, chance could explain it."
        return sentence


def _labels(data: Dataset, rows: pd.DataFrame) -> list[str]:
    labels = distinct_labels(data, rows.column)
    return [
        labels[row.column]
        if _is_plain(row)
        else f"{labels[row.column]}: {row.level} vs {row.reference}"
        for row in rows.itertuples()
    ]


def _is_plain(row: Any) -> bool:
    """A yes against a no needs only its column's name."""
    return is_yes(row.level) and is_yes_no([row.level, row.reference])
