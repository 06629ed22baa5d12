"""The question is the only truth: no setting changes unless the user changes it."""

import io
from datetime import date

import pytest

import epidash as ed
from epidash.present import numbers
from epidash.project.briefing import briefing_html
from epidash.project.step_edits import with_step
from tests.datasets.describe.files import opened
from tests.ui.awkward import QUESTIONS, study
from tests.ui.driver import App, unescaped
from tests.ui.touring import MODES, MOVES, Tour

SMOKING = {
    "family": "risk_ratio",
    "design": "cohort",
    "outcome": "chd",
    "exposure": "smoking",
    "covariates": ["age", "sex", "ses"],
}
LATE = {
    "family": "cox",
    "design": "cohort",
    "outcome": "died",
    "entry": "age_in",
    "time": "age_out",
    "exposure": "dust",
    "covariates": ["sex"],
}


def saved(project):
    return ed.read_project(io.BytesIO(ed.project_file(project)))


def reloaded(app, page):
    return App(page, saved(app.project))


def test_a_change_of_model_keeps_the_entry_time():
    app = App("fit", opened("late-entry.csv", **LATE))
    assert "1.79" in app.text and "entry at age in" in app.text
    assert "3.31, 95% CI 2.81 to 3.90" in app.set("Model", "poisson").text
    assert app.set("Model", "cox").project.question == ed.ModelSpec(**LATE)


def test_what_a_model_cannot_honour_is_refused_with_a_button():
    app = App("fit", opened("late-entry.csv", **LATE | {"covariates": [], "strata": "sex"}))
    app.set("Model", "poisson")
    assert "no use for the strata" in app.text and "95% CI" not in app.text
    assert "no use for the strata" in app.go("confounding").text
    assert app.go("fit").set("Model", "cox").project.question.strata == "sex"
    app.set("Model", "poisson").click("Remove the strata")
    assert "rate ratio" in app.text and app.project.question.entry == "age_in"


def test_the_leading_comparison_is_chosen_once():
    fuller = {"covariates": ["age", "sex", "ses", "bmi"], "shapes": {"age": "spline"}}
    app = App("fit", opened("cohort.csv", **SMOKING | fuller))
    assert "for Current against" in app.text
    assert "for Former against" in app.set("Lead with", "Former").text
    assert "for Former against" in briefing_html(app.project)
    assert "(Former vs Never)" in app.go("confounding").text
    assert "for Current vs Never, from 2.92 to 2.00" in app.text
    assert "for Current against" in app.set("Comparison", 1).go("fit").text
    assert len(app.project.history) == 1


def test_the_horizon_is_chosen_once():
    app = App("fit", ed.example_project("colon-cancer")).open_tab("fit-tab", "Absolute figures")
    (box,) = (box for box in app.test.number_input if box.label.startswith("Risk by this time"))
    box.set_value(3.0)
    app.open_tab("fit-tab", "Absolute figures")
    risks = ed.standardise(ed.fit(app.project.data, app.project.question.as_fitted), 3).outcomes
    for page in ("fit", "briefing"):
        text = reloaded(app, page).text
        assert "by 3 years" in text and f"{numbers.brief(100 * risks.estimate[0])}%" in text


def test_a_mediator_that_is_marked_back_returns_as_it_was():
    curved = SMOKING | {"shapes": {"age": "spline"}, "interactions": [("age", "sex")]}
    app = App("confounding", opened("cohort.csv", **curved)).set("age", "mediator")
    app = reloaded(app.go("fit"), "confounding").set("age", "confounder")
    assert app.project.question == ed.ModelSpec(**curved)


def test_fit_says_when_a_marked_mediator_is_taken_back():
    app = App("confounding", opened("cohort.csv", **SMOKING)).set("ses", "mediator").go("fit")
    assert "You marked “ses” as a mediator" in app.set("Adjust for", ["age", "ses"]).text
    assert app.click("Leave it out").project.question.covariates == ("age",)


def test_an_interaction_that_is_added_and_removed_leaves_nothing():
    app = App("interaction", opened("cohort.csv", **SMOKING))
    for modifier in ("region", "sex"):
        app.set("Does the effect differ by", modifier).click(f"Add the interaction with {modifier}")
        app.click(f"Remove the interaction with {modifier}")
        assert app.project.question == ed.ModelSpec(**SMOKING)


