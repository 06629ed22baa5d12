"""What a raw file invites a newcomer to get wrong, or to enter twice."""

import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.outbreak.estimation.case_counts import CountSpec, case_counts
from epidash.datasets.dataset import Dataset
from epidash.datasets.steps.deriving import DateRows
from epidash.models.postestimation.standardise import standardise
from epidash.project.description_edits import with_descriptions
from epidash.project.record import Project, example_project
from epidash.project.step_edits import with_step, without_step
from tests.support import INPUTS
from tests.ui.driver import App

KIDNEY = pd.DataFrame(
    {
        "size": pd.Categorical(["small", "small", "large", "large"]),
        "surgery": pd.Categorical(["open", "keyhole"] * 2),
        "success": [81, 234, 192, 55],
        "total": [87, 270, 263, 80],
    }
)


@pytest.fixture(scope="module")
def wcgs():
    frame = pd.read_csv(INPUTS / "wcgs_raw.csv")
    return Dataset(frame.assign(id=frame.index, behpat0=frame.index % 4 + 1))


def codes(data, **fields):
    return {notice.code for notice in ed.fit(data, ed.ModelSpec(**fields)).notices}


def test_a_table_without_its_denominators_is_pointed_out():
    asked = {"outcome": "success", "exposure": "surgery"}
    assert "uncounted_table" in codes(KIDNEY, family="linear", **asked)
    assert "uncounted_table" in codes(KIDNEY, family="poisson", **asked)
    assert "uncounted_table" not in codes(KIDNEY, family="poisson", time="total", **asked)
    assert "uncounted_table" not in codes(KIDNEY, family="logistic", trials="total", **asked)
    assert "uncounted_table" not in codes(KIDNEY.iloc[[0, 1, 2, 3, 0]], family="linear", **asked)
    tallied = {"family": "logistic", "outcome": "size", "event": "large", "exposure": "surgery"}
    assert "uncounted_table" in codes(KIDNEY, **tallied)
    assert "uncounted_table" not in codes(KIDNEY, frequency="total", **tallied)


def test_adjusting_for_follow_up_time_is_pointed_out(wcgs):
    asked = {"family": "logistic", "outcome": "chd69", "exposure": "dibpat0"}
    assert "follow_up_as_covariate" in codes(wcgs, covariates=["time169"], **asked)
    assert "follow_up_as_covariate" not in codes(wcgs, covariates=["age0"], **asked)


def test_a_table_gets_no_answer_on_any_page_until_its_rows_have_a_size():
    question = ed.ModelSpec(family="linear", design="cohort", outcome="success", exposure="surgery")
    app = App("briefing", Project(data=Dataset(KIDNEY), question=question))
    for page in ("briefing", "confounding", "diagnostics", "fit"):
        assert "a table of counts?" in app.go(page).text and "95% CI" not in app.text
    assert app.project.history == ()
    app.click("Yes, “success” out of “total”")
    assert "the chance of success was 78.0% for open against 82.6%" in app.text


def test_a_covariate_named_like_follow_up_is_asked_about_once(wcgs):
    question = ed.ModelSpec(
        family="logistic", outcome="chd69", exposure="dibpat0", covariates=["time169"]
    )
    app = App("fit", Project(data=wcgs, question=question))
    assert "how long people were followed?" in app.text and "95% CI" not in app.text
    app.click("No, adjust for it").set("Adjust for", ["time169", "age0"])
    assert "followed?" not in app.text and "odds ratio" in app.text
    app = App("fit", Project(data=wcgs, question=question))
    app.click("Yes, use a Cox model")
    assert app.project.question == question.replace(family="cox", time="time169", covariates=[])


def test_success_has_a_chance_and_not_a_risk():
    app = App("fit", Project(data=Dataset(KIDNEY))).set("Study design", "cohort")
    app.set("Outcome", "success").set("The outcome is", "trials").set("Out of", "total")
    app.set("Exposure", "surgery")
    assert "the chance of success was 78.0% for open against 82.6%" in app.text
    assert "risk of" not in app.go("briefing").text
    # 1 / (289 / 350 - 273 / 350) = 21.875 open operations for one success fewer.
    app.go("explore").set("View", "2×2 table")
    assert "Number needed to harm 21.8" in app.text
    app.go("fit").set("The event is a good thing", False)
    assert "the risk of success was 78.0%" in app.text


def test_what_was_chosen_to_explore_is_not_asked_again(wcgs):
    app = App("explore", Project(data=wcgs)).set("Study design", "cohort")
    app.set("Outcome", "dibpat0").set("Outcome", "chd69").go("fit")
    question = app.project.question
    assert (question.design, question.outcome, question.family) == ("cohort", "chd69", "logistic")


def test_explore_takes_codes_as_categories_and_leaves_identifiers_out(wcgs):
    app = App("explore", Project(data=wcgs)).set("View", "Table 1")
    assert "behpat0, n (%)" in app.text
    assert "id" not in app.widget("Describe").value
    amounts = with_descriptions(app.project, {"behpat0": {"kind": "amount"}})
    assert "behpat0, mean" in App("explore", amounts).text


