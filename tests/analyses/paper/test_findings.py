"""The paper's findings for every family, for publication, and after a change of data."""

import json

import altair as alt
import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.paper.findings.attributable import AttributableCases
from epidash.analyses.paper.findings.flow import FlowDiagram
from epidash.analyses.paper.findings.many import ManyAssociations
from epidash.analyses.paper.findings.models import ModelsTable
from epidash.analyses.paper.findings.sensitivity import SensitivityAnalyses
from epidash.analyses.paper.findings.subgroups import SubgroupPlot
from epidash.datasets.dataset import as_dataset
from epidash.present import policy
from epidash.present.publication import publish
from epidash.present.workbench import Workbench
from epidash.project.briefing import briefing_html, refresh_pins
from epidash.project.examples import examples
from epidash.project.flow import flow_diagram
from tests.analyses.paper.rotterdam import SPEC, bench, figures, project
from tests.report.studies import with_pins
from tests.support import codes
from tests.ui.awkward import QUESTIONS, opened, study
from tests.ui.touring import GAP, LEAK

ROUNDED = policy.Style(policy=policy.Policy())
ADULTS = ed.Filter(column="age", test=">=", values=["30"])


def topics(spec, rows):
    return [
        ModelsTable(spec=spec, adjustments=[spec.covariates[:1]], p_values=True),
        ModelsTable(spec=spec, every_term=True, same_rows=False),
        SubgroupPlot(spec=spec, columns=spec.covariates[:2]),
        ManyAssociations(spec=spec, columns=spec.predictors[:3], correction="fdr", per_sd=True),
        SensitivityAnalyses(spec=spec),
        AttributableCases(spec=spec),
        FlowDiagram(spec=spec, rows=rows),
    ]


def assert_answers_or_refuses(asked):
    own, answered = asked.workbench(), 0
    for topic in topics(own.model(asked.question).spec, len(asked.data.frame)):
        try:
            findings = [topic.answer(own)]
        except ed.InputError as error:
            assert error.code in ("unsupported", "no_question"), error
            continue
        answered += 1
        with policy.writing(ROUNDED):
            findings.append(publish(topic, own).finding)
        for finding in filter(None, findings):
            prose = [finding.title, finding.sentence, finding.method]
            prose += [*(n.message for n in finding.notices), *(t.note for t in finding.tables)]
            cells = [cell for table in finding.tables for row in table.rows() for cell in row]
            assert not [text for text in prose if GAP.search(text)]
            assert not [text for text in (*prose, *cells) if LEAK.search(text.replace("None", ""))]
    assert answered >= 2


@pytest.mark.parametrize(
    "name",
    [
        name
        if name in ("linear", "multinomial")
        else pytest.param(name, marks=pytest.mark.validation)
        for name in QUESTIONS
    ],
)
def test_every_family_gets_an_answer_or_a_reason(name):
    assert_answers_or_refuses(opened(study(), QUESTIONS[name]))


@pytest.mark.validation
@pytest.mark.parametrize("name", [name for name, about in examples().items() if about.question])
def test_every_example_gets_an_answer_or_a_reason(name):
    assert_answers_or_refuses(ed.example_project(name))


def test_the_charts_are_valid():
    for topic in (SubgroupPlot(spec=SPEC, columns=["age"]), FlowDiagram(spec=SPEC, rows=2_982)):
        spec = json.loads(topic.answer(bench()).charts[0].spec)
        assert spec.pop("datasets")["rows"]
        alt.Root.validate(spec)


def test_the_flow_follows_the_steps_and_the_missing_values():
    asked = project(
        ADULTS,
        ed.Label(column="age", label="Age"),
        ed.SetMissing(column="nodes", values=["1"]),
    )
    frame, own = bench().data.frame, asked.workbench()
    young, gaps = (frame.age < 30).sum(), ((frame.age >= 30) & (frame.nodes == 1)).sum()
    raw = flow_diagram(asked, own, SPEC).answer(own).tables[0].raw()
    assert raw["Rows left out"].dropna().tolist() == [young, gaps, gaps]
    assert raw["Rows remaining"].dropna().tolist() == [2_982, 2_982 - young, 2_982 - young - gaps]


def test_a_flow_pinned_from_other_data_does_not_keep_their_counts():
    asked = project(ADULTS)
    finding = flow_diagram(asked, asked.workbench(), SPEC).answer(bench())
    assert "steps_unknown" in codes(finding) and "all 2,982 rows after" in finding.sentence


