"""From a raw file to a published figure, without leaving the browser."""

import pytest

from tests.support import INPUTS


def add_step(screen, kind, choices, typed):
    screen.choose("New step", kind)
    for label, option in choices.items():
        screen.choose(label, option)
    for label, text in typed.items():
        box = screen.page.get_by_label(label, exact=True)
        box.fill(text)
        box.press("Tab")
        screen.settle()
    return screen.click("Add this step")


NAME = "Name of the new column"


@pytest.mark.validation
def test_an_outbreak_from_its_raw_line_list(screen):
    screen.visit().upload(INPUTS / "oswego_raw.csv").reads("75 rows and 21 columns.").tab("Prepare")
    onset = {"Date": "onset.date", "Time of day": "onset.time"}
    add_step(screen, "Make a date and time", onset, {"Year, if left out": "1940", NAME: "onset"})
    screen.reads(
        "46 rows with a value, 29 missing. From 18 April 1940, 15:00 to 19 April 1940, 10:30"
    )
    meal = {"Date for all": "1940-04-18", NAME: "meal"}
    add_step(screen, "Make a date and time", {"Time of day": "meal.time"}, meal)
    span = {"From": "meal", "To": "onset", "In": "Hours"}
    add_step(screen, "Time between dates", span, {NAME: "incubation"}).reads("22 rows with a value")
    screen.reload().reads("24 columns after 3 steps").go("Fit")
    screen.choose("Study design", "Cohort or outbreak").choose("Outcome", "ill")
    screen.choose("Exposure", "vanilla.ice.cream")
    screen.tab("Absolute figures").reads("5.57 (1.94 to 16.03)")


@pytest.mark.validation
def test_a_cohort_from_its_raw_columns(screen):
    screen.visit().upload(INPUTS / "wcgs_raw.csv").reads("wcgs_raw.csv is open").tab("Prepare")
    add_step(
        screen, "Yes or no from a threshold", {"Column": "ncigs0"}, {"Value": "0", NAME: "smoker"}
    )
    add_step(screen, "Compute a column", {}, {"Formula": "703 * weight0 / height0^2", NAME: "bmi"})
    add_step(screen, "Compute a column", {}, {"Formula": "time169 / 365.25", NAME: "years"})
    add_step(
        screen, "Recode or merge levels", {"Column": "dibpat0"}, {"0": "Type B", "1": "Type A"}
    )
    add_step(screen, "Set label and unit", {"Column": "dibpat0"}, {"Label": "Behaviour"})
    screen.reads("1,565 “Type B” and 1,589 “Type A”").go("Fit")
    screen.choose("Outcome", "chd69").choose("Exposure", "Behaviour")
    screen.choose("Adjust for", "age0", "smoker", "sbp0", "chol0", "bmi")
    screen.reads("2.01 (1.51 to 2.66)")


def test_a_typed_two_by_two_table(screen):
    screen.visit().click("Type counts")
    grid = screen.page.get_by_test_id("stDataFrame")
    width = grid.bounding_box()["width"]
    for row, counts in enumerate([(43, 11), (3, 18)]):
        for across, count in zip((0.55, 0.85), counts, strict=True):
            grid.dblclick(position={"x": across * width, "y": 50 + 33 * row}, delay=80)
            editor = screen.page.locator(".gdg-input")
            editor.fill(str(count))
            editor.press("Enter")
            screen.settle()
    screen.click("Open these counts").reads("Typed counts is open").go("Fit").reads("23.45")
