"""Refuse a question that cannot be answered as asked, before any fitting."""

import numpy as np
import pandas as pd

from epidash.core.errors import InputError
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe import guess
from epidash.datasets.describe.rows import SurveyRows, VisitRows
from epidash.models.families.registry import Family
from epidash.models.sample.outcomes import EVENT_KINDS
from epidash.models.sample.record import Sample
from epidash.models.spec import ROLE_NAMES, SETTING_NAMES, ModelSpec

_GLANCE = 2_000
CLASHES = {
    "survey": ("trials", "frequency", "weights", "cluster", "correlation"),
    "imputation": ("trials", "frequency", "correlation", "visit", "periods", "time_varying"),
    "propensity": ("weights", "correlation", "visit"),
}
"""The fields of a question that cannot go with each."""


def check_spec(data: Dataset, spec: ModelSpec, family: Family) -> None:
    described = (spec.categorical, spec.reference, spec.units, spec.shapes, spec.knots)
    for column in {c for names in (*described, spec.time_varying) for c in names} - set(
        data.frame.columns
    ):
        data.column(column)  # A misspelt name would otherwise be ignored in silence.
    stated = {
        field: name for field, name in (ROLE_NAMES | SETTING_NAMES).items() if getattr(spec, field)
    }
    if unused := [field for field in stated if not family.supports(field)]:
        names = listed([stated[field] for field in unused])
        raise _unsupported(
            f"{family.title} has no use for {names}. Do without, or choose another model.",
            *unused,
        )
    for role in family.required - spec.roles.keys():
        needed = "the matched sets" if family.matched else ROLE_NAMES[role]
        raise InputError(f"{family.title} needs a column for {needed}. Choose one.")
    if spec.entry is not None and spec.time is None:
        raise _unsupported(
            "The entry time needs the time at which each person left. Choose that, or remove the "
            "entry time.",
            "entry",
        )
    if spec.periods and spec.exposure is None:
        raise _unsupported(
            "Periods of follow-up divide the exposure's effect. Choose an exposure.", "periods"
        )
    if spec.periods and spec.exposure in spec.time_varying:
        raise _unsupported(
            "The exposure has both periods of follow-up and a hazard ratio that changes smoothly "
            "with time. Remove one of the two choices.",
            "periods",
        )
    _check_repeated_measures(spec)
    _check_combinations(data, spec, family)
    if spec.errors is not None and spec.errors not in family.errors:
        raise _unsupported(
            f"{family.title} does not offer {spec.errors} standard errors.", "errors"
        )
    if spec.cluster is not None and spec.errors not in (None, "robust"):
        raise _unsupported(
            "A cluster needs robust standard errors. Remove one of the two choices.", "errors"
        )
    if spec.event is not None and (family.outcome not in EVENT_KINDS or spec.trials is not None):
        raise _unsupported("The outcome is not yes or no here, so it has no event level.")
    if family.needs_risks and spec.design == "case_control":
        raise _unsupported(
            "A case-control study fixes the share of cases, so it cannot give "
            + (
                "cumulative odds. Use multinomial regression."
                if family.outcome == "ordinal"
                else f"a {family.measure.name}. Use logistic regression, which gives an odds ratio."
            )
        )
    if not (family.intercept or spec.predictors):
        message = f"{family.title} needs an exposure or a covariate. Choose one."
        raise InputError(message, code="no_question")
    _check_one_role_each(data, spec)
    _check_interactions(data, spec)


def _unsupported(message: str, *settings: str) -> InputError:
    return InputError(message, code="unsupported", settings=settings)


def _check_repeated_measures(spec: ModelSpec) -> None:
    if spec.cluster is None and (spec.correlation or spec.visit):
        raise InputError(
            "Repeated measures need the column that names the person or cluster. Choose one."
        )
    if spec.correlation == "ar1" and spec.visit is None:
        raise InputError("An AR(1) correlation needs the column that holds the visit. Choose one.")
    for role in ("frequency", "trials", "weights"):
        if spec.correlation and role in spec.roles:
            raise _unsupported(
                f"A working correlation needs one row for each measurement, so it cannot go with "
                f"{ROLE_NAMES[role]}. Remove one of the two choices.",
                "correlation",
            )