def test_a_selected_model_survives_a_reload():
    columns = ["age", "sbp", "chol", "smoker", "region", "noise1", "noise2", "sex"]
    question = {"family": "logistic", "design": "cohort", "outcome": "stroke"}
    app = App("build", opened("selection.csv", covariates=columns, **question))
    kept = app.set("Selection", "backward").click("Use this model").project.question
    assert len(kept.covariates) < 8
    assert reloaded(app, "build").widget("Use this model").disabled
    app = App("build", opened("selection.csv", exposure="age", covariates=columns[1:], **question))
    app.set("Always keep", ["noise1"]).click("Use this model")
    assert reloaded(app, "build").widget("Always keep").value == ["noise1"]


def test_switches_keep_their_entries():
    app = App("simulate").set("Days in hospital", 12.0).set("Follow hospital beds", False)
    assert app.project.scenarios.plan.baseline.hospital is None
    app = reloaded(app, "simulate").set("Follow hospital beds", True)
    assert app.project.scenarios.plan.baseline.hospital.stay == 12
    app = App("trends", ed.example_project("seat-belts")).set("Intervention date", date(1982, 5, 1))
    before = app.set("The slope may change too", True).project.trend
    assert app.set("Something changed on a date", False).project.trend.intervention is None
    assert reloaded(app, "trends").set("Something changed on a date", True).project.trend == before


def test_history_tells_models_apart_and_never_reuses_a_name():
    app = App("fit", opened("cohort.csv", **SMOKING))
    for label, value in [("Compared with", "Current"), ("Event", "0"), ("age", "spline")]:
        app.set(label, value).click("Keep this model")
    assert len({entry.model.description for entry in app.project.history}) == 4
    assert "Model 4 (current)" in app.open_tab("fit-tab", "History").text
    project = app.project.without_model("Model 4")
    project = project.with_model(ed.fit(project.data, project.question))
    assert project.history[-1].name == "Model 5"


def test_deleting_can_be_undone():
    project = ed.Project(data=ed.load_example("birth-weight"))
    app = App(project=ed.example_project("birth-weight")).go("fit").click("Pin to briefing")
    pins = app.project.briefing.pins
    assert not app.click("Unpin").project.briefing.pins
    assert app.go("confounding").click("Undo").project.briefing.pins == pins
    app = App(project=with_step(project, ed.Filter(column="age", test=">", values=[20])))
    rows = len(app.project.data.frame)
    app.open_tab("data-tab", "Prepare").widget("Remove").click()
    assert len(app.open_tab("data-tab", "Prepare").project.data.frame) == 189
    assert len(app.click("Undo").project.data.frame) == rows


def test_another_studys_pin_stays_out_until_it_is_let_in():
    first = App("fit", ed.example_project("whickham")).click("Pin to briefing").project
    (pin,) = first.briefing.pins
    mixed = first.briefing.replace(pins=(pin.model_copy(update={"is_own": False}),))
    app = App("briefing", ed.Project(data=ed.load_example("oswego"), briefing=mixed))
    assert "Left out: 1 pinned result" in app.text and pin.heading not in briefing_html(app.project)
    app.open_tab("briefing-tab", "Pinned").widget("Include it").click()
    assert pin.heading in briefing_html(app.open_tab("briefing-tab", "Pinned").project)


# The fields of the question that each of Fit's controls may change, besides none at all.
TERMS = (
    "exposure covariates interactions reference units shapes knots lead categorical time_varying"
)
OWN_FIELDS = {
    "Study design": "design",
    "Outcome": f"outcome competing event event_is_good order trials time family {TERMS}",
    "The outcome is": "competing event event_is_good order trials family",
    "Event": "event event_is_good competing",
    "The event is a good thing": "event_is_good",
    "Follow-up time": f"time family competing {TERMS}",
    "Is there person-time?": f"time family {TERMS}",
    "Out of": f"trials family event event_is_good order {TERMS}",
    "Levels, lowest first": "order family event event_is_good trials",
    "Matched sets": "strata family",
    "Exposure": TERMS,
    "Adjust for": TERMS,
    "Weight on": TERMS,
    "Propensity weights for": "propensity",
    "Competing events": "competing",
    "Also impute from": "imputation",
    "Imputations": "imputation",
    "Iterations": "imputation",
    "Seed": "imputation",
    "Model": "family",
    "Entry time": "entry",
    "Strata": "strata",
    "Cluster": "cluster correlation visit",
    "Compared with": "reference lead",
    "Count of people": "frequency",
    "Standard errors": "errors",
    "Confidence level": "confidence",
    "Interactions": "interactions",
}


