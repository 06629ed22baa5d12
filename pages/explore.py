"""Describe the data, and compare groups without a model."""

import streamlit as st

from epidash.core.errors import InputError
from epidash.ui import state, widgets
from epidash.ui.display import explained, show
from epidash.ui.explore.controls import focus_form
from epidash.ui.explore.views import views_for
from epidash.ui.start.jobs import first_part

views = views_for(state.project().data)
start = first_part(state.project(), "explore", "Overview")
start = start if start in views else "Overview"
name = widgets.part_chooser("View", list(views), start, "explore-view")
view = views[name]
form, answer = st.columns([3, 8], gap="medium")
try:
    with form, st.container(key="controls"):
        if view.leads_with_outcome:
            shared, own = st.container(), st.container()
        else:
            own, shared = st.container(), st.expander("Design, outcome and counted rows")
        with shared:
            focus = focus_form()
        with own:
            topic = view.controls(focus)
except InputError:
    with answer, explained():
        raise
else:
    with answer:
        show(topic)