def test_a_published_flow_hides_a_small_exclusion_and_whom_it_names():
    asked = project(ed.Filter(column="pid", test="is_not", values=["1234", "77"]))
    own = asked.workbench()
    with policy.writing(ROUNDED):
        finding = publish(flow_diagram(asked, own, SPEC), own).finding
    text = finding.model_dump_json()
    assert "1 to 7 left out" in text and "1234" not in text and "2,982" not in text


def test_a_small_subgroup_is_withheld_from_the_table_and_the_chart():
    frame = bench().data.frame.assign(site=np.where(np.arange(2_982) % 100, "Large", "Small"))
    own, topic = Workbench(as_dataset(frame)), SubgroupPlot(spec=SPEC, columns=["grade", "site"])
    with policy.writing(ROUNDED):
        finding = publish(topic, own).finding
    assert {row[3] for row in finding.tables[0].rows()[-2:]} == {"withheld"}
    assert finding.tables[0].rows()[0][1] == "160/340"
    drawn = json.loads(finding.charts[0].spec)["datasets"]["rows"]
    assert [row["estimate"] is None for row in drawn[-5:]] == [False, False, True, True, True]


def test_a_published_crude_ratio_comes_from_the_rounded_counts():
    counts = {"ill": [1, 0] * 4, "x": [1, 1, 0, 0] * 2, "sex": ["F"] * 4 + ["M"] * 4}
    frame = pd.DataFrame(counts | {"n": [21, 30, 9, 40, 21, 30, 9, 42]})
    spec = ed.ModelSpec(
        family="logistic", outcome="ill", exposure="x", covariates=["sex"], frequency="n"
    )
    with policy.writing(ROUNDED):
        (table,) = ModelsTable(spec=spec).answer(Workbench(as_dataset(frame))).tables
    # 42 of 102 and 18 of 100 become 40 of 100 and 20 of 100.
    assert figures(table, "Crude OR", 2)[0] == pytest.approx((40 / 60) / (20 / 80))


def test_the_fraction_goes_on_page_one_with_its_assumption():
    asked = ed.example_project("heart-disease")
    own, briefing = asked.workbench(), ed.Briefing(appendix=False)
    plain, chosen = (
        briefing_html(asked.replace(briefing=briefing.replace(attributable=wanted)), own)
        for wanted in (False, True)
    )
    assert "one of cause and effect" in chosen and "one of cause and effect" not in plain


def test_a_refreshed_flow_starts_at_the_rows_read():
    pinned = project(ADULTS)
    pinned = with_pins(pinned, flow_diagram(pinned, pinned.workbench(), SPEC))
    older = project(ed.Filter(column="age", test=">=", values=["50"]))
    (pin,) = refresh_pins(older.replace(briefing=pinned.briefing))[0].briefing.pins
    left = (bench().data.frame.age >= 50).sum()
    assert pin.finding.sentence == f"Of 2,982 rows read, the analysis used {left:,} people."


def test_a_small_group_that_is_not_compared_costs_no_subgroup():
    frame = bench().data.frame
    arm = np.where(np.arange(2_982) % 200, np.where(frame.hormon, "B", "A"), "C")
    spec = SPEC.replace(exposure="arm", lead={"arm": "B"})
    own = Workbench(as_dataset(frame.assign(arm=arm)))
    with policy.writing(ROUNDED):
        rows = publish(SubgroupPlot(spec=spec, columns=["grade"]), own).finding.tables[0].rows()
    assert "withheld" not in str(rows[1:])


def test_those_with_no_follow_up_leave_the_flow_for_that_reason(tmp_path):
    rows = pd.DataFrame({"entered": 2000.5, "died": [1999.5, 2001.5, None, 2003.5], "left": 2005.5})
    rows.to_csv(file := tmp_path / "register.csv", index=False)
    step = ed.FollowUp(entry="entered", events=["died"], exits=["left"], backwards="leave_out")
    source, data, preparation = ed.Preparation(steps=[step]).replay(file)
    asked = ed.Project(data=data, source=source, preparation=preparation)
    (change,) = flow_diagram(asked, asked.workbench(), SPEC).steps
    assert (change.reason, change.after) == ("An event or exit before the day of entry", 3)
