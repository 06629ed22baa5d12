"""Make sure that a population counts each person once."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from epidash.analyses.rates.levels import levels_of
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.rates.totals import refuse_total_labels, sum_of_the_rest
from epidash.analyses.rates.unknowns import without_people
from epidash.core.arrays import Flags, Floats, Integers
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.progress import checkpoint
from epidash.core.wording import listed, quoted
from epidash.datasets import wording
from epidash.datasets.columns import as_numbers, column_kind, level_text, numbered, require_workable
from epidash.datasets.dataset import Dataset


class Residents(NamedTuple):
    sizes: Floats
    rows: Flags
    """The rows that count, once those that repeat another are left out."""
    repeated_over: list[str]
    """The columns whose levels all have the same people."""
    notices: list[Notice]
    is_averaged: bool = False
    """Over the weeks or months of each year."""


def residents(
    people: Dataset, spec: RateSpec, keys: Collection[str], year: str | None
) -> Residents:
    """`keys` are the table's columns that the rates are split by. Years always add up."""
    sizes, rows = sizes_of(people, spec.population)
    columns = group_columns(people, {spec.population, None if spec.table else spec.cases}, keys)
    refuse_total_labels(people, columns, sizes)
    repeated: list[str] = []
    notices: list[Notice] = []
    is_line_list = spec.table is None and spec.cases is None
    if spec.repeats == "sum" and not is_line_list:
        if doubt := sum_of_the_rest(people, [name for name in columns if name != year], sizes):
            notices.append(Notice(code="total_rows", message=doubt))
        return Residents(sizes, rows, repeated, notices)
    years = np.zeros(len(sizes), np.intp) if year is None else levels_of(people, year).codes
    strata: Integers = np.arange(len(sizes))
    if columns:
        if (kept := settling_columns(sizes, columns, years)) is None:
            alike = combined([years, *columns.values()])
            raise InputError(_repeats_message(people, spec, [], alike), code="repeats")
        strata = combined([years, *(columns[name] for name in kept)])
    if strata.max() + 1 < len(sizes):
        varying = [name for name, codes in columns.items() if not _is_constant(codes, strata)]
        if spec.repeats == "once" or is_line_list:
            rows, repeated = rows & ~pd.Series(strata).duplicated().to_numpy(), varying
        else:
            message = _repeats_message(people, spec, varying, strata)
            if combined([strata, *(columns[key] for key in keys)]).max() + 1 < len(sizes):
                raise InputError(message, code="repeats", column=spec.population)
            # Each group's own rate is right either way, and only their total is in doubt.
            notices.append(wording.question("repeats", message, spec.population))
    dividing = [name for name in columns if name not in (year, *repeated)]
    if doubt := sum_of_the_rest(people, dividing, np.where(rows, sizes, 0)):
        advice = "Leave out the totals with a filter on the Data page, or say that the rows add up."
        if not is_line_list:
            raise InputError(f"{doubt} {advice}", code="repeats")
    return Residents(sizes, rows, repeated, notices)


def sizes_of(people: Dataset, column: str) -> tuple[Floats, Flags]:
    """With the rows that give any."""
    sizes = require_workable(people, column, as_numbers(people, column))
    only_cases = without_people(people, column, sizes)
    sizes = np.where(only_cases, 0, sizes)
    if (unusable := ~(sizes >= 0)).any() or not sizes.any():
        found = f"blank or negative in {wording.rows(unusable.sum())}"
        raise InputError(
            f"The population, {quoted(people.label(column))}, is "
            f"{found if unusable.any() else 'never above zero'}. Correct those rows, or leave "
            "them out with a filter on the Data page.",
            code="bad_population",
            column=column,
        )
    return sizes, ~only_cases


def _may_name_a_group(values: pd.Series) -> bool:
    return column_kind(values) != "number" or not (values.head(1_000).dropna() % 1).any()


def group_columns(
    people: Dataset, skipped: Collection[object], keys: Collection[str] = ()
) -> dict[str, Integers]:
    return {
        name: numbered(values)[0]
        for name, values in people.frame.items()
        if name not in skipped and (name in keys or _may_name_a_group(values))
    }


def settling_columns(
    sizes: Floats, columns: Mapping[str, Integers], years: Integers
) -> list[str] | None:
    """The fewest columns that settle each row's population in its year; None if even all do not."""
    # Counts and identifiers have the most values, so they are the first to be tried without.
    order = sorted(columns, key=lambda name: -int(columns[name].max()))
    later = [combined([years])]
    for name in reversed(order):
        checkpoint()
        later.append(combined([later[-1], columns[name]]))
    if not _is_constant(sizes, later.pop()):
        return None
    strata, kept = combined([years]), []
    for name in order:
        if not _is_constant(sizes, combined([strata, later.pop()])):
            strata = combined([strata, columns[name]])
            kept.append(name)
    return kept


def combined(columns: list[Integers]) -> Integers:
    """One code for each combination that occurs."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes = codes * (int(column.max()) + 2) + column + 1
        if codes.max() > 2**31:
            codes = pd.factorize(codes)[0]
    if codes.max() > 4 * len(codes):
        return np.asarray(pd.factorize(codes)[0])
    # In a table with a row for most combinations, counting is quicker than hashing.
    places = np.zeros(codes.max() + 1, np.int32)
    places[codes] = 1
    return np.cumsum(places, out=places)[codes] - 1


def _is_constant(values: Floats | Integers, groups: Integers) -> bool:
    any_one = np.empty(groups.max() + 1, values.dtype)
    any_one[groups] = values
    return bool((any_one[groups] == values).all())


def _repeats_message(people: Dataset, spec: RateSpec, varying: list[str], strata: Integers) -> str:
    name = quoted(people.label(spec.population))
    if varying:
        across = listed([quoted(people.label(column)) for column in varying], 3)
        return (
            f"The population, {name}, stays the same in rows that differ in {across}. Say whether "
            "such rows are the same people, to be counted once, or add up."
        )
    is_repeat = pd.Series(strata).duplicated().to_numpy()
    others = people.frame.drop(columns=spec.population)
    row = [level_text(values.iloc[int(is_repeat.argmax())]) for _, values in others.items()]
    return (
        f"The population, {name}, is given more than once for the same group, in "
        f"{wording.rows(is_repeat.sum())}. The first is for "
        f"{wording.some(row, 4)}. Remove the repeats on the Data page, "
        "or say how to count them."
    )
