"""Counts of an outcome, and their crude comparisons, as the policy in force lets them be shown."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from epidash.analyses.explore.occurrence import Occurrence
from epidash.analyses.explore.two_by_two import TwoByTwo, two_by_two
from epidash.models.focus import Focus
from epidash.models.measures import Measure
from epidash.present import policy
from epidash.present.conclusion import Conclusion, conclusion_of
from epidash.present.narrowing import may_show_counts


class Comparison(NamedTuple):
    table: TwoByTwo
    """From the counts as they are shown."""
    exact: TwoByTwo
    """For the conclusion and the tests."""
    words: Conclusion | None
    """Takes the place of the figures, where a count is small or rounding would change it."""


def shown_counts(found: Occurrence, focus: Focus) -> Occurrence:
    counted = ["people", "events"]
    if found.basis != "rate" or focus.time is None:
        counted.append("at_risk")
    return replace(found, groups=found.groups.assign(**policy.rounded(found.groups[counted])))


def has_small_count(groups: pd.DataFrame, focus: Focus) -> pd.Series:
    """For each group. A row that holds a count of events is not a person."""
    small = policy.is_small(groups.events)
    if focus.outcome_is_count:
        return small
    return small | policy.is_small(groups.people) | policy.is_small(groups.people - groups.events)


def comparison(found: Occurrence, level: str | None, focus: Focus, measure: Measure) -> Comparison:
    exact = two_by_two(found, level)
    if policy.in_force() is None:
        return Comparison(exact, exact, None)
    conclusion, sets = conclusion_of(measure, exact.ratio), exact.sets
    pairs = sets.table if sets and sets.are_pairs else None
    has_few_pairs = pairs is not None and policy.any_small(pairs.to_numpy().ravel())
    if has_few_pairs or has_small_count(exact.groups, focus).any():
        return Comparison(exact, exact, conclusion)
    table = two_by_two(shown_counts(found, focus), level)
    rounded = conclusion_of(measure, table.ratio)
    agrees = rounded.is_clear == conclusion.is_clear
    agrees &= rounded.direction * conclusion.direction >= 0
    return Comparison(table, exact, None if agrees else conclusion)


def counts_are_telling(found: Occurrence, focus: Focus, measure: Measure) -> bool:
    """Whether the groups' counts, even rounded, would narrow a small one down."""
    order = [*found.groups.index.drop(found.reference), found.reference]
    groups = found.groups.loc[order].rename(columns={"at_risk": "person_time"})
    return not may_show_counts(groups, measure, focus.confidence, not focus.outcome_is_count)
