"""Signs that a row is not one independent person. Each leads to a question, never to a number."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epidash.core.arrays import Floats, Integers
from epidash.datasets.columns import column_kind, is_zero_one, numbered
from epidash.datasets.dataset import Dataset, cached_per_dataset
from epidash.datasets.describe.hints import Hint, hints_of, words_of
from epidash.datasets.describe.rows import CountRows, PersonRows, Rows, SurveyRows, VisitRows
from epidash.datasets.describe.survey import is_replicate_name, replicate_sets
from epidash.datasets.describe.weights import are_sampling_weights, weighted_by

_HEAD_ROWS = 600
_FEWEST_GROUPS = 5
_LEAST_FILLED = 0.7
"""The share of all combinations that a table must have. Real tables lack their empty cells."""
_MOSTLY = 0.8
_SMALL_TABLE = 100
_MOST_WEIGHTS = 10
_LARGEST_UNNAMED_TABLE = 50_000


@dataclass(frozen=True)
class Repeats:
    """A column of ids in which some come more than once."""

    column: str
    people: int
    rows: int
    described: VisitRows
    """With the visit, or the start and stop, where a column fits."""


@dataclass(frozen=True)
class CountTable:
    keys: tuple[str, ...]
    """There is one row for each combination of these. Empty if only a name suggests counts."""
    counts: tuple[str, ...]
    """The other columns of whole numbers, the likeliest count first."""
    amounts: tuple[str, ...]
    """Every other column of numbers that are zero or more."""
    is_series: bool


def guess_rows(data: Dataset) -> Rows:
    if weights := survey(data):
        return weights
    if repeats := repeated_ids(data):
        return repeats.described
    if (table := count_table(data)) and (counted := _counted(data, table)):
        return counted
    person = next(iter(named(data, "person")), None)
    return PersonRows(id=person if person and data.frame[person].dropna().is_unique else None)


def named(data: Dataset, hint: Hint) -> list[str]:
    """The columns with such a name, unless the user has said that they are ordinary."""
    return _by_hint(data).get(hint, [])


@cached_per_dataset
def _by_hint(data: Dataset) -> dict[Hint, list[str]]:
    found: dict[Hint, list[str]] = {}
    for column in data.frame.columns.tolist():
        for hint in () if data.about(column).ordinary else hints_of(column):
            found.setdefault(hint, []).append(column)
    return found


def numbers_in(data: Dataset, column: str, most: int | None = None) -> Floats | None:
    """None unless the column holds numbers."""
    values = data.frame[column]
    if column_kind(values) != "number":
        return None
    return (values if most is None else values.iloc[:most]).to_numpy(float, na_value=np.nan)


def varies_above_zero(values: Floats) -> bool:
    return bool(0 < np.fmin.reduce(values, initial=np.inf) < np.fmax.reduce(values, initial=0))


@cached_per_dataset
def survey(data: Dataset) -> SurveyRows | None:
    strata, psu = (next(iter(named(data, hint)), None) for hint in ("strata", "psu"))
    sets = replicate_sets(data.frame)
    stem = next(filter(is_replicate_name, sets), "")
    # NHANES's examination weight suits its interviews too, but not the other way round.
    candidates = sorted(named(data, "weight"), key=lambda c: not c.casefold().startswith("wtmec"))
    if stem:
        own = (stem, stem.rstrip("_."), f"{stem}0")
        candidates = [c for c in own if c in data.frame] + candidates
    replicates = sets.get(stem, ())[:1_000]

    def may_weigh(column: str) -> bool:
        if data.about(column).ordinary or column in replicates:
            return False
        values = numbers_in(data, column)
        return values is not None and varies_above_zero(values[values != 0])

    unsure = list(filter(may_weigh, named(data, "mass_or_weight")[:_MOST_WEIGHTS]))
    repeats = repeated_ids(data) if unsure else None
    people = data.frame.drop_duplicates(repeats.column) if repeats else data.frame
    candidates += (column for column in unsure if are_sampling_weights(people, column))
    if psu or stem:
        candidates += (column for column in unsure if len(words_of(column)) == 1)
    if (weight := next(filter(may_weigh, candidates), None)) is None:
        return None
    psu = psu or next(iter(() if stem else named(data, "survey_cluster")), None)
    return SurveyRows(weight=weight, strata=strata, psu=psu, replicates=replicates)


@cached_per_dataset
def unused_design(data: Dataset) -> list[tuple[str, tuple[Hint, ...]]]:
    """Columns that a stated survey leaves out, each with what it may be: "strata" or "psu"."""
    rows = data.rows
    if not isinstance(rows, SurveyRows) or rows.replicates or rows.weight not in data.frame:
        return []
    found: dict[str, tuple[Hint, ...]] = {}
    if not rows.strata:
        found |= dict.fromkeys(named(data, "strata"), ("strata",))
    if not rows.psu:
        clusters = [*named(data, "psu"), *named(data, "survey_cluster"), *named(data, "cluster")]
        found |= {c: ("psu",) for c in clusters if c not in found}
    # A stratum's weight, and the size of its population, are much the same for all its people.
    sizes = [] if rows.strata or rows.psu else [rows.weight, *named(data, "population")[:1]]
    for size in (c for c in sizes if numbers_in(data, c) is not None):
        for column in weighted_by(data.frame, size):
            is_many = data.frame[column].nunique() >= _FEWEST_GROUPS
            found.setdefault(column, ("strata", "psu") if is_many else ("strata",))
    return [
        (column, roles)
        for column, roles in found.items()
        if not (column in rows.columns or data.about(column).ordinary) and _divides(data, column)
    ]


def _divides(data: Dataset, column: str) -> bool:
    """A PSU's code may recur in each stratum, so two are enough under that name."""
    values = data.frame[column]
    fewest = _FEWEST_GROUPS if "cluster" in hints_of(column) else 2
    return not values.hasnans and fewest <= values.nunique() <= 0.8 * len(values)


