"""Kaplan-Meier curves and their summaries."""

import math
from typing import ClassVar

import numpy as np
import pandas as pd

from epidash.analysis.explore.kaplan_meier import Survival, kaplan_meier
from epidash.datasets.dataset import Dataset
from epidash.present import numbers, phrases, tables
from epidash.present.effect_charts import band_plot
from epidash.present.explore_words import (
    FocusTopic,
    level_name,
    p_words,
    share_text,
    tests_table,
)
from epidash.present.finding import Finding
from epidash.present.tables import Table
from epidash.present.text import mid_sentence
from epidash.present.workbench import Workbench

_MOST_STEPS = 400


class SurvivalCurves(FocusTopic):
    kind: ClassVar[str] = "kaplan_meier"
    by: str | None = None
    strata: str | None = None
    horizon: float | None = None

    def compute(self, bench: Workbench) -> Finding:
        data = bench.data
        found = kaplan_meier(data, self.focus, self.by, self.strata, self.horizon)
        outcome, time = self.outcome_words(data, found.event), str(self.focus.time)
        names = [level_name(data, self.by, g) if self.by else g for g in found.groups.index]
        title = f"Time to {outcome}" + (
            f" by {mid_sentence(data.label(self.by))}" if self.by else ""
        )
        steps = pd.concat(
            _steps(curve, longest).assign(series=name)
            for name, curve, longest in zip(
                names, found.curves.values(), found.groups.longest, strict=True
            )
        )
        x_title = phrases.axis_title(data, time)
        chart = band_plot(
            title, steps, x_title, "Still free of the event", steps=True, y_format="~%"
        )
        at_risk = (
            tables.text_column(x_title, names),
            *(tables.count_column(f"{tick:,g}", count) for tick, count in found.at_risk.items()),
        )
        shown = [Table(title="Numbers at risk", columns=at_risk), self._summary(data, found, names)]
        return Finding(
            title=title,
            counts=(
                *(found.groups.people - found.groups.events),
                *found.at_risk.diff(axis=1).abs().to_numpy()[:, 1:].ravel(),
            ),
            sentence=self._sentence(data, found, outcome),
            charts=(chart,),
            tables=(*shown, *[tests_table(found.test)] * (len(names) > 1)),
            notices=found.notices,
            method=(
                "Kaplan-Meier estimates, with nothing adjusted for. Bands use Greenwood's variance "
                "on the log-log scale, and the median's limits are where the band crosses one "
                "half. The restricted mean is the area under the curve up to the stated time."
                + " People count as at risk from their entry time."
                * bool(self.focus.entry)
            ),
        )

    def _until(self, data: Dataset, found: Survival) -> str:
        unit, horizon = data.unit(str(self.focus.time)), f"{found.horizon:,.6g}"
        return f"{horizon} {unit}" if unit else f"time {horizon}"

    def _sentence(self, data: Dataset, found: Survival, outcome: str) -> str:
        free = found.at_horizon.sort_values(kind="stable")
        state = "alive" if outcome == "death" else f"free of {outcome}"
        start = f"At {self._until(data, found)}, the share still {state}"
        if self.by is None or len(free) == 1:
            return f"{start} was {share_text(free.iloc[0])}."
        low, high = (
            f"{share_text(share)} for {phrases.group_name(data, self.by, group)}"
            for group, share in free.iloc[[0, -1]].items()
        )
        return (
            f"{start} ran from {low} to {high} (log-rank test of the whole curves: "
            f"{p_words(found.test)})."
        )

    def _summary(self, data: Dataset, found: Survival, names: list[str]) -> Table:
        confidence, medians = self.focus.confidence, {}
        for index, row in enumerate(found.medians.to_numpy()):
            median, low, high = ("NR" if math.isnan(v) else numbers.number(v) for v in row)
            medians[index] = f"{median} ({low} to {high})"
        columns = [
            tables.text_column("Group", names),
            tables.count_column("People", found.groups.people),
            tables.count_column("Events", found.groups.events),
            tables.interval_column("Median", found.medians, confidence).overwritten(medians),
            tables.interval_column("Restricted mean", found.restricted_means, confidence),
        ]
        if len(found.differences):
            levels = found.groups.index
            reference = levels.get_loc(levels.difference(found.differences.index)[0])
            gaps = found.differences.reindex(levels)
            column = tables.interval_column("Difference", gaps, confidence, numbers.brief)
            columns.append(column.overwritten({reference: "reference"}))
        note = (
            "NR: not reached. The restricted mean is the average time free of the event up to "
            f"{self._until(data, found)}."
        )
        return Table(title="Time free of the event", columns=tuple(columns), note=note)


def _steps(curve: pd.DataFrame, longest: float) -> pd.DataFrame:
    """From time zero to the end of follow-up, thinned to more steps than the eye can tell."""
    limits = ["estimate", "conf_low", "conf_high"]
    if len(curve) > _MOST_STEPS:
        # Progress is counted along and down, so that neither a plateau nor a drop is skipped.
        progress = (curve.time / longest + 1 - curve.estimate) * (_MOST_STEPS / 2)
        curve = curve[progress.astype(int).diff(-1) != 0]
    steps = np.vstack([[0, 1, 1, 1], curve[["time", *limits]]])
    return pd.DataFrame(np.vstack([steps, [longest, *steps[-1, 1:]]]), columns=["x", *limits])
