"""Read a column as dates."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from epidash.core.arrays import Flags, Floats
from epidash.core.notices import Notice
from epidash.core.wording import quoted
from epidash.datasets.read.columns.date_text import (
    SERIAL_ZERO,
    Dates,
    DateText,
    as_duration,
    date_label,
    from_serial,
)
from epidash.datasets.read.columns.distinct import Distinct
from epidash.datasets.read.columns.number_text import NumberText
from epidash.datasets.read.columns.record import ColumnRecord
from epidash.datasets.read.layout import matches
from epidash.datasets.read.missing_codes import NUMBER_CODES
from epidash.datasets.read.options import Century, DateOrder
from epidash.datasets.wording import plain, rows, some, with_details

TESTED_VALUES = 200
"""How many of a column's first values decide whether it may hold dates."""
_DATE_NAME = re.compile(
    r"(?<!candi)date|dob|onset|(?<!new)born|^(month|day|week)$|datum|fecha|^data[_ ]"
    r"|(?<![a-z])(seen|admitted|discharged|diagnosed|dt)$",
    re.IGNORECASE,
)
_BIRTH_NAME = re.compile("birth|born|dob|naiss|geb|nac|nasc", re.IGNORECASE)
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_SERIAL = r"^[1-5]\d{4}([.,]\d+)?$"
_YEAR = np.timedelta64(365, "D")
_FAR_YEAR = 2099
# What 8888, 9999 and zero become in a spreadsheet, Stata, SAS or Unix.
_PLACEHOLDERS = np.array(["1924-05-01", "1927-05-18", "1960-01-01", "1970-01-01"], "M8[D]")


def look_like_dates(column: ColumnRecord, texts: pa.Array) -> bool:
    top = texts[:TESTED_VALUES]
    compact = r"|^\d{8}$" if _DATE_NAME.search(column.name) else ""
    spelt = matches(top, r"\d[-/. ] ?\d+[-/. ]|^\d{4}M\d|[^\d ]{3}.*\d\d|^\d{4}.\D{3}" + compact)
    serial = matches(top, _SERIAL) if spelt.any() else spelt
    if (spelt | serial).mean() < 0.5:
        return False
    read = DateText(top, forced=True)
    if read.matched.all() and matches(top, r"^\D+-\d\d$").all():
        example = some([top[0].as_py()])
        raise column.ask("short_months", f"holds {example}. Are these months or days?")
    # Any eight digits have the form of a date, so they must also be one.
    dated = read.matched & ~(matches(top, r"^\d+$") & np.isnat(read.dates("dmy", "past")))
    return bool((dated & spelt).any() and (dated & spelt | serial).mean() >= 0.5)


def check_not_serial(column: ColumnRecord, numbers: Floats) -> None:
    if column.options.kind is None and _DATE_NAME.search(column.name):
        days = numbers[~np.isnan(numbers) & ~np.isin(np.abs(numbers), [0, *NUMBER_CODES])]
        # From 1904 to 2064, and mostly after 1927.
        if len(days) and days.min() > 1_500 and np.median(days) > 10_000 and days.max() < 60_000:
            example = f"{plain(days[0])}, which a spreadsheet stores for "
            example += date_label(from_serial(days[:1])[0])
            raise column.ask("serial_dates", f"holds {example}. Are these dates?")


def from_text(column: ColumnRecord, values: Distinct) -> Dates:
    """A date for each distinct text."""
    forced = column.options.kind == "date"
    if forced and matches(values.texts, r"^(1[7-9]|20)\d\d$").all():
        column.note("date_format", "Read each year as its first day.")
        return np.array(values.texts.to_pylist(), "M8[Y]").astype("M8[ns]")
    read = DateText(values.texts, forced)
    # Among whole dates, a month without its day is asked about.
    if not forced and read.matched.mean() < 0.5:
        read = DateText(values.texts, forced=True)
    order, reason = _order(column, values, read)
    century = _century(column, read, order)
    dates = read.dates(order, century)
    if (shown := ~np.isnat(dates) & ~matches(values.texts, r"^\d{4}-\d\d-\d\d")).any():
        shown = shown & read.need_order if (shown & read.need_order).any() else shown
        example = f"{some(values.listing(shown, 1))} as {date_label(dates[shown][0])}"
        how = f": {_ORDERS[order]}, {reason}" if read.has_order else ", and the others likewise"
        column.note("date_format", f"Read {example}{how}.")
    if read.has_order and order != "ymd":
        other = read.dates("mdy" if order == "dmy" else "dmy", century)
        dates = _unswapped(column, values, dates, read.need_order, other)
        dates = _with_other_order(column, values, dates, other)
    if not read.matched.all():
        dates = _with_serials(column, values, dates)
    unread = np.isnat(dates)
    has_serials = unread.any() and not forced and matches(values.texts, _SERIAL)[unread].any()
    column.check_readable(values, unread, "a date", "serial" if has_serials else "")
    if read.zones_differ:
        _note_zones(column, values, dates, dates + as_duration(read.seconds_ahead))
    return dates


