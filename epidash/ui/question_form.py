"""The form in which the question is stated. It starts from the current question."""

from typing import Any

import streamlit as st

from epidash.datasets.columns import is_yes
from epidash.datasets.dataset import Dataset
from epidash.models.families import FAMILIES, Family
from epidash.models.outcomes import OutcomeKind
from epidash.models.spec import ModelSpec
from epidash.models.suggest import outcome_kinds, suggest_family
from epidash.notices import InputError
from epidash.present.phrases import DESIGN_NAMES
from epidash.ui import state, widgets
from epidash.ui.display import paragraph
from epidash.ui.state import widget_key
from epidash.ui.term_form import code_questions, reference_choice, term_options

Fields = dict[str, Any]

_KIND_NAMES = {
    "binary": "Yes or no",
    "count": "A count of events",
    "continuous": "A measurement",
    "trials": "Events out of a number of people",
}
_ERROR_NAMES = {"model": "Model-based", "robust": "Robust", "scaled": "Scaled for dispersion"}
_FURTHER_COLUMNS = {
    "frequency": ("Count of people", "For a table in which each row stands for several people."),
    "cluster": ("Cluster", "Rows that belong together, such as a household or a clinic."),
    "entry": ("Entry time", "For people who came under observation after time zero."),
    "strata": ("Strata", "Each stratum gets its own baseline."),
    "weights": ("Precision weights", "The inverse of each row's variance. Not sampling weights."),
}


def question_form(data: Dataset, current: ModelSpec | None) -> ModelSpec:
    """Raises InputError, saying what to choose next, until there is enough for a question."""
    was: Fields = dict(current) if current else {}
    design = widgets.choose_optional(
        "Study design",
        DESIGN_NAMES,
        was.get("design"),
        widget_key("design"),
        placeholder="Choose the design",
        help="The design decides whether absolute risks can be given.",
    )
    usable = widgets.columns_of(data, "number", "category")
    outcome = widgets.choose_column(
        "Outcome", usable, was.get("outcome"), widget_key("outcome"), placeholder="What happened?"
    )
    if outcome is None:
        raise InputError("Choose the study design and the outcome to begin.", code="no_question")
    kind, fields = _outcome_fields(data, outcome, was if outcome == was.get("outcome") else {})
    fields |= {"design": design, "outcome": outcome}

    free = [c for c in usable if c not in (outcome, fields.get("time"), fields.get("trials"))]
    exposure = widgets.choose_column(
        "Exposure",
        free,
        was.get("exposure"),
        widget_key("exposure"),
        placeholder="None: predict the outcome",
    )
    reference_slot = st.container()
    covariates = widgets.choose_columns(
        "Adjust for",
        [column for column in free if column != exposure],
        was.get("covariates", ()),
        widget_key("covariates"),
        placeholder="Nothing",
        help="Confounders: things that come before the exposure and also affect the outcome.",
    )
    family = _choose_family(kind, fields, was)
    spec = ModelSpec(family=family.name, exposure=exposure, covariates=tuple(covariates), **fields)
    with reference_slot:
        spec = reference_choice(data, code_questions(data, spec, current), current)
    with st.expander("Units, shapes and interactions"):
        spec = term_options(data, spec, current)
    with st.expander("Counted rows, clusters and errors"):
        return spec.replace(**_further_fields(data, family, spec, was))


def _outcome_fields(data: Dataset, outcome: str, was: Fields) -> tuple[OutcomeKind, Fields]:
    possible = state.bench().cached(("kinds", outcome), lambda: outcome_kinds(data, outcome))
    options: list[str] = [*possible, *["trials"] * ("count" in possible)]
    kind: Any = options[0]
    if len(options) > 1:
        before = FAMILIES[was["family"]].outcome if was else None
        is_yes_no = before == "survival" or (before == "count" and was.get("event"))
        chosen = "trials" if was.get("trials") else "binary" if is_yes_no else before
        names = {option: _KIND_NAMES[option] for option in options}
        kind = widgets.choose("The outcome is", names, chosen, widget_key("kind", outcome))
    numeric = widgets.columns_of(data, "number", besides=[outcome])

    def column(label: str, role: str, placeholder: str, help_text: str) -> Fields:
        key = widget_key(role, outcome, kind)
        return {
            role: widgets.choose_column(
                label, numeric, was.get(role), key, placeholder=placeholder, help=help_text
            )
        }

    if kind == "trials":
        fields = column("Out of", "trials", "Choose a column", "The number of people in each row.")
        if fields["trials"] is None:
            raise InputError("Choose the column that the events are out of.", code="no_question")
        return "binary", fields
    if kind == "count":
        help_text = "Without it, a group that was watched for longer seems to be at higher risk."
        return kind, column("Is there person-time?", "time", "No: equal for every row", help_text)
    if kind == "continuous":
        return kind, {}
    levels = widgets.levels_of(data, outcome)
    left, right = st.columns([2, 3])
    with left:
        start = was.get("event") or next(filter(is_yes, levels), None)
        event = widgets.choose_optional(
            "Event",
            {level: level for level in levels},
            start,
            widget_key("event", outcome),
            placeholder="Choose",
        )
    with right:
        help_text = (
            "Time to the event or to the end of follow-up. Choosing one gives a survival model."
        )
        return kind, {"event": event} | column("Follow-up time", "time", "Same for all", help_text)


def _choose_family(kind: OutcomeKind, fields: Fields, was: Fields) -> Family:
    suggestion = suggest_family(kind, fields["design"], fields.get("time") is not None)
    titles = {name: FAMILIES[name].title for name in suggestion.alternatives}
    same = all(was.get(name) == fields.get(name) for name in ("outcome", "time", "trials"))
    key = widget_key("family", fields["outcome"], *titles)
    name = widgets.choose("Model", titles, was["family"] if same else None, key)
    paragraph(f"Suggested: {titles[suggestion.family]}. {suggestion.reason}", "note")
    return FAMILIES[name]


def _further_fields(data: Dataset, family: Family, spec: ModelSpec, was: Fields) -> Fields:
    fields: Fields = {"complete_on": [c for c in was.get("complete_on", ()) if c in data.frame]}
    for role, (label, help_text) in _FURTHER_COLUMNS.items():
        if family.supports(role):
            grouping = role in ("cluster", "strata")
            columns = widgets.columns_of(
                data, *(() if grouping else ("number",)), besides=[spec.outcome]
            )
            fields[role] = widgets.choose_column(
                label, columns, was.get(role), widget_key(role), placeholder="None", help=help_text
            )
    if len(family.errors) > 1 and fields["cluster"] is None:
        names = {kind: _ERROR_NAMES[kind] for kind in family.errors}
        key = widget_key("errors", family.name)
        fields["errors"] = widgets.choose_optional(
            "Standard errors", names, was.get("errors"), key, placeholder="Automatic"
        )
    confidence = was.get("confidence", 0.95)
    levels = {level: f"{100 * level:g}%" for level in sorted({0.9, 0.95, 0.99, confidence})}
    fields["confidence"] = widgets.choose(
        "Confidence level", levels, confidence, widget_key("confidence")
    )
    return fields
