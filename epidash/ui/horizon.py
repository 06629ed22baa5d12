"""The time by which a survival model's risk is given, asked once for all pages."""

import streamlit as st

from epidash.models.result import FittedModel
from epidash.models.survival import default_horizon, longest_follow_up
from epidash.present.phrases import axis_title
from epidash.ui import state
from epidash.ui.display import literal


def choose_horizon(model: FittedModel) -> float | None:
    if model.family.outcome != "survival":
        return None
    time = model.spec.roles["time"]
    word = "Chance" if model.spec.event_is_good else "Risk"
    return st.number_input(
        f"{word} by this time: {literal(axis_title(model.data, time))}",
        min_value=0.0,
        value=default_horizon(model),
        format="%g",
        step=1.0,
        help=f"Follow-up lasts until {longest_follow_up(model):g}.",
        key=state.widget_key("horizon", time),
        persist_state="session",
        width=280,
    )