def _note_zones(column: ColumnRecord, values: Distinct, utc: Dates, written: Dates) -> None:
    """Summer time is enough to mix zones."""
    column.note("time_zones", "The time zones differ, so all times are given in UTC.")
    if (moved := (utc.astype("M8[D]") != written.astype("M8[D]")) & ~np.isnat(utc)).any():
        message = (
            f"{quoted(column.name)} mixes time zones, so it is given in UTC. That moves "
            f"{values.describe(moved)} to another day. To count by the local day, take the zones "
            "out of the file."
        )
        column.notices.append(Notice(code="moved_days", message=message, column=column.name))


def _order(column: ColumnRecord, values: Distinct, read: DateText) -> tuple[DateOrder, str]:
    """The order of day, month and year, and the evidence for it."""
    if column.options.date_order or not read.has_order:
        return column.options.date_order or "dmy", "as chosen"
    orders = read.possible_orders()
    own = read.dates(orders[0], "past")
    other = read.dates("mdy" if orders[0] == "dmy" else "dmy", "past")
    decisive = np.isnat(other) & ~np.isnat(own)
    either = ~np.isnat(other) & ~np.isnat(own) & (own != other)
    example = some(values.listing(either if either.any() else read.need_order, 1))
    if len(orders) > 1:
        code = with_details("date_order", ["ymd"] if "ymd" in orders else [])
        raise column.ask(code, f"holds dates like {example}. Which comes first?")
    if not decisive.any():
        return orders[0], "which is the same either way"
    evidence = some(values.listing(decisive, 1))
    # Those dates may have been mistyped, if the rest lie much closer together the other way.
    if _span(np.where(either, other, own)) < _span(own) / 2:
        raise column.ask(
            "date_order",
            f"holds {evidence}, which has the {_ORDERS[orders[0]]}, but dates like {example} fit "
            "the others better the other way round. Which comes first in those?",
        )
    return orders[0], f"because of {evidence}"


def _span(dates: Dates) -> float:
    return float(np.ptp(dates[~np.isnat(dates)].astype("M8[D]").astype(int)))


def _century(column: ColumnRecord, read: DateText, order: DateOrder) -> Century:
    century, years = column.options.century, read.short_years(order)
    if len(years):
        in_future = years.max() + 2000 > date.today().year
        if century is None and (in_future or _BIRTH_NAME.search(column.name)):
            raise column.ask("century", "has two-digit years. Which century are they in?")
        taken = "latest century that is past" if century == "past" else century or "2000s"
        reason = "as chosen" if century else "since none then lies in the future"
        column.note("century", f"Put two-digit years in the {taken}, {reason}.")
    return century or "past"


def _unswapped(
    column: ColumnRecord, values: Distinct, dates: Dates, typed: Flags, other: Dates
) -> Dates:
    """A spreadsheet set to the other order converts what it can, wrongly, and leaves the rest."""
    converted = matches(values.texts, r"^\d{4}-\d\d-\d\d") & ~np.isnat(dates)
    stored = pd.DatetimeIndex(dates[converted])
    if stored.empty or stored.day.max() > 12 or not np.isnat(other[typed]).all():
        return dates
    swapped = dates.copy()
    swapped[converted] = pd.to_datetime(stored.strftime("%Y-%d-%m %H:%M:%S.%f"), format="ISO8601")
    changed = converted & (swapped != dates)
    if not changed.any() or column.options.swapped_dates is False:
        return dates
    example = f"{date_label(dates[changed][0])} {{}} {date_label(swapped[changed][0])}"
    if column.options.swapped_dates:
        column.note("swapped_dates", f"Read {example.format('as')}, and the others likewise.")
        return swapped
    if _span(swapped) > 2 * _span(dates):
        return dates
    raise column.ask(
        "swapped_dates",
        f"has dates after the 12th as text, such as {some(values.listing(typed, 1))}, and the "
        "others as dates. A spreadsheet does that when it swaps days and months. Should "
        f"{example.format('be')}?",
    )


