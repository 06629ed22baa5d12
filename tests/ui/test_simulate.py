import json

import altair as alt
import pandas as pd
import pytest

from epidash.datasets.dataset import Dataset
from epidash.project.examples import load_example
from epidash.project.record import Project, example_project
from epidash.project.scenarios import ScenarioSet
from tests.ui.driver import App

SCENARIO_TABS = ("Comparison", "One scenario", "Chance of dying out", "Model", "Use as data")


def fitting(project):
    return App("simulate", project).set("Part", "Fit to data")


def check_charts(app):
    for element in app.test.get("vega_lite_chart"):
        alt.Root.validate(json.loads(element.proto.spec))


def test_it_opens_on_a_comparison_that_follows_its_sliders():
    app = App("simulate")
    # The final-size equation gives 79.7% at R0 2, and 94.0% at R0 3.
    assert "about 79,700 of 100,000" in app.text
    assert "“Distancing” rebounds after lifting on day 81" in app.text
    assert app.project.scenarios == ScenarioSet()
    assert "about 94,000 of 100,000" in app.set("R0", 3.0).set("First cases", 1.0).text
    assert " will " not in app.text
    app.go("data").go("simulate").set("Enter", "Beta and gamma")
    assert app.widget("Beta: infectious contacts a day").value == pytest.approx(0.6)


@pytest.mark.parametrize("tab", SCENARIO_TABS)
def test_every_tab_answers(tab):
    app = (
        App("simulate").set("Population", 400).set("Latent days", 2.0).open_tab("scenario-tab", tab)
    )
    assert not app.test.error
    assert app.test.get("vega_lite_chart") or tab == "Use as data"
    check_charts(app)


def test_options_are_edited_added_and_removed_without_losing_an_edit():
    app = (
        App("simulate")
        .set("Name", "*Closure*")
        .set("Contacts cut by", 55.0)
        .click("Faster isolation")
    )
    first = app.project.scenarios.plan.options[0]
    assert (first.name, first.interventions[0].reduction) == ("*Closure*", 0.55)
    assert "isolation cuts the time spent infectious by 30% from day 25" in app.text
    app.click("Remove").click("New").click("Vaccination")
    options = app.project.scenarios.plan.options
    assert [[m.kind for m in options[k].interventions] for k in (0, 3)] == [
        ["isolation"],
        ["vaccination"],
    ]
    for _ in options:
        app.click("Delete")
    assert app.project.scenarios.plan.options == ()
    assert app.click("New").project.scenarios.plan.options[0].name == "Option 1"


def test_a_mistake_is_named_and_can_be_put_right():
    app = App("simulate").set("Population", 5)
    assert "more first cases (10) than people (5)" in app.text
    assert "ends on day 3" in app.set("Population", 500).set("Until day", 3).text
    assert "of 500 people" in app.set("Until day", 30).text


def test_a_run_becomes_the_data_and_the_study_comes_back():
    app = App("simulate")
    before = app.project
    app.open_tab("scenario-tab", "Use as data")
    app.widget("Use as the current data").set_value(True)
    app.open_tab("scenario-tab", "Use as data")
    assert "Simulated data" in app.text
    assert "about 2.00 others" in app.set("Part", "Fit to data").text
    assert not app.go("fit").test.error
    app.go("simulate").click(r"Restore Heart disease \(WCGS\)")
    assert (app.project.data, app.project.question) == (before.data, before.question)


