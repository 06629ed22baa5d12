"""A survey's yearly file that is too large to open whole."""

import pytest

from epidash.datasets.read import limits
from tests.datasets.read.test_large_files import survey_year
from tests.ui.driver import App

COLUMNS = "Columns to read"


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 2**20)


def opened(folder):
    app = App().upload("2023.zip", survey_year(folder)[1])
    assert "Choose which of its 302 columns" in app.text
    assert (app.widget(COLUMNS).value, len(app.test.error)) == (["_LLCPWT"], 0)
    return app.set(COLUMNS, ["_LLCPWT", "Q7"]).click("Open these columns")


def test_the_columns_are_chosen_once_for_each_years_file(tmp_path):
    app = opened(tmp_path)
    assert app.project.data.frame.shape == (600, 2)
    app.set("Repeat my steps on the next file", True)
    assert app.upload("2024.zip", survey_year(tmp_path, 700)[1]).project.data.frame.shape == (
        700,
        2,
    )


def test_another_year_is_added_with_the_same_columns(tmp_path):
    app = opened(tmp_path).add_table()
    app.widget("Files to add").upload("2024.zip", survey_year(tmp_path, 700)[1])
    added = app.run().click("Open these columns").project.table("2024")
    assert (list(added.frame), len(added.frame)) == (["_LLCPWT", "Q7"], 700)
