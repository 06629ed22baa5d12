"""Plots of residuals, the goodness of fit, and the rows that pull hardest."""

from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from epidash.analyses.diagnostics.charts import residual_plots
from epidash.analyses.diagnostics.charts.marks import roc_plot
from epidash.analyses.diagnostics.charts.residual_plots import Axis, Drawn
from epidash.analyses.diagnostics.checks.goodness import performance
from epidash.analyses.diagnostics.checks.influence import without_rows
from epidash.analyses.diagnostics.findings.checklist import diagnosis_of, effects_side_by_side
from epidash.analyses.diagnostics.scope import CheckTopic
from epidash.analyses.diagnostics.verdicts import Check
from epidash.analyses.diagnostics.wording import check_sentence
from epidash.analyses.effect.findings.model_details import STATISTIC_NAMES
from epidash.core.errors import InputError
from epidash.core.wording import listed
from epidash.datasets.columns import level_text
from epidash.datasets.dataset import Dataset
from epidash.models.assumptions.influence import influence_table
from epidash.models.assumptions.residuals import NO_RESIDUALS, Residuals
from epidash.models.postestimation.discrimination import roc_curve
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.present import numbers, tables
from epidash.present.finding import Figure, Finding
from epidash.present.tables import Table
from epidash.present.workbench import Workbench

ResidualKind = Literal["standardised", "binned", "quantile", "martingale", "deviance", "schoenfeld"]
Against = Literal["fitted", "predictor", "order", "normal", "spread"]
RESIDUAL_NAMES: dict[ResidualKind, str] = {
    "standardised": "Standardised",
    "binned": "Binned",
    "quantile": "Randomised quantile",
    "martingale": "Martingale",
    "deviance": "Deviance",
    "schoenfeld": "Scaled Schoenfeld",
}
_PERFORMANCE = STATISTIC_NAMES | {
    "auc": "AUC",
    "brier": "Brier score",
    "concordance": "Concordance",
    "mcfadden": "McFadden's R²",
}
_ROC_POINTS = 400
_LISTED_ROWS = 25
# The mean of √|z| for a standard normal z.
_USUAL_ROOT = 0.8222


def residual_kinds(model: FittedModel) -> tuple[ResidualKind, ...]:
    """The default first."""
    if model.family.outcome == "continuous":
        return ("standardised", "binned")
    if model.family.outcome == "survival":
        return ("binned", "martingale", "deviance", "schoenfeld")
    return ("binned", "quantile")


class ResidualPlot(CheckTopic):
    kind: ClassVar[str] = "residual_plot"
    residual: ResidualKind
    against: Against = "fitted"
    column: str | None = None

    def analyse(self, bench: Workbench) -> tuple[FittedModel, Drawn]:
        model = bench.model(self.spec)
        needs_column = self.against == "predictor" or self.residual == "schoenfeld"
        if self.residual not in residual_kinds(model) or (
            needs_column and self.column not in model.design.variables
        ):
            raise InputError("This model has no such plot. Choose another.", code="unsupported")
        return model, residual_plots.each_view(_residuals_of(model), self._draw)

    def describe(self, found: tuple[FittedModel, Drawn], data: Dataset) -> Finding:
        model, drawn = found
        return Finding(
            title=f"{RESIDUAL_NAMES[self.residual]} residuals",
            rests_on=model.counts,
            charts=drawn.declared_charts,
            holds_rows=drawn.holds_rows,
        )

    def _draw(self, residuals: Residuals) -> Drawn:
        sample, name = residuals.model.sample, f"{RESIDUAL_NAMES[self.residual]} residual"
        if self.residual == "schoenfeld":
            return residual_plots.schoenfeld_plots(residuals, (str(self.column),), points=True)
        along = residual_plots.fitted_axis(residuals)
        if self.against == "predictor":
            along = residual_plots.predictor_axis(residuals, str(self.column))
        elif self.against == "order":
            along = residual_plots.order_axis(residuals)
        if self.residual == "binned":
            return residual_plots.binned_plot(residuals, along)
        source = {"standardised": "pearson", "martingale": "response"}
        values = getattr(residuals, source.get(self.residual, self.residual))
        if self.against == "normal":
            return residual_plots.normal_plot(name, values, sample.count)
        if self.against == "spread":
            roots = Axis(f"√|{name.lower()}|", np.sqrt(np.abs(values)))
            return residual_plots.scatter_plot(sample, roots, along, _USUAL_ROOT, "Scale-location")
        return residual_plots.scatter_plot(sample, Axis(name, values), along)


