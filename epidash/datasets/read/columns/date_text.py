"""Dates and times of day, from text. One order of day and month holds for a whole column."""

from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from epidash.core.arrays import Flags, Floats
from epidash.datasets.read.calendar_words import MONTHS, WEEKDAYS
from epidash.datasets.read.layout import matches
from epidash.datasets.read.options import Century, DateOrder

Dates = NDArray[np.datetime64]
SERIAL_ZERO = np.datetime64("1899-12-30")

_NAME = r"(?P<name>[^\d\s.,/:-]{3,})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = rf"(?:(?:{WEEKDAYS})\.?,? )?"
_CLOCK = r"(?:(?:t|,? |:)(?P<clock>\d\d?:\d\d.*))?"
_SPELLINGS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)[-/.] ?" + _YEAR,
    rf"{_DAY}[-/. ]*(?:de |of )?{_NAME}[-/, ]*(?:del? )?{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    rf"(?P<year>\d{{4}})[- ]{_NAME}[- ]{_DAY}",
)
_COMPACT = r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)"
_WHOLE_MONTHS = (
    r"(?P<year>\d{4})[-/m](?P<month>\d\d?)",
    r"(?P<month>\d\d?)/(?P<year>\d{4})",
    rf"{_NAME}[-/ ]?(?:de )?(?P<year>\d{{4}})",
    rf"(?P<year>\d{{4}})[-/ ]{_NAME}",
)
# Jan-21, as a spreadsheet saves a month. With no year given, it could also be a day.
_SHORT_MONTH = rf"{_NAME}-(?P<year>\d\d)"
_WITHOUT_YEAR = (
    r"(?P<first>\d\d?)[-/.](?P<second>\d\d?)\.?",
    rf"{_DAY}[-/. ]*{_NAME}",
    rf"{_NAME}[- ]{_DAY}",
)
_TIME = (
    r"^(?P<hour>\d\d?)(?:[:h]?(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?:z|utc|(?P<sign>[+-])(?P<ahead>\d\d):?(?P<extra>\d\d)?)?$"
)
_FIELDS = ("year", "month", "day", "first", "second", "clock", "zone")
# The years that a pandas timestamp can hold.
FIRST_YEAR, LAST_YEAR = 1678, 2261


