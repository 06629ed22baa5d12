"""The one-sentence answer. It reports association, never cause."""

import math
from typing import Any

import numpy as np
import pandas as pd

from epidash.analyses.effect.headline import (
    headline_row,
    headline_rows,
    multilevel_exposure,
    quotable_rows,
)
from epidash.core.wording import listed, quoted
from epidash.models.design.variables import Category
from epidash.models.measures import TIME_RATIO, Measure
from epidash.models.postestimation.effects import modifier_settings, setting_text, value_text
from epidash.models.postestimation.standardise import Standardised
from epidash.models.result import FittedModel
from epidash.present import numbers, phrases
from epidash.present.effect_charts import effect_format
from epidash.present.phrases import estimate_phrase, quantity_of
from epidash.present.setting_words import closing_sentence
from epidash.present.text import mid_sentence
from epidash.present.units import absolute_scale, units_of

_MOST_LISTED = 3


def answer_sentence(model: FittedModel, absolute: Standardised | None) -> str:
    sentence = _answer(model, absolute)
    if model.family.outcome == "ordinal":
        sentence += f" The levels run {' < '.join(model.sample.levels)}."
    return sentence + (closing_sentence(model, has_notices=True) if model.spec.exposure else "")


def _other_groups(
    model: FittedModel,
    effects: pd.DataFrame,
    measure: Measure,
    write: numbers.Format | None = None,
    unit: str = "",
) -> str:
    """The comparisons beside the headline, which alone would misstate the exposure's effect."""
    if (exposure := multilevel_exposure(model)) is None:
        return ""
    base, *names = (
        phrases.group_name(model.data, exposure.column, level)
        for level in (exposure.reference, *exposure.others)
    )
    if len(effects) > len(names):
        return f" In all, {len(names)} groups are compared with {base}: see the others too."
    quotable = quotable_rows(model, effects)
    rows, parts = quotable.iloc[:-1], []
    if len(rows):
        is_listed = len(rows) <= _MOST_LISTED
        shown = rows if is_listed else rows.sort_values("estimate").iloc[[0, -1]]
        write = write or effect_format(measure, *shown.estimate)
        each = [
            f"{numbers.interval(row.estimate, row.conf_low, row.conf_high, write)}{unit} "
            f"for {names[row.Index]}"
            for row in shown.itertuples()
        ]
        spread = f"was {listed(each)}"
        if not is_listed:
            spread = f"of {len(rows)} other groups ranged from {each[0]} to {each[1]}"
        parts.append(f" Also against {base}, the {measure.name} {spread}.")
    if thin := [names[place] for place in effects.index.difference(quotable.index)]:
        parts.append(f" The data are too thin to say much about {listed(thin)}.")
    return "".join(parts)


def _answer(model: FittedModel, absolute: Standardised | None) -> str:
    outcome, exposure = phrases.outcome_phrase(model), model.spec.exposure
    if not model.design.variables:
        return f"Choose an exposure, to see how {outcome} differs with it."
    if exposure is None:
        predictors = numbers.several(len(model.design.variables), "predictor")
        return (
            f"This model describes {outcome} from {predictors}. Choose an exposure to get an "
            "adjusted effect."
        )
    label = phrases.noun(model.data, exposure)
    effects = units_of(model).scaled(model.exposure_effects)
    if (headline := headline_row(model, effects)) is None:
        if bounded := _one_sided(model, effects):
            return bounded
        advice = "The note below says why, and what to do."
        if model.family.outcome == "survival":
            advice += " The Survival view of Explore can compare the groups without a model."
        return f"These data cannot give the {model.measure.name} of {outcome} for {label}. {advice}"
    others = _other_groups(model, effects, model.measure, unit=units_of(model).suffix)
    if model.family.outcome == "nominal" and not model.spec.modifiers(exposure):
        return _by_outcome_level(model, label, outcome) + others
    if headline.within:
        return _by_group(model, label, outcome) + others
    in_absolute_terms = absolute and quotes_absolute(model) and _absolute(model, absolute, outcome)
    return in_absolute_terms or _relative(model, headline, label, outcome) + others


