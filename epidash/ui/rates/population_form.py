"""Choose a population in another table, and match its columns. Rates and Trends share these."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from epidash.analyses.rates.levels import counterpart, year_columns
from epidash.analyses.rates.suggest import matching_column, population_column
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.ui import widgets
from epidash.ui.display import literal
from epidash.ui.state import widget_key

_UNDIVIDED = "\1"
"""The option for a column that does not divide the population. No column is called this."""


def choose_table(
    page: str, others: Mapping[str, Dataset], was: str | None, unchosen: str = "This table"
) -> str | None:
    if not others:
        return None
    names, key = {name: name for name in others}, widget_key(page, "population table")
    return widgets.choose_optional("The population is in", names, was, key, unchosen)


def choose_population(
    page: str, people: Dataset, table: str | None, was: Mapping[str, Any], taken: str | None = None
) -> str | None:
    labels = widgets.column_labels(people)
    return widgets.choose_optional(
        "Population",
        {c: labels[c] for c in people.frame.select_dtypes("number") if c != taken},
        was["population"] if table == was.get("table") else population_column(people, bool(table)),
        widget_key(page, "population", table),
        placeholder="Choose people or person-years",
    )


def choose_matches(
    page: str,
    data: Dataset,
    people: Dataset,
    fields: Mapping[str, Any],
    columns: Iterable[str | None],
    may_share: Collection[str | None],
    was: Mapping[str, str | None],
) -> dict[str, str | None]:
    """Asked only for a column that has no namesake in the population's table.

    The levels of those that `may_share`, such as causes, can each have the whole population.
    """
    labels = {c: n for c, n in widgets.column_labels(people).items() if c != fields["population"]}
    matches: dict[str, str | None] = {}
    for column in filter(None, columns if fields["table"] else ()):
        if column not in was and (
            counterpart(data, column, people) or column in year_columns(data)
        ):
            continue
        chosen = widgets.choose_optional(
            f"{literal(quoted(data.label(column)))} in the population",
            labels | ({_UNDIVIDED: "None: each has everyone"} if column in may_share else {}),
            (was[column] or _UNDIVIDED) if column in was else matching_column(data, column, people),
            widget_key(page, "match", fields["table"], column),
            placeholder="Choose its column",
        )
        if chosen is not None:
            matches[column] = None if chosen == _UNDIVIDED else chosen
    return matches
