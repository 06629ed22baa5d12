"""Who the cases are: their outcomes, their age and sex, and their places."""

import numpy as np
import pandas as pd

from epidash.analyses.outbreak.situation.line_list import KnownCases, LineList
from epidash.analyses.rates.ages import are_numbers, band_labels, read_ages
from epidash.core.arrays import Flags
from epidash.core.errors import InputError
from epidash.core.wording import listed, quoted
from epidash.datasets.columns import as_levels
from epidash.datasets.dataset import Dataset

UNKNOWN = "Not recorded"
MOST_PLACES = 20
_MOST_SEXES = 6
_OLDEST_BAND = 80


def outcomes(data: Dataset, spec: LineList, cases: KnownCases) -> tuple[Flags, Flags]:
    """Whether each case died, and whether it recovered."""
    assert spec.outcome is not None
    levels = as_levels(data.column(spec.outcome))[cases.rows]
    if both := [quoted(level) for level in spec.died if level in spec.recovered]:
        raise InputError(f"{listed(both)} cannot mean both died and recovered. Choose one.")
    if not (spec.died or spec.recovered):
        raise InputError(
            f"Say which values of {quoted(data.label(spec.outcome))} mean died, and which "
            "recovered.",
            code="no_question",
        )
    return levels.isin(spec.died), levels.isin(spec.recovered)


def other_outcomes(data: Dataset, spec: LineList, cases: KnownCases) -> list[str]:
    """The levels that count as not yet known, which may include next week's new spelling."""
    if spec.outcome is None:
        return []
    levels = as_levels(data.column(spec.outcome))[cases.rows].remove_unused_categories().categories
    return [level for level in levels if level not in (*spec.died, *spec.recovered)]


def pyramid(data: Dataset, spec: LineList, cases: KnownCases) -> pd.DataFrame:
    """Cases, with a row for each age band from the youngest, and a column for each sex."""
    bands = _age_bands(data, spec.age) if spec.age else None
    sexes = as_levels(data.column(spec.sex)) if spec.sex else None
    if sexes is not None and len(sexes.categories) > _MOST_SEXES:
        raise InputError(
            f"{quoted(data.label(str(spec.sex)))} has {len(sexes.categories):,} different values, "
            "too many for sex. Choose another column, or join its spellings on the Data page.",
            column=spec.sex,
        )
    rows, columns = _named(bands, cases, "All ages"), _named(sexes, cases, "Cases")
    table = pd.Series(1, pd.MultiIndex.from_arrays([rows, columns]))
    return table.groupby(level=[0, 1], observed=False).size().unstack().astype(float)


def by_place(data: Dataset, spec: LineList, cases: KnownCases, died: Flags | None) -> pd.DataFrame:
    """cases, last_week, week_before and any deaths. The places with fewest cases are joined."""
    assert spec.place is not None
    counts = {"cases": 1, "last_week": cases.in_week(0), "week_before": cases.in_week(1)}
    frame = pd.DataFrame(counts if died is None else counts | {"deaths": died})
    places = _named(as_levels(data.column(spec.place)), cases, "")
    table = frame.groupby(places, observed=True).sum().astype(float).rename(index=str)
    unknown = table[table.index == UNKNOWN]
    table = table.drop(unknown.index).sort_values("cases", ascending=False, kind="stable")
    if len(table) > MOST_PLACES:
        rest = table.iloc[MOST_PLACES - 1 :]
        others = rest.sum().to_frame(f"{len(rest):,} other places").T
        table = pd.concat([table.head(MOST_PLACES - 1), others])
    return pd.concat([table, unknown]) if len(unknown) else table


def _named(levels: pd.Categorical | None, cases: KnownCases, otherwise: str) -> pd.Categorical:
    if levels is None:
        return pd.Categorical.from_codes(np.zeros(len(cases.days_ago), int), [otherwise])
    levels = levels[cases.rows]
    if not levels.isna().any():
        return levels
    return levels.set_categories([*dict.fromkeys([*levels.categories, UNKNOWN])]).fillna(UNKNOWN)


def _age_bands(data: Dataset, column: str) -> pd.Categorical:
    """The column's own bands, or for ages in years, bands of ten years (five among the young)."""
    ages = read_ages(data, column)
    if not are_numbers(ages):
        order = [place for place in np.lexsort([ages.high, ages.low]) if ages.low[place] >= 0]
        named = pd.Categorical.from_codes(ages.codes, ages.labels)
        return named.set_categories([ages.labels[place] for place in order])
    youngest, oldest = np.nanmin(ages.low), np.nanmax(ages.low)
    width = 10 if oldest - youngest >= 40 else 5
    start = min(youngest // width * width, _OLDEST_BAND)
    edges = np.arange(start, min(oldest, _OLDEST_BAND) + 1, width)
    edges = np.append(edges, np.inf if oldest >= _OLDEST_BAND else edges[-1] + width)
    return pd.Categorical.from_codes(ages.bands(edges), band_labels(edges))
