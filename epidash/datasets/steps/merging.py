"""Bring in the columns of another table, by keys that both have."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from epidash.core.arrays import Integers
from epidash.core.errors import InputError
from epidash.core.wording import listed, quoted
from epidash.datasets.columns import column_kind
from epidash.datasets.dataset import Dataset
from epidash.datasets.steps.matching import Keys, Matching, key_text, match, near_misses
from epidash.datasets.steps.other_tables import column_of, drawing_on, table_named
from epidash.datasets.steps.stacking import stacked
from epidash.datasets.steps.step import (
    Done,
    Labeller,
    Name,
    Step,
    Tables,
    ranks,
    require_free,
    require_room,
    taken,
    with_new_column,
    with_warning,
    without_unused_levels,
    yes_or_no,
)
from epidash.datasets.wording import rows, some


class Merge(Step):
    """Bring in the columns of another table. By default no row is added or lost.

    Parameters
    ----------
    table, on, other_on
        The other table; the keys; and its names for them, if they differ.
    columns, into
        The columns to bring, by default all; and a new column that says whether a row matched.
    keep
        "main" for every row of the main table, "matched", "unmatched", or "both" tables' rows.
    repeats, order
        If a key comes twice in the other table: "refuse", or take the "first", "last" or "all";
        and its column, such as a date, that says which is first. By default, the order of its rows.
    loose
        Whether to ignore case, spaces and leading zeros in the keys.

    Examples
    --------
    >>> steps = [ed.Merge(table="deaths", on=["id"])]
    >>> ed.Preparation(steps=steps).apply(people, tables={"deaths": deaths})
    """

    step: Literal["merge"] = "merge"
    table: str
    on: tuple[str, ...] = Field(min_length=1)
    other_on: tuple[str, ...] = ()
    columns: tuple[str, ...] | None = None
    keep: Literal["main", "matched", "unmatched", "both"] = "main"
    repeats: Literal["refuse", "first", "last", "all"] = "refuse"
    order: str | None = None
    loose: bool = False
    into: Name | None = None

    @property
    def remakes_rows(self) -> bool:  # type: ignore[override]
        return self.keep == "both" or self.repeats == "all"

    @property
    def tables_used(self) -> tuple[str, ...]:
        return (self.table,)

    @property
    def for_everyone(self) -> Step:
        return self.replace(keep="main") if self.keep in ("matched", "unmatched") else self

    def describe(self, label: Labeller) -> str:
        kept = {
            "main": "",
            "matched": ", keeping only the rows that match",
            "unmatched": ", keeping only the rows with no match",
            "both": ", keeping the unmatched rows of both",
        }
        words = {"refuse": "", "all": ", with a row for every match"}
        order = f" by {quoted(self.order)}" if self.order else ""
        repeats = words.get(self.repeats, f", taking the {self.repeats} match{order}")
        keys = listed([label(column) for column in self.on])
        return f"Merge with {quoted(self.table)} on {keys}{repeats}{kept[self.keep]}."

    def key_columns(self, data: Dataset, tables: Tables) -> tuple[Keys, Keys]:
        other, names = table_named(tables, self.table), self.other_on or self.on
        if len(names) != len(self.on):
            raise InputError(f"Give one column of {quoted(self.table)} for each key.")
        return [data.column(c) for c in self.on], [column_of(other, self.table, c) for c in names]

    def run(self, data: Dataset, tables: Tables) -> Done:
        tables = self._in_order(tables)
        ours, theirs = self.key_columns(data, tables)
        other, found = tables[self.table], match(ours, theirs, self.loose)
        names, hint = self._new_names(data, other), self.near_miss(ours, theirs, found)
        if not found.partners.any() and self.keep != "unmatched":
            examples = " and ".join(self._first_keys(keys) for keys in (ours, theirs))
            advice = hint or f"The keys begin {examples}. Check that they are the same thing."
            raise InputError(f"No row matches {quoted(self.table)}. {advice}", code="no_match")
        width = len(data.frame.columns) + len(names)
        main, partner = self._positions(found, theirs, width)
        is_whole = len(main) == len(data.frame) and self.keep == "main"
        frame = data.frame if is_whole else data.frame.take(main)
        brought = {
            name: pd.Series(taken(other.frame[column], partner), frame.index)
            for column, name in names.items()
        }
        frame = pd.DataFrame(dict(frame.items()) | brought, copy=False)
        matched = partner >= 0
        if self.keep == "both" and (alone := found.takers == 0).any():
            extra = {key: values[alone] for key, values in zip(self.on, theirs, strict=True)}
            extra |= {name: other.frame[column][alone] for column, name in names.items()}
            frame = stacked({data.name: frame, self.table: pd.DataFrame(extra)})
            matched = np.pad(matched, (0, alone.sum()))
        frame = frame.reset_index(drop=True) if self.remakes_rows else frame
        info = {**data.info, **self._info(other, names)}
        merged = drawing_on(replace(data, frame=without_unused_levels(frame), info=info), other)
        if self.into:
            merged = with_new_column(merged, self.into, yes_or_no(matched))
        if hint:
            merged = with_warning(merged, "near_keys", hint)
        if dated := self._dates_out_of_order(other, names, found):
            message = (
                f"The {self.repeats} match is by the order of the rows in {quoted(self.table)}, "
                f"which is not that of {quoted(dated)}. To go by that date, edit the merge."
            )
            merged = with_warning(merged, "unordered_repeats", message)
        effect = self.summary(ours, theirs, found)
        if len(frame) != len(data.frame):
            effect += f" The table now has {rows(len(frame))}."
        if renamed := [name for column, name in names.items() if name != column]:
            effect += f" A name that was taken became {some(renamed)}."
        return merged, effect

    def _in_order(self, tables: Tables) -> Tables:
        """A row that lacks the value is taken only if all its key's rows do."""
        if self.order is None:
            return tables
        other = table_named(tables, self.table)
        places = ranks(column_of(other, self.table, self.order))
        places = np.nan_to_num(places, nan=-np.inf if self.repeats == "last" else np.inf)
        frame = other.frame.take(np.argsort(places, kind="stable"))
        return {**tables, self.table: replace(other, frame=frame)}

    def _dates_out_of_order(self, other: Dataset, brought: Iterable[str], found: Matching) -> str:
        if self.order is None and self.repeats in ("first", "last"):
            for column in (c for c in brought if column_kind(other.frame[c]) == "date"):
                dates = other.frame[column][found.repeated]
                if (dates < dates.groupby(found.other[found.repeated]).cummax()).any():
                    return column
        return ""

    def summary(self, ours: Keys, theirs: Keys, found: Matching) -> str:
        matched, name = int(np.count_nonzero(found.partners)), quoted(self.table)
        parts = [
            f"{rows(matched)} matched and {len(found.main) - matched:,} did not.",
            f"Of {rows(len(found.other))} in {name}, {(found.takers == 0).sum():,} had no match.",
        ]
        if missing := (found.main < 0).sum() + (found.other < 0).sum():
            parts.append(f"The key is missing in {rows(missing)}, and so matches nothing.")
        if found.repeated.any():
            parts.append(f"{rows(found.repeated.sum())} of {name} share a key.")
        if shared := (found.takers > 1).sum():
            parts.append(f"{rows(shared)} of {name} went to more than one row here.")
        parts += (
            f"{quoted(a.name)} is a {column_kind(a)} here and a {column_kind(b)} there, so they "
            "were compared as written."
            for a, b in zip(ours, theirs, strict=True)
            if column_kind(a) != column_kind(b) and not self.loose
        )
        return " ".join(parts)

    def near_miss(self, ours: Keys, theirs: Keys, found: Matching) -> str:
        if self.loose:
            return ""
        main, other = near_misses(ours, theirs, found)
        if not len(main):
            return ""
        return (
            f"{rows(len(main))} would match {quoted(self.table)} but for case, spaces or leading "
            f"zeros, such as {quoted(key_text(ours, main[0]))} and "
            f"{quoted(key_text(theirs, other[0]))}. If they are the same, have the merge ignore "
            "those differences."
        )

    @staticmethod
    def _first_keys(keys: Keys) -> str:
        return quoted(key_text(keys, 0)) if len(keys[0]) else "with nothing"

    def _new_names(self, data: Dataset, other: Dataset) -> dict[str, str]:
        keys, names = self.other_on or self.on, dict[str, str]()
        for column in other.frame.columns if self.columns is None else self.columns:
            if column not in keys and self.keep != "unmatched":
                column_of(other, self.table, column)
                name = f"{column} ({self.table})" if column in data.frame else column
                require_free(name, [*data.frame.columns, *names.values()])
                names[column] = name
        return names

    def _info(self, other: Dataset, names: dict[str, str]) -> dict:
        info = {}
        for column, name in names.items():
            about = other.about(column)
            label = f"{about.label} ({self.table})" if about.label and name != column else None
            changes = {"label": label or about.label, "entry": names.get(str(about.entry))}
            info[name] = about.model_copy(update=changes)
        return info

    def _positions(self, found: Matching, theirs: Keys, width: int) -> tuple[Integers, Integers]:
        if self.repeats == "refuse" and self.keep != "unmatched" and found.repeated.any():
            examples = (key_text(theirs, row) for row in np.flatnonzero(found.repeated)[:50])
            raise InputError(
                f"{rows(found.repeated.sum())} of {quoted(self.table)} share a key, such as "
                f"{some(list(dict.fromkeys(examples))[:3])}, so rows would multiply. Add another "
                "key, or choose to take the first match, the last, or all.",
                code="repeated_keys",
            )
        wanted = {"matched": found.partners > 0, "unmatched": found.partners == 0}
        keep = wanted.get(self.keep, np.ones(len(found.main), bool))
        if not keep.any():
            raise InputError(f"Every row matches {quoted(self.table)}, so none would be left.")
        size = np.maximum(found.partners[keep], 1).sum() if self.repeats == "all" else keep.sum()
        size += (found.takers == 0).sum() if self.keep == "both" else 0
        require_room(int(size), width, "Add a key, or summarise the other table first.")
        if self.repeats == "all" and self.keep != "unmatched":
            main, partner = found.pairs()
        else:
            main, partner = np.arange(len(keep)), found.partner(self.repeats == "last")
        return main[keep[main]], partner[keep[main]]
