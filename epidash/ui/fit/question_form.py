"""The form in which the question is stated. A field that it does not draw stays as it was."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from epidash.core.errors import InputError
from epidash.core.notices import OpenQuestion
from epidash.datasets.dataset import Dataset
from epidash.models.families.registry import FAMILIES, Family
from epidash.models.question.described import as_described
from epidash.models.question.suggest import suggest_family
from epidash.models.sample.outcomes import OutcomeKind
from epidash.models.spec import ModelSpec
from epidash.present.phrases import DESIGN_NAMES
from epidash.present.setting_words import WHICH_ANSWERS_WHICH
from epidash.project.unused_settings import with_parked_settings
from epidash.ui import state, widgets
from epidash.ui.binding import setting
from epidash.ui.confounding.propensity import propensity_settings
from epidash.ui.display import paragraph
from epidash.ui.fit import role_form
from epidash.ui.fit.competing_form import competing_events
from epidash.ui.fit.imputation import imputation_settings
from epidash.ui.fit.outcome_form import Fields, outcome_fields, stated_kind
from epidash.ui.fit.question_state import mark_as_edited
from epidash.ui.fit.term_form import (
    code_questions,
    exposure_levels,
    has_term_options,
    reference_level,
    term_options,
    typed_numbers,
)
from epidash.ui.state import widget_key

_WAITING = "waiting for an answer"
_COLUMNS = {"outcome", "exposure", "covariates"}
_OF_THE_OUTCOME = {
    "event": None,
    "event_is_good": False,
    "order": (),
    "trials": None,
    "competing": (),
}


def question_form(data: Dataset, current: ModelSpec | None) -> ModelSpec:
    """Raises InputError, saying what to choose next, until there is enough for a question.

    A column with an open question cannot join it yet, so the choices wait in the form meanwhile.
    """
    stated = current.model_dump(mode="json", include=_COLUMNS) if current else {}
    waiting: Any = state.project().settings.get(_WAITING)
    chosen = dict(waiting["chosen"] if waiting and waiting["over"] == stated else stated)
    if chosen != stated:
        mark_as_edited()
    try:
        spec = _form(data, current, chosen)
    except OpenQuestion:
        if waiting or chosen != stated:
            state.update(state.project().with_setting(_WAITING, {"over": stated, "chosen": chosen}))
        raise
    if waiting:
        state.update(state.project().with_setting(_WAITING, None))
    return spec


def _form(data: Dataset, current: ModelSpec | None, chosen: Fields) -> ModelSpec:
    """The boxes for columns start from `chosen`, and write to it."""
    was: Fields = dict(current) if current else {}
    if current is not None:
        # A question made in Python may leave its person-time or denominator to the description.
        with suppress(InputError):
            described = as_described(data, current)
            was |= {"time": described.time, "trials": described.trials}
    design = widgets.choose_optional(
        "Study design",
        DESIGN_NAMES,
        was.get("design"),
        widget_key("design") if current else setting("explore", "design", None),
        placeholder="Choose the design",
        help="The design decides whether absolute risks can be given.",
    )
    rows_slot = st.container()
    usable = widgets.columns_of(data, "number", "category")
    outcome = chosen["outcome"] = widgets.choose_column(
        "Outcome",
        usable,
        chosen.get("outcome"),
        widget_key("outcome"),
        placeholder="What happened?",
    )
    if outcome is None:
        raise InputError("Choose the study design and the outcome to begin.", code="no_question")
    if current and outcome != current.outcome:
        was |= _as_last_modelled(current, outcome)
    kind, fields = outcome_fields(data, outcome, was)
    fields = _OF_THE_OUTCOME | fields | {"design": design, "outcome": outcome}
    competing, has_competing = competing_events(data, kind, fields, was)
    fields |= competing
    outcome_slot = st.container()
    is_matched = current is not None and FAMILIES[current.family].matched
    # Matching is asked about at once in a case-control study, and elsewhere when a model needs it.
    if is_matched or (kind == "binary" and design == "case_control" and not fields.get("time")):
        fields |= role_form.matched_sets(data, outcome, was)

    free = [c for c in usable if c not in (outcome, fields.get("time"), fields.get("trials"))]
    offered = _offered("exposure", [chosen["exposure"]] if chosen.get("exposure") else [], free)
    exposure = chosen["exposure"] = widgets.choose_column(
        "Exposure",
        free,
        next(iter(offered), None),
        widget_key("exposure", outcome, fields.get("time")),
        placeholder="None: predict the outcome",
    )
    reference_slot = st.container()
    others = [column for column in free if column != exposure]
    covariates = chosen["covariates"] = widgets.choose_columns(
        "Weight on" if was.get("propensity") else "Adjust for",
        others,
        _offered("covariates", chosen.get("covariates", ()), others),
        widget_key("covariates", outcome, exposure, fields.get("time"), fields.get("trials")),
        placeholder="Nothing",
        help="Confounders: things that come before the exposure and also affect the outcome.",
    )
    terms_slot = st.container()
    family = _choose_family(data, kind, fields, was, has_competing)
    if family.matched and "strata" not in fields:
        fields |= role_form.matched_sets(data, outcome, was)
    spec = _with_terms(data, current, exposure, covariates, fields | {"family": family.name})
    spec = spec.replace(**_scale_fields(family, spec))
    with terms_slot:
        spec = code_questions(data, spec, current)
        if "strata" not in fields:
            spec = role_form.with_role(data, spec, "strata")
    with reference_slot:
        spec = exposure_levels(data, spec)
    with outcome_slot:
        if family.outcome == "nominal":
            spec = reference_level("Reference outcome", data, spec, outcome)
        spec = role_form.with_role(data, spec, "entry")
    imputation_slot = st.container()
    with st.expander("Units, shapes and interactions", has_term_options(spec)):
        spec = term_options(data, spec)
    spec = as_described(data, role_form.row_options(data, spec, rows_slot))
    # Last, since their buttons restate the whole question.
    if spec.propensity:
        with terms_slot:
            spec = propensity_settings(spec)
    with imputation_slot:
        spec = imputation_settings(data, spec)
    return current if current and _essence(current) == _essence(spec) else spec


def _as_last_modelled(current: ModelSpec, outcome: str) -> Fields:
    """What belongs to an outcome waits for it while another is in the question."""
    project, own = state.project(), {"outcome", "family", *_OF_THE_OUTCOME}
    leaving = current.model_dump(mode="json", include=own)
    state.update(project.with_setting(f"outcome:{current.outcome}", leaving))
    last: Any = project.settings.get(f"outcome:{outcome}", {})
    return dict(last)


def _offered(role: str, chosen: Sequence[str], free: list[str]) -> list[str]:
    """A column that has been given another role returns to this one when it is free again."""
    project, name = state.project(), f"displaced:{role}"
    places: Any = project.settings.get(name, {})
    wanted = list(chosen)
    for column in (column for column in places if column not in chosen):
        wanted.insert(places[column] if role == "covariates" else len(wanted), column)
    displaced = {c: i for i, c in enumerate(wanted) if c not in free and c in project.data.frame}
    if displaced != places:
        state.update(project.with_setting(name, displaced))
    return [column for column in wanted if column in free]


def _with_terms(
    data: Dataset,
    current: ModelSpec | None,
    exposure: str | None,
    covariates: list[str],
    fields: Fields,
) -> ModelSpec:
    """A predictor's own settings leave with it, and come back with it."""
    spec = ModelSpec(**(dict(current) if current else {}) | fields).replace(exposure=exposure)
    spec = spec.adjusted_for(covariates)
    before = current.predictors if current else ()
    # What a selection left behind goes as soon as the user chooses other terms.
    if current and {current.outcome, *before} != {spec.outcome, *spec.predictors}:
        spec = spec.replace(complete_on=(), selected_from=())
    known = [column for column in spec.complete_on if column in data.frame]
    selected = [column for column in spec.selected_from if column in data.frame]
    spec = spec.replace(complete_on=known, selected_from=selected)
    spec = spec.within([*spec.predictors, *selected, spec.outcome])
    return with_parked_settings(state.project().parked, spec, set(spec.predictors) - set(before))


