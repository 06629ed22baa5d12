import pytest

import epidash as ed
from epidash.project.examples import examples
from epidash.project.record import Project, example_project
from tests.pages.driver import App
from tests.support import input_frame, reference

CASES = reference("models")["coefficients"]


def own(frame, **question):
    spec = ed.ModelSpec(**question) if question else None
    return App("fit", Project(data=ed.Dataset(frame), question=spec))


def test_it_opens_on_an_answer():
    text = App("fit").text
    assert "3,142 of 3,154 rows in use" in text
    assert "2.008 (1.513 to 2.665)" in text


@pytest.mark.parametrize("name", [name for name, example in examples().items() if example.question])
def test_the_form_leaves_an_examples_question_alone_and_every_tab_answers(name):
    project = example_project(name)
    app = App("fit", project)
    for tab in ("Absolute figures", "Tests", "Model details", "History"):
        assert not app.open_tab("fit-tab", tab).test.error
    assert app.project.question == project.question


@pytest.mark.parametrize("name", CASES)
def test_the_form_can_state_every_option(name):
    spec = ed.ModelSpec(**CASES[name]["spec"])
    question = own(input_frame("cohort"), **dict(spec)).project.question
    assert question.replace(event=None) == spec


def test_a_follow_up_time_suggests_cox_and_survives_a_change_of_page():
    app = App("fit").set("Follow-up time", "years").go("data").go("fit")
    assert "Suggested: Cox regression" in app.text
    assert "1.936 (1.482 to 2.530)" in app.text
    assert "2.008 (1.513 to 2.665)" in app.set("Follow-up time", None).text


def test_a_covariate_can_become_the_exposure():
    app = App("fit").set("Exposure", "smoker")
    assert app.project.question.covariates == ("age", "systolic", "cholesterol", "bmi")


def test_it_asks_about_person_time_and_small_integers():
    app = own(input_frame("cohort"))
    assert "Choose the study design and the outcome" in app.text
    app.set("Outcome", "visits").set("Is there person-time?", "years").set("Exposure", "region")
    assert (app.project.question.family, app.project.question.categorical) == (
        "poisson",
        ("region",),
    )
    app.test.radio[0].set_value("Amounts")
    assert "per 1 unit" in app.run().text


def test_a_mistake_is_named_and_loses_nothing():
    app = App("fit", example_project("birth-weight"))
    before = app.widget("Adjust for").value
    assert "“Birth weight” determines" in app.set("Adjust for", [*before, "birth_weight"]).text
    assert len(app.project.history) == 1
    assert "2.402 (1.095 to 5.267)" in app.set("Adjust for", before).text


def test_history_compares_renames_restores_and_deletes():
    app = App("fit", example_project("birth-weight"))
    first = app.project.question
    app.set("Adjust for", ["race"])

    def in_history(label, value):
        app.open_tab("fit-tab", "History")
        [w for w in app.test.main if getattr(w, "label", "") == label][-1].set_value(value)
        app.open_tab("fit-tab", "History")

    assert "Model 1 against Model 2 Likelihood ratio" in app.open_tab("fit-tab", "History").text
    in_history("Saved model", "Model 1")
    in_history("Restore", True)
    assert app.project.question == first
    in_history("Saved model", "Model 2")
    in_history("New name", "Race only")
    in_history("Rename", True)
    assert [entry.name for entry in app.project.history] == ["Model 1", "Race only"]
    in_history("Delete", True)
    assert [entry.name for entry in app.project.history] == ["Model 1"]
