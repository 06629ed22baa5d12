"""Page one gives the finding, the recommendation and how sure we are, in that order."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import epidash as ed
from epidash.analyses.confounding.findings.adjustment import CrudeAndAdjusted
from epidash.analyses.effect.findings.answer import Answer
from epidash.present.policy import NumberFormat
from epidash.project.briefing import OUTDATED_HEADLINE, briefing_document, draft, release_for
from epidash.report.document import Point
from epidash.report.missing_words import missing_words
from tests.report.studies import SPEC, point, printed, study, with_briefing

HEART = ed.example_project("heart-disease")
CELLS = [120, 180, 60, 240]


def test_the_finding_leads_in_natural_frequencies_and_one_measure():
    document = briefing_document(
        with_briefing(HEART, period="over 8 years", recommendation="Screen.")
    )
    assert document.page_one[0].text == (
        "Coronary heart disease was more common for Type A than for Type B: about 10 in 100 over 8 "
        "years, against 6 in 100."
    )
    labels = [block.label for block in document.page_one if isinstance(block, Point)]
    assert labels[:2] == ["Recommendation", "How sure we are"]
    assert " ratio" not in str(document.page_one)


def test_other_models_are_those_that_statsmodels_gives():
    random = np.random.default_rng(5)
    old, poor = random.integers(0, 2, (2, 3_000))
    exposed = (random.random(3_000) < 0.2 + 0.5 * old) * 1
    ill = (random.random(3_000) < 0.1 + 0.1 * exposed + 0.3 * old + 0.05 * poor) * 1
    frame = pd.DataFrame({"exposed": exposed, "old": old, "poor": poor, "ill": ill})
    gaps = []
    for kept in ("old", "poor"):
        design = sm.add_constant(frame[["exposed", kept]])
        fitted = sm.Logit(frame.ill, design).fit(disp=False)
        risks = [fitted.predict(design.assign(exposed=value)).mean() for value in (1, 0)]
        gaps.append(round(100 * (risks[0] - risks[1])))
    project = ed.Project(data=ed.Dataset(frame), question=SPEC.adjusted_for(["old", "poor"]))
    assert f"put the gap at {gaps[0]} to {gaps[1]} more in 100" in point(
        briefing_document(project), "How sure we are"
    )


def test_the_headline_follows_the_horizon():
    project = ed.example_project("leukaemia")
    project = project.replace(question=project.question.replace(horizon=20))
    assert "by 20 weeks" in briefing_document(project).page_one[0].text


def test_moving_away_from_no_difference_is_no_reversal():
    """The exposure multiplies risks of 10% and 40% by 1.13, but the crude ratio is 0.99."""
    groups = [(0, 0, 5_000, 500), (0, 1, 5_000, 2_000), (1, 0, 6_000, 678), (1, 1, 4_000, 1_808)]
    frame = pd.DataFrame(groups, columns=["exposed", "old", "people", "ill"])
    spec = SPEC.replace(family="risk_ratio", covariates=["old"], trials="people")
    project = ed.Project(data=ed.Dataset(frame), question=spec)
    finding = CrudeAndAdjusted(spec=spec).answer(project.workbench())
    assert "from 0.99 to 1.13" in finding.sentence and "revers" not in str(finding).lower()
    assert "other way" not in printed(project)


def test_a_real_reversal_is_said():
    document = briefing_document(ed.example_project("whickham"))
    assert "would point the other way" in point(document, "Allowed for")


def test_the_sentence_the_first_figure_and_the_chart_share_a_measure():
    finding = Answer(spec=HEART.question).answer(HEART.workbench())
    assert "risk ratio 1.83" in finding.sentence
    assert (finding.figures[0].label, finding.figures[0].value) == ("Risk ratio", "1.83")
    assert (
        finding.charts[0].title.startswith("Risk ratio") and "1.83 (1.43" in finding.charts[0].alt
    )


def test_the_projects_format_holds_in_the_briefing():
    """The odds ratio is (120 × 240) / (180 × 60), and the risks are 40% and 20%."""
    project = with_briefing(study(CELLS), audience="team")
    assert "2.67 (" in printed(project) and "40.0%" in printed(project)
    finer = project.replace(number_format=NumberFormat(ratio_decimals=3, percent_decimals=0))
    assert "2.667 (" in printed(finer) and "40.0%" not in printed(finer)


def test_an_edited_headline_is_flagged_when_the_figures_change(tmp_path):
    project = study(CELLS)
    basis = draft(project, release_for(project, project.workbench())).opening.basis
    project = with_briefing(project, title="Act", headline="Twice the risk.", headline_basis=basis)
    document = briefing_document(project)
    assert (document.title, document.page_one[0].text) == ("Act", "Twice the risk.")
    assert OUTDATED_HEADLINE not in printed(project)
    later = project.replace(data=study([90, 210, 60, 240]).data)
    assert briefing_document(later).page_one[1].text == OUTDATED_HEADLINE
    assert OUTDATED_HEADLINE in ed.write_briefing(later, tmp_path / "later.html")


def named(exposure, outcome):
    frame = study(CELLS).data.frame.set_axis([exposure, outcome], axis=1)
    return ed.Project(
        data=ed.Dataset(frame), question=SPEC.replace(exposure=exposure, outcome=outcome)
    )


@pytest.mark.parametrize(
    ("exposure", "outcome", "link", "claim"),
    [
        (
            "smoker",
            "died",
            "smoking and death",
            "Death was more common among smokers than among non-smokers",
        ),
        (
            "ate chicken",
            "Fell ill",
            "eating chicken and falling ill",
            "Falling ill was more common among those who ate chicken than among those who did not",
        ),
        (
            "male",
            "ill",
            "sex and illness",
            "Illness was more common among those who were male than among those who were not male",
        ),
        (
            "has_diabetes",
            "chd69",
            "diabetes and “chd69”",
            "“chd69” was more common among those who have diabetes than among those who do not "
            "have diabetes",
        ),
        (
            "sex",
            "status",
            "sex and “status = 1”",
            "“status = 1” was more common for sex 1 than for sex 0",
        ),
        (
            "Chicken was pink",
            "Vomited?",
            "chicken being pink and vomiting",
            "Vomiting was more common among those whose chicken was pink than among those whose "
            "chicken was not pink",
        ),
        (
            "Smoked salmon",
            "hospitalised",
            "smoked salmon and hospital admission",
            "Hospital admission was more common among those with smoked salmon than among those "
            "without",
        ),
        (
            "Did you visit the farm?",
            "HIV positive",
            "visiting the farm and being HIV positive",
            "Being HIV positive was more common among those who visited the farm than among those "
            "who did not",
        ),
    ],
)
def test_any_name_makes_a_sentence(exposure, outcome, link, claim):
    document = briefing_document(with_briefing(named(exposure, outcome), appendix=False))
    assert document.title == f"Is there a link between {link}?"
    assert document.page_one[0].text == f"{claim}: about 40 in 100, against 20 in 100."


def test_covariates_are_named_as_nouns():
    order = np.arange(600)
    project = study(CELLS, age=40.0 + order % 23, male=order % 2, bmi=20.0 + order % 11)
    assert "alike in age, sex and BMI" in printed(project)


def test_raw_names_codes_and_missing_units_are_found():
    project = named("sex", "chd69")
    data = ed.Dataset(project.data.frame.assign(bmi=20.0 + np.arange(600) % 11))
    found = missing_words(ed.fit(data, project.question.adjusted_for(["bmi"])))
    assert list(found) == [
        ("chd69", "label", ""),
        ("sex", "level", "0"),
        ("sex", "level", "1"),
        ("bmi", "unit", ""),
    ]


def test_an_interaction_on_a_small_count_still_has_a_conclusion():
    project = study([120, 180, 12, 288], old=np.arange(600) % 2)
    project = project.replace(question=project.question.replace(interactions=[("exposed", "old")]))
    lead, table = briefing_document(project).page_one[:2]
    assert lead.text.startswith("Illness was more common among those who were exposed")
    assert [verdict for _, verdict in table.rows()] == ["at least 5 times as high"] * 2


def test_an_empty_cell_is_answered_by_its_exact_limit():
    """For 20 of 40 against 0 of 40, the exact lower limit of the odds ratio is about 8."""
    document = briefing_document(with_briefing(study([20, 20, 0, 40]), audience="team"))
    assert document.page_one[0].text.endswith("the odds were at least 5 times as high.")
    assert "at least 5 times as high" in document.appendix[2].text


def test_a_reversal_is_said_to_anyone_although_the_crude_figure_is_unclear():
    project = ed.example_project("kidney-stones")
    private = project.replace(data=replace(project.data, public=False))
    assert "other way" in point(briefing_document(private), "Allowed for")


@pytest.mark.parametrize(
    ("exposed", "headline"),
    [
        ([200, 120, 80], "Travel differed between {}. The widest gap was in “Bus”: about 50 in"),
        ([130, 150, 120], "The data do not show a clear difference in travel between {}."),
    ],
)
def test_levels_with_no_order_lead_with_their_widest_gap(exposed, headline):
    cells = pd.DataFrame(
        {"town": np.repeat(["York", "Bath"], 3), "travel": ["Bus", "Car", "Foot"] * 2}
    )
    frame = cells.loc[cells.index.repeat([*exposed, 120, 160, 120])].reset_index(drop=True)
    spec = SPEC.replace(family="multinomial", outcome="travel", exposure="town")
    text = briefing_document(ed.Project(data=ed.Dataset(frame), question=spec)).page_one[0].text
    assert text.startswith(headline.format("York and Bath")) and "ratio" not in text
