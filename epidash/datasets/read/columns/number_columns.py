"""Read a column as numbers."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from epidash.core.arrays import Flags, Floats
from epidash.core.wording import listed, quoted
from epidash.datasets.read.columns import number_text
from epidash.datasets.read.columns.category_columns import NUMBER, check_codes
from epidash.datasets.read.columns.category_text import ANSWERS
from epidash.datasets.read.columns.date_columns import TESTED_VALUES
from epidash.datasets.read.columns.distinct import Distinct
from epidash.datasets.read.columns.number_text import NumberText
from epidash.datasets.read.columns.record import ColumnRecord
from epidash.datasets.read.layout import matches
from epidash.datasets.read.missing_codes import WORD_CODES, means_no_answer, suspect_codes
from epidash.datasets.read.options import DecimalMark
from epidash.datasets.wording import plain, rows, some

_LIMIT = r"^(<=?|>=?|[≤≥]) ?"
_BAND = r"^\d+ ?(\+|(-|–|to) ?\d+|or more)$"
_WITH_UNIT = r"^(?P<before>[$€£]?) ?(?P<number>[-+−]?[\d.,' ]*\d) ?(?P<after>[^\d\s][^\d]*)?$"
_DURATION = r"^(?P<sign>-?)(?P<h>\d{1,9}):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:\.\d+)?))?$"
_OVER_A_DAY = r"^(-\d+|2[5-9]|[3-9]\d|\d{3,}):\d\d:\d\d"
_NONE = re.compile(r"(none|never|zero|no)\b", re.IGNORECASE)
_MARK_NAMES = {".": "point", ",": "comma"}
_FEW_LEVELS = 12


class Convention(NamedTuple):
    """What the rest of a file says about its numbers."""

    marks: Callable[[], dict[DecimalMark, str]]
    """The decimal marks that some column uses unambiguously. Found only when needed."""
    point_is_usual: bool
    text_is_declared: bool


def could_be_dates(numbers: Floats) -> bool:
    """Like 202301 or 20230115, going by the first values."""
    start = numbers[: 10 * TESTED_VALUES]
    start = start if np.isfinite(start).sum() >= TESTED_VALUES else numbers
    top = start[~np.isnan(start)][:TESTED_VALUES]
    years = np.where(top > 1e6, top // 10_000, top // 100)
    return len(top) > 0 and bool(((years >= 1900) & (years < 2100) & (top % 1 == 0)).mean() >= 0.5)


def from_text(column: ColumnRecord, values: Distinct, convention: Convention) -> Floats | None:
    """A number for each distinct text, or None if the column is better kept as categories."""
    forced = column.options.kind == "number"
    if not forced and not matches(values.texts[:5_000], r"^[^A-Za-z]{0,4}\d").any():
        return None
    if (hours := _hours(column, values)) is not None:
        return hours
    limit = matches(values.texts, _LIMIT)
    texts = pc.replace_substring_regex(values.texts, _LIMIT, "") if limit.any() else values.texts
    read, unit = NumberText(texts), ""
    if not read.readable.all():
        texts, unit = _without_unit(texts, forced)
        read = NumberText(texts) if unit else read
    if not forced and not _are_amounts(column, values, read, limit):
        return None
    if not forced and convention.text_is_declared:
        raise column.ask("twins", "is stored as text, but looks like numbers. Which is it?")
    if not read.readable.all():
        coded = values.among(WORD_CODES, fold=True) & (column.options.unreadable is None)
        check_codes(column, values, values.listing(coded, len(coded)))
    numbers = read.numbers(decimal_mark(column, read, convention))
    column.check_readable(values, ~read.readable, "a number")
    if unit:
        column.unit = unit
        column.note("unit", f"Took {quoted(unit)} off the numbers, as their unit.")
    if (limit := limit & read.readable).any():
        numbers = _with_limits(column, values, numbers, limit)
    return numbers


def _hours(column: ColumnRecord, values: Distinct) -> Floats | None:
    """30:00:00 is a length of time. 06:00 is a time of day, unless numbers are asked for."""
    decisive = _DURATION if column.options.kind == "number" else _OVER_A_DAY
    if not (shown := matches(values.texts, decisive)).any():
        return None
    fits = matches(values.texts, _DURATION)
    if fits.mean() < 0.5:
        return None
    column.check_readable(values, ~fits, "a length of time")
    sign, *parts = pc.extract_regex(values.texts, _DURATION).flatten()
    h, m, s = (pc.utf8_lpad(p, 1, "0").cast(pa.float64()).to_numpy(False) for p in parts)
    hours = np.where(sign.to_numpy(False) == "-", -1, 1) * (3600 * h + 60 * m + s) / 3600
    column.unit = "hours"
    example = f"{some(values.listing(shown, 1))} as {plain(hours[shown][0])} hours"
    column.note("duration", f"Read {example}, and the others likewise.")
    return hours


def _without_unit(texts: pa.Array, forced: bool) -> tuple[pa.Array, str]:
    """A currency sign or % is taken off. Other units may name a dose group, so they stay."""
    before, number, after = pc.extract_regex(texts, _WITH_UNIT).flatten()
    units = set(pc.binary_join_element_wise(before, after, "").unique().to_pylist()) - {None, ""}
    # Beside 12%, a bare 0.15 could be either a share or a percentage.
    mixed = units == {"%"} and pc.any(pc.equal(after, "")).as_py()
    if len(units) == 1 and (forced or (units <= set("%$€£") and not mixed)):
        return pc.coalesce(number, texts), units.pop()
    return texts, ""


def _are_amounts(column: ColumnRecord, values: Distinct, read: NumberText, limit: Flags) -> bool:
    exact, words = read.readable & ~limit, ~read.readable
    if not exact.any():
        return False
    numbers = read.numbers(".")
    if words.any():
        if (words & values.among(column.options.real)).any():
            return False
        few = len(exact) <= _FEW_LEVELS
        are_bands = few and matches(values.texts.filter(words), _BAND).all()
        answers = values.among(ANSWERS, fold=True)
        are_answers = (answers & words).any() and (exact & ~answers).sum() < 3
        words &= ~values.among(WORD_CODES, fold=True)
        # Numbers fill most rows, or take far more values than the words do.
        mostly = values.counts[read.readable].sum() >= values.counts[words].sum()
        if are_bands or are_answers or not (mostly or exact.sum() > 3 * words.sum() + 3):
            return False
    twins = number_text.twin_spellings(values.texts, numbers)
    if sign := number_text.code_sign(column.name, values.texts, numbers, twins):
        column.note("codes", f"Kept as text, since {some([sign])} looks like a code.")
        return False
    if len(twins) > exact.sum() / 4:
        raise column.ask("twins", f"holds both {some(twins[:2])}. Are these numbers?")
    return True


def decimal_mark(column: ColumnRecord, read: NumberText, convention: Convention) -> DecimalMark:
    """Chosen, shown by the column or by the file, or else asked about."""
    shown = read.ambiguous
    if not shown.any() and read.is_grouped:
        shown = matches(read.texts, "[, '’]") & read.readable
    if not shown.any():
        return "."
    position = int(shown.argmax())
    text = some([read.texts[position].as_py()])
    chosen = column.options.decimal
    if (found := (chosen, "as chosen") if chosen else _shown_mark(read, convention)) is None:
        low, high = sorted(numbers[position] for numbers in (read.point, read.comma))
        raise column.ask("decimal_mark", f"holds {text}. Is that {plain(low)} or {plain(high)}?")
    mark, reason = found
    if read.marks.keys() != {"."} or read.is_grouped:
        because = f": the decimal mark is a {_MARK_NAMES[mark]}, {reason}" if reason else ""
        number = plain(read.numbers(mark)[position])
        column.note("number_format", f"Read {text} as {number}{because}.")
    return mark


def _shown_mark(read: NumberText, convention: Convention) -> tuple[DecimalMark, str] | None:
    """The mark and its evidence, or None if the user must say whether 1.250 is over a thousand."""
    if not read.ambiguous.any() and len(read.marks) != 1:
        return ".", ""
    marks = {mark: f"because of {some([text])}" for mark, text in read.marks.items()}
    if not marks:
        marks = {m: f"because of {text}" for m, text in convention.marks().items()}
        if convention.point_is_usual:
            marks.setdefault(".", "as is usual in this kind of file")
    if len(marks) != 1:
        return None
    ((mark, reason),) = marks.items()
    sizes = np.abs(read.numbers(mark))
    clear, thousands = sizes[read.readable & ~read.ambiguous], sizes[read.ambiguous] >= 1000
    in_hundreds = bool((clear >= 100).any())
    if thousands.any():
        # Among 0,5 and 2,5, a 1.250 may as well have been typed with the other mark.
        outnumber = thousands.sum() >= len(clear) and bool(read.marks or convention.marks())
        sure = (in_hundreds or outnumber) and bool(read.marks or thousands.all())
    else:
        # 950 beside 1.250 suggests thousands, whatever the other columns do.
        sure = bool(read.marks) or not in_hundreds or np.median(clear) < sizes[read.ambiguous].max()
    return (mark, reason) if sure else None


def _with_limits(column: ColumnRecord, values: Distinct, numbers: Floats, limit: Flags) -> Floats:
    found, choice = values.describe(limit), column.options.limits
    if choice is None:
        raise column.ask("limits", f"holds {found} among numbers. What should be used?")
    factor, how = {
        "limit": (1.0, "the limit itself"),
        "half": (0.5, "half of a lower limit, or an upper limit itself"),
        "missing": (np.nan, "missing"),
    }[choice]
    column.note("limits", f"Read {found} as {how}.")
    if choice == "half":
        limit = limit & matches(values.texts, "^[<≤]")
    return np.where(limit, numbers * factor, numbers)


def _given(texts: tuple[str, ...]) -> list[float]:
    return list(NumberText(pa.array(texts, pa.string())).numbers(".")) if texts else []


def without_codes(column: ColumnRecord, numbers: Floats) -> Floats:
    """Apply what was said about single values, and ask about any other that may be a code."""
    options = column.options
    if options.missing and (found := np.isin(numbers, _given(options.missing))).any():
        codes = listed([column.labelled(plain(code)) for code in np.unique(numbers[found])])
        column.note("missing", f"Read {codes} as missing, in {rows(found.sum())}.")
        numbers = np.where(found, np.nan, numbers)
    written = numbers
    for code, value in zip(_given(tuple(options.read_as)), options.read_as.values(), strict=True):
        if (found := written == code).any():
            column.note("read_as", f"Read {plain(code)} as {plain(value)}, in {rows(found.sum())}.")
            numbers = np.where(found, value, numbers)
    real = _given(options.real)
    if column.labels:
        _check_labelled(column, numbers, real)
    for code in suspect_codes(numbers):
        if code not in real:
            raise column.ask_if_missing([plain(code)], (numbers == code).sum())
    # The first rows rule out almost every column.
    known = [] if (numbers[:64] > 0).any() else np.unique(numbers[~np.isnan(numbers)]).tolist()
    if -1 not in real and known == [-1, 0]:
        message = "holds only −1 and 0, as Access and Epi Info write yes and no. What is −1?"
        raise column.ask("minus_one:-1", message)
    return numbers


def _check_labelled(column: ColumnRecord, numbers: Floats, real: list[float]) -> None:
    used = {c: float(c) for c in column.labels if NUMBER.fullmatch(c) and float(c) in numbers}
    rest = numbers[~np.isin(numbers, list(used.values())) & ~np.isnan(numbers)]
    asked = {code: number for code, number in used.items() if number not in real}
    suspects = [code for code in asked if means_no_answer(column.labels[code])]
    for code, number in asked.items() if len(rest) and not suspects else ():
        if number > rest.max() and _NONE.match(column.labels[code]):
            found = f"is {column.labelled(code)} in {rows((numbers == number).sum())}"
            raise column.ask(f"zero_code:{code}", f"{found}. What does that stand for?")
        if number < 0 <= rest.min() or number > max(2 * rest.max(), 50):
            suspects = [code]
    if suspects:
        raise column.ask_if_missing(suspects, np.isin(numbers, [used[c] for c in suspects]).sum())
    if used:
        labels = listed([f"{code} is labelled {quoted(column.labels[code])}" for code in used])
        column.note("labels", f"Kept as numbers, though {labels}.")
