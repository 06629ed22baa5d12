"""Widgets for numbers that a project keeps. Each starts on the value it is given."""

from typing import Any

import streamlit as st

from epidash.ui import state


def slider(
    label: str, value: float, limits: tuple[float, float, float], *key: object, **extra: Any
) -> float:
    """`limits` is lowest, highest and step; it stretches to take in a value set elsewhere."""
    low, high, step = map(float, limits)
    value = float(value)
    extra.setdefault("format", "%.3g")
    chosen: float = st.slider(
        label,
        min(low, value),
        max(high, value),
        value,
        step,
        key=state.widget_key(*key, label),
        **extra,
    )
    return chosen


def share_slider(
    label: str, share: float, limits: tuple[float, float, float], *key: object, **extra: Any
) -> float:
    """Shown as a percentage, in which `limits` is given."""
    extra.setdefault("format", "%.3g%%")
    return round(slider(label, round(100 * share, 8), limits, *key, **extra) / 100, 10)


def amount(label: str, value: float, *key: object, **extra: Any) -> Any:
    """A whole number if `value` is one. Limits are left to the record, which names the cause."""
    return st.number_input(
        label, value=value, key=state.widget_key(*key, label), **_style(type(value)) | extra
    )


def optional_amount(label: str, value: float | None, kind: type, *key: object, **extra: Any) -> Any:
    """A box that can be cleared. Say what empty means with `placeholder`."""
    name = state.widget_key(*key, label)
    st.session_state.setdefault(name, None if value is None else kind(value))
    return st.number_input(label, value=None, key=name, **_style(kind) | extra)


def _style(kind: type) -> dict[str, Any]:
    return {"step": 1} if kind is int else {"step": 1.0, "format": "%g"}
