"""The Fit page's tab for vaccine effectiveness."""

from collections.abc import Callable

import streamlit as st

from epidash.analyses.outbreak.vaccine import (
    VaccineEffectiveness,
    has_effectiveness,
    looks_like_vaccine,
)
from epidash.models.result import FittedModel
from epidash.ui import widgets
from epidash.ui.binding import setting, stored_value
from epidash.ui.display import explained, show

Tabs = dict[str, Callable[[], object]]


def vaccine_tabs(model: FittedModel, tabs: Tabs) -> Tabs:
    """Where its name does not say that the exposure is a vaccine, Absolute figures asks."""
    if not has_effectiveness(model):
        return {}
    offered: Tabs = {"Vaccine effectiveness": lambda: _effectiveness(model)}
    if looks_like_vaccine(model):
        return offered
    name = "Absolute figures" if "Absolute figures" in tabs else "Estimates"
    key, figures = setting("is a vaccine", model.spec.exposure), tabs[name]
    is_vaccine = stored_value(key, False)

    def figures_and_question() -> None:
        with explained():
            figures()
        if widgets.control(st.checkbox, "The exposure is a vaccine", False, key) != is_vaccine:
            st.rerun()

    return {name: figures_and_question, **(offered if is_vaccine else {})}


def _effectiveness(model: FittedModel) -> None:
    is_test_negative = model.spec.design == "case_control" and widgets.control(
        st.checkbox,
        "The controls are patients who tested negative",
        False,
        setting("test negative"),
    )
    show(VaccineEffectiveness(spec=model.spec, test_negative=is_test_negative))
