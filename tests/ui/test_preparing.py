"""Editing steps, several tables, and browsing the rows."""

import io

import pandas as pd
import pytest

import epidash as ed
from epidash.datasets.browsing import found_rows
from epidash.project import step_edits
from epidash.ui.data.step_forms import STEP_FORMS, title_of
from tests.datasets.steps.every_step import FOLLOW_UP, OTHER, ROWS, STEPS
from tests.datasets.steps.running import table
from tests.ui.driver import App

PROJECT = ed.with_table(ed.Project(data=ed.Dataset(ROWS)), OTHER, "other")


def preparing(project):
    return App(project=project).open_tab("data-tab", "Prepare")


def test_every_form_is_covered():
    assert list(map(title_of, STEPS)) == list(STEP_FORMS)


@pytest.mark.parametrize("step", STEPS, ids=title_of)
def test_a_step_that_is_opened_and_saved_stays_as_it_was(step):
    is_split = isinstance(step, ed.SplitAtExposure | ed.PersonTime)
    project = step_edits.with_step(PROJECT, FOLLOW_UP) if is_split else PROJECT
    project = step_edits.with_step(project, step)
    assert project.preparation.apply(project.source, project.others).digest == project.data.digest
    app = preparing(project)
    [button for button in app.test.button if button.label == "Edit"][-1].click()
    app.open_tab("data-tab", "Prepare").click("Save this step")
    assert "was changed" in app.text and app.project.preparation == project.preparation


def test_an_edit_can_be_undone():
    project = step_edits.with_step(PROJECT, ed.Filter(column="sex", values=["F"]))
    app = preparing(project).click("Edit").set("Values", ["M"]).click("Save this step")
    assert list(app.project.data.frame.id) == [2]
    assert list(app.click("Undo").project.data.frame.id) == [1, 3]


def test_sheets_become_tables_and_one_can_be_removed():
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        for name in ("North", "South"):
            table("id,n 1,2 2,5").to_excel(writer, sheet_name=name, index=False)
    app = App().upload("a.csv", b"id,x\n1,3\n2,8\n").add_table()
    app.test.file_uploader[1].upload("sites.xlsx", book.getvalue())
    app.run().set("Sheets of sites.xlsx", ["North", "South"]).click("Add these tables")
    assert list(app.project.tables) == ["a", "North", "South"]
    app.set("Table in use", "South").click("Remove this table")
    assert sorted(app.project.tables) == ["North", "a"]
    assert app.click("Undo").project.name_in_use == "South"
    assert len(app.test.session_state["autosave"].projects.listing()) == 1


def test_a_question_about_another_tables_newer_file_is_answered_on_the_spot():
    project = ed.Project(**ed.Preparation().replay(b"id,x\n1,3\n2,8\n", "a.csv")._asdict())
    source, _, preparation = ed.Preparation().replay(b"id,day\n1,2020-01-31\n", "b.csv")
    project = ed.with_table(project, source, preparation=preparation)
    project = step_edits.with_step(project, ed.Merge(table="b", on=["id"]))
    app = App("projects", project).open_tab("projects-tab", "Replace the data")
    app.set("Tables to replace", ["b"]).open_tab("projects-tab", "Replace the data")
    app.test.file_uploader[1].upload("b2.csv", b"id,day\n1,01/02/2020\n2,03/04/2020\n")
    app.open_tab("projects-tab", "Replace the data")
    app.widget("The day").click()
    app.open_tab("projects-tab", "Replace the data")
    assert list(app.project.data.frame.day.dt.month) == [2, 4]


def test_an_added_tables_question_is_answered_without_leaving_this_one():
    app = App().upload("a.csv", b"id,x\n1,3\n2,8\n").add_table()
    app.test.file_uploader[1].upload("b.csv", b"id,day\n1,01/02/2020\n2,03/04/2020\n")
    project = app.run().click("The month").project
    assert (project.name_in_use, list(project.table("b").frame.day.dt.month)) == ("a", [1, 3])


def test_searching_and_sorting_cover_every_row():
    data = ed.Dataset(ROWS)
    assert list(found_rows(data, "c50", "b", descending=True)) == [2, 1]
    assert list(found_rows(data, "", "a", descending=True)) == [2, 0, 1]
    assert list(found_rows(data, "2020-09", None)) == [2]
    assert (
        "1 row with “3154”"
        in App(project=numbered()).click("Browse all rows").set("Search", "3154").text
    )


def numbered():
    return step_edits.with_step(ed.example_project("heart-disease"), ed.NumberRows(into="row"))
