import json
import re

import altair as alt
import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.trends.findings.answer import TrendAnswer
from epidash.analyses.trends.findings.description import TrendParts, TrendRates
from epidash.analyses.trends.findings.details import PlaceboDates, TrendEstimates, TrendProjection
from epidash.analyses.trends.findings.joinpoints import TrendJoinpoints
from epidash.present.policy import Policy, Style, writing
from epidash.present.publication import publish
from epidash.present.workbench import Workbench
from tests.support import input_frame

WEEKS = ed.TrendSpec(
    time="week", outcome="cases", population="people", group="place", population_repeats="sum"
)
SINGLE = WEEKS.replace(group=None, repeats="sum", intervention="2019-01-01")
YEARS = WEEKS.replace(group=None, repeats="sum", period="year", time="year", uneven="zero")
TOPICS = {
    "groups": TrendAnswer(trend=WEEKS),
    "one group": TrendAnswer(trend=WEEKS, level="Small"),
    "intervention": TrendAnswer(trend=SINGLE),
    "alerts": TrendAnswer(trend=WEEKS.replace(aim="alerts"), level="Small"),
    "excess": TrendAnswer(trend=WEEKS.replace(aim="excess")),
    "estimates": TrendEstimates(trend=SINGLE),
    "placebos": PlaceboDates(trend=YEARS.replace(intervention="2019-01-01")),
    "projection": TrendProjection(trend=WEEKS, level="Small", periods=4),
    "rates": TrendRates(trend=WEEKS, level="Small"),
    "parts": TrendParts(trend=WEEKS),
    "joinpoints": TrendJoinpoints(trend=YEARS),
}


@pytest.fixture(scope="module")
def bench():
    weeks = pd.date_range("2000-01-03", "2024-12-23", freq="7D")
    frame = pd.DataFrame({"week": weeks.repeat(2), "place": ["Large", "Small"] * len(weeks)})
    cases = np.random.default_rng(1).poisson(np.tile([60, 6], len(weeks)))
    cases[-1] = 23
    frame = frame.assign(cases=cases, people=100_000, year=frame.week.dt.year)
    return Workbench(ed.Dataset(frame))


@pytest.mark.parametrize("name", TOPICS)
def test_every_finding_is_published_with_no_exact_count(bench, name):
    with writing(Style(policy=Policy())):
        publication = publish(TOPICS[name], bench)
    finding = publication.finding
    assert not publication.reason and not [
        part for part in publication.omissions if "chart" in part
    ]
    assert "left_out" not in {notice.code for notice in finding.notices}
    assert not re.search(r"\bnan\b|\b23\b(?! [A-Z])", finding.sentence)
    counts = [
        text for t in finding.tables for c in t.columns if c.kind == "count" for text in c.text
    ]
    assert all(re.fullmatch(r"1 to 7|withheld|[\d,]*[05]", text) for text in counts)
    for chart in finding.charts:
        spec = json.loads(chart.spec)
        alt.Chart.from_dict(spec)
        points = [row["estimate"] or 0 for row in spec["datasets"].get("points", ())]
        if name in ("alerts", "projection"):
            assert points and not np.mod(np.round(points, 6), 5).any()


def test_alerts_name_the_place_first(bench):
    finding = TrendAnswer(trend=WEEKS.replace(aim="alerts")).answer(bench)
    assert finding.sentence.startswith(
        "In the week from 23 December 2024, there was an alert for Small."
    )
    assert finding.tables[0].rows()[0][:2] == ("Small", "23")


@pytest.mark.parametrize("column", ["D", "died", "Number of new cases"])
def test_rates_read_grammatically_whatever_the_column_is_called(column):
    data = ed.Dataset(input_frame("testis_raw").rename(columns={"D": column}))
    spec = ed.TrendSpec(time="P", outcome=column, population="Y", age="A", standard="segi")
    finding = TrendAnswer(trend=spec).answer(Workbench(data))
    assert re.search(
        r"the age-standardised rate of [^,]+ was 2.5% higher each year", finding.sentence
    )
    assert ("9.34", "per 100,000") in [(figure.value, figure.detail) for figure in finding.figures]
    last = TrendRates(trend=spec).answer(Workbench(data)).tables[0].rows()[0]
    assert last == ("1996", "282", "9.34 (8.25 to 10.57)")
