"""Numbers from text, with either decimal mark and any usual thousands separator."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from epidash.core.arrays import Floats
from epidash.datasets.read.layout import LONGEST_AMOUNT, matches
from epidash.datasets.read.options import DecimalMark

CODE_NAME = re.compile(r"icd|code|diag|(?<![a-z])(dx|id)(?![a-z])", re.IGNORECASE)
_MARKS: tuple[DecimalMark, ...] = (".", ",")


class NumberText:
    """Each text read both ways. NaN where it is not a number that way."""

    def __init__(self, texts: pa.Array) -> None:
        self.texts = pc.replace_substring(texts, "−", "-")
        self.is_grouped = bool(matches(self.texts, r"[, '’]|\..*\.").any())
        self.point, self.comma = self._read(".", ","), self._read(",", ".")
        by_point, by_comma = np.isfinite(self.point), np.isfinite(self.comma)
        self.readable = by_point | by_comma
        self.ambiguous = by_point & by_comma & (self.point != self.comma)
        only = {".": by_point & ~by_comma, ",": by_comma & ~by_point}
        self.marks: dict[DecimalMark, str] = {
            mark: texts[int(only[mark].argmax())].as_py() for mark in _MARKS if only[mark].any()
        }
        """The decimal marks used unambiguously, each with a value that shows it."""

    def _read(self, decimal: str, thousands: str) -> Floats:
        group = f"[{thousands} '’]"
        whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
        pattern = rf"^[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?$"
        fits = matches(self.texts, pattern)
        digits = pc.replace_substring_regex(self.texts.filter(fits), group, "")
        numbers = np.full(len(fits), np.nan)
        numbers[fits] = pc.replace_substring(digits, decimal, ".").cast(pa.float64()).to_numpy()
        return np.where(np.isinf(numbers), np.nan, numbers)

    def numbers(self, decimal: DecimalMark) -> Floats:
        """`decimal` decides only the values that can be read both ways."""
        first, second = (self.point, self.comma) if decimal == "." else (self.comma, self.point)
        return np.where(np.isnan(first), second, first)


def code_sign(name: str, texts: pa.Array, numbers: Floats, twins: list[str]) -> str | None:
    """A value which shows that these are codes or identifiers, and not amounts."""
    pattern = rf"^0\d|^\d{{{LONGEST_AMOUNT + 1},}}$"
    if (found := matches(texts, pattern) & np.isfinite(numbers)).any():
        return str(texts[int(found.argmax())].as_py())
    if twins and (
        CODE_NAME.search(name)
        or (matches(texts, r"^[EV]?\d{2,3}(\.\d\d?)?$").all() and np.nanmin(numbers) >= 100)
    ):
        return twins[1]
    return None


def twin_spellings(texts: pa.Array, numbers: Floats) -> list[str]:
    """Texts such as 250.1 and 250.10, which would become one number."""
    if np.diff(np.sort(numbers)).all():
        return []
    rows = np.flatnonzero(matches(texts, r"^\d+\.\d{1,3}$"))
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    same = np.flatnonzero(np.diff(numbers[rows]) == 0)
    pairs = np.sort(np.stack([rows[same], rows[same + 1]], axis=1), axis=1)
    return list(texts.take(pairs.ravel()).to_pylist())