def _one_sided(model: FittedModel, effects: pd.DataFrame) -> str | None:
    """Where a group has no events, the interval is all that there is to quote."""
    exposure, bounded = model.design.variables[model.spec.predictors[0]], effects.conf_low.dropna()
    if bounded.empty or not isinstance(exposure, Category):
        return None
    row, measure = effects.loc[bounded.index[-1]], model.measure
    group, base = (
        phrases.group_name(model.data, exposure.column, level)
        for level in (exposure.others[bounded.index[-1]], exposure.reference)
    )
    empty, side, limit = group, "at most", row.conf_high
    if row.conf_low > 0:
        empty, side, limit = base, "at least", row.conf_low
    return (
        f"{phrases.adjustment_phrase(model)}, the {measure.name} of "
        f"{phrases.outcome_phrase(model)} for {group} against {base} was {side} "
        f"{effect_format(measure, limit)(limit)} ({100 * model.spec.confidence:g}% confidence "
        f"limit). There were no events for {empty}, so it has no single estimate."
        f"{phrases.uncertainty_phrase(measure, row.conf_low, row.conf_high)}"
    )


def quotes_absolute(model: FittedModel) -> bool:
    """A time ratio has no counterpart among risks, and a profile interval beats their Wald one."""
    is_category = isinstance(model.design.variables[model.spec.predictors[0]], Category)
    return is_category and model.measure != TIME_RATIO and not model.family.penalised


def leads_with_other_ratio(model: FittedModel, absolute: Standardised | None) -> bool:
    """Whether the sentence quotes a standardised ratio, such as of risks for a model of odds."""
    if absolute is None or absolute.ratio is None or absolute.ratios is None:
        return False
    if (
        not (model.measure.is_ratio and quotes_absolute(model))
        or model.exposure_effects.within.any()
    ):
        return False
    is_known = headline_row(model, absolute.ratios) is not None
    return is_known and absolute.ratio.name != model.measure.name


def _relative(model: FittedModel, headline: Any, label: str, outcome: str) -> str:
    measure, exposure = model.measure, model.spec.predictors[0]
    variable = model.design.variables[exposure]
    words = ("shorter", "longer") if measure == TIME_RATIO else ("lower", "higher")
    direction, than = words[bool(headline.estimate > measure.null)], "than"
    if math.isclose(headline.estimate, measure.null, abs_tol=1e-12):
        direction, than = "about the same", "as"
    figures = estimate_phrase(measure, headline, model.spec.confidence, unit=units_of(model).suffix)
    caveat = phrases.uncertainty_phrase(measure, headline.conf_low, headline.conf_high)
    verb = "were" if measure.quantity == "odds" else "was"
    quantity = quantity_of(phrases.quantity_name(model, measure), outcome)
    start = f"{phrases.adjustment_phrase(model)}, the {quantity} {verb} {direction}"
    if isinstance(variable, Category):
        group, base = (
            phrases.group_name(model.data, exposure, level)
            for level in (
                variable.others[headline.Index % len(variable.others)],
                variable.reference,
            )
        )
        return f"{start} for {group} {than} for {base} ({figures}).{caveat}"
    if variable.shape == "linear":
        return f"{start} at higher {label} ({headline.comparison}: {figures}).{caveat}"
    high, base = headline.comparison.split(" vs ", 1)
    return (
        f"{start} with {label} at {high} {than} at {base} ({figures}).{caveat} "
        "The relation is modelled as a curve, so other values compare differently."
    )


