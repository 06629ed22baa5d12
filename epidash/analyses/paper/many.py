"""Many exposures or many outcomes, each in a model of its own with the same adjustment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Literal

import numpy as np
import pandas as pd

from epidash.analyses.explore.significance import holm
from epidash.analyses.paper.lines import Line, counts_for, estimates_for, fewest_behind, lines_of
from epidash.analyses.paper.variants import as_shown, exposure_of, with_codes_as_categories
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.progress import tracked
from epidash.core.threads import in_parallel
from epidash.core.wording import quoted
from epidash.datasets.columns import is_yes
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.kinds import KIND_NAMES, kind_of
from epidash.datasets.describe.questions import require_answered
from epidash.models.design.variables import Continuous
from epidash.models.families.registry import family_named
from epidash.models.fit import fit
from epidash.models.postestimation.effects import Comparison
from epidash.models.postestimation.exposure import outcome_sd
from epidash.models.postestimation.term_tests import joint_test
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.present import numbers
from epidash.present.workbench import Workbench

MOST_COLUMNS = 500
_USUAL_WIDTH = 12
Correction = Literal["none", "holm", "fdr"]
Varied = Literal["exposure", "outcome"]


@dataclass(frozen=True, eq=False)
class Association:
    """What is kept of one column's model."""

    column: str
    lines: list[Line]
    figures: pd.DataFrame
    """FIGURES and COUNTS for each line."""
    p_value: float
    """That the exposure has no effect at all."""
    event: str | None
    fewest: float
    is_withheld: bool
    warnings: tuple[Notice, ...]


@dataclass(frozen=True)
class Failure:
    column: str
    reason: str


def many_exposures(
    bench: Workbench, spec: ModelSpec, columns: Sequence[str], per_sd: bool = False
) -> list[Association | Failure]:
    """Each column takes the exposure's place, and is not adjusted for itself."""
    if spec.exposure and spec.modifiers(spec.exposure):
        raise InputError(
            "The question has an interaction with its own exposure, which other exposures cannot "
            "share. Remove the interaction to compare many exposures.",
            code="unsupported",
        )

    def question(column: str) -> ModelSpec:
        own = with_codes_as_categories(bench.data, spec, [column])
        if (kind := kind_of(bench.data, column)) in ("identifier", "text"):
            raise InputError(f"Its kind is {quoted(KIND_NAMES[kind])}, so it is no exposure.")
        others = [each for each in spec.covariates if each != column]
        own = own.replace(exposure=column, covariates=others)
        return own if others else own.without("propensity")

    return _each(bench, columns, question, "Exposure", per_sd)


def many_outcomes(
    bench: Workbench,
    spec: ModelSpec,
    columns: Sequence[str],
    times: Mapping[str, str],
    per_sd: bool = False,
) -> list[Association | Failure]:
    """`times` gives the follow-up time of each outcome but the question's own."""
    exposure_of(spec)
    if spec.design == "case_control" or family_named(spec.family).matched:
        raise InputError(
            "People in a case-control study were chosen for one outcome, so other outcomes would "
            "be biased.",
            code="unsupported",
        )

    def question(column: str) -> ModelSpec:
        if column == spec.outcome:
            return spec
        if needs_own_time(spec) and column not in times:
            raise InputError("Choose the column that holds the time to this outcome.")
        # Levels belong to the question's own outcome; other columns can compete with any.
        competing = [c for c in spec.competing if c in bench.data.frame and c != column]
        is_any_yes = spec.event is None or (is_yes(spec.event) and spec.time is None)
        return spec.without("order").replace(
            outcome=column,
            event=None if is_any_yes else spec.event,
            time=times.get(column, spec.time) if spec.time else None,
            competing=competing,
        )

    return _each(bench, columns, question, "Outcome", per_sd)


def needs_own_time(spec: ModelSpec) -> bool:
    """Follow-up ends at the event, so another event has another time."""
    is_first_event = family_named(spec.family).outcome == "survival" or spec.event is not None
    return spec.time is not None and is_first_event


def corrected(p_values: Floats, correction: Correction) -> Floats:
    """Tests that could not be made stay NaN, and do not count."""
    if correction != "fdr":
        return holm(p_values) if correction == "holm" else p_values
    from scipy.stats import false_discovery_control

    made, adjusted = ~np.isnan(p_values), p_values.copy()
    adjusted[made] = false_discovery_control(p_values[made])
    return adjusted


def _each(
    bench: Workbench,
    columns: Sequence[str],
    question: Callable[[str], ModelSpec],
    what: str,
    per_sd: bool,
) -> list[Association | Failure]:
    if not columns:
        raise InputError(f"Choose the {what.lower()}s to compare.", code="no_question")
    if len(columns) > MOST_COLUMNS:
        raise InputError(f"Choose at most {MOST_COLUMNS} columns, and not {len(columns):,}.")

    def attempt(column: str) -> Association | Failure:
        try:
            return _association(bench, _answered(bench.data, question(column)), column, per_sd)
        except InputError as error:
            return Failure(column, str(error))

    cells = len(bench.data.frame) * _USUAL_WIDTH
    return list(in_parallel(attempt, tracked(list(dict.fromkeys(columns)), what), cells))


def _answered(data: Dataset, spec: ModelSpec) -> FittedModel:
    """Not through the Workbench, where so many models would push out the user's own."""
    model = fit(data, spec)
    if not data.from_frame:
        require_answered(model.notices)
    return model


def _association(bench: Workbench, model: FittedModel, column: str, per_sd: bool) -> Association:
    exposure = model.spec.predictors[0]
    lines, variable = lines_of(model, exposure), model.design.variables[exposure]
    if per_sd and isinstance(variable, Continuous) and variable.shape == "linear":
        values = model.sample.predictors[exposure]
        sd = outcome_sd(replace(model.sample, outcome=values))
        step = Comparison(f"per SD of {numbers.brief(sd)}", variable.typical + sd, variable.typical)
        lines = [line._replace(comparison=step) for line in lines]
    shown = as_shown(bench, model)
    figures = estimates_for(shown or model, lines)
    compared = figures.p_value[[not line.is_reference for line in lines]]
    p_value = nan
    if len(compared) == 1:
        p_value = compared.iloc[0]
    elif compared.notna().all():
        terms = [term for term in (shown or model).design.terms if exposure in term]
        p_value = joint_test(shown or model, terms).p_value
    return Association(
        column,
        lines,
        figures.join(counts_for(model, lines)),
        float(p_value),
        model.sample.event,
        fewest_behind(model, exposure),
        shown is None,
        tuple(notice for notice in model.notices if notice.level != "info"),
    )
