"""What the author has chosen for a paper's tables and figures."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field, FiniteFloat

from epidash.analyses.interaction.subgroups import possible_modifiers
from epidash.analyses.paper.findings.many import ManyAssociations
from epidash.analyses.paper.findings.models import ModelsTable
from epidash.analyses.paper.findings.sensitivity import SensitivityAnalyses
from epidash.analyses.paper.findings.subgroups import SubgroupPlot
from epidash.analyses.paper.many import Correction, Varied
from epidash.analyses.paper.side_by_side import why_not_every_term
from epidash.analyses.paper.subgroups import MOST_MODIFIERS
from epidash.core.records import Request
from epidash.datasets.dataset import Dataset
from epidash.models.postestimation.standardise import why_not_standardised
from epidash.models.question.compatibility import why_unsupported
from epidash.models.result import FittedModel
from epidash.models.sample.cells import is_categorical
from epidash.models.spec import ModelSpec

Part = Literal[
    "flow",
    "table_one",
    "models",
    "absolute",
    "survival",
    "subgroups",
    "many",
    "sensitivity",
    "attributable",
    "pins",
]
PART_NAMES: dict[Part, str] = {
    "flow": "Flow diagram",
    "table_one": "Table 1",
    "models": "Models side by side",
    "absolute": "Absolute figures",
    "survival": "Survival curves",
    "subgroups": "Subgroups",
    "many": "Many at once",
    "sensitivity": "Sensitivity analyses",
    "attributable": "Attributable fraction",
    "pins": "Pinned results",
}


class Paper(Request):
    """The tables and figures of a paper about a project's question. Every field has a default.

    Parameters
    ----------
    parts : what goes in, in order: "flow", "table_one", "models", "absolute", "survival",
        "subgroups", "many", "sensitivity", "attributable" and "pins". By default, those of the
        first six that apply.
    title, exact, grey : the document's title; counts that are not rounded; figures without colour
    adjustments : the covariates of further models, beside the crude one and the question's
    every_term, p_values : whether that table has the covariates' rows, and p-values
    same_rows : whether its models are all fitted to the rows that they share
    subgroups, cuts : the columns that form subgroups, and by column where its bands are cut
    varied, many : "exposure" or "outcome", and the columns that take that role in turn
    times : by outcome, the column of follow-up time
    correction, per_sd : "none", "holm" or "fdr"; and effects per standard deviation

    Examples
    --------
    >>> ed.Paper(adjustments=[["age"]], cuts={"age": [50, 65]}, exact=True)
    """

    parts: tuple[Part, ...] | None = None
    title: str = Field(default="", max_length=300)
    exact: bool = False
    grey: bool = False

    adjustments: tuple[tuple[str, ...], ...] = ()
    every_term: bool = False
    p_values: bool = False
    same_rows: bool = True

    subgroups: tuple[str, ...] | None = None
    cuts: dict[str, tuple[FiniteFloat, ...]] = Field(default_factory=dict, title="A cut point")

    varied: Varied = "exposure"
    many: tuple[str, ...] = ()
    times: dict[str, str] = Field(default_factory=dict)
    correction: Correction = "none"
    per_sd: bool = False

    def suited_to(self, data: Dataset, spec: ModelSpec) -> Self:
        """Without the columns that have gone, or that the question now has in another role."""

        def free(columns: Iterable[str]) -> list[str]:
            return [column for column in columns if column in adjustable_columns(data, spec)]

        return self.replace(
            adjustments=list(map(free, self.adjustments)),
            subgroups=self.subgroups and [c for c in self.subgroups if c in data.frame],
            many=[column for column in self.many if column in data.frame],
            times={outcome: time for outcome, time in self.times.items() if time in data.frame},
            every_term=self.every_term and not why_not_every_term(spec),
        )

    def models_table(self, spec: ModelSpec) -> ModelsTable:
        shared = self.model_dump(include={"every_term", "p_values", "same_rows"})
        return ModelsTable(spec=spec, adjustments=tuple(filter(None, self.adjustments)), **shared)

    def subgroup_plot(self, model: FittedModel) -> SubgroupPlot:
        columns = self.subgroups
        if columns is None:
            columns = tuple(possible_modifiers(model)[:MOST_MODIFIERS])
        cuts = {column: at for column, at in self.cuts.items() if at and column in columns}
        return SubgroupPlot(spec=model.spec, columns=columns, cuts=cuts)

    def many_associations(self, spec: ModelSpec) -> ManyAssociations:
        shared = self.model_dump(include={"varied", "times", "correction", "per_sd"})
        return ManyAssociations(spec=spec, columns=self.many, **shared)

    def sensitivity_analyses(self, spec: ModelSpec) -> SensitivityAnalyses:
        return SensitivityAnalyses(spec=spec, adjustments=tuple(filter(None, self.adjustments)))

    def parts_for(self, model: FittedModel) -> tuple[Part, ...]:
        if self.parts is not None:
            return tuple(dict.fromkeys(self.parts))
        if model.spec.exposure is None:
            return ("flow", "table_one")
        usual: list[Part] = ["flow", "table_one", "models"]
        has_groups = is_categorical(model.sample, [model.spec.exposure])
        if has_groups and not why_not_standardised(model):
            usual.append("absolute")
        if model.family.outcome == "survival" and has_groups:
            usual.append("survival")
        has_subgroups = model.family.one_effect and self.subgroup_plot(model).columns
        if has_subgroups and not why_unsupported(model, "interaction"):
            usual.append("subgroups")
        return tuple(usual)


def adjustable_columns(data: Dataset, spec: ModelSpec) -> list[str]:
    taken = {spec.exposure, *spec.roles.values(), *spec.competing} - set(spec.covariates)
    return [column for column in data.frame.columns if column not in taken]
