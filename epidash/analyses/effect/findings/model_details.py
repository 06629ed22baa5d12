"""What a statistician checks: term tests, coefficients, the equation, rows used and fit."""

from math import exp
from typing import ClassVar

import pandas as pd

from epidash.analyses.effect.findings.answer import fewest_behind
from epidash.datasets.dataset import Dataset
from epidash.models.design.parameters import coefficient_rows, equations
from epidash.models.postestimation.recorded import counts_spells_as_people, imputed_among
from epidash.models.postestimation.term_tests import anova_table, term_tests
from epidash.models.result import FittedModel
from epidash.present import numbers, phrases, policy, tables
from epidash.present.finding import Finding, ModelTopic
from epidash.present.phrases import quantity_of
from epidash.present.setting_words import hides_df, population_text, stands_for_population
from epidash.present.tables import Table
from epidash.present.workbench import Workbench

STATISTIC_NAMES = {
    "r_squared": "R²",
    "adjusted_r_squared": "Adjusted R²",
    "residual_sd": "Standard error of the estimate",
    "log_likelihood": "Log-likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "deviance": "Deviance",
    "dispersion": "Dispersion (Pearson)",
    "alpha": "Dispersion α (negative binomial)",
    "correlation": "Working correlation",
}


_Tests = tuple[FittedModel, pd.DataFrame, pd.DataFrame | None]
_Details = tuple[FittedModel, pd.DataFrame, dict[str, pd.Series], float]


class TermTests(ModelTopic):
    kind: ClassVar[str] = "term_tests"

    def analyse(self, bench: Workbench) -> _Tests:
        model, behind = bench.model(self.spec), fewest_behind(bench, self.spec)
        fewest = [min(behind[column] for column in term) for term in model.design.terms]
        has_anova = model.statistics.total_squares is not None and model.design.terms
        anova = anova_table(model) if has_anova else None
        return model, term_tests(model).assign(fewest=fewest), anova

    def describe(self, found: _Tests, data: Dataset) -> Finding:
        model, tests, anova = found
        results = tables.significance_columns(list(tests.itertuples()))
        columns, fewest = (tables.text_column("Term", tests.term), *results), tuple(tests.fewest)
        note = "Each term is tested whole, with all the others in the model."
        shown = [Table(title="Tests of whole terms", columns=columns, note=note, rests_on=fewest)]
        if anova is not None and not policy.in_force():
            shown.append(_anova(model, anova))
        return Finding(title="Tests", rests_on=model.counts, tables=tuple(shown))


class ModelDetails(ModelTopic):
    kind: ClassVar[str] = "model_details"

    def analyse(self, bench: Workbench) -> _Details:
        model = bench.model(self.spec)
        original = model.design.to_original_units()
        by_equation = {
            each.label: model.inference.contrast(original @ each.selector).estimate
            for each in equations(model)
        }
        # The constant and the other levels would give back any one coefficient.
        fewest = min(fewest_behind(bench, self.spec).values(), default=0)
        return model, model.coefficients, by_equation, fewest

    def describe(self, found: _Details, data: Dataset) -> Finding:
        model, coefficients, by_equation, fewest = found
        terms, _ = coefficient_rows(model, phrases.coefficient_names(model))
        columns = (
            tables.text_column("Term", terms),
            tables.interval_column("Coefficient", coefficients, self.spec.confidence),
            tables.number_column("Standard error", coefficients.std_error),
            tables.p_column(coefficients.p_value),
        )
        lines = _equations(model, by_equation)
        shown = (
            _rows_used(model),
            _fit_statistics(model),
            Table(
                title="Coefficients",
                columns=columns,
                note="On the model's scale: per one unit, or for a level against its reference.",
                rests_on=(fewest,) * len(coefficients),
            ),
            Table(
                title="Fitted equation",
                columns=(tables.text_column("", lines),),
                note="A level in brackets counts as 1 for those who have it, and otherwise 0.",
                rests_on=(fewest,) * len(lines),
            ),
        )
        return Finding(title="Model details", rests_on=model.counts, tables=shown)


