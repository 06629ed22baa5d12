"""What is doubtful in the cases and the population, and why cases could not be matched."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from epidash.analyses.rates.keys import UNMATCHED, Key
from epidash.analyses.rates.levels import levels_of, year_columns
from epidash.analyses.rates.spec import RateSpec
from epidash.core.arrays import Flags, Floats
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.guess import repeated_ids
from epidash.datasets.wording import counted, remark, some
from epidash.models.focus import Focus
from epidash.models.question.open_questions import row_questions


def group_names(groups: pd.DataFrame) -> list[str]:
    """`Leer, Female` for each row."""
    if groups.columns.empty:
        return ["Everyone"] * len(groups)
    return [", ".join(row) for row in groups.astype(str).itertuples(index=False, name=None)]


def no_population(
    data: Dataset, keys: list[Key], year: str | None, rows: Flags, counts: Floats
) -> InputError:
    code, remedy = "no_population", "correct the cases on the Data page"
    for key in keys:
        if (absent := rows & (key.cases == UNMATCHED)).any():
            levels = levels_of(data, key.column)[absent].remove_unused_categories().categories
            cause = f"it has no {quoted(data.label(key.column))} of {some(list(levels), 5)}"
            if key.column == year:
                code, remedy = "no_year_population", "use the nearest year's"
            break
    else:
        first = int(rows.argmax())
        cause = f"it has nobody for {some([key.labels[key.cases[first]] for key in keys])}"
    return InputError(
        f"There is no population for {counted(counts[rows].sum(), 'case')}: {cause}. Add that "
        f"population, {remedy}, or choose to leave them out.",
        code=code,
    )


def only_blank_counts(name: str) -> InputError:
    return InputError(
        f"{name} is blank in some rows, so no rate is known. Say whether a blank "
        "means no cases, or leave out those rows on the Data page.",
        code="blank_cases",
    )


def about_the_tables(
    data: Dataset,
    people: Dataset,
    spec: RateSpec,
    matched: Mapping[str, str | None],
    years: tuple[str, ...],
    year: str | None,
) -> Iterator[Notice]:
    if spec.cases is None and (repeats := repeated_ids(data)):
        yield Notice(
            code="repeated_ids",
            message=f"Each row is counted as a case, but {quoted(data.label(repeats.column))} has "
            "repeats. If those are one case, remove the duplicates on the Data page.",
        )
    if year is None:
        yield from _several_years(data)
    if people is not data:
        if spec.cases is None:
            asked = row_questions(data, Focus(), counts_cases=True)
            yield from (question for question in asked if question.code != "related_rows")
        if year is not None and matched[year] is None and len(years) > 1:
            yield remark("one_population", "The same population is used for every year.")
    elif spec.cases is None:
        yield Notice(
            code="population_of_cases",
            message="The population comes from the cases' own rows, so it lacks any group with no "
            "case, and overall rates may be too high. Give the population as a table of its own.",
        )
    for other in filter(None, matched.values() if people is not data else ()):
        if people.frame[other].isna().any():
            yield Notice(
                code="blank_population",
                message=f"Rows of the population with no {quoted(people.label(other))} were left "
                "out.",
            )


def _several_years(data: Dataset) -> Iterator[Notice]:
    for column in year_columns(data)[:1]:
        if not data.question_about(column) and len(levels_of(data, column).categories) > 1:
            yield remark(
                "whole_period",
                f"{quoted(data.label(column))} spans several calendar years, and the rates "
                "are for that whole period. Choose it as the year for yearly rates.",
            )


def about_the_groups(
    groups: pd.DataFrame, cases: Floats, population: Floats, weights: Floats | None
) -> Iterator[Notice]:
    if names := _which(groups, np.isnan(cases).any(axis=1)):
        yield Notice(
            code="blank_cases",
            message=f"A count is blank for {names}, so no rate is given there, and totals leave "
            "those people out. If a blank means no cases, say so.",
        )
    if names := _which(groups, np.isnan(population).any(axis=1)):
        withheld = "" if weights is None else ", so no standardised rate is given there"
        yield Notice(
            code="missing_strata",
            message=f"The population has no row for some age bands of {names}{withheld}. Add "
            "those rows, even if they have no cases or nobody in them.",
        )
    if weights is not None and (names := _which(groups, (population == 0).any(axis=1))):
        message = f"Some age bands of {names} have nobody in them, and count as a rate of zero."
        yield remark("empty_strata", message)
    if names := _which(groups, cases.sum(axis=1) > np.nansum(population, axis=1)):
        yield Notice(
            code="more_cases_than_people",
            message=f"There are more cases than people for {names}. Check that the population is "
            "not in thousands.",
        )


def about_the_ages(groups: pd.DataFrame, correction: Floats) -> Iterator[Notice]:
    if names := _which(groups, np.isnan(correction)):
        message = f"No case's age is known for {names}, so no rate by age is given there."
        yield Notice(code="no_ages", message=message)


def about_the_rows(groups: pd.DataFrame, rows: Floats) -> Iterator[Notice]:
    """From the number of the population's rows in each group and band, which go in proportion."""
    shares = rows / rows.sum(axis=1, keepdims=True)
    is_whole = (rows > 0).all(axis=1)
    usual = shares[np.argmax(np.where(is_whole, rows.sum(axis=1), 0))]
    if (uneven := is_whole & ~np.isclose(shares, usual).all(axis=1)).any():
        yield Notice(
            code="uneven_strata",
            message=f"The population seems to lack some rows for {_which(groups, uneven)}, whose "
            "rates may then be too high. It needs a row even where there were no cases.",
        )


def _which(groups: pd.DataFrame, rows: Flags | np.bool_) -> str:
    shown = groups[rows]
    return listed([*map(quoted, group_names(shown.head(4))), *[""] * (len(shown) - 4)], 4)
