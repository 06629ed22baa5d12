"""Weeks and months written as a year and a number: 2020-W45, 2024-01 or 202301."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from epidash.core.arrays import Flags, Integers
from epidash.datasets.read.columns.date_columns import TESTED_VALUES
from epidash.datasets.read.columns.date_text import Dates, date_label
from epidash.datasets.read.columns.distinct import Distinct
from epidash.datasets.read.columns.number_text import CODE_NAME
from epidash.datasets.read.columns.record import ColumnRecord
from epidash.datasets.read.layout import matches
from epidash.datasets.read.options import PeriodKind
from epidash.datasets.wording import some

_WEEK = r"(?:w|wk|week|kw|ew)[-_ ]?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_LABELS = (
    rf"(?i)^{_YEAR}(?:[-/_, ]*{_WEEK}|[-/_ ])(?P<number>\d\d?)$",
    rf"(?i)^(?:{_WEEK})?(?P<number>\d\d?)[-/_, ]+{_YEAR}$",
    rf"^{_YEAR}(?P<number>\d\d)$",
)
_WEEK_NAME = re.compile(
    r"week(?!ly)|wk|woche|semaine|semana|settimana|vecka|viikko|tydzie|mmwr"
    r"|(?<![a-z])(kw|uge|uke|yw|ew)(?![a-z])",
    re.IGNORECASE,
)
_MONTH_NAME = re.compile(
    r"month|monat|maand|månad|yyyymm|(?<![a-z])(mois|mese?|mês|ym)(?![a-z])", re.IGNORECASE
)
_CALENDARS: tuple[PeriodKind, ...] = ("iso_week", "mmwr_week")
_MEANINGS = {
    "month": "the month",
    "iso_week": "the ISO week, Monday to Sunday,",
    "mmwr_week": "the MMWR week, Sunday to Saturday,",
}


def as_periods(column: ColumnRecord, values: Distinct) -> Dates | None:
    """The first day of each, or None if the texts are not such labels."""
    if matches(values.texts[:TESTED_VALUES], r"(?i)^[\dwkev/_, -]{6,14}$").mean() < 0.5:
        return None
    years, numbers = _parts(values.texts)
    labelled = years > 0
    if labelled.mean() < 0.5 or (found := _period(column, values, years, numbers)) is None:
        return None
    period, reason = found
    days = first_days(period, years, numbers)
    column.check_readable(values, np.isnat(days), "a month" if period == "month" else "a week")
    if (read := ~np.isnat(days)).any():
        example = f"{some(values.listing(read, 1))} as {_MEANINGS[period]}"
        start = date_label(days[read][0])
        column.note("date_format", f"Read {example} that starts on {start}, {reason}.")
    return days


def first_days(period: PeriodKind, years: Integers, numbers: Integers) -> Dates:
    """NaT where the year has no such week or month."""

    def start(years: Integers) -> Dates:
        new_year = (years - 1970).astype("M8[Y]").astype("M8[D]")
        # In both calendars, week 1 is the one that holds 4 January.
        first_day = "Mon" if period == "iso_week" else "Sun"
        return np.busday_offset(new_year + 3, 0, "backward", weekmask=first_day)

    exists = (years > 0) & (numbers > 0)
    years = np.where(exists, years, 1970)
    if period == "month":
        days, exists = ((years - 1970) * 12 + numbers - 1).astype("M8[M]"), exists & (numbers <= 12)
    else:
        days = start(years) + 7 * (numbers - 1)
        exists &= days < start(years + 1)
    return np.where(exists, days.astype("M8[ns]"), np.datetime64("NaT"))


def _parts(texts: pa.Array) -> tuple[Integers, Integers]:
    """Zero for a text that is no label."""
    found = [pc.extract_regex(texts, pattern) for pattern in _LABELS]
    years, numbers = (
        pc.coalesce(*(pc.struct_field(parts, name) for parts in found), "0").cast(pa.int64())
        for name in ("year", "number")
    )
    return years.to_numpy(), numbers.to_numpy()


def _period(
    column: ColumnRecord, values: Distinct, years: Integers, numbers: Integers
) -> tuple[PeriodKind, str] | None:
    if column.options.period:
        return column.options.period, "as chosen"
    labelled: Flags = years > 0
    years, numbers, texts = years[labelled], numbers[labelled], values.texts.filter(labelled)
    example, forced = some([texts[0].as_py()]), column.options.kind == "date"
    is_marked, is_number = matches(texts, "[wW]").any(), matches(texts, r"^\d+$").all()
    by_week, by_month = _WEEK_NAME.search(column.name), _MONTH_NAME.search(column.name)
    could_be = (numbers >= 1) & (numbers <= 53)
    if is_marked or (by_week and not by_month and could_be.mean() > 0.5):
        reason = "because of the W" if is_marked else "because of the column's name"
        return _calendar(column, example, years, numbers, reason)
    are_seasons = not is_number and (numbers == (years + 1) % 100).all()
    are_amounts = is_number and values.counts[~labelled].sum() > values.counts.sum() / 10
    if not (forced or by_month) and (
        are_seasons or are_amounts or not could_be.all() or CODE_NAME.search(column.name)
    ):
        return None
    if numbers.max() <= 12 and not by_week and (by_month or not is_number):
        return ("month", "since no number is above 12") if could_be.all() or forced else None
    if not (could_be.all() or forced):
        return None
    code = "period:number" if is_number else "period"
    raise column.ask(code, f"holds values like {example}. Are these weeks or months?")


def _calendar(
    column: ColumnRecord, example: str, years: Integers, numbers: Integers, reason: str
) -> tuple[PeriodKind, str]:
    """The two calendars give the same weeks but for a day, except around a 53rd week."""
    if re.search("mmwr|cdc", column.name, re.IGNORECASE):
        return "mmwr_week", "because of the column's name"
    iso, mmwr = (first_days(calendar, years, numbers) for calendar in _CALENDARS)
    only_iso, only_mmwr = np.isnat(mmwr) & ~np.isnat(iso), np.isnat(iso) & ~np.isnat(mmwr)
    if only_iso.any() != only_mmwr.any():
        year = years[only_iso | only_mmwr][0]
        return _CALENDARS[int(only_mmwr.any())], f"since only that calendar has a week 53 in {year}"
    is_iso = "iso" in column.name.lower() or re.search(r"\d{4}-W\d\d", example)
    if only_iso.any() or (not is_iso and (mmwr > iso).any()):
        raise column.ask("weeks", f"holds weeks like {example}. Which calendar are they from?")
    return "iso_week", reason
