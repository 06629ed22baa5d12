"""Keep a control's value in the Project, so that it outlives the page, the tab and the server."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from epidash.ui import state

T = TypeVar("T")


class Setting(str):
    """The key of a widget whose value is kept under `name`."""

    name: str


def setting(*parts: object) -> Setting:
    """For a control that is no field of a question. Other parts give another setting."""
    name = ":".join(map(str, parts))
    return _named(state.widget_key(name), name)


def fixed_setting(name: str) -> Setting:
    """For the choice of a part of a page, which stays when the widgets are reset."""
    return _named(name, name)


def _named(key: str, name: str) -> Setting:
    found = Setting(key)
    found.name = name
    return found


def switch(label: str, name: str, stated: dict[str, Any] | None) -> dict[str, Any] | None:
    """A toggle for some JSON fields. None while it is off, and otherwise their latest values."""
    project = state.project()
    last: Any = project.settings.get(name, {"on": False, "fields": {}})
    was_on = stated is not None or last["on"]
    is_on = st.toggle(label, was_on, state.widget_key(name))
    # Once the question holds the fields, it says that the switch is on.
    now: dict[str, Any] = {"on": is_on and stated is None, "fields": stated or last["fields"]}
    if is_on != was_on or (stated is not None and last["on"]):
        state.update(project.with_setting(name, now))
    return now["fields"] if is_on else None


def stored_value(key: str, start: Any) -> Any:
    """What the user last chose, or else `start`. A plain key recalls nothing."""
    return state.project().settings.get(key.name, start) if isinstance(key, Setting) else start


def bound(key: str, shown: T, draw: Callable[[T, str], T]) -> T:
    """Draw a widget on `shown`. Only a change that the user makes is kept."""
    chosen = draw(shown, str.__str__(key))
    if chosen != shown and isinstance(key, Setting):
        keep = state.remember if key == key.name else state.update  # Only a part's key is fixed.
        keep(state.project().with_setting(key.name, chosen))
    return chosen
