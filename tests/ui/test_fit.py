import pytest

import epidash as ed
from epidash.project.examples import examples
from epidash.project.record import Project, example_project
from tests.models.cases import CASES, COHORT, rows_of
from tests.support import input_frame
from tests.ui.driver import App

# One case for each family, and one for each set of options.
VARIED = sorted(
    {
        *{case["spec"]["family"]: name for name, case in CASES.items()}.values(),
        *{frozenset(case["spec"]): name for name, case in CASES.items()}.values(),
    }
)


def own(frame, **question):
    spec = ed.ModelSpec(**question) if question else None
    return App("fit", Project(data=ed.Dataset(frame), question=spec))


def test_it_opens_on_an_answer():
    text = App("fit").text
    assert "3,142 of 3,154 rows in use" in text
    assert "2.01 (1.51 to 2.66)" in text


@pytest.mark.parametrize("name", [name for name, example in examples().items() if example.question])
def test_the_form_leaves_an_examples_question_alone_and_every_tab_answers(name):
    project = example_project(name)
    app = App("fit", project)
    for tab in [tab.label for tab in app.test.tabs]:
        assert not app.open_tab("fit-tab", tab).test.error
    assert app.project.question == project.question


@pytest.mark.parametrize("name", VARIED)
def test_the_form_can_state_every_option(name):
    spec = ed.ModelSpec(**CASES[name]["spec"])
    assert own(rows_of(CASES[name]), **dict(spec)).project.question == spec


def test_a_follow_up_time_suggests_cox_and_survives_a_change_of_page():
    app = App("fit").set("Follow-up time", "years").go("data").go("fit")
    assert "Suggested: Cox regression" in app.text
    assert "1.94 (1.48 to 2.53)" in app.text
    assert "2.01 (1.51 to 2.66)" in app.set("Follow-up time", None).text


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
    assert "2.40 (1.09 to 5.27)" in app.set("Adjust for", before).text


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


def test_the_history_leaves_out_models_on_the_way_to_a_question():
    def kept():
        return [(e.name, e.model.spec.predictors) for e in app.project.history]

    app = own(COHORT).set("Outcome", "ill").set("Exposure", "exposed").set("Adjust for", ["age"])
    assert kept() == [("Model 1", ("exposed", "age"))]
    app.click("Keep this model").set("Adjust for", ["age", "dose"]).set("Adjust for", ["dose"])
    app.go("confounding").go("fit").set("Adjust for", ["group"]).set("Adjust for", ["age"])
    assert kept() == [("Model 1", ("exposed", "age")), ("Model 2", ("exposed", "dose"))]
    assert len(app.set("Adjust for", []).project.history) == 3


def test_separation_offers_firth_in_one_click():
    app = own(input_frame("01"), family="logistic", outcome="ill", exposure="exposed")
    asked = app.project.question
    assert "odds ratio 37.9" in app.click("Use Firth logistic regression").text
    assert app.project.question == asked.replace(family="firth")


def test_a_boundary_offers_modified_poisson():
    app = App("fit").set("Model", "log_binomial")
    assert "maximum on the boundary" in app.text
    next(button for button in app.test.button if "modified Poisson" in button.label).click()
    assert "1.83 (1.42 to 2.36)" in app.run().text


def test_overdispersion_offers_the_negative_binomial():
    app = own(COHORT, family="poisson", outcome="spells", time="years", exposure="exposed")
    assert (
        app.click("Use negative binomial regression").project.question.family == "negative_binomial"
    )


def test_a_repeated_identifier_offers_gee():
    app = own(
        input_frame("10"), family="linear", outcome="pain", exposure="treated", covariates=["visit"]
    )
    app.click("They are visits or measurements of one person").set("Visit", "day").set(
        "Working correlation (GEE)", "ar1"
    )
    assert "−1.249" in app.text


def test_matched_sets_suggest_the_conditional_model():
    app = own(
        input_frame("07"),
        family="logistic",
        design="case_control",
        outcome="case",
        exposure="exposed",
    )
    assert "Are these matched sets?" in app.text and "95% CI" not in app.text
    assert "Suggested: Conditional logistic" in app.set("Matched sets", "set").text
    assert app.project.question.family == "conditional_logistic"
    assert app.set("Matched sets", None).project.question.family == "logistic"


def test_sets_with_one_case_each_are_asked_about_before_a_design_is_chosen():
    app = own(input_frame("07")).set("Outcome", "case").set("Exposure", "exposed")
    assert "Are these matched sets?" in app.text and "95% CI" not in app.text
    assert app.click("Yes, they are matched").project.question.family == "conditional_logistic"


def test_levels_are_ordered_by_their_words_or_by_the_user():
    app = own(input_frame("06")).set("Outcome", "severity").set("Exposure", "exposed")
    assert "odds ratio 4.02" in app.text
    assert "Pick every level" in app.set("Levels, lowest first", ["Severe"]).text
    app.set("Levels, lowest first", ["Severe", "Moderate", "Mild", "None"])
    assert "odds ratio 0.25" in app.text
    app.set("The outcome is", "nominal").set("Reference outcome", "Mild")
    assert "being “None” rather than “Mild”" in app.text


def test_the_two_scales_stand_side_by_side():
    text = (
        App("fit", example_project("british-doctors"))
        .open_tab("fit-tab", "Ratio or difference")
        .text
    )
    assert "1.43 (1.15 to 1.76) 0.5907 (0.3447 to 0.8367)" in text
    assert "A constant rate difference fits these data better" in text


@pytest.mark.parametrize(
    "question",
    [
        {"family": "poisson", "outcome": "answer", "event": "yes"},
        {
            "family": "risk_ratio",
            "outcome": "answer",
            "errors": "robust",
            "categorical": ["region"],
        },
        {"family": "ordinal", "outcome": "grade", "order": [4, 3, 2, 1, 0], "units": {"age": 1}},
        {"family": "multinomial", "outcome": "grade", "reference": {"grade": 3, "age": 40}},
        {"family": "cox", "outcome": "died", "time": "time", "periods": [1 / 3 + 1, 4]},
        {
            "family": "cox",
            "outcome": "died",
            "time": "time",
            "time_varying": ["age"],
            "time_knots": 7,
        },
        {"family": "poisson", "outcome": "visits", "time": "time", "entry": "entry"},
        {"family": "linear", "outcome": "level", "shapes": {"age": "log"}, "units": {"age": 10}},
    ],
)
def test_a_question_from_elsewhere_survives_the_form(question):
    rows = COHORT.assign(answer=COHORT.ill.map({0: "No", 1: "Yes"}))
    question = {"exposure": "exposed", "covariates": ["age"], **question}
    assert own(rows, **question).run().project.question == ed.ModelSpec(**question)
