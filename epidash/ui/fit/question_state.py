"""Make what the Fit form states the project's question, but never behind the user's back."""

from collections.abc import Callable

import streamlit as st

from epidash.core.errors import InputError
from epidash.core.notices import OpenQuestion
from epidash.models.spec import ModelSpec
from epidash.ui import state


def stated_question(form: Callable[[], ModelSpec]) -> ModelSpec:
    """A form cannot show a choice that the data no longer allow, such as a time that became text.

    Taking it at its word would turn a Cox model into a logistic one, or drop a confounder. So
    such a question stays, with its refusal, until the user edits the form or accepts it.
    """
    current, offer, key = state.project().question, st.container(), state.widget_key("untouched")
    try:
        stated = form()
    except InputError:
        st.session_state[key] = None
        raise
    is_untouched = st.session_state.setdefault(key, (current, stated)) == (current, stated)
    if stated == current:
        return stated
    if current is not None and is_untouched:
        try:
            state.bench().model(current)
        except OpenQuestion:
            raise
        except InputError as refusal:
            if not offer.button("Use the question below", width="stretch"):
                raise InputError(
                    f"Your question no longer fits the data. {refusal} The form shows the nearest "
                    "question that can be stated.",
                    settings=refusal.settings,
                ) from None
    state.restate(stated)
    return stated


def mark_as_edited() -> None:
    """For the user's own choices, when the form starts from them and not from the question."""
    st.session_state[state.widget_key("untouched")] = None
