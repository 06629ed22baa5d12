"""Table 1: the people in the study, as a paper would describe them."""

import math
from collections.abc import Iterator
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from epidash.analyses.explore.findings.person_time import person_time_table
from epidash.analyses.explore.people import People
from epidash.analyses.explore.person_time import PersonTime, events_and_time, person_time
from epidash.analyses.explore.table_one import (
    MOST_LEVELS,
    Average,
    Characteristic,
    Characteristics,
    table_one,
)
from epidash.analyses.explore.wording import (
    SURVEY_TESTS,
    FocusTopic,
    level_name,
    to_spread,
    weighted_note,
)
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.wording import listed
from epidash.datasets.columns import is_yes, is_yes_no
from epidash.datasets.dataset import Dataset
from epidash.models.focus import Focus
from epidash.models.sample.survey_reading import counts_population
from epidash.models.spec import ModelSpec
from epidash.present import numbers, phrases, policy, tables
from epidash.present.finding import Finding
from epidash.present.narrowing import may_show_parts
from epidash.present.tables import Column, Table
from epidash.present.text import with_detail
from epidash.present.workbench import Workbench

_IMBALANCE = 0.1
_INDENT = "\u2003"
_HIDDEN: dict[str, float] = {}
_PARTS = {
    "n": "n",
    "population": "population",
    "percent": "%",
    "mean": "mean",
    "sd": "SD",
    "median": "median",
    "q1": "Q1",
    "q3": "Q3",
}


class _Line(NamedTuple):
    label: str
    cells: list[dict[str, float]]
    characteristic: Characteristic | None = None


