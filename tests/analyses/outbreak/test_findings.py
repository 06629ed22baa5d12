import json
import re
from datetime import date

import altair as alt
import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.outbreak.estimation.case_counts import CaseCounts
from epidash.analyses.outbreak.findings.counts import GrowthRate, ReproductionOverTime
from epidash.analyses.outbreak.findings.delays import DelayDistribution
from epidash.analyses.outbreak.findings.fit import FitMethods, FittedOutbreak, ReportingSensitivity
from epidash.analyses.outbreak.findings.rt import rt_sentence
from epidash.analyses.outbreak.findings.scenario_details import ChanceOfDyingOut, ScenarioCurves
from epidash.analyses.outbreak.findings.scenarios import ScenarioComparison
from epidash.analyses.outbreak.findings.situation import SituationReport, SituationRt
from epidash.analyses.outbreak.situation.guess import guess_line_list
from epidash.present.policy import Policy, Style, writing
from epidash.present.publication import publish
from epidash.present.workbench import Workbench
from epidash.project.outbreak_question import EXAMPLE_QUESTIONS
from epidash.report.sections.situation import situation_page

MEASLES, HUS = (EXAMPLE_QUESTIONS[name] for name in ("measles", "hus-2011"))
SERIAL = ed.SerialInterval(mean=10, sd=2)
ONSETS = ed.CountSpec(time="onset", meaning="new_cases")
IN_BED = {
    "counts": EXAMPLE_QUESTIONS["boarding-school"].count_spec(),
    "assumptions": ed.Assumptions(population=763, initial_infected=1),
}
PLAN = ed.Plan(
    baseline=ed.Scenario(beta=0.5, gamma=0.25, population=763, initial_infected=3, days=90)
)
TOPICS = [
    ("measles", SituationReport(line_list=MEASLES.line_list, serial_interval=SERIAL)),
    ("hus-2011", SituationReport(line_list=HUS.line_list)),
    ("hus-2011", SituationRt(line_list=HUS.line_list, serial_interval=SERIAL)),
    ("measles", DelayDistribution(delay=MEASLES.delay)),
    ("measles", GrowthRate(counts=ONSETS)),
    ("measles", ReproductionOverTime(counts=ONSETS, serial_interval=SERIAL)),
    ("boarding-school", FittedOutbreak(**IN_BED, known_total=512)),
    ("boarding-school", FitMethods(**IN_BED)),
    ("boarding-school", ReportingSensitivity(**IN_BED, limits=(0.8, 1))),
    ("boarding-school", ScenarioComparison(plan=PLAN)),
    ("boarding-school", ScenarioCurves(name="Do nothing", scenario=PLAN.baseline)),
    ("boarding-school", ChanceOfDyingOut(plan=PLAN)),
]


def published(example, topic):
    with writing(Style(policy=Policy())):
        return publish(topic, Workbench(ed.load_example(example)))


@pytest.mark.parametrize(("example", "topic"), TOPICS, ids=[topic.kind for _, topic in TOPICS])
def test_every_finding_is_published_with_no_exact_count(example, topic):
    publication = published(example, topic)
    finding = publication.finding
    assert "left_out" not in {notice.code for notice in finding.notices}
    # The straight line's points are the changes from one count to the next.
    assert finding.charts or isinstance(topic, FitMethods)
    assert not re.search(r"\bnan\b|\b512\b", finding.model_dump_json(exclude={"charts"}))
    for chart in finding.charts:
        spec = json.loads(chart.spec)
        alt.Chart.from_dict(spec)
        for row in (row for rows in spec["datasets"].values() for row in rows):
            assert (row.get("reported") or 0) % 5 == 0 or row["reported"] == 7
            assert row.get("series") != "Counted" or row["estimate"] % 5 == 0


def test_a_published_situation_is_rounded_and_a_scenario_is_not():
    topic = SituationReport(line_list=MEASLES.line_list.replace(as_of=None))
    finding = published("measles", topic).finding
    assert "the outbreak had 190 cases and 10 deaths" in finding.sentence
    assert "have 1 to 7 cases so far" in finding.sentence
    assert finding.figures[1].detail == "fatality 5.3% of 190 known outcomes"
    assert "of 763 people" in published("measles", ScenarioComparison(plan=PLAN)).finding.sentence


def test_no_sentence_calls_provisional_counts_a_fall():
    bench = Workbench(ed.load_example("measles"))
    topic = SituationReport(line_list=MEASLES.line_list.replace(as_of=date(1861, 12, 14)))
    sentence = topic.answer(bench).sentence
    assert "provisional" in sentence and not re.search("fall|fell|fewer|lower|down", sentence)
    counts = pd.DataFrame({"day": np.arange(1, 13), "cases": [*[900, 905, 895] * 3, 400, 150, 20]})
    growth = GrowthRate(counts=ed.CountSpec(time="day", count="cases", meaning="new_cases"))
    assert "provisional" in growth.answer(Workbench(ed.Dataset(counts))).sentence


def test_a_line_lists_columns_are_guessed_from_a_raw_file():
    guessed = guess_line_list(ed.read_table("data/measles.csv"))
    assert guessed == MEASLES.line_list.replace(place=None, as_of=None)
    assert guess_line_list(ed.load_example("flu-2009")) is None


def test_an_outbreak_that_has_dwindled_is_not_said_to_be_growing():
    rows = pd.DataFrame({"cases": [1, 0, 0, 0, 2, 3, 5, 9, 14, 20, 25, 9, 2, 1] + [0, 1] * 8})
    topic = ReproductionOverTime(
        counts=ed.CountSpec(count="cases", meaning="new_cases"),
        serial_interval=ed.SerialInterval(mean=15, sd=5),
    )
    assert "was shrinking" in topic.answer(Workbench(ed.Dataset(rows))).sentence


def test_a_window_of_few_cases_that_reaches_one_breaks_a_clear_decline():
    rows = pd.DataFrame(
        {
            "day": [10, 11, 12, 13, 14],
            "cases": [30, 20, 9, 3, 2],
            "estimate": 0.5,
            "conf_low": 0.2,
            "conf_high": [0.8, 0.9, 1.15, 0.9, 0.8],
            "thin": [False, False, True, True, True],
            "latest": False,
            "early": False,
        }
    )
    sentence = rt_sentence(CaseCounts(np.ones(14), "new_cases", 1, None), rows)
    assert "clearly so from day 13" in sentence
    assert "first been clearly below 1 on day 10" in sentence


@pytest.mark.parametrize(
    ("counts", "rule", "title", "places"),
    [
        ([40, 30, 20, 1, 2, 3, 4, 6], None, "the 6 with most cases", "ABCHGF"),
        ([40, 30, 20, 1, 2, 3, 4, 6], Policy(), "the 3 with most cases", "ABC"),
        ([1, 1, 1, 1, 2, 3, 4, 6], Policy(), "6 of 8", "ABCDEF"),
    ],
)
def test_page_one_calls_places_the_largest_only_if_they_are(counts, rule, title, places):
    rows = pd.DataFrame({"county": np.repeat(list("ABCDEFGH"), counts)})
    rows["onset"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(rows.index % 9, "D")
    topic = SituationReport(line_list=ed.LineList(onset="onset", place="county"))
    with writing(Style(policy=rule)):
        table = situation_page("", topic.answer(Workbench(ed.Dataset(rows)))).figures[-1]
    assert (table.title, "".join(table.columns[0].text)) == (f"By county: {title}", places)
