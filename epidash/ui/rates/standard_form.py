"""Choose a standard population, or type one."""

from typing import Any

import streamlit as st

from epidash.analyses.rates.standards import STANDARD_NAMES, Standard, typed_standard
from epidash.datasets.wording import plain
from epidash.ui import widgets
from epidash.ui.display import explained
from epidash.ui.state import widget_key


def standard_form(page: str, was: Standard | None, may_be_none: bool = False) -> Standard | None:
    own = {} if was is None or isinstance(was, str) else was
    options: dict[Any, str] = {**STANDARD_NAMES, "own": "My own"}
    if may_be_none:
        options["none"] = "None: crude rates"
    current = "none" if was is None else was if isinstance(was, str) else "own"
    chosen = widgets.choose("Standard population", options, current, widget_key(page, "standard"))
    if chosen != "own":
        return next((name for name in STANDARD_NAMES if name == chosen), None)
    text = st.text_area(
        "Age bands and their people",
        "\n".join(f"{band}\t{plain(people)}" for band, people in own.items()),
        key=widget_key(page, "own standard"),
        placeholder="0-14   2500\n15-64   6000\n65+   1500",
        help="One band on each line. Two columns can be pasted from a spreadsheet.",
    )
    with explained():
        return typed_standard(text)
    return {}
