"""Turn the outcome column into numbers, according to the kind of outcome a family models."""

from typing import Literal

import numpy as np

from epidash.datasets.columns import (
    Floats,
    as_levels,
    as_numbers,
    column_kind,
    find_level,
    is_yes,
    is_yes_no,
    is_zero_one,
)
from epidash.datasets.dataset import Dataset
from epidash.models.sample import Sample
from epidash.models.spec import ModelSpec
from epidash.notices import InputError, listed, quoted

OutcomeKind = Literal["continuous", "binary", "count", "survival"]


def code_outcome(data: Dataset, spec: ModelSpec, kind: OutcomeKind) -> tuple[Floats, str | None]:
    """The outcome with NaN for missing, and the level that counts as the event if there is one."""
    if kind == "continuous":
        return as_numbers(data, spec.outcome), None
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


def _event_level(
    data: Dataset, spec: ModelSpec, kind: OutcomeKind, levels: list[str]
) -> str | None:
    name = quoted(data.label(spec.outcome))
    found = listed([quoted(level) for level in levels])
    # Survival data may have several ways to leave; all but the event are censored.
    if len(levels) > (6 if kind == "survival" and spec.event is not None else 2):
        raise InputError(
            f"{name} has {len(levels):,} different values ({found}), but this model needs two: "
            "the event and its absence. Recode it to two values, or choose another model.",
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


def require_variation(data: Dataset, spec: ModelSpec, kind: OutcomeKind, sample: Sample) -> None:
    name = quoted(data.label(spec.outcome))
    lowest, highest = sample.outcome.min(), sample.outcome.max()
    if kind != "continuous" and highest == 0:
        raise InputError(
            f"There are no events in {name} among the rows in use, so there is nothing to model. "
            "Check the event level, and whether a column is missing for everyone with the event.",
            code="no_events",
            column=spec.outcome,
        )
    if lowest == highest and kind in ("binary", "continuous"):
        found = "Everyone has the event in" if kind == "binary" else "Everyone has the same"
        raise InputError(
            f"{found} {name} among the rows in use, so there is nothing to compare. Check the "
            "outcome, and whether a column is missing for everyone else.",
            code="constant",
            column=spec.outcome,
        )
