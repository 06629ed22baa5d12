"""Turn the outcome column into numbers, according to the kind of outcome a family models."""

from dataclasses import replace
from typing import Literal

import numpy as np

from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.wording import listed, quoted
from epidash.datasets.columns import (
    as_levels,
    as_numbers,
    column_kind,
    find_level,
    is_yes,
    is_yes_no,
    is_zero_one,
)
from epidash.datasets.dataset import Dataset
from epidash.models.sample.ordering import evident_order
from epidash.models.sample.record import Sample
from epidash.models.spec import ModelSpec

OutcomeKind = Literal["continuous", "binary", "count", "survival", "ordinal", "nominal"]
# Not far above this, a float can no longer tell one whole number from the next.
_MOST_COUNTED = 1e15
_MOST_ENDINGS = 6
EVENT_KINDS = ("binary", "count", "survival")
LEVEL_KINDS = ("ordinal", "nominal")
MOST_OUTCOME_LEVELS = 30


def code_outcome(data: Dataset, spec: ModelSpec, kind: OutcomeKind) -> tuple[Floats, str | None]:
    """The outcome with NaN for missing, and the level that counts as the event if there is one."""
    if kind == "continuous":
        return as_numbers(data, spec.outcome), None
    if kind in LEVEL_KINDS:
        codes = as_levels(data.column(spec.outcome)).codes
        return np.where(codes < 0, np.nan, codes), None
    is_number = column_kind(data.column(spec.outcome)) == "number"
    if spec.trials is not None or (kind == "count" and is_number and spec.event is None):
        counts = as_numbers(data, spec.outcome)
        require_counts(data, spec.outcome, counts)
        return counts, None
    if (
        is_number
        and spec.event in (None, "1")
        and is_zero_one(coded := as_numbers(data, spec.outcome))
    ):
        return coded, "1"
    levels = as_levels(data.column(spec.outcome))
    names = list(levels.categories)
    event = _event_level(data, spec, kind, names)
    return np.array([*(float(name == event) for name in names), np.nan])[levels.codes], event


def settle_outcome(data: Dataset, spec: ModelSpec, kind: OutcomeKind, sample: Sample) -> Sample:
    """The steps that look only at the rows in use: logarithms, and numbering the levels."""
    name = quoted(data.label(spec.outcome))
    if spec.log_outcome:
        if (lowest := sample.outcome.min()) <= 0:
            raise InputError(
                f"{name} goes down to {lowest:g}, which has no logarithm. Model it as it is.",
                column=spec.outcome,
            )
        return replace(sample, outcome=np.log(sample.outcome))
    if kind not in LEVEL_KINDS:
        return sample
    names, codes = as_levels(data.column(spec.outcome)).categories, sample.outcome.astype(np.intp)
    used = list(names[np.flatnonzero(np.bincount(codes))])
    if len(used) > MOST_OUTCOME_LEVELS:
        raise InputError(
            f"{name} has {len(used):,} different values, and this model takes at most "
            f"{MOST_OUTCOME_LEVELS}. Merge them, or treat it as a measurement.",
            code="too_many_levels",
            column=spec.outcome,
        )
    levels = (_in_order if kind == "ordinal" else _reference_first)(data, spec, used)
    places = np.array([levels.index(level) if level in used else np.nan for level in names], float)
    return replace(sample, outcome=places[codes], levels=tuple(levels))


def _in_order(data: Dataset, spec: ModelSpec, used: list[str]) -> list[str]:
    name = quoted(data.label(spec.outcome))
    order = spec.order or evident_order(data.column(spec.outcome))
    if order is None:
        raise InputError(
            f"{name} holds {listed([quoted(level) for level in used])}, which have no order of "
            "their own. Give their order, lowest first.",
            code="order_needed",
            column=spec.outcome,
        )
    levels = [level for each in order if (level := find_level(each, used)) is not None]
    if wrong := [quoted(level) for level in used if levels.count(level) != 1]:
        raise InputError(
            f"The order of {name} must list each of its levels once, and does not for "
            f"{listed(wrong)}. Correct the order, or set a level that has no place to missing.",
            code="order_needed",
            column=spec.outcome,
        )
    return levels


def _reference_first(data: Dataset, spec: ModelSpec, used: list[str]) -> list[str]:
    reference = find_level(spec.reference.get(spec.outcome, used[0]), used)
    if reference is None:
        raise InputError(
            f"Nobody in the rows in use has the reference outcome "
            f"{quoted(spec.reference[spec.outcome])}. Choose one of "
            f"{listed([quoted(level) for level in used])}.",
            code="empty_reference",
            column=spec.outcome,
        )
    return [reference, *(level for level in used if level != reference)]


def _event_level(
    data: Dataset, spec: ModelSpec, kind: OutcomeKind, levels: list[str]
) -> str | None:
    name = quoted(data.label(spec.outcome))
    found = listed([quoted(level) for level in levels])
    # Survival data may have several ways to leave; all but the event are censored.
    if len(levels) > (_MOST_ENDINGS if kind == "survival" else 2):
        advice = "Recode it to two values, or choose another model."
        if len(levels) <= _MOST_ENDINGS:
            advice += " If these are the ways in which follow-up ends, choose the follow-up time."
        raise InputError(
            f"{name} has {len(levels):,} different values ({found}), but this model needs two: "
            f"the event and its absence. {advice}",
            code="not_binary",
            column=spec.outcome,
        )
    if spec.event is None:
        if is_yes_no(levels):
            return next(filter(is_yes, levels), None)
        raise InputError(
            f"{name} holds {found}. Say which of them is the event.",
            code="event_needed",
            column=spec.outcome,
        )
    event = find_level(spec.event, levels)
    if event is None and levels:
        raise InputError(
            f"There are no events: {name} is never {quoted(spec.event)}. It holds {found}.",
            code="no_events",
            column=spec.outcome,
        )
    return event


def require_counts(data: Dataset, column: str, values: Floats) -> None:
    name = quoted(data.label(column))
    if (negative := values[values < 0]).size:
        raise InputError(
            f"{name} has negative counts, such as {negative[0]:g}. If that is a code for unknown, "
            "set it to missing.",
            code="negative_count",
            column=column,
        )
    if (fractional := values[values > np.floor(values)]).size:
        raise InputError(
            f"{name} has fractions, such as {fractional[0]:g}, but counts are whole numbers. "
            "Sampling weights are not supported, and a rate needs its count and its person-time.",
            code="fractional_count",
            column=column,
        )
    if (total := np.nansum(values)) > _MOST_COUNTED:
        raise InputError(
            f"{name} adds up to {total:.3g}, too much to be a count. Treat it as a measurement, "
            "or choose another column.",
            code="huge_count",
            column=column,
        )


def require_variation(data: Dataset, spec: ModelSpec, kind: OutcomeKind, sample: Sample) -> None:
    name = quoted(data.label(spec.outcome))
    lowest, highest = sample.outcome.min(), sample.outcome.max()
    if kind in EVENT_KINDS and highest == 0:
        raise InputError(
            f"There are no events in {name} among the rows in use, so there is nothing to model. "
            "Check the event level, and whether a column is missing for everyone with the event.",
            code="no_events",
            column=spec.outcome,
        )
    if lowest == highest and kind not in ("count", "survival"):
        found = "Everyone has the event in" if kind == "binary" else "Everyone has the same"
        raise InputError(
            f"{found} {name} among the rows in use, so there is nothing to compare. Check the "
            "outcome, and whether a column is missing for everyone else.",
            code="constant",
            column=spec.outcome,
        )