@cached_per_dataset
def repeated_ids(data: Dataset) -> Repeats | None:
    """Only the first such column counts: once it tells the rows apart, others name groups."""
    for column in named(data, "person"):
        values, numbers = data.frame[column], numbers_in(data, column)
        if numbers is not None and _all_differ(numbers):
            return None
        if numbers is not None and (numbers[:_HEAD_ROWS] > np.floor(numbers[:_HEAD_ROWS])).any():
            continue
        codes, found = numbered(values)
        rows = int((codes >= 0).sum())
        if len(found) == rows > 0:
            return None
        if len(found) >= _FEWEST_GROUPS:
            return Repeats(column, len(found), rows, _visits(data, column, codes))
    return None


def _all_differ(numbers: Floats) -> bool:
    """Quickly, for the usual ids: those in order, and those that about number the rows."""
    if (numbers[1:] > numbers[:-1]).all():
        return True
    lowest, size = numbers.min(), 8 * len(numbers)
    if not numbers.max() - lowest < size or (numbers != np.floor(numbers)).any():
        return bool(np.diff(np.sort(numbers)).all())
    seen = np.zeros(size, bool)
    seen[(numbers - lowest).astype(np.intp)] = True
    return bool(np.count_nonzero(seen) == len(numbers))


def matched_sets(data: Dataset) -> str | None:
    return next((column for column in named(data, "set") if _are_groups(data.frame[column])), None)


def has_one_case_each(data: Dataset, sets: str, outcome: str) -> bool:
    """Whether most sets have one case with its controls, whichever level marks the case."""
    codes, levels = numbered(data.column(outcome))
    if len(levels) != 2:
        return False
    groups = numbered(data.frame[sets])[0] + 1
    sizes = [np.bincount(groups[codes == code], minlength=groups.max() + 1) for code in (0, 1)]
    return bool((np.minimum(*sizes)[1:] == 1).mean() > _MOSTLY)


@cached_per_dataset
def grouping_columns(data: Dataset) -> list[str]:
    """Columns named like clusters, whose first values repeat. A survey's design has its own."""
    if isinstance(data.rows, SurveyRows):
        return []
    return [c for c in named(data, "cluster") if _are_groups(data.frame[c].head(_HEAD_ROWS))]


def _are_groups(values: pd.Series) -> bool:
    return bool(_FEWEST_GROUPS <= values.nunique() <= 0.8 * values.count())


def _visits(data: Dataset, column: str, people: Integers) -> VisitRows:
    if spell := _spell(data, column, people[:_HEAD_ROWS]):
        return VisitRows(id=column, start=spell[0], stop=spell[1])
    head = data.frame.head(_HEAD_ROWS)
    visits = (c for c in named(data, "visit") if head[c].nunique() <= len(head) / 2)
    unique = (c for c in visits if not head.duplicated([column, c]).any())
    return VisitRows(id=column, visit=next(unique, None))


