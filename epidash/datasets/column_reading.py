"""Decide what one column holds. Text is read once for each distinct value."""

import re
from collections import Counter
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from epidash.datasets import category_text, number_text
from epidash.datasets.columns import Flags, Floats, as_levels, level_text
from epidash.datasets.dataset import ColumnInfo, as_text
from epidash.datasets.date_text import SHORT_MONTH, DateText, Moments, as_duration, date_label
from epidash.datasets.distinct import Distinct
from epidash.datasets.layout import cell_text, text_cells
from epidash.datasets.number_text import Convention, NumberText, matches
from epidash.datasets.options import ColumnOptions
from epidash.datasets.wording import plain, question, remark, rows, some
from epidash.notices import Notice, listed, quoted

_LIMIT = r"^(<=?|>=?|[≤≥]) ?"
_CODE = r"-?[0-9]+(\.[0-9]+)?"
# Too short for a date or an identifier, and with no mark to interpret.
_PLAIN_WHOLE = r"^(0|-?[1-9][0-9]{0,6})$"
_BAND = r"^\d+ ?(\+|(-|–|to) ?\d+|or more)$"
_WITH_UNIT = r"^(?P<before>[$€£]?) ?(?P<number>[-+−]?[\d.,' ]*\d) ?(?P<after>[^\d\s][^\d]*)?$"
_WHOLE_MONTH = r"^(\d{4}[-/M]\d\d|\d\d?/\d{4}|[A-Za-z]{3,9}[- ]\d{4})$"
_MEANS_MISSING = re.compile(r"unknown|missing|refus|don.?t know|not |no answer|n/a", re.IGNORECASE)
_DATE_NAME = re.compile(r"(?<!candi)date|dob|onset|(?<!new)born|^(month|day|week)$", re.IGNORECASE)
# What a spreadsheet or a database shows for a date of zero.
_ZERO_DATES = ("1899-12-30", "1899-12-31", "1900-01-01")
_FEW_LEVELS = 12


class _UnsettledError(Exception):
    """Carries the code and the message of a question."""


