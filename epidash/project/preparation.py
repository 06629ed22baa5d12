"""How the file was read, and the steps applied to it."""

from dataclasses import replace
from typing import Annotated, NamedTuple

from pydantic import Field

from epidash.datasets.dataset import Dataset
from epidash.datasets.deriving import Bin, Compute, DateRows, JoinDateTime, Threshold, TimeBetween
from epidash.datasets.editing import Filter, Label, OrderLevels, Recode, SetMissing, SetType
from epidash.datasets.options import ReadOptions
from epidash.datasets.reading import File, interpret, read_cells
from epidash.datasets.step import Step
from epidash.notices import InputError, Notice, Request, quoted

AnyStep = Annotated[
    Filter
    | SetType
    | Label
    | OrderLevels
    | SetMissing
    | Recode
    | Threshold
    | Bin
    | Compute
    | JoinDateTime
    | DateRows
    | TimeBetween,
    Field(discriminator="step"),
]
STEP_EFFECT = "step"
"""The code of the notices, one for each step and in order, that say what it did to the rows."""


class Prepared(NamedTuple):
    source: Dataset
    """The cells as the file has them, mostly text: to be stored, never analysed."""
    data: Dataset
    preparation: "Preparation"
    """To be stored with them."""


class Preparation(Request):
    """Every field has a default, so that a new project needs none."""

    reading: ReadOptions | None = None
    """None where the source is not a file's cells but is typed already, as an example is."""
    steps: tuple[AnyStep, ...] = ()

    def descriptions(self, data: Dataset | None = None) -> list[str]:
        """A sentence for each step, with the labels of `data`. They state no counts."""

        def label(column: str) -> str:
            return quoted(data.label(column) if data else column)

        return [step.describe(label) for step in self.steps]

    def apply(self, source: Dataset) -> Dataset:
        data = source if self.reading is None else interpret(source, self.reading)
        for number, step in enumerate(self.steps, 1):
            try:
                data = after_step(data, step)
            except InputError as error:
                raise InputError(
                    f"Step {number} no longer fits. {step.describe(quoted)} {error}",
                    code=error.code,
                    column=error.column,
                ) from None
        return data

    def replay(self, file: File, name: str | None = None) -> Prepared:
        """Read a file with these options and apply the steps, or say what no longer fits."""
        reading = self.reading or ReadOptions()
        preparation = self.replace(reading=reading)
        source = read_cells(file, name, reading)
        return Prepared(source, preparation.apply(source), preparation)


def after_step(data: Dataset, step: Step) -> Dataset:
    data, effect = step.apply(data)
    notice = Notice(code=STEP_EFFECT, level="info", message=effect)
    return replace(data, notices=(*data.notices, notice))
