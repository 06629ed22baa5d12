"""The part of the question form that says how each predictor enters the model."""

import math
from contextlib import suppress
from itertools import combinations, islice
from typing import Any

import pandas as pd
import streamlit as st

from epidash.analyses.effect.methods import SHAPE_NAMES
from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.columns import find_level
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.kinds import are_codes
from epidash.models.question.described import as_described
from epidash.models.sample.counting import column_values
from epidash.models.spec import ModelSpec
from epidash.present.text import capitalised
from epidash.ui import state, widgets
from epidash.ui.display import literal
from epidash.ui.state import widget_key

_MOST_PAIRS = 500


def code_questions(data: Dataset, spec: ModelSpec, was: ModelSpec | None) -> ModelSpec:
    """Small whole numbers enter as categories, until the user says that they are amounts."""
    seen = {*(was.predictors if was else ()), *state.project().parked}
    categorical = list(spec.categorical)
    for column in spec.predictors:
        is_listed = column in spec.categorical
        if is_listed or are_codes(data, column):
            is_amount, key = column in seen and not is_listed, widget_key("codes", column)
            if are_categories(data, column, is_amount, key=key) != is_listed:
                categorical = [c for c in categorical if c != column] + (
                    [column] if not is_listed else []
                )
                # A level is no value for a curve to be compared with, and a category has no curve.
                spec = _with(spec, column, reference=None, shapes=None, knots=None, units=None)
    return spec.replace(categorical=categorical)


def are_categories(data: Dataset, column: str, is_amount: bool, key: str) -> bool:
    question = f"Are the numbers in {literal(quoted(data.label(column)))} categories or amounts?"
    answers = {answer: answer for answer in ("Categories", "Amounts")}
    start = "Amounts" if is_amount else "Categories"
    return widgets.radio(question, answers, start, key, horizontal=True) == "Categories"


def exposure_levels(data: Dataset, spec: ModelSpec) -> ModelSpec:
    """The reference and, where several levels are compared with it, the one that leads."""
    column = spec.exposure
    if column is None or not _is_category(data, spec, column):
        return spec
    levels = widgets.levels_of(data, column)
    if len(levels) < 3:
        return reference_level("Compared with", data, spec, column)
    left, right = st.columns(2, gap="xsmall")
    with right:
        spec = reference_level("Compared with", data, spec, column)
    base = find_level(as_described(data, spec).reference.get(column, ""), levels) or levels[0]
    with left:
        lead = widgets.choose_optional(
            "Lead with",
            {level: level for level in levels if level != base},
            spec.lead.get(column),
            widget_key("lead", column),
            placeholder="The last",
            help="The comparison that every page and the briefing give first.",
        )
    return _with(spec, column, lead=lead)


def has_term_options(spec: ModelSpec) -> bool:
    others = spec.reference.keys() - {spec.exposure, spec.outcome}
    return bool(spec.units or spec.shapes or spec.interactions or others)


def term_options(data: Dataset, spec: ModelSpec) -> ModelSpec:
    for column in spec.predictors:
        name = literal(data.label(column))
        if not _is_category(data, spec, column):
            spec = _continuous_options(name, spec, column)
        elif column != spec.exposure:
            spec = reference_level(f"{name}: reference", data, spec, column)
    labels, kept = widgets.column_labels(data), list(spec.interactions)
    others = (
        pair for pair in combinations(spec.predictors, 2) if not {pair, pair[::-1]} & set(kept)
    )
    interactions = st.multiselect(
        "Interactions",
        [*kept, *islice(others, _MOST_PAIRS)],
        kept,
        lambda pair: " × ".join(labels[column] for column in pair),
        widget_key("interactions", *spec.predictors),
        placeholder="None",
        wrap=True,
    )
    return spec.replace(interactions=interactions)


def _with(spec: ModelSpec, column: str, **values: Any) -> ModelSpec:
    """With this column's entry in each of these fields, or without it for None."""
    fields = {field: getattr(spec, field) | {column: value} for field, value in values.items()}
    return spec.replace(
        **{f: {c: v for c, v in by.items() if v is not None} for f, by in fields.items()}
    )


def _is_category(data: Dataset, spec: ModelSpec, column: str) -> bool:
    def by_content() -> bool:
        return isinstance(column_values(data, column), pd.Categorical)

    return column in spec.categorical or state.bench().cached(("is category", column), by_content)


def reference_level(label: str, data: Dataset, spec: ModelSpec, column: str) -> ModelSpec:
    """The usual level is left unstated, so that an unchanged form gives an unchanged spec."""
    levels, before = widgets.levels_of(data, column), spec.reference.get(column)
    usual = find_level(data.about(column).reference or "", levels) or next(iter(levels), None)
    start = find_level(before, levels) if before else usual
    level = widgets.choose(
        label, {each: each for each in levels}, start, widget_key("reference", column)
    )
    return (
        spec if level == start else _with(spec, column, reference=None if level == usual else level)
    )


def _continuous_options(name: str, spec: ModelSpec, column: str) -> ModelSpec:
    left, right = st.columns([3, 2], vertical_alignment="bottom")
    with left:
        names = {shape: capitalised(text) for shape, text in SHAPE_NAMES.items()}
        shape = widgets.choose(name, names, spec.shapes.get(column), widget_key("shape", column))
    spec = _with(spec, column, shapes=None if shape == "linear" else shape)
    if shape in ("linear", "exponential"):
        start, key = float(spec.units.get(column, 1)), widget_key("unit", column)
        unit = right.number_input("per", 1e-12, None, start, 1.0, "%g", key)
        return _with(spec, column, units=None if unit == 1 else unit)
    before, key = spec.reference.get(column, ""), widget_key("against", column)
    against = right.text_input("against", before, key=key, placeholder="Median")
    spec = _with(spec, column, reference=against.strip() or None)
    if shape in ("piecewise", "spline"):
        label, key = "Knots, with spaces between", widget_key("knots", column)
        knots = typed_numbers(label, spec.knots.get(column, ()), key, placeholder="Automatic")
        spec = _with(spec, column, knots=knots or None)
    return spec


def typed_numbers(label: str, before: tuple[float, ...], key: str, **extra: Any) -> list[float]:
    shown = " ".join(repr(number).removesuffix(".0") for number in before)
    typed = st.text_input(label, shown, key=key, **extra)
    with suppress(ValueError):
        found = [float(number.rstrip(",;")) for number in typed.split()]
        if all(map(math.isfinite, found)):
            return found
    raise InputError(f"{quoted(typed)} must be numbers with spaces between, such as 2 5.5 10.")
