"""Steps that change a column that is already there."""

from itertools import groupby
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from epidash.core.errors import InputError
from epidash.core.wording import listed, quoted
from epidash.datasets.columns import (
    as_levels,
    column_kind,
    recognised_order,
    relabelled,
)
from epidash.datasets.dataset import ColumnInfo, Dataset
from epidash.datasets.read.options import Level
from epidash.datasets.steps.conditions import existing_level, matching, typed_numbers
from epidash.datasets.steps.step import (
    Done,
    Labeller,
    Name,
    Step,
    with_new_column,
    with_values,
)
from epidash.datasets.wording import level_counts, rows, some, value_count


class SetMissing(Step):
    """Treat these `values` of `column` as missing."""

    step: Literal["set_missing"] = "set_missing"
    column: str
    values: tuple[Level, ...] = Field(min_length=1)

    def describe(self, label: Labeller) -> str:
        return f"Treat {some(self.values, 12)} in {label(self.column)} as missing."

    def apply(self, data: Dataset) -> Done:
        found = matching(data, self.column, self.values, strict=False)
        values = data.column(self.column).mask(found)
        if isinstance(values.dtype, pd.CategoricalDtype):
            values = values.cat.remove_unused_categories()
        return with_values(data, self.column, values), f"{rows(found.sum())} became missing."


class SetType(Step):
    """Turn `column` into this `kind`: "number" or "category"."""

    step: Literal["set_type"] = "set_type"
    column: str
    kind: Literal["number", "category"]

    def describe(self, label: Labeller) -> str:
        return f"Treat {label(self.column)} as a {self.kind}."

    def apply(self, data: Dataset) -> Done:
        levels = as_levels(data.column(self.column))
        if self.kind == "category":
            return with_values(data, self.column, levels), level_counts(levels)
        numbers = typed_numbers(data, self.column, list(levels.categories))
        values = np.append(numbers, np.nan)[levels.codes]
        return with_values(data, self.column, values), value_count(values)


class Label(Step):
    """Give `column` the `label` and `unit` that results show."""

    step: Literal["label"] = "label"
    column: str
    label: str = ""
    unit: str = ""

    def describe(self, label: Labeller) -> str:
        unit = f", in {self.unit}" if self.unit else ""
        return f"Label {quoted(self.column)} as {quoted(self.label or self.column)}{unit}."

    def apply(self, data: Dataset) -> Done:
        stated = {"label": self.label.strip(), "unit": self.unit.strip()}
        info = data.about(self.column).model_copy(update=stated)
        return with_values(data, self.column, data.column(self.column), info), "No row changed."


class Recode(Step):
    """Rename, merge and order levels. Merging neighbours on a scale keeps the scale's order.

    Parameters
    ----------
    column, levels
        A column, and pairs of old and new level in the new order. None makes a level missing.
    others, into
        A level for all that are not listed, which are otherwise refused so that no new spelling is
        passed over; and a new column, to leave the old one as it is.
    """

    step: Literal["recode"] = "recode"
    column: str
    levels: tuple[tuple[Level, Level | None], ...] = Field(min_length=1)
    others: Name | None = None
    into: Name | None = None

    def describe(self, label: Labeller) -> str:
        changes = [
            f"{quoted(old)} as {'missing' if new is None else quoted(new)}"
            for old, new in self.levels
            if old != new
        ]
        if self.others:
            changes.append(f"the rest as {quoted(self.others)}")
        target = f" into {label(self.into)}" if self.into else ""
        order = listed(changes, 12) or f"in the order {some([old for old, _ in self.levels], 12)}"
        return f"Recode {label(self.column)}{target}: {order}."

    def apply(self, data: Dataset) -> Done:
        recoded = _recoded(data, self.column, dict(self.levels), self.others)
        if self.into:
            return with_new_column(data, self.into, recoded), level_counts(recoded)
        return with_values(data, self.column, recoded, self._about(data)), level_counts(recoded)

    def _about(self, data: Dataset) -> ColumnInfo | None:
        """Competing events that are named by their level follow it."""
        if not (about := data.about(self.column)).competing:
            return None
        names = filter(None, (dict(self.levels).get(cause, cause) for cause in about.competing))
        return about.model_copy(update={"competing": tuple(dict.fromkeys(names))})


class OrderLevels(Step):
    """Put the levels of `column` in the order of `levels`, which lists them all, lowest first."""

    step: Literal["order_levels"] = "order_levels"
    column: str
    levels: tuple[Level, ...] = Field(min_length=1)

    def describe(self, label: Labeller) -> str:
        return f"Order the levels of {label(self.column)}: {some(self.levels, 12)}."

    def apply(self, data: Dataset) -> Done:
        same: dict[str, str | None] = {level: level for level in self.levels}
        ordered = _recoded(data, self.column, same, None).as_ordered()
        return with_values(data, self.column, ordered), level_counts(ordered)


def _recoded(
    data: Dataset, column: str, mapping: dict[str, str | None], others: str | None
) -> pd.Categorical:
    old = as_levels(data.column(column))
    if others:
        mapping = {existing_level(data, column, level, old): new for level, new in mapping.items()}
    elif unlisted := [level for level in old.categories if level not in mapping]:
        raise InputError(
            f"{quoted(data.label(column))} holds {some(unlisted)}, which this step does not list.",
            code="unknown_level",
            column=column,
        )
    becomes = {level: mapping.get(level, others) for level in old.categories}
    order = [n for n in dict.fromkeys([*mapping.values(), others]) if n is not None]
    scale = _scale_after(data.column(column), becomes, order)
    return relabelled(old.codes, list(becomes.values()), scale or order, ordered=scale is not None)


def _scale_after(
    values: pd.Series, becomes: dict[str, str | None], order: list[str]
) -> list[str] | None:
    """The new levels, lowest first, if the old ones had an order which the recoding respects."""
    # Numbers that are given names are as often the codes of unordered groups.
    scale = recognised_order(values) if column_kind(values) == "category" else None
    steps = [new for level in scale or () if (new := becomes[level]) is not None]
    runs = [level for level, _ in groupby(steps)]
    merges_neighbours = len(set(runs)) == len(runs) < len(steps)
    return runs if runs and (merges_neighbours or runs == order) else None
