"""A Finding is one answer, ready for a page or a briefing. A Topic is the request for it."""

import importlib
import pkgutil
from functools import cache
from typing import Any, ClassVar

from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.records import Record, Request
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.present import numbers, policy
from epidash.present.charts import Chart
from epidash.present.rounded_table import is_table, rounded_table
from epidash.present.setting_words import has_settings, settings_method
from epidash.present.tables import Table
from epidash.present.workbench import Workbench


class Figure(Record):
    label: str
    value: str
    unit: str = ""
    detail: str = ""


def estimate_figure(
    label: str, row: Any, confidence: float, write: numbers.Format = numbers.brief, unit: str = ""
) -> Figure:
    """From a record with `estimate`, `conf_low` and `conf_high`."""
    detail = numbers.limits(row.conf_low, row.conf_high, confidence, write)
    return Figure(label=label, value=write(row.estimate), unit=unit.strip(), detail=detail)


class Finding(Record):
    """All text is plain text, never markup."""

    title: str
    rests_on: tuple[float, ...] | None = None
    """The counts of people and events behind whatever it writes from the exact data.

    It is published only if it declares these and none is small. A count that `numbers.count` or a
    count column writes is rounded already, and needs no declaring.
    """
    counts: tuple[float, ...] = ()
    charted: tuple[float, ...] = ()
    """These two are in the pins of version 1 files. Nothing reads them."""
    sentence: str = ""
    figures: tuple[Figure, ...] = ()
    charts: tuple[Chart, ...] = ()
    tables: tuple[Table, ...] = ()
    notices: tuple[Notice, ...] = ()
    method: str = ""
    holds_rows: bool = False
    """True if it shows individuals, as a scatter plot does. No briefing may hold those."""


TOPICS: dict[str, type["Topic"]] = {}


class Topic(Request):
    """Plain data, so that an answer can be cached, stored, and asked again of new data."""

    kind: ClassVar[str]
    """The name under which it is stored. Never change it."""
    uses_data: ClassVar[bool] = True
    """False if the answer follows from the request alone, so that new data leave it fresh."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "kind" in vars(cls):
            TOPICS[cls.kind] = cls

    @property
    def tables_used(self) -> tuple[str, ...]:
        """The other tables that the answer draws on."""
        return ()

    def analyse(self, bench: Workbench) -> Any:
        """Every number that the answer needs."""
        raise NotImplementedError

    def describe(self, found: Any, data: Dataset) -> Finding:
        """Words, tables and charts for what `analyse` found. The data give only labels."""
        raise NotImplementedError

    def first_look(self, bench: Workbench) -> Finding | None:
        """The quick part of a slow answer, for a page to show until the rest is ready."""
        return None

    def is_answered(self, bench: Workbench) -> bool:
        return bench.has((self, policy.style()))

    def compute(self, bench: Workbench) -> Finding:
        return self.describe(self.analyse(bench), bench.data)

    def answer(self, bench: Workbench) -> Finding:
        """Written in the style in force."""
        style = policy.style()

        def written() -> Finding:
            with policy.writing(style):
                return self.compute(bench)

        return bench.cached((self, style), written)


class ModelTopic(Topic):
    spec: ModelSpec
    needs_rows: ClassVar[bool] = False
    """True if it uses more of the data than the model's table, as a modifier or a check does."""

    def compute(self, bench: Workbench) -> Finding:
        finding = self._as_publishable(bench)
        if not has_settings(bench.data, self.spec):
            return finding
        try:
            ending = self.method_ending(bench.model(self.spec))
        except InputError:
            return finding  # Not every topic needs the model.
        if ending in finding.method:
            return finding
        return finding.model_copy(update={"method": f"{finding.method} {ending}".strip()})

    def method_ending(self, model: FittedModel) -> str:
        """Every method states a survey's design, imputation, weights and competing events."""
        return settings_method(model)

    def _as_publishable(self, bench: Workbench) -> Finding:
        """Under a policy, a model that is only a table of counts is fitted to the rounded ones."""
        if self.needs_rows or not policy.in_force() or not is_table(bench.model(self.spec)):
            return super().compute(bench)
        if (table := rounded_table(bench, self.spec)) is None:
            return super().compute(bench).model_copy(update={"rests_on": None})
        finding = Topic.compute(self.replace(spec=table.spec), table.bench)
        if not finding.sentence:
            return finding
        notices = dict.fromkeys([*bench.model(self.spec).notices, *finding.notices])
        return finding.model_copy(update={"notices": tuple(notices)})


def stored_topic(kind: str, request: str) -> Topic:
    """The topic that was stored as its kind and its JSON."""
    _import_every_topic()
    if kind not in TOPICS:
        raise InputError(f"This version of epidash has no result of the kind {quoted(kind)}.")
    return TOPICS[kind].model_validate_json(request)


@cache
def _import_every_topic() -> None:
    analyses = importlib.import_module("epidash.analyses")
    for module in pkgutil.walk_packages(analyses.__path__, f"{analyses.__name__}."):
        importlib.import_module(module.name)
