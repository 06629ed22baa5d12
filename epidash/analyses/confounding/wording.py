"""How confounding is put into words."""

import math

from epidash.analyses.confounding.assessment import Adjustment, Confounding
from epidash.analyses.confounding.balance import Balance
from epidash.core.notices import Notice
from epidash.core.wording import quoted
from epidash.datasets.columns import is_yes
from epidash.models.measures import Measure, risk_measures
from epidash.models.postestimation.events import split_levels
from epidash.models.postestimation.exposure import Role, contrast_at, is_collapsible
from epidash.models.result import FittedModel
from epidash.present import numbers, phrases, policy
from epidash.present.effect_charts import effect_format
from epidash.present.numbers import signed_percent
from epidash.present.phrases import labels
from epidash.present.text import capitalised, with_detail
from epidash.present.units import Units

ROLE_NAMES: dict[Role, str] = {
    "confounder": "Confounder",
    "mediator": "Mediator",
    "consequence": "Consequence of the outcome",
}
SPLIT_AT_MEDIAN = " The exposure was split at its median."
_MOST_NAMED = 2
_NO_DIRECTION = 0.05
_WHAT_IT_DID = {
    "little": "made little difference",
    "weakened": "weakened the association",
    "strengthened": "strengthened the association",
    "reversed": "reversed the direction",
    "moved": "moved the estimate away from no difference",
}


def exposure_phrase(model: FittedModel, comparison: str, within: str) -> str:
    """`behaviour (Type A vs Type B)`; a plain yes against no needs no comparison."""
    first, _, second = comparison.partition(" vs ")
    levels_say_nothing = (
        phrases.means_yes_or_no(model.data, model.spec.predictors[0], level)
        for level in (first, second)
    )
    is_plain = is_yes(first) and all(levels_say_nothing)
    details = "; ".join(filter(None, ["" if is_plain else comparison, within]))
    return with_detail(labels(model, model.spec.predictors[:1]), details)


def judged_name(model: FittedModel, result: Adjustment) -> str:
    if not result.standardised:
        return result.measure.name
    return f"standardised {risk_measures(model.spec.design, model.spec.event_is_good)[0].name}"


def levels_method(model: FittedModel, contrast: int) -> str:
    """How an outcome with several levels gives one risk; empty for any other outcome."""
    if not model.sample.levels:
        return ""
    name = split_levels(model, contrast_at(model, contrast).equation).name
    if model.family.one_effect:
        return f" The event is {name}, which cuts the outcome's levels nearest their median."
    return f" The event is {name}, among those with either."


def is_next_to_one(measure: Measure, estimate: float) -> bool:
    """Such a ratio has no direction, so crossing 1 from there, or to there, is no reversal."""
    return measure.is_ratio and abs(estimate - 1) < _NO_DIRECTION


def verdicts_of(result: Adjustment) -> list[str]:
    verdicts = result.verdicts
    for place, row in enumerate(result.effects.itertuples()):
        if verdicts[place] == "reversed":
            if is_next_to_one(result.measure, row.crude_judged):
                verdicts[place] = "moved"
            elif is_next_to_one(result.measure, row.adjusted_judged):
                verdicts[place] = "weakened"
    return verdicts


def verdict_sentence(model: FittedModel, result: Adjustment, contrast: int, units: Units) -> str:
    """The verdict on the chosen comparison, and on any other whose verdict differs."""
    own, verdicts = _own_verdict(model, result, contrast, units), verdicts_of(result)
    contrast %= len(verdicts)
    others = [i for i, v in enumerate(verdicts) if i != contrast and v != "unknown"]
    if not others or not result.covariates:
        return own
    unlike = [place for place in others if verdicts[place] != verdicts[contrast]]
    if not unlike:
        return f"{own} The same holds for the other comparison{'s' if len(others) > 1 else ''}."

    def change(place: int) -> str:
        row = result.effects.iloc[place]
        crude, adjusted = row.crude * units.factor, row.adjusted * units.factor
        write = effect_format(result.measure, crude, adjusted)
        name = with_detail(row.comparison, row.within)
        return (
            f"{_WHAT_IT_DID[verdicts[place]]} for {name}, from {write(crude)} to {write(adjusted)}"
        )

    rest = " The chart shows the other comparisons." if len(unlike) > _MOST_NAMED else ""
    named = "; and ".join(map(change, unlike[:_MOST_NAMED]))
    return f"What adjustment did depends on the comparison: it {named}. {own}{rest}"


