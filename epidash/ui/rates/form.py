"""The form for rates. It starts from the current choices."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import streamlit as st

from epidash.analyses.rates.findings.topic import strata_for
from epidash.analyses.rates.joining import rates_as_described
from epidash.analyses.rates.keys import year_column
from epidash.analyses.rates.levels import year_columns
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.rates.suggest import first_choices
from epidash.core.errors import InputError
from epidash.datasets.dataset import Dataset
from epidash.ui import state, widgets
from epidash.ui.amounts import optional_amount
from epidash.ui.display import paragraph
from epidash.ui.rates.map_form import map_form
from epidash.ui.rates.population_form import choose_matches, choose_population, choose_table
from epidash.ui.rates.questions import with_answers
from epidash.ui.rates.standard_form import standard_form
from epidash.ui.state import widget_key

_PER = (100, 1_000, 10_000, 100_000, 1_000_000)


def rate_form(
    data: Dataset, others: Mapping[str, Dataset], current: RateSpec | None
) -> RateSpec | None:
    """None until there is a population."""
    was: dict[str, Any] = (
        dict(rates_as_described(data, current)) if current else first_choices(data, others)
    )
    free = list(data.frame.columns)

    def column(label: str, role: str, among: list[str], **extra: Any) -> str | None:
        options = [name for name in among if name in free]
        chosen = widgets.choose_column(
            label, options, was.get(role), widget_key("rates", role), **extra
        )
        if chosen is not None:
            free.remove(chosen)
        return chosen

    numbers = widgets.columns_of(data, "number")
    undated = widgets.columns_of(data, "number", "category")
    cases = column("Cases", "cases", numbers, placeholder="Count the rows (a line list)")
    table = choose_table("rates", others, was.get("table"))
    people = data if table is None else others[table]
    population = choose_population("rates", people, table, was, cases if table is None else None)
    if population is None:
        return None
    if table is None:
        free.remove(population)
    if others and table is None and cases is None:
        paragraph("If the cases are in another table, switch to it on the Data page.", "note")
    questions = st.container()
    place = column("Place", "place", undated, help="Places are ranked, compared and mapped.")
    if place is not None:
        map_form()
    age = column("Age", "age", undated, help="Ages in years, or bands such as 0-4 and 85+.")
    standard = was.get("standard", "who")
    if age is not None:
        standard = standard_form("rates", standard, may_be_none=True)
    by = widgets.choose_columns(
        "Rates by",
        free,
        was.get("by", ()),
        widget_key("rates by"),
        placeholder="Such as year or sex",
    )
    kept = {"confidence": was.get("confidence", 0.95), "standard": standard}
    spec = RateSpec(
        cases=cases, table=table, population=population, place=place, age=age, by=tuple(by), **kept
    )
    divided, known = (*spec.groups, age), was.get("matches", {})
    spec = spec.replace(
        matches=choose_matches("rates", data, people, dict(spec), divided, by, known)
    )
    spec = spec.replace(year=_year(data, people, spec, was.get("year"), free))
    compared = st.container()
    spec = _ranges(spec, was)
    with questions:
        spec = with_answers(spec, current)
    with compared:
        return _with_reference(spec, current)


def _year(
    data: Dataset, people: Dataset, spec: RateSpec, was: str | None, free: list[str]
) -> str | None:
    columns = [column for column in dict.fromkeys([*year_columns(data), was]) if column in free]
    if not columns:
        return None
    labels, found = widgets.column_labels(data), year_column(data, people, spec)
    options, key = {column: labels[column] for column in columns}, widget_key("year", found)
    about = "Cases are matched to that year's population, and rates are for a year."
    if found is None:
        return widgets.choose_optional("Year", options, was, key, "One period", help=about)
    if len(columns) == 1 or found in spec.by:
        return found
    return widgets.choose("Year", options, was if was in options else found, key, help=about)


def _ranges(spec: RateSpec, was: dict[str, Any]) -> RateSpec:
    def pair(labels: tuple[str, str], ends: tuple[int | None, int | None]) -> list[int | None]:
        with st.container(horizontal=True):
            return [
                optional_amount(label, end, int, "rates", placeholder="Any")
                for label, end in zip(labels, ends, strict=True)
            ]

    years, ages = was.get("years", (None, None)), was.get("ages", (None, None))
    per = was.get("per", spec.per)
    is_set = {*years, *ages} != {None}
    with st.expander("Years, ages and scale", is_set or per != spec.per):
        if spec.year:
            spec = spec.replace(years=pair(("From year", "To year"), years))
        if spec.age:
            spec = spec.replace(ages=pair(("From age", "To age"), ages))
        sizes = {size: f"{size:,}" for size in sorted({*_PER, per})}
        return spec.replace(per=widgets.choose("Rates per", sizes, per, widget_key("per")))


def _with_reference(spec: RateSpec, current: RateSpec | None) -> RateSpec:
    if not spec.groups:
        return spec
    is_same = current is not None and current.groups[:1] == spec.groups[:1]
    was = current.reference if current and is_same else ()
    if spec.place and not was:
        return spec
    # While the rates cannot be worked out, the choice is kept as it is.
    with suppress(InputError):
        levels = list(strata_for(state.bench(), spec).groups.iloc[:, 0].cat.categories)
        was = tuple(
            st.multiselect(
                "Compared with",
                levels,
                [level for level in was if level in levels],
                key=widget_key("reference", spec.groups[0]),
                placeholder=levels[0],
                help="Several are pooled. Their rates by age also give the expected cases.",
                wrap=True,
            )
        )
    return spec.replace(reference=was)
