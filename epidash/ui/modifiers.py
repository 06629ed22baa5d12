"""One click to put an interaction into the question, or to take it out."""

import streamlit as st

from epidash.analysis.joint_groups import with_modifier
from epidash.models.spec import ModelSpec
from epidash.present.text import mid_sentence
from epidash.ui import state
from epidash.ui.display import literal


def interaction_button(spec: ModelSpec, modifier: str, place: str) -> None:
    """`place` tells apart two buttons for one modifier."""
    data, pair = state.project().data, {spec.exposure, modifier}
    others = [each for each in spec.interactions if set(each) != pair]
    name = literal(mid_sentence(data.label(modifier)))
    if len(others) < len(spec.interactions):
        label, changed = f"Remove the interaction with {name}", spec.replace(interactions=others)
        if modifier == spec.strata:  # It was a covariate only for the sake of the interaction.
            changed = changed.adjusted_for([c for c in spec.covariates if c != modifier])
    else:
        label, changed = f"Add the interaction with {name}", with_modifier(data, spec, modifier)
    if st.button(label, key=state.widget_key("interaction", place, modifier)):
        state.ask(changed)
        st.rerun()