def controls(app):
    nodes = (node for node in app.test.main if node.type in MOVES and node.type != "button")
    return {node.key or node.label: node for node in nodes}


def values(app):
    """By label, since a box may move once it is set. A name is not saved until it is given."""
    found = [(unescaped(node.label), shown(node)) for node in controls(app).values()]
    return sorted((pair for pair in found if pair[0] != "New name"), key=lambda pair: pair[0])


def shown(node):
    """What a user sees. An empty box and its option for nothing look alike."""
    if node.type == "text_input":
        return node.value.strip()
    if isinstance(node.value, float):
        return f"{node.value:.10g}"
    return None if node.value == "\0" else node.value


def stated(project):
    return project.question, project.trend, project.scenarios, project.roles


PAGES = ["explore", "fit", "confounding", "interaction", "build", "trends", "simulate"]


@pytest.mark.parametrize(
    ("page", "seed"),
    [
        pytest.param(page, seed, marks=[pytest.mark.validation] * (seed > 2))
        for seed, page in enumerate([*PAGES, "fit"] * 6)
    ],
)
def test_a_random_walk_with_reloads(page, seed):
    walk(page, ["cox", "logistic", "poisson", "spline", "gee"][seed % 5], seed)


@pytest.mark.parametrize("name", ["imputed", "weighted", "competing"])
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.validation) for seed in (1, 2, 3))]
)
def test_a_random_walk_keeps_imputation_weights_and_competing_events(name, seed):
    walk("fit", name, f"{name} {seed}")


def walk(page, name, seed):
    tour = Tour(opened(study(), **dict(QUESTIONS[name])), seed)
    if page in MODES:
        tour.test.session_state[MODES[page][0]] = tour.random.choice(MODES[page][1])
    tour.go(page)
    for _ in range(12):
        widget = tour.random.choice([w for w in controls(tour).values() if not w.disabled])
        before, label, was_whole = tour.project.question, widget.label, is_whole(tour)
        value = MOVES[widget.type](widget, tour.random)
        tour.trail.append(f"{label}={value!r}")
        widget.set_value(value)
        tour.run()
        if page == "fit" and was_whole and label in OWN_FIELDS:
            changed = {
                field for field, now in tour.project.question if now != getattr(before, field)
            }
            assert changed <= set(OWN_FIELDS[label].split()), tour.trail
        if page in ("explore", "build", "trends", "simulate"):
            # Attack rates can say which level of a column is the unexposed one.
            assert tour.project.question.without("reference") == before.without("reference")
        again = reloaded(tour, page)
        assert stated(again.project) == stated(tour.project), tour.trail
        if is_whole(tour):
            assert values(again) == values(tour), tour.trail
        if page == "fit":
            assert_shows_the_apis_number(again)
    tour.verdict()


def is_whole(app):
    """Whether the form could be taken. A half-made or refused entry is not saved."""
    prompts = ("Choose the study", "Choose the column", "Pick every")
    return not app.test.error and not any(prompt in app.text for prompt in prompts)


def assert_shows_the_apis_number(app):
    try:
        model = ed.fit(app.project.data, app.project.question)
    except ed.InputError:
        assert "95% CI" not in app.text
        return
    effects = model.exposure_effects.estimate.dropna()
    if len(effects) == 1 and model.measure.is_ratio and "Crude " in app.text:
        assert numbers.ratio(effects.iloc[0]) in app.text


def awaiting_an_answer():
    rows = (
        f"{i % 3 == 0:d},{i % 2},{999 if i % 17 == 0 else 20 + i * 7 % 50},{i * 13 % 41 / 3:.1f}"
        for i in range(200)
    )
    app = App().upload("a.csv", "\n".join(["ill,smoker,age,dose", *rows]).encode()).go("fit")
    app.set("Outcome", "ill").set("Exposure", "smoker").set("Adjust for", ["dose", "age"])
    assert "a code for missing?" in app.text
    return app


def test_choices_wait_for_the_answer_about_one_of_their_columns():
    app = awaiting_an_answer().go("data").go("fit")
    assert app.widget("Adjust for").value == ["dose", "age"] and "odds ratio" not in app.text
    assert app.click("A code for missing").project.question.covariates == ("dose", "age")


def test_a_waiting_choice_can_be_dropped():
    app = awaiting_an_answer().set("Adjust for", []).go("data").go("fit")
    assert app.project.question.covariates == () and "odds ratio" in app.text
