"""The words for a model's outcome, groups and scales, shared by every sentence about it."""

import math
from dataclasses import dataclass

from epidash.datasets.columns import is_yes, is_yes_no
from epidash.datasets.dataset import Dataset
from epidash.models.families import Measure
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec, StudyDesign
from epidash.models.standardise import Standardised
from epidash.notices import listed
from epidash.present import numbers
from epidash.present.text import mid_sentence

DESIGN_NAMES: dict[StudyDesign, str] = {
    "cohort": "Cohort or outbreak",
    "trial": "Randomised trial",
    "cross_sectional": "Cross-sectional survey",
    "case_control": "Case-control study",
}


def outcome_phrase(model: FittedModel) -> str:
    label, event = mid_sentence(model.data.label(model.spec.outcome)), model.sample.event
    return label if event is None or is_yes(event) else f"{label} = {event}"


def group_name(data: Dataset, column: str, level: str) -> str:
    """`Type A` speaks for itself; `Yes` and `50` need their column."""
    label = mid_sentence(data.label(column))
    if level.isalpha() and is_yes_no([level]):
        return f"those {'with' if is_yes(level) else 'without'} {label}"
    return level if level[:1].isalpha() and len(level) > 1 else f"{label} = {level}"


def adjusted_for(model: FittedModel) -> list[str]:
    """The labels of what is held equal."""
    columns = [column for column in model.design.variables if column != model.spec.exposure]
    strata = [] if model.spec.strata is None else [model.spec.strata]
    return [mid_sentence(model.data.label(column)) for column in [*columns, *strata]]


def adjustment_phrase(model: FittedModel) -> str:
    labels = adjusted_for(model)
    return f"After adjusting for {listed(labels)}" if labels else "With no adjustment"


def question_phrase(data: Dataset, spec: ModelSpec) -> str:
    outcome, labels = (
        data.label(spec.outcome),
        [mid_sentence(data.label(c)) for c in spec.covariates],
    )
    if spec.exposure is None:
        return f"{outcome}, predicted from {listed(labels, 4)}" if labels else outcome
    adjusted = f", adjusted for {listed(labels, 4)}" if labels else ""
    return f"{outcome} by {mid_sentence(data.label(spec.exposure))}{adjusted}"


def axis_title(data: Dataset, column: str) -> str:
    return (
        f"{data.label(column)} ({data.unit(column)})" if data.unit(column) else data.label(column)
    )


def uncertainty_phrase(measure: Measure, low: float, high: float) -> str:
    """What to add when the interval does not settle the direction."""
    if math.isnan(low):
        return " The data cannot give a reliable interval, so treat this with caution."
    if low <= measure.null <= high:
        return " The data are compatible with a difference in either direction."
    return ""


@dataclass(frozen=True)
class AbsoluteScale:
    """How one model's standardised outcomes and their differences are written."""

    quantity: str
    factor: float
    suffix: str
    difference_suffix: str
    period: str = ""

    def bare(self, value: float) -> str:
        return numbers.number(value * self.factor)

    def brief(self, value: float) -> str:
        return numbers.brief(value * self.factor)

    def write(self, value: float) -> str:
        return numbers.NOT_ESTIMABLE if math.isnan(value) else self.brief(value) + self.suffix


def absolute_scale(model: FittedModel, result: Standardised) -> AbsoluteScale:
    data, spec, quantity = model.data, model.spec, result.difference.quantity
    if model.family.outcome == "continuous":
        unit = f" {data.unit(spec.outcome)}".rstrip()
        return AbsoluteScale(quantity, 1, unit, unit)
    if model.family.outcome == "count":
        base = numbers.rate_base(result.outcomes.estimate.min())
        unit = "rows" if spec.time is None else data.unit(spec.time) or "units of person-time"
        per = (
            f" per {base:,} {unit}"
            if base > 1
            else f" per {unit.replace('units', 'unit').removesuffix('s')}"
        )
        return AbsoluteScale(quantity, base, per, per)
    period = ""
    if result.horizon is not None:
        unit = data.unit(spec.roles["time"])
        period = f" by {result.horizon:,g} {unit}" if unit else f" by time {result.horizon:,g}"
    return AbsoluteScale(quantity, 100, "%", " percentage points", period)
