"""Counts, rates or measurements over time: their trend, unusual weeks and excess."""

import streamlit as st

from epidash.analyses.trends.findings.answer import TrendAnswer
from epidash.analyses.trends.series import time_columns
from epidash.project.examples import example_named
from epidash.ui import state
from epidash.ui.example_fallback import example_instead
from epidash.ui.trends.form import trend_form
from epidash.ui.trends.panels import answer_panel

EXAMPLE = "seat-belts"


data = state.project().data
times = state.bench().cached("time columns", lambda: time_columns(data))
form, answer = st.columns([3, 8], gap="medium")
if times:
    with form:
        controls = st.container(key="controls")
    with controls:
        keep = state.update if state.project().trend else state.remember  # A guess is no change.
        spec = trend_form(state.project(), times)
        keep(state.project().replace(trend=spec))
    with answer:
        answer_panel(spec, controls)
elif law := example_named(EXAMPLE).trend:
    example_instead(
        form,
        answer,
        EXAMPLE,
        TrendAnswer(trend=law),
        "Your data have no dates",
        "This page needs a column of dates or calendar years. If each row is a day or a month, "
        "use “Date the rows in order” on the Data page.",
    )
