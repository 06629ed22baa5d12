"""The form for a time series. It starts from the current choices."""

from typing import Any

import streamlit as st

from epidash.analyses.rates.dating import week_column
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.trends.questions import ANSWERS
from epidash.analyses.trends.series import Aim, TrendSpec, trend_as_described
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.guess import guess_rows
from epidash.datasets.describe.kinds import names_people
from epidash.datasets.describe.rows import CountRows
from epidash.models.question.suggest import outcome_kinds
from epidash.project.record import Project
from epidash.ui import state, widgets
from epidash.ui.rates.population_form import choose_matches, choose_population, choose_table
from epidash.ui.rates.standard_form import standard_form
from epidash.ui.state import widget_key
from epidash.ui.trends.questions import given_answers
from epidash.ui.trends.terms_form import baseline_fields, trend_fields

_KINDS = {"count": "A count of events", "measurement": "A measurement or a rate"}
_AIMS: dict[Aim, str] = {"trend": "Trend", "alerts": "Alerts", "excess": "Excess"}
_FEWEST_DAYS_FOR_A_BASELINE = 2 * 365


def trend_form(project: Project, times: list[str]) -> TrendSpec:
    """A setting that is not on show, because it belongs to another aim, is kept."""
    data, current = project.data, project.trend
    was = dict(trend_as_described(data, current)) if current else _from_rates(project.rates)
    labels, top = widgets.column_labels(data), st.container()
    time = widgets.choose(
        "Date", {c: labels[c] for c in times}, was.get("time"), widget_key("date")
    )
    free = widgets.columns_of(data, "number", besides=[time])
    if current is None:
        was = _first_series(data, time, free) | was

    def column(label: str, role: str, placeholder: str, help_text: str | None = None) -> str | None:
        options = _others(data, fields) if role in ("group", "age") else free
        key = widget_key("trend", role)
        chosen = widgets.choose_column(
            label, list(options), was.get(role), key, placeholder=placeholder, help=help_text
        )
        if chosen in free:
            free.remove(chosen)
        return chosen

    fields: dict[str, Any] = {
        "time": time,
        "population": None,
        "table": None,
        "group": None,
        "age": None,
    }
    outcome = fields["outcome"] = column("Series", "outcome", "Count the rows (a line list)")
    fields["kind"] = _kind(data, outcome, was) if outcome else "count"
    with top:
        aim = fields["aim"] = _aim(data, fields, was.get("aim", "trend"))
    if aim == "alerts" and was.get("table") in project.others:
        fields |= {"table": was["table"], "population": was["population"]}
    elif aim != "alerts" and fields["kind"] == "count":
        unchosen = "This table" if outcome else "No table: show counts"
        if table := choose_table("trend", project.others, was.get("table"), unchosen):
            if table != was.get("table") and project.rates and project.rates.table == table:
                was |= _from_rates(project.rates)
            people = choose_population("trend", project.others[table], table, was)
            fields |= {"table": table, "population": people}
    may_have_own = outcome and (fields["kind"] == "count" or was.get("population"))
    if may_have_own and not fields["table"]:
        if aim != "alerts":
            fields["population"] = column(
                "Population at risk", "population", "Constant", "Turns counts into rates."
            )
        elif was.get("population") in free:
            fields["population"] = was["population"]
    has_repeats = state.bench().cached(("repeats", time), lambda: not data.frame[time].is_unique)
    if aim != "trend" and fields["population"] and was.get("age") in _others(data, fields):
        fields["age"] = was["age"]
    elif fields["population"] and (has_repeats or was.get("age") or not outcome) and aim == "trend":
        fields["age"] = column("Standardise for age", "age", "No: crude rates")
        if fields["age"]:
            fields["standard"] = standard_form("trend", was.get("standard", "who"))
    if was.get("group") or (has_repeats and _others(data, fields)):
        fields["group"] = column("Split by", "group", "Nothing", "A place, a disease or a group.")
    if fields["table"] and fields["population"] and aim != "alerts":
        divided = (fields["group"], fields["age"] if aim == "trend" else None)
        people_table, known = project.others[fields["table"]], was.get("matches", {})
        fields["matches"] = known | choose_matches(
            "trend", data, people_table, fields, divided, divided[:1], known
        )
    answers: dict[str, Any] = dict.fromkeys(ANSWERS) | given_answers(was, fields)
    if aim == "trend":
        fields |= trend_fields(data, current, was, fields, free, column)
    else:
        lags = {name: lags for name, lags in was.get("lags", {}).items() if name in free}
        fields |= {
            "lags": lags,
            "control": was.get("control") if was.get("control") in free else None,
        }
        fields |= baseline_fields(data, was, fields)
    return trend_as_described(data, TrendSpec(**was | fields | answers))


def _aim(data: Dataset, fields: dict[str, Any], was: Aim) -> Aim:
    """Offered only for counts that go back far enough for a baseline."""
    times = data.frame[fields["time"]]
    is_long = times.dtype.kind != "M" or (
        times.notna().any()
        and times.max().toordinal() - times.min().toordinal() > _FEWEST_DAYS_FOR_A_BASELINE
    )
    if was == "trend" and not (is_long and fields["kind"] == "count"):
        return was
    is_dated = times.dtype.kind == "M" or was == "alerts" or bool(week_column(data, fields["time"]))
    chosen: Aim = st.segmented_control(
        "Question",
        [aim for aim in _AIMS if is_dated or aim != "alerts"],
        format_func=_AIMS.__getitem__,
        default=was,
        required=True,
        key=widget_key("aim", is_dated),
        label_visibility="collapsed",
        width="stretch",
    )
    return chosen


def _kind(data: Dataset, outcome: str, was: dict[str, Any]) -> str:
    may_count = "count" in outcome_kinds(data, outcome)
    kinds = {kind: name for kind, name in _KINDS.items() if may_count or kind != "count"}
    kind = was.get("kind") if outcome == was.get("outcome") else None
    return widgets.choose("The series is", kinds, kind, widget_key("kind of", outcome))


def _others(data: Dataset, fields: dict[str, Any]) -> list[str]:
    """The columns that could hold groups or ages."""
    taken = [fields.get(role) for role in ("time", "outcome", "age")]
    taken.append(None if fields["table"] else fields["population"])
    columns = widgets.columns_of(data, "category", "number", besides=taken)
    return [column for column in columns if not names_people(data, column)]


def _from_rates(rates: RateSpec | None) -> dict[str, Any]:
    """What was said on the Rates page need not be said again."""
    if rates is None or not (rates.table or rates.cases):
        return {}
    shared = ("population", "table", "matches", "open_ended", "nearest_year", "without_cases")
    return rates.model_dump(include=set(shared)) | {
        "time": rates.year,
        "outcome": rates.cases,
        "age": rates.age if rates.standard else None,
        "standard": rates.standard or "who",
        "population_repeats": rates.repeats,
        "population_periods": rates.periods,
        "uneven": "zero" if rates.absent_rows == "zero" else None,
        "unmatched": None if rates.unmatched == "refuse" else rates.unmatched,
    }


def _first_series(data: Dataset, time: str, numeric: list[str]) -> dict[str, Any]:
    rows = data.rows or guess_rows(data)
    if isinstance(rows, CountRows):
        return {"outcome": rows.cases or rows.people}
    # One row for each date is a series, not a line list.
    amounts = (column for column in numeric if not names_people(data, column))
    return {"outcome": next(amounts, None)} if data.frame[time].is_unique else {}
