"""Does the exposure's effect differ between groups, and on which scale?"""

from functools import partial

import streamlit as st

from epidash.analysis.exposure import require_exposure
from epidash.models.result import FittedModel
from epidash.models.standardise import why_not_standardised
from epidash.models.variables import Category
from epidash.notices import InputError
from epidash.present.findings.interaction import InteractionAnswer, JointEffects
from epidash.present.findings.subgroups import MostAffected, Subgroups, screen_of
from epidash.ui import state, widgets
from epidash.ui.display import explained, paragraph, show
from epidash.ui.modifiers import interaction_button


def choose_modifier(model: FittedModel) -> str | None:
    spec, exposure = model.spec, require_exposure(model)
    variables = model.design.variables
    levelled = [c for c in spec.covariates if isinstance(variables.get(c), Category)]
    likeliest = [*reversed(spec.modifiers(exposure)), *levelled, *spec.covariates, None][0]
    others = widgets.columns_of(
        model.data, "number", "category", besides=[*spec.roles.values(), *spec.predictors]
    )
    return widgets.choose_column(
        "Does the effect differ by",
        [*spec.covariates, *others],
        likeliest,
        state.widget_key("modifier", *spec.predictors),
        placeholder="Choose a modifier",
        persist_state="session",
    )


def choose_scale(model: FittedModel) -> bool:
    """True for the outcome's scale."""
    if reason := why_not_standardised(model):
        paragraph(reason, "note")
        return False
    names = {False: f"The model's scale ({model.measure.name})", True: "The outcome's scale"}
    absolute: bool = st.radio(
        "Draw the lines on",
        list(names),
        format_func=names.__getitem__,
        key=state.widget_key("interaction-scale"),
        persist_state="session",
        help="Lines that are parallel on one scale are seldom parallel on the other. Ratios "
        "describe how strong a link is; differences say how many people it touches.",
    )
    return absolute


def subgroups(model: FittedModel) -> None:
    if show(Subgroups(spec=model.spec)):
        for modifier in screen_of(state.bench(), model.spec).modifiers:
            interaction_button(model.spec, modifier, "screen")


model = state.current_model()
spec = model.spec
controls, answer = st.columns([3, 8], gap="medium")
with controls, st.container(key="controls"):
    modifier = choose_modifier(model)
    absolute = choose_scale(model)

with answer:
    tabs = {}
    with st.container(), explained():
        if modifier is None:
            raise InputError("Choose a variable to compare the effect across.", code="no_question")
        if show(InteractionAnswer(spec=spec, modifier=modifier, absolute=absolute)):
            tabs["Joint effects"] = partial(show, JointEffects(spec=spec, modifier=modifier))
            with controls:
                interaction_button(spec, modifier, "controls")
                paragraph(
                    "With the interaction in the model, the other pages give the effect "
                    "separately for each group.",
                    "note",
                )
    widgets.lazy_tabs(
        "interaction-tab",
        {
            **tabs,
            "Screen all covariates": lambda: subgroups(model),
            "Who is most affected": lambda: show(MostAffected(spec=spec)),
        },
    )