def test_build_asks_about_codes_and_keeps_its_candidates(wcgs):
    question = ed.ModelSpec(family="logistic", outcome="chd69", exposure="age0")
    app = App("build", Project(data=wcgs, question=question)).set("Candidates", ["behpat0"])
    app.test.session_state["project"] = app.project.replace(form_version="after a step")
    app.run().set("What is the model for?", "Predict an outcome").click("Use this model")
    assert app.project.question.covariates == ("age0", "behpat0")
    assert app.project.question.categorical == ("behpat0",)
    app = App("build", Project(data=wcgs, question=question)).set("Candidates", ["behpat0"])
    next(radio for radio in app.test.radio if "behpat0" in radio.label).set_value("Amounts")
    assert app.run().click("Use this model").project.question.categorical == ()


def test_counts_without_dates_are_days_in_their_order():
    counts = pd.DataFrame({"in_bed": [3, 8, 26, 76, 225, 298, 258]})
    found = case_counts(counts, CountSpec(count="in_bed", meaning="currently_ill"))
    assert (list(found.days), list(found.counts)) == (list(range(1, 8)), list(counts.in_bed))
    assert [notice.code for notice in found.notices] == ["row_order"]
    with pytest.raises(ed.InputError, match="Choose the dates"):
        case_counts(counts, CountSpec(meaning="new_cases"))


def test_daily_totals_are_not_drawn_as_one_case_a_day():
    days = pd.DataFrame({"date": pd.date_range("2009-04-27", periods=9), "cases": range(9)})
    with pytest.raises(ed.InputError, match="look like totals"):
        ed.epidemic_curve(days, "date")
    with pytest.raises(ed.InputError, match="look like totals"):
        case_counts(days, CountSpec(time="date", meaning="new_cases"))


def test_a_simulated_outbreak_is_explored_by_its_numbered_days():
    app = App("simulate").open_tab("scenario-tab", "Use as data").click("Use as the current data")
    frame = app.project.data.frame
    app.go("explore").set("View", "Epidemic curve")
    assert f"peaked on day {frame.day[frame.reported_cases.idxmax()]}," in app.text
    assert "The trend is" not in app.set("View", "Two variables").text
    assert "In hospital" not in app.go("fit").text


def test_a_series_without_dates_can_be_given_them():
    data = Dataset(pd.DataFrame({"deaths": range(192)}))
    dated = DateRows(first="1969-01-01", into="month").apply(data)[0].frame.month
    assert list(dated.iloc[[169, 191]]) == [pd.Timestamp("1983-02-01"), pd.Timestamp("1984-12-01")]
    weeks = DateRows(first="2020-01-06", unit="weeks", into="week").apply(data)[0].frame.week
    assert weeks[52] == pd.Timestamp("2021-01-04")
    with pytest.raises(ed.InputError, match="do not fit"):
        DateRows(first="2020-01-01", unit="years", into="year").apply(data)


def test_separation_in_a_covariate_does_not_condemn_the_exposure():
    text = App("briefing", example_project("whickham")).text
    assert "Separation in" in text
    assert "too sparse" not in text


def test_a_briefing_of_typed_counts_hides_nothing_and_reads_as_english():
    names = {"outcome": "success", "exposure": "vaccinated"}
    data = Dataset(KIDNEY.assign(vaccinated=pd.Categorical(["Yes", "No"] * 2)))
    question = ed.ModelSpec(family="logistic", design="cohort", trials="total", **names)
    text = App("briefing", Project(data=data, question=question)).text
    # 273 and 289 of 350 are published as 275 and 290.
    assert "78.6% for those who were vaccinated against 82.9% for those who were not" in text
    assert "left out for this audience" not in text and "Give your readers" not in text


def test_a_briefing_asks_for_labels_in_place_of_column_codes(wcgs):
    question = ed.ModelSpec(family="logistic", outcome="chd69", exposure="dibpat0")
    app = App("briefing", Project(data=wcgs, question=question))
    app.widget("What is “chd69”\\?").set_value("Heart disease")
    assert "between “dibpat0” and heart disease" in app.click("Save the words").text
    assert app.project.data.label("chd69") == "Heart disease" and "Give your" not in app.text


def test_a_line_of_counts_is_pasted_as_a_column():
    app = App(first_screen=True).click("Paste a table").set("Pasted cells", "3, 8, 26, 76, 225\n")
    assert list(app.click("Open the pasted table").project.data.column("Count")) == [
        3,
        8,
        26,
        76,
        225,
    ]


def test_a_status_coded_0_1_2_is_not_taken_for_a_count():
    app = App("fit", Project(data=Dataset(pd.DataFrame({"status": [0, 1, 2, 2, 0] * 8}))))
    app.set("Study design", "cohort").set("Outcome", "status")
    assert app.widget("The outcome is").value == "nominal"


def graded_patients():
    """Status is 1 for alive and 2 for dead. Risks are 20%, 40% and 60%, and grade 3 is two men."""
    cells = {(0, 2): 10, (0, 1): 40, (1, 2): 20, (1, 1): 30, (2, 2): 30, (2, 1): 20}
    cells |= {(3, 2): 1, (3, 1): 1}
    rows = [cell for cell, people in cells.items() for _ in range(people)]
    return Dataset(pd.DataFrame(rows, columns=["grade", "status"]))


