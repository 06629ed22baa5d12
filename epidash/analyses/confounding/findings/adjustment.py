"""What adjustment did, and which covariates did it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import pandas as pd

from epidash.analyses.confounding import wording as words
from epidash.analyses.confounding.assessment import (
    Adjustment,
    Confounding,
    assess_confounding,
    overall_adjustment,
)
from epidash.analyses.confounding.balance import Balance, balance
from epidash.analyses.confounding.change_in_estimate import NEAR_NULL, Adjustments
from epidash.analyses.confounding.charts import deviation_plot
from epidash.analyses.effect.findings.answer import shown_crude, standardised
from epidash.analyses.interaction.subgroups import find_modifiers
from epidash.analyses.interaction.wording import for_some_level
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS, Interval
from epidash.core.notices import Notice
from epidash.datasets.dataset import Dataset
from epidash.models.postestimation.exposure import contrast_at
from epidash.models.postestimation.standardise import why_not_standardised
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.present import numbers, phrases, policy, tables
from epidash.present.effect_charts import effect_format, forest_plot
from epidash.present.finding import Figure, Finding, ModelTopic, estimate_figure
from epidash.present.numbers import signed_percent
from epidash.present.public_notices import declared
from epidash.present.rounded_table import has_table
from epidash.present.setting_words import closing_sentence
from epidash.present.tables import Table
from epidash.present.text import capitalised, with_detail
from epidash.present.units import Units, units_of
from epidash.present.workbench import Workbench

_STEP_NAMES = {
    "alone": "Added alone to the crude model",
    "removed": "Removed from the full model",
    "cumulative": "Added cumulatively, from the top",
}


class ContrastTopic(ModelTopic):
    contrast: int = -1
    """Which of the exposure's comparisons, by position."""


A = TypeVar("A", bound=Adjustment)
_Causes = tuple[list[str], tuple[Confounding, Balance] | None]
"""Any hidden modifiers, and what explains a reversal."""


class _ThresholdTopic(ContrastTopic):
    threshold: float = 0.1

    def overall(self, bench: Workbench) -> tuple[FittedModel, Adjustment, Units]:
        return self._assessed(bench, "adjustment", lambda m: overall_adjustment(Adjustments(m)))

    def by_covariate(self, bench: Workbench) -> tuple[FittedModel, Confounding, Units]:
        return self._assessed(bench, "confounding", assess_confounding)

    def _assessed(
        self, bench: Workbench, key: str, assess: Callable[[FittedModel], A]
    ) -> tuple[FittedModel, A, Units]:
        model = bench.model(self.spec)
        contrast_at(model, self.contrast)
        result = bench.cached((key, self.spec), lambda: assess(model))
        if _needs_rounded_crude(model) and (crude := shown_crude(bench, self.spec)):
            result = _with_crude(result, crude.effects)
        return model, replace(result, threshold=self.threshold), own_units(bench, self.spec)

    def compute(self, bench: Workbench) -> Finding:
        finding = super().compute(bench)
        if _needs_rounded_crude(bench.model(self.spec)) and not shown_crude(bench, self.spec):
            return finding.model_copy(update={"rests_on": None})
        return finding


def _needs_rounded_crude(model: FittedModel) -> bool:
    return bool(policy.in_force() and model.spec.covariates) and has_table(model)


def _with_crude(result: A, crude: pd.DataFrame) -> A:
    """With the crude figures of the rounded table. The verdicts stay those of the exact data."""
    effects = result.effects.assign(
        crude=crude.estimate, crude_low=crude.conf_low, crude_high=crude.conf_high
    )
    if result.measure.is_ratio:
        effects["estimate_change"] = effects.adjusted / effects.crude - 1
    return replace(result, effects=effects)


