"""More methods must not make a simple question harder to ask."""

import pandas as pd

from tests.support import ROOT

# Counted in release 0.1.0, by the same steps. The file dialog's clicks are the same in both.
CLICKS, CONTROLS_IN_THE_FORM, CONTROLS_ON_THE_PAGE, CONTROLS_ON_DATA = 10, 13, 24, 10
CONTROLS = """:is(.stSelectbox, .stMultiSelect, .stCheckbox, .stRadio, .stButton, .stDownloadButton,
  .stPopover, .stFileUploader, .stTextInput, .stNumberInput, summary, [role="tab"]):visible"""


def test_it_takes_no_more_clicks_or_controls_than_in_the_first_release(screen, tmp_path):
    source = pd.read_csv(ROOT / "data" / "heart-disease.csv")
    coded = {"chd69": (source.chd == "Yes") * 1, "smoker": (source.smoker == "Yes") * 1}
    source[["age", "bmi"]].assign(**coded).to_csv(tmp_path / "study.csv", index=False)
    screen.visit().count_actions().upload(tmp_path / "study.csv").reads("Click a cell")
    assert 0 < screen.page.get_by_test_id("stMain").locator(CONTROLS).count() <= CONTROLS_ON_DATA
    screen.click("Go to the question").choose("Outcome", "chd69").choose("Exposure", "smoker")
    screen.choose("Adjust for", "age", "bmi").reads("odds ratio 2.05, 95% CI 1.57 to 2.68")
    form = screen.page.locator(".stColumn:has(.st-key-controls)").locator(CONTROLS).count()
    answer = screen.page.locator(".stColumn:has(.st-key-controls) + *").locator(CONTROLS).count()
    assert screen.actions <= CLICKS
    assert 0 < form <= CONTROLS_IN_THE_FORM
    assert form < form + answer <= CONTROLS_ON_THE_PAGE
