"""The Confounding page's controls, and those of its tabs that have their own."""

import streamlit as st

from epidash.analysis.e_value import risk_ratio_basis
from epidash.analysis.exposure import Role, exposure_contrasts
from epidash.analysis.stratified import default_strata
from epidash.models.result import FittedModel
from epidash.present.confounding_words import ROLE_NAMES
from epidash.present.findings.confounders import UnmeasuredConfounding
from epidash.present.findings.strata import Strata
from epidash.present.sentences import leading_row
from epidash.present.text import capitalised
from epidash.project.roles import question_with_role
from epidash.ui import state, widgets
from epidash.ui.display import literal, paragraph, show
from epidash.ui.state import widget_key


def choose_contrast(model: FittedModel) -> int:
    contrasts = exposure_contrasts(model)
    labels = dict(enumerate(contrast.label for contrast in contrasts))
    if len(labels) == 1:
        return -1
    key = widget_key("contrast", *labels.values())
    lead = leading_row(model, model.exposure_effects)
    as_on_fit = (
        i for i, each in enumerate(contrasts) if lead and each.comparison == lead.comparison
    )
    start = max(as_on_fit, default=len(labels) - 1)
    return widgets.choose("Comparison", labels, start, key, persist_state="session")


def choose_threshold() -> float:
    percent: int = st.number_input(
        "Smallest change that matters (%)",
        1,
        99,
        10,
        key="confounding-threshold",
        persist_state="session",
        help="10% is a convention. Significance plays no part in judging confounding.",
    )
    return percent / 100


def role_choices(model: FittedModel) -> dict[str, Role]:
    """A mediator or a consequence leaves the question as soon as it is marked."""
    project, spec = state.project(), model.spec
    marks = project.roles.marks_for(spec, set(model.data.frame.columns) - set(spec.roles.values()))
    marks = {c: role for c, role in marks.items() if role != "confounder" or c in spec.covariates}
    columns = [c for c in model.data.frame.columns if c in marks or c in spec.covariates]
    if columns:
        paragraph("What is each covariate?", "title")
    for column in columns:
        role = marks.get(column, "confounder")
        key = widget_key("role", column, spec.exposure, spec.outcome)
        chosen = widgets.choose(literal(model.data.label(column)), ROLE_NAMES, role, key)
        if chosen != role:
            state.ask(question_with_role(spec, column, chosen))
            state.update(state.project().replace(roles=project.roles.marking(spec, column, chosen)))
            st.rerun()
    if columns:
        paragraph(
            "Mediators and consequences leave the adjustment. Data alone cannot tell them from "
            "confounders.",
            "note",
        )
    return marks


def strata_panel(model: FittedModel, contrast: int) -> None:
    spec, default = model.spec, default_strata(model)
    taken = [column for role, column in spec.roles.items() if role not in ("strata", "cluster")]
    usable = widgets.columns_of(model.data, "number", "category", besides=[*taken, spec.exposure])
    left, middle, right = st.columns([5, 2, 3])
    with left:
        key = widget_key("stratify", spec.outcome, *spec.predictors)
        by = widgets.choose_columns("Stratify by", usable, default, key, persist_state="session")
    bins = 4
    if set(by) & set(widgets.columns_of(model.data, "number")):
        bins = middle.number_input(
            "Bands for numbers", 2, 20, bins, key="strata-bins", persist_state="session"
        )
    topic = Strata(spec=spec, contrast=contrast, by=tuple(by), bins=bins)
    names = {each.symbol: capitalised(each.name) for each in topic.result(state.bench()).measures}
    with right:
        own = topic.shown_measure(state.bench()).symbol
        key = widget_key("measure", spec.family, *names)
        measure = widgets.choose("Measure", names, own, key, persist_state="session")
    show(topic.replace(measure=measure))


def unmeasured_panel(model: FittedModel, contrast: int) -> None:
    common = None
    if (basis := risk_ratio_basis(model, contrast)) in ("rare", "common"):
        common = st.toggle(
            "More than 15% of the population have the outcome",
            basis == "common",
            key=widget_key("common", model.spec.outcome, model.spec.design, basis),
            persist_state="session",
        )
    show(UnmeasuredConfounding(spec=model.spec, contrast=contrast, common=common))
