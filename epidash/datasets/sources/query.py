"""An extract as one Ibis query, which any engine can run.

Conditions and bands mean what they do in a step, because the steps themselves say which values pass
and what each band is called.
"""

import operator
from dataclasses import dataclass
from functools import cached_property, reduce

import ibis
import pandas as pd

from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.sources.amounts import amounts_of, beside, holds_amounts, without_nan
from epidash.datasets.sources.engine import Engine
from epidash.datasets.sources.recipe import Extract
from epidash.datasets.sources.results import as_read
from epidash.datasets.steps import conditions
from epidash.datasets.steps.choosing import Filter
from epidash.datasets.steps.conditions import COMPARISONS, Condition, Rule
from epidash.datasets.steps.deriving import Bin

MOST_TESTED_VALUES = 100_000
_SEARCHES = ("contains", "starts_with")
_UNLABELLED = Dataset(pd.DataFrame())


@dataclass(frozen=True)
class Query:
    engine: Engine
    recipe: Extract

    def __post_init__(self) -> None:
        _check(self.engine.table, self.recipe)

    @cached_property
    def rows(self) -> ibis.Table:
        """Those of the source that meet the conditions."""
        if (rule := self.recipe.where) is None:
            return self.engine.table
        met = self._meets(rule)
        # A bare condition leaves out the unknown, and lets the engine skip parts of a file.
        met = met.fill_null(True) if Filter(where=rule).keeps_unknown else met
        return self.engine.table.filter(met)

    @cached_property
    def result(self) -> ibis.Table:
        """A band's column holds its lowest value, from which the step names it afterwards."""
        recipe, table = self.recipe, self.engine.table
        taken = {name: without_nan(self.engine, table[name]) for name in recipe.columns}
        banded = {band.into: self._amounts[band.column] for band in recipe.bands}
        sums = {name: self._amounts[name] for name in recipe.sums}
        rows = self.rows.select(**taken, **banded, **sums)
        if not recipe.counted:
            return rows
        keys = [_band_number(rows[band.into], band) for band in recipe.bands]
        totals = {name: rows[name].min() for name in banded}
        if recipe.cases and recipe.person_time:
            keys.append(_kind_of_row(rows[recipe.cases], rows[recipe.person_time]))
            totals |= {name: rows[name].cast("float64").sum() for name in sums}
        totals[recipe.count_column] = rows.count()
        named_keys = {f"_key_{place}": key for place, key in enumerate(keys)}
        return rows.group_by(*taken, **named_keys).aggregate(**totals).drop(*named_keys)

    def has_fractions(self, band: Bin) -> bool:
        """Among the chosen rows. Bands of whole numbers are named otherwise."""
        values = self._amounts[band.column]
        if values.type().is_integer():
            return False
        rows = self.rows.select(value=values)
        return len(self.engine.run(rows.filter(rows.value != rows.value.floor()).limit(1))) > 0

    @cached_property
    def _amounts(self) -> dict[str, ibis.Value]:
        engine, recipe = self.engine, self.recipe
        tests = (leaf for leaf in _leaves(recipe) if leaf.test not in _SEARCHES)
        tested = dict.fromkeys(name for leaf in tests for name in (leaf.column, leaf.other) if name)
        names = [name for name in tested if holds_amounts(engine, name, recipe.reading)]
        names += [*(band.column for band in recipe.bands), *recipe.sums]
        return amounts_of(engine, list(dict.fromkeys(names)), recipe.reading)

    def _meets(self, rule: Rule) -> ibis.Value:
        """SQL's logic of missing values is that of the steps."""
        if isinstance(rule, Condition):
            values = self._ordered(rule.column)
            if values is None or rule.test in _SEARCHES:
                return self._by_value(rule)
            return self._compared(values, rule)
        join = operator.and_ if rule.join == "all" else operator.or_
        found = reduce(join, map(self._meets, rule.parts))
        return ~found if rule.join == "none" else found

    def _ordered(self, name: str) -> ibis.Value | None:
        """A column that the engine can compare by itself: numbers, or dates that are declared."""
        values = self.engine.table[name]
        is_date = values.type().is_date() or values.type().is_timestamp()
        return values if is_date else self._amounts.get(name)

    def _compared(self, values: ibis.Value, rule: Condition) -> ibis.Value:
        texts, is_number = list(rule.values), values.type().is_numeric()
        if rule.test in ("missing", "present"):
            return values.isnull() if rule.test == "missing" else values.notnull()
        if rule.other and rule.test in COMPARISONS:
            other = self._ordered(rule.other)
            if other is None or other.type().is_numeric() != is_number:
                raise InputError("Compare numbers with numbers, or dates with dates.")
            return COMPARISONS[rule.test](values, other)
        if not texts or (rule.test in COMPARISONS and len(texts) > 1):
            raise InputError("Give the value to compare with.", column=rule.column)
        if is_number:
            numbers = conditions.typed_numbers(_UNLABELLED, rule.column, texts).tolist()
            targets = [beside(values, number) for number in numbers]
        else:
            times = pd.to_datetime(conditions.typed_dates(_UNLABELLED, rule.column, texts))
            targets = list(times.to_pydatetime())
            if not conditions.have_times(texts):
                values, targets = values.cast("date"), list(times.date)
        if rule.test in COMPARISONS:
            return COMPARISONS[rule.test](values, targets[0])
        return values.isin(targets) if rule.test == "is" else ~values.isin(targets)

    def _by_value(self, rule: Condition) -> ibis.Value:
        """The step's own test, on each distinct value as it would be read from a file."""
        engine, name = self.engine, rule.column
        values = without_nan(engine, engine.table[name])
        every = engine.table.select(**{name: values}).distinct()
        distinct = engine.run(every.limit(MOST_TESTED_VALUES + 1))
        if len(distinct) > MOST_TESTED_VALUES or rule.other:
            raise InputError(
                f"{quoted(name)} holds text, so a condition can only compare it with values, and "
                f"only if it has at most {MOST_TESTED_VALUES:,} different ones.",
                column=name,
            )
        found = rule.evaluate(as_read(distinct, engine.is_text, self.recipe.reading))
        raw, outcomes = distinct[0].to_pylist(), found.to_numpy(object, na_value=None)
        branches = []
        for outcome in (True, False):
            own = [value for value, result in zip(raw, outcomes, strict=True) if result is outcome]
            if known := [value for value in own if value is not None]:
                branches.append((values.isin(known), outcome))
            if None in own:
                branches.append((values.isnull(), outcome))
        return ibis.cases(*branches) if branches else ibis.null("boolean")


