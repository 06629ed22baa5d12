"""What Stata, SPSS, SAS and Parquet files and workbooks declare about their cells.

Epochs and formats are those of Stata's `help dates and times` and of the PSPP manual.
"""

import io
from decimal import Decimal
from importlib import resources

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import epidash as ed
from epidash.datasets.read.formats.declared_times import as_declared
from tests.datasets.read.asking import FILES, answered, days, said, values
from tests.support import codes

SPSS_EPOCH = pd.Timestamp(1582, 10, 14).to_pydatetime()


def written(tmp_path, suffix, frame, **declared):
    writer = getattr(pyreadstat, {"xpt": "write_xport"}.get(suffix, f"write_{suffix}"))
    writer(pd.DataFrame(frame), str(path := tmp_path / f"file.{suffix}"), **declared)
    return path


def parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


def test_stata_dates():
    first = answered(FILES / "stata-dates.dta").frame.iloc[0]
    assert set(first[["a", "b", "c", "visit", "d_old"]]) == {pd.Timestamp(2020, 3, 26)}
    assert set(first[["month", "week", "qtr"]]) == {pd.Timestamp(2020, 1, 1)}
    assert set(first[["admit", "seen"]]) == {pd.Timestamp(1960, 1, 1) + pd.Timedelta(1.9e12, "ms")}
    onset = answered(FILES / "stata-onset.dta").frame.iloc[0]
    assert list(onset) == days("2020-03-26", "1951-10-15")


def test_stata_weeks():
    weeks = answered(FILES / "stata-weeks.dta").column("date")
    assert list(weeks) == list(pd.date_range("2000-01-01", periods=52, freq="7D"))


@pytest.mark.parametrize(
    ("suffix", "declared", "number", "expected"),
    [
        ("dta", "%tw", -1, pd.Timestamp(1959, 12, 24)),
        ("dta", "%tm", -1, pd.Timestamp(1959, 12, 1)),
        ("dta", "%tq", 1, pd.Timestamp(1960, 4, 1)),
        ("dta", "%th", 1, pd.Timestamp(1960, 7, 1)),
        ("dta", "%-td", -1, pd.Timestamp(1959, 12, 31)),
        ("dta", "%ty", 2020, 2020),
        ("dta", "%tcHH:MM", 77_400_000, "21:30:00"),
        ("sav", "JDATE7", 12_495_427_200, pd.Timestamp(1978, 10, 1)),
        ("sav", "TIME5", 77_400, "21:30:00"),
        ("sav", "DTIME12", 5_400, 1.5),
        ("sav", "WKDAY3", 2, 2),
        ("xpt", "DTDATE9.", 86_400, pd.Timestamp(1960, 1, 2)),
        ("xpt", "YYQ6.", 22_000, pd.Timestamp(2020, 3, 26)),
        ("xpt", "TIME8.", 108_000, 30),
        ("xpt", "BEST12.", 22_000, 22_000),
    ],
)
def test_formats(suffix, declared, number, expected, tmp_path):
    frame = {"x": [float(number), None], "n": [1, 2]}
    path = written(tmp_path, suffix, frame, variable_format={"x": declared})
    assert values(answered(path).column("x")) == [expected, None]


def test_sas_dates():
    first = answered(FILES / "sas-dates.xpt").frame.iloc[0]
    assert set(first.drop("vDATETIME16")) == {pd.Timestamp(2020, 3, 26)}
    assert first.vDATETIME16 == pd.Timestamp(1960, 1, 1) + pd.Timedelta(22_000, "s")


def test_spss_dates_and_durations():
    first = answered(FILES / "spss-dates.sav").frame.iloc[0]
    assert {(m.to_pydatetime() - SPSS_EPOCH).total_seconds() for m in first} == {13_800_000_000}
    data = answered(FILES / "spss-duration.sav")
    assert (values(data.column("dur")), data.unit("dur")) == ([1, 30, 50], "hours")


def test_single_precision():
    from_stata = answered(FILES / "stata-float.dta").column("hba1c")
    assert values(from_stata)[:4] == [5.6, 5.7, 5.7, 6.4]
    content = parquet(x=pa.array([5.7, None, 123_456_792.0], pa.float32()))
    assert values(answered(content).column("x")) == [5.7, None, 123_456_792]


def test_parquet_types():
    data = answered(
        parquet(
            stay=pa.array([108_000, None], pa.duration("s")),
            dose=[Decimal("1.250"), Decimal("950.000")],
            icd=["250", "401"],
            seen=pa.array([0, 3600], pa.timestamp("s", "Europe/Berlin")),
        )
    )
    assert {name: values(column) for name, column in data.frame.items()} == {
        "stay": [30, None],
        "dose": [1.25, 950],
        "icd": ["250", "401"],
        "seen": days("1970-01-01 01:00", "1970-01-01 02:00"),
    }


