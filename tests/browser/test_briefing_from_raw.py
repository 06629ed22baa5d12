"""From an unlabelled file to a PDF that is fit to send."""

import pandas as pd

from tests.report.reading_back import pdf_pages, squeezed
from tests.support import ROOT

MOST_ACTIONS = 25


def test_a_raw_file_becomes_a_ministers_briefing_in_few_actions(screen, tmp_path):
    source = pd.read_csv(ROOT / "data" / "heart-disease.csv")
    coded = {"chd69": (source.chd == "Yes") * 1, "smoker": (source.smoker == "Yes") * 1}
    source[["age", "bmi"]].assign(**coded).to_csv(tmp_path / "study.csv", index=False)
    page = screen.visit().count_actions().page
    screen.upload(tmp_path / "study.csv").reads("study.csv").go("Fit")
    screen.choose("Study design", "Cohort or outbreak").choose("Outcome", "chd69")
    screen.choose("Exposure", "smoker").choose("Adjust for", "age", "bmi").go("Briefing")

    def enter(texts):
        for label, text in texts.items():
            page.get_by_role("textbox", name=label).fill(text)
            page.get_by_role("textbox", name=label).blur()
            screen.settle()

    screen.reads("Give your readers the words")
    enter({"What is “chd69”": "Heart disease", "Unit of “age”": "years", "Unit of “bmi”": "kg/m²"})
    screen.click("Save the words").reads("between smoking and heart disease")
    enter(
        {
            "Recommendation": "Offer every smoker help to stop.",
            "Author": "Dr Ada Obi",
            "Who, where and when": "Men in California, 1960 to 1969.",
            "Time that a risk covers": "over 8 years",
        }
    )
    with page.expect_download() as download:
        screen.click("PDF")
    (first, *_) = pdf_pages(download.value.path().read_bytes())
    said = "Heart disease was more common among smokers than among non-smokers: about"
    for part in (said, "in 100 over 8 years", "Offer every smoker", "3,155 people"):
        assert squeezed(part) in first
    assert "chd69" not in first and page.get_by_text("Give your readers").count() == 0
    assert screen.actions <= MOST_ACTIONS
