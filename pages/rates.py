"""Rates in a population, by place, year, sex and age."""

from functools import partial

import streamlit as st

from epidash.analyses.rates.findings.selection import further_topics, main_topic
from epidash.project.examples import example_boundaries, example_named
from epidash.ui import state, widgets
from epidash.ui.display import show
from epidash.ui.example_fallback import example_instead
from epidash.ui.rates.form import rate_form
from epidash.ui.rates.questions import ask_about_rates
from epidash.ui.rates.script_tab import script_tab

EXAMPLE = "infant-deaths"

project = state.project()
form, answer = st.columns([3, 8], gap="medium")
with form, st.container(key="controls"):
    spec = rate_form(project.data, project.others, project.rates)
if spec is not None:
    state.update(state.project().replace(rates=spec))
    boundaries = state.project().boundaries
    with answer:
        if not ask_about_rates(spec) and show(main_topic(spec, boundaries)):
            topics = further_topics(spec, boundaries)
            tabs = {name: partial(show, topic) for name, topic in topics.items()}
            widgets.lazy_tabs("rates-tab", {**tabs, "R script": partial(script_tab, spec)})
elif question := example_named(EXAMPLE).rates:
    example_instead(
        form,
        answer,
        EXAMPLE,
        main_topic(question, example_boundaries(EXAMPLE)),
        "Rates need a population",
        "Choose its column above. If it is in another file, add that table under Prepare on the "
        "Data page.",
    )