class CrudeAndAdjusted(_ThresholdTopic):
    kind: ClassVar[str] = "crude_and_adjusted"

    def first_look(self, bench: Workbench) -> Finding:
        return self.describe((*self.overall(bench), ([], None)), bench.data)

    def analyse(self, bench: Workbench) -> tuple[FittedModel, Adjustment, Units, _Causes]:
        model, result, units = self.overall(bench)
        reversal = None
        if words.verdicts_of(result)[self.contrast] == "reversed":
            reversal = self.by_covariate(bench)[1], balance_of(bench, self.spec, self.contrast)
        return model, result, units, (hidden_modifiers(bench, self.spec), reversal)

    def describe(
        self, found: tuple[FittedModel, Adjustment, Units, _Causes], data: Dataset
    ) -> Finding:
        model, result, units, (hidden, reversal) = found
        row, alerts = result.effects.iloc[self.contrast], []
        sentence = words.verdict_sentence(model, result, self.contrast, units)
        if hidden:
            sentence = (
                f"The {result.measure.name} differs by {phrases.labels(model, hidden)}"
                f"{for_some_level(model)}, so one adjusted figure hides part of the story. "
                f"{sentence}"
            )
        if reversal:
            alerts.append(_reversal(model, self.contrast, *reversal))
        name = capitalised(result.measure.name)
        title = units.heading(f"{name} of {phrases.outcome_phrase(model)}")
        return Finding(
            title="Crude and adjusted",
            rests_on=model.counts,
            sentence=sentence + closing_sentence(model),
            figures=_key_figures(model, result, row, units),
            charts=(forest_plot(title, units.scaled(_side_by_side(result)), result.measure),),
            notices=(*alerts, *result.notices),
            method=_method(model, result, self.contrast),
        )


class ChangeInEstimate(_ThresholdTopic):
    kind: ClassVar[str] = "change_in_estimate"

    def analyse(self, bench: Workbench) -> tuple[FittedModel, Confounding, Units]:
        return self.by_covariate(bench)

    def describe(self, found: tuple[FittedModel, Confounding, Units], data: Dataset) -> Finding:
        model, result, units = found
        rows = result.changes_in(self.contrast)
        if rows.empty:
            raise InputError(
                "There are no covariates to examine. Add some on the Fit page.", code="unsupported"
            )
        name = words.judged_name(model, result)
        drawn = rows.assign(
            label=rows.covariate.map(model.data.label),
            series=rows.step.map(_STEP_NAMES),
            value=rows.change,
        )
        title = f"Change in the {name}; the band is under {100 * self.threshold:g}%"
        shown = [_change_table(model, result, rows, self.contrast, units)]
        if result.standardised and not policy.in_force():
            shown.append(_collapsibility_table(model, result, self.contrast))
        return Finding(
            title="Change in estimate",
            rests_on=model.counts,
            sentence=words.change_sentence(model, result, self.contrast),
            charts=(deviation_plot(title, drawn, "Change", self.threshold, "+~%").resting_on(),),
            tables=tuple(shown),
            method=_method(model, result, self.contrast),
        )


def balance_of(bench: Workbench, spec: ModelSpec, contrast: int) -> Balance:
    return bench.cached(("balance", spec, contrast), lambda: balance(bench.model(spec), contrast))


def hidden_modifiers(bench: Workbench, spec: ModelSpec) -> list[str]:
    """Covariates that modify the effect, where the model gives one figure for all their groups."""
    stated = spec.modifiers(spec.predictors[0])
    found = bench.cached(("modifiers", spec), lambda: find_modifiers(bench.model(spec)))
    return [column for column in found if column not in stated]


def own_units(bench: Workbench, spec: ModelSpec) -> Units:
    """For the model's own measure."""
    model = bench.model(spec)
    is_bare = model.measure.is_ratio or why_not_standardised(model)
    return units_of(model, model.measure, None if is_bare else standardised(bench, spec))


def _side_by_side(result: Adjustment) -> pd.DataFrame:
    effects = result.effects
    label = list(map(with_detail, effects.comparison, effects.within))
    parts = [
        effects[[name, f"{name}_low", f"{name}_high"]]
        .set_axis(ESTIMATE_COLUMNS, axis=1)
        .assign(label=label, series=name.title())
        for name in (("adjusted", "crude") if result.covariates else ("crude",))
    ]
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def _key_figures(
    model: FittedModel, result: Adjustment, row: Any, units: Units
) -> tuple[Figure, ...]:
    figures, measure = [], result.measure
    for name in ("crude", "adjusted") if result.covariates else ("crude",):
        values = [row[name + part] * units.factor for part in ("", "_low", "_high")]
        label, write = f"{name.title()} {measure.name}", effect_format(measure, *values)
        confidence = model.spec.confidence
        figures.append(estimate_figure(label, Interval(*values), confidence, write, units.suffix))
    if result.covariates:
        label, detail = "Change from adjustment", f"in the {words.judged_name(model, result)}"
        figures.append(Figure(label=label, value=signed_percent(row.change), detail=detail))
        if result.standardised:
            value, detail = signed_percent(row.non_collapsibility), f"in the {measure.name}"
            figures.append(Figure(label="Non-collapsibility alone", value=value, detail=detail))
    return tuple(figures)


