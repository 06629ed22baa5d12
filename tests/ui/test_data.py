import pytest

from epidash.datasets.read.questions import open_questions
from epidash.project.answers import choices
from epidash.project.record import example_project
from epidash.project.table_edits import with_table
from epidash.ui.data.step_forms import STEP_FORMS
from tests.support import INPUTS
from tests.ui.driver import App

REPEAT = "Repeat my steps on the next file"


def test_it_opens_on_the_heart_disease_example():
    assert "Heart disease (WCGS) is open, with 3,154 rows" in App().text


def test_an_example_comes_with_its_question():
    app = App().example("british-doctors")
    assert "1.43 (1.15 to 1.76)" in app.go("fit").text


def test_an_upload_starts_a_clean_project():
    app = App("fit").go("data").upload("mine.csv", (INPUTS / "02_outcome_codes.csv").read_bytes())
    assert "mine.csv is open, with 40 rows" in app.text
    assert (app.project.question, len(app.project.history)) == (None, 0)


def test_an_unreadable_upload_changes_nothing():
    app = App().upload("empty.csv", b"")
    assert app.test.error
    assert len(app.project.data.frame) == 3154


def messy():
    return App().upload("messy.csv", (INPUTS / "12_messy_import.csv").read_bytes())


def adding(app, kind):
    return app.open_tab("data-tab", "Prepare").set("New step", kind)


def test_questions_are_settled_with_one_click_each():
    app = messy()
    assert "Answer 2 questions" in app.text
    app.click("A code for missing").click("The limit itself")
    assert "Settle" not in app.text
    data = app.project.data
    assert (data.column("age").max(), data.column("crp µg")[1]) == (62, 0.5)


def test_a_choice_is_reported_and_can_be_overruled():
    app = messy().open_tab("data-tab", "How it was read")
    assert "Read “24,5” as 24.5" in app.text
    app.set("Column to read", "id").set("Type", "number").click("Read the column again")
    assert list(app.project.data.column("id")) == [7, 7, 7, 12, 13, 14]


def test_the_layout_can_be_changed_after_opening_or_after_a_refusal():
    app = App().upload("a.csv", b"a,b\nc,d\n1,2\n").open_tab("data-tab", "How it was read")
    assert list(app.set("Header", 2).click("Read again").project.data.frame) == ["c", "d"]
    app = App().upload("b.csv", b'a,b\n1,"x\n2,y\n3,z\n')
    assert "quotation mark on line 2" in app.text
    assert len(app.set("Quotation marks", False).click("Read again").project.data.frame) == 3


def test_on_a_later_visit_the_same_file_can_be_split_up_again():
    content = b"a,b\nc,d\n1,2\n"
    app = App(project=App().upload("a.csv", content).project)
    app.open_tab("data-tab", "How it was read").test.file_uploader[1].upload("b.csv", b"a,b\n1,2\n")
    assert (
        "does not hold the table that is open" in app.open_tab("data-tab", "How it was read").text
    )
    app.test.file_uploader[1].set_value(("a.csv", content, "text/csv"))
    app.open_tab("data-tab", "How it was read").set("Header", 2).click("Read again")
    assert list(app.project.data.frame) == ["c", "d"]


def test_a_doubtful_encoding_can_be_chosen_beside_its_warning():
    app = App().upload("a.csv", "town,n\nМосква,1\n".encode("cp1251"))
    assert "If that looks wrong" in app.text
    assert app.set("Encoding", "cp1251").click("Read again").project.data.frame.town[0] == "Москва"
    assert not app.test.warning


def test_pasted_cells():
    app = (
        App(first_screen=True)
        .click("Paste a table")
        .set("Pasted cells", "dose\till\n1,5\tyes\n2\tno\n")
    )
    assert list(app.click("Open the pasted table").project.data.column("dose")) == [1.5, 2]


def test_a_step_shows_its_effect_keeps_the_question_and_can_be_undone():
    app = adding(App(), "Filter rows")
    question = app.project.question
    app.set("Column", "smoker").set("Values", ["Yes"]).click("Add this step")
    assert "Keep rows where “Smoking” is “Yes”. 1,502 rows kept, 1,652 left out." in app.text
    assert app.project.question == question
    assert len(app.click("Remove").project.data.frame) == 3154


@pytest.mark.parametrize("kind", STEP_FORMS)
def test_an_untouched_form_adds_a_step_or_says_what_it_lacks(kind):
    project = with_table(example_project("oswego"), example_project("infertility").data)
    app = adding(App(project=project), kind).click("Add this step")
    assert len(app.project.preparation.steps) + len(app.test.error) == 1
    assert "is not valid" not in app.text


def test_steps_are_repeated_on_a_later_file_that_fits():
    app = adding(App().upload("week1.csv", b"age,ill\n30,Y\n50,N\n"), "Cut into bands")
    app.set("Cut points", "40").set("Name of the new column", "band").click("Add this step")
    app.set(REPEAT, True).upload("week2.csv", b"age,ill\n30,Y\n50,N\n40,Y\n")
    assert list(app.project.data.frame.band) == ["<40", "≥40", "≥40"]
    app.set(REPEAT, True).upload("other.csv", b"years,ill\n30,Y\n50,N\n")
    assert ("no column called “age”" in app.text, app.project.data.name) == (True, "week2.csv")
    assert app.set(REPEAT, False).project.data.name == "other.csv"


def test_a_question_that_needs_the_file_is_answered_on_any_page_and_after_a_reload():
    (path,) = INPUTS.rglob("two-members.xpt")
    app = App().upload(path.name, path.read_bytes())
    (question,) = open_questions(app.project.data)
    words = list(choices(app.project, question))
    later = App("explore", app.project).set("View", "Missing values")
    later.go("data").test.file_uploader[1].upload(path.name, path.read_bytes())
    for each in (app, later.run()):
        assert len(each.click(words[0]).project.data.frame) == 3
        assert not open_questions(each.project.data)
