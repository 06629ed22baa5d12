"""The words for a model's outcome, groups and scales, shared by every sentence about it."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import product
from typing import Any

from epidash.core.wording import listed, quoted
from epidash.datasets.columns import (
    as_levels,
    column_kind,
    is_yes,
    is_yes_no,
    is_zero_one,
)
from epidash.datasets.dataset import Dataset, cached_per_dataset
from epidash.datasets.describe.endings import other_levels
from epidash.datasets.describe.rows import VisitRows
from epidash.datasets.level_order import means_unknown
from epidash.models.design.variables import Category
from epidash.models.measures import Measure
from epidash.models.postestimation.recorded import counts_spells_as_people
from epidash.models.question.described import has_spells
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec, StudyDesign
from epidash.present import grammar, numbers
from epidash.present.effect_charts import effect_format
from epidash.present.text import capitalised, with_detail

DESIGN_NAMES: dict[StudyDesign, str] = {
    "cohort": "Cohort or outbreak",
    "trial": "Randomised trial",
    "cross_sectional": "Cross-sectional survey",
    "case_control": "Case-control study",
}
MEAN_COUNT = "mean count"
EITHER_DIRECTION = " The data are compatible with a difference in either direction."

_DEGREES = ("heavy", "high", "light", "low", "medium", "mild", "moderate", "normal", "severe")
_AMOUNTS = ("none", "one", "two", "three", "four", "five")


def noun(data: Dataset, column: str) -> str:
    """What a sentence calls the column: `BMI`, `smoking` for `smoker`, `sex` for `male`."""
    label = data.label(column)
    text, worded = grammar.plain(label), grammar.wording(label).noun
    if worded == text or not _holds_yes_and_no(data, column):
        return grammar.single_noun(label) or text
    return "sex" if worded in ("being male", "being female") else worded


def event_phrase(data: Dataset, column: str, event: str | None) -> str:
    """`death`, but `“status = 1”` where the column's name does not say what counts."""
    label = data.label(column)
    if event is None:
        return noun(data, column)
    if event.casefold() == label.casefold():
        return grammar.wording(label).noun
    is_attribute = grammar.names_attribute(label)
    if is_yes(event) and not is_attribute and (event != "1" or _holds_yes_and_no(data, column)):
        return grammar.wording(label).noun
    if is_attribute and _is_words(event) and not is_yes_no([event]):
        return grammar.wording(event).noun
    if not grammar.is_raw(label):
        return f"{grammar.plain(label)} being {event if event[0].isdigit() else quoted(event)}"
    if (
        label.casefold() in ("outcome", "event")
        and is_yes(event)
        and _holds_yes_and_no(data, column)
    ):
        return f"the {label.casefold()}"
    return quoted(f"{label} = {event}")


def group_name(data: Dataset, column: str, level: str) -> str:
    """`Type A` speaks for itself; `Yes` and `50` need their column."""
    label = data.label(column)
    if means_yes_or_no(data, column, level):
        worded = grammar.wording(label)
        return worded.yes if is_yes(level) else worded.no
    if level.casefold() in ("male", "female"):
        return f"{level.casefold()}s"
    if level.casefold() == "none":
        return f"those with no {noun(data, column)}"
    if level.casefold() in _DEGREES or level.split(" ")[0].casefold() in _AMOUNTS:
        return f"those with {level.casefold()} {noun(data, column)}"
    if not speaks_for_itself(data, column, level):
        return f"{grammar.plain(label)} {level}"
    return f"those who were {grammar.plain(level)}" if grammar.is_state(level) else level


def group_phrase(data: Dataset, column: str, value: str) -> str:
    """`among those with diabetes`, `where age group is 35-44`."""
    if means_yes_or_no(data, column, value):
        return f"among {group_name(data, column, value)}"
    return f"where {noun(data, column)} is {value}"


def speaks_for_itself(data: Dataset, column: str, level: str) -> bool:
    return _is_words(level) and not means_yes_or_no(data, column, level)


def means_yes_or_no(data: Dataset, column: str, level: str) -> bool:
    """An N means no only beside a Y, and a 0 only beside a 1 in a column such as `smoker`."""
    if not is_yes_no([level]) or (level.isdigit() and grammar.names_attribute(data.label(column))):
        return False
    return len(level) > 1 or _holds_yes_and_no(data, column)


def _is_words(level: str) -> bool:
    return level[:1].isalpha() and len(level) > 1 and level.split()[0].casefold() not in _AMOUNTS


@cached_per_dataset
def _holds_yes_and_no(data: Dataset, column: str) -> bool:
    if (values := data.frame.get(column)) is None:  # A question may outlive one of its columns.
        return False
    if column_kind(values) == "number":
        return is_zero_one(values.to_numpy(float, na_value=math.nan))
    levels = [level for level in as_levels(values).categories if not means_unknown(level)]
    return is_yes_no(levels)


def outcome_phrase(model: FittedModel) -> str:
    outcome = event_phrase(model.data, model.spec.outcome, model.sample.event)
    return f"a higher level of {outcome}" if model.family.outcome == "ordinal" else outcome


