"""A survey's prevalences and means, with their design effects and reliability."""

from typing import ClassVar

import numpy as np
import pandas as pd

from epidash.analyses.explore.charts import level_plot
from epidash.analyses.explore.findings.reliability import (
    RELIABILITY,
    design_columns,
    reliability_notices,
)
from epidash.analyses.explore.population import SurveyEstimates, survey_estimates
from epidash.analyses.explore.weighted import ShareInterval
from epidash.analyses.explore.wording import (
    FocusTopic,
    across_groups,
    p_words,
    tests_table,
    to_spread,
    weighted_note,
)
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.core.wording import quoted
from epidash.datasets.columns import is_yes
from epidash.datasets.dataset import Dataset
from epidash.models.sample.survey_reading import counts_population
from epidash.present import numbers, phrases, policy, tables
from epidash.present.finding import Figure, Finding, estimate_figure
from epidash.present.tables import Table
from epidash.present.text import capitalised
from epidash.present.workbench import Workbench

INTERVALS: dict[ShareInterval, str] = {"logit": "Logit", "korn_graubard": "Korn-Graubard"}
_METHODS: dict[ShareInterval, str] = {
    "logit": "Intervals are formed on the log odds, and are Korn and Graubard's at 0% or 100%.",
    "korn_graubard": "Intervals are Korn and Graubard's, with the effective size capped at the "
    "number sampled.",
}


class PopulationEstimates(FocusTopic):
    kind: ClassVar[str] = "survey_estimates"
    column: str
    by: str | None = None
    level: str | None = None
    """Of a category: the one whose share is given. By default Yes, or else the last."""
    interval: ShareInterval = "logit"

    def analyse(self, bench: Workbench) -> SurveyEstimates:
        found = survey_estimates(bench.data, self.column, self.by, self.focus, self.interval)
        if self.level is not None and self.level not in list(found.rows.get("level", ())):
            raise InputError(
                f"Nobody here has {quoted(self.level)} in {quoted(bench.data.label(self.column))}.",
                column=self.column,
            )
        return found

    def describe(self, found: SurveyEstimates, data: Dataset) -> Finding:
        rows, is_share = self._rows(found.rows), "level" in found.rows
        lead = rows[rows.leads].iloc[0]
        if is_share:
            subject = f"share with {phrases.event_phrase(data, self.column, lead.level)}"
            name, unit, write = "Share", "%", numbers.points_format(lead.estimate)
        else:
            subject = f"mean of {phrases.noun(data, self.column)}"
            name, unit = "Mean", f" {data.unit(self.column)}".rstrip()

            def write(value: float) -> str:
                return to_spread(lead.std_error, value)[0]

        heading = f"{name}, {unit.strip()}" if unit else name
        title = capitalised(subject) if self.by or not is_share else data.label(self.column)
        title += "" if self.by is None else f" by {phrases.noun(data, self.by)}"
        shown = rows[~policy.is_small(rows.fewest)]
        groups = shown[(shown.group != "") & (shown.reliability != "unreliable")]
        sentence = f"In the population, the {subject} is {write(lead.estimate)}{unit}."
        if len(groups) > 1 and found.test is not None:
            low, high = (
                f"{write(row.estimate)}{unit} for "
                + phrases.group_name(data, str(self.by), row.group)
                for row in groups.sort_values("estimate", kind="stable").iloc[[0, -1]].itertuples()
            )
            start = "It" if len(groups) == len(rows) - 1 else "Among the reliable groups, it"
            sentence += f" {start} {across_groups(low, high, len(groups))} ({p_words(found.test)})."
        texts = [
            numbers.interval(e, low, high, write)
            for e, low, high in shown[ESTIMATE_COLUMNS].to_numpy()
        ]
        drawn = shown[["label", *ESTIMATE_COLUMNS]].assign(text=texts)
        across = phrases.axis_title(data, self.by or self.column)
        columns = [
            tables.text_column(across, rows.label),
            tables.count_column("Sampled", rows.people),
        ]
        if is_share:
            columns.append(tables.part_column("With it", rows.events, rows.people))
        if counts_population(data):
            columns.append(tables.number_column("Population", rows.population, numbers.count))
        columns += [
            tables.interval_column(heading, rows, self.focus.confidence, write),
            tables.number_column("SE", rows.std_error, numbers.brief),
            # Without clusters, the degrees of freedom give away the number of people.
            tables.number_column(
                "df, rounded" if policy.in_force() else "df", rows.df, numbers.count
            ),
            *design_columns(rows),
        ]
        table = Table(
            title=title,
            columns=tuple(columns),
            note=weighted_note(data),
            rests_on=tuple(rows.fewest),
        )
        tests = (
            f"{_METHODS[self.interval]} Groups are compared by Rao and Scott's second-order test."
        )
        if not is_share:
            tests = "Groups are compared by the adjusted Wald test."
        standing = (
            f"who stand for {numbers.count(lead.population)}" if counts_population(data) else ""
        )
        return Finding(
            title=title,
            rests_on=(lead.fewest,),
            sentence=sentence,
            figures=(
                estimate_figure(name, lead, self.focus.confidence, write, unit),
                Figure(label="People sampled", value=numbers.count(lead.people), detail=standing),
                Figure(label="Design effect", value=numbers.fixed(2)(lead.design_effect)),
            ),
            charts=(level_plot(title, drawn, across, heading, is_share).resting_on(),)
            if len(drawn) > 1
            else (),
            tables=(table, *([] if found.test is None else [tests_table(found.test)])),
            notices=found.notices + reliability_notices(shown.set_index("label")),
            method=self.method_for("", data, f"{tests} {RELIABILITY}"),
        )

    def _rows(self, found: pd.DataFrame) -> pd.DataFrame:
        """Each group at one level, or with no groups each level. Shares become percentages."""
        label = found.group.replace("", "Everyone")
        rows = found.assign(label=label, leads=found.group == "", fewest=found.people)
        if "level" not in rows:
            return rows
        levels = list(rows.level.unique())
        is_chosen = rows.level == (self.level or next(filter(is_yes, levels), levels[-1]))
        counts = np.column_stack([rows.events, rows.people - rows.events])
        rows = rows.assign(leads=rows.leads & is_chosen, fewest=list(map(policy.fewest, counts)))
        rows[[*ESTIMATE_COLUMNS, "std_error"]] *= 100
        return rows.assign(label=rows.level) if self.by is None else rows[is_chosen]
