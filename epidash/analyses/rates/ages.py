"""Read ages and age bands, and find the bands that several sources share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf, nan

import numpy as np

from epidash.core.arrays import Flags, Floats, Integers
from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.columns import as_levels
from epidash.datasets.dataset import Dataset
from epidash.datasets.level_order import means_unknown
from epidash.datasets.wording import some

OLDEST_AGE = 125
_SURELY_OPEN = 85
"""A population whose ages reach this far covers everyone older too."""

_NOISE = re.compile(r"\b(aged?|ages|old|of)\b|(?<![a-z])(years?|yrs?|y|ans?|jahren?|años)(?![a-z])")
_N = r"(\d+)"
_AND_OVER = r"\+|plus|(?:and|or|&) ?(?:over|older|above|more|up)|und älter|et plus|[oy] más"
# Each pattern with the band that it means, in completed years.
_FORMS = (
    (rf"\[{_N}, ?{_N}\)|{_N} ?(?:-|to|bis) ?(?:<|under|unter) ?{_N}", lambda a, b: (a, b)),
    (rf"\({_N}, ?{_N}\]", lambda a, b: (a + 1, b + 1)),
    (rf"\[{_N}, ?{_N}\]|a?{_N} ?(?:-|to|bis|à|a|\.\.) ?a?{_N}", lambda a, b: (a, b + 1)),
    (rf"(?:<|under|below|less than|lt|unter|moins de) ?{_N}|\[-inf, ?{_N}\)", lambda a: (0, a)),
    (rf"(?:≤|<=|up to) ?{_N}|{_N} (?:and|or) (?:under|younger|less)", lambda a: (0, a + 1)),
    (rf"(?:≥|>=|ge) ?{_N}|a?{_N} ?(?:{_AND_OVER})|\[{_N}, ?inf[)\]]", lambda a: (a, inf)),
    (rf"(?:>|over|above) ?{_N}|\({_N}, ?inf[)\]]", lambda a: (a + 1, inf)),
)


@dataclass(frozen=True, eq=False)
class Ages:
    """A column's distinct ages. Each runs from `low` up to, but not including, `high`."""

    name: str
    """The column or standard, as a message calls it."""
    labels: list[str]
    low: Floats
    """NaN where the label says that the age is unknown."""
    high: Floats
    codes: Integers
    """Each row's place among the labels, or -1 if it is blank."""

    @property
    def edges(self) -> Floats:
        edges = np.union1d(self.low, self.high)
        return edges[~np.isnan(edges)]

    def splits(self, edges: Floats) -> Flags:
        """Whether each edge lies inside one of the bands."""
        return np.any((self.low < edges[:, None]) & (edges[:, None] < self.high), axis=1)

    def bands(self, edges: Floats) -> Integers:
        """Each row's band between these edges: -1 if its age is unknown, and -2 if outside them."""
        is_inside = (self.low >= edges[0]) & (self.high <= edges[-1])
        places = np.where(is_inside, np.searchsorted(edges, self.low, "right") - 1, -2)
        return np.append(np.where(np.isnan(self.low), -1, places), -1)[self.codes]


def band_label(low: float, high: float) -> str:
    if high == inf:
        return f"{low:g}+"
    return f"{low:g}" if high - low == 1 else f"{low:g}–{high - 1:g}"


def band_labels(edges: Floats) -> list[str]:
    return [band_label(low, high) for low, high in pairwise(edges)]


def read_ages(data: Dataset, column: str) -> Ages:
    """For cases. A plain number is a person's age in years."""
    levels = as_levels(data.column(column))
    return parse_ages(quoted(data.label(column)), list(levels.categories), levels.codes)


def read_bands(data: Dataset, column: str, open_ended: bool | None = None) -> Ages:
    """For a population. A plain number is the first age of a band that runs up to the next."""
    return as_bands(read_ages(data, column), open_ended)


def parse_ages(name: str, labels: list[str], codes: Integers) -> Ages:
    spans = [(nan, nan) if _is_unknown(label) else _span(label) for label in labels]
    if unread := [label for label, span in zip(labels, spans, strict=True) if span is None]:
        raise InputError(
            f"{name} holds {some(unread, 3)}, which cannot be read as an age in years. Use ages up "
            f"to {OLDEST_AGE}, or bands such as “0-4” and “85+”. Leave out any rows of totals, and "
            "set codes for unknown to missing.",
            code="unread_ages",
        )
    low, high = np.array(spans, float).reshape(-1, 2).T.copy()
    if np.isnan(low).all():
        raise InputError(f"{name} holds no ages. Choose another column.", code="unread_ages")
    # In "0-5", "5-10" and "10-15", each band stops short of its second number.
    is_range = (high - low > 1) & (high < inf)
    meets = is_range & np.isin(high - 1, low)
    if meets.sum() > max(1, is_range.sum() / 2):
        high[is_range & ~np.isin(high, low)] -= 1
    return Ages(name, labels, low, high, codes)


