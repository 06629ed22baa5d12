"""Kaplan-Meier curves and their summaries."""

import math
from typing import ClassVar

from epidash.analyses.explore.kaplan_meier import Survival, kaplan_meier
from epidash.analyses.explore.survival.wording import CurveTopic, shown_at_risk
from epidash.analyses.explore.wording import p_words, tests_table, weighted_note
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.rows import SurveyRows
from epidash.present import numbers, tables
from epidash.present.finding import Finding
from epidash.present.tables import Table
from epidash.present.workbench import Workbench


class SurvivalCurves(CurveTopic):
    kind: ClassVar[str] = "kaplan_meier"
    strata: str | None = None

    def analyse(self, bench: Workbench) -> Survival:
        return kaplan_meier(
            bench.data, self.focus, self.by, self.strata, self.horizon, self.landmark
        )

    def describe(self, found: Survival, data: Dataset) -> Finding:
        by_horizon = found.groups.events - found.events_after(found.horizon)
        at_risk, names = (
            shown_at_risk(found, found.events_after),
            self.group_names(data, found.groups.index),
        )
        title = f"Time to {self.outcome_words(data, found.event)}{self.by_words(data)}"
        shown = (self._summary(data, found, names), self.at_risk_table(data, at_risk))
        sentence = (
            f"At {self.until(data, found.horizon)}, the share still "
            f"{self.free_of(data, found.event)} {self.share_words(data, found.at_horizon)}"
        )
        if len(names) > 1:
            sentence += f" (log-rank test of the whole curves: {p_words(found.test)})"
        is_plain = not (self.is_clustered(data) or isinstance(data.rows, SurveyRows))
        variance = "Greenwood's variance" if is_plain else "the infinitesimal jackknife"
        method = (
            f"The curves are Kaplan-Meier estimates, with nothing adjusted for. Bands use "
            f"{variance} on the log-log scale, and the median's limits are where the band crosses "
            "one half. The restricted mean is the area under the curve up to the stated time."
        )
        if self.is_clustered(data):
            method += " The variances and the robust score test allow for the clusters."
        y_title = "Still free of the event"
        return Finding(
            title=title,
            rests_on=(*by_horizon, *(found.groups.people - by_horizon)),
            sentence=f"{sentence}.",
            charts=self.curve_charts(data, found, at_risk, found.curves, 1, title, y_title),
            tables=(*shown, tests_table(found.test)) if len(names) > 1 else shown,
            notices=found.notices,
            method=method + self.who_is_followed(data) + self.how_drawn(),
        )

    def _summary(self, data: Dataset, found: Survival, names: list[str]) -> Table:
        confidence, medians = self.focus.confidence, {}
        for index, row in enumerate(found.medians.to_numpy()):
            median, low, high = ("NR" if math.isnan(v) else numbers.number(v) for v in row)
            medians[index] = f"{median} ({low} to {high})"
        # With no events so far the variance is zero, which is no certainty.
        means = found.restricted_means
        means = means.assign(conf_low=means.conf_low.where(means.conf_low < means.conf_high))
        columns = [
            tables.text_column("Group", names),
            tables.count_column("People", found.groups.people),
            tables.part_column("Events", found.groups.events, found.groups.people),
            tables.interval_column("Median", found.medians, confidence).overwritten(medians),
            tables.interval_column("Restricted mean", means, confidence),
        ]
        if len(found.differences):
            levels = found.groups.index
            reference = levels.get_loc(levels.difference(found.differences.index)[0])
            gaps = found.differences.reindex(levels)
            column = tables.interval_column("Difference", gaps, confidence, numbers.brief)
            columns.append(column.overwritten({reference: "reference"}))
        note = (
            "NR: not reached. The restricted mean is the average time free of the event up to "
            f"{self.until(data, found.horizon)}. {weighted_note(data)}"
        ).strip()
        return Table(title="Time free of the event", columns=tuple(columns), note=note)
