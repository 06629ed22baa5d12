"""Counts that no result states, but that a reader gets by taking one result from another."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np
import pandas as pd

from epidash.analysis.explore.occurrence import FIFTHS
from epidash.analysis.explore.people import Focus, People
from epidash.analysis.explore.table_one import MOST_LEVELS
from epidash.analysis.explore.tally import tally
from epidash.analysis.grouping import stratum_levels
from epidash.datasets.columns import Floats, Integers, column_kind
from epidash.datasets.dataset import Dataset
from epidash.models.cells import sum_by
from epidash.models.result import FittedModel
from epidash.notices import Record, Request
from epidash.present.explore_words import FocusTopic
from epidash.present.finding import ModelTopic, Topic
from epidash.present.findings.explore.kaplan_meier import SurvivalCurves
from epidash.present.findings.explore.occurrence import OccurrenceTopic
from epidash.present.findings.explore.overview import Overview
from epidash.present.findings.strata import Strata
from epidash.present.workbench import Workbench


class Grouping(Record):
    column: str
    cuts: tuple[float, ...] = ()
    """The upper ends of a measurement's bands. With none, each value is a group."""
    needs: tuple[str, ...] = ()
    """Whoever lacks a value in one of these columns is in no group."""


class Scope(Request):
    """Whom a result describes, and in which groups."""

    columns: tuple[str, ...] = ()
    """All that its request names."""
    focus: Focus = Focus()
    groupings: tuple[Grouping, ...] = ()


def scope_of(topic: Topic, bench: Workbench) -> Scope:
    data, request = bench.data, topic.model_dump(mode="json")
    chosen = {name: part for name, part in request.items() if name not in ("spec", "focus")}
    named = named_columns(data, chosen)
    if isinstance(topic, ModelTopic):
        model, bands = bench.model(topic.spec), {}
        if isinstance(topic, Strata):
            bands = dict.fromkeys(topic.result(bench).by, topic.bins)
            bands[topic.spec.predictors[0]] = 2
        return model_scope(model, [*filter(None, [topic.spec.exposure]), *named, *bands], bands)
    if not isinstance(topic, FocusTopic):
        return Scope(columns=tuple(named_columns(data, request)))
    people, focus = People(data, topic.focus), topic.focus
    # A list of columns is taken one by one. Each row needs the columns that are named singly.
    needs = named_columns(data, [part for part in chosen.values() if isinstance(part, str)])
    if isinstance(topic, Overview) and not named:
        named = people.columns
    cuts = {}
    if isinstance(topic, OccurrenceTopic):
        cuts = {
            column: tally(people.numbers(column), people.count).quantiles(*FIFTHS)
            for column in named
            if column_kind(data.frame[column]) == "number" and not people.forms_groups(column)
        }
    if isinstance(topic, OccurrenceTopic | SurvivalCurves):
        needs += filter(None, [focus.outcome, focus.time, focus.entry])
        named += filter(None, [focus.outcome])
    return _scope(people, named, needs, cuts)


def model_scope(
    model: FittedModel, grouped: Sequence[str], bands: dict[str, int] | None = None
) -> Scope:
    """`bands` is how many a measurement among the `grouped` columns is cut into."""
    spec, cuts = model.spec, {}
    for column, count in (bands or {}).items():
        if column_kind(model.data.frame[column]) == "number":
            values = model.data.frame[column].iloc[model.sample.positions]
            levels = stratum_levels(model, column, count)
            cuts[column] = values.groupby(levels, observed=True).max().to_numpy(float)[:-1]
    outcome = [spec.outcome] * (model.family.outcome != "continuous")
    return _scope(People(model.data, Focus.of(spec)), [*grouped, *outcome], spec.columns, cuts)


def named_columns(data: Dataset, request: object) -> list[str]:
    if isinstance(request, dict | list):
        parts = request.values() if isinstance(request, dict) else request
        return list(dict.fromkeys(name for part in parts for name in named_columns(data, part)))
    return [request] if isinstance(request, str) and request in data.frame else []


def _scope(
    people: People, grouped: Sequence[str], needs: Sequence[str], cuts: dict[str, Floats]
) -> Scope:
    frame, focus = people.data.frame, people.focus
    columns = list(dict.fromkeys([*grouped, *needs]))
    gappy = {column for column in columns if frame[column].hasnans}
    groupings = [
        Grouping(
            column=column,
            cuts=tuple(cuts.get(column, ())),
            needs=tuple(sorted(gappy & {column, *needs})),
        )
        for column in dict.fromkeys(grouped)
        if column in cuts or _is_grouping(people, column)
        if not (column == focus.outcome and focus.outcome_is_count)
    ]
    return Scope(columns=tuple(columns), focus=focus, groupings=tuple(groupings))