def _own_verdict(model: FittedModel, result: Adjustment, contrast: int, units: Units) -> str:
    row, verdict = result.effects.iloc[contrast], verdicts_of(result)[contrast]
    measure, covariates = result.measure, result.covariates
    subject = f"the {measure.name} for {exposure_phrase(model, row.comparison, row.within)}"
    if verdict == "unknown":
        which = "crude" if math.isnan(row.crude_judged) else "adjusted"
        return (
            f"The data cannot give the {which} figure for {subject}, so the change cannot be "
            "judged. The strata below show where the data are thin."
        )
    crude, adjusted = row.crude * units.factor, row.adjusted * units.factor
    write = effect_format(measure, crude, adjusted)
    if not covariates:
        further = " else" if phrases.adjusted_for(model) else ""
        return (
            f"Nothing{further} is adjusted for: {subject} is {write(crude)}{units.suffix}. Add "
            "covariates on the Fit page, or stratify below, to see whether it holds."
        )
    caveat = phrases.uncertainty_phrase(measure, row.adjusted_low, row.adjusted_high)
    by_confounding = row.marginal / row.crude - 1
    if verdict == "little" and abs(by_confounding) >= result.threshold:
        return (
            f"Adjusting for {labels(model, covariates)} matters for the {measure.name}, but less "
            f"for the {judged_name(model, result)}. {capitalised(subject)} went from "
            f"{write(crude)} to {write(adjusted)}: {signed_percent(by_confounding)} from "
            f"confounding, and {signed_percent(row.non_collapsibility)} from "
            "non-collapsibility. The "
            f"{judged_name(model, result)} moved by only {signed_percent(row.change)}: it moves "
            f"less, the more common the outcome is.{caveat}"
        )
    sentence = (
        f"Adjusting for {labels(model, covariates)} {_WHAT_IT_DID[verdict]}: {subject} went from "
        f"{write(crude)} to {write(adjusted)}{units.suffix}."
    )
    if verdict == "little" and abs(row.estimate_change) >= result.threshold:
        is_artefact = abs(math.log1p(row.non_collapsibility)) > abs(math.log1p(by_confounding))
        why = "Most of that is not confounding" if is_artefact else "The verdict goes by risks"
        sentence += (
            f" {why}: the {judged_name(model, result)} moved by only {signed_percent(row.change)}."
        )
    if verdict == "strengthened" and not (result.standardised or is_collapsible(measure)):
        sentence += " Some of that may not be confounding."
    return sentence + caveat


def group_names(model: FittedModel, groups: tuple[str, str], is_split: bool) -> list[str]:
    exposure = model.spec.predictors[0]
    if is_split:
        return [f"{phrases.noun(model.data, exposure)} {band}" for band in groups]
    return [phrases.group_name(model.data, exposure, level) for level in groups]


def imbalance_sentence(model: FittedModel, found: Balance, column: str) -> str:
    row, label = found.widest.loc[column], phrases.noun(model.data, column)
    exposed, unexposed = group_names(model, found.groups, found.is_split)
    among = " among the controls" if found.among_controls else ""
    if policy.in_force():
        return f"{capitalised(exposed)} and {unexposed} differ in {label}{among}."
    if model.pooling:
        among += " in the first imputation"
    if not row.level:
        unit = f" {model.data.unit(column)}".rstrip()
        first, second = numbers.number(row.exposed) + unit, numbers.number(row.unexposed)
        return f"Mean {label}{among} was {first} for {exposed} against {second} for {unexposed}."
    level = quoted(row.level) + (" or above" if row.upwards else "")
    is_rate = model.family.outcome == "count" and model.spec.time is not None
    return (
        f"The share{' of person-time' if is_rate else ''}{among} with {label} {level} "
        f"was {numbers.percent(row.exposed)} for {exposed} against "
        f"{numbers.percent(row.unexposed)} for {unexposed}."
    )


def change_sentence(model: FittedModel, result: Confounding, contrast: int) -> str:
    joint, movers = result.effects.change.iloc[contrast], result.confounders(contrast)
    name, limit = judged_name(model, result), f"{100 * result.threshold:g}%"
    if math.isnan(joint):
        return "The joint change cannot be estimated."
    total = signed_percent(joint)
    if result.changes.covariate.nunique() == 1:
        side = "passes" if movers else "is under"
        return f"The one covariate moves the {name} by {total}, which {side} {limit}."
    if movers:
        verb = "moves" if len(movers) == 1 else "each move"
        return (
            f"Of the covariates, {labels(model, movers)} {verb} the {name} by {limit} or more. "
            f"All together move it by {total}."
        )
    if abs(joint) >= result.threshold:
        return (
            f"No single covariate moves the {name} by {limit}, but together they move it by "
            f"{total}. Dropping them one at a time would lose that."
        )
    return f"No covariate moves the {name} by {limit}, and together they move it by {total}."


def role_notice(model: FittedModel, column: str, role: Role) -> Notice:
    """Why a mediator or a consequence of the outcome is not to be adjusted for."""
    name, exposure = quoted(model.data.label(column)), labels(model, model.spec.predictors[:1])
    if role == "mediator":
        reason = (
            f"{name} is marked as a mediator, a step on the way from {exposure} to the "
            "outcome. Adjusting for it would hide the part of the effect that runs through it."
        )
    else:
        reason = (
            f"{name} is marked as a consequence of the outcome. Adjusting for it can create "
            "an association where there is none, or hide a real one."
        )
    if column in model.spec.covariates:
        message = f"{reason} It is still adjusted for: remove it on the Fit page."
        return Notice(code="still_adjusted", level="warning", column=column, message=message)
    return Notice(code=role, level="info", column=column, message=f"{reason} It is left out.")
