"""The Confounding page's controls, and those of its tabs that have their own."""

import streamlit as st

from epidash.analyses.confounding.e_value import risk_ratio_basis
from epidash.analyses.confounding.findings.confounders import UnmeasuredConfounding
from epidash.analyses.confounding.findings.strata import Strata
from epidash.analyses.confounding.stratified import default_strata
from epidash.analyses.confounding.wording import ROLE_NAMES
from epidash.analyses.effect.headline import headline_contrast
from epidash.core.wording import quoted
from epidash.models.postestimation.exposure import Role, exposure_contrasts
from epidash.models.question.compatibility import require_supported
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.present.text import capitalised
from epidash.project.roles import question_with_role
from epidash.ui import state, widgets
from epidash.ui.binding import setting
from epidash.ui.display import literal, message, paragraph, show
from epidash.ui.state import widget_key


def choose_contrast(model: FittedModel) -> int:
    contrasts = exposure_contrasts(model)
    labels = dict(enumerate(contrast.label for contrast in contrasts))
    if len(labels) == 1:
        return -1
    lead, project = headline_contrast(model), state.project()
    key = setting("contrast", contrasts[lead].comparison, *labels.values())
    place = widgets.choose("Comparison", labels, lead, key)
    level = contrasts[place].value
    if isinstance(level, str) and level != contrasts[lead].value:
        chosen = model.spec.lead | {model.spec.predictors[0]: level}
        # Stored in the question, so that every page quotes the same comparison.
        changed = project.replace(question=model.spec.replace(lead=chosen))
        if chosen != model.spec.lead:
            state.update(changed, reset_widgets=True)
            st.rerun()
    return place


def choose_threshold() -> float:
    percent: int = widgets.control(
        st.number_input,
        "Smallest change that matters (%)",
        10,
        setting("confounding threshold"),
        min_value=1,
        max_value=99,
        help="10% is a convention. Significance plays no part in judging confounding.",
    )
    return percent / 100


def role_choices(spec: ModelSpec) -> dict[str, Role]:
    """A mediator or a consequence leaves the question as soon as it is marked."""
    project, data = state.project(), state.project().data
    marks = project.roles.marks_for(spec, set(data.frame.columns) - set(spec.roles.values()))
    marks = {c: role for c, role in marks.items() if role != "confounder" or c in spec.covariates}
    columns = [c for c in data.frame.columns if c in marks or c in spec.covariates]
    if columns:
        paragraph("What is each covariate?", "title")
    for column in columns:
        role = marks.get(column, "confounder")
        key = widget_key("role", column, spec.exposure, spec.outcome)
        chosen = widgets.choose(literal(data.label(column)), ROLE_NAMES, role, key)
        if chosen != role:
            _mark(spec, column, chosen)
    if columns:
        paragraph(
            "Mediators and consequences leave the adjustment. Data alone cannot tell them from "
            "confounders.",
            "note",
        )
    return marks


def _mark(spec: ModelSpec, column: str, role: Role) -> None:
    project = state.project()
    roles = project.roles.with_role(spec, column, role)
    state.ask(question_with_role(spec, column, role, project.parked), roles=roles)
    st.rerun()


def marked_warning(spec: ModelSpec) -> None:
    """For a covariate that was marked as no confounder, and is in the question again."""
    project = state.project()
    for column, role in project.roles.marks_for(spec, spec.covariates).items():
        if role != "confounder":
            name, what = quoted(project.data.label(column)), ROLE_NAMES[role].lower()
            text = f"You marked {name} as a {what}. Adjusting for it biases the answer."
            with st.container(horizontal=True, vertical_alignment="center"):
                message(text, "warning")
                if st.button("Leave it out", widget_key("unmark", column)):
                    _mark(spec, column, role)
                if st.button("It is a confounder", widget_key("remark", column)):
                    _mark(spec, column, "confounder")


def strata_panel(model: FittedModel, contrast: int) -> None:
    require_supported(model, "stratified_tables")
    spec, default = model.spec, default_strata(model)
    taken = [column for role, column in spec.roles.items() if role not in ("strata", "cluster")]
    usable = widgets.columns_of(model.data, "number", "category", besides=[*taken, spec.exposure])
    left, middle, right = st.columns([5, 2, 3])
    with left:
        key = setting("stratify", spec.outcome, *spec.predictors)
        by = widgets.choose_columns("Stratify by", usable, default, key)
    bins = 4
    if set(by) & set(widgets.columns_of(model.data, "number")):
        limits = {"min_value": 2, "max_value": 20}
        bins = widgets.control(
            middle.number_input, "Bands for numbers", bins, setting("bands"), **limits
        )
    topic = Strata(spec=spec, contrast=contrast, by=tuple(by), bins=bins)
    names = {each.symbol: capitalised(each.name) for each in topic.result(state.bench()).measures}
    with right:
        own = topic.shown_measure(state.bench()).symbol
        key = setting("measure", spec.family, *names)
        measure = widgets.choose("Measure", names, own, key)
    show(topic.replace(measure=measure))


def unmeasured_panel(model: FittedModel, contrast: int) -> None:
    common = None
    if (basis := risk_ratio_basis(model, contrast)) in ("rare", "common"):
        common = widgets.control(
            st.toggle,
            "More than 15% of the population have the outcome",
            basis == "common",
            setting("common", model.spec.outcome, model.spec.design, basis),
        )
    show(UnmeasuredConfounding(spec=model.spec, contrast=contrast, common=common))