def _leaves(recipe: Extract) -> list[Condition]:
    return [] if recipe.where is None else list(recipe.where.leaves())


def _check(table: ibis.Table, recipe: Extract) -> None:
    if not (recipe.columns or recipe.bands):
        raise InputError("Choose the columns to take.", code="no_question")
    tested = (name for leaf in _leaves(recipe) for name in (leaf.column, leaf.other) if name)
    for name in [*recipe.columns, *(band.column for band in recipe.bands), *recipe.sums, *tested]:
        if name not in table.columns:
            message = f"The source has no column called {quoted(name)}."
            raise InputError(message, code="unknown_column", column=name)
    for name in (name for name in recipe.names if recipe.names.count(name) > 1):
        raise InputError(f"{quoted(name)} is in the extract twice. Give it one role.", column=name)
    if len(recipe.sums) == 1:
        raise InputError(
            "A table of rates needs both its events and their person-time.", code="no_question"
        )
    if not all(band.cuts for band in recipe.bands):
        raise InputError("An extract's bands need their cut points.", code="no_question")


def _band_number(values: ibis.Column, band: Bin) -> ibis.Value:
    cuts = [beside(values, cut) for cut in sorted(set(band.cuts))]
    below = ((values < cut, place) for place, cut in enumerate(cuts))
    return ibis.cases(*below, (values >= cuts[-1], len(cuts)))


def _kind_of_row(cases: ibis.Column, time: ibis.Column) -> ibis.Value:
    """A model leaves out or refuses each of these, which a sum with other rows would hide."""
    faults = (cases.isnull(), time.isnull(), cases < 0, time < 0, time == 0)
    return ibis.cases(*((fault, place) for place, fault in enumerate(faults)))
