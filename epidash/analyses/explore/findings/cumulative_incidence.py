"""The risks of events that compete."""

from typing import ClassVar

import numpy as np
import pandas as pd

from epidash.analyses.explore.survival.incidence import Incidence, aalen_johansen
from epidash.analyses.explore.survival.wording import CurveTopic, shown_at_risk
from epidash.analyses.explore.wording import p_words, tests_table, weighted_note
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.present import numbers, phrases, tables
from epidash.present.finding import Finding
from epidash.present.tables import Table
from epidash.present.text import capitalised
from epidash.present.workbench import Workbench

_METHOD = (
    "The curves are Aalen-Johansen estimates, with nothing adjusted for, of the share of people "
    "who have each event before any other. Bands use the infinitesimal jackknife on the log scale."
)


class CumulativeIncidence(CurveTopic):
    kind: ClassVar[str] = "cumulative_incidence"
    strata: str | None = None

    def analyse(self, bench: Workbench) -> Incidence:
        return aalen_johansen(
            bench.data, self.focus, self.by, self.strata, self.horizon, self.landmark
        )

    def describe(self, found: Incidence, data: Dataset) -> Finding:
        at_risk, events = shown_at_risk(found, found.events_after), found.events_by(found.horizon)
        causes = {cause: self._cause_words(data, found, cause) for cause in found.curves}
        titles = {c: f"Risk of {words}{self.by_words(data)}" for c, words in causes.items()}
        for cause in list(causes)[1:]:
            titles[cause] = f"Risk of {causes[cause]} as the first event{self.by_words(data)}"
        charts = (
            self.curve_charts(data, found, at_risk, curves, 0, titles[c], "Cumulative incidence")
            for c, curves in found.curves.items()
        )
        shown = [self._risks(data, found, causes), self.at_risk_table(data, at_risk)]
        method = _METHOD
        if found.tests:
            tests = tests_table(*found.tests.values())
            named = tables.text_column("Event", map(capitalised, causes.values()))
            shown.insert(1, tests.model_copy(update={"columns": (named, *tests.columns)}))
            method += " Gray's test compares the groups' whole curves."
        if self.is_clustered(data):
            method += " The variances allow for the clusters."
        return Finding(
            title=titles[found.event],
            rests_on=(*events.ravel(), *(found.groups.people - events.sum(axis=0))),
            sentence=self._sentence(data, found, list(causes.values())),
            charts=tuple(chart for each in charts for chart in each),
            tables=tuple(shown),
            notices=found.notices,
            method=method + self.who_is_followed(data) + self.how_drawn(),
        )

    def _cause_words(self, data: Dataset, found: Incidence, cause: str) -> str:
        if cause != found.event and cause in data.frame:
            return phrases.noun(data, cause)
        words = self.outcome_words(data, cause)
        # Among several endings, one with a name needs no column to introduce it.
        return quoted(cause) if words.endswith(quoted(cause)) and len(cause) > 3 else words

    def _sentence(self, data: Dataset, found: Incidence, causes: list[str]) -> str:
        risks = found.at([found.horizon]).set_index("group").estimate
        sentence = (
            f"By {self.until(data, found.horizon)}, the risk of {causes[0]} "
            f"{self.share_words(data, risks)}"
        )
        if found.tests:
            sentence += f" (Gray's test of the whole curves: {p_words(found.tests[found.event])})"
        if len(causes) == 1:
            return f"{sentence}."
        return f"{sentence}. This allows for {listed(causes[1:])}, which can come first."

    def _risks(self, data: Dataset, found: Incidence, causes: dict[str, str]) -> Table:
        risks = pd.concat(found.at([found.horizon], cause) for cause in causes)
        people = np.tile(found.groups.people, len(causes))
        events = found.events_by(found.horizon).ravel()
        columns = (
            tables.text_column(
                "Event", np.repeat([*map(capitalised, causes.values())], len(found.groups))
            ),
            tables.text_column("Group", self.group_names(data, pd.Index(risks.group))),
            tables.count_column("People", people),
            tables.part_column("Events", events, people),
            tables.interval_column("Risk", risks, self.focus.confidence, numbers.percent),
        )
        note = "The risks of all the events, and the share who have had none, add up to 100%."
        note = f"{note} {weighted_note(data)}".strip()
        return Table(
            title=f"Risks by {self.until(data, found.horizon)}", columns=columns, note=note
        )