@pytest.mark.parametrize(
    ("column", "options", "expected"),
    [
        ([1.0, 2.0], {"kind": "category", "missing": [2]}, ["1", None]),
        (["1", "2"], {"kind": "number", "missing": [2]}, [1, None]),
        ([44289.0, 999], {"kind": "date", "missing": [999]}, days("2021-04-03", None)),
        ([2020.0, 2021], {"kind": "date"}, days("2020-01-01", "2021-01-01")),
        (days("2021-04-03", "2021-04-04"), {"missing": ["2021-04-04"]}, days("2021-04-03", None)),
        (days("2021-04-03", None), {"kind": "category"}, ["2021-04-03", None]),
        ([True, False], {"missing": ["false"]}, ["true", None]),
    ],
)
def test_kind_and_missing_apply_to_typed_cells(column, options, expected):
    data = ed.read_table(parquet(x=column), columns={"x": options})
    assert values(data.column("x")) == expected


def test_a_member_of_a_transport_file_is_chosen():
    first = answered(FILES / "two-members.xpt", "DATASET")
    assert first.frame.to_dict("list") == {"SEQN": [1, 2, 3], "X": [0, 12.5, 30]}


def test_the_second_member(tmp_path):
    first, second = (
        written(tmp_path, "xpt", {name: [1.0, 2.0]}, table_name=name).read_bytes() for name in "AB"
    )
    assert answered(first + second[240:], "B").frame.to_dict("list") == {"B": [1, 2]}


def test_files_as_agencies_publish_them():
    assert answered(FILES / "nhanes-micro.xpt").label("LBDFERSI") == "Ferritin(µg/L)"
    assert values(answered(FILES / "brfss-like.zip").column("X")) == [0, 12.5, 30]


def test_the_chosen_encoding_reaches_a_package_file():
    greek = ed.read_table(FILES / "nhanes-micro.xpt", encoding="cp1253")
    assert (greek.label("LBDFERSI"), "encoding" in codes(greek)) == ("Ferritin(µg/L)", False)
    assert ed.read_table(FILES / "nhanes-micro.xpt", encoding="cp850").label("LBDFERSI")[9] == "Á"
    with pytest.raises(ed.InputError, match="Choose its encoding"):
        ed.read_table(FILES / "nhanes-micro.xpt", encoding="utf_8")


def test_an_odd_value_or_column_costs_only_itself():
    open_end, far = answered(FILES / "open-end.parquet"), answered(FILES / "spss-far-date.sav")
    assert values(open_end.column("end")) == days("2020-01-01", None)
    assert list(far.column("d").isna()) == [False, True, False]
    assert "“end” is outside the years 1678 to 2261 in 1 row" in said(open_end)
    nested = answered(FILES / "nested.parquet")
    assert (list(nested.frame), "“l” was left out" in said(nested)) == (["id"], True)
    assert list(answered(parquet(a=[1, 2], b=[b"\xff", b"\xfe"])).frame) == ["a"]


def test_formulas_without_results():
    assert "Formulas in 5 cells have no saved result" in said(answered(FILES / "uncached.xlsx"))


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_workbooks_saved_by_libreoffice(suffix):
    data = answered(FILES / f"libreoffice.{suffix}")
    found = {name: values(column) for name, column in data.frame.items()}
    assert [str(ill) in ("True", "1.0") for ill in found.pop("ill")] == [True, False, True, False]
    assert found == {
        "ward": ["A", "A", "A", "Zürich"],
        "age": [34, 51.5, 8, 60],
        "onset": days("2024-06-03", "2024-06-14", None, "2024-06-05 12:15"),
        "time": ["21:30:00", "06:00:00", None, "00:45:00"],
        "stay": [30, 1.5, None, 50],
        "share": [0.125, 0.5, None, 1],
        "double": [68, 103, 16, 120],
        "ratio": [17, None, None, 30],
        "code": ["007", "012", "7", "007"],
    }
    assert "an error in 2 cells, such as #DIV/0! in row 5" in said(data)
    assert "no_results" not in codes(data)
    assert "hides or filters out 1 row: 5." in said(data)


def test_leap_seconds_are_taken_off_stata_times_that_count_them():
    """Against the table in the time zone database."""
    listed = resources.files("tzdata").joinpath("zoneinfo", "leapseconds").read_text().splitlines()
    last_days = [" ".join(line.split()[1:4]) for line in listed if line.startswith("Leap")]
    after = pd.to_datetime(last_days, format="%Y %b %d") + pd.Timedelta(days=1)
    seconds = (after - pd.Timestamp("1960-01-01")).total_seconds().to_numpy()
    counted = 1000 * (seconds + np.arange(1, len(after) + 1))
    assert as_declared("t", counted, "Stata", "%tC").values.tolist() == list(after)
    before = as_declared("t", counted - 3000, "Stata", "%tC").values
    assert before.tolist() == list(after - pd.Timedelta(seconds=2))
    assert as_declared("t", 1000 * seconds, "Stata", "%tc").values.tolist() == list(after)
