"""When the Data page shows the first screen: on arrival, and on request, until data are opened."""

import streamlit as st

from epidash.ui import state

ADDRESS = "start"
"""In the address while the screen shows, so that a reload or the Back button returns to it."""
OF_DATA = ("project", "example", "since")
"""In the address otherwise."""
SHOWN = "first screen"
"""Holds the version of the project over which it was opened, or None."""
CHOSEN_JOB = "first screen job"


def note_page(title: str) -> None:
    """Also opens a project, before any widget takes its key."""
    is_arrival = SHOWN not in st.session_state and not any(map(st.query_params.get, OF_DATA))
    if title != "Data" or not (is_shown() or is_arrival or ADDRESS in st.query_params):
        close()
        state.resume_if_put_off()
    elif not is_shown():
        state.put_off_resuming()
        show()
    state.project()


def show() -> None:
    st.session_state[SHOWN] = state.widget_key()


def close() -> None:
    st.session_state[SHOWN] = None
    st.session_state.pop(CHOSEN_JOB, None)


def is_shown() -> bool:
    return st.session_state.get(SHOWN) is not None


def has_opened_data() -> bool:
    return is_shown() and st.session_state[SHOWN] != state.widget_key()