def as_bands(ages: Ages, open_ended: bool | None = None) -> Ages:
    """The same ages as bands that do not overlap. `open_ended` is about a last plain number."""
    low, high, starts = ages.low, ages.high.copy(), np.unique(ages.low[~np.isnan(ages.low)])
    if are_numbers(ages):
        is_open = inf in ages.high or open_ended
        ends = np.append(starts[1:], _last_end(ages.name, starts, is_open))
        high = np.where(high == inf, inf, np.append(ends, nan)[np.searchsorted(starts, low)])
    known = [place for place in np.lexsort([high, low]) if not np.isnan(low[place])]
    for first, second in pairwise(known):
        if high[first] > low[second] and (low[first], high[first]) != (low[second], high[second]):
            raise InputError(
                f"In {ages.name}, the bands {some([ages.labels[first], ages.labels[second]])} "
                "overlap, so some people would be counted twice. Keep one set of bands.",
                code="overlapping_bands",
            )
    return Ages(ages.name, ages.labels, low, high, ages.codes)


def are_numbers(ages: Ages) -> bool:
    """Apart from an open last band, as in 0, 5, 10 and 15+."""
    known = (label for label, high in zip(ages.labels, ages.high, strict=True) if high < inf)
    return all(re.fullmatch(r"\d+(\.\d+)?", label) for label in known)


def shared_edges(
    population: Ages, others: Sequence[Ages], first: int | None = None, last: int | None = None
) -> Floats:
    """The population's bands from age `first` to `last`, merged until they split no other's."""
    edges = population.edges
    start = edges[0] if first is None else max(first, edges[0])
    end = edges[-1] if last is None else min(last + 1, edges[-1])
    if start >= end:
        raise InputError(
            f"{population.name} covers ages {band_label(edges[0], edges[-1])}, and none of those "
            "that were asked for. Change the range of ages.",
            code="no_rows",
        )
    for source in (population, *others):
        for edge, verb, age in ((start, "start", start), (end, "end", end - 1)):
            if (inside := np.flatnonzero((source.low < edge) & (edge < source.high))).size:
                raise InputError(
                    f"The ages {verb} at {age:g}, inside the band "
                    f"{quoted(source.labels[inside[0]])} of {source.name}, and a band cannot be "
                    "split. Choose a range of ages that starts and ends where the bands do.",
                    code="bands_do_not_nest",
                )
    edges = edges[(start <= edges) & (edges <= end)]
    for low, high in pairwise(edges):
        if low not in population.low:
            raise InputError(
                f"{population.name} has nobody aged {band_label(low, high)}. Add those rows, or "
                "choose a range of ages without them.",
                code="missing_band",
            )
    shared = edges
    for source in others:
        is_whole = ~source.splits(shared)
        if is_whole.sum() < 3 <= len(shared):
            _refuse_unless_within_one(population, source, shared)
        shared = shared[is_whole]
    return shared


def _refuse_unless_within_one(population: Ages, source: Ages, edges: Floats) -> None:
    """Ages that all lie in one of the source's bands need no boundary."""
    if ((edges[0] < source.edges) & (source.edges < edges[-1])).any():
        raise InputError(
            f"The age bands of {population.name} ({some(band_labels(edges), 4)}) do not nest with "
            f"those of {source.name} ({some(source.labels, 4)}): they share no boundary, and a "
            "band cannot be split. Use finer bands, a standard of your own in the same bands, or "
            "crude rates.",
            code="bands_do_not_nest",
        )


def _is_unknown(label: str) -> bool:
    return means_unknown(label) or label.casefold() in ("missing", "ns", "unknown age")


def _span(label: str) -> tuple[float, float] | None:
    text = re.sub(r"[–—−]|(?<=\d)_(?=\d)", "-", label.casefold()).replace("_", " ")
    text = " ".join(_NOISE.sub(" ", text).split())
    span: tuple[float, float] | None = None
    if re.fullmatch(r"\d+(\.\d+)?", text):
        span = (float(text) // 1, float(text) // 1 + 1)
    for pattern, band in _FORMS:
        if match := re.fullmatch(pattern, text):
            span = band(*(int(number) for number in match.groups() if number))
    if span is None or not span[0] < min(span[1], OLDEST_AGE + 1):
        return None
    # Some offices write the oldest band as 85-999.
    return span if span[1] <= OLDEST_AGE else (span[0], inf)


def _last_end(name: str, starts: Floats, open_ended: bool | None) -> float:
    last, width = starts[-1], starts[-1] - starts[-2] if len(starts) > 1 else 1
    if open_ended or (open_ended is None and last >= _SURELY_OPEN):
        return inf
    if open_ended is None and not (width == 1 and (last + 1) % 5 == 0):
        raise InputError(
            f"The highest age in {name} is {last:g}. Say whether that stands for "
            f"{band_label(last, last + width)} only, or for {last:g} and over. If the numbers are "
            "codes for age groups, first give them names such as “0-4” on the Data page.",
            code="open_ended",
        )
    return float(last + width)
