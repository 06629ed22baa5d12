"""Dates, times and durations, as the formats of Stata, SPSS and SAS declare them."""

import re
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from epidash.core.arrays import Floats
from epidash.core.notices import Notice
from epidash.core.wording import quoted
from epidash.datasets.read import layout
from epidash.datasets.read.columns.date_text import FIRST_YEAR, LAST_YEAR, date_label
from epidash.datasets.wording import remark, rows

_DAY = 86_400
# Each pattern is matched with the whole format. The first that fits gives the unit of the values.
_FORMATS = {
    "Stata": {
        r"%-?t[cC].*": "milliseconds",
        r"%-?t?d.*": "days",
        r"%-?tw.*": "weeks",
        r"%-?tm.*": "months",
        r"%-?tq.*": "quarters",
        r"%-?th.*": "half-years",
    },
    "SPSS": {
        r"([AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS)[\d.]*": "seconds",
        r"TIME[\d.]*": "clock",
        r"[DM]TIME[\d.]*": "duration",
    },
    "SAS": {
        r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601(D[NTXZ]|LX)"
        r"|NLDATM[A-Z]*|[A-Z]{3}DFDT)[\d.]*": "seconds",
        r"(TIME|TIMEAMPM|TOD|HHMM|(B|E|IS)8601(T[MXZ]|LZ)|NLTIM(E|AP))[\d.]*": "clock",
        r"(HOUR|MMSS)[\d.]*": "duration",
        r"(DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DAY|DOWNAME|JULDAY|JULIAN|MONNAME"
        r"|MONTH|MONYY|QTRR?|WEEK(DATE|DATX|DAY|[UVW])|WORDDAT[EX]|YEAR|YYMON|YYWEEK[UVW]|MINGUO"
        r"|NENGO|(B|E|IS)8601DA|NLDATE[A-Z]*|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX))[\d.]*": "days",
    },
}
_EPOCHS = {"Stata": "1960-01-01", "SAS": "1960-01-01", "SPSS": "1582-10-14"}
_MILLISECONDS = {"milliseconds": 1, "seconds": 1000, "days": 1000 * _DAY}
_MONTHS = {"months": 1, "quarters": 3, "half-years": 6}
# The months that began after a leap second, which Stata's %tC counts and pandas does not.
_JANUARIES = (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)
_JULYS = (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)
_AFTER_LEAPS = np.array(
    sorted([f"{year}-01" for year in _JANUARIES] + [f"{year}-07" for year in _JULYS]), "M8[ms]"
)


class Cells(NamedTuple):
    values: pd.Series
    unit: str = ""
    notices: tuple[Notice, ...] = ()


def as_declared(name: str, numbers: Floats, package: str, declared: str) -> Cells | None:
    """None if the format is not one of time."""
    units = (unit for form, unit in _FORMATS[package].items() if re.fullmatch(form, declared))
    if (unit := next(units, None)) is None:
        return None
    numbers = numbers.astype(float, copy=False)
    # Stata has no format for a time of day, but writes it as a time on its first day.
    if unit == "milliseconds" and not (np.abs(numbers) >= 1000 * _DAY).any():
        unit, numbers = "clock", numbers / 1000
    reason = f"because of its format {quoted(declared)}"
    if unit in ("clock", "duration"):
        is_clock = unit == "clock" and not ((numbers < 0) | (numbers > _DAY)).any()
        return times_of_day(numbers) if is_clock else as_hours(name, numbers, reason)
    # The bound keeps the arithmetic within 64 bits, and lies beyond every date that is kept.
    bound = 1e15 / _MILLISECONDS.get(unit, 200 * _MILLISECONDS["days"])
    counts = np.nan_to_num(numbers).clip(-bound, bound)
    epoch = np.datetime64(_EPOCHS[package])
    if re.match(r"%-?tC", declared):
        # A leap second itself is read as the second before it.
        starts = (_AFTER_LEAPS - epoch).astype(int) + 1000 * np.arange(len(_AFTER_LEAPS))
        counts -= 1000 * np.searchsorted(starts, counts, "right")
    if unit in _MILLISECONDS:
        dates = epoch + np.round(counts * _MILLISECONDS[unit]).astype("m8[ms]")
    elif unit in _MONTHS:
        dates = epoch.astype("M8[M]") + np.floor(counts).astype(int) * _MONTHS[unit]
    else:
        # Stata starts the weeks afresh each 1 January, and lets the 52nd run to the year's end.
        years, weeks = np.divmod(np.floor(counts).astype(int), 52)
        dates = (epoch.astype("M8[Y]") + years).astype("M8[D]") + 7 * weeks
    cells = within_range(name, np.where(np.isnan(numbers), np.datetime64("NaT"), dates))
    if (first := cells.values.first_valid_index()) is None:
        return cells
    scale = f"{unit} since {epoch}" + (", at 52 to a year" if unit == "weeks" else "")
    message = f"Read {numbers[first]:.15g} as {date_label(cells.values[first])}: {scale}, {reason}."
    return cells._replace(notices=(remark("date_format", message, name), *cells.notices))


def within_range(name: str, dates: np.ndarray) -> Cells:
    """A date that pandas cannot hold, such as 9999-12-31, becomes missing."""
    years = dates.astype("M8[Y]")
    far = (years < np.datetime64(str(FIRST_YEAR))) | (years > np.datetime64(str(LAST_YEAR)))
    values = pd.Series(np.where(far, np.datetime64("NaT"), dates).astype("M8[ns]"))
    if not far.any():
        return Cells(values)
    message = (
        f"{quoted(name)} is outside the years {FIRST_YEAR} to {LAST_YEAR} in {rows(far.sum())}, "
        f"first in row {far.argmax() + 1:,}, and was read as missing there. Such a date often "
        "stands for something that has not ended."
    )
    return Cells(values, notices=(Notice(code="far_dates", message=message, column=name),))


def as_hours(name: str, seconds: Floats, reason: str) -> Cells:
    notice = remark("duration", f"Read as lengths of time, in hours, {reason}.", name)
    return Cells(pd.Series(seconds / 3600), "hours", (notice,))


def times_of_day(seconds: Floats) -> Cells:
    codes, found = pd.factorize(seconds)
    texts = pa.array([*(layout.cell_text(timedelta(seconds=time)) for time in found), ""])
    return Cells(layout.text_cells(texts.take(codes % len(texts))))
