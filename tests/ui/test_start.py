"""The first screen, and the next step that each page suggests."""

import pytest

from epidash.project.examples import example_file
from epidash.project.record import example_project
from epidash.project.store.projects import Projects
from epidash.ui.next_step import first_step, step_after
from epidash.ui.start.jobs import JOBS
from tests.ui.driver import App
from tests.ui.test_projects import Tab

WELCOME = "From your data to an answer you can send"


def press(app, key):
    app.test.button(key).click()
    return app.run()


def own_file(job):
    app = press(App(first_screen=True), f"own-{job}")
    assert JOBS[job].needs in app.text
    return app.upload("mine.csv", example_file(JOBS[job].example).read_bytes())


def test_the_first_screen_has_no_rows_and_saves_nothing():
    app = App(first_screen=True)
    assert WELCOME in app.text and "Heart disease" not in app.text
    assert not app.test.dataframe
    assert app.test.session_state["autosave"].projects.listing() == []


@pytest.mark.parametrize(
    ("job", "answer"),
    [
        ("effect", "2.01 (1.51 to 2.66)"),
        ("survey", "11.2%"),
        ("cohort", "Levamisole + 5-FU"),
        ("rates", "per 1,000"),
        ("source", "vanilla ice cream (risk ratio 5.57"),
        ("situation", "3 December 1861"),
        ("trends", "Cases by week"),
        ("responses", "of 763 people infected"),
    ],
)
def test_each_job_opens_a_worked_example(job, answer):
    app = press(App(first_screen=True), f"example-{job}")
    assert answer in app.text
    assert "is open, with" not in app.text and not app.test.error


@pytest.mark.parametrize(("job", "text"), [("source", "Choose an outcome"), ("trends", " by week")])
def test_an_own_file_leads_to_the_jobs_page(job, text):
    app = own_file(job)
    assert app.project.data.name == "mine.csv" and text in app.text
    assert first_step(app.project).page == JOBS[job].page


def test_a_survey_is_described_before_it_is_analysed():
    app = own_file("survey").click("Yes, this is a weighted survey").click("Explore the data")
    assert app.test.session_state["explore-view"] == "Population"


def test_a_refused_file_or_a_change_of_mind_keeps_the_first_screen():
    app = press(App(first_screen=True), "own-rates").upload("empty.csv", b"")
    assert app.test.error and JOBS["rates"].needs in app.text
    app.click("Back").click("Paste a table").click("Cancel")
    assert WELCOME in app.text
    assert "a.csv is open" in app.upload("a.csv", b"x,y\n1,2\n3,4\n").text


def test_saved_work_is_one_click_away():
    earlier = App().example("british-doctors").click("Pin to briefing")
    earlier.go("data").example("seat-belts")
    app = earlier.go("data").click("Other ways to start")
    assert "Carry on with" in app.text
    assert "1.43 (1.15 to 1.76)" in app.click("British doctors").text


def saved_names(app):
    return [saved.name for saved in app.test.session_state["autosave"].projects.listing()]


def test_an_example_is_saved_only_once_it_is_changed(tmp_path):
    app = (
        Tab(tmp_path)
        .example("oswego")
        .go("explore")
        .set("View", "Table 1")
        .go("trends")
        .go("briefing")
    )
    app.go("data").example("heart-disease").go("confounding")
    assert saved_names(app) == []
    app.set("Smallest change that matters (%)", 20).go("data").example("heart-disease")
    assert saved_names(app) == ["Heart disease (WCGS)"]
    assert Tab(tmp_path).go("confounding").widget("Smallest change that matters (%)").value == 20


def test_the_first_screen_loads_no_project_until_a_page_needs_it(tmp_path, monkeypatch):
    Tab(tmp_path).upload("mine.csv", b"x,y\n1,2\n3,4\n")
    with monkeypatch.context() as patched:
        patched.delattr(Projects, "load")
        app = Tab(tmp_path, start="1").click("Paste a table").click("Cancel")
        assert app.widget("mine.csv")
    assert app.go("explore").project.data.name == "mine.csv"
    assert saved_names(app) == ["mine.csv"]


def test_the_steps_lead_from_the_data_to_the_briefing():
    project, path = App("fit").project, ["explore"]
    while path[-1] != "projects":
        path.append(step_after(path[-1], project).page)
    assert path[1:-1] == ["fit", "confounding", "interaction", "diagnostics", "briefing"]


def test_the_step_follows_the_project():
    assert step_after("fit", example_project("seat-belts")) is None
    assert step_after("explore", example_project("seat-belts")).page == "trends"
    unadjusted = App("fit", example_project("oswego")).project
    assert step_after("fit", unadjusted).page == "diagnostics"


def test_the_briefing_is_about_the_scenarios_that_led_to_it():
    app = App("simulate").click("Next: brief on these scenarios")
    assert app.widget("Page one is about").value == "scenarios"


@pytest.mark.parametrize("page", ["confounding", "interaction"])
def test_a_page_that_needs_an_exposure_leads_to_where_it_is_chosen(page):
    project = example_project("oswego")
    app = App(page, project.replace(question=project.question.replace(exposure=None)))
    assert app.click("Choose an exposure").widget("Exposure")
