"""Published analyses from files as R writes them, or from pasted tables, to the briefing."""

import pytest

from tests.browser.test_preparing import NAME, add_step
from tests.support import INPUTS

pytestmark = pytest.mark.validation
COHORT = "Cohort or outbreak"


def fill(screen, label, text):
    box = screen.page.get_by_label(label, exact=True)
    box.fill(text)
    box.press("Tab")
    return screen.settle()


def paste(screen, text):
    fill(screen.visit().click("Paste a table"), "Pasted cells", text)
    return screen.click("Open the pasted table")


def type_date(screen, digits):
    screen.page.get_by_test_id("stDateInput").get_by_role("spinbutton").first.click()
    screen.page.keyboard.type(digits)
    for key in ("Escape", "Tab"):
        screen.page.keyboard.press(key)
    return screen.settle()


def test_an_outbreak_is_explored_before_there_is_a_question(screen):
    screen.visit().upload(INPUTS / "oswego_raw.csv").go("Explore").click("Attack rates")
    screen.choose("Study design", COHORT).choose("Outcome", "ill").reads("5.57 (1.94 to 16.03)")
    onset = {"Date": "onset.date", "Time of day": "onset.time"}
    screen.go("Data").tab("Prepare")
    add_step(screen, "Make a date and time", onset, {"Year, if left out": "1940", NAME: "onset"})
    screen.go("Explore").click("Epidemic curve").reads(
        "Cases of illness peaked in the hour from 01:00"
    )
    screen.go("Fit").choose("Exposure", "cakes").choose("Adjust for", "vanilla.ice.cream")
    screen.go("Confounding").tab("Strata").reads("the risk ratio for cakes").reads("1.16 (0.86")


def test_birth_weight_from_its_codes(screen):
    screen.visit().upload(INPUTS / "birthwt_raw.csv").tab("Prepare")
    add_step(screen, "Yes or no from a threshold", {"Column": "ptl"}, {"Value": "0", NAME: "ptd"})
    screen.go("Fit").choose("Study design", COHORT).choose("Outcome", "low")
    screen.choose("Exposure", "smoke").go("Build")
    screen.choose("Candidates", "age", "lwt", "race", "ptd", "ht", "ui").reads("kept 4 of 6")
    screen.click("Use this model").go("Briefing").reads("2.40 (1.09 to 5.27)")
    screen.reads("These terms were chosen from the data")


def test_rates_need_their_person_time(screen):
    screen.visit().upload(INPUTS / "breslow_raw.csv").go("Fit").choose("Study design", COHORT)
    screen.choose("Outcome", "y").choose("Exposure", "smoke").reads("a table of counts?")
    screen.choose("Is there person-time?", "n").choose("Adjust for", "age")
    screen.tab("Ratio or difference").reads("0.5907 (0.3447 to 0.8367)").reads("7.43340.115")
    screen.go("Briefing").reads("1.43 (1.15 to 1.76)").reads("does not fit this table well")


def test_a_series_that_was_saved_without_its_dates(screen):
    screen.visit().upload(INPUTS / "seatbelts_raw.csv").tab("Prepare")
    type_date(screen.choose("New step", "Date the rows in order"), "19690101")
    fill(screen, NAME, "month").click("Add this step").go("Trends")
    type_date(screen.click("Something changed on a date"), "19830131")
    screen.reads("0.873 (0.806 to 0.945)").go("Briefing").reads("12.7% lower than expected")


def test_an_outbreak_from_one_pasted_column(screen):
    in_bed = (3, 8, 26, 76, 225, 298, 258, 233, 189, 128, 68, 29, 14, 4)
    paste(screen, "\n".join(map(str, in_bed))).go("Simulate").click("Fit to data")
    screen.choose("Counts", "Column 1").choose("They count", "New cases")
    fill(screen, "Population", "763").reads("There are more cases than people")
    screen.choose("They count", "People currently ill").tab("Method and more")
    fill(screen.choose("Method", "Least squares"), "Infectious on day 0", "1").reads("3.76 others")


def test_a_pasted_table_of_successes(screen):
    rows = ["size surgery success total", "small open 81 87", "small keyhole 234 270"]
    rows += ["large open 192 263", "large keyhole 55 80"]
    paste(screen, "\n".join(rows).replace(" ", "\t")).go("Fit").choose("Study design", COHORT)
    screen.choose("Outcome", "success").reads("a table of counts?")
    screen.choose("The outcome is", "Events out of a number of people").choose("Out of", "total")
    screen.choose("Exposure", "surgery").choose("Adjust for", "size")
    screen.reads("1.43 (0.91 to 2.24)").go("Confounding").reads("Simpson's paradox")
    screen.go("Briefing").reads("the chance of success").click("The study team")
    screen.reads("would point the other way")
