"""A value means in an extract what it would mean in the same file if that were uploaded."""

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.datasets.sources.engine import SAMPLE_ROWS

# More than DuckDB or the page looks at.
EARLY = 15 * SAMPLE_ROWS
BAND = ed.Bin(column="x", cuts=[2], into="band")


def counts(path, recipe):
    found = ed.extract(path, recipe).frame
    return found.people.groupby(found.iloc[:, 0].astype(str)).sum().to_dict()


def written(folder, *lines, encoding="utf-8"):
    (folder / "rows.csv").write_text("\n".join(["x;y", *(f"{x};a" for x in lines)]), encoding)
    return folder / "rows.csv"


@pytest.mark.parametrize(
    "values",
    [
        ["1"] * EARLY + ["1.5"],
        ["7"] * EARLY + ["007"],
        ["250.1", "250.10", "250.11"],
        ["NA", "GB", "FR", "NULL"],
        ["1,5", "2,5", "NULL"],
        ["a"] * EARLY + ['"b;c"', "#d"],
    ],
    ids=["late fraction", "late zeros", "codes", "Namibia", "decimal commas", "late quotes"],
)
def test_a_column_of_text_is_typed_as_an_upload_is(tmp_path, values):
    path = written(tmp_path, *values)
    expected = ed.read_table(path).frame.x.astype(str).value_counts().to_dict()
    assert counts(path, ed.Extract(columns=["x"])) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1", "utf-16"])
def test_usual_encodings_are_read(tmp_path, encoding):
    path = written(tmp_path, "Côte", "Côte", "Hill", encoding=encoding)
    assert counts(path, ed.Extract(columns=["x"])) == {"Côte": 2, "Hill": 1}


@pytest.mark.parametrize("mark", [".", ","])
def test_text_is_banded_as_numbers(tmp_path, mark):
    path = written(tmp_path, *[f"1{mark}5"] * EARLY, f"2{mark}5", "NULL", ".", "", f"<0{mark}5")
    with pytest.raises(ed.InputError, match="<0"):
        ed.extract(path, ed.Extract(bands=[BAND]))
    recipe = ed.Extract(bands=[BAND], reading={"x": {"limits": "half"}})
    assert counts(path, recipe) == {"<2": EARLY + 1, "≥2": 1, "nan": 3}


def test_bands_keep_their_order_and_words_are_not_banded(tmp_path):
    path = written(tmp_path, -5, -1, -0.5, 1, 3, 12, 120)
    band = BAND.replace(cuts=[-3, 0, 2.5, 10, 100])
    expected = ed.Preparation(steps=[band]).apply(ed.read_table(path)).frame.band
    found = ed.extract(path, ed.Extract(bands=[band])).frame.band
    assert list(found.cat.categories) == list(expected.cat.categories)
    with pytest.raises(ed.InputError, match="“y” must hold plain numbers"):
        ed.extract(path, ed.Extract(bands=[BAND.replace(column="y")]))


def test_the_order_of_day_and_month_is_asked_for_a_condition(tmp_path):
    path = written(tmp_path, "01/02/2020", "01/03/2020")
    later = ed.Condition(column="x", test=">", values=["2020-02-15"])
    recipe = ed.Extract(columns=["y"], where=later)
    with pytest.raises(ed.InputError, match="Which comes first"):
        ed.extract(path, recipe)
    assert counts(path, recipe.replace(reading={"x": {"date_order": "dmy"}})) == {"a": 1}


@pytest.mark.parametrize("zone", ["Europe/London", "-03:30"])
def test_a_day_is_that_of_the_columns_own_time_zone(tmp_path, zone):
    times = pd.to_datetime(["2020-06-30 23:30", "2020-07-01 00:30"]).tz_localize(zone)
    pd.DataFrame({"at": times, "x": ["June", "July"]}).to_parquet(tmp_path / "rows.parquet")
    june = ed.Condition(column="at", test="<=", values=["2020-06-30"])
    assert counts(tmp_path, ed.Extract(columns=["x"], where=june)) == {"June": 1}


def test_sums_hide_no_row_that_a_model_would_leave_out_or_refuse(tmp_path):
    rows = pd.DataFrame({"ill": [1, np.nan, 1, 2, 0], "years": [np.nan, 5, 2, 3, -1], "x": "a"})
    rows.to_parquet(tmp_path / "rows.parquet")
    found = ed.extract(tmp_path, ed.Extract(columns=["x"], cases="ill", person_time="years")).frame
    assert found.dropna()[["ill", "years"]].to_numpy().tolist() == [[0, -1], [3, 5]]


def test_a_count_of_999_is_no_code(tmp_path):
    path = written(tmp_path, *["a"] * 999, "b", "c", "c")
    assert ed.extract(path, ed.Extract(columns=["x"])).column("people").max() == 999


def test_a_folders_backups_are_left_out_and_a_delta_table_is_refused(tmp_path):
    for part in ("year=2020", "_temporary/0", ".ipynb_checkpoints"):
        (tmp_path / part).mkdir(parents=True)
        pd.DataFrame({"x": ["a"]}).to_parquet(tmp_path / part / "rows.parquet")
    assert counts(tmp_path, ed.Extract(columns=["x", "year"])) == {"a": 1}
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(ed.InputError, match="Delta or Iceberg"):
        ed.extract(tmp_path, ed.Extract(columns=["x"]))