class GoodnessOfFit(CheckTopic):
    kind: ClassVar[str] = "goodness_of_fit"

    def analyse(self, bench: Workbench) -> tuple[FittedModel, dict[str, float], Drawn]:
        model = bench.model(self.spec)
        residuals = Residuals(model)
        scores, drawn = performance(residuals), Drawn()
        if "auc" in scores:
            curve = roc_curve(model.sample.outcome, residuals.fitted, model.sample.weight)
            kept = np.unique(np.linspace(0, len(curve) - 1, _ROC_POINTS).astype(int))
            roc = roc_plot(curve.iloc[kept], numbers.brief(scores["auc"]))
            drawn = Drawn((roc,), holds_rows=len(curve) <= _ROC_POINTS)
        elif residuals.exist:
            drawn = residual_plots.each_view(residuals, residual_plots.against_fitted)
        return model, scores, drawn

    def describe(
        self, found: tuple[FittedModel, dict[str, float], Drawn], data: Dataset
    ) -> Finding:
        model, scores, drawn = found
        figures = (
            Figure(label=_PERFORMANCE[n], value=numbers.number(v)) for n, v in scores.items()
        )
        return Finding(
            title="Goodness of fit",
            rests_on=model.counts,
            holds_rows=drawn.holds_rows,
            sentence=_performance_sentence(scores),
            figures=tuple(figures),
            charts=drawn.declared_charts,
            method="These figures come from the rows that the model was fitted to, so they flatter "
            "it: the Build page corrects for that. A model that explains an exposure need not "
            "predict well.",
        )


class InfluentialRows(CheckTopic):
    """The plot to select from."""

    kind: ClassVar[str] = "influential_rows"

    def analyse(self, bench: Workbench) -> tuple[FittedModel, Check, Drawn]:
        residuals = _residuals_of(bench.model(self.spec))
        drawn = residual_plots.influence_by_row(
            residuals, influence_table(residuals), selectable=True
        )
        return residuals.model, diagnosis_of(bench, self.spec).of_kind("influence")[0], drawn

    def describe(self, found: tuple[FittedModel, Check, Drawn], data: Dataset) -> Finding:
        model, check, drawn = found
        return Finding(
            title="Influential rows",
            rests_on=model.counts,
            sentence=check_sentence(check),
            charts=drawn.charts,
            holds_rows=True,
        )


class WithoutRows(CheckTopic):
    kind: ClassVar[str] = "without_rows"
    needs_rows: ClassVar[bool] = True
    rows: tuple[int, ...]
    """Numbered from one."""

    def analyse(self, bench: Workbench) -> tuple[FittedModel, FittedModel, pd.DataFrame]:
        model, places = bench.model(self.spec), [row - 1 for row in self.rows]
        smaller, table = without_rows(model, places), influence_table(_residuals_of(model))
        chosen = table[table.row.isin(places)].sort_values("cooks_distance").groupby("row").last()
        return model, smaller, chosen.loc[places]

    def describe(
        self, found: tuple[FittedModel, FittedModel, pd.DataFrame], data: Dataset
    ) -> Finding:
        model, smaller, chosen = found
        rows = listed([f"{row:,}" for row in self.rows])
        which = f"rows {rows}" if len(self.rows) > 1 else f"row {rows}"
        models = {"All rows": model, f"Without {which}": smaller}
        effects = effects_side_by_side("Sensitivity analysis", models)
        note = (
            "Report this beside the full result. Leave a row out for good only if it is an error."
        )
        return Finding(
            title=f"Without {which}",
            rests_on=model.counts,
            tables=(effects.model_copy(update={"note": note}), _rows_table(model, chosen)),
            holds_rows=True,
        )


def most_influential(bench: Workbench, spec: ModelSpec) -> list[int]:
    """Row numbers: those that move the exposure's estimate most, and the whole fit most."""

    def ranked() -> list[int]:
        table = influence_table(Residuals(bench.model(spec)))
        sizes = (table.cooks_distance, table["shift"].abs().dropna())
        tops = [table.row[size.nlargest(_LISTED_ROWS).index].to_numpy() for size in sizes]
        in_turn = np.column_stack([top for top in tops[::-1] if len(top)]).ravel()
        return [int(row) + 1 for row in pd.unique(in_turn)[:_LISTED_ROWS]]

    return bench.cached(("most influential", spec), ranked)


def _residuals_of(model: FittedModel) -> Residuals:
    if not (residuals := Residuals(model)).exist:
        raise InputError(NO_RESIDUALS, code="unsupported")
    return residuals


def _recorded(value: object) -> str:
    return "imputed" if pd.isna(value) else level_text(value)


def _rows_table(model: FittedModel, chosen: pd.DataFrame) -> Table:
    values = model.data.frame.iloc[chosen.index]
    columns = [tables.text_column("Row", (f"{place + 1:,}" for place in chosen.index))]
    columns += [
        tables.text_column(model.data.label(column), map(_recorded, values[column]))
        for column in model.spec.columns
    ]
    measures = {"leverage": "Leverage", "cooks_distance": "Cook's distance", "shift": "Pull (SEs)"}
    columns += [
        tables.number_column(name, chosen[measure], numbers.brief)
        for measure, name in measures.items()
        if chosen[measure].notna().any()
    ]
    return Table(title="The chosen rows", columns=tuple(columns))


def _performance_sentence(scores: dict[str, float]) -> str:
    if "r_squared" in scores:
        share = numbers.percent(scores["r_squared"])
        return f"The model accounts for {share} of the variation in the outcome, in these data."
    if "auc" in scores:
        return (
            f"In {numbers.percent(scores['auc'])} of the pairs of one person with the event and "
            "one without, the model gives the first the higher risk. Guessing would give 50%."
        )
    if "concordance" in scores:
        return (
            f"In {numbers.percent(scores['concordance'])} of comparable pairs, the model ranks "
            "the two people in the right order. Guessing would give 50%."
        )
    return "Where the model fits, observed and expected agree across the range of fitted values."
