import json

import altair as alt
import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.effect.findings.answer import (
    AbsoluteFigures,
    Answer,
    DoseResponse,
    EstimateTables,
)
from epidash.analyses.effect.findings.model_details import ModelDetails, TermTests
from epidash.present import numbers, policy
from epidash.present.finding import Finding
from epidash.present.workbench import Workbench
from epidash.project.examples import example_named
from tests.support import input_frame

WCGS = example_named("heart-disease").question
BENCH = Workbench(ed.load_example("heart-disease"))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (
            {},
            "was 10.3% for Type A against 5.6% for Type B (risk ratio 1.83, 95% CI 1.43 to 2.35)",
        ),
        ({"design": "case_control"}, "were higher for Type A than for Type B (odds ratio 2.01,"),
        ({"design": None, "reference": {"behaviour": "Type A"}}, "were lower for Type B"),
        ({"design": "cross_sectional"}, "prevalence ratio 1.83"),
        ({"family": "cox", "time": "years"}, "coronary heart disease by 8 years was"),
        (
            {"interactions": [("behaviour", "smoker")]},
            "ranged from 1.76 (1.23 to 2.52) among those who smoked",
        ),
        ({"exposure": "diastolic"}, "either direction"),
        ({"exposure": "diastolic", "shapes": {"diastolic": "spline"}}, "modelled as a curve"),
        ({"exposure": None}, "Choose an exposure"),
    ],
)
def test_the_sentence(changes, words):
    assert words in Answer(spec=WCGS.replace(**changes)).answer(BENCH).sentence


@pytest.mark.parametrize(
    "changes", [{}, {"family": "cox", "time": "years"}, {"family": "risk_difference"}]
)
def test_findings_are_plain_json_with_valid_charts(changes):
    spec = WCGS.replace(shapes={"age": "spline"}, **changes)
    topics = [
        kind(spec=spec)
        for kind in (Answer, EstimateTables, AbsoluteFigures, TermTests, ModelDetails)
    ]
    for topic in [*topics, DoseResponse(spec=spec, column="age")]:
        finding = topic.answer(BENCH)
        stored = finding.model_dump_json()
        assert Finding.model_validate_json(stored).model_dump_json() == stored
        for chart in finding.charts:
            alt.LayerChart.validate(json.loads(chart.spec))


def test_crude_stands_beside_adjusted_under_a_reference_row():
    exposure, covariates = EstimateTables(spec=WCGS).answer(BENCH).tables
    assert exposure.rows()[0][:5] == ("Type B", "1,558", "79", "1 (reference)", "1 (reference)")
    assert exposure.rows()[1][4] == "2.01 (1.51 to 2.66)"
    assert covariates.rows()[0][0] == "Age, per 10 years"


def test_a_count_without_person_time_is_a_mean_and_not_a_rate():
    rows = pd.DataFrame({"days": [2, 4, 3, 6, 5, 7], "school": ["East"] * 3 + ["West"] * 3})
    spec = ed.ModelSpec(family="poisson", design="cohort", outcome="days", exposure="school")
    answer = Answer(spec=spec).answer(Workbench(ed.Dataset(rows)))
    assert "the mean count of days was 6.00 for West against 3.00 for East" in answer.sentence
    assert (answer.figures[1].label, answer.figures[1].unit) == ("Difference in mean count", "")


def test_each_level_of_an_unordered_outcome_gets_its_own_odds_ratio():
    rows = pd.DataFrame(
        {
            "care": ["Home", "Clinic", "Ward"] * 3,
            "area": ["Rural"] * 3 + ["Town"] * 3 + ["Urban"] * 3,
            "people": [40, 40, 40, 40, 30, 20, 20, 80, 100],
        }
    )
    spec = ed.ModelSpec(
        family="multinomial",
        outcome="care",
        exposure="area",
        frequency="people",
        reference={"care": "Home"},
    )
    sentence = Answer(spec=spec).answer(Workbench(ed.Dataset(rows))).sentence
    assert (
        "the odds of care being “Clinic” rather than “Home” were higher for those who were urban "
        "than for those who were rural "
        "(odds ratio 4.00,"
    ) in sentence
    assert "For “Ward” rather than “Home”: odds ratio 5.00," in sentence
    assert "2 groups are compared with those who were rural" in sentence


def test_separation_shows_no_estimate():
    spec = ed.ModelSpec(family="logistic", design="cohort", outcome="ill", exposure="exposed")
    bench = Workbench(ed.Dataset(input_frame("01")))
    assert "cannot give the odds ratio" in Answer(spec=spec).answer(bench).sentence
    assert (
        EstimateTables(spec=spec).answer(bench).tables[0].rows()[1][3].startswith("not estimable")
    )


def test_users_text_stays_text():
    name = "<b>a.b[0]</b>\x0b"
    bench = Workbench(ed.Dataset(input_frame("02").rename(columns={"exposed": name})))
    spec = ed.ModelSpec(family="logistic", outcome="ill01", exposure=name)
    assert "<b>" not in EstimateTables(spec=spec).answer(bench).tables[0].html()
    assert "\\u000b" not in Answer(spec=spec).answer(bench).charts[0].spec


@pytest.mark.parametrize(
    ("value", "text"),
    [(2.00808, "2.008"), (-0.5, "−0.5000"), (9.99996, "10.00"), (123456.7, "123,457"), (0, "0")],
)
def test_numbers(value, text):
    assert numbers.number(value) == text


def test_a_ratio_near_one_keeps_the_digits_that_tell_it_from_one():
    assert numbers.ratio_format(1.0004)(1.0004) == "1.00040"
    assert numbers.ratio_format(0.9996)(0.9996) == "0.99960"


@pytest.mark.parametrize("is_survey", [True, False])
def test_neither_clusters_nor_degrees_of_freedom_count_people_in_public(is_survey):
    people = BENCH.data.frame.head(2_003).assign(person=range(2_003), wt=[1.5, 2.5] * 1_001 + [2])
    people = people[[*WCGS.columns, "person", "wt"]]
    rows = ed.SurveyRows(weight="wt") if is_survey else ed.VisitRows(id="person")
    bench = Workbench(ed.Preparation(rows=rows).apply(people.dropna().head(1_903)))
    with policy.writing(policy.Style(policy=policy.Policy())):
        found = [topic(spec=WCGS).answer(bench) for topic in (Answer, ModelDetails)]
    cells = [cell for table in found[1].tables for column in table.columns for cell in column.text]
    text = " ".join([found[0].sentence, found[0].method, *cells])
    assert "1,903" not in text and "1,902" not in text
