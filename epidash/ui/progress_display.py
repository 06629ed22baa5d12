"""The progress display. Streamlit ends a superseded run only when it draws, so this ends it too."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from time import monotonic

import streamlit as st

from epidash.core.progress import Loop, watched

_SECONDS_BETWEEN_UPDATES = 0.1


@contextmanager
def progress_display() -> Iterator[None]:
    """style.css hides the display for the first second, so that it needs no checkpoint to show."""
    slot = st.container(key="working").empty()
    started = updated = monotonic()

    def update(loop: Loop | None) -> None:
        nonlocal updated
        if (now := monotonic()) - updated >= _SECONDS_BETWEEN_UPDATES:
            updated = now
            slot.html(_display(loop, int(now - started)))

    slot.html(_display(None, 0))
    try:
        with watched(update):
            yield
    finally:
        slot.empty()


def _display(loop: Loop | None, seconds: int) -> str:
    doing, amount = "Working…", ""
    if loop is not None and loop.total > 1:
        doing = f"{escape(loop.what)} {loop.done + 1:,} of {loop.total:,}"
        amount = f' value="{loop.done}" max="{loop.total}"'
    return (
        f'<div class="working"><b>{doing}</b><span>{f"{seconds} s" if seconds else ""}</span>'
        f'<progress aria-label="Progress"{amount}></progress>'
        "<small>To stop, go to another page.</small></div>"
    )
