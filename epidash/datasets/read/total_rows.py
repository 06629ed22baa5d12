"""Rows of totals, which would be counted twice."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from epidash.core.arrays import Flags, Floats, Integers
from epidash.core.wording import quoted
from epidash.datasets.dataset import as_text
from epidash.datasets.read.columns.distinct import Distinct
from epidash.datasets.read.columns.number_text import NumberText
from epidash.datasets.read.layout import (
    is_blank,
    is_number,
    matches,
    row_texts,
    stored_text,
    text_chunks,
)
from epidash.datasets.wording import rows, some

Sample = dict[str, list[str]]
_TOTAL = r"total(s|e|t|es)?|totaal|gesamt|insgesamt|summe|ogółem|razem|yhteensä|итого|всего"
_SURE = r"(?i)^\s*((grand|sub|sous)[- ]?totals?|zwischensumme|all ages|both sexes)\W*$"
_LABEL = (
    rf"(?i)^\W*(({_TOTAL})([^a-z].*)?|.* totals?|n ?= ?\d+|(sum|overall|alle?|mean|average|median)"
    rf"( \S+| \(.*\))?|sd|percent|%|both|persons|ensemble|tous|todos|tutti)\W*$|{_SURE}"
)
# A long table is searched for labels in this many stretches of rows.
_STRETCHES, _STRETCH = 25, 200
_MOST_COUNTED_ROWS = 20_000


def total_rows(frame: pd.DataFrame, searched: Sequence[str]) -> tuple[Integers, str]:
    """Their positions, and what shows them to be totals."""
    found, evidence = np.zeros(len(frame), bool), []
    for name in _columns_with_labels(frame, searched):
        texts = as_text(frame[name])
        labelled = matches(texts, _LABEL)
        if not labelled.all() and (totals := _totals_among(frame, name, texts, labelled)).any():
            found |= totals
            labels = [*filter(None, map(str.strip, texts.filter(totals).unique().tolist()))]
            evidence.append(f"{quoted(name)} says {some(labels, 3)} in {rows(totals.sum())}")
    if found.any():
        return np.flatnonzero(found), ", and ".join(evidence)
    # A few rows of the first columns rule out nearly every table.
    sample = {name: _ends(cells) for name, cells in islice(frame.items(), 20)}
    for position, column in _sums_of_the_others(frame, sample):
        which = "last" if position else "first"
        return np.array([position]), f"the {which} row of {quoted(column)} is the sum of the others"
    for chosen, name, column in _levels_that_sum(frame, sample):
        level = stored_text(frame[name].iloc[chosen.argmax()])
        where = f"{quoted(name)} is {some([level]) if level else 'blank'}"
        return np.flatnonzero(chosen), f"where {where}, {quoted(column)} adds up to all the rest"
    return np.array([], int), ""


def labelled_levels(typed: pd.DataFrame) -> list[str]:
    """The columns of a long table with a level like “Total” that is too rare to be sampled."""
    found = []
    for name, values in typed.items() if len(typed) > _STRETCHES * _STRETCH else ():
        if values.dtype == "category" and len(values.cat.categories) <= len(typed) / 2:
            is_label = matches(pa.array(values.cat.categories, pa.string()), _LABEL)
            sample = values.array.codes[_starts(len(typed))[:, None] + np.arange(_STRETCH)]
            if is_label.any() and not np.isin(sample, np.flatnonzero(is_label)).any():
                found.append(name)
    return found


def _starts(length: int) -> Integers:
    return np.linspace(0, length - _STRETCH, _STRETCHES).astype(int)


def _columns_with_labels(frame: pd.DataFrame, searched: Sequence[str]) -> list[str]:
    """All columns are searched at once, since compiling the pattern takes most of the time."""
    samples = {}
    is_long = len(frame) > _STRETCHES * _STRETCH
    starts = _starts(len(frame))
    for name, cells in frame.items():
        if isinstance(cells.dtype, pd.StringDtype):
            texts = text_chunks(cells)
            is_sampled = is_long and name not in searched
            parts = [texts.slice(start, _STRETCH) for start in starts] if is_sampled else [texts]
            samples[name] = [chunk for part in parts for chunk in part.chunks]
    if not samples:
        return []
    texts = pa.concat_arrays([chunk for chunks in samples.values() for chunk in chunks])
    sizes = np.cumsum([sum(map(len, chunks)) for chunks in samples.values()])
    hits = np.flatnonzero(matches(texts.fill_null(""), _LABEL))
    return [list(samples)[index] for index in np.unique(np.searchsorted(sizes, hits, "right"))]


def _totals_among(frame: pd.DataFrame, name: str, texts: pa.Array, labelled: Flags) -> Flags:
    """“Total” may be a real category, such as a kind of operation, so it takes a second sign."""
    before = frame.columns[: frame.columns.get_loc(name)]
    # Further to the right, a label is more likely to be an answer or a comment.
    is_left = len(before) < 3 or not any(row_texts(frame[before], len(frame) - 1))
    names_total = matches(texts, f"(?i){_TOTAL}") & labelled
    for chosen in (labelled, names_total) if (labelled != names_total).any() else (labelled,):
        shares = (_share(cells, chosen) for _, cells in frame.items()) if chosen.any() else ()
        # Totals hold more than the other rows where they are nested, or small counts are withheld.
        most = np.inf if names_total[chosen].all() and chosen.mean() < 0.4 else 1.005
        if any(0.995 < share < most for share in shares):
            return chosen
    if is_left and names_total.any():
        blanks = (is_blank(cells) for _, cells in frame.items())
        if any(blank[names_total].all() and not blank[~labelled].any() for blank in blanks):
            return labelled if labelled[-labelled.sum() :].all() else names_total
    sizes = pc.value_counts(texts).field("counts")
    if names_total.any() and len(sizes) > 2 and len(sizes.unique()) == 1 and sizes[0].as_py() > 1:
        # In a full cross-table, even one of rates, “Total” is a margin.
        return names_total
    # Other summaries may follow a single total, each with gaps where it has nothing to say.
    after = range(int(names_total.argmax()), len(frame))
    is_near_end = is_left and names_total.sum() == 1 and len(after) < 10
    if is_near_end and not any(all(row_texts(frame, position)) for position in after):
        labelled = labelled | (np.arange(len(frame)) >= after.start)
    closing = np.logical_and.accumulate(labelled[::-1])[::-1]
    if is_left and closing.any():
        labels = texts.filter(closing).unique()
        if pc.sum(pc.is_in(texts, labels)).as_py() == len(labels):
            return closing | matches(texts, _SURE)
    return matches(texts, _SURE)


def _share(cells: pd.Series, chosen: Flags) -> float:
    """The sum of the chosen rows over that of the others. Zero if they cannot be totals."""
    amounts = _amounts(cells)
    own, others = (amounts[part & ~np.isnan(amounts)] for part in (chosen, ~chosen))
    is_possible = 0 < len(own) < len(others) and others.min() >= 0
    if not (is_possible and own.max() > 1.001 * others.max() > 0):
        return 0
    # Short of an exact sum, one large value is not enough: each total stands for two rows or more.
    is_sum = own.sum() == others.sum() >= 100
    return own.sum() / others.sum() if is_sum or np.median(own) > 1.5 * np.median(others) else 0


def _ends(cells: pd.Series) -> list[str]:
    """The first few cells and the last."""
    values = pa.array(cells.array)
    return list(map(stored_text, values[:-1][:12].to_pylist() + values[-1:].to_pylist()))


def _sums_of_the_others(frame: pd.DataFrame, sample: Sample) -> Iterator[tuple[int, str]]:
    """A first or last row that is that in most of its first few numbers, with one such column."""
    if len(frame) < 4:
        return
    texts = [text for ends in sample.values() for text in ends]
    amounts = _numbers(pa.array(texts, pa.string())).reshape(len(sample), -1)
    for position, place in ((len(frame) - 1, -1), (0, 0)):
        own, row = amounts[:, place], [ends[place] for ends in sample.values()]
        others = np.nansum(amounts, axis=1) - own
        # In a full row, a small number may equal the sum by chance.
        possible = np.flatnonzero((own * 1.001 >= others) & ((own >= 100) | (not all(row))))
        if len(possible) > (half := np.isfinite(own).sum() / 2):
            chosen = np.arange(len(frame)) == position
            sums = [i for i in possible if abs(_share(frame.iloc[:, i], chosen) - 1) < 1e-4]
            if len(sums) > half:
                yield position, frame.columns[sums[0]]


def _levels_that_sum(frame: pd.DataFrame, sample: Sample) -> Iterator[tuple[Flags, str, str]]:
    """Totals under any name, such as a country among its regions, or under none."""
    groups = [name for name, ends in sample.items() if not any(map(is_number, ends))]
    counts = [name for name, ends in sample.items() if all(map(str.isdecimal, ends))]
    codes = cache(lambda name: pd.factorize(frame[name].array)[0])
    for column in counts if groups and 5 < len(frame) <= _MOST_COUNTED_ROWS else ():
        try:
            numbers = np.asarray(pa.array(frame[column].array).cast(pa.float64()))
        except pa.ArrowInvalid:
            continue
        whole = numbers.sum()
        # Totals are half of the whole, in at most a third of the rows, and hold the largest number.
        if whole < 200 or whole % 2 or numbers.max() < 1.5 * numbers.mean():
            continue
        for name in groups:
            chosen = codes(name) == codes(name)[numbers.argmax()]
            is_half = 2 * numbers[chosen].sum() == whole and 3 * chosen.sum() <= len(frame)
            if is_half and _share(frame[column], chosen):
                yield chosen, name, column


def _amounts(cells: pd.Series) -> Floats:
    if not isinstance(cells.dtype, pd.StringDtype):
        return cells.to_numpy(float) if cells.dtype.kind == "f" else np.full(len(cells), np.nan)
    values = Distinct.of(as_text(cells))
    return values.spread(_numbers(values.texts), np.nan)


def _numbers(texts: pa.Array) -> Floats:
    read = NumberText(texts)
    return read.numbers("," if read.marks.keys() == {","} else ".")
