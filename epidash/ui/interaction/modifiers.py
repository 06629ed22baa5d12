"""One click to put an interaction into the question, or to take it out."""

import streamlit as st

from epidash.analyses.interaction.joint_groups import with_modifier
from epidash.models.spec import ModelSpec
from epidash.present.text import mid_sentence
from epidash.ui import state
from epidash.ui.display import literal


def interaction_button(spec: ModelSpec, modifier: str, place: str) -> None:
    """`place` tells apart two buttons for one modifier."""
    data, pair = state.project().data, {spec.exposure, modifier}
    others = [each for each in spec.interactions if set(each) != pair]
    name = literal(mid_sentence(data.label(modifier)))
    is_in, mark = len(others) < len(spec.interactions), f"came in as a modifier:{modifier}"
    label = f"{'Remove' if is_in else 'Add'} the interaction with {name}"
    if not st.button(label, key=state.widget_key("interaction", place, modifier)):
        return
    changed = spec.replace(interactions=others) if is_in else with_modifier(data, spec, modifier)
    came_for_this = modifier == spec.strata or state.project().settings.get(mark)
    if is_in and came_for_this and not changed.modifiers(modifier):
        changed = changed.adjusted_for([c for c in spec.covariates if c != modifier])
        changed = changed.within(set(data.frame) - {modifier})
    marked = state.project().with_setting(mark, not is_in and modifier not in spec.predictors)
    state.ask(changed, settings=marked.settings)
    st.rerun()
