"""For each column that divides the cases, the level of every case and every row of population."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epidash.analyses.rates.ages import (
    Ages,
    are_numbers,
    as_bands,
    band_labels,
    read_ages,
    read_bands,
    shared_edges,
)
from epidash.analyses.rates.levels import counterpart, levels_of, match_levels, year_columns
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.rates.standards import standard_for, standard_population, standard_weights
from epidash.core.arrays import Flags, Floats, Integers, sum_by
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.level_order import means_unknown
from epidash.datasets.wording import remark

UNKNOWN, UNMATCHED, NOT_ASKED = -1, -2, -3
"""In place of a level: it is blank, the population lacks it, or it is outside the stated range."""
_WIDE_BAND = 20
_OR_SHARED = ", or that each of its levels has everyone, as a cause or a disease does"


@dataclass(frozen=True, eq=False)
class Key:
    column: str
    labels: list[str]
    cases: Integers
    people: Integers | None
    """None where every level has the whole population."""
    shares: Floats | None = None
    """The part of each year that the cases cover."""


@dataclass(frozen=True, eq=False)
class AgeKey:
    key: Key
    edges: Floats
    weights: Floats | None
    notices: list[Notice]
    case_ages: int
    """How many different ages or bands the cases have."""


def year_column(data: Dataset, people: Dataset, spec: RateSpec) -> str | None:
    """The stated one, or else the one that the groups or the population's own years call for."""
    found = [column for column in year_columns(data) if column != spec.population]
    grouped = [column for column in spec.groups if column in found]
    shared = [column for column in found if counterpart(data, column, people)]
    only = found if len(found) == 1 and year_columns(people) else []
    return spec.year or next(iter([*grouped, *shared, *only]), None)


def population_columns(
    data: Dataset, people: Dataset, spec: RateSpec, year: str | None
) -> dict[str, str | None]:
    """The population's column for each of the cases' that divides them."""
    wanted = [column for column in (*spec.groups, year, spec.age) if column is not None]
    if people is data:
        return {column: column for column in wanted}
    years = [c for c in year_columns(people) if c != spec.population]
    found = {c: spec.matches.get(c, counterpart(data, c, people)) for c in wanted}
    if year is not None and found[year] is None:
        found[year] = next(iter(years), None)
    for column, other in found.items():
        if other is None and column != year and (column == spec.age or column not in spec.matches):
            raise InputError(
                f"The population table has no column called {quoted(data.label(column))}. Say "
                f"which of its columns matches it{_OR_SHARED if column in spec.by else ''}.",
                code="no_match",
                column=column,
            )
    for column in (c for c in years if c not in found.values()):
        if (count := len(levels_of(people, column).categories)) > 1:
            raise InputError(
                f"The population table covers {count:,} years, in {quoted(people.label(column))}. "
                "Choose the column with each case's year or date, or keep one year's population.",
                code="no_year",
            )
    return found


def group_key(data: Dataset, column: str, people: Dataset, other: str | None, sizes: Floats) -> Key:
    """A level that means unknown is a group only if it has people."""
    own = levels_of(data, column)
    names = list(own.categories)
    if other is None:
        return Key(column, names, own.codes, None)
    theirs = levels_of(people, other)
    labels, codes = list(theirs.categories), theirs.codes
    empty = np.flatnonzero(sum_by(codes[codes >= 0], sizes[codes >= 0], len(labels)) == 0)
    if unknown := [place for place in empty if means_unknown(labels[place])]:
        theirs = theirs.remove_categories(theirs.categories[unknown])
    places = match_levels(names, list(theirs.categories))
    for place in np.flatnonzero(places < 0):
        places[place] = UNKNOWN if means_unknown(names[place]) else UNMATCHED
    return Key(column, list(theirs.categories), np.append(places, UNKNOWN)[own.codes], theirs.codes)


