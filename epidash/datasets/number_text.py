"""Numbers from text, with either decimal mark and any usual thousands separator."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from epidash.datasets.columns import Flags, Floats
from epidash.datasets.options import DecimalMark

_CODE_NAME = re.compile(r"icd|code|diag|(?<![a-z])(dx|id)(?![a-z])", re.IGNORECASE)
_LEADING_ZERO = r"^0\d"
_LONGEST_AMOUNT = 15
_MISSING_CODES = {
    *(7, 8, 9, 77, 88, 97, 98, 99, 99.9, 99.99, 999.9, 999.99, 9999.9),
    *(int(digit * length) for digit in "789" for length in range(3, 9)),
    *(10**length - short for length in range(3, 9) for short in (2, 3)),
}


@dataclass(frozen=True)
class Convention:
    """What the rest of a file says about its decimal mark."""

    shown: Callable[[], frozenset[str]]
    """The marks that some column uses beyond doubt. Most files never need them looked for."""
    point_is_usual: bool


def matches(texts: pa.Array, pattern: str) -> Flags:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


class NumberText:
    """Each text read both ways. NaN where it is not a number that way."""

    def __init__(self, texts: pa.Array) -> None:
        self.texts = pc.replace_substring(texts, "−", "-")
        self.point, self.comma = self._read(".", ","), self._read(",", ".")
        by_point, by_comma = np.isfinite(self.point), np.isfinite(self.comma)
        self.readable = by_point | by_comma
        self.doubtful = by_point & by_comma & (self.point != self.comma)
        self.marks = frozenset(
            "." * bool((by_point & ~by_comma).any()) + "," * bool((by_comma & ~by_point).any())
        )

    def _read(self, decimal: str, thousands: str) -> Floats:
        group = f"[{thousands} '’]"
        whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
        pattern = rf"^[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?$"
        fits = matches(self.texts, pattern)
        digits = self.texts.filter(fits)
        for old, new in (*((mark, "") for mark in f"{thousands} '’"), (decimal, ".")):
            digits = pc.replace_substring(digits, old, new)
        numbers = np.full(len(fits), np.nan)
        numbers[fits] = digits.cast(pa.float64()).to_numpy()
        return np.where(np.isinf(numbers), np.nan, numbers)

    def numbers(self, decimal: DecimalMark) -> Floats:
        """`decimal` decides only the values that can be read both ways."""
        first, second = (self.point, self.comma) if decimal == "." else (self.comma, self.point)
        return np.where(np.isnan(first), second, first)

    def decimal_mark(self, convention: Convention) -> DecimalMark | None:
        """None where the user must say whether 1.250 is more than a thousand."""
        own: DecimalMark = "," if self.marks == {","} else "."
        if not self.doubtful.any():
            return own
        if len(self.marks) == 1:
            # Among 0,5 and 2,5, a rare 1.250 may as well have been typed with the other mark.
            sizes = np.abs(self.numbers(own))
            clear, huge = sizes[self.readable & ~self.doubtful], sizes[self.doubtful] >= 1000
            return None if 0 < huge.sum() < len(clear) and clear.max() < 100 else own
        used = {
            mark for mark in ".," if matches(self.texts.filter(self.doubtful), f"[{mark}]").any()
        }
        marks = convention.shown() | set("." * convention.point_is_usual)
        if self.marks or len(used) > 1 or len(marks) != 1:
            return None
        # 950 beside 1.250 suggests thousands, whatever the other columns do.
        bare = np.abs(self.point[self.readable & ~self.doubtful])
        small = np.abs(np.fmin(self.point, self.comma)[self.doubtful])
        grouped = len(bare) and bare.max() >= 100 and np.median(bare) > 3 * np.median(small)
        if grouped if used == marks else not (convention.shown() or len(bare)):
            return None
        return "," if marks == {","} else "."


def code_sign(name: str, texts: pa.Array, numbers: Floats) -> str | None:
    """A value which shows that these are codes or identifiers, and not amounts."""
    for pattern in (_LEADING_ZERO, rf"^\d{{{_LONGEST_AMOUNT + 1},}}$"):
        if (found := matches(texts, pattern) & np.isfinite(numbers)).any():
            return str(texts[int(found.argmax())].as_py())
    twins = twin_spellings(texts, numbers)
    if twins and (
        _CODE_NAME.search(name)
        or (matches(texts, r"^[EV]?\d{2,3}(\.\d\d?)?$").all() and np.nanmin(numbers) >= 100)
    ):
        return twins[1]
    return None


def twin_spellings(texts: pa.Array, numbers: Floats) -> list[str]:
    """Texts such as 250.1 and 250.10, which would become one number."""
    rows = np.flatnonzero(matches(texts, r"^\d+\.\d{1,3}$"))
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    same = np.flatnonzero(np.diff(numbers[rows]) == 0)
    pairs = np.sort(np.stack([rows[same], rows[same + 1]], axis=1), axis=1)
    return list(texts.take(pairs.ravel()).to_pylist())


def plain_numbers(name: str, texts: pa.Array) -> Floats | None:
    """The quick way through a long column of mostly different values, if they are all plain."""
    top = texts[:2_000].unique()
    if len(top) < 1_000 or (_CODE_NAME.search(name) and matches(top, r"\.").any()):
        return None
    sample = NumberText(top)
    if sample.readable.mean() < 0.99 or len(sample.marks) > 1:
        return None
    for mark in {".", ","} - sample.marks:
        if pc.any(pc.match_substring(texts, mark)).as_py():
            return None
    if pc.any(pc.match_substring_regex(texts, _LEADING_ZERO)).as_py():
        return None
    if "," in sample.marks:
        texts = pc.replace_substring(texts, ",", ".")
    absent = pc.is_in(texts, pa.array(["", "NA"]))
    try:
        numbers = pc.if_else(absent, None, texts).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return None if (np.abs(numbers) >= 10.0**_LONGEST_AMOUNT).any() else numbers


def suspect_codes(numbers: Floats) -> list[float]:
    """Values such as 999 and -9 that stand well apart from all the others."""
    suspects: list[float] = []
    for sign in (1, -1):
        rest, peeled = numbers if sign > 0 else -numbers, []
        while (code := np.fmax.reduce(rest, initial=np.nan)) in _MISSING_CODES or (sign, code) == (
            -1,
            1,
        ):
            times, rest = (rest == code).sum(), rest[rest < code]
            peeled.append(float(sign * code))
            if len(rest) and _stands_apart(sign * code, times, sign * rest):
                suspects, peeled = suspects + peeled, []
    return suspects


def _stands_apart(code: float, times: int, rest: Floats) -> bool:
    if code == -1:
        return bool(rest.min() >= 0 and rest.max() > 10 and not (rest < 3).mean() > 0.05)
    if code < 0:
        return bool(rest.min() >= 0 or (code < -9 and code < 3 * rest.min()))
    if code < 10:
        return bool(np.isin(rest, (0, 1, 2, 3) if len(rest) >= 20 else (0, 1, 2)).all())
    return bool(code > rest.max() * (1.2 if times > 2 or code > 100 else 2))