def _is_grouping(people: People, column: str) -> bool:
    if any(n.level == "question" and n.column == column for n in people.data.notices):
        return False
    if column_kind(people.data.frame[column]) == "category":
        return people.forms_groups(column, MOST_LEVELS)
    return people.forms_groups(column)


def differences(data: Dataset, scope: Scope, others: Sequence[Scope]) -> list[float]:
    """The counts that this result gives away beside the others, all of the same data.

    Ages under 50 and ages up to 50 differ by those aged 50. That remainder can be split by the
    outcome, and by any other column that both results group by.
    """
    people = People(data, scope.focus)
    every = {grouping for each in (scope, *others) for grouping in each.groupings}
    codes = {grouping: _codes(people, grouping) for grouping in every}
    counts: list[float] = []
    for other in (scope, *others):
        new = [grouping for grouping in scope.groupings if grouping not in other.groupings]
        pairs = (
            combinations(scope.groupings, 2) if other is scope else product(new, other.groupings)
        )
        shared = [g for g in scope.groupings if any(g.column == o.column for o in other.groupings)]
        splits = [codes[grouping] for grouping in shared if not grouping.cuts]
        amounts = [people.count]
        if scope.focus.outcome in set(scope.columns) & set(other.columns):
            amounts += _by_outcome(people, scope, codes)
        for one, another in pairs:
            for rows in _remainders(codes[one], codes[another]):
                for amount in amounts:
                    counts.append(amount[rows].sum())
                    counts += [n for split in splits for n in sum_by(split[rows], amount[rows])]
    return counts


def _codes(people: People, grouping: Grouping) -> Integers:
    """Groups are numbered from one, and zero is for those in none."""
    if grouping.cuts:
        codes = np.searchsorted(grouping.cuts, people.numbers(grouping.column)) + 1
    else:
        codes = people.levels(grouping.column).codes.astype(np.intp) + 1
    for column in grouping.needs:
        codes[people.missing(column)] = 0
    return codes


def _by_outcome(people: People, scope: Scope, codes: dict[Grouping, Integers]) -> list[Floats]:
    if scope.focus.outcome_is_count:
        return [people.count * np.nan_to_num(people.events()[0])]
    outcomes = (codes[g] for g in scope.groupings if g.column == scope.focus.outcome)
    return [people.count * (each == level) for each in outcomes for level in np.unique(each)]


def _remainders(one: Integers, other: Integers) -> Iterator[Integers]:
    """The rows of each cell that follows from the two sets of totals, and is not one of them.

    Take the groups as nodes, and the cells with anybody in them as edges. People can be moved round
    a cycle without changing a total, so only a cell on no cycle is fixed: its resistance is one.
    """
    height, width = one.max() + 1, other.max() + 1
    cells = one * width + other
    filled = np.bincount(cells, minlength=height * width).reshape(height, width) > 0
    rows, columns = np.nonzero(filled)
    nodes = np.eye(height + width)
    edges = nodes[rows] - nodes[height + columns]
    resistances = np.sum(edges @ np.linalg.pinv(edges.T @ edges, 1e-9) * edges, axis=1)
    for row, column in np.column_stack([rows, columns])[np.isclose(resistances, 1)]:
        is_total = (row and filled[row].sum() == 1) or (column and filled[:, column].sum() == 1)
        if (row or column) and not is_total:
            yield np.flatnonzero(cells == row * width + column)


def behind_means(people: People, columns: Sequence[str], by: Sequence[str]) -> list[float]:
    """Where most of a group share the lowest or highest value, its mean counts the rest."""
    groups = [np.zeros(len(people.count), np.intp)]
    groups += [people.levels(c).codes.astype(np.intp) + 1 for c in by if _is_grouping(people, c)]
    counts: list[float] = []
    for column in columns:
        if column_kind(people.data.frame[column]) != "number":
            continue
        values = pd.Series(people.numbers(column))
        for is_end in (values == values.min(), values == values.max()):
            if people.count @ is_end > 1:
                for codes in groups:
                    counts += list(sum_by(codes, people.count * (values.notna() & ~is_end)))
    return counts