def _equations(model: FittedModel, coefficients: dict[str, pd.Series]) -> list[str]:
    """One line, or one for each level of the outcome or period of follow-up."""
    family, lines = model.family, []
    outcome, quantity = phrases.outcome_phrase(model), phrases.quantity_name(model, model.measure)
    left = outcome if quantity == "odds" else quantity_of(quantity, outcome)
    start = "" if family.intercept else family.link.template.format("baseline")
    if family.matched:
        start = "the set's own constant"
    elif family.outcome == "ordinal":
        left, start = f"{model.data.label(model.spec.outcome)} above a level", "−threshold"
    names = phrases.coefficient_names(model, bracketed=True)
    for label, values in coefficients.items():
        if values.isna().any():
            return ["There is no equation, because some coefficients cannot be estimated."]
        right = start
        for name, value in zip(names, values, strict=True):
            if not right:
                right = numbers.number(value, 6)
            else:
                right += f" {'−' if value < 0 else '+'} {numbers.number(abs(value), 6)} × {name}"
        if family.ancillary:
            scale = exp(model.inference.params[-1])
            right += f" + {numbers.number(scale, 6)} × extreme-value error"
        subject = ", ".join(filter(None, [left, label]))
        lines.append(f"{family.link.template.format(subject)} = {right}")
    return lines


def _rows_used(model: FittedModel) -> Table:
    rows = model.rows
    lines = {"Rows in the data": rows.total}
    lines |= {f"Missing {model.data.label(column)}": gaps for column, gaps in rows.missing.items()}
    if rows.weightless:
        lines["With a count or weight of zero"] = rows.weightless
    lines["Rows used"] = rows.used
    if policy.is_small(rows.total - rows.used):
        del lines["Rows in the data"]
    if model.n_used != rows.used == rows.total:
        # The four rows of a 2×2 table would be taken for a count of four people.
        lines = {"People": model.n_used}
        if counts_spells_as_people(model):
            lines["Spells"] = rows.used
    elif model.n_used != rows.used:
        lines["People in those rows"] = model.n_used
    if model.n_events is not None:
        lines["Recorded events" if imputed_among(model, ()) else "Events"] = model.n_events
    if model.pooling:
        imputed = model.pooling.imputed.missing.items()
        lines |= {f"Imputed {model.data.label(column)}": len(gaps) for column, gaps in imputed}
    columns = (tables.text_column("", lines), tables.count_column("Number", lines.values()))
    note = "A row may be missing in more than one column." if len(rows.missing) > 1 else ""
    if model.sample.survey is not None:
        note += " Counts are unweighted."
        if stands_for_population(model):
            note += f" The rows used stand for {population_text(model)} people."
    return Table(title="Rows used", columns=columns, note=note.strip())


def _fit_statistics(model: FittedModel) -> Table:
    figures = vars(model.statistics)
    lines = {
        name: figures[field]
        for field, name in STATISTIC_NAMES.items()
        if figures[field] is not None
    }
    whole = {
        "Coefficients": figures["parameters"],
        "Residual degrees of freedom": figures["residual_df"],
    }
    if policy.in_force():
        del whole["Residual degrees of freedom"]  # It would count the people exactly.
    if model.sample.survey is not None:
        whole.pop("Residual degrees of freedom", None)
        if not hides_df(model):
            whole["Design degrees of freedom"] = model.errors.df
    values = tables.number_column(
        "Value", [*whole.values(), *lines.values()], lambda v: numbers.number(v, 5)
    )
    counts = {row: numbers.whole(value) for row, value in enumerate(whole.values())}
    note = "" if "AIC" in lines else "AIC and BIC go only with model-based errors and no penalty."
    if model.pooling:
        note = "A pooled model has no single likelihood, and so no AIC or BIC."
    columns = (tables.text_column("", [*whole, *lines]), values.overwritten(counts))
    return Table(title="Fit", columns=columns, note=note)


def _anova(model: FittedModel, table: pd.DataFrame) -> Table:
    columns = (
        tables.text_column("Source", table.source),
        tables.number_column("Sum of squares", table.squares),
        tables.number_column("df", table.df, numbers.whole),
        tables.number_column("Mean square", table.mean_square),
        tables.number_column("F" if model.errors.kind == "model" else "Robust F", table.statistic),
        tables.p_column(table.p_value),
    )
    return Table(title="Analysis of variance", columns=columns)