def _essence(spec: ModelSpec) -> ModelSpec:
    """Without the settings that change nothing, which the form has no way to state."""
    family, predictors = FAMILIES[spec.family], spec.predictors
    spec = spec.within([*predictors, *([spec.outcome] if family.outcome == "nominal" else [])])
    shapes = {column: shape for column, shape in spec.shapes.items() if shape != "linear"}
    units = {column: unit for column, unit in spec.units.items() if unit != 1}
    knots = {column: at for column, at in spec.knots.items() if at}
    return spec.replace(
        categorical=sorted(set(spec.categorical)), shapes=shapes, units=units, knots=knots
    )


def _choose_family(
    data: Dataset, kind: OutcomeKind, fields: Fields, was: Fields, has_competing: bool
) -> Family:
    has_time, is_matched = (fields.get(role) is not None for role in ("time", "strata"))
    suggestion = suggest_family(kind, fields["design"], has_time, is_matched, has_competing)
    names, before = list(suggestion.alternatives), None
    decisive = {"time", "trials", *fields.keys() & {"strata"}}
    if was and all(bool(was[name]) == bool(fields.get(name)) for name in decisive):
        before = was["family"]
        # A question keeps its family, even one that would not be suggested. It may be refused.
        is_same = was["outcome"] == fields["outcome"] and stated_kind(data, was) == kind
        if is_same and before not in names:
            names.append(before)
    titles = {name: FAMILIES[name].title for name in names}
    key = widget_key("family", fields["outcome"], *suggestion.alternatives)
    name = widgets.choose("Model", titles, before, key)
    reason = WHICH_ANSWERS_WHICH if has_competing and has_time else suggestion.reason
    paragraph(f"Suggested: {titles[suggestion.family]}. {reason}", "note")
    return FAMILIES[name]


def _scale_fields(family: Family, spec: ModelSpec) -> Fields:
    fields: Fields = {}
    if family.supports("log_outcome") or spec.log_outcome:
        fields["log_outcome"] = st.checkbox(
            "Use the outcome's logarithm",
            spec.log_outcome,
            widget_key("log_outcome"),
            help="For a skewed measurement. Effects become ratios of geometric means.",
        )
    if (family.supports("periods") and spec.exposure is not None) or spec.periods:
        fields["periods"] = typed_numbers(
            "Cut follow-up at these times",
            spec.periods,
            widget_key("periods"),
            placeholder="One hazard ratio throughout",
            help="With spaces between, such as 2 5. Each period gets its own hazard ratio.",
        )
    if family.supports("time_varying") or spec.time_varying:
        fields["time_varying"] = widgets.choose_columns(
            "Hazard ratio changes with time for",
            list(spec.predictors),
            spec.time_varying,
            widget_key("time_varying", *spec.predictors),
            placeholder="Nothing",
            help="Each gets a hazard ratio that follows a smooth curve over follow-up.",
        )
    return fields
