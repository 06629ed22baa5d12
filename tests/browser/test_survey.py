"""A survey, from a file with NHANES's names and codes to the briefing."""

import pandas as pd
import pytest

from tests.support import ROOT


def as_released():
    rows = pd.read_csv(ROOT / "data" / "cholesterol-survey.csv")
    codes = {
        "RIAGENDR": rows.sex.map({"Male": 1, "Female": 2}),
        "RIDRETH": rows.race.map({"Hispanic": 1, "White": 2, "Black": 3, "Other": 4}),
        "HI_CHOL": rows.high_cholesterol.map({"No": 0, "Yes": 1}),
    }
    names = {"stratum": "SDMVSTRA", "psu": "SDMVPSU", "weight": "WTMEC2YR", "age_group": "agecat"}
    return rows[list(names)].rename(columns=names).assign(**codes)


@pytest.mark.validation
def test_the_design_is_asked_about_once_and_reaches_the_briefing(screen, tmp_path):
    as_released().to_csv(file := tmp_path / "DEMO_F.csv", index=False)
    screen.visit().upload(file).go("Explore").click("Table 1")
    screen.reads("a survey's sampling weight?").click("Yes, this is a weighted survey")
    screen.click("Population").choose("Estimate", "HI_CHOL").reads("95% CI 10.1 to 12.4")
    screen.go("Fit").choose("Study design", "Cross-sectional survey").choose("Outcome", "HI_CHOL")
    screen.choose("Exposure", "RIAGENDR").choose("Adjust for", "agecat", "RIDRETH")
    screen.go("Briefing").reads("1.20 (").reads("Population they stand for")
    # Of the people in the file, 10.0% have high cholesterol.
    screen.reads("n (weighted %)").reads("(11.2%)")
