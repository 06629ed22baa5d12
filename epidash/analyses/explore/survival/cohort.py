"""The people whom a survival curve follows, in their groups."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from epidash.analyses.explore.clustered import Clusters
from epidash.analyses.explore.people import People
from epidash.analyses.explore.survival.spells import as_people, from_landmark
from epidash.core.arrays import Flags, Floats, sum_by
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.datasets.dataset import Dataset, as_dataset
from epidash.datasets.tally import one_group, round_steps
from epidash.models.families.risk_sets import RiskSets
from epidash.models.focus import Focus
from epidash.models.question.follow_up import competing_question, follow_up_questions
from epidash.models.question.spells import person_of_spells
from epidash.models.sample.record import Sample
from epidash.models.sample.selection import select_rows

_TICKS = 10
_LEAST_FOLLOWED = 0.1
_FEW_AT_RISK = 10


@dataclass(frozen=True, eq=False)
class Cohort:
    """A person has one row, unless a gap or a change of stratum parts their follow-up."""

    people: People
    sample: Sample
    groups: pd.Categorical
    is_exit: Flags
    """Whether a row is its person's last."""
    notices: tuple[Notice, ...]

    @property
    def names(self) -> list[str]:
        return list(self.groups.categories)

    @property
    def time(self) -> Floats:
        assert self.sample.time is not None
        return self.sample.time

    @cached_property
    def members(self) -> list[Flags]:
        return [self.groups.codes == code for code in range(len(self.names))]

    @cached_property
    def has_ended(self) -> Flags:
        """Whether the event, or one that competes, ends the row."""
        had, competing = self.sample.outcome > 0, self.sample.competing
        return had if competing is None else had | (competing > 0)

    @cached_property
    def sizes(self) -> pd.DataFrame:
        """people, events and longest follow-up, by group."""
        sizes = {
            "people": self.total(self.is_exit),
            "events": self.total(self.sample.outcome > 0),
            "longest": [self.time[rows].max() for rows in self.members],
        }
        return pd.DataFrame(sizes, self.names)

    @cached_property
    def at_risk(self) -> pd.DataFrame:
        """By group (rows) at round times (columns)."""
        latest, entry = self.time.max() or 1.0, self.sample.entry
        ticks, counts = round_steps(0, latest, latest / _TICKS), {}
        for tick in ticks[(ticks >= 0) & (ticks <= latest)]:
            present = self.time >= tick
            if entry is not None:
                present &= entry < tick if tick else entry == 0
            counts[tick] = self.total(present)
        return pd.DataFrame(counts, self.names)

    @property
    def censored(self) -> dict[str, Floats]:
        """By group, the distinct times at which somebody left with no event."""
        left = self.is_exit & ~self.has_ended
        times = (np.unique(self.time[rows & left]) for rows in self.members)
        return dict(zip(self.names, times, strict=True))

    def total(self, rows: Flags) -> Floats:
        """How many people these rows stand for, by group."""
        return sum_by(self.groups.codes, self.sample.count * rows, len(self.names))

    def counts(self, sets: RiskSets) -> tuple[Floats, Floats]:
        """People at risk and events, by group and risk set."""
        return self._sums(sets, self.sample.count)

    def weighted_counts(self, sets: RiskSets) -> tuple[Floats, Floats]:
        """The same as they enter an estimate, which differs only in a survey."""
        at_risk, failing = self._sums(sets, self.sample.weight)
        return np.where(at_risk - failing < 0.5, failing, at_risk), failing

    def _sums(self, sets: RiskSets, weight: Floats) -> tuple[Floats, Floats]:
        weights = [weight * rows for rows in self.members]
        at_risk = np.array([sets.sum_at_risk(each) for each in weights])
        return at_risk, np.array([sets.sum_failing(each) for each in weights])

    @cached_property
    def df(self) -> float:
        """For the intervals: a survey's own, and otherwise the normal distribution."""
        return math.inf if self.sample.survey is None else Clusters(self.sample).df

    def horizon(self, wanted: float | None) -> float:
        """By default, the last round time with a tenth of every group still at risk."""
        at_risk, shortest = self.at_risk, self.sizes.longest.min()
        if wanted is None:
            well_followed = at_risk.ge(_LEAST_FOLLOWED * at_risk.max(axis=1), axis=0)
            well_followed &= at_risk > 0
            return float(max(at_risk.columns[well_followed.all()], default=0) or shortest)
        if not 0 < wanted <= shortest:
            raise InputError(
                f"The curves can be summed up at a time above 0 and up to {shortest:g}, the latest "
                "that every group was followed to."
            )
        return wanted

    def thin_start(self, times: Floats, at_risk: Floats, events: Floats) -> tuple[Notice, ...]:
        """With late entry, an event among the first few moves all the rest of the curve."""
        most_later = np.maximum.accumulate(at_risk[:, ::-1], axis=1)[:, ::-1]
        is_thin = (events > 0) & (at_risk < _FEW_AT_RISK) & (most_later >= 3 * _FEW_AT_RISK)
        if not is_thin.any():
            return ()
        message = (
            f"Up to time {times[is_thin.any(axis=0)].max():,.4g}, events came while fewer than "
            f"{_FEW_AT_RISK} people had entered, and each moves all the rest of its curve. Start "
            "the curves later, at a landmark."
        )
        return (Notice(code="thin_start", message=message),)


def follow(
    data: Dataset | pd.DataFrame,
    focus: Focus,
    by: str | None = None,
    strata: str | None = None,
    landmark: float | None = None,
) -> Cohort:
    """With a `landmark`, time runs from then, in the groups that people were then in."""
    data = as_dataset(data)
    people = People(data, focus, weighted=True)
    focus = people.focus
    _require_own_times(focus)
    if by is not None:
        people.groups(by)  # Refuses a column with too many values.
    asked = follow_up_questions(data, focus, [by] if by else []) + competing_question(data, focus)
    spec = focus.as_spec(
        "cox", exposure=by, strata=strata, categorical=[by] if by else [], cluster=focus.linked_by
    )
    sample, rows = select_rows(data, spec, "survival")
    _, notices = people.without({column: people.missing(column) for column in rows.missing})
    are_spells = person_of_spells(data, focus) is not None
    if landmark is not None:
        sample, left_out = from_landmark(sample, landmark, are_spells)
        notices = (*notices, left_out)
    is_exit = np.ones(len(sample), bool)
    if are_spells:
        sample, is_exit = as_people(data, sample)
    if sample.cluster is not None:
        Clusters(sample).require_enough()
    if sample.sampling_weight is not None:
        # No curve depends on the scale, and on this one a weight under 1 is only rounding error.
        sample = replace(sample, sampling_weight=sample.weight / sample.weight.min())
    if sample.entry is not None and not sample.entry.any():
        sample = replace(sample, entry=None)
    groups = one_group(len(sample)) if by is None else pd.Categorical(sample.predictors[by])
    return Cohort(people, sample, groups.remove_unused_categories(), is_exit, (*asked, *notices))


def _require_own_times(focus: Focus) -> None:
    if focus.design == "case_control":
        message = (
            "A case-control study chooses people by their outcome, so it has no survival curve."
        )
        raise InputError(message, code="unsupported")
    if focus.outcome_is_count or focus.trials is not None:
        message = (
            "Survival curves need each person's own time and outcome, not counts of events. If "
            "each row is a person, say so under “One row is” on the Data page, and then that the "
            "outcome is yes or no."
        )
        raise InputError(message, code="unsupported")
    if focus.time is None:
        raise InputError("Choose the follow-up time to see survival curves.", code="no_question")