def quantity_name(model: FittedModel, measure: Measure) -> str:
    """What a measure compares. Without person-time, a rate is a mean."""
    is_mean = measure.quantity == "rate" and model.spec.time is None
    return MEAN_COUNT if is_mean else measure.quantity


def coefficient_names(model: FittedModel, bracketed: bool = False) -> list[str]:
    """One for each column of the design: `Intercept`, `Age`, `(Smoking = Yes) × Age`."""

    def names(column: str, is_alone: bool) -> list[str]:
        variable, label = model.design.variables[column], model.data.label(column)
        if not isinstance(variable, Category):
            return variable.names(label)
        return [("{} = {}" if is_alone else "({} = {})").format(label, v) for v in variable.others]

    parts = (
        [names(column, len(term) == 1 and not bracketed) for column in term]
        for term in model.design.terms
    )
    products = [" × ".join(pair) for each in parts for pair in product(*each)]
    return ["Intercept", *products] if model.design.intercept else products


def plural(measure: Measure) -> str:
    """`odds ratios`, but `ratios of geometric means`."""
    return re.sub(r"(ratio|difference)\b", r"\1s", measure.name)


def labels(model: FittedModel, columns: Iterable[str], most: int = 6) -> str:
    """`age, sex and BMI`."""
    return listed([noun(model.data, column) for column in columns], most)


def adjusted_for(model: FittedModel) -> list[str]:
    """The labels of what is held equal."""
    variables = (model.propensity or model).design.variables
    columns = [column for column in variables if column != model.spec.exposure]
    strata = [] if model.spec.strata is None else [model.spec.strata]
    return [noun(model.data, column) for column in dict.fromkeys([*columns, *strata])]


def adjustment_phrase(model: FittedModel) -> str:
    names = adjusted_for(model)
    if model.propensity:
        within = f" and stratifying by {names.pop()}" if model.spec.strata else ""
        return f"After weighting on {listed(names) or 'the strata'}{within}"
    if not model.family.matched:
        return f"After adjusting for {listed(names)}" if names else "With no adjustment"
    further = f" and after adjusting for {listed(names[:-1])}" if len(names) > 1 else ""
    return f"Within matched sets{further}"


def estimate_kind(model: FittedModel) -> str:
    if model.propensity:
        return "Weighted"
    return "Adjusted" if adjusted_for(model) else "Crude"


def row_name(model: FittedModel) -> str:
    """What `n_used` counts."""
    if has_spells(model.data):
        return "People" if counts_spells_as_people(model) else "Spells"
    if model.spec.visit is not None or isinstance(model.data.rows, VisitRows):
        return "Measurements"
    return "Rows" if model.family.outcome == "count" or model.spec.correlation else "People"


def question_phrase(data: Dataset, spec: ModelSpec) -> str:
    # Where follow-up ends in several ways, the column's name does not say which is studied.
    is_timed = spec.time is not None and spec.outcome in data.frame
    event = spec.event if is_timed and other_levels(data, spec.outcome, spec.event) else None
    outcome = capitalised(event_phrase(data, spec.outcome, event))
    labels = [noun(data, column) for column in spec.covariates]
    if spec.exposure is None:
        return f"{outcome}, predicted from {listed(labels, 4)}" if labels else outcome
    how = "weighted on" if spec.propensity else "adjusted for"
    adjusted = f", {how} {listed(labels, 4)}" if labels else ""
    return f"{outcome} by {noun(data, spec.exposure)}{adjusted}"


def distinct_labels(data: Dataset, columns: Iterable[str]) -> dict[str, str]:
    """Charts and widgets merge equal labels, so those get their column's name too."""
    labels = {column: data.label(column) for column in columns}
    uses = Counter(labels.values())
    return {c: label if uses[label] == 1 else f"{label} ({c})" for c, label in labels.items()}


def axis_title(data: Dataset, column: str) -> str:
    return with_detail(data.label(column), data.unit(column))


def uncertainty_phrase(measure: Measure, low: float, high: float) -> str:
    """What to add when the interval does not settle the direction."""
    if math.isnan(low):
        return " The data cannot give a reliable interval, so treat this with caution."
    return EITHER_DIRECTION if low <= measure.null <= high else ""


def estimate_phrase(
    measure: Measure,
    row: Any,
    confidence: float,
    write: numbers.Format | None = None,
    unit: str = "",
) -> str:
    """`odds ratio 2.01, 95% CI 1.51 to 2.67`."""
    if math.isnan(row.estimate):
        return f"no finite {measure.name}"
    write = write or effect_format(measure, row.estimate, row.conf_low, row.conf_high)
    limits = numbers.limits(row.conf_low, row.conf_high, confidence, write)
    return f"{measure.name} {write(row.estimate)}{unit}, {limits}"


def quantity_of(quantity: str, outcome: str) -> str:
    if quantity == MEAN_COUNT and outcome.startswith(("number of ", "count of ")):
        quantity = "mean"
    link = " " if quantity.endswith("mean") else " to " if quantity == "time" else " of "
    return quantity + link + outcome
