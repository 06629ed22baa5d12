"""What the findings about curves over follow-up time share."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from epidash.analyses.explore.kaplan_meier import Survival
from epidash.analyses.explore.survival.charts import step_plot
from epidash.analyses.explore.survival.incidence import Incidence
from epidash.analyses.explore.survival.steps import read_at
from epidash.analyses.explore.wording import FocusTopic, across_groups, level_name
from epidash.core.arrays import Floats
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.rows import SurveyRows
from epidash.models.question.spells import person_of_spells
from epidash.present import numbers, phrases, policy, tables
from epidash.present.charts import Chart
from epidash.present.effect_charts import band_plot
from epidash.present.tables import Table


class CurveTopic(FocusTopic):
    by: str | None = None
    horizon: float | None = None
    landmark: float | None = None

    def group_names(self, data: Dataset, groups: pd.Index) -> list[str]:
        return [level_name(data, self.by, group) if self.by else group for group in groups]

    def by_words(self, data: Dataset) -> str:
        return f" by {phrases.noun(data, self.by)}" if self.by else ""

    def time_words(self, data: Dataset, time: float) -> str:
        unit = data.unit(str(self.focus.time))
        return f"{time:,.6g} {unit}" if unit else f"time {time:,.6g}"

    def until(self, data: Dataset, time: float) -> str:
        words = self.time_words(data, time)
        if self.landmark is None:
            return words
        return f"{words} after the landmark at {self.time_words(data, self.landmark)}"

    def x_title(self, data: Dataset) -> str:
        title = phrases.axis_title(data, str(self.focus.time))
        return title if self.landmark is None else f"{title}, since the landmark"

    def share_words(self, data: Dataset, shares: pd.Series) -> str:
        """`was 12%`, or the range over the groups."""
        shares = shares.sort_values(kind="stable")
        if self.by is None or len(shares) == 1:
            return f"was {numbers.percent(shares.iloc[0])}"
        low, high = (
            f"{numbers.percent(share)} for {phrases.group_name(data, self.by, group)}"
            for group, share in shares.iloc[[0, -1]].items()
        )
        return across_groups(low, high, len(shares), is_past=True)

    def free_of(self, data: Dataset, event: str | None) -> str:
        outcome = self.outcome_words(data, event)
        return "alive" if outcome == "death" else f"free of {outcome}"

    def curve_charts(
        self,
        data: Dataset,
        found: Survival | Incidence,
        at_risk: pd.DataFrame,
        curves: Mapping[str, pd.DataFrame],
        start: float,
        title: str,
        y_title: str,
    ) -> tuple[Chart, ...]:
        """Under a policy, only the values at the times of `at_risk`, if there are several."""
        named = dict(zip(self.group_names(data, at_risk.index), curves.values(), strict=True))
        longest, x_title = found.groups.longest.to_numpy(), self.x_title(data)
        if policy.in_force() is None:
            censored = list(found.censored.values())
            return (step_plot(title, named, start, longest, censored, at_risk, x_title, y_title),)
        if len(ticks := at_risk.columns) < 2:
            return ()
        lines = pd.concat(
            read_at(curve, ticks[ticks <= end], start).assign(x=ticks[ticks <= end], series=name)
            for (name, curve), end in zip(named.items(), longest, strict=True)
        )
        return (band_plot(title, lines, x_title, y_title, y_format="~%"),)

    def at_risk_table(self, data: Dataset, at_risk: pd.DataFrame) -> Table:
        columns = (
            tables.text_column(self.x_title(data), self.group_names(data, at_risk.index)),
            *(tables.count_column(f"{tick:,g}", count) for tick, count in at_risk.items()),
        )
        return Table(title="Numbers at risk", columns=columns)

    def who_is_followed(self, data: Dataset) -> str:
        """For the method."""
        words = ""
        if isinstance(data.rows, SurveyRows):
            words += (
                " The curves are weighted, and their variances and any test follow the survey's "
                "design. Counts are of the people sampled."
            )
        if person_of_spells(data, self.focus):
            words += " Each person's spells are joined, and counted as one person."
        elif self.focus.entry:
            words += " People count as at risk from their entry time."
        if self.landmark is not None:
            words += (
                " Only people still followed and free of any event at the landmark are included, "
                "in the group that they were then in, whatever came later."
            )
        return words

    def how_drawn(self) -> str:
        if policy.in_force():
            return " To protect small counts, the curves join their values at a few times."
        return " A tick on a curve marks where someone's follow-up ended with no event."

    def is_clustered(self, data: Dataset) -> bool:
        return self.focus.linked_by is not None and not person_of_spells(data, self.focus)


def shown_at_risk(
    found: Survival | Incidence, events_after: Callable[[float], Floats]
) -> pd.DataFrame:
    """Under a policy, only at times that no few events or people lie between, or beyond."""
    at_risk = found.at_risk
    if policy.in_force() is None:
        return at_risk
    remaining = [np.r_[counts, events_after(tick)] for tick, counts in at_risk.items()]
    at_horizon = np.r_[np.zeros(len(at_risk)), events_after(found.horizon)]
    return at_risk.iloc[:, policy.spaced(np.array(remaining), at_horizon)]
