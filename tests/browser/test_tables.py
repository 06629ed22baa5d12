"""From raw files to a cohort's model and an outbreak's curve, without leaving the browser."""

import json

import pandas as pd
import pytest

from tests.browser.test_preparing import NAME, add_step
from tests.support import INPUTS, TESTS

R = json.loads((TESTS / "reference" / "cohorts.json").read_text())


def fill(screen, label, text, place=0):
    box = screen.page.get_by_label(label, exact=True).nth(place)
    box.fill(text)
    box.press("Tab")
    return screen.settle()


def choose(screen, label, place, option):
    """Where a form has the same box several times."""
    named = screen.page.get_by_test_id("stWidgetLabel").get_by_text(label, exact=True)
    boxes = screen.page.locator('[data-testid="stSelectbox"], [data-testid="stMultiSelect"]')
    box = boxes.filter(has=named).nth(place).locator("input").first
    box.click()
    box.fill(option)
    screen.page.get_by_role("option", name=option, exact=True).click()
    box.blur()
    return screen.settle()


def printed(figures):
    return "{:.2f} ({:.2f} to {:.2f})".format(*figures)


def follow_up_diabetes(screen):
    screen.visit().upload(INPUTS / "dm_register.csv").tab("Prepare")
    screen.choose("New step", "Merge with another table")
    screen.page.locator('input[type="file"]').nth(1).set_input_files(INPUTS / "dm_deaths.csv")
    screen.reads("Added “dm_deaths” (2,503 rows)").settle().choose("Match on", "id")
    screen.reads("2,503 rows matched and 7,497 did not").click("Add this step")
    dates = {"Date of entry": "dodm", "Date of the event": "dodth", "Date of exit": "dox"}
    dates |= {"Date of birth": "dobth", "Exit on the day of entry": "Leave them out"}
    return add_step(screen, "Follow up from dates", dates, {}).reads("4 with an event: left out")


@pytest.mark.validation
def test_a_register_and_its_deaths_to_a_cox_model(screen):
    follow_up_diabetes(screen).reload().reads("9,996 rows").go("Fit")
    screen.choose("Outcome", "outcome").choose("Exposure", "sex")
    screen.choose("Follow-up time", "follow-up").choose("Adjust for", "age at entry")
    screen.reads(printed(R["men_by_duration"]))


@pytest.mark.validation
def test_a_raw_line_list_to_its_curve(screen):
    screen.visit().upload(INPUTS / "raw_line_list.csv").tab("Prepare")
    same = {"Rows are the same if they share": "case_id", "Keep": "The most complete"}
    add_step(screen, "Remove duplicates", same, {}).reads("10 rows kept, 2 left out")
    screen.choose("New step", "Compute a column").click("Only in some rows")
    formulas = {"Formula": "age / 12", "Formula for the other rows": "age", NAME: "years"}
    add_step(screen, "Compute a column", {"Column": "age_unit", "Values": "months"}, formulas)
    screen.reads("The condition is met in 3 rows").choose("New step", "Classify by conditions")
    fill(screen, "Number of categories", "2").choose("Column", "lab").choose("Values", "Positive")
    fill(fill(screen, "Name of category 1", "Confirmed"), "Name of category 2", "Probable")
    screen.page.get_by_role("button", name="Add a condition").nth(1).click()
    for place, column in enumerate(("fever", "contact"), 1):
        choose(choose(screen.settle(), "Column", place, column), "Values", place, "Yes")
    screen.choose("If a needed value is missing", "The condition is not met")
    fill(fill(screen, "Name of all the rest", "Not a case"), NAME, "status").click("Add this step")
    screen.reads("2 “Not a case”, 6 “Confirmed” and 2 “Probable”")
    rule = {"Column": "status", "Test": "is none of", "Values": "Not a case"}
    add_step(screen, "Filter rows", rule, {}).choose(
        "This project's weeks", "MMWR week, from Sunday"
    )
    screen.go("Explore").click("Epidemic curve").choose("Count by", "Week")
    screen.reads("peaked in week 11 of 2024, with 4 of the 8").reads("MMWR week")


@pytest.mark.validation
def test_an_exposure_that_begins_during_follow_up(screen):
    screen.visit().upload(INPUTS / "jasa_raw.csv").tab("Prepare")
    dates = {"Date of entry": "accept.dt", "Date of the event": "death.dt"}
    dates |= {"Date of exit": "fu.date", "Date of birth": "birth.dt"}
    add_step(screen, "Follow up from dates", dates, {})
    split = {
        "Exposure began on": "tx.date",
        "If it began on the last day": "Exposed for half a day",
    }
    add_step(screen, "Split follow-up where an exposure began", split, {NAME: "transplant"})
    screen.reads("became 170 spells").go("Fit").choose("Outcome", "outcome")
    screen.choose("Exposure", "transplant").choose("Adjust for", "age at entry", "surgery")
    screen.reads(f"{R['transplant']['ratio'][0]:.2f} (")


@pytest.mark.validation
def test_rates_from_split_follow_up(screen):
    cuts = {"Cut age at": "45 to 90 by 5", "Cut the calendar at": "2000, 2005"}
    add_step(follow_up_diabetes(screen), "Person-time by age and period", {"Also by": "sex"}, cuts)
    screen.reads(f"2,499 events in {sum(R['years']):,.1f} person-years").go("Fit")
    screen.choose("Outcome", "events")
    screen.choose("Exposure", "sex").choose("Adjust for", "age band", "period")
    screen.reads(printed(R["men_by_rates"]))


@pytest.mark.validation
def test_a_cell_is_found_corrected_and_downloaded(screen):
    screen.visit().upload(INPUTS / "dm_register.csv").reads("Showing 1 to 1,000 of 10,000 rows")
    fill(screen.click("Browse all rows"), "Search", "9876").reads("1 row with “9876”")
    grid = screen.page.get_by_test_id("stDataFrame")
    grid.click(position={"x": 0.3 * grid.bounding_box()["width"], "y": 52}, delay=80)
    fill(screen.settle(), "Correct value of “sex”", "Unknown").click("Correct this cell")
    screen.reads("For “id” 9876").reload().click("Download")
    with screen.page.expect_download() as download:
        screen.click("Stata")
    rows = pd.read_stata(download.value.path())
    assert rows.id[rows.sex == "Unknown"].tolist() == [9876]
