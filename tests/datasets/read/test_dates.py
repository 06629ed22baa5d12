"""Dates, weeks and durations. Expected values are by construction or from the calendar."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.datasets.read.columns.period_labels import first_days
from tests.datasets.read.asking import FILES, answered, days, one_column, said, values


def test_one_odd_date_does_not_turn_the_others_round():
    data = answered(
        FILES / "one-odd-date.xlsx", "The day", "Read it the other way round", "Treat as missing"
    )
    assert list(data.column("Onset").dt.day) == [3, 4, 4, 5, 5, 6, 7, 7, 8, 13]
    assert set(data.column("Onset").dt.month) == {6}
    assert values(data.column("Admitted").dt.day) == [14, 15, 16, 17, 17, 18, 18, None, 19, 20]


def test_the_order_is_stated_with_its_evidence():
    data = answered(one_column("06/04/2024", "06/05/2024", "06/13/2024"))
    assert "“06/04/2024” as 4 June 2024: month first, because of “06/13/2024”" in said(data)


def test_the_decimal_mark_is_stated_with_its_evidence():
    data = answered("a;b\n1,250;0,5\n2,375;1\n")
    assert "“1,250” as 1.25: the decimal mark is a comma, because of “0,5” in “b”" in said(data)


def test_dates_that_a_spreadsheet_swapped():
    text = one_column("2024-10-06", "2024-11-06", "13/06/2024", "14/06/2024")
    assert values(answered(text, "Swap them back").column("x")) == days(
        *(f"2024-06-{day}" for day in (10, 11, 13, 14))
    )


def test_999_in_a_date_cell():
    onset = answered(FILES / "date-999.xlsx", "A code for missing").column("Onset")
    assert (onset.isna().sum(), set(onset.dropna().dt.year)) == (2, {2024})
    given = ed.read_table(FILES / "date-999.xlsx", columns={"Onset": {"missing": [999]}})
    assert given.column("Onset").equals(onset)


@pytest.mark.parametrize("odd", ["1900-04-08", "1927-05-18", "1970-01-01", "2099-12-31"])
def test_other_placeholders(odd):
    data = answered(one_column("2024-06-03", odd, "2024-06-05"), "A code for missing")
    assert values(data.column("x")) == days("2024-06-03", None, "2024-06-05")


def test_a_long_series_passes_through_placeholders():
    years = [f"{year}-01-01" for year in range(1890, 1980)]
    assert values(answered(one_column(*years)).column("x")) == days(*years)


def test_a_month_among_whole_dates_is_not_given_a_day():
    data = answered(one_column("2024-06-03", "2024-06", "2024-06-05"), "Treat as missing")
    assert values(data.column("x")) == days("2024-06-03", None, "2024-06-05")


@pytest.mark.parametrize(
    "written",
    [
        *("3 août 2024", "3 aout 2024", "sam. 3 août 2024", "3. August 2024", "3 augustus 2024"),
        *("3 de agosto de 2024", "03-ago-24", "3 sierpnia 2024", "Samstag, 3. Aug. 2024"),
    ],
)
def test_month_names(written):
    assert values(answered(one_column(written)).column("x")) == days("2024-08-03")


def test_month_names_that_start_alike():
    written = ("1er juin 2024", "1 juil. 2024", "1. Mrz 2024", "1 mei 2024", "1 MAG 2024")
    assert list(answered(one_column(*written)).column("x").dt.month) == [6, 7, 3, 5, 5]


def test_week_labels_under_a_week_name():
    weeks = answered(FILES / "week-labels.csv").column("year_week")
    assert list(weeks) == list(pd.date_range("2024-01-01", periods=12, freq="7D"))


@pytest.mark.parametrize(
    ("name", "cells", "chosen", "expected"),
    [
        ("x", ("2020-W45", "2020-W53"), (), ("2020-11-02", "2020-12-28")),
        ("x", ("2020w45", "2020 week 46"), (), ("2020-11-02", "2020-11-09")),
        ("KW", ("45/2020", "46/2020"), (), ("2020-11-02", "2020-11-09")),
        ("epiweek", (202301, 202302), (), ("2023-01-02", "2023-01-09")),
        ("mmwr_week", (202301, 202302), (), ("2023-01-01", "2023-01-08")),
        ("week", (201453, 201501), (), ("2014-12-28", "2015-01-04")),
        ("week", (201501, 201502), ("ISO weeks, from Monday",), ("2014-12-29", "2015-01-05")),
        ("x", ("2024-12", "2024-13"), ("ISO weeks, from Monday",), ("2024-03-18", "2024-03-25")),
        ("x", (202301, 202302), ("MMWR weeks, from Sunday",), ("2023-01-01", "2023-01-08")),
        ("x", (202301, 202302), ("Months",), ("2023-01-01", "2023-02-01")),
        ("month", (202301, 202302), (), ("2023-01-01", "2023-02-01")),
        ("x", ("2024-01", "2024-02"), (), ("2024-01-01", "2024-02-01")),
        ("x", ("janv. 2024", "févr. 2024"), (), ("2024-01-01", "2024-02-01")),
        ("week", ("2023-52", "2023-53"), ("Treat as missing",), ("2023-12-25", None)),
    ],
)
def test_weeks_and_months_are_dated_by_their_first_day(name, cells, chosen, expected):
    data = answered(one_column(*cells, name=name), *chosen)
    assert values(data.column(name)) == days(*expected)


def test_iso_weeks_equal_the_standard_library():
    mondays = [date(1999, 1, 4) + timedelta(weeks=n) for n in range(1600)]
    years, weeks, _ = np.array([monday.isocalendar() for monday in mondays]).T
    assert first_days("iso_week", years, weeks).astype("M8[D]").tolist() == mondays


def test_weeks_and_dates_stored_as_numbers():
    frame = pd.DataFrame({"week": [202301, 202302], "date": [20230115, 20230116]})
    data = answered(frame.to_parquet())
    assert values(data.column("week")) == days("2023-01-02", "2023-01-09")
    assert values(data.column("date")) == days("2023-01-15", "2023-01-16")


@pytest.mark.parametrize(
    ("name", "cells"),
    [("population", (200000, 201350)), ("id", (202401, 202402)), ("week", (1, 2))],
)
def test_these_are_numbers(name, cells):
    assert tuple(answered(one_column(*cells, name=name)).column(name)) == cells


def test_lengths_of_time_are_hours():
    data = answered(one_column("30:00:00", "1:30:00"))
    assert (values(data.column("x")), data.unit("x")) == ([30, 1.5], "hours")
    clock = one_column("06:00", "21:30")
    assert values(answered(clock).column("x")) == ["06:00", "21:30"]
    assert values(ed.read_table(clock.encode(), columns={"x": {"kind": "number"}}).frame.x) == [
        6,
        21.5,
    ]


def test_dates_are_found_after_a_run_of_words_or_blanks():
    days = [f"2021-03-{day:02}" for day in range(1, 29)]
    words = [f"pending {chr(97 + n)}" for n in range(21)]
    content = "\n".join(["id,seen", *(f"{n},{v}" for n, v in enumerate(words + days))]).encode()
    data = ed.read_table(content, columns={"seen": {"unreadable": "missing"}})
    assert data.frame.seen.max() == pd.Timestamp("2021-03-28")
    compact = "id,onset\n" + "".join(f"{n},{'' if n < 250 else 20210313}\n" for n in range(260))
    assert ed.read_table(compact.encode()).frame.onset.max() == pd.Timestamp("2021-03-13")


def test_a_warning_says_when_mixed_zones_move_a_day():
    winter = "2024-01-10T12:00:00+01:00"
    moved = answered(one_column(winter, "2024-07-01T00:30:00+02:00"))
    assert [notice.code for notice in moved.notices if notice.level == "warning"] == ["moved_days"]
    assert "another day" not in said(answered(one_column(winter, "2024-07-01T09:30:00+02:00")))