def _by_outcome_level(model: FittedModel, label: str, outcome: str) -> str:
    """The first level that can be estimated gets the full sentence, and the others their ratios."""
    effects, (reference, *levels) = model.exposure_effects, map(quoted, model.sample.levels)
    first, *others = headline_rows(model, effects).itertuples()
    level = np.repeat(levels, len(effects) // len(levels))
    odds_of = f"{outcome} being {level[first.Index]} rather than {reference}"
    sentence = _relative(model, first, label, odds_of)
    if len(others) >= _MOST_LISTED:
        return f"{sentence} Each of the other levels has its own odds ratio."
    for row in others:
        figures = estimate_phrase(model.measure, row, model.spec.confidence)
        sentence += f" For {level[row.Index]} rather than {reference}: {figures}."
    return sentence


def _absolute(model: FittedModel, result: Standardised, outcome: str) -> str | None:
    scale, exposure = absolute_scale(model, result), model.spec.predictors[0]
    ratios = result.ratios if model.measure.is_ratio else None
    headline = headline_row(model, result.differences if ratios is None else ratios)
    if headline is None:
        return None
    group, base = (result.outcomes.iloc[place] for place in (headline.Index + 1, 0))
    if ratios is None or result.ratio is None:
        measure, unit = result.difference, scale.difference_suffix
        figures = estimate_phrase(measure, headline, model.spec.confidence, scale.brief, unit)
        others = _other_groups(model, result.differences, measure, scale.brief, unit)
    else:
        measure = result.ratio
        figures = estimate_phrase(measure, headline, model.spec.confidence)
        others = _other_groups(model, ratios, measure)
    names = [phrases.group_name(model.data, exposure, row.level) for row in (group, base)]
    against = scale.write(base.estimate) if scale.suffix == "%" else scale.brief(base.estimate)
    caveat = phrases.uncertainty_phrase(measure, headline.conf_low, headline.conf_high)
    return (
        f"{phrases.adjustment_phrase(model)}, the {quantity_of(scale.quantity, outcome)}"
        f"{scale.period} was {scale.write(group.estimate)} for {names[0]} against {against} for "
        f"{names[1]} ({figures}).{caveat}{others}"
    )


def _by_group(model: FittedModel, label: str, outcome: str) -> str:
    effects = headline_rows(model, units_of(model).scaled(model.exposure_effects))
    is_listed = not model.family.one_effect and len(effects) <= _MOST_LISTED
    ends = effects.loc[[effects.estimate.idxmin(), effects.estimate.idxmax()]].drop_duplicates()
    write, groups = effect_format(model.measure, *ends.estimate), []
    named = _named_groups(model)
    for row in (effects if is_listed else ends).itertuples():
        within = mid_sentence(row.within) if model.family.one_effect else row.within
        figures = numbers.interval(row.estimate, row.conf_low, row.conf_high, write)
        is_timed = model.spec.varies_with_time(model.spec.exposure)
        within = named.get(row.within, within if is_timed else f"for {within}")
        groups.append(f"{figures} {within}")
    spread = f"was {listed(groups)}"
    if len(groups) > 1 and not is_listed:
        spread = f"ranged from {groups[0]} to {groups[1]}"
    compared, exposure = f"{label} ({effects.comparison.iloc[0]})", model.spec.predictors[0]
    variable = model.design.variables[exposure]
    if isinstance(variable, Category) and len(variable.others) == 1:
        levels = (variable.others[0], variable.reference)
        compared = " against ".join(phrases.group_name(model.data, exposure, x) for x in levels)
    return (
        f"{phrases.adjustment_phrase(model)}, the {model.measure.name} of {outcome} for {compared} "
        f"{spread}{units_of(model).suffix}."
    )


def _named_groups(model: FittedModel) -> dict[str, str]:
    """The words for each group of the modifiers, by its name in the table of effects."""
    data = model.data
    return {
        setting_text(data, setting): " and ".join(
            phrases.group_phrase(data, column, value_text(data, column, value))
            for column, value in setting.items()
        )
        for setting in modifier_settings(model, model.spec.predictors[0])
    }