def _with_other_order(column: ColumnRecord, values: Distinct, dates: Dates, other: Dates) -> Dates:
    odd = np.isnat(dates) & ~np.isnat(other)
    if not odd.any() or (column.options.unreadable and not column.options.mixed_orders):
        return dates
    found = values.describe(odd)
    if not column.options.mixed_orders:
        message = f"holds {found}, with day and month the other way round. What should be done?"
        raise column.ask("mixed_orders", message)
    column.note("mixed_orders", f"Read {found} with day and month the other way round.")
    return np.where(odd, other, dates)


def _with_serials(column: ColumnRecord, values: Distinct, dates: Dates) -> Dates:
    """A spreadsheet's number for a date is taken as one if it falls among the other dates."""
    numbers = NumberText(values.texts).numbers(".")
    serial = (numbers > 60) & (numbers < 100_000) & ~np.isin(numbers, list(NUMBER_CODES))
    days, known = from_serial(np.where(serial, numbers, 0)), dates[~np.isnat(dates)]
    if column.options.kind != "date":
        near = len(known) and (days > known.min() - _YEAR) & (days - _YEAR < known.max())
        serial &= np.array(near, bool)
    if serial.any():
        example = f"{values.listing(serial, 1)[0]} is {date_label(days[serial][0])}"
        message = f"Read {values.describe(serial)} as a spreadsheet's numbers for dates: {example}."
        column.note("serial_dates", message)
    return np.where(serial, days, dates)


def without_placeholders(column: ColumnRecord, dates: Dates) -> Dates:
    """Apply the missing codes, and ask about a date such as 1900-01-01 that lies far off."""
    stamps = pd.DatetimeIndex(dates, copy=False)
    is_recent = stamps.min().year > pd.Timestamp(_PLACEHOLDERS.max()).year
    if is_recent and stamps.max().year < _FAR_YEAR and not column.options.missing:
        return dates
    days = dates.astype("M8[D]")
    if column.options.missing and (found := np.isin(days, _given(column.options.missing))).any():
        codes = some([str(day) for day in np.unique(days[found])])
        column.note("missing", f"Read {codes} as missing, in {rows(found.sum())}.")
        dates, days = (np.where(found, np.datetime64("NaT"), m) for m in (dates, days))
    odd = (days < np.datetime64("1906")) | (days >= np.datetime64(str(_FAR_YEAR)))
    odd |= np.isin(days, _PLACEHOLDERS)
    if odd.any() and column.options.real:
        odd &= ~np.isin(days, _given(column.options.real))
    if not odd.any() or not len(others := days[~odd & ~np.isnat(days)]):
        return dates
    # A long series reaches such dates step by step, so the nearest one on each side decides.
    early, late = days[odd & (days < others.min())], days[odd & (days > others.max())]
    for day in (*np.sort(early)[-1:], *np.sort(late)[:1]):
        if np.abs(others - day).min() > 5 * _YEAR:
            serial = (day - SERIAL_ZERO).astype(int)
            aside = f", which is how a spreadsheet shows {serial}" if serial in NUMBER_CODES else ""
            raise column.ask_if_missing([str(day)], (days == day).sum(), aside)
    return dates


def _given(texts: tuple[str, ...]) -> Dates:
    """Dates written like 2021-04-03, or as a spreadsheet's numbers."""
    given = pa.array(texts, pa.string())
    read, numbers = DateText(given), NumberText(given).numbers(".")
    dates = read.dates("dmy", "past")[read.matched & ~read.need_order]
    serials = from_serial(numbers[(numbers >= 0) & (numbers < 100_000)])
    return np.concatenate([dates, serials]).astype("M8[D]")
