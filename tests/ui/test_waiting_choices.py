"""Choices on Fit outlast a question about how one of their columns is read."""

import pytest

import epidash as ed
from tests.ui.driver import App


@pytest.fixture
def app():
    frame = ed.load_example("heart-disease").frame[["chd", "smoker", "age"]].head(600)
    frame["state"] = ["NY", "CA", "TX", "NY", "CA", "NA"] * 100
    frame["grade"] = [1, 2, 3, 1, 2, 3, 1, 2, 3, 999] * 60
    frame["follow_up"] = (1 + frame.index % 9) * (1 + 3 * (frame.chd == "No"))
    opened = App().upload("raw.csv", frame.to_csv(index=False).encode())
    return opened.go("fit").set("Study design", "cohort")


@pytest.mark.parametrize("leaves", [False, True])
def test_the_terms_are_kept_through_each_answer(app, leaves):
    app.set("Outcome", "chd").set("Exposure", "state").set("Adjust for", ["age", "grade"])
    for _ in range(2):
        if leaves:
            app = App("fit", app.project)
        app.click("A code for missing")
    asked = app.click("No, or I want to ignore it").project.question
    assert (asked.exposure, asked.covariates) == ("state", ("age", "grade"))
    assert asked.categorical == ("grade",) and "After adjusting for" in app.text


def test_they_are_kept_where_the_question_so_far_was_refused(app):
    app.set("Outcome", "chd").set("Follow-up time", "follow_up")
    assert "needs an exposure" in app.text
    app.set("Exposure", "state").click("A code for missing")
    assert app.project.question.exposure == "state" and "hazard ratio" in app.text


def test_the_outcome_is_kept(app):
    app.set("Outcome", "state").click("A code for missing")
    assert app.project.question.outcome == "state"


def test_a_choice_that_is_taken_back_stays_out(app):
    app.set("Outcome", "chd").set("Adjust for", ["age", "state"]).set("Adjust for", ["age"])
    assert App("fit", app.project).widget("Adjust for").value == ["age"]


def test_a_question_stated_elsewhere_overrules_them(app):
    app.set("Outcome", "chd").set("Adjust for", ["state"])
    project = app.project.replace(question=app.project.question.replace(covariates=["age"]))
    assert App("fit", project).widget("Adjust for").value == ["age"]