def test_the_boarding_school_fit_becomes_the_baseline():
    app = fitting(None).click("Boarding-school influenza")
    assert "about 3.19 others" in app.text and "also assumes 1 infectious on day 0" in app.text
    check_charts(app)
    methods = app.open_tab("outbreak-tab", "Methods and straight line").text
    assert "3.764 (2.717 to 5.215)" in methods and "3.764 (3.506 to 4.041)" in methods
    check_charts(app)
    assert "between 80% and 100%" in app.open_tab("outbreak-tab", "Reporting").text
    assert "doubled about every" in app.open_tab("outbreak-tab", "Growth").text
    app.open_tab("outbreak-tab", "Fitted model").set("Method", "least_squares")
    app.click("Use this fit for the scenarios")
    app.set("Immunised beforehand", 50.0).click("Remove")
    for text in ("about 744 of 763", "up to day 14", "but 512 are known", "51 on day 14"):
        assert text in app.text
    scenarios = app.project.scenarios
    assert ScenarioSet.model_validate_json(scenarios.model_dump_json()) == scenarios
    app.click("Set the inputs by hand")
    assert "not fitted to data" in app.text and "512" not in app.text
    assert app.widget("R0").value == pytest.approx(3.764, abs=1e-3)


def test_early_counts_give_growth_and_ask_for_the_period():
    early = Dataset(load_example("boarding-school").frame.head(5), name="Early")
    app = fitting(Project(data=early)).set("Date, day or week", "day").set("Counts", "in_bed")
    assert "say whether they are new cases" in app.text
    app.set("They count", "currently_ill").set("Population", 763)
    assert "R0 are withheld" in app.text and "doubled about every" in app.text
    assert "rests on the assumed infectious period" in app.set("Days infectious", 2.0).text
    app.click("Use this fit for the scenarios").go("briefing")
    assert app.widget("Page one is about").value == "scenarios"


def test_a_line_list_needs_only_its_dates():
    days = load_example("flu-2009").frame
    cases = Dataset(days[["date"]].loc[days.index.repeat(days.cases)].reset_index(drop=True))
    app = fitting(Project(data=cases)).set("Date, day or week", "date")
    assert "each row is taken as one new case" in app.text and "doubled about" in app.text
    app.open_tab("outbreak-tab", "Rt")
    assert "Enter the mean and SD" in app.text and "each case led to" not in app.text
    app.widget("Serial interval: mean days").set_value("2.6")
    app.widget("Its SD").set_value("1.5")
    assert "clearly so from day 22" in app.open_tab("outbreak-tab", "Rt").text


def test_reporting_shows_the_shares_that_fit_when_the_one_assumed_does_not():
    app = fitting(example_project("boarding-school")).set("Share of cases reported", 30.0)
    assert "more cases than people" in app.text
    app.set("Lowest and highest plausible share", (30, 100)).open_tab("outbreak-tab", "Reporting")
    assert "With 30% reported, there would be" in app.text and "between 47.5% and 100%" in app.text


def test_counts_without_dates_can_be_weekly():
    app = fitting(Project(data=Dataset(pd.DataFrame({"n": [100, 200, 400, 800, 1600]}))))
    app.set("Counts", "n").set("They count", "new_cases").click("The rows are weeks, not days")
    assert "taken as weeks" in app.text and "every 7.00 days" in app.text


def test_the_plausible_range_follows_the_share_assumed_until_it_is_chosen():
    app, label = fitting(None), "Lowest and highest plausible share"
    assert app.set("Share of cases reported", 40.0).widget(label).value == (32, 50)
    app.set(label, (35, 70))
    assert app.set("Share of cases reported", 50.0).widget(label).value == (35, 70)
    assert app.set("Share of cases reported", 30.0).widget(label).value == (30, 70)


def test_rt_for_the_2009_outbreak():
    app = fitting(example_project("flu-2009")).open_tab("outbreak-tab", "Rt")
    assert "clearly so from day 22 (18 May 2009)" in app.text
    assert "1.00 (0.33 to 2.06) Latest, and under 12 cases" in app.text
    check_charts(app)


def test_any_exposure_can_be_called_a_vaccine():
    app = App("fit", example_project("oswego"))
    assert "Vaccine effectiveness" not in [tab.label for tab in app.test.tabs]
    app.open_tab("fit-tab", "Absolute figures")
    app.click("The exposure is a vaccine").open_tab("fit-tab", "Vaccine effectiveness")
    # The risk ratio of the ice cream is 5.574.
    assert "was −457.4% (95% CI" in app.text