class DateText:
    """Texts split into their parts, to be put together once the order of the parts is known."""

    def __init__(self, texts: pa.Array, forced: bool = False, year: int | None = None) -> None:
        """`forced` admits 20210403 and 2021-04. `year` admits 4/19, and supplies its year."""
        partial: tuple[str, ...] = _WITHOUT_YEAR if year else ()
        if forced:
            partial = (_COMPACT, *_WHOLE_MONTHS, *partial, _SHORT_MONTH)
        self._parts = {name: np.full(len(texts), np.nan) for name in _FIELDS}
        self.matched = np.zeros(len(texts), bool)
        self._dashed = False
        texts = pc.utf8_lower(texts)
        for spelling in (*_SPELLINGS, *partial):
            rest = np.flatnonzero(~self.matched)
            if not len(rest):
                break
            found = pc.extract_regex(texts.take(rest), f"^{_WEEKDAY}{spelling}{_CLOCK}$")
            fits = found.is_valid()
            if "<name>" in spelling:
                fits = pc.and_(fits, pc.is_in(found.field("name"), pa.array(MONTHS.keys())))
            if len(rows := rest[fits.to_numpy(zero_copy_only=False)]):
                self._take_parts(found.filter(fits), rows, year)

    def _take_parts(self, found: pa.StructArray, rows: NDArray[np.intp], year: int | None) -> None:
        self.matched[rows] = True
        self._parts["day"][rows], self._parts["year"][rows] = 1, year or np.nan
        for field, texts in zip(found.type, found.flatten(), strict=True):
            if field.name == "name":
                self._parts["month"][rows] = texts.to_pandas().map(MONTHS)
            elif field.name == "mark":
                self._dashed = pc.all(pc.equal(texts, "-")).as_py()
            elif field.name == "clock":
                clocks = pc.if_else(pc.equal(texts, ""), "0:00", texts).dictionary_encode()
                for name, values in zip(_FIELDS[-2:], _clock(clocks.dictionary), strict=True):
                    self._parts[name][rows] = values[clocks.indices.to_numpy()]
            else:
                self._parts[field.name][rows] = _numbers(texts)

    @property
    def need_order(self) -> Flags:
        """Which are written like 03/04/2021."""
        return np.isfinite(self._parts["first"])

    @property
    def has_order(self) -> bool:
        return bool(self.need_order.any())

    def short_years(self, order: DateOrder = "dmy") -> Floats:
        year, first = self._parts["year"], self._parts["first"]
        return np.where(self.need_order & (order == "ymd"), first, year)[year < 100]

    @property
    def zones_differ(self) -> bool:
        zones = self._parts["zone"]
        return len(np.unique(zones[np.isfinite(zones)])) > 1

    @property
    def seconds_ahead(self) -> Floats:
        """Of UTC."""
        return np.nan_to_num(self._parts["zone"])

    def possible_orders(self) -> list[DateOrder]:
        """One order if the values settle it, and otherwise those that the user must pick from."""
        if not self.has_order:
            return ["dmy"]
        orders: list[DateOrder] = ["dmy", "mdy"]
        if self._dashed and len(self.short_years()):
            orders.append("ymd")
        readings = {order: self.dates(order, "2000s") for order in orders}
        readable = np.any([~np.isnat(dates) for dates in readings.values()], axis=0)
        fitting = [order for order in orders if not np.isnat(readings[order][readable]).any()]
        if len({readings[order].tobytes() for order in fitting}) == 1:
            return fitting[:1]
        return fitting or orders

    def dates(self, order: DateOrder, century: Century) -> Dates:
        """NaT for whatever is not a real date. Differing time zones are all turned into UTC."""
        year, month, day, first, second, clock, _ = self._parts.values()
        ordered = {
            "dmy": (year, second, first),
            "mdy": (year, first, second),
            "ymd": (first, second, year),
        }[order]
        year, month, day = np.where(self.need_order, ordered, (year, month, day))
        latest_past = np.where(year + 2000 > date.today().year, 1900, 2000)
        hundreds = latest_past if century == "past" else int(century[:4])
        year = np.where(year < 100, year + hundreds, year)
        valid = (year >= FIRST_YEAR) & (year <= LAST_YEAR) & (month >= 1) & (month <= 12)
        valid &= np.isfinite(clock)
        months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(int).astype("M8[M]")
        days = months.astype("M8[D]") + np.where(valid, day - 1, 0).astype(int)
        valid &= days.astype("M8[M]") == months
        seconds = clock - self.seconds_ahead if self.zones_differ else clock
        dates = days.astype("M8[ns]") + as_duration(np.where(valid, seconds, 0))
        return np.where(valid, dates, np.datetime64("NaT"))


def seconds_of_day(texts: pa.Array) -> Floats:
    """From 21:30, 2130 or 9:30 PM. NaN for anything else."""
    return _clock(pc.utf8_lower(texts))[0]


def as_duration(seconds: Floats) -> NDArray[np.timedelta64]:
    return np.round(seconds * 1000).astype("m8[ms]")


def from_serial(days: Floats) -> Dates:
    """Spreadsheets count days from the end of 1899."""
    return SERIAL_ZERO.astype("M8[ns]") + as_duration(np.round(days * 86_400))


def date_label(value: np.datetime64) -> str:
    stamp = pd.Timestamp(value)
    day = f"{stamp.day} {stamp:%B %Y}"
    return day if stamp == stamp.normalize() else f"{day}, {stamp:%H:%M}"


def _clock(texts: pa.Array) -> tuple[Floats, Floats]:
    """Seconds since midnight, and how far the time zone is ahead of UTC where one is given."""
    hour, minute, second, half, sign, ahead, extra = pc.extract_regex(texts, _TIME).flatten()
    hours, halves = _numbers(hour), half.to_numpy(zero_copy_only=False)
    twelve_hour = np.where(hours <= 12, hours % 12 + 12 * (halves == "p"), np.nan)
    hours = np.where((halves == "a") | (halves == "p"), twelve_hour, hours)
    seconds = 3600 * hours + 60 * np.nan_to_num(_numbers(minute)) + np.nan_to_num(_numbers(second))
    zone = 3600 * _numbers(ahead) + 60 * np.nan_to_num(_numbers(extra))
    zone = np.where(sign.to_numpy(zero_copy_only=False) == "-", -zone, zone)
    zone[matches(texts, "(z|utc)$")] = 0
    return np.where(seconds <= 86_400, seconds, np.nan), zone


def _numbers(digits: pa.Array) -> Floats:
    present = pc.if_else(pc.equal(digits, ""), None, digits)
    return present.cast(pa.float64()).to_numpy(zero_copy_only=False)
