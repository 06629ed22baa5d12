"""Counts, rates or measurements over time, and what changed at an intervention."""

from collections.abc import Callable
from datetime import date

import streamlit as st

from epidash.analysis.projection import longest_projection
from epidash.analysis.series import TrendSpec, time_columns
from epidash.present.findings.trends import (
    PlaceboDates,
    TrendAnswer,
    TrendEstimates,
    TrendProjection,
)
from epidash.present.workbench import Workbench
from epidash.project.examples import load_example
from epidash.ui import state, widgets
from epidash.ui.display import paragraph, show, show_finding
from epidash.ui.trend_form import trend_form

EXAMPLE = "seat-belts"
LAW = TrendSpec(time="month", outcome="drivers_killed", intervention=date(1983, 1, 31))


def projection(spec: TrendSpec) -> None:
    trend = TrendAnswer(trend=spec).fitted(state.bench())
    most = longest_projection(trend)
    label = f"{trend.series.period.capitalize()}s ahead"
    key = state.widget_key("ahead", most)
    periods = st.number_input(
        label, 1, most, min(12, most), key=key, width=200, persist_state="session"
    )
    show(TrendProjection(trend=spec, periods=periods))


data = state.project().data
times = state.bench().cached("time columns", lambda: time_columns(data))
form, answer = st.columns([3, 8], gap="medium")
if times:
    with form, st.container(key="controls"):
        spec = trend_form(data, times, st.session_state.get("trend", LAW))
        st.session_state["trend"] = spec
    with answer:
        if show(TrendAnswer(trend=spec)):
            tabs: dict[str, Callable[[], object]] = {
                "Estimates": lambda: show(TrendEstimates(trend=spec))
            }
            if spec.intervention is not None:
                tabs["Placebo dates"] = lambda: show(PlaceboDates(trend=spec))
            widgets.lazy_tabs("trends-tab", tabs | {"Projection": lambda: projection(spec)})
else:
    with form:
        paragraph("Your data have no dates", "title")
        paragraph(
            "This page needs a column of dates or calendar years. Beside this is what it gives for "
            "an example: road deaths before and after Britain's seat-belt law."
        )
        st.button("Open the seat-belt example", on_click=state.open_example, args=(EXAMPLE,))
    with answer:
        show_finding(TrendAnswer(trend=LAW).answer(Workbench(load_example(EXAMPLE))))
