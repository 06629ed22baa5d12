"""The parts of the Paper tab, each with its few controls above its result."""

from collections.abc import Callable
from itertools import zip_longest

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from epidash.analyses.paper.findings.attributable import AttributableCases
from epidash.analyses.paper.findings.many import CORRECTIONS
from epidash.analyses.paper.many import MOST_COLUMNS, Varied, needs_own_time
from epidash.analyses.paper.plan import Paper, adjustable_columns
from epidash.analyses.paper.side_by_side import MOST_MODELS, why_not_every_term
from epidash.analyses.paper.subgroups import MOST_MODIFIERS, is_measurement
from epidash.analyses.paper.variants import exposure_of
from epidash.datasets.describe.kinds import kind_of
from epidash.models.postestimation.attributable import why_no_fraction
from epidash.models.question.compatibility import require_supported
from epidash.models.result import FittedModel
from epidash.project.flow import flow_diagram
from epidash.ui import state, widgets
from epidash.ui.display import literal, show
from epidash.ui.fit.term_form import typed_numbers
from epidash.ui.horizon import choose_horizon
from epidash.ui.paper.choices import chosen, keep, key, tick
from epidash.ui.paper.word_file import word_file

_ROLES: dict[Varied, str] = {"exposure": "Exposures", "outcome": "Outcomes"}
_ACROSS = 3


def paper_tab(model: FittedModel) -> None:
    parts: dict[str, Callable[[FittedModel], object]] = {
        "Models": _models,
        "Subgroups": _subgroups,
        "Many at once": _many,
        "Flow": lambda model: show(flow_diagram(state.project(), state.bench(), model.spec)),
        "Sensitivity": lambda model: show(chosen(model.spec).sensitivity_analyses(model.spec)),
    }
    if model.n_events is not None:
        parts["Attributable"] = _attributable
    parts["Methods and Word file"] = word_file
    parts[widgets.part_chooser("Part of the paper", list(parts), "Models", "paper-part")](model)


def _usable(model: FittedModel, *also: str | None) -> list[str]:
    """The columns that could be a predictor or an outcome, in the data's order."""
    data, spec = model.data, model.spec
    free = {*adjustable_columns(data, spec), *also} - set(data.rows.columns if data.rows else ())
    return [
        column
        for column in data.frame.columns
        if column in spec.covariates
        or (column in free and kind_of(data, column) in ("category", "amount"))
    ]


def _models(model: FittedModel) -> None:
    spec = model.spec
    exposure_of(spec)
    paper, columns = chosen(spec), _usable(model)
    sets: list[list[str]] = []
    for place in range(MOST_MODELS - 1):
        later = paper.adjustments[place:]
        if place and not (sets[-1] or any(later)):
            break
        sets.append(
            widgets.choose_columns(
                "A further model, adjusted for" + (f" ({place + 1})" if place else ""),
                columns,
                next(iter(later), ()),
                key("adjustment", place),
                placeholder="Choose covariates to add a column",
            )
        )
    # A model that this question has emptied stays stored until the user changes one.
    if any(tuple(new) != old for new, old in zip_longest(sets, paper.adjustments, fillvalue=())):
        paper = keep(paper, adjustments=sets if sets[-1] else sets[:-1])
    with st.container(horizontal=True, gap="medium"):
        paper = tick(paper, "p_values", "p-values")
        if (spec.covariates or any(sets)) and not why_not_every_term(spec):
            paper = tick(paper, "every_term", "Rows for the covariates too")
        in_use = [*spec.covariates, *(column for each in sets for column in each)]
        if not paper.same_rows or model.data.frame[list(set(in_use))].isna().any(axis=None):
            paper = tick(paper, "same_rows", "Fit every model to the same rows")
    show(paper.models_table(spec))


def _subgroups(model: FittedModel) -> None:
    spec, data = model.spec, model.data
    exposure_of(spec)
    require_supported(model, "interaction")
    paper = chosen(spec)
    usable = _usable(model, None if model.family.matched else spec.strata)
    before = [column for column in paper.subgroup_plot(model).columns if column in usable]
    columns = widgets.choose_columns(
        "Subgroups of",
        usable,
        before,
        key("subgroups", spec.covariates, spec.strata),
        max_selections=MOST_MODIFIERS,
    )
    if columns != before:
        paper = keep(paper, subgroups=columns)
    measurements = [column for column in columns if is_measurement(data, spec, column)]
    for column, cell in zip(measurements, _cells(len(measurements)), strict=True):
        with cell:
            cuts = typed_numbers(
                f"Cut {literal(data.label(column))} at",
                paper.cuts.get(column, ()),
                key("cuts", column),
                placeholder="Thirds",
                help="Numbers with spaces between. A cut point belongs to the band above it.",
            )
        if tuple(cuts) != paper.cuts.get(column, ()):
            paper = keep(paper, cuts=paper.cuts | {column: cuts})
    show(paper.replace(subgroups=columns).subgroup_plot(model))


def _many(model: FittedModel) -> None:
    spec, paper = model.spec, chosen(model.spec)
    left, right = st.columns([2, 3])
    with left:
        varied = widgets.radio("Compare many", _ROLES, paper.varied, key("varied"), horizontal=True)
    with right:
        label = "Correction for multiple tests"
        correction = widgets.choose(label, CORRECTIONS, paper.correction, key("correction"))
    usable = _usable(model, spec.exposure if varied == "exposure" else spec.outcome)
    if varied == "outcome":
        usable = [column for column in usable if column not in spec.covariates]
    before = paper.many if varied == paper.varied else ()
    columns = widgets.choose_columns(
        _ROLES[varied],
        usable,
        before,
        key("many", varied),
        placeholder="Each gets a model with the question's covariates",
        max_selections=MOST_COLUMNS if len(usable) > MOST_COLUMNS else None,
    )
    paper = keep(paper, varied=varied, correction=correction, many=columns)
    if varied == "outcome" and needs_own_time(spec):
        paper = _times(model, paper)
    exposures = columns if varied == "exposure" else spec.predictors[:1]
    if paper.per_sd or any(kind_of(model.data, column) == "amount" for column in exposures):
        paper = tick(paper, "per_sd", "Measurements per standard deviation")
    show(paper.many_associations(spec))


def _times(model: FittedModel, paper: Paper) -> Paper:
    outcomes = [column for column in paper.many if column != model.spec.outcome]
    numbers, times = widgets.columns_of(model.data, "number"), {}
    for outcome, cell in zip(outcomes, _cells(len(outcomes)), strict=True):
        with cell:
            label, before = (
                f"Time to {literal(model.data.label(outcome))}",
                paper.times.get(outcome),
            )
            name = key("time", outcome)
            if time := widgets.choose_column(label, numbers, before, name, placeholder="Choose"):
                times[outcome] = time
    return keep(paper, times=paper.times | times)


def _cells(count: int) -> list[DeltaGenerator]:
    return [cell for _ in range(0, count, _ACROSS) for cell in st.columns(_ACROSS)][:count]


def _attributable(model: FittedModel) -> None:
    if not why_no_fraction(model):
        choose_horizon(model)
    if show(AttributableCases(spec=model.spec)):
        briefing, label = state.project().briefing, "Put this on page one of the briefing"
        if (
            wanted := st.toggle(label, briefing.attributable, key("page one"))
        ) != briefing.attributable:
            state.update(state.project().replace(briefing=briefing.replace(attributable=wanted)))
