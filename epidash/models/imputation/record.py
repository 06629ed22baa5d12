"""The imputed values. Each is a donor's own value, so only the donor's row is kept."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from epidash.core.arrays import Flags, Integers
from epidash.models.imputation.people import People
from epidash.models.sample.record import Sample, Values


class Shift(NamedTuple):
    """For a sensitivity analysis: the missing values of `column` differ from those imputed."""

    column: str
    amount: float
    """Added to a number. For a category, the share of imputed values that become `level`."""
    level: str | None = None
    among: Flags | None = None


@dataclass(frozen=True, eq=False)
class Imputed:
    observed: Sample
    """Whatever it holds in the place of a missing value means nothing."""
    people: People
    outcome: str
    missing: Mapping[str, Integers]
    """By column of the model: the rows with no value."""
    donors: Mapping[str, Integers]
    """By column: for each imputation, the row that lends its value to each of those."""
    count: int
    traces: pd.DataFrame
    """column, imputation, iteration, and the mean of the imputed values, to judge convergence."""
    shift: Shift | None = None

    @property
    def incomplete_rows(self) -> int:
        return len(np.unique(np.concatenate(list(self.missing.values()))))

    @property
    def incomplete_people(self) -> int:
        return len(np.unique(self.people.of_row[np.concatenate(list(self.missing.values()))]))

    def people_lacking(self, column: str) -> int:
        return int(np.isin(self.missing[column], self.people.first).sum())

    def recorded(self, sample: Sample, columns: Iterable[str]) -> Sample:
        """The rows of `sample` in which the outcome and these columns were not imputed."""
        gaps = [self.missing[c] for c in (self.outcome, *columns) if c in self.missing]
        if not gaps:
            return sample
        imputed = self.observed.positions[np.concatenate(gaps)]
        return sample.take(~np.isin(sample.positions, imputed))

    def values(self, column: str, imputation: int) -> Values:
        is_outcome = column == self.outcome
        values = (self.observed.outcome if is_outcome else self.observed.predictors[column]).copy()
        rows = self.missing[column]
        values[rows] = values[self.donors[column][imputation]]
        if self.shift is not None and self.shift.column == column:
            _, amount, level, among = self.shift
            rows = rows if among is None else rows[among[rows]]
            if level is None:
                # What is never negative stays so, for the sake of logarithms and counts.
                floor = values.min() if values.min() >= 0 else -np.inf
                values[rows] = np.maximum(values[rows] + amount, floor)
            else:
                person = pd.factorize(self.people.of_row[rows])[0]
                moved = rows[np.random.default_rng(imputation).random(len(rows))[person] < amount]
                values[moved] = float(level) if is_outcome else level
        return values

    def sample(self, imputation: int) -> Sample:
        filled = {column: self.values(column, imputation) for column in self.missing}
        outcome = filled.pop(self.outcome, self.observed.outcome)
        predictors = {**self.observed.predictors, **filled}
        return replace(self.observed, outcome=outcome, predictors=predictors)
