"""Whether a table's rounded counts may stand beside a small one.

Rounding alone is not enough. "All but 1 to 7 of 10" means that 4 at most were spared, and a total
or the stated conclusion can rule out most of what remains.
"""

from collections.abc import Iterable
from functools import partial, reduce
from itertools import product
from operator import or_

import numpy as np
import pandas as pd

from epidash.core.arrays import Flags, Floats, Integers
from epidash.core.estimates import Estimates
from epidash.models.measures import Measure
from epidash.present import numbers, policy
from epidash.present.conclusion import RUNGS
from epidash.present.policy import Policy

_FEWEST_VALUES = 3
_FURTHEST = 12
_MOST_TIED_GROUPS = 30
"""Among more groups than this, rounding leaves a total too much room to narrow any one down."""


def may_show_counts(
    groups: pd.DataFrame, measure: Measure, confidence: float, are_people: bool
) -> bool:
    """True if every small count could still have three values, given all the groups together.

    Each row is compared with the last. Rows have `events`, and `people` or else `person_time`.
    """
    if (rule := policy.in_force()) is None:
        return True
    events = groups.events.to_numpy(float).round()
    sizes = groups.people.round() if are_people else groups.get("person_time", groups.people)
    true = np.column_stack([events, sizes, sizes - events])
    is_hidden = policy.is_small(true) & [True, are_people, are_people]
    if not is_hidden.any():
        return True
    if not are_people and rule.totals_known:
        return False

    possible = [_written_alike(some, size, rule, are_people) for some, size, _ in true]
    bases, words = possible[-1], partial(_words, measure, confidence, are_people)
    concluded = words(true[:-1], true[-1:])
    codes, low, high = _as_sums(possible, true, rule, are_people)
    remain = [np.zeros(len(rows), bool) for rows in possible]
    # Once the reference group is fixed, each conclusion bears on one other group alone.
    for place in range(len(bases)):
        fitting = [
            words(rows, bases[[place]]) == said
            for rows, said in zip(possible[:-1], concluded, strict=True)
        ]
        fitting.append(np.arange(len(bases)) == place)
        if all(fits.any() for fits in fitting):
            options = [own[fits] for own, fits in zip(codes, fitting, strict=True)]
            sums = _adding_up(options, low, high)
            for own, fits, adds_up in zip(remain, fitting, sums, strict=True):
                own[fits] |= adds_up
    return all(
        _are_enough(values, rule)
        for rows, kept, hidden in zip(possible, remain, is_hidden, strict=True)
        for values in rows[kept].T[hidden]
    )


def may_show_parts(parts: Iterable[float]) -> bool:
    """The same for counts that stand beside their rounded sum, as a column of Table 1 does."""
    rule, counts = policy.in_force(), np.fromiter(parts, float).round()
    if rule is None or not policy.any_small(counts):
        return True
    low, high = np.transpose([_bounds(count, rule) for count in counts])
    least, most = _bounds(counts.sum(), rule)
    lowest = np.maximum(low, least - (high.sum() - high))
    highest = np.minimum(high, most - (low.sum() - low))
    ranges = np.column_stack([lowest, highest + 1])[policy.is_small(counts)]
    return all(_are_enough(np.arange(*ends), rule) for ends in ranges)


def _are_enough(values: Floats, rule: Policy) -> bool:
    return len(set(values) - {0}) >= min(_FEWEST_VALUES, rule.small)


def _near(count: float, rule: Policy) -> Floats:
    reach = min(max(rule.small, rule.step), _FURTHEST)
    return np.arange(max(count - reach, 0), count + reach + 1)


def _bounds(count: float, rule: Policy) -> tuple[float, float]:
    """The least and the most that would be written as this count is."""
    near = _near(count, rule)
    alike = near[policy.rounded(near) == policy.rounded(count)]
    return alike[0], alike[-1]


def _written_alike(events: float, size: float, rule: Policy, are_people: bool) -> Floats:
    """A row of events, size and the rest for each group that would be printed as this one is."""

    def written(some: float, people: float) -> tuple[str, ...]:
        if not are_people:
            return (numbers.count(some),)
        return numbers.part(some, people), numbers.count(people)

    nearby = product(_near(events, rule), _near(size, rule) if are_people else [size])
    printed = written(events, size)
    return np.array(
        [
            (some, people, people - some)
            for some, people in nearby
            if (some <= people or not are_people) and written(some, people) == printed
        ]
    )


def _as_sums(
    possible: list[Floats], true: Floats, rule: Policy, are_people: bool
) -> tuple[list[Integers], int, int]:
    """A whole number for each possible row, and the range in which the reader knows their sum."""
    places, (low, high) = np.zeros(3), (0.0, 0.0)
    if len(true) <= _MOST_TIED_GROUPS and rule.totals_known:
        # Events go in higher places than people can reach, so one sum stands for both totals.
        places[:2] = 1 + sum(np.ptp(rows[:, 1]) for rows in possible), 1
        low = high = true.sum(axis=0) @ places
    elif len(true) <= _MOST_TIED_GROUPS and are_people and not policy.any_small(true[:, 1]):
        places[1], (low, high) = 1, _bounds(true[:, 1].sum(), rule)
    return [(rows @ places).astype(np.intp) for rows in possible], int(low), int(high)


def _adding_up(options: list[Integers], low: int, high: int) -> list[Flags]:
    """Which of each group's options can be part of a sum from `low` to `high`.

    A set of sums is held as the bits of an integer, so that adding to them all is one shift.
    """
    least = sum(int(own.min()) for own in options)
    steps = [(own - own.min()).tolist() for own in options]
    reached = [1]
    for own in steps[:-1]:
        reached.append(reduce(or_, (reached[-1] << step for step in own)))
    needed, found = (1 << max(high - least + 1, 0)) - 1, []
    needed &= -1 << max(low - least, 0)
    for own, before in zip(steps[::-1], reached[::-1], strict=True):
        found.append(np.array([bool((before << step) & needed) for step in own]))
        needed = reduce(or_, (needed >> step for step in own))
    return found[::-1]


def _words(
    measure: Measure, confidence: float, are_people: bool, first: Floats, second: Floats
) -> Floats:
    """A number for each conclusion that the crude ratio could get, with its rung of the ladder."""
    events, sizes, _ = np.stack(np.broadcast_arrays(first, second)).T
    has_empty_cell = ((events == 0) | ((events == sizes) & are_people)).any(axis=1, keepdims=True)
    events = events + 0.5 * has_empty_cell
    if not are_people:
        logs, variances = np.log(events / sizes.clip(min=1e-300)), 1 / events
    elif measure.quantity == "odds":
        rest = sizes + has_empty_cell - events
        logs, variances = np.log(events / rest), 1 / events + 1 / rest
    else:
        people = sizes + has_empty_cell
        logs, variances = np.log(events / people), 1 / events - 1 / people
    gaps = logs[:, 0] - logs[:, 1]
    ratios = Estimates.of(gaps, variances.sum(axis=1), scale="log").table(confidence)
    nearer = np.clip(1, ratios.conf_low.to_numpy(), ratios.conf_high.to_numpy())
    rung = np.searchsorted(sorted(RUNGS), nearer) + 1
    words: Floats = np.where(nearer == 1, 0.5 * np.sign(gaps), rung * np.sign(nearer - 1))
    return words