def _reversal(model: FittedModel, contrast: int, result: Confounding, found: Balance) -> Notice:
    rows = result.changes_in(contrast)
    alone = rows[rows.step == "alone"].set_index("covariate").change.fillna(0)
    column = (alone * result.effects.change.iloc[contrast]).idxmax()
    message = (
        "Reversal (Simpson's paradox): the crude figure points the other way, because the groups "
        f"are not alike. {words.imbalance_sentence(model, found, column)}"
    )
    return declared(Notice(code="reversal", column=column, message=message))


def _change_table(
    model: FittedModel, result: Confounding, rows: pd.DataFrame, contrast: int, units: Units
) -> Table:
    symbol, overall = result.measure.symbol, result.effects.iloc[contrast]
    covariates = list(rows.covariate.unique())
    names = [*map(model.data.label, covariates), "All together"]
    columns = [tables.text_column("Covariate", names)]

    write = effect_format(result.measure, *rows.estimate * units.factor)

    def marked(share: float) -> str:
        return ("● " if abs(share) >= result.threshold else "") + signed_percent(share)

    for step, name in (("alone", "Alone"), ("removed", "Removed"), ("cumulative", "Cumulative")):
        each = rows.loc[rows.step == step, ["estimate", "estimate_change", "change"]]
        each = each.reset_index(drop=True).reindex(range(len(names)))
        if step != "removed":
            each.iloc[-1] = overall[["adjusted", "estimate_change", "change"]].astype(float)
        estimates = tables.number_column(f"{name}: {symbol}", each.estimate * units.factor, write)
        if result.standardised:
            moves = each.estimate_change.dropna().items()
            texts = {row: f"{estimates.text[row]} ({signed_percent(move)})" for row, move in moves}
            estimates = estimates.overwritten(texts)
        heading = f"{name}: RR change" if result.standardised else f"{name}: change"
        columns += [estimates, tables.number_column(heading, each.change, marked)]
    crude, full = (
        numbers.NOT_ESTIMABLE
        if math.isnan(overall[name])
        else f"{symbol} {write(overall[name] * units.factor)}{units.suffix}"
        for name in ("crude", "adjusted")
    )
    note = (
        f"● marks a change of {100 * result.threshold:g}% or more in the "
        f"{words.judged_name(model, result)}. “Alone” and “cumulative” start from the crude model "
        f"({crude}), and “removed” from the full one ({full}). Nothing is dropped for you."
    )
    return Table(title="Change in estimate", columns=tuple(columns), note=note)


def _collapsibility_table(model: FittedModel, result: Confounding, contrast: int) -> Table:
    row, measure = result.effects.iloc[contrast], result.measure
    steps = ("Crude", "Adjusted, for the whole group (marginal)", "Adjusted, as in the model")
    changes = (math.nan, row.marginal / row.crude - 1, row.non_collapsibility)
    judged = (row.crude_judged, row.adjusted_judged, math.nan)
    columns = (
        tables.text_column("Step", steps),
        tables.number_column(
            measure.symbol, (row.crude, row.marginal, row.adjusted), numbers.ratio
        ),
        tables.number_column("Change", changes, signed_percent),
        tables.text_column("Due to", ("", "confounding", "non-collapsibility")),
        tables.number_column(capitalised(words.judged_name(model, result)), judged, numbers.ratio),
    )
    subject = f"The {measure.name}"
    if math.isfinite(row.estimate_change):
        subject += f" changed by {signed_percent(row.estimate_change)} in all. It"
    note = (
        f"{subject} differs between a whole group and people who are alike even when nothing is "
        "confounded, which is called non-collapsibility. The risk ratio does not."
    )
    return Table(title="How much of the change is confounding?", columns=columns, note=note)


def _method(model: FittedModel, result: Adjustment, contrast: int) -> str:
    parts = [
        "The model was refitted with each set of covariates, always on the same "
        f"rows. A change counts when it reaches "
        f"{100 * result.threshold:g}%; p-values play no part. A continuous exposure is compared at "
        "its upper and lower quartile, unless it is curved."
    ]
    if result.standardised:
        parts.append(
            f"The {result.measure.name} is not collapsible, so changes are judged on the risk "
            "ratio from averaging each model's predictions over everyone (standardisation)."
            + words.levels_method(model, contrast)
        )
    if not result.measure.is_ratio:
        yardstick = "standard deviation" if result.measure.quantity == "mean" else "overall level"
        parts.append(
            f"A difference under {NEAR_NULL:.0%} of the outcome's {yardstick} is near zero, where "
            "percentages explode, so a change from it is taken as a share of that amount."
        )
    if model.spec.strata is not None:
        parts.append("The crude model keeps the strata.")
    return " ".join(parts)