class TableOne(FocusTopic):
    kind: ClassVar[str] = "table_one"
    columns: tuple[str, ...]
    by: str | None = None
    """A measurement forms no groups: it is described like the other columns."""
    average: Average = "auto"
    tests: bool = False
    rates: bool = False
    """Totals of events and time at risk, in place of numbers of rows. A survey has none."""

    @classmethod
    def of(cls, spec: ModelSpec) -> Self:
        """The question's columns by exposure, or by outcome where people were chosen by it."""
        by_outcome = spec.design == "case_control" or spec.exposure is None
        columns = [*spec.predictors, spec.time, spec.outcome]
        return cls(
            focus=Focus.of(spec),
            columns=tuple(column for column in columns if column is not None),
            by=spec.outcome if by_outcome else spec.exposure,
        )

    def analyse(self, bench: Workbench) -> Characteristics | PersonTime:
        people, by, columns = People(bench.data, self.focus, weighted=True), self.by, self.columns
        if self.rates and not people.is_survey:
            columns = tuple(dict.fromkeys(filter(None, [by, *columns])))
            if not (events_and_time(people)[1].sum() and columns):
                raise InputError(
                    "Choose something to describe, in rows that have some person-time."
                )
            for column in columns:
                people.groups(column, MOST_LEVELS)  # Refuses a column with too many values.
            return person_time(people, columns, by)
        if by is not None and not people.forms_groups(by):
            columns, by = (by, *columns), None
        focus = self.focus
        if policy.in_force():
            # The mean of a number with two values would count the people at each.
            two_valued = [column for column in columns if people.forms_groups(column, 2)]
            focus = focus.replace(categorical=(*focus.categorical, *two_valued))
        return table_one(bench.data, columns, by, focus, self.average, self.tests)

    def describe(self, result: Characteristics | PersonTime, data: Dataset) -> Finding:
        if isinstance(result, PersonTime):
            return self._describe_rates(result, data)
        by = self.by if result.groups else None
        who = self.who.capitalize() if result.population is None else "People sampled"
        lines = [_Line(who, [{"n": size} for size in _with_total(result.sizes)])]
        if result.population is not None and counts_population(data):
            cells = [{"population": size} for size in result.population]
            is_hidden = np.r_[policy.any_small(result.sizes), policy.is_small(result.sizes[1:])]
            cells = [_HIDDEN if hide else cell for cell, hide in zip(cells, is_hidden, strict=True)]
            lines.append(_Line("Population they stand for", cells))
        is_weighted = result.population is not None
        lines += [line for row in result.rows for line in _lines(data, row, is_weighted)]
        title = "Characteristics" + ("" if by is None else f" by {phrases.noun(data, by)}")
        names = ["Everyone", *(level_name(data, by or "", group) for group in result.groups)]
        shown = [tables.text_column("Characteristic", (line.label for line in lines))]
        shown += [_column(name, [x.cells[i] for x in lines]) for i, name in enumerate(names)]
        note = f"{weighted_note(data)} Percentages are of those with a value.".strip()
        if len(result.groups) > 1:
            shown += self._comparisons(lines)
            largest = ", the largest between any two groups" if len(result.groups) > 2 else ""
            note += f" SMD: standardised difference{largest}."
            if used := sorted({row.test.method for row in result.rows if row.test}):
                note += f" p: {'; '.join(used)}."
        return Finding(
            title=title,
            rests_on=(),
            sentence=self._sentence(data, result),
            tables=(Table(title=title, columns=tuple(shown), note=note),),
            notices=result.notices,
            method=(
                "Unless you choose, a measurement with skewness beyond ±1 gets its median and "
                "quartiles, and any other its mean and standard deviation. The standardised "
                "difference is the gap in means or shares over the root of the average variance; "
                "for several levels it is their Mahalanobis distance. "
                + self.method_for(
                    "Means are tested by Welch's test, medians by the Kruskal-Wallis test, and "
                    "levels by the chi-squared test, or Fisher's where an expected count is under "
                    "five.",
                    data,
                    f"{SURVEY_TESTS} Levels are tested by Rao and Scott's second-order test.",
                )
            ),
        )

    def _describe_rates(self, found: PersonTime, data: Dataset) -> Finding:
        unit = data.unit(str(self.focus.time)) or "units of person-time"
        events = (
            policy.total(found.levels.events[found.levels.index[0][0]])
            if policy.in_force()
            else found.events
        )
        table = person_time_table(found, data, str(self.focus.time), self.by)
        return Finding(
            title=table.title,
            rests_on=(),
            sentence=f"The table covers {numbers.counted(events, 'event')} in "
            f"{numbers.brief(found.time)} {unit}.",
            tables=(table,),
            notices=found.notices,
        )

    def _comparisons(self, lines: list[_Line]) -> list[Column]:
        rows = [line.characteristic for line in lines]
        blank = {index: "" for index, row in enumerate(rows) if row is None}
        gaps = (
            None if row is None or _has_small_count(row) else row.standardised_difference
            for row in rows
        )
        columns = [tables.number_column("SMD", gaps, numbers.fixed(1 if policy.in_force() else 2))]
        if self.tests:
            columns.append(
                tables.crude_p_column(r.test.p_value if r and r.test else math.nan for r in rows)
            )
        return [column.overwritten(blank) for column in columns]

    def _sentence(self, data: Dataset, result: Characteristics) -> str:
        size = f"{numbers.count(_with_total(result.sizes)[0])} {self.who}"
        rows = [
            row
            for row in result.rows
            if row.column not in (self.focus.outcome, self.focus.time)
            and not math.isnan(row.standardised_difference)
        ]
        if not rows or self.focus.outcome_is_count:
            return f"The table describes {size}."
        rows.sort(key=lambda row: -row.standardised_difference)
        uneven = [
            phrases.noun(data, row.column)
            for row in rows
            if row.standardised_difference > _IMBALANCE
        ]
        if not uneven:
            return (
                f"Among {size}, the groups are alike in these characteristics: no standardised "
                f"difference is above {_IMBALANCE}."
            )
        return (
            f"Among {size}, the groups differ most in {listed(uneven[:3])} (standardised "
            f"difference above {_IMBALANCE})."
        )


def _column(heading: str, cells: list[dict[str, float]]) -> Column:
    values = {
        f"{heading}, {name}": tuple(cell.get(part, math.nan) for cell in cells)
        for part, name in _PARTS.items()
        if any(part in cell for cell in cells)
    }
    return Column(heading=heading, kind="number", text=tuple(map(_text, cells)), values=values)


def _with_total(counts: Floats) -> list[float]:
    """Everyone and then each group, where everyone must not give back a small group."""
    everyone, *groups = counts
    return [policy.total(groups) if policy.any_small(groups) else everyone, *groups]


def _has_small_count(row: Characteristic) -> bool:
    if row.shown_as == "levels":
        return policy.any_small(row.summary.to_numpy().ravel())
    return bool(_rests_on_few(row).any())


def _is_telling(row: Characteristic) -> bool:
    """Whether the other levels' counts, with a total, would narrow a small one down."""
    groups = np.column_stack([row.summary, row.missing])
    return policy.exposes_others(row.summary.to_numpy().ravel()) or not all(
        map(may_show_parts, groups)
    )


