"""The part of the question form that gives columns their other roles, such as entry or cluster."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from epidash.analyses.effect.methods import CORRELATION_NAMES
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.guess import grouping_columns
from epidash.models.families.registry import FAMILIES
from epidash.models.question.described import described_roles
from epidash.models.spec import ModelSpec
from epidash.ui import widgets
from epidash.ui.fit.outcome_form import FROM_DESCRIPTION, Fields
from epidash.ui.state import widget_key

_ERROR_NAMES = {"model": "Model-based", "robust": "Robust", "scaled": "Scaled for dispersion"}
_ROLES = {
    "frequency": ("Count of people", "For a table in which each row stands for several people."),
    "cluster": (
        "Cluster",
        "Rows that belong together: one person's visits, a household or a clinic.",
    ),
    "visit": ("Visit", "When each measurement was taken: a visit number, a day or an age."),
    "entry": ("Entry time", "For people who came under observation after time zero."),
    "strata": ("Strata", "Each stratum gets its own baseline."),
    "weights": ("Precision weights", "The inverse of each row's variance. Not sampling weights."),
}


def matched_sets(data: Dataset, outcome: str, was: Fields) -> Fields:
    described = getattr(data.rows, "matched_set", None)
    column = widgets.choose_column(
        "Matched sets",
        widgets.columns_of(data, besides=[outcome]),
        was.get("strata") or described,
        widget_key("sets"),
        placeholder="Not matched",
        help="The column that ties each case to its own controls.",
    )
    return {"strata": column}


def with_role(data: Dataset, spec: ModelSpec, role: str) -> ModelSpec:
    """Its box is drawn where the model can use it, and wherever it is set."""
    is_useful = FAMILIES[spec.family].supports(role) and (role != "entry" or spec.time)
    described = described_roles(data, spec).get(role)
    if not (is_useful or getattr(spec, role)):
        return spec
    (label, help_text), is_label = _ROLES[role], role in ("cluster", "strata", "visit")
    is_fixed = described is not None and getattr(spec, role) in (None, described)
    # Made the outcome by a slip, it keeps this role too, and the model refuses the pair by name.
    besides = [] if getattr(spec, role) == spec.outcome else [spec.outcome]
    column = widgets.choose_column(
        label,
        widgets.columns_of(data, *(() if is_label else ("number",)), besides=besides),
        getattr(spec, role) or described,
        widget_key(role, described),
        help=FROM_DESCRIPTION if is_fixed else help_text,
        placeholder="Choose" if is_fixed else "None",
    )
    return spec.replace(**{role: column})


def row_options(data: Dataset, spec: ModelSpec, beside_design: DeltaGenerator) -> ModelSpec:
    """What says how the rows are related stands beside the design, where the data call for it."""
    family, described = FAMILIES[spec.family], described_roles(data, spec)
    is_set = bool(spec.weights or spec.errors or spec.confidence != 0.95)
    folded = st.expander("Clusters, counted rows and errors", is_set)
    with beside_design if spec.frequency or "frequency" in described else folded:
        spec = with_role(data, spec, "frequency")
    is_grouped = spec.cluster or "cluster" in described or grouping_columns(data)
    with beside_design if is_grouped else folded:
        had_cluster, spec = spec.cluster, with_role(data, spec, "cluster")
        if had_cluster and not spec.cluster:  # These describe the clusters, so they go with them.
            spec = spec.replace(correlation=None, visit=None)
        if (spec.cluster and family.supports("correlation")) or spec.correlation or spec.visit:
            correlation = widgets.choose_optional(
                "Working correlation (GEE)",
                CORRELATION_NAMES,
                spec.correlation,
                widget_key("correlation"),
                placeholder="None: robust errors only",
                help="Exchangeable: any two rows of a cluster are equally alike. AR(1): visits are "
                "less alike the further apart they are.",
            )
            spec = with_role(data, spec.replace(correlation=correlation), "visit")
    with folded:
        spec = with_role(data, spec, "weights")
        if (len(family.errors) > 1 and spec.cluster is None) or spec.errors:
            kinds = filter(None, [*family.errors, spec.errors])
            errors = widgets.choose_optional(
                "Standard errors",
                {kind: _ERROR_NAMES[kind] for kind in kinds},
                spec.errors,
                widget_key("errors"),
                placeholder="Automatic",
            )
            spec = spec.replace(errors=errors)
        levels = {
            level: f"{100 * level:g}%" for level in sorted({0.9, 0.95, 0.99, spec.confidence})
        }
        confidence = widgets.choose(
            "Confidence level", levels, spec.confidence, widget_key("confidence")
        )
    return spec.replace(confidence=confidence)
