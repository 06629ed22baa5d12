"""A column of text as its distinct values, so that work grows with those and not with the rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from epidash.core.arrays import Flags, Integers
from epidash.datasets.columns import code_counts
from epidash.datasets.level_order import in_natural_order
from epidash.datasets.read.layout import clean_text, matches
from epidash.datasets.wording import rows, some

_MOST_NATURALLY_SORTED = 5_000


@dataclass(frozen=True)
class Distinct:
    texts: pa.Array
    codes: Integers
    """For each row, the position of its text, or -1."""

    @classmethod
    def of(cls, cells: pa.Array) -> Self:
        """Stray spaces, and the way that an accent is stored, make no difference."""
        found = cls(*_encoded(cells))
        if not (untidy := matches(found.texts, r"^ | $|  |[^ -~]")).any():
            return found
        tidied = pa.array(map(clean_text, found.texts.filter(untidy).to_pylist()), pa.string())
        return found._merged(pc.replace_with_mask(found.texts, untidy, tidied))

    def _merged(self, texts: pa.Array) -> Self:
        encoded = texts.dictionary_encode()
        return type(self)(encoded.dictionary, self.spread(encoded.indices.to_numpy(), -1))

    @cached_property
    def counts(self) -> Integers:
        return code_counts(self.codes, len(self.texts))

    def spread(self, by_text: np.ndarray, missing: object) -> np.ndarray:
        """One value for each row, from one for each text."""
        return np.append(by_text, np.array([missing], by_text.dtype))[self.codes]

    def only(self, kept: Flags) -> Self:
        if kept.all():
            return self
        positions = np.where(kept, np.cumsum(kept) - 1, -1)
        return type(self)(self.texts.filter(kept), self.spread(positions, -1))

    def renamed(self, names: Mapping[str, str]) -> Self:
        if not names:
            return self
        texts = [names.get(text, text) for text in self.texts.to_pylist()]
        return self._merged(pa.array(texts, pa.string()))

    def among(self, wanted: Iterable[str], fold: bool = False) -> Flags:
        texts = pc.utf8_lower(self.texts) if fold else self.texts
        return pc.is_in(texts, pa.array(wanted, pa.string())).to_numpy(zero_copy_only=False)

    def could_share_levels(self) -> bool:
        """False if there are many texts and none differ only in case, as with identifiers."""
        if len(self.texts) < 20:
            return True
        # Codes in capitals need no folding.
        if not matches(self.texts, r"[^ -`]|\.$").any():
            return False
        return len(pc.utf8_rtrim(pc.utf8_lower(self.texts), ".").unique()) < len(self.texts)

    def listing(self, which: Flags, most: int) -> list[str]:
        return list(self.texts.filter(which)[:most].to_pylist())

    def describe(self, which: Flags) -> str:
        """`“NA” and “.” (3 rows)`"""
        more = " and others" if which.sum() > 4 else ""
        return f"{some(self.listing(which, 4))}{more} ({rows(self.counts[which].sum())})"

    def as_levels(self, first: Sequence[str] = ()) -> pd.Categorical:
        if len(self.texts) > _MOST_NATURALLY_SORTED and not first:
            order = pc.sort_indices(self.texts).to_numpy()
        else:
            places = {text: place for place, text in enumerate(self.texts.to_pylist())}
            rest = places if places.keys() - set(first) else ()
            wanted = dict.fromkeys([*first, *in_natural_order(rest)])
            order = np.array([places[text] for text in wanted if text in places], int)
        levels = pd.Index(self.texts.take(order).to_numpy(zero_copy_only=False), dtype=object)
        # Once it knows that they are sorted, pandas does not hash them to see that they differ.
        _ = levels.is_monotonic_increasing
        ranks = np.empty(len(order), np.min_scalar_type(-len(order) - 1))
        ranks[order] = np.arange(len(order))
        return pd.Categorical.from_codes(self.spread(ranks, -1), levels, validate=False)


def _encoded(cells: pa.Array) -> tuple[pa.Array, Integers]:
    """Cells of one character, such as 0 and 1, are told apart in half the time as bytes."""
    try:
        encoded = cells.cast(pa.binary(1)).view(pa.uint8()).dictionary_encode()
    except pa.ArrowInvalid:
        encoded = cells.dictionary_encode()
        return encoded.dictionary, encoded.indices.to_numpy()
    return encoded.dictionary.view(pa.binary(1)).cast(pa.string()), encoded.indices.to_numpy()
