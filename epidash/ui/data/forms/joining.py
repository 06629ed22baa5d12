"""Forms that merge and append other tables, with what would come of it."""

import numpy as np
import pandas as pd
import streamlit as st

from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.columns import column_kind
from epidash.datasets.dataset import Dataset
from epidash.datasets.steps.appending import Append
from epidash.datasets.steps.matching import match
from epidash.datasets.steps.merging import Merge
from epidash.ui import state, widgets
from epidash.ui.data.forms.form import Builder, Form
from epidash.ui.data.forms.previews import PREVIEW_ROWS, preview
from epidash.ui.data.table_controls import table_uploader
from epidash.ui.display import explained, literal, message, paragraph

_KEPT = {
    "main": "Every row here",
    "matched": "Rows that match",
    "unmatched": "Rows with no match",
    "both": "Every row of both",
}
_REPEATS = {
    "refuse": "Stop, and tell me",
    "first": "Take the first match",
    "last": "Take the last match",
    "all": "Make a row for every match",
}
_MOST_UNMATCHED = 30


def _others() -> dict[str, Dataset]:
    if not (others := state.project().others):
        table_uploader("The other table's file")
        raise InputError("This step needs a second table. Give its file.", code="unsupported")
    return others


def merge(form: Form) -> Builder:
    others = _others()
    with st.container(horizontal=True):
        table = form.choice("table", "Other table", {name: name for name in others})
        form.choice("keep", "Keep", _KEPT)
    labels, old = widgets.column_labels(others[table]), form.was("other_on") or form.was("on", ())
    pairs = dict(zip(form.was("on", ()), old, strict=True))
    keys = []
    row = st.container(horizontal=True)
    with row:
        on = form.columns("on", "Match on", form.names())
    for column in on:
        alike = (name for name in labels if name.casefold() == column.casefold())
        key = pairs.get(column) or (column if column in labels else next(alike, None))
        label = literal(f"{quoted(form.data.label(column))} in {quoted(table)} is")
        with row if len(on) == 1 else st.container():
            key = widgets.choose_optional(label, labels, key, form.key(table, column), "Choose")
        keys.append(form.require(key, f"the column of {quoted(table)} for {quoted(column)}"))
    if form.is_complete:
        form.fields["other_on"] = () if keys == form.fields["on"] else keys
        _matches(form, others)
    rest = [column for column in labels if column not in keys]
    start, key = [c for c in form.was("columns") or () if c in rest], form.key("columns", table)
    with st.container(horizontal=True):
        columns = st.multiselect(
            "Columns to bring", rest, start, labels.__getitem__, key, placeholder="All", wrap=True
        )
        form.text("into", "New column: did it match?", empty=None, placeholder="None")
    return form.builder(Merge, columns=columns or None)


def _matches(form: Form, others: dict[str, Dataset]) -> None:
    """The choices about near misses and repeats appear only where there are some."""
    exact = Merge(**form.fields)
    other = others[exact.table]
    ours, theirs = exact.key_columns(form.data, others)
    found = form.latest("match", (exact, other), lambda: match(ours, theirs))
    hint = form.cached((exact, other.digest, "hint"), lambda: exact.near_miss(ours, theirs, found))
    warning = st.container()
    if (hint or form.was("loose")) and form.flag("loose", "Ignore case, spaces and leading zeros"):
        found = form.latest("loose match", (exact, other), lambda: match(ours, theirs, True))
    elif hint:
        with warning:
            message(hint, "warning")
    paragraph(exact.summary(ours, theirs, found))
    parts: dict[str, tuple[pd.DataFrame, np.ndarray]] = {
        "Matched": (form.data.frame, found.partners > 0),
        "Only here": (form.data.frame, found.partners == 0),
        "Only there": (other.frame, found.takers == 0),
        "Repeated": (other.frame, found.repeated),
    }
    names = [name for name, (_, flags) in parts.items() if flags.any()]
    if shown := st.pills("See the rows", names, key=form.key("see")):
        frame, flags = parts[shown]
        preview(frame.iloc[np.flatnonzero(flags)[:PREVIEW_ROWS]], flags.sum(), f"Rows: {shown}")
    if found.repeated.any() or form.was("repeats", "refuse") != "refuse":
        with st.container(horizontal=True):
            if form.choice("repeats", "Where a key is repeated", _REPEATS) in ("first", "last"):
                _order(form, other, exact)


def _order(form: Form, other: Dataset, merge: Merge) -> None:
    """A new step starts on a date, since a file of events is seldom in their order."""
    keys, labels = merge.other_on or merge.on, widgets.column_labels(other)
    kinds = {c: column_kind(values) for c, values in other.frame.items() if c not in keys}
    dates = [column for column, kind in kinds.items() if kind == "date"]
    options = {column: labels[column] for column, kind in kinds.items() if kind != "category"}
    start, key = form.was("order", next(iter(dates), None)), form.key("order", merge.table)
    form.fields["order"] = widgets.choose_optional(
        "Going by", options, start, key, "The order of the rows"
    )


def append(form: Form) -> Builder:
    others = _others()
    start = [name for name in form.was("tables", ()) if name in others]
    tables = st.multiselect("Tables to add", list(others), start, key=form.key(), wrap=True)
    form.fields["tables"] = form.require(tables, "a table to add")
    if tables:
        form.fields["same"] = _same_columns(
            form, Append(tables=tuple(tables)).aligned(form.data, others)
        )
        step, digests = Append(**form.fields), tuple(others[name].digest for name in tables)
        preparation = state.project().preparation
        with explained():
            paragraph(
                form.cached(
                    (step, digests),
                    lambda: preparation.after_step(form.data, step, others).notices[-1].message,
                )
            )
    form.text("into", "New column that names each row's table", empty=None, placeholder="None")
    return form.builder(Append, own_name=form.was("own_name", state.project().name_in_use))


def _same_columns(form: Form, aligned: dict[str, Dataset]) -> list[tuple[str, str]]:
    """Ask about each column that this table lacks, if the other lacks one of these."""
    own, old = form.names(), dict(form.was("same", ()))
    choices: dict[str, list[str]] = {}
    for other in aligned.values():
        if free := [column for column in own if column not in other.frame]:
            choices |= {column: free for column in other.frame if column not in own}
    pairs = []
    for column, free in list(choices.items())[:_MOST_UNMATCHED]:
        label, key = literal(f"Their {quoted(column)} is"), form.key("same", column)
        options = form.labels(free)
        if same := widgets.choose_optional(label, options, old.get(column), key, "A new column"):
            pairs.append((column, same))
    return pairs
