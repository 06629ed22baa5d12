"""Stata, SPSS and SAS files that are read in pieces, or only in some of their columns."""

import gzip
import io
import shutil
import struct
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import epidash as ed
from epidash.datasets.read import limits
from epidash.project.archive import project_file, read_project
from epidash.project.data_edits import require_same_file
from epidash.project.record import Project
from epidash.project.replacement import with_new_data
from tests.datasets.read.asking import said
from tests.datasets.read.swelling import zipped

WRITERS = {
    "rows.dta": pyreadstat.write_dta,
    "rows.sav": partial(pyreadstat.write_sav, row_compress=True),
    "rows.zsav": partial(pyreadstat.write_sav, compress=True),
    "rows.xpt": pyreadstat.write_xport,
}


def survey_year(folder, rows=600, **changes):
    """Zipped as BRFSS is, with a space after the member's name. Unzipped it is over 1 MB."""
    random = np.random.default_rng(rows)
    answers = {f"Q{number}": random.integers(1, 3, rows) for number in range(300)}
    frame = pd.DataFrame({"_LLCPWT": random.uniform(1, 9, rows), "CITY": "Bogot~", **answers})
    frame = frame.rename(columns=changes)
    labels = {"Q7": "EVER TOLD", "Q8": "DON^T KNOW"}
    pyreadstat.write_xport(frame, folder / "year", column_labels=labels, file_format_version=5)
    content = (
        (folder / "year").read_bytes().replace(b"Bogot~", b"Bogot\xe1").replace(b"N^T", b"N\x92T")
    )
    return frame, zipped({"LLCP.XPT ": content})


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 2**20)


def test_a_file_too_large_to_open_whole_opens_in_chosen_columns(tmp_path, small_limit):
    frame, content = survey_year(tmp_path)
    with pytest.raises(ed.InputError, match=r"over 1 MB once unzipped.*only_columns"):
        ed.read_table(content)
    labels = ed.list_columns(content)
    assert list(labels) == list(frame)
    assert (labels["Q6"], labels["Q7"], labels["Q8"]) == ("", "EVER TOLD", "DON’T KNOW")
    data = ed.read_table(content, only_columns=["Q8", "CITY", "_LLCPWT"])
    assert list(data.frame) == ["_LLCPWT", "CITY", "Q8"]
    assert data.frame["Q8"].tolist() == frame["Q8"].tolist()
    assert data.frame["_LLCPWT"].tolist() == frame["_LLCPWT"].tolist()
    assert (set(data.frame["CITY"]), data.label("Q8")) == ({"Bogotá"}, "DON’T KNOW")


def test_a_saved_project_reads_the_same_columns_of_the_next_file(tmp_path, small_limit):
    preparation = ed.Preparation(reading=ed.ReadOptions(only_columns=["Q1", "Q2", "Q3"]))
    project = Project(**preparation.replay(survey_year(tmp_path)[1])._asdict())
    project = read_project(io.BytesIO(project_file(project)))
    frame, newer = survey_year(tmp_path, 700, Q3="Q3B")
    data = with_new_data(project, newer).project.data
    assert data.frame.to_dict("list") == frame[["Q1", "Q2"]].to_dict("list")
    assert "“Q3”, which this file lacks" in said(data)


def test_even_chosen_columns_have_a_limit(tmp_path, monkeypatch):
    survey_year(tmp_path)
    monkeypatch.setattr(limits, "MOST_PACKAGE_BYTES", 2**20)
    with pytest.raises(ed.InputError, match="over 1 MB once unzipped"):
        ed.read_table(gzip.compress((tmp_path / "year").read_bytes()), only_columns=["Q1"])


def test_columns_can_be_chosen_in_a_text_file_too():
    content = b"a,b,c\n1,2,3\n4,5,6\n"
    assert ed.list_columns(content) == {"a": "", "b": "", "c": ""}
    assert ed.read_table(content, only_columns=["c"]).frame.to_dict("list") == {"c": [3, 6]}
    with pytest.raises(ed.InputError, match="none of the columns that were chosen"):
        ed.read_table(content, only_columns=["C"])


# A piece of these files is 5,001 rows.
@pytest.mark.parametrize(
    ("name", "rows"),
    [*((name, 10_500) for name in WRITERS), ("rows.xpt", 10_002), ("uncounted", 10_002)],
)
def test_a_file_read_in_pieces_is_whole(name, rows, tmp_path):
    numbers = np.arange(rows)
    frame = pd.DataFrame(
        {f"n{n}": np.where(numbers % 7, numbers + n / 8, np.nan) for n in range(49)}
    )
    frame["g"] = np.where(numbers % 3, "a", "b")
    WRITERS.get(name, WRITERS["rows.sav"])(frame, tmp_path / name)
    content = (tmp_path / name).read_bytes()
    if name == "uncounted":
        content = content[:80] + struct.pack("<i", -1) + content[84:]
    read = ed.read_table(content, name=name).frame
    pd.testing.assert_frame_equal(read.astype({"g": object}), frame)


def test_labelled_codes_are_stored_small_and_stay_exact(tmp_path):
    rows = np.arange(130_000)
    frame = pd.DataFrame(
        {"days": rows % 2_049, "late": np.where(rows < 129_000, rows % 9, 2_049.1)}
    )
    labels = {name: {0: "At once"} for name in frame}
    pyreadstat.write_sav(frame, tmp_path / "rows.sav", variable_value_labels=labels)
    project = Project(**ed.Preparation().replay(tmp_path / "rows.sav")._asdict())
    assert project.source.frame.dtypes.tolist() == [np.float16, float]
    saved = read_project(io.BytesIO(project_file(project)))
    pd.testing.assert_frame_equal(saved.preparation.apply(saved.source).frame, frame.astype(float))
    stored_wide = ed.Dataset(frame.astype(float), info=project.source.info)
    require_same_file(project.replace(source=stored_wide), tmp_path / "rows.sav", "rows.sav")


def test_a_full_disk_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000))
    with pytest.raises(ed.InputError, match="not enough free disk space"):
        ed.list_columns(survey_year(tmp_path, 5)[1])