def _rests_on_few(row: Characteristic) -> pd.Series:
    """For each group: it is small, or its mean would give back a small total, as of events."""
    n, ends = row.summary.n, row.summary[["lowest", "highest"]]
    beyond = ends.sub(row.summary["mean"], axis=0).mul(n, axis=0)
    return policy.is_small(n) | (policy.is_small(beyond) & (ends % 1 == 0)).any(axis=1)


def _means(row: Characteristic, is_weighted: bool) -> pd.DataFrame:
    """Under a policy, so that no mean says more of a group's size than its rounded count does."""
    means = row.summary[["mean", "sd"]].copy()
    if (rule := policy.in_force()) is None or is_weighted:
        return means
    sizes = policy.rounded(row.summary.n)
    if sizes[1:].any():
        # Everyone's exact mean, beside the groups', would give the ratio of their sizes.
        means.loc[0, "mean"] = (means["mean"] * sizes)[1:].sum() / sizes[1:].sum()
    # A mean of n whole numbers is a multiple of 1/n, which more decimals would single out.
    is_whole = (row.summary[["lowest", "highest"]] % 1 == 0).all(axis=1)
    fewest = np.maximum(sizes - rule.step, 1)
    return means.assign(decimals=np.floor(np.log10(fewest)).where(is_whole, np.inf))


def _lines(data: Dataset, row: Characteristic, is_weighted: bool) -> Iterator[_Line]:
    name = phrases.axis_title(data, row.column)
    if row.shown_as == "levels":
        known = row.summary.sum(axis=1)
        shares, label = row.shares, f"{name}, n (%)"
        if shares is not None:
            # The other levels' shares would give back that of a small count.
            shares = shares.mask(policy.is_small(row.summary).any(axis=1), axis=0)
            label = f"{name}, n (weighted %)"
        cells = {
            level: _level_cells(counts, known, None if shares is None else shares[level])
            for level, counts in row.summary.items()
        }
        if _is_telling(row):
            cells = {level: [_HIDDEN] * len(each) for level, each in cells.items()}
        if len(cells) == 2 and is_yes_no(list(cells)):
            yield _Line(label, cells[next(filter(is_yes, cells))], row)
        else:
            yield _Line(label, [{} for _ in row.missing], row)
            yield from (_Line(_INDENT + level, counts) for level, counts in cells.items())
    else:
        is_mean = row.shown_as == "mean"
        summary = _means(row, is_weighted) if is_mean else row.summary[["median", "q1", "q3"]]
        averages = [
            _HIDDEN if is_hidden or (place == 0 and _has_small_count(row)) else cell
            for place, (cell, is_hidden) in enumerate(
                zip(summary.to_dict("records"), _rests_on_few(row), strict=True)
            )
        ]
        yield _Line(f"{name}, {'mean (SD)' if is_mean else 'median (IQR)'}", averages, row)
    if row.missing.any():
        yield _Line(f"{_INDENT}Missing", [{"n": n} for n in _with_total(row.missing)])


def _level_cells(
    counts: pd.Series, known: pd.Series, weighted: pd.Series | None
) -> list[dict[str, float]]:
    shares = map(numbers.proportion, counts, known) if weighted is None else weighted
    cells = [
        {"n": n, "of": total, "percent": 100 * share}
        for n, total, share in zip(counts, known, shares, strict=True)
    ]
    # Everyone, less the other groups, would give a small count back.
    if policy.any_small([*counts.iloc[1:], *(known - counts).iloc[1:]]):
        cells[0] = _HIDDEN
    return cells


def _text(cell: dict[str, float]) -> str:
    if cell is _HIDDEN:
        return numbers.WITHHELD
    if "population" in cell:
        # To the last digit, a sum of weights could single out the people in it.
        size = cell["population"]
        return numbers.count(float(f"{size:.3g}") if policy.in_force() else size)
    if "mean" in cell:
        mean, sd = to_spread(
            cell["sd"], cell["mean"], cell["sd"], most=cell.get("decimals", math.inf)
        )
        return f"{mean} ({sd})"
    if "median" in cell:
        median, q1, q3 = to_spread(cell["q3"] - cell["q1"], *cell.values())
        return f"{median} ({q1} to {q3})"
    if "percent" in cell:
        share = "" if math.isnan(cell["percent"]) else numbers.percent(cell["percent"] / 100)
        return with_detail(numbers.part(cell["n"], cell["of"]), share)
    return numbers.count(cell["n"]) if cell else ""