def _spell(data: Dataset, column: str, people: Integers) -> tuple[str, str] | None:
    """Two columns whose spans never overlap within a person, and which meet or are named so."""
    columns = [c for c in data.frame.columns[:_SMALL_TABLE] if c != column]
    times = {c: v for c in columns if (v := numbers_in(data, c, _HEAD_ROWS)) is not None}
    for start, starts in times.items():
        order = np.lexsort([starts, people])
        follows = (np.diff(people[order]) == 0) & (people[order][1:] >= 0)
        for stop, stops in times.items():
            if not follows.any() or not (stops > starts).any() or (stops <= starts).any():
                continue
            gaps = (starts[order][1:] - stops[order][:-1])[follows]
            is_named = "start" in hints_of(start) and "stop" in hints_of(stop)
            if not (gaps < 0).any() and (is_named or (gaps == 0).mean() > 0.5):
                return start, stop
    return None


@cached_per_dataset
def count_table(data: Dataset) -> CountTable | None:
    """One row for each combination of some columns, or a column that is named like a count."""
    frame = data.frame
    named_counts = [*named(data, "people"), *named(data, "cases")]
    hinted = [*named_counts, *named(data, "non_cases"), *named(data, "person_time")]
    # A DataFrame is searched again for every fit.
    most = _SMALL_TABLE if data.from_frame else _LARGEST_UNNAMED_TABLE
    is_searched = (hinted or len(frame) <= most) and len(frame.columns) <= _SMALL_TABLE
    keys = _keys(data, hinted) if is_searched and not _lists_people(data) else []
    others = frame.columns.tolist() if keys else [*hinted, *named(data, "population")]
    others = [c for c in dict.fromkeys(others) if c not in keys and "id" not in hints_of(c)]
    numbers = {c: v for c in others if (v := numbers_in(data, c)) is not None}
    amounts = [c for c, v in numbers.items() if _is_size(v)]
    counts = [c for c in amounts if not (numbers[c] % 1 > 0).any() and not data.about(c).ordinary]
    counts.sort(key=lambda column: column not in named_counts)
    is_series = any(column_kind(frame[c]) == "date" for c in keys or frame.columns[:_SMALL_TABLE])
    is_series |= any("day" in hints_of(key) for key in keys)
    # With one key that is not time, or with none, any list of people would pass.
    if not counts or (len(keys) < 2 and not (keys and is_series) and counts[0] not in named_counts):
        return None
    return CountTable(tuple(keys), tuple(counts), tuple(amounts), is_series)


def _lists_people(data: Dataset) -> bool:
    """A unique id, with no column named like the size of a group."""
    is_sized = named(data, "population") or named(data, "person_time") or named(data, "people")
    return bool(named(data, "person")) and not is_sized and repeated_ids(data) is None


def _is_size(values: Floats) -> bool:
    numbers_the_rows = len(values) > 3 and bool((np.diff(values) == 1).all())
    is_odd = (values < 0).any() or np.isinf(values).any()
    return not (is_zero_one(values) or is_odd or numbers_the_rows)


def _keys(data: Dataset, hinted: list[str]) -> list[str]:
    """Columns that cross each other and between them tell every row apart."""
    frame, size = data.frame, len(data.frame)
    skipped = {*hinted, *named(data, "person"), *named(data, "population")}
    candidates = [
        column
        for column, values in frame.items()
        if column_kind(values) != "number" or (column not in skipped and _has_steps(column, values))
    ]
    if not candidates or frame.head(_HEAD_ROWS).duplicated(candidates).any():
        return []
    # A list of the combinations that occur may be far from a full table.
    is_tally = len(frame.columns) == len(candidates) + 1 and bool(named(data, "people"))
    keys: list[str] = []
    single, cells, index, distinct = [], 1, np.zeros(size, np.intp), 1
    for column in candidates:
        codes, found = numbered(frame[column])
        if len(found) == size:
            single.append(column)
        elif is_tally or cells * len(found) * _LEAST_FILLED <= size:
            joined, seen = pd.factorize(index * (len(found) + 1) + codes + 1)
            is_filled = is_tally or len(seen) >= _LEAST_FILLED * cells * len(found)
            if len(seen) > distinct and is_filled:
                keys.append(column)
                cells, index, distinct = cells * len(found), joined, len(seen)
    if distinct == size and len(keys) > 1:
        return keys
    return next(([column] for column in single if _lists_groups(data, column)), [])


