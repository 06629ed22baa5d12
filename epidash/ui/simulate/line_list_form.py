"""The controls of the situation report, and of the incubation period and serial interval."""

from typing import Any

import streamlit as st

from epidash.analyses.outbreak.estimation.onset_windows import DELAY_NAMES, DelaySpec
from epidash.analyses.outbreak.situation.guess import MOST_OUTCOMES, case_columns, guess_outcomes
from epidash.analyses.outbreak.situation.line_list import LineList, has_many_undated
from epidash.core.wording import quoted
from epidash.datasets.columns import ColumnKind
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.kinds import names_people
from epidash.project.outbreak_question import OutbreakQuestion
from epidash.ui import state, widgets
from epidash.ui.amounts import amount
from epidash.ui.dates import optional_date
from epidash.ui.simulate.outbreak_form import update_question

Fields = dict[str, Any]


def line_list_form(data: Dataset, question: OutbreakQuestion) -> OutbreakQuestion:
    was: Fields = dict(question.line_list or ())
    dates = widgets.columns_of(data, "date")
    others = [
        c for c in widgets.columns_of(data, "category", "number") if not names_people(data, c)
    ]

    def column(label: str, role: str, options: list[str], **extra: Any) -> str | None:
        key = state.widget_key("line list", role)
        return widgets.choose_column(label, options, was.get(role), key, **extra)

    if (onset := column("Date of onset", "onset", dates, placeholder="Choose")) is None:
        return update_question(line_list=None)
    fields: Fields = {"onset": onset, "reported": None} | _cases(data, onset, was)
    if later := [date for date in dates if date != onset]:
        fields["reported"] = column(
            "Date of report", "reported", later, help="With it, late reports are allowed for."
        )
    if others:
        fields["outcome"] = column("Outcome", "outcome", others)
        fields |= _outcome_levels(data, fields["outcome"], was)
        left, right = st.columns(2, gap="xsmall")
        with left:
            fields["age"] = column("Age", "age", others)
        with right:
            fields["sex"] = column("Sex", "sex", others)
        fields["place"] = column("Place", "place", others)
    left, right = st.columns(2, gap="xsmall")
    with left:
        fields["as_of"] = optional_date(
            "Report as of", was.get("as_of"), help="If empty, the latest date in each week's file."
        )
    fields["provisional_days"] = was.get("provisional_days", 7)
    if fields["reported"] is None or fields["provisional_days"] != 7:
        with right:
            fields["provisional_days"] = amount(
                "Provisional days", fields["provisional_days"], min_value=1, max_value=60
            )
    return update_question(line_list=LineList(**fields))


def _cases(data: Dataset, onset: str, was: Fields) -> Fields:
    """Asked only where some rows could be people who stayed well."""
    if not (data.frame[onset].hasnans or was.get("ill")):
        return {}
    found = state.bench().cached(("case columns", onset), lambda: case_columns(data, onset))
    options = {"all": "Every row", "dated": "Each row with a date of onset"}
    for column in filter(None, [*found, was.get("ill")]):
        options[f"ill:{column}"] = f"Each yes in {quoted(data.label(column))}"
    current = f"ill:{was['ill']}" if was.get("ill") else was.get("cases")
    unanswered = "Choose" if has_many_undated(data, onset) else options.pop("all")
    key = state.widget_key("line list cases", unanswered)
    chosen = widgets.choose_optional("Who is a case", options, current, key, unanswered)
    cases, is_column, column = (chosen or "").partition(":")
    return {"ill": column} if is_column else {"cases": cases or None}


def _outcome_levels(data: Dataset, column: str | None, was: Fields) -> Fields:
    if column is None:
        return {}
    chosen = guess_outcomes(data, column)
    if column == was.get("outcome"):
        chosen = (was["died"], was["recovered"])
    levels, fields = widgets.levels_of(data, column, MOST_OUTCOMES), {}
    for role, start in zip(("died", "recovered"), chosen, strict=True):
        fields[role] = st.multiselect(
            f"Counts as {role}",
            list(dict.fromkeys([*levels, *start])),
            start,
            key=state.widget_key("line list", role, column),
            placeholder="None",
        )
    return fields


def delay_form(data: Dataset, question: OutbreakQuestion) -> OutbreakQuestion:
    was: Fields = dict(question.delay or ())
    if not was and question.line_list:
        was["onset"] = question.line_list.onset
    names = {kind: name.capitalize() for kind, name in DELAY_NAMES.items()}
    kind = widgets.choose("Estimate", names, was.get("kind"), state.widget_key("delay kind"))
    fields: Fields = {"kind": kind}
    if kind != was.get("kind"):
        was = {role: was.get(role) for role in ("onset", "onset_end")}

    def column(label: str, role: str, *kinds: ColumnKind, **extra: Any) -> str | None:
        taken = [name for other, name in fields.items() if other != "kind"]
        options = widgets.columns_of(data, *kinds, besides=taken)
        key = state.widget_key("delay", role, kind)
        fields[role] = widgets.choose_column(label, options, was.get(role), key, **extra)
        return fields[role] and str(fields[role])

    if (onset := column("Onset", "onset", "date", "number", placeholder="Choose")) is None:
        return question.replace(delay=None)
    alike: ColumnKind = "date" if onset in widgets.columns_of(data, "date") else "number"
    column("Latest possible onset", "onset_end", alike, placeholder="The same")
    help_text = "The number of the case that infected each. Without it, give that case's onset."
    if kind == "serial" and column("Infected by", "infector", "category", "number", help=help_text):
        column("Each case's own number", "id", "category", "number", placeholder="Choose")
    else:
        start = "Exposure" if kind == "incubation" else "The infector's onset"
        if column(f"{start}, from", "start", alike, placeholder="Choose"):
            column(f"{start}, until", "start_end", alike, placeholder="The same")
    return update_question(delay=DelaySpec(**fields))