def year_key(
    data: Dataset, column: str, people: Dataset, other: str | None, sizes: Floats, spec: RateSpec
) -> Key:
    """The years run from the first case to the last, unless they are stated."""
    key, own = group_key(data, column, people, other, sizes), levels_of(data, column)
    own_years, years = (
        pd.to_numeric(np.array(labels, object), errors="coerce").astype(float)
        for labels in (own.categories, key.labels)
    )
    if np.isnan(years).any() or np.isnan(own_years).all():
        if any(spec.years):
            raise InputError(f"{quoted(data.label(column))} does not hold calendar years.")
        is_used = np.isin(np.arange(len(years)), key.cases)
        return _restricted(key, is_used, key.cases)
    first, last = spec.years[0] or np.nanmin(own_years), spec.years[1] or np.nanmax(own_years)
    is_outside = np.append((own_years < first) | (own_years > last), False)[own.codes]
    if other is None and people is not data:
        labels = [str(year) for year in range(int(first), int(last) + 1)][:1_000]
        places = np.append(match_levels(key.labels, labels), UNKNOWN)[key.cases]
        return Key(column, labels, np.where(is_outside, NOT_ASKED, places), None)
    if spec.nearest_year is False:
        is_outside |= key.cases == UNMATCHED
    cases = np.where(is_outside, NOT_ASKED, key.cases)
    return _restricted(key, (first <= years) & (years <= last), cases)


def _restricted(key: Key, is_used: Flags, cases: Integers) -> Key:
    places = np.where(is_used, np.cumsum(is_used) - 1, NOT_ASKED)
    places = np.append(places, [NOT_ASKED, UNMATCHED, UNKNOWN])
    labels = [label for label, used in zip(key.labels, is_used, strict=True) if used]
    return Key(
        key.column, labels, places[cases], None if key.people is None else places[key.people]
    )


def age_key(data: Dataset, column: str, people: Dataset, other: str, spec: RateSpec) -> AgeKey:
    bands = read_bands(people, other, spec.open_ended)
    ages = bands if people is data else _case_ages(read_ages(data, column), bands)
    # With no standard, single years of age are still merged into fives.
    is_fine = np.nanmedian(bands.high - bands.low) == 1
    standard = None if spec.standard is None else standard_for(spec.standard, bands)
    edges = shared_edges(bands, [ages, standard[0]] if standard else [ages], *spec.ages)
    if standard is None and is_fine:
        fives = standard_population("european_2013")[0]
        edges = np.union1d(edges[~fives.splits(edges)], edges[[0, -1]])
    first, last = spec.ages
    is_outside = (ages.high <= (first or 0)) | (ages.low > (np.inf if last is None else last))
    cases = np.where(np.append(is_outside, False)[ages.codes], NOT_ASKED, ages.bands(edges))
    rows = bands.bands(edges)
    key = Key(column, band_labels(edges), cases, np.where(rows == UNMATCHED, NOT_ASKED, rows))
    weights = standard_weights(*standard, edges) if standard else None
    return AgeKey(key, edges, weights, list(_merging_notices(edges, bands)), len(ages.labels))


def _case_ages(ages: Ages, population: Ages) -> Ages:
    """Ages that are all 0, 5, 10 and so on are the starts of bands, and not people's own."""
    starts = np.unique(ages.low[ages.low > 1])
    if not are_numbers(ages) or len(starts) < 4 or (starts % 5).any():
        return ages
    places = np.searchsorted(population.edges, starts)
    if np.isin(starts, population.edges).all() and (np.diff(places) == 1).any():
        return ages
    bands = as_bands(ages, open_ended=True)
    bands.high[bands.high == np.inf] = max(population.edges[-1], starts[-1] + 1)
    return bands


def _merging_notices(edges: Floats, population: Ages) -> Iterator[Notice]:
    labels = band_labels(edges)
    inside = np.diff(np.searchsorted(population.edges, edges)) > 1
    widths = np.diff(np.minimum(edges, 90))
    if merged := [labels[place] for place in np.flatnonzero(inside & (widths > 5))]:
        message = (
            f"Age bands were merged to boundaries that all the sources share: {listed(merged)}."
        )
        if widths[inside].max() >= _WIDE_BAND:
            wide = " Within so wide a band, differences in age are not allowed for."
            yield Notice(code="merged_bands", message=message + wide)
        else:
            yield remark("merged_bands", message)