class ColumnReading:
    """After `read`, `notices` say what was changed, or hold the one question that is open."""

    def __init__(
        self, name: str, info: ColumnInfo, options: ColumnOptions, convention: Convention
    ) -> None:
        self.name, self.options, self.convention = name, options, convention
        self.labels = dict(info.value_labels)
        self.unit = info.unit
        self.notices: list[Notice] = []

    def read(self, cells: pd.Series) -> pd.Series:
        """The column typed, or as it came if a question about it is open."""
        try:
            return pd.Series(self._typed(cells), copy=False)
        except _UnsettledError as unsettled:
            code, message = unsettled.args
            self.notices = [question(code, f"{quoted(self.name)} {message}", self.name)]
            return cells

    def _note(self, code: str, message: str) -> None:
        self.notices.append(remark(code, message, self.name))

    def _typed(self, cells: pd.Series) -> np.ndarray | pd.Categorical:
        kind = self.options.kind
        untouched = not self.options.missing and not self.options.real
        if cells.dtype.kind == "M" and kind in (None, "date") and untouched:
            return self._without_zero_dates(cells.to_numpy())
        if cells.dtype.kind == "f" and kind != "date" and not np.isinf(cells).any():
            if kind == "category" or (kind is None and self._mostly_labelled(cells)):
                return self._categories(Distinct.of_levels(as_levels(cells)))
            return self._without_codes(cells.to_numpy())
        if not isinstance(cells.dtype, pd.StringDtype):
            self.options = self.options.replace(decimal=".")
            cells = text_cells(pa.array(map(cell_text, cells), pa.string()))
        texts = as_text(cells)
        quick = kind in (None, "number") and untouched and not self.labels
        if quick and (numbers := number_text.plain_numbers(self.name, texts)) is not None:
            return self._without_codes(numbers)
        return self._from_text(Distinct.of(texts))

    def _mostly_labelled(self, cells: pd.Series) -> bool:
        if not self.labels:
            return False
        found = [level_text(value) in self.labels for value in cells.dropna().unique()]
        return sum(found) > len(found) / 2

    def _from_text(self, values: Distinct) -> np.ndarray | pd.Categorical:
        kind = self.options.kind
        if kind == "category" or (kind is None and self.labels):
            return self._categories(values)
        missing = self._missing(values, category_text.MISSING_AMONG_NUMBERS)
        present = values.only(~missing)
        if not len(present.texts):
            self._note_missing(values, missing)
            return np.full(len(values.codes), np.nan)
        if kind != "date" and matches(present.texts, _PLAIN_WHOLE).all():
            self._note_missing(values, missing)
            whole = present.texts.cast(pa.float64()).to_numpy()
            return self._without_codes(present.spread(whole, np.nan))
        if kind == "date" or (kind is None and self._look_like_dates(present.texts)):
            self._note_missing(values, missing)
            moments = present.spread(self._dates(present), np.datetime64("NaT"))
            return self._without_zero_dates(moments)
        if (numbers := self._numbers(present)) is None:
            return self._categories(values)
        self._note_missing(values, missing)
        return self._without_codes(present.spread(numbers, np.nan))

    def _missing(self, values: Distinct, spellings: frozenset[str]) -> Flags:
        usual = values.among(spellings, fold=True) & ~values.among(self.options.real)
        return usual | values.among(("", *self.options.missing))

    def _note_missing(self, values: Distinct, missing: Flags) -> None:
        if (spelt := missing & ~values.among([""])).any():
            self._note("missing", f"Read {values.describe(spelt)} as missing.")

    def _categories(self, values: Distinct) -> pd.Categorical:
        missing = self._missing(values, category_text.MISSING_AMONG_WORDS)
        if missing.any():
            real = category_text.lookalikes(values.listing(~missing, 300)) | self.labels.keys()
            kept = missing & values.among(real - {"", *self.options.missing})
            if (kept & ~values.among(self.labels)).any():
                self._note("kept", f"Kept {values.describe(kept)} as a category, not as missing.")
            missing &= ~kept
        self._note_missing(values, missing)
        values = values.only(~missing)
        if self.labels:
            uses = Counter(self.labels.values())
            names = {c: f"{t} ({c})" if uses[t] > 1 else t for c, t in self.labels.items()}
            return values.renamed(names).as_levels(first=list(names.values()))
        if self.options.merge_spellings is False or not values.could_share_levels():
            return values.as_levels()
        counts = dict(zip(values.texts.to_pylist(), values.counts, strict=True))
        merged, doubtful = category_text.same_levels(counts)
        if doubtful and self.options.merge_spellings is None:
            pair = some(next(iter(doubtful.items())))
            raise _UnsettledError("spellings", f"holds both {pair}. Are they the same?")
        if merged := merged | doubtful:
            changes = [f"{quoted(old)} as {quoted(new)}" for old, new in merged.items()]
            self._note("merged", f"Read {listed(changes)}.")
        return values.renamed(merged).as_levels()

    def _numbers(self, values: Distinct) -> Floats | None:
        """None if the column is better kept as categories."""
        insist = self.options.kind == "number"
        if not insist and not matches(values.texts[:5_000], r"^[^A-Za-z]{0,4}\d").any():
            return None
        limit = matches(values.texts, _LIMIT)
        texts = (
            pc.replace_substring_regex(values.texts, _LIMIT, "") if limit.any() else values.texts
        )
        read = NumberText(texts)
        if not read.readable.all():
            read = NumberText(self._without_unit(texts, insist))
        if not insist and not self._are_amounts(values, read, limit):
            return None
        numbers = read.numbers(self._decimal_mark(read))
        self._check_readable(values, ~read.readable, "a number")
        if (limit := limit & read.readable).any():
            numbers = self._with_limits(values, numbers, limit)
        return numbers

    def _without_unit(self, texts: pa.Array, insist: bool) -> pa.Array:
        """A currency sign or % is dropped. Other units may name a dose group, so they stay."""
        before, number, after = pc.extract_regex(texts, _WITH_UNIT).flatten()
        units = set(pc.binary_join_element_wise(before, after, "").unique().to_pylist()) - {
            None,
            "",
        }
        if len(units) != 1 or not (insist or units <= set("%$€£")):
            return texts
        # Beside 12%, a bare 0.15 could be either a share or a percentage.
        if units == {"%"} and pc.any(pc.equal(after, "")).as_py() and not insist:
            return texts
        self.unit = units.pop()
        return pc.coalesce(number, texts)

    def _are_amounts(self, values: Distinct, read: NumberText, limit: Flags) -> bool:
        exact, words = read.readable & ~limit, ~read.readable
        few = len(exact) <= _FEW_LEVELS
        bands = words.any() and matches(values.texts.filter(words), _BAND).all()
        mostly = values.counts[read.readable].sum() >= values.counts.sum() / 2
        if not exact.any() or (few and bands) or not (mostly or exact.sum() > 3 * words.sum() + 3):
            self.unit = ""
            return False
        numbers = read.numbers(".")
        if sign := number_text.code_sign(self.name, values.texts, numbers):
            self._note("codes", f"Kept as text, since {quoted(sign)} looks like a code.")
            return False
        twins = number_text.twin_spellings(values.texts, numbers)
        if len(twins) > exact.sum() / 4:
            raise _UnsettledError("twins", f"holds both {some(twins[:2])}. Are these numbers?")
        return True

    def _decimal_mark(self, read: NumberText) -> number_text.DecimalMark:
        mark = self.options.decimal or read.decimal_mark(self.convention)
        shown = (
            read.doubtful if read.doubtful.any() else matches(read.texts, "[, '’]") & read.readable
        )
        if not shown.any():
            return mark or "."
        position = int(shown.argmax())
        text = quoted(read.texts[position].as_py())
        if mark is None:
            both = sorted(numbers[position] for numbers in (read.point, read.comma))
            raise _UnsettledError(
                "decimal_mark", f"holds {text}. Is that {plain(both[0])} or {plain(both[1])}?"
            )
        if mark == "," or matches(read.texts, "[, '’]").any():
            self._note("number_format", f"Read {text} as {plain(read.numbers(mark)[position])}.")
        return mark

    def _check_readable(self, values: Distinct, unread: Flags, what: str) -> None:
        if unread.any() and self.options.unreadable is None:
            raise _UnsettledError(
                "unreadable", f"holds {values.describe(unread)}, which cannot be read as {what}."
            )
        self._note_missing(values, unread)

    def _with_limits(self, values: Distinct, numbers: Floats, limit: Flags) -> Floats:
        found = values.describe(limit)
        if self.options.limits is None:
            raise _UnsettledError("limits", f"holds {found} among numbers. What should be used?")
        factor, how = {
            "limit": (1.0, "the limit itself"),
            "half": (0.5, "half of a lower limit, or an upper limit itself"),
            "missing": (np.nan, "missing"),
        }[self.options.limits]
        self._note("limits", f"Read {found} as {how}.")
        if self.options.limits == "half":
            limit = limit & matches(values.texts, "^[<≤]")
        return np.where(limit, numbers * factor, numbers)

    def _without_codes(self, numbers: Floats) -> Floats:
        declared, real = (
            NumberText(pa.array(texts, pa.string())).numbers(".") if texts else ()
            for texts in (self.options.missing, self.options.real)
        )
        if len(declared) and (found := np.isin(numbers, declared)).any():
            codes = listed([plain(code) for code in np.unique(numbers[found])])
            self._note("missing", f"Read {codes} as missing, in {rows(found.sum())}.")
            numbers = np.where(found, np.nan, numbers)
        if self.options.kind is None and _DATE_NAME.search(self.name):
            self._check_not_serial(numbers[~np.isnan(numbers)])
        used = {
            c: t for c, t in self.labels.items() if re.fullmatch(_CODE, c) and float(c) in numbers
        }
        labelled = [float(code) for code, text in used.items() if _MEANS_MISSING.search(text)]
        for code in (*labelled, *number_text.suspect_codes(numbers)):
            if code not in real:
                label = f", labelled {quoted(used[plain(code)])}," if plain(code) in used else ""
                raise _suspect(plain(code), numbers == code, label)
        if used:
            labels = listed([f"{code} is labelled {quoted(text)}" for code, text in used.items()])
            self._note("labels", f"Kept as numbers, though {labels}.")
        return numbers

    def _without_zero_dates(self, moments: Moments) -> Moments:
        for text in _ZERO_DATES:
            if not (found := moments == np.datetime64(text)).any() or text in self.options.real:
                continue
            if text in self.options.missing:
                self._note("missing", f"Read {text} as missing, in {rows(found.sum())}.")
                moments = np.where(found, np.datetime64("NaT"), moments)
            elif not (
                (moments > np.datetime64("1900-01-01")) & (moments < np.datetime64("1905"))
            ).any():
                raise _suspect(text, found)
        return moments

    def _check_not_serial(self, numbers: Floats) -> None:
        if len(numbers) and numbers.min() > 10_000 and numbers.max() < 60_000:
            example = f"{plain(numbers[0])}, which a spreadsheet stores for "
            example += date_label(_from_serial(numbers[:1])[0])
            raise _UnsettledError("serial_dates", f"holds {example}. Are these dates?")

    def _look_like_dates(self, texts: pa.Array) -> bool:
        top = texts[:200]
        if matches(top, f"(?i)^{SHORT_MONTH}$").all():
            example = quoted(top[0].as_py())
            raise _UnsettledError("short_months", f"holds {example}. Are these months or days?")
        is_named = _DATE_NAME.search(self.name) is not None
        if matches(top, r"^\d{8}$" if is_named else "^$").all() or matches(top, _WHOLE_MONTH).all():
            moments = DateText(top, insist=True).moments("dmy", "past")
            # One value a year, such as 2010-11, is a season.
            several = is_named or len(np.unique(moments.astype("M8[Y]"))) < len(top)
            return several and not np.isnat(moments).any()
        if matches(top, r"(?i)\d[-/. ] ?\d+[-/. ]|[a-z]{3}.*\d\d").mean() < 0.5:
            return False
        return bool(DateText(top).matched.mean() >= 0.5)

    def _dates(self, values: Distinct) -> np.ndarray:
        read = DateText(values.texts, insist=True)
        orders = [self.options.date_order] if self.options.date_order else read.possible_orders()
        if len(orders) > 1:
            example = values.listing(read.matched, 1)[0]
            code = "date_order" + ":ymd" * ("ymd" in orders)
            raise _UnsettledError(code, f"holds dates like {quoted(example)}. Which comes first?")
        years = read.short_years
        is_birth = re.search("birth|born|dob", self.name, re.IGNORECASE)
        unsure = len(years) and (is_birth or years.max() + 2000 > date.today().year)
        if unsure and self.options.century is None and orders[0] != "ymd":
            raise _UnsettledError("century", "has two-digit years. Which century are they in?")
        moments = read.moments(orders[0], self.options.century or "past")
        if self.options.kind == "date" and not read.matched.all():
            serial = NumberText(values.texts).numbers(".")
            is_serial = ~read.matched & (serial > 60) & (serial < 100_000)
            moments[is_serial] = _from_serial(serial[is_serial])
        self._check_readable(values, np.isnat(moments), "a date")
        shown = ~np.isnat(moments) & ~matches(values.texts, r"^\d{4}-\d\d-\d\d")
        if shown.any():
            example = f"{quoted(values.listing(shown, 1)[0])} as {date_label(moments[shown][0])}"
            self._note("date_format", f"Read {example}, and the other dates likewise.")
        if read.zones_differ:
            self._note("time_zones", "The time zones differ, so all times are given in UTC.")
        return moments


def _suspect(code: str, found: Flags, label: str = "") -> _UnsettledError:
    return _UnsettledError(
        f"missing_code:{code}",
        f"is {code}{label} in {rows(found.sum())}. Is that a real value, or a code for missing?",
    )


def _from_serial(days: Floats) -> np.ndarray:
    """Spreadsheets count days from the end of 1899."""
    return np.datetime64("1899-12-30") + as_duration(np.round(days * 86_400))
