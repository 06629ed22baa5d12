"""The one-sentence answer. It reports association, never cause."""

import math
from typing import Any

import pandas as pd

from epidash.models.families import Measure
from epidash.models.result import FittedModel
from epidash.models.standardise import Standardised
from epidash.models.variables import Category
from epidash.present import numbers, phrases
from epidash.present.effect_charts import effect_format
from epidash.present.text import mid_sentence


def estimate_phrase(
    measure: Measure,
    row: Any,
    confidence: float,
    write: numbers.Format | None = None,
    unit: str = "",
) -> str:
    """`odds ratio 2.01, 95% CI 1.51 to 2.67`."""
    write = write or effect_format(measure, row.estimate, row.conf_low, row.conf_high)
    limits = numbers.span(row.conf_low, row.conf_high, write)
    label = "" if math.isnan(row.conf_low) else f"{numbers.confidence_label(confidence)} "
    return f"{measure.name} {write(row.estimate)}{unit}, {label}{limits}"


def leading_row(effects: pd.DataFrame) -> Any | None:
    """The last comparison that can be estimated: the highest level, where levels are ordered."""
    known = effects[effects.estimate.notna()]
    return None if known.empty else next(known.tail(1).itertuples())


def answer_sentence(model: FittedModel, absolute: Standardised | None) -> str:
    outcome, exposure = phrases.outcome_phrase(model), model.spec.exposure
    if exposure is None:
        predictors = numbers.counted(len(model.design.variables), "predictor")
        return (
            f"This model describes {outcome} from {predictors}. Choose an exposure to get an "
            "adjusted effect."
        )
    label = mid_sentence(model.data.label(exposure))
    lead = leading_row(model.exposure_effects)
    if lead is None:
        return (
            f"These data cannot give the {model.measure.name} of {outcome} for {label}. "
            "The note below says why, and what to do."
        )
    if model.spec.modifiers(exposure) and lead.within:
        return _by_group(model, label, outcome)
    is_category = isinstance(model.design.variables[exposure], Category)
    in_absolute_terms = absolute and is_category and _absolute(model, absolute, outcome)
    return in_absolute_terms or _relative(model, lead, label, outcome)


def _relative(model: FittedModel, lead: Any, label: str, outcome: str) -> str:
    measure, exposure = model.measure, model.spec.predictors[0]
    variable = model.design.variables[exposure]
    direction, than = "higher" if lead.estimate > measure.null else "lower", "than"
    if math.isclose(lead.estimate, measure.null, abs_tol=1e-12):
        direction, than = "about the same", "as"
    unit = f" {model.data.unit(model.spec.outcome)}".rstrip() * (measure.quantity == "mean")
    figures = estimate_phrase(measure, lead, model.spec.confidence, unit=unit)
    doubt = phrases.uncertainty_phrase(measure, lead.conf_low, lead.conf_high)
    verb = "were" if measure.quantity == "odds" else "was"
    quantity = _quantity_of(measure.quantity, outcome)
    start = f"{phrases.adjustment_phrase(model)}, the {quantity} {verb} {direction}"
    if isinstance(variable, Category):
        group, base = (
            phrases.group_name(model.data, exposure, level)
            for level in (variable.others[lead.Index], variable.reference)
        )
        return f"{start} for {group} {than} for {base} ({figures}).{doubt}"
    if variable.shape == "linear":
        return f"{start} at higher {label} ({lead.comparison}: {figures}).{doubt}"
    high, base = lead.comparison.split(" vs ", 1)
    return (
        f"{start} with {label} at {high} {than} at {base} ({figures}).{doubt} "
        "The relation is modelled as a curve, so other values compare differently."
    )


def _quantity_of(quantity: str, outcome: str) -> str:
    return f"mean {outcome}" if quantity == "mean" else f"{quantity} of {outcome}"


def _absolute(model: FittedModel, result: Standardised, outcome: str) -> str | None:
    scale, exposure = phrases.absolute_scale(model, result), model.spec.predictors[0]
    lead = leading_row(result.differences if result.ratios is None else result.ratios)
    if lead is None:
        return None
    group, base = (result.outcomes.iloc[place] for place in (lead.Index + 1, 0))
    if result.ratio is None:
        measure = result.difference
        figures = estimate_phrase(measure, lead, model.spec.confidence, scale.brief, scale.suffix)
    else:
        measure = result.ratio
        figures = estimate_phrase(measure, lead, model.spec.confidence)
    names = [phrases.group_name(model.data, exposure, row.level) for row in (group, base)]
    against = scale.write(base.estimate) if scale.suffix == "%" else scale.brief(base.estimate)
    doubt = phrases.uncertainty_phrase(measure, lead.conf_low, lead.conf_high)
    return (
        f"{phrases.adjustment_phrase(model)}, the {_quantity_of(scale.quantity, outcome)}"
        f"{scale.period} was {scale.write(group.estimate)} for {names[0]} against {against} for "
        f"{names[1]} ({figures}).{doubt}"
    )


def _by_group(model: FittedModel, label: str, outcome: str) -> str:
    effects = model.exposure_effects.dropna(subset="estimate")
    effects = effects[effects.comparison == effects.comparison.iloc[-1]]
    ends = effects.loc[[effects.estimate.idxmin(), effects.estimate.idxmax()]].drop_duplicates()
    write = effect_format(model.measure, *ends.estimate)
    groups = [
        f"{numbers.interval(row.estimate, row.conf_low, row.conf_high, write)} "
        f"for {mid_sentence(row.within)}"
        for row in ends.itertuples()
    ]
    spread = f"ranged from {groups[0]} to {groups[1]}" if len(groups) > 1 else f"was {groups[0]}"
    return (
        f"{phrases.adjustment_phrase(model)}, the {model.measure.name} of {outcome} for {label} "
        f"({effects.comparison.iloc[0]}) {spread}."
    )
