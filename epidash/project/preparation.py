"""How the file was read, what its rows and columns are, and the steps applied to it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Self

import pandas as pd
from pydantic import Field

from epidash.core.errors import InputError
from epidash.core.notices import Notice, OpenQuestion
from epidash.core.progress import tracked
from epidash.core.records import Request
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset, Week, as_dataset
from epidash.datasets.describe.description import ColumnDescription
from epidash.datasets.describe.kinds import names_people
from epidash.datasets.describe.rows import Rows, SurveyRows
from epidash.datasets.describe.survey import sampling_units
from epidash.datasets.read.formats.opening import File
from epidash.datasets.read.options import ReadOptions
from epidash.datasets.read.table import interpret, read_cells
from epidash.datasets.sources.recipe import Origin
from epidash.datasets.steps.appending import Append
from epidash.datasets.steps.combining import Classify
from epidash.datasets.steps.conditions import without_values
from epidash.datasets.steps.deriving import Compute
from epidash.datasets.steps.other_tables import QuestionInTable
from epidash.datasets.steps.registry import AnyStep
from epidash.datasets.steps.repeating import ForColumns
from epidash.datasets.steps.step import Step, Tables
from epidash.datasets.wording import some

STEP_EFFECT = "step"
"""The code of the notices, one for each step and in order, that say what it did to the rows."""


class StepError(InputError):
    """A step that was fine when it was added, and no longer fits."""

    def __init__(self, number: int, step: Step, cause: InputError) -> None:
        message = f"Step {number} no longer fits. {step.describe(quoted)} {cause}"
        super().__init__(message, code=cause.code, column=cause.column)
        self.number, self.step, self.cause = number, step, cause


class Prepared(NamedTuple):
    source: Dataset
    """The cells as the file has them, mostly text: to be stored, never analysed."""
    data: Dataset
    preparation: "Preparation"
    """To be stored with them."""


class Preparation(Request):
    """How to read, describe and change a table. Run it with `apply`, or on a file with `replay`.

    Parameters
    ----------
    reading
        ReadOptions, or None where the source is typed already, as a DataFrame or an example is.
    steps, rows
        Steps such as `Filter` and `Bin`, in order; and what one row is after them.
    columns
        A ColumnDescription by name. Each applies as soon as its column exists.
    origin
        Where the table was extracted from, if it was.
    week
        "iso" or "mmwr", for every curve and trend. By default, that of the source.

    Examples
    --------
    >>> ed.Preparation(steps=[ed.Bin(column="age", cuts=[45, 55], into="band")]).apply(data)
    """

    reading: ReadOptions | None = None
    steps: tuple[AnyStep, ...] = ()
    rows: Rows | None = None
    columns: dict[str, ColumnDescription] = Field(default_factory=dict)
    week: Week | None = None
    origin: Origin | None = None

    @property
    def tables_used(self) -> set[str]:
        return {table for step in self.steps for table in step.tables_used}

    @property
    def single_steps(self) -> list[Step]:
        """With a step for each column in place of any on many."""
        return [p for s in self.steps for p in (s.parts if isinstance(s, ForColumns) else [s])]

    def of(self, column: str) -> ColumnDescription:
        return self.columns.get(column, ColumnDescription())

    def with_description(self, column: str, **changes: Any) -> Self:
        return self.replace(columns=self.columns | {column: self.of(column).replace(**changes)})

    def descriptions(self, data: Dataset | None = None) -> list[str]:
        """A sentence for each step, with the labels of `data`. They state no counts."""

        def label(column: str) -> str:
            return quoted(data.label(column) if data else column)

        def names_someone(column: str) -> bool:
            return data is not None and column in data.frame and names_people(data, column)

        def sayable(step: Step) -> Step:
            """Briefings list the steps, and a condition on an id would say whom it is about."""
            if isinstance(step, Classify):
                cases = [(name, without_values(rule, names_someone)) for name, rule in step.cases]
                return step.replace(cases=cases)
            if isinstance(step, Compute) and step.where:
                return step.replace(where=without_values(step.where, names_someone))
            return step

        return [sayable(step).describe(label) for step in self.steps]

    def apply(
        self,
        source: Dataset | pd.DataFrame,
        tables: Mapping[str, Dataset | pd.DataFrame] | None = None,
    ) -> Dataset:
        """`tables` are the others that steps such as `Merge` name, already prepared."""
        others = {name: as_dataset(table) for name, table in (tables or {}).items()}
        data = self._read(as_dataset(source))
        seen = set(data.frame.columns)
        for number, step in enumerate(tracked(self.steps, "Step"), 1):
            try:
                data = self.after_step(data, step, others)
            except InputError as error:
                failure = StepError(number, step, error)
                if isinstance(error, OpenQuestion | QuestionInTable):
                    error.args = failure.args
                    raise
                raise failure from None
            seen.update(data.frame.columns)
        if absent := [column for column in self.columns if column not in seen]:
            message = f"The description covers {some(absent)}, which these data do not have."
            data = replace(data, notices=(*data.notices, Notice(code="absent", message=message)))
        return self._as_subpopulation(
            self.with_rows(replace(data, from_frame=False)), source, others
        )

    def _as_subpopulation(
        self, data: Dataset, source: Dataset | pd.DataFrame, tables: Tables
    ) -> Dataset:
        """A filtered survey keeps the design that it would have without any filter."""
        steps = list(filter(None, (step.for_everyone for step in self.steps)))
        if not isinstance(data.rows, SurveyRows) or data.survey_sizes or steps == list(self.steps):
            return data
        whole = self._read(as_dataset(source))
        for step in steps:
            # A step may fail on the very rows that a filter removes.
            with suppress(InputError):
                whole = self.after_step(whole, step, tables)
        for column in filter(None, (data.rows.strata, data.rows.psu)):
            whole.column(column)
        return replace(data, survey_sizes=sampling_units(whole.frame, data.rows).sizes)

    def _read(self, source: Dataset) -> Dataset:
        described = {c: about for c, about in self.columns.items() if c in source.frame}
        data, reading = source, self.reading
        if not source.frame.index.is_unique:
            data = replace(source, frame=source.frame.reset_index(drop=True))
        if reading is not None:
            for column, about in described.items():
                reading = about.in_reading(reading, column)
            data = interpret(data, reading)
        for column, about in described.items():
            data = about.apply(data, column, is_read=reading is not None)
        return replace(data, week=self.week or source.week)

    def after_step(self, data: Dataset, step: Step, tables: Tables) -> Dataset:
        if isinstance(step, Append):
            tables = {
                name: self._described(t, data) for name, t in step.aligned(data, tables).items()
            }
        changed, effect = step.run(data, tables)
        for column in changed.frame.columns.difference(data.frame.columns):
            if column in self.columns:
                changed = self.columns[column].apply(changed, column)
        notice = Notice(code=STEP_EFFECT, level="info", message=effect)
        return replace(changed, notices=(*changed.notices, notice))

    def _described(self, other: Dataset, data: Dataset) -> Dataset:
        """Appended rows take the missing codes and the names of levels that these have."""
        for column, about in self.columns.items():
            if column in other.frame and column in data.frame:
                other = about.replace(unit=None).apply(other, column)
        return other

    def with_rows(self, data: Dataset) -> Dataset:
        if self.rows is None:
            return data
        self.rows.check()
        if absent := [column for column in self.rows.columns if column not in data.frame]:
            raise InputError(
                f"What a row is rests on {some(absent)}, which these data do not have.",
                code="unknown_column",
                column=absent[0],
            )
        return replace(data, rows=self.rows)

    def replay(self, file: File, name: str | None = None, tables: Tables | None = None) -> Prepared:
        """Read a file with these options and apply the steps, or say what no longer fits."""
        reading = self.reading or ReadOptions()
        preparation = self.replace(reading=reading)
        source = read_cells(file, name, reading)
        return Prepared(source, preparation.apply(source, tables), preparation)
