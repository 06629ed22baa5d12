"""Cards that ask what a series' repeats and gaps mean, and boxes to change those answers."""

from typing import Any

import streamlit as st

from epidash.analyses.trends.questions import SeriesQuestion, possible_answers
from epidash.analyses.trends.series import TrendSpec
from epidash.ui import state, widgets
from epidash.ui.display import paragraph

_LABELS = {
    "repeats": "Rows in the same period",
    "uneven": "Dates with fewer rows",
    "gaps": "Periods with no rows",
    "open_ended": "The highest age",
    "population_repeats": "Rows that repeat a population",
    "unmatched": "Cases with no population",
    "nearest_year": "Years with no population",
    "without_cases": "Groups with no case",
}


def ask_about_series(question: SeriesQuestion, spec: TrendSpec) -> None:
    field = question.code
    with st.container(key=f"question-{field}", border=True, gap="xsmall"):
        paragraph(str(question), "sentence")
        with st.container(horizontal=True):
            for value, words in possible_answers(field, spec.kind == "count").items():
                st.button(
                    words, state.widget_key(field, value), on_click=_answer, args=(field, value)
                )


def _answer(field: str, value: str | bool) -> None:
    if (spec := state.project().trend) is not None:
        changed = state.project().replace(trend=spec.replace(**{field: value}))
        state.update(changed, reset_widgets=True)


def given_answers(was: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    """A box for each answer that was given, so that it can be changed."""
    answers = {}
    for field, label in _LABELS.items():
        options = possible_answers(field, fields.get("kind", "count") == "count")
        if was.get(field) in options:
            key = state.widget_key(field, fields["time"], fields["outcome"])
            answers[field] = widgets.choose_optional(
                label, options, was[field], key, "Ask me again"
            )
    return answers
