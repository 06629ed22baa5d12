"""Widgets for choosing columns and options, and tabs that compute only when opened."""

from collections.abc import Callable, Iterable, Mapping
from math import inf
from typing import Any, Literal, TypeVar

import numpy as np
import streamlit as st

from epidash.datasets.columns import ColumnKind, as_levels, column_kind
from epidash.datasets.dataset import Dataset
from epidash.models.design.variables import MOST_LEVELS
from epidash.present.phrases import distinct_labels
from epidash.project.location import APP_ROOT
from epidash.ui import address, state
from epidash.ui.binding import bound, fixed_setting, stored_value
from epidash.ui.display import explained

T = TypeVar("T")
ButtonLook = Literal["primary", "secondary", "tertiary"]
NOTHING = "\0"
"""The option that empties a select box. No column or level can be called this."""


def column_labels(data: Dataset) -> dict[str, str]:
    return distinct_labels(data, data.frame.columns)


def columns_of(data: Dataset, *kinds: ColumnKind, besides: Iterable[str | None] = ()) -> list[str]:
    """The columns of these kinds, or of any kind if none is given."""
    found = state.bench().cached(
        "column kinds", lambda: {name: column_kind(values) for name, values in data.frame.items()}
    )
    taken = set(besides)
    return [c for c, kind in found.items() if (kind in kinds or not kinds) and c not in taken]


def levels_of(data: Dataset, column: str, most: int = MOST_LEVELS) -> list[str]:
    def first_levels() -> list[str]:
        return list(as_levels(data.column(column)).categories[:most])

    return state.bench().cached(("levels", column, most), first_levels)


def choose(label: str, options: Mapping[T, str], current: T | None, key: str, **extra: Any) -> T:
    """A select box that starts on `current` where that is an option, and else on the first."""
    return _one_of(st.selectbox, label, options, current, key, **extra)


def radio(label: str, options: Mapping[T, str], current: T | None, key: str, **extra: Any) -> T:
    return _one_of(st.radio, label, options, current, key, **extra)


def _one_of(
    widget: Any, label: str, options: Mapping[T, str], current: T | None, key: str, **extra: Any
) -> T:
    values: list[Any] = list(options)
    preferred = (stored_value(key, current), current, *values[:1])
    shown: Any = next((value for value in preferred if value in values), None)

    def draw(value: Any, name: str) -> Any:
        index = values.index(value) if values else 0
        return widget(label, values, index, options.__getitem__, name, **extra)

    chosen: T = bound(key, shown, draw)
    return chosen


def choose_optional(
    label: str,
    options: Mapping[T, str],
    current: T | None,
    key: str,
    placeholder: str = "None",
    **extra: Any,
) -> T | None:
    """A select box that may be empty. Its placeholder says what empty means, or asks for a choice.

    Streamlit's own way to clear a box needs the value to be sent after the box is drawn, and a
    quick click then blanks it. So empty is an option like any other.
    """
    is_prompt = placeholder.startswith(("Choose", "Say")) or placeholder.endswith("?")
    names: dict[Any, str] = {} if is_prompt else {NOTHING: placeholder}
    if placeholder in options.values():
        names = dict.fromkeys(names, f"({placeholder})")
    names |= options
    values = list(names)
    preferred = (stored_value(key, current), current)
    shown = next((value for value in preferred if value is None or value in options), None)

    def draw(value: T | None, name: str) -> T | None:
        index = None if value is None else values.index(value)
        chosen = st.selectbox(
            label, values, index, names.__getitem__, name, placeholder=placeholder, **extra
        )
        return None if chosen == NOTHING else chosen

    return bound(key, shown, draw)


def control(widget: Callable[..., Any], label: str, start: Any, key: str, **extra: Any) -> Any:
    """Any of Streamlit's widgets that takes a `value`, such as a toggle or a number box."""
    shown = stored_value(key, start)
    shown = tuple(shown) if isinstance(shown, list) else shown  # A range is saved as a list.
    lowest, highest = extra.get("min_value", -inf), extra.get("max_value", inf)
    if not lowest <= np.min(shown) <= np.max(shown) <= highest:
        shown = start
    return bound(key, shown, lambda value, name: widget(label, value=value, key=name, **extra))


def choose_column(
    label: str, columns: list[str], current: str | None, key: str, **extra: Any
) -> str | None:
    labels = column_labels(state.project().data)
    return choose_optional(label, {c: labels[c] for c in columns}, current, key, **extra)


def choose_columns(
    label: str, columns: list[str], current: Iterable[str], key: str, **extra: Any
) -> list[str]:
    labels = column_labels(state.project().data)

    def draw(chosen: list[str], name: str) -> list[str]:
        return st.multiselect(label, columns, chosen, labels.__getitem__, name, wrap=True, **extra)

    return bound(key, [column for column in stored_value(key, current) if column in columns], draw)


def part_chooser(label: str, parts: list[str], start: str, name: str) -> str:
    """The row of buttons that chooses a part of a page."""
    key = fixed_setting(name)

    def draw(shown: str, plain_key: str) -> str:
        return st.segmented_control(
            label,
            parts,
            default=shown,
            required=True,
            key=plain_key,
            label_visibility="collapsed",
            width="stretch",
        )

    stored = stored_value(key, start)
    return bound(key, stored if stored in parts else start, draw)


def lazy_tabs(key: str, tabs: Mapping[str, Callable[[], object]]) -> None:
    """Run only the open tab. An InputError stays inside its tab."""
    containers = st.tabs(list(tabs), key=key, on_change="rerun")
    for container, draw in zip(containers, tabs.values(), strict=True):
        if container.open:
            with container, explained():
                draw()


def page_button(label: str, page: str, **extra: Any) -> None:
    """A button that opens pages/PAGE.py."""
    if st.button(label, **extra):
        open_page(page)


def open_page(page: str) -> None:
    """With the query unchanged, Streamlit adds one entry to the history and not two."""
    st.switch_page(APP_ROOT / "pages" / f"{page}.py", query_params=address.query())