def _check_combinations(data: Dataset, spec: ModelSpec, family: Family) -> None:
    is_survey, names = isinstance(data.rows, SurveyRows), ROLE_NAMES | SETTING_NAMES
    if is_survey and not family.supports("survey"):
        raise _unsupported(
            f"{family.title} cannot allow for a survey's design. Choose another model."
        )
    if spec.imputation and _has_visits(data, spec):
        raise _unsupported(
            "Each row is one visit of a person, and imputation would take each for a separate "
            "person. Use the complete rows.",
            "imputation",
        )
    described = data.rows.columns if data.rows and not is_survey else ()
    present = {"survey": is_survey, "imputation": spec.imputation, "propensity": spec.propensity}
    for setting in (name for name, value in present.items() if value):
        name = names.get(setting, "a survey's design")
        if clashing := [field for field in CLASHES[setting] if getattr(spec, field)]:
            others = listed([names[field] for field in clashing])
            message = f"A model with {name} cannot also have {others}."
            # What follows from the description would come straight back if it were removed.
            if any(getattr(spec, field) in described for field in clashing):
                raise _unsupported(f"{message} That follows from what one row is.", setting)
            raise _unsupported(message, *clashing)
        if setting != "imputation" and spec.errors not in (None, "robust"):
            raise _unsupported(f"A model with {name} needs robust standard errors.", "errors")


def _has_visits(data: Dataset, spec: ModelSpec) -> bool:
    """A question may name the person as its cluster, with no description of the rows."""
    if isinstance(data.rows, VisitRows):
        return data.rows.stop is None and spec.entry is None
    repeats = spec.cluster and not (data.rows or spec.entry) and guess.repeated_ids(data)
    return bool(repeats and repeats.column == spec.cluster)


def _check_one_role_each(data: Dataset, spec: ModelSpec) -> None:
    # A cluster or a visit may well be a covariate too, and so may strata that modify an effect.
    shared = {"cluster", "visit"} | ({"strata"} if spec.strata in spec.covariates else set())
    uses = [(c, ROLE_NAMES[role]) for role, c in spec.roles.items() if role not in shared]
    uses += [(c, "a covariate") for c in spec.covariates]
    if spec.exposure is not None:
        uses.append((spec.exposure, "the exposure"))
    seen: dict[str, str] = {}
    for column, role in uses:
        if column in seen:
            raise InputError(
                f"{quoted(data.label(column))} is used twice: as {seen[column]} and as {role}. "
                "Give it one role.",
                code="two_roles",
                column=column,
            )
        seen[column] = role


def _check_interactions(data: Dataset, spec: ModelSpec) -> None:
    pairs = [frozenset(pair) for pair in spec.interactions]
    if len(set(pairs)) < len(pairs) or any(len(pair) == 1 for pair in pairs):
        raise InputError("Each interaction needs two different columns, and may be listed once.")
    for column in {column for pair in pairs for column in pair} - set(spec.predictors):
        raise InputError(
            f"{quoted(data.label(column))} is in an interaction but not in the model. "
            "Add it as a covariate.",
            column=column,
        )


def check_no_leak(data: Dataset, spec: ModelSpec, sample: Sample) -> None:
    """Refuse a covariate from which a yes/no outcome can be read off."""
    glance = sample.take(slice(None, None, max(1, len(sample) // _GLANCE)))
    if sample.outcome.max() > 1 or sample.outcome.min() == 1:
        return
    for column in spec.covariates:
        if _determines(glance, column) and _determines(sample, column):
            raise InputError(
                f"{quoted(data.label(column))} determines {quoted(data.label(spec.outcome))}: "
                "knowing it tells exactly who had the event (complete separation). It is probably "
                "the outcome in another form, or a consequence of it. Leave it out.",
                code="determines_outcome",
                column=column,
            )


def _determines(sample: Sample, column: str) -> bool:
    values, has_event = sample.predictors[column], sample.outcome == 1
    if isinstance(values, pd.Categorical):
        return not np.isin(values.codes[has_event], values.codes[~has_event]).any()
    cases, others = values[has_event], values[~has_event]
    if not (cases.size and others.size):
        return True
    return bool(cases.min() > others.max() or cases.max() < others.min())
