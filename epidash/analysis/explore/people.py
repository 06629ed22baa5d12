"""What the question says about the rows, and the columns read accordingly."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field

from epidash.analysis.periods import as_dates
from epidash.datasets.columns import (
    Flags,
    Floats,
    Integers,
    as_levels,
    as_numbers,
    column_kind,
    is_zero_one,
    numbered,
    require_workable,
    without_unused,
)
from epidash.datasets.dataset import Dataset, as_dataset
from epidash.models.families import family_named
from epidash.models.outcomes import code_outcome, require_counts
from epidash.models.sample import Values
from epidash.models.spec import Level, ModelSpec, StudyDesign
from epidash.notices import InputError, Notice, Request, listed, quoted

MOST_GROUPS = 12


class Focus(Request):
    """The part of a question that needs no model. Fields mean what they do in a ModelSpec."""

    outcome: str | None = None
    event: Level | None = None
    event_is_good: bool = False
    outcome_is_count: bool = False
    design: StudyDesign | None = None
    time: str | None = None
    entry: str | None = None
    frequency: str | None = None
    trials: str | None = None
    categorical: tuple[str, ...] = ()
    reference: dict[str, Level] = Field(default_factory=dict)
    linked_by: str | None = None
    """The clusters or matched sets, which crude intervals and tests do not allow for."""
    confidence: float = Field(default=0.95, ge=0.5, lt=1)

    @classmethod
    def of(cls, spec: ModelSpec) -> Self:
        kind = family_named(spec.family).outcome
        return cls(
            **{name: value for name, value in spec if name in cls.model_fields},
            outcome_is_count=kind == "count" and spec.event is None,
            linked_by=spec.cluster or (None if kind == "survival" else spec.strata),
        )

    def as_spec(self, family: str, **more: Any) -> ModelSpec:
        if self.outcome is None:
            raise InputError("Choose the outcome.", code="no_question")
        shared = {name: value for name, value in self if name in ModelSpec.model_fields}
        return ModelSpec(family=family, **shared | more)


class People:
    """A dataset in which row `i` stands for `count[i]` people, at least one.

    A row of events out of trials becomes a row of "Yes" and a row of "No".
    """

    def __init__(self, data: Dataset | pd.DataFrame, focus: Focus | None = None) -> None:
        self.data, self.focus = as_dataset(data), focus or Focus()
        self.notices: tuple[Notice, ...] = ()
        self.count = np.ones(len(self.data.frame))
        self._rows: Integers | slice = slice(None)
        self._split: pd.Categorical | None = None
        if self.focus.frequency is not None or self.focus.trials is not None:
            self._count_rows()
        if not len(self.count):
            raise InputError("The data have no rows with anybody in them.", code="no_rows")
        self.total = float(self.count.sum())

    @property
    def columns(self) -> list[str]:
        """All but those that say how many people a row stands for."""
        return [c for c in self.data.frame if c not in (self.focus.frequency, self.focus.trials)]

    def name(self, column: str) -> str:
        return quoted(self.data.label(column))

    def raw(self, column: str) -> pd.Series:
        return self.data.column(column).iloc[self._rows]

    def values(self, column: str) -> Values:
        """Levels for categories and for 0/1 columns, and otherwise numbers."""
        focus = self.focus
        is_event = column == focus.outcome and (focus.event or focus.trials) is not None
        is_text = column_kind(self.data.column(column)) == "category"
        if is_event or is_text or column in focus.categorical:
            return self.levels(column)
        numbers = self.numbers(column)
        if not is_zero_one(numbers) or (column == focus.outcome and focus.outcome_is_count):
            return numbers
        codes = np.where(np.isnan(numbers), -1, numbers).astype(np.int8)
        return without_unused(pd.Categorical.from_codes(codes, ["0", "1"], validate=False))

    def numbers(self, column: str) -> Floats:
        return require_workable(self.data, column, as_numbers(self.data, column)[self._rows])

    def levels(self, column: str) -> pd.Categorical:
        if self._split is not None and column == self.focus.outcome:
            return without_unused(self._split)
        levels = as_levels(self.data.column(column))
        return levels if isinstance(self._rows, slice) else without_unused(levels[self._rows])

    def forms_groups(self, column: str, most: int = MOST_GROUPS) -> bool:
        """Whether its values are few enough to set side by side."""
        if self._split is not None and column == self.focus.outcome:
            return True
        dtype = self.data.column(column).dtype
        if isinstance(dtype, pd.CategoricalDtype) and len(dtype.categories) <= most:
            return True
        values = self.raw(column)
        # The first rows settle it for almost every measurement.
        return bool(values.head(5_000).nunique() <= most and len(numbered(values)[1]) <= most)

    def groups(self, column: str, most: int = MOST_GROUPS) -> pd.Categorical:
        if not self.forms_groups(column, most):
            raise InputError(
                f"{self.name(column)} has more than {most} different values, too many to compare "
                "as groups. Bin or merge them on the Data page.",
                code="too_many_levels",
                column=column,
            )
        levels = self.levels(column)
        if not len(levels.categories):
            raise InputError(
                f"{self.name(column)} is empty. Choose another column.",
                code="no_rows",
                column=column,
            )
        return levels

    def dates(self, column: str) -> pd.Series:
        return as_dates(self.data, column).iloc[self._rows]

    def missing(self, column: str) -> Flags:
        if column not in self.data.frame:
            self.data.column(column)  # Raises. A column with an open question still has gaps.
        return pd.isna(self.data.frame[column].array)[self._rows]

    def events(self) -> tuple[Floats, str | None]:
        """Each person's events with NaN for unknown, and the level that is the event if any."""
        if self._split is not None:
            return np.array([0.0, 1.0, np.nan])[self._split.codes], "Yes"
        spec = self.focus.as_spec("")
        if self.focus.outcome_is_count:
            events, event = code_outcome(self.data, spec, "count")
        elif spec.event is None:
            events, event = code_outcome(self.data, spec, "binary")
        else:
            # As in survival data, every level but the named one is a non-event.
            events, event = code_outcome(self.data, spec, "survival")
        return events[self._rows], event

    def person_time(self) -> Floats:
        """Each person's time at risk; one unit each where there is no time."""
        time, entry = self.focus.time, self.focus.entry
        if time is None:
            return np.ones(len(self.count))
        at_risk = self.numbers(time) - (0.0 if entry is None else self.numbers(entry))
        if (at_risk < 0).any():
            raise InputError(
                f"{self.name(time)} gives a negative time at risk, such as "
                f"{np.nanmin(at_risk):g}. If that is a code for unknown, set it to missing.",
                code="negative_time",
                column=time,
            )
        return at_risk

    def complete(self, columns: Mapping[str, Values]) -> tuple[Flags, tuple[Notice, ...]]:
        """The rows that have all these values, and every notice about who is left out."""
        gaps = {
            column: values.codes < 0 if isinstance(values, pd.Categorical) else np.isnan(values)
            for column, values in columns.items()
        }
        return self.without(gaps)

    def without(self, gaps: Mapping[str, Flags]) -> tuple[Flags, tuple[Notice, ...]]:
        """As `complete`, from the rows that are missing in each column."""
        keep = ~np.logical_or.reduce([np.zeros(len(self.count), bool), *gaps.values()])
        if keep.all():
            return keep, self.notices
        names = listed([self.name(column) for column, gap in gaps.items() if gap.any()])
        if not keep.any():
            raise InputError(f"Every row has a value missing in {names}.", code="no_rows")
        lost = self.total - self.count @ keep
        message = f"Left out for missing values in {names}: {lost:,.0f} of {self.total:,.0f}."
        return keep, (*self.notices, Notice(code="missing", level="info", message=message))

    def dependence(self) -> tuple[Notice, ...]:
        """The warning that goes with every interval or test on clustered or matched rows."""
        if self.focus.linked_by is None:
            return ()
        message = (
            f"Rows belong together by {self.name(self.focus.linked_by)}, which the estimates and "
            "tests here ignore. Take those from the Fit page."
        )
        return (Notice(code="linked_rows", message=message),)

    def _count_rows(self) -> None:
        focus, rows = self.focus, np.arange(len(self.count))
        for column in (focus.frequency, focus.trials):
            if column is not None:
                require_counts(self.data, column, counts := self.numbers(column))
                self.count = self.count * counts
        if unknown := int(np.isnan(self.count).sum()):
            message = f"Rows left out because their number of people is missing: {unknown:,}."
            self.notices = (Notice(code="missing_count", message=message),)
        if focus.trials is not None:
            spec = focus.as_spec("")
            events, trials = code_outcome(self.data, spec, "binary")[0], self.numbers(focus.trials)
            if (events > trials).any():
                raise InputError(
                    f"{self.name(spec.outcome)} is larger than {self.name(focus.trials)} in some "
                    "rows. Check that the two columns are the right way round.",
                    column=spec.outcome,
                )
            repeats = 1.0 if focus.frequency is None else self.numbers(focus.frequency)
            parts = [np.where(np.isnan(events), trials, 0), trials - events, events]
            self.count = np.concatenate([part * repeats for part in parts])
            codes = np.repeat([-1, 0, 1], len(rows))[self.count > 0]
            self._split = pd.Categorical.from_codes(codes, ["No", "Yes"])
            rows = np.tile(rows, 3)
        self._rows, self.count = rows[self.count > 0], self.count[self.count > 0]
