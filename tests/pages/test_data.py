from tests.pages.driver import App
from tests.support import INPUTS


def test_it_opens_on_the_heart_disease_example():
    assert "Heart disease (WCGS) is open, with 3,154 rows" in App().text


def test_an_example_comes_with_its_question():
    app = App().set("Or try an example", "british-doctors").click("Open this example")
    assert "1.426 (1.155 to 1.759)" in app.go("fit").text


def test_an_upload_replaces_the_data_and_keeps_the_history():
    app = App("fit").go("data").upload("mine.csv", (INPUTS / "02_outcome_codes.csv").read_bytes())
    assert "mine.csv is open, with 40 rows" in app.text
    assert (app.project.question, len(app.project.history)) == (None, 1)


def test_an_unreadable_upload_changes_nothing():
    app = App().upload("empty.csv", b"")
    assert app.test.error
    assert len(app.project.data.frame) == 3154
