"""One click to put an interaction into the question, or to take it out."""

import streamlit as st

from epidash.models.spec import ModelSpec
from epidash.present.text import mid_sentence
from epidash.ui import state
from epidash.ui.display import literal


def interaction_button(spec: ModelSpec, modifier: str, place: str) -> None:
    """`place` tells apart two buttons for one modifier."""
    pair = (spec.predictors[0], modifier)
    others = [each for each in spec.interactions if set(each) != set(pair)]
    name = literal(mid_sentence(state.project().data.label(modifier)))
    if len(others) < len(spec.interactions):
        label, changed = f"Remove the interaction with {name}", spec.replace(interactions=others)
    else:
        label = f"Add the interaction with {name}"
        changed = spec.replace(
            covariates=list(dict.fromkeys([*spec.covariates, modifier])),
            interactions=[*others, pair],
        )
    if st.button(label, key=state.widget_key("interaction", place, modifier)):
        state.ask(changed)
        st.rerun()
