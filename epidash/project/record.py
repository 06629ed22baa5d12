"""All of a user's work, as one frozen record."""

from itertools import count
from pathlib import PurePath
from typing import Annotated, Any, Self

from pydantic import Field, InstanceOf, JsonValue

from epidash.analyses.effect.comparison import ModelSummary, summarise
from epidash.analyses.rates.boundaries import Boundaries
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.trends.series import TrendSpec
from epidash.core.errors import InputError
from epidash.core.records import Record
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.read.formats.opening import SUFFIXES
from epidash.datasets.steps.other_tables import table_named
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.present.policy import NumberFormat
from epidash.present.workbench import Workbench
from epidash.project.examples import example_boundaries, example_named, load_example
from epidash.project.preparation import Preparation
from epidash.project.roles import CausalRoles
from epidash.project.scenarios import ScenarioSet
from epidash.project.unused_settings import park_settings
from epidash.report.briefing import Briefing

_MOST_SETTINGS = 500


class HistoryEntry(Record):
    name: str
    model: ModelSummary


class Study(Record):
    """The data and what belongs to them. Apart from the datasets, every field is plain JSON."""

    data: Annotated[InstanceOf[Dataset], Field(exclude=True)]
    source: Annotated[InstanceOf[Dataset] | None, Field(exclude=True)] = None
    """The data before any preparation, where they differ from `data`."""
    preparation: Preparation = Preparation()
    question: ModelSpec | None = None
    trend: TrendSpec | None = None
    rates: RateSpec | None = None
    roles: CausalRoles = CausalRoles()
    parked: dict[str, dict[str, JsonValue]] = {}
    """The settings of predictors that have left the question."""
    settings: dict[str, JsonValue] = {}
    """What was chosen in the controls that are no field of a question, the latest last."""


class Table(Study):
    """A table that is not being analysed. It keeps its own question for when it is again."""

    name: str
    pinned_from: tuple[str, ...] = ()
    """The digests of its earlier versions from which results are pinned, for refreshing."""


