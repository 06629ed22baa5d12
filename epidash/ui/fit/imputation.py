"""Missing values on the Fit page: the offer to impute, the settings, and the tab of results."""

from typing import Any

import streamlit as st

from epidash.analyses.effect.findings.imputation import (
    MONTE_CARLO_WARNING,
    ImputationSensitivity,
    ImputedValues,
    PooledAndComplete,
)
from epidash.analyses.effect.headline import headline_contrast
from epidash.analyses.effect.missing_values import MOST_IMPUTATIONS, imputations_needed
from epidash.core.errors import InputError
from epidash.core.wording import listed
from epidash.datasets.dataset import Dataset
from epidash.models.families.registry import family_for
from epidash.models.imputation.chained import imputable_columns
from epidash.models.imputation.record import Imputed
from epidash.models.question.validation import check_spec
from epidash.models.result import FittedModel
from epidash.models.spec import Imputation, ModelSpec
from epidash.present import numbers
from epidash.ui import state, widgets
from epidash.ui.binding import setting
from epidash.ui.display import explained, message, paragraph, show
from epidash.ui.state import widget_key

_LAST_PLAN = "last imputation"
_COUNTS = (20, 30, 40, 50, 75, 100, 150, MOST_IMPUTATIONS)
_PARTS = ["Against complete cases", "Imputed values", "Sensitivity"]


def missing_values_line(model: FittedModel) -> None:
    """How many rows were left out, and the one click that imputes them or steadies the answer."""
    spec, rows, data = model.spec, model.rows, model.data
    if model.pooling and spec.imputation:
        _imputed_line(model, spec.imputation, model.pooling.imputed)
    if not (dropped := rows.total - rows.used - rows.weightless):
        return
    names = listed([data.label(column) for column in rows.missing], 4)
    text = (
        f"{numbers.count(dropped)} of {numbers.counted(rows.total, 'row')} "
        f"{'was' if dropped == 1 else 'were'} left out for missing values ({names})."
    )
    if spec.imputation or not set(rows.missing) & set(imputable_columns(spec)):
        paragraph(f"{text} Only predictors and an untimed outcome can be imputed.", "note")
    elif reason := _why_no_imputation(data, spec):
        paragraph(f"{text} They cannot be imputed here. {reason}", "note")
    else:
        offer_imputation(spec, text)


def _imputed_line(model: FittedModel, plan: Imputation, imputed: Imputed) -> None:
    if needed := imputations_needed(model):
        with st.container(horizontal=True, vertical_alignment="center"):
            message(MONTE_CARLO_WARNING, "warning")
            is_clicked = needed > imputed.count and st.button(f"Use {needed} imputations")
        if is_clicked:
            _ask(model.spec, plan.replace(m=needed))
    with st.container(horizontal=True, vertical_alignment="center"):
        _stop_button(model.spec, plan, "answer")
        rows = numbers.counted(imputed.incomplete_rows, "row")
        paragraph(f"Values were imputed in {rows}. The settings are in the form.", "note")


def offer_imputation(spec: ModelSpec, text: str) -> None:
    """With the settings that were last removed, if their columns are still there."""
    last: Any = state.project().settings.get(_LAST_PLAN, {})
    plan = Imputation(**last)
    plan = plan.replace(columns=[c for c in plan.columns if c in state.project().data.frame])
    with st.container(horizontal=True, vertical_alignment="center"):
        is_clicked = st.button("Impute missing values", icon=":material/auto_fix_high:")
        paragraph(text, "note")
    if is_clicked:
        _ask(spec, plan)


def _why_no_imputation(data: Dataset, spec: ModelSpec) -> str:
    try:
        check_spec(data, spec.replace(imputation=Imputation()), family_for(spec))
    except InputError as refusal:
        return str(refusal)
    return ""


def _ask(spec: ModelSpec, plan: Imputation) -> None:
    with explained():
        state.ask(spec.replace(imputation=plan))
        st.rerun()


def imputation_settings(data: Dataset, spec: ModelSpec) -> ModelSpec:
    """Drawn only while the question imputes."""
    if (plan := spec.imputation) is None:
        return spec
    with st.container(border=True):
        paragraph("Multiple imputation", "title")
        taken = [*spec.columns, *(data.rows.columns if data.rows else ())]
        free = widgets.columns_of(data, "number", "category", besides=taken)
        # One that has since joined the model stays, for when it leaves again.
        free += [c for c in plan.columns if c not in free and c in data.frame]
        columns = widgets.choose_columns(
            "Also impute from",
            free,
            plan.columns,
            widget_key("impute from", *spec.columns),
            placeholder="Only the model's columns",
            help="Columns that predict the missing values, or who lacks them. They do not enter "
            "the model.",
        )
        counts = {m: str(m) for m in sorted({*_COUNTS, plan.m or _COUNTS[0]})}
        m = widgets.choose_optional(
            "Imputations",
            counts,
            plan.m,
            widget_key("imputations"),
            placeholder="Automatic",
            help="Automatic is the percentage of rows that are incomplete, and at least 20.",
        )
        left, right = st.columns(2)
        iterations = left.number_input(
            "Iterations", 1, 100, plan.iterations, key=widget_key("iterations")
        )
        seed = right.number_input(
            "Seed", 0, max(10**9, plan.seed), plan.seed, key=widget_key("imputation seed")
        )
        plan = Imputation(m=m, columns=tuple(columns), iterations=iterations, seed=seed)
        _stop_button(spec, plan, "form")
    return spec.replace(imputation=plan)


def _stop_button(spec: ModelSpec, plan: Imputation, place: str) -> None:
    if st.button("Stop imputing", widget_key("stop imputing", place), "Use only complete rows."):
        state.update(state.project().with_setting(_LAST_PLAN, plan.model_dump(mode="json")))
        state.restate(spec.without("imputation"), reset_widgets=True)
        st.rerun()


def imputation_panel(model: FittedModel) -> None:
    assert model.pooling is not None
    spec, columns = model.spec, list(model.pooling.imputed.missing)
    part = widgets.part_chooser("Show", _PARTS, _PARTS[0], "imputation-part")
    if part == _PARTS[0]:
        show(PooledAndComplete(spec=spec))
        return
    # The column that is missing most comes first.
    gaps = model.pooling.imputed.missing
    column = max(columns, key=lambda name: len(gaps[name]))
    if len(columns) > 1:
        labels = widgets.column_labels(model.data)
        names = {name: labels[name] for name in columns}
        column = widgets.choose("Column", names, column, setting("imputed column"), width=320)
    if part == _PARTS[1]:
        show(ImputedValues(spec=spec, column=column))
    elif spec.exposure is None:
        message("Choose an exposure, to see how its effect depends on the missing values.", "info")
    else:
        show(ImputationSensitivity(spec=spec, column=column, contrast=headline_contrast(model)))