def _has_steps(column: str, values: pd.Series) -> bool:
    """A measurement has some rare values, while the steps of a table come about evenly."""
    if hints_of(column) & {"day", "week"}:
        return True
    uses = np.sort(np.unique(np.asarray(values.array[:_HEAD_ROWS], float), return_counts=True)[1])
    # The last step may have been cut short, as this year is.
    uses = uses[1:] if len(uses) > 2 else uses
    return len(uses) > 0 and bool(uses[0] >= max(2, uses[-1] / 3))


def _lists_groups(data: Dataset, column: str) -> bool:
    """Whether a column with a value for each row names periods or places, and not people."""
    values = data.frame[column]
    if not values.is_unique or "person" in hints_of(column):
        return False
    if column_kind(values) == "category":
        others = [c for c in data.frame if c != column]
        has_size = any(hints_of(c) & {"population", "person_time", "non_cases"} for c in others)
        return has_size or (len(others) == 1 and bool(hints_of(others[0]) & {"people", "cases"}))
    steps = np.diff(np.sort(values.dropna().to_numpy())).astype(float)
    return len(steps) > 2 and bool((steps <= steps.min() * 31 / 28).mean() > 0.9)


def sizes_for(data: Dataset, table: CountTable, cases: str) -> list[CountRows]:
    """The ways to give these cases a denominator, the likeliest first."""
    counts, found = numbers_in(data, cases), []
    for column in table.amounts:
        values, hints = numbers_in(data, column), hints_of(column)
        if column == cases or counts is None or values is None or data.about(column).ordinary:
            continue
        is_larger = not (values < counts).any() and "non_cases" not in hints
        is_named = bool(hints & {"population", "person_time", "follow_up"})
        if not (is_named or (is_larger and table.keys and not table.is_series)):
            continue
        is_time = bool(hints & {"person_time", "follow_up"})
        if is_larger and column in table.counts and not is_time:
            found.append((not is_named, CountRows(cases=cases, population=column)))
        if is_time or not is_named or (is_larger and column not in table.counts):
            found.append((not is_named, CountRows(cases=cases, person_time=column)))
    place = data.frame.columns.get_loc
    found.sort(key=lambda pair: (pair[0], abs(place(pair[1].columns[1]) - place(cases))))
    return [rows for _, rows in found]


def others_counted(data: Dataset, table: CountTable, cases: str) -> list[str]:
    """Columns that may count the people without the outcome, as `controls` does beside `cases`."""
    others = [column for column in table.counts if column != cases]
    hinted = [column for column in others if "non_cases" in hints_of(column)]
    is_pair = len(others) == 1 and table.keys and not table.is_series
    return hinted or [c for c in others if is_pair and "population" not in hints_of(c)]


def people_counted(data: Dataset, table: CountTable) -> list[str]:
    """Columns named like the number of people that a row stands for."""
    if not table.keys and _has_measurements(data, table):
        return []
    return [
        column
        for column in table.counts
        if "people" in hints_of(column) or (words_of(column) == ["cases"] and not table.is_series)
    ]


def _has_measurements(data: Dataset, table: CountTable) -> bool:
    """People are tallied only when they are alike, which they are not in a fine measurement."""
    first = data.frame.head(_HEAD_ROWS).select_dtypes("number")
    others = [c for c in first if c not in table.amounts and "id" not in hints_of(c)]
    return any(first[column].nunique() > max(_SMALL_TABLE, len(first)) / 3 for column in others)


def series_groups(data: Dataset, dates: pd.Series) -> list[str]:
    """The columns that tell apart the rows of one date, such as the place."""
    table, places = count_table(data), numbered(dates)[0]
    keys = (table and table.keys) or data.frame.select_dtypes(["category", object]).columns
    return [key for key in keys if data.frame[key].groupby(places).nunique().max() > 1]


def entry_column(data: Dataset, time: str) -> str | None:
    """A column named like the start of the follow-up that `time` is named like the end of."""
    ends = numbers_in(data, time) if "stop" in hints_of(time) else None
    for column in named(data, "start"):
        if ends is None or (starts := numbers_in(data, column)) is None or column == time:
            continue
        if (starts > 0).any() and not (starts >= ends).any():
            return column
    return None


def _counted(data: Dataset, table: CountTable) -> CountRows | None:
    for column in table.counts:
        if sized := sizes_for(data, table, column):
            return sized[0]
    column, hints = table.counts[0], hints_of(table.counts[0])
    is_tally = "people" in hints and column in people_counted(data, table)
    if not (table.keys or is_tally or (table.is_series and "cases" in words_of(column))):
        return None
    if "people" in hints and not table.is_series:
        return CountRows(people=column)
    return CountRows(cases=column) if "cases" in hints or table.is_series else None