class Project(Study):
    """All of a user's work. It is frozen: `replace` and the `with_` methods return a changed copy.

    Parameters
    ----------
    data, source, preparation
        The Dataset in use, the one before any preparation, and the Preparation between them.
    question, trend, rates, boundaries
        The current ModelSpec, TrendSpec and RateSpec, and the outlines for maps, if any.
    history, scenarios, briefing
        The models fitted so far, the outbreak scenarios, and the pinned results.
    number_format
        The decimals of ratios and percentages, on every page and in the briefing.
    table_name, other_tables
        What the table in use is called, and the study's other tables. `table` gives any by name.
    """

    table_name: str = ""
    """Empty until there is a second table. Read `name_in_use`."""
    other_tables: tuple[Table, ...] = ()
    boundaries: Boundaries | None = None
    history: tuple[HistoryEntry, ...] = ()
    scenarios: ScenarioSet = ScenarioSet()
    briefing: Briefing = Briefing()
    number_format: NumberFormat = NumberFormat()
    models_named: int = 0
    """The last number given to a model, so that a deleted one's name is not used again."""
    form_version: str = ""
    """A part of every widget's key. Being saved, it lets a tab carry on after a restart."""
    set_aside: Study | None = None
    """The study that simulated data took the place of."""

    def __repr_args__(self) -> list[tuple[str, object]]:
        sizes = [("models", len(self.history)), ("pins", len(self.briefing.pins))]
        return [("data", self.data.name), *sizes]

    @property
    def name_in_use(self) -> str:
        """The name of the table that is being analysed."""
        return self.table_name or name_for_table((self.set_aside or self).data.name)

    @property
    def others(self) -> dict[str, Dataset]:
        """The prepared tables besides the one in use, by name."""
        return {table.name: table.data for table in self.other_tables}

    @property
    def tables(self) -> dict[str, Dataset]:
        """Every prepared table by name, the one in use first."""
        return {self.name_in_use: (self.set_aside or self).data} | self.others

    def table(self, name: str) -> Dataset:
        """The prepared table of this name."""
        return table_named(self.tables, name)

    @property
    def study(self) -> Study:
        return Study(**{name: getattr(self, name) for name in Study.model_fields})

    def workbench(self) -> Workbench:
        """A new one, for the table in use."""
        return Workbench(self.data, self.others)

    def replace(self, **changes: Any) -> Self:
        if "question" in changes and "parked" not in changes:
            changes["parked"] = park_settings(self.parked, self.question, changes["question"])
        return self.model_copy(update=changes)

    def with_setting(self, name: str, value: Any) -> Self:
        stored = list(value) if isinstance(value, tuple) else value
        others = [item for item in self.settings.items() if item[0] != name]
        return self.replace(settings=dict([*others[-_MOST_SETTINGS:], (name, stored)]))

    def with_data(self, data: Dataset, question: ModelSpec | None = None) -> Self:
        """The history stays. So does the question, if the new data have its columns."""
        columns = set(data.frame.columns)
        if question is None and self.question and columns.issuperset(self.question.columns):
            question = self.question.within(columns)
        set_aside = None
        if data.simulated:
            set_aside = self.set_aside if self.data.simulated else self.study
        study, briefing = (
            Study(data=data, question=question),
            self.briefing.with_own_pins(self.data),
        )
        return self.replace(**dict(study), set_aside=set_aside, briefing=briefing)

    def without_earlier_results(self) -> Self:
        """Results from earlier data may be another study's, which a colleague was never given."""
        own = (None, self.data.digest, *(data.digest for data in self.tables.values()))
        pins = tuple(
            pin
            for pin in self.briefing.pins
            if pin.data_digest in own and not pin.quotes_earlier_data
        )
        history = tuple(entry for entry in self.history if entry.model.data_digest in own)
        return self.replace(history=history, briefing=self.briefing.replace(pins=pins))

    def without_simulated_data(self) -> Self:
        return self.replace(**dict(self.set_aside), set_aside=None) if self.set_aside else self

    def displaces(self, earlier: "Project") -> bool:
        """Whether it holds another file's data, so that saving over `earlier` would lose work."""
        new, old = self.without_simulated_data(), earlier.without_simulated_data()
        return new.data.digest != old.data.digest and new._origins().isdisjoint(old._origins())

    def _origins(self) -> set[str]:
        return {(study.source or study.data).digest for study in (self, *self.other_tables)}

    def entry_for(self, spec: ModelSpec) -> HistoryEntry | None:
        """The entry for this question on the current data."""
        wanted = (spec.as_fitted, self.data.digest)
        return next(
            (e for e in self.history if (e.model.spec.as_fitted, e.model.data_digest) == wanted),
            None,
        )

    def with_model(self, model: FittedModel) -> Self:
        if self.entry_for(model.spec):
            return self
        taken = {entry.name for entry in self.history}
        numbers = count(max(self.models_named, len(taken)) + 1)
        number = next(number for number in numbers if f"Model {number}" not in taken)
        entry = HistoryEntry(name=f"Model {number}", model=summarise(model))
        return self.replace(history=(*self.history, entry), models_named=number)

    def with_refitted_model(self, name: str, model: FittedModel) -> Self:
        return self._with_entry_changed(name, model=summarise(model))

    def with_model_name(self, name: str, new_name: str) -> Self:
        new_name = new_name.strip()
        if not new_name:
            raise InputError("A model needs a name.")
        if new_name != name and any(entry.name == new_name for entry in self.history):
            raise InputError(f"Another model is already called {quoted(new_name)}.")
        return self._with_entry_changed(name, name=new_name)

    def _with_entry_changed(self, name: str, /, **changes: Any) -> Self:
        history = (e.model_copy(update=changes) if e.name == name else e for e in self.history)
        return self.replace(history=tuple(history))

    def without_model(self, name: str) -> Self:
        history = tuple(entry for entry in self.history if entry.name != name)
        return self.replace(history=history, models_named=max(self.models_named, len(self.history)))

    def without_provisional_model(self, name: str) -> Self:
        """Delete a half-built model, whose name then passes to the next attempt."""
        is_latest = name == f"Model {self.models_named}"
        return self.without_model(name).replace(models_named=self.models_named - is_latest)

    def with_question_of(self, name: str) -> Self:
        """Ask that entry's question of the current data."""
        spec = next(entry.model.spec for entry in self.history if entry.name == name)
        for column in spec.columns:
            self.data.column(column)
        return self.replace(question=spec.within(self.data.frame.columns))


def name_for_table(file_name: str) -> str:
    """`deaths`, from `deaths.csv.gz`."""
    while (suffix := PurePath(file_name).suffix).lower() in SUFFIXES:
        file_name = file_name.rpartition(suffix)[0]
    return file_name


def example_project(name: str) -> Project:
    """Return the bundled example with this `name`, such as "oswego", as a Project to analyse."""
    example = example_named(name)
    preparation = Preparation(rows=example.rows)
    return Project(
        data=load_example(name),
        preparation=preparation,
        question=example.question,
        trend=example.trend,
        rates=example.rates,
        boundaries=example_boundaries(name),
    )
