"""Choose the columns to read from a Stata, SPSS or SAS file, which may be too large to open."""

import pandas as pd
import streamlit as st

from epidash.core.wording import listed, quoted
from epidash.datasets.describe.hints import hints_of
from epidash.datasets.read.options import ReadOptions
from epidash.datasets.read.table import list_columns
from epidash.present import numbers
from epidash.ui import state
from epidash.ui.display import paragraph
from epidash.ui.kept_file import KeptFile

_LISTED = "columns of the file"


def too_large_form(file: KeptFile, reading: ReadOptions, place: str) -> ReadOptions | None:
    """The options with the columns chosen, on the run in which the button is pressed."""
    labels = _labels(file, reading)
    paragraph(
        f"{quoted(file.name)} is too large to open whole. Choose which of its "
        f"{numbers.several(len(labels), 'column')} you need.",
        "sentence",
    )
    # Left out, they would not be missed until the estimates were wrong.
    design = [name for name in labels if hints_of(name) & {"weight", "strata", "psu"}]
    earlier = reading.only_columns or (state.project().preparation.reading or reading).only_columns
    start = [name for name in earlier if name in labels]
    chosen = _chooser(labels, tuple(dict.fromkeys([*start, *design])), place, file.name)
    note = "You can add more later, under How it was read. The choice is saved with the project."
    if design:
        note = f"A survey's design seems to be in {listed(list(map(quoted, design)))}. {note}"
    paragraph(note, "note")
    pressed = st.button(
        "Open these columns", f"open-columns-{place}", type="primary", disabled=not chosen
    )
    table = pd.DataFrame({"Column": list(labels), "Label": list(labels.values())})
    st.dataframe(table, hide_index=True, height=280, alt="The columns of the file")
    return reading.replace(only_columns=chosen) if pressed and chosen else None


def columns_box(file: KeptFile, reading: ReadOptions, place: str) -> tuple[str, ...]:
    """For a file that is open. Its columns are listed only on request, since that unzips it."""
    if not st.toggle("Choose which columns are read", key=state.widget_key("choose", place)):
        return reading.only_columns
    return _chooser(_labels(file, reading), reading.only_columns, place)


def _chooser(labels: dict[str, str], current: tuple[str, ...], *place: str) -> tuple[str, ...]:
    chosen = st.multiselect(
        "Columns to read",
        list(labels),
        [name for name in current if name in labels],
        lambda name: f"{name}: {labels[name]}" if labels[name] else name,
        state.widget_key("only columns", *place),
        placeholder="Type part of a name or a label",
        wrap=True,
    )
    return tuple(chosen)


def _labels(file: KeptFile, reading: ReadOptions) -> dict[str, str]:
    key = (file.name, len(file.content), file.content[:10_000], reading.sheet, reading.encoding)
    if st.session_state.get(_LISTED, (None,))[0] != key:
        with st.spinner("Listing the columns…"):
            st.session_state[_LISTED] = (
                key,
                list_columns(file.content, name=file.name, **reading.layout),
            )
    labels: dict[str, str] = st.session_state[_LISTED][1]
    return labels
