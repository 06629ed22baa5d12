"""What the views say under a survey's design: weighted figures beside unweighted counts."""

import re

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.explore.findings.occurrence import RiskByLevel
from epidash.analyses.explore.findings.overview import MissingValues, Overview
from epidash.analyses.explore.findings.pairs import CrossTable
from epidash.analyses.explore.findings.population import PopulationEstimates
from epidash.analyses.explore.findings.table_one import TableOne
from epidash.analyses.explore.findings.two_by_two import TwoByTwoTable
from epidash.present import policy
from epidash.present.publication import publish
from epidash.present.workbench import Workbench
from epidash.project.record import Project
from epidash.ui.explore.views import views_for
from tests.analyses.explore.test_surveys import DESIGN, DESIGNS, NHANES
from tests.models.weighting import surveyed
from tests.support import codes
from tests.ui.driver import App

HIGH = "high_cholesterol"
FOCUS = ed.Focus(design="cross_sectional", outcome=HIGH, event="Yes")
TOPICS = [
    TableOne(columns=[HIGH], by="sex"),
    PopulationEstimates(column=HIGH, by="sex"),
    RiskByLevel(focus=FOCUS, exposure="sex"),
    TwoByTwoTable(focus=FOCUS, exposure="sex"),
    CrossTable(x="sex", y=HIGH),
]
WOMEN = NHANES.frame.dropna().query("sex == 'Female'")


def text_of(finding):
    cells = (cell for table in finding.tables for row in table.rows() for cell in row)
    return " ".join([finding.sentence, *cells])


def for_anyone(topic, data):
    with policy.writing(policy.Style(policy=policy.Policy())):
        return publish(topic, Workbench(data)).finding


@pytest.mark.parametrize("topic", TOPICS, ids=lambda topic: topic.kind)
def test_shares_are_weighted_and_counts_are_not(topic):
    is_high = WOMEN[HIGH] == "Yes"
    weighted = f"{100 * np.average(is_high, weights=WOMEN.weight):.1f}"
    finding = topic.answer(Workbench(NHANES))
    assert weighted in text_of(finding) and f"{is_high.sum()}" in text_of(finding)
    assert f"{100 * is_high.mean():.1f}%" not in text_of(finding)
    assert "people sampled" in finding.tables[0].note and "linearisation" in finding.method
    assert weighted in text_of(for_anyone(topic, NHANES))


@pytest.mark.parametrize("topic", TOPICS, ids=lambda topic: topic.kind)
def test_a_share_that_rests_on_few_people_is_not_published(topic):
    few = NHANES.frame.drop(WOMEN.index[WOMEN[HIGH] == "Yes"][3:])
    women = few.dropna().query("sex == 'Female'")
    share = 100 * np.average(women[HIGH] == "Yes", weights=women.weight)
    data, written = surveyed(few, **DESIGN), rf"[ (]{share:.1f}(%| \()"
    assert re.search(written, text_of(topic.answer(Workbench(data))))
    assert not re.search(written, text_of(for_anyone(topic, data)))


def test_the_population_is_given_only_where_the_weights_count_one():
    rows, topic = NHANES.frame, TableOne(columns=["sex"])
    assert f"{rows.weight.sum():,.0f}" in text_of(topic.answer(Workbench(NHANES)))
    scaled = rows.weight / rows.weight.mean()
    for name, weights in (("w", scaled), ("v005", 1e6 * scaled)):
        data = surveyed(rows[["sex"]].assign(**{name: weights}), weight=name)
        assert "Population" not in text_of(topic.answer(Workbench(data)))


def test_the_overview_is_weighted_or_says_that_it_is_not():
    rows = NHANES.frame
    white = f"White {np.average(rows.race == 'White', weights=rows.weight):.1%}"
    assert white in text_of(Overview().answer(Workbench(NHANES)))
    unsettled = surveyed(rows.assign(weight=rows.weight.where(rows.index > 0)), **DESIGN)
    finding = Overview().answer(Workbench(unsettled))
    assert "unsettled_design" in codes(finding)
    assert f"White {(rows.race == 'White').mean():.1%}" in text_of(finding)
    gaps = MissingValues(focus=ed.Focus(outcome="sex")).answer(Workbench(NHANES))
    tested = surveyed(rows.assign(gap=pd.isna(rows[HIGH])), **DESIGN)
    expected = CrossTable(x="gap", y="sex").analyse(Workbench(tested)).test.p_value
    assert gaps.tables[0].raw()["Holm p"].tolist() == pytest.approx([expected])


@pytest.mark.parametrize("name", ["linearised", "jackknife"])
def test_every_view_answers_or_names_the_design(name):
    spec = ed.ModelSpec(family="logistic", design="cohort", outcome="good", exposure="poor")
    app = App("explore", Project(data=DESIGNS[name], question=spec))
    for view in views_for(DESIGNS[name]):
        app.set("View", view)
        assert not app.test.error, (view, app.test.error[0].value)
        is_refused = view == "Survival"  # The question has no follow-up time.
        assert (
            'class="sentence"' in str([e.proto.body for e in app.test.get("html")])
        ) != is_refused, view


def test_published_degrees_of_freedom_say_that_they_are_rounded():
    topic = PopulationEstimates(column=HIGH, by="sex")
    df = NHANES.frame.groupby([DESIGN["strata"], DESIGN["psu"]], observed=True).ngroups
    df -= NHANES.frame[DESIGN["strata"]].nunique()
    exact, public = (
        {column.heading: column.text[0] for column in finding.tables[0].columns}
        for finding in (topic.answer(Workbench(NHANES)), for_anyone(topic, NHANES))
    )
    assert exact["df"] == str(df)
    assert public["df, rounded"] == str(5 * round(df / 5)) and "df" not in public