def test_a_one_beside_a_two_is_not_taken_for_the_event():
    app = App("fit", Project(data=graded_patients()))
    app.set("Study design", "cohort").set("Outcome", "status").set("Exposure", "grade")
    assert app.widget("Event").value is None and "Say which of them is the event" in app.text
    assert "the risk of “status = 1” was" in app.set("Event", "1").text


def test_every_level_is_quoted_and_a_tiny_one_does_not_lead():
    spec = ed.ModelSpec(
        family="logistic",
        design="cohort",
        outcome="status",
        event="2",
        exposure="grade",
        categorical=["grade"],
    )
    app = App("fit", Project(data=graded_patients(), question=spec))
    assert "was 60.0% for grade 2 against 20.0% for grade 0 (risk ratio 3.00," in app.text
    assert "the risk ratio was 2.00 (1.04 to 3.83) for grade 1." in app.text
    assert "too thin to say much about grade 3." in app.text
    assert "(2 vs 0) is 6.00" in app.go("confounding").text


def test_a_step_keeps_the_choices_made_on_trends():
    project = example_project("seat-belts")
    doubled = with_step(project, ed.Compute(formula="2 * drivers_killed", into="twice"))
    assert doubled.trend == project.trend
    adjusted = doubled.replace(trend=project.trend.replace(lags={"twice": [1]}))
    assert without_step(adjusted, 0).trend == project.trend
    own = doubled.replace(trend=project.trend.replace(outcome="twice"))
    assert without_step(own, 0).trend is None


def test_a_control_series_reaches_the_briefing():
    frame = pd.read_csv(INPUTS / "seatbelts_raw.csv")
    frame["month"] = pd.date_range("1969-01-01", periods=len(frame), freq="MS")
    trend = ed.TrendSpec(time="month", outcome="front", control="rear", intervention="1983-01-31")
    text = App("briefing", Project(data=Dataset(frame), trend=trend)).text
    assert "control series, rear, it was 29.8% lower (rate ratio 0.70," in text


def test_a_verdict_that_depends_on_the_measure_says_so():
    project = example_project("oswego")
    cakes = project.question.replace(
        family="logistic", exposure="cakes", covariates=["vanilla_ice_cream"]
    )
    text = App("confounding", project.replace(question=cakes)).text
    assert "matters for the odds ratio, but less for the standardised risk ratio" in text
    assert "little difference" not in text


@pytest.mark.parametrize(
    ("values", "bands"),
    [
        ([0, 1, 2, 4, 5], ["0", "1", "2 to 4", "2 to 4", "≥5"]),
        ([0, 1.5, 2, 4, 5], ["<1", "1 to <2", "2 to <5", "2 to <5", "≥5"]),
    ],
)
def test_bands_of_whole_numbers_are_named_by_what_they_hold(values, bands):
    data, _ = ed.Bin(column="x", cuts=[1, 2, 5], into="band").apply(
        Dataset(pd.DataFrame({"x": values}))
    )
    assert list(data.frame.band) == bands


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dose", [1e3, 1e4])
def test_a_risk_that_an_outlier_makes_impossible_is_withheld_quietly(dose):
    # The risk falls with the dose among the exposed, and rises among the others.
    cells = {(0, 0): 2, (0, 1): 8, (1, 0): 8, (1, 1): 2}
    rows = [(*cell, int(n < ill)) for cell, ill in cells.items() for n in range(20)]
    frame = pd.DataFrame([*rows, (1, dose / 2, 0)], columns=["exposed", "dose", "ill"])
    spec = ed.ModelSpec(
        family="risk_ratio",
        design="cohort",
        outcome="ill",
        exposure="exposed",
        covariates=["dose"],
        interactions=[("exposed", "dose")],
    )
    risks = standardise(ed.fit(frame, spec)).outcomes
    assert risks.estimate.isna().tolist() == risks.conf_low.isna().tolist() == [True, False]


def test_table_one_of_a_rate_table_counts_events_and_not_rows():
    frame = pd.read_csv(INPUTS / "breslow_raw.csv")
    spec = ed.ModelSpec(
        family="poisson", outcome="y", time="n", exposure="smoke", covariates=["age"]
    )
    app = App("explore", Project(data=Dataset(frame), question=spec)).set("View", "Table 1")
    assert "731 events in 181,467" in app.text and "smoke: 1 630 142,247 4.43" in app.text


def test_explore_takes_a_status_code_for_an_event_and_not_for_a_count():
    rows = pd.DataFrame({"status": [1, 2, 2, 3] * 15, "time": range(10, 610, 10)})
    app = App("explore", Project(data=Dataset(rows))).set("View", "Survival")
    app.set("Study design", "cohort").set("Outcome", "status")
    app.set("Event", "1").set("Follow-up time", "time")
    assert "not counts of events" not in app.text
    assert (app.project.data.rows, app.widget("The outcome is").value) == (None, "binary")
