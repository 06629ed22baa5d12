"""The quick ways through a file give what the full reading gives."""

import numpy as np
import pytest

import epidash as ed
from epidash.core import threads
from epidash.datasets.read.columns import shortcuts
from epidash.datasets.read.formats import text
from tests.datasets.read.asking import one_column

ODD = [
    *("NA", "", ".", "NaN", "inf", "-nan", "1.", "007", "00.5", "1.250", "1,250", "1e3", "1e400"),
    *("+5", "-0", "<5", " 3.5", "999", "unknown", "5%", "−3.5", "0x10", "1234567890123456"),
    *("2020-01-01", "2020-02-30 10:00:00", "2020-01-01 24:00:00", "1677-12-01 10:00:00"),
    *("2020-01-01T10+01", "2020-01-01 10:00", "1900-01-01 00:00:00"),
]


def outcome(file, **options):
    try:
        data = ed.read_table(file.encode(), **options)
    except ed.InputError as error:
        return str(error)
    return data.digest, data.notices, data.info


@pytest.mark.parametrize("odd", ODD)
def test_one_odd_cell_is_read_alike_with_and_without_shortcuts(odd, monkeypatch):
    random = np.random.default_rng(ODD.index(odd))
    amounts, seconds = random.normal(500, 200, 5_100), random.integers(0, 10**8, 5_100)
    columns = (
        amounts[:40].round(2).astype(str),
        amounts.round(3).astype(str),
        np.char.replace(amounts.round(3).astype(str), ".", ","),
        seconds.astype(str),
        (np.datetime64("2020-01-01T00:00:00") + seconds).astype(str),
    )
    files = [one_column(*cells, odd, *cells[:3]) for cells in columns]
    quick = list(map(outcome, files))
    for name in ("numbers", "times"):
        monkeypatch.setattr(shortcuts, name, lambda *_: None)
    assert quick == list(map(outcome, files))


def test_a_chosen_decimal_mark_holds_in_a_long_column():
    file = one_column("1,250", *(f"{number},5" for number in range(6_000)))
    assert ed.read_table(file.encode(), decimal=".").frame["x"][0] == 1250


@pytest.mark.parametrize(
    "odd", ['3,"two\nlines",c', '3,"x,y\n4,5,z",c', '3,"open,c', "3", "", "3,b,c"]
)
def test_threads_change_nothing(odd, monkeypatch):
    """The odd row meets the end of a block at every place."""
    files = [
        "n,p,q\n" + f"1,{'a' * n},b\n" + "2,a,b\n" * 40 + odd + "\n4,a,b" * 50 for n in range(16)
    ]
    serial = list(map(outcome, files))
    monkeypatch.setattr(text, "_BLOCK", 256)
    monkeypatch.setattr(threads, "_FEWEST_CELLS", 0)
    assert list(map(outcome, files)) == serial


def test_a_cell_that_spans_lines_may_stand_between_cells_with_separators():
    data = ed.read_table(b'a,b,c\nx,x,x\n"p,q","p\nq","p,q"\ny,y,y\n')
    assert data.frame["b"].tolist() == ["x", "p q", "y"]
