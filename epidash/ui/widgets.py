"""Widgets for choosing columns and options, and tabs that compute only when opened."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import streamlit as st

from epidash.datasets.columns import ColumnKind, as_levels, column_kind
from epidash.datasets.dataset import Dataset
from epidash.models.variables import MOST_LEVELS
from epidash.present.phrases import distinct_labels
from epidash.project.location import APP_ROOT
from epidash.ui import state
from epidash.ui.display import explained

T = TypeVar("T")


def column_labels(data: Dataset) -> dict[str, str]:
    return distinct_labels(data, data.frame.columns)


def columns_of(data: Dataset, *kinds: ColumnKind, besides: Iterable[str | None] = ()) -> list[str]:
    """The columns of these kinds, or of any kind if none is given."""
    found = state.bench().cached(
        "column kinds", lambda: {name: column_kind(values) for name, values in data.frame.items()}
    )
    taken = set(besides)
    return [c for c, kind in found.items() if (kind in kinds or not kinds) and c not in taken]


def levels_of(data: Dataset, column: str) -> list[str]:
    def first_levels() -> list[str]:
        return list(as_levels(data.column(column)).categories[:MOST_LEVELS])

    return state.bench().cached(("levels", column), first_levels)


def choose(label: str, options: Mapping[T, str], current: T | None, key: str, **extra: Any) -> T:
    """A select box that starts on `current` where that is an option, and else on the first."""
    values = list(options)
    index = values.index(current) if current in values else 0
    chosen: T = st.selectbox(label, values, index, options.__getitem__, key, **extra)
    return chosen


def choose_optional(
    label: str, options: Mapping[T, str], current: T | None, key: str, **extra: Any
) -> T | None:
    """A select box that can be cleared. Say what empty means with `placeholder`."""
    values = list(options)
    if key not in st.session_state or st.session_state[key] not in (None, *values):
        st.session_state[key] = current if current in values else None
    chosen: T | None = st.selectbox(label, values, None, options.__getitem__, key, **extra)
    return chosen


def choose_column(
    label: str, columns: list[str], current: str | None, key: str, **extra: Any
) -> str | None:
    labels = column_labels(state.project().data)
    return choose_optional(label, {c: labels[c] for c in columns}, current, key, **extra)


def choose_columns(
    label: str, columns: list[str], current: Iterable[str], key: str, **extra: Any
) -> list[str]:
    labels = column_labels(state.project().data)
    default = [column for column in current if column in columns]
    return st.multiselect(label, columns, default, labels.__getitem__, key, wrap=True, **extra)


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
        st.switch_page(APP_ROOT / "pages" / f"{page}.py")
