"""No count from 1 to 4 can be read, or worked out, from a briefing."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import epidash as ed
from epidash.analysis.explore.people import Focus
from epidash.datasets.editing import Filter
from epidash.notices import Notice
from epidash.present.finding import Finding
from epidash.present.findings.effect import Estimates
from epidash.present.findings.explore.two_by_two import TwoByTwoTable
from epidash.present.workbench import Workbench
from epidash.project.preparation import Preparation
from epidash.project.record import Project, example_project
from epidash.project.reporting import briefing_document, write_briefing
from epidash.report.briefing import Briefing, Pin
from epidash.report.document import KeyFigures, Pictures
from epidash.report.suppression import WITHHELD, Guard

SPEC = ed.ModelSpec(family="logistic", design="cohort", outcome="ill", exposure="exposed")


def study(cells, public=False, **columns):
    """Ill and well among the exposed, then among the rest."""
    frame = pd.DataFrame(
        {
            "exposed": np.repeat([1, 1, 0, 0], cells),
            "ill": np.repeat([1, 0, 1, 0], cells),
            **columns,
        }
    )
    return Project(data=ed.Dataset(frame, public=public), question=SPEC.adjusted_for([*columns]))


def printed(document):
    return json.dumps([block.model_dump() for block in document.blocks], ensure_ascii=False)


def without_digest(project):
    return printed(briefing_document(project)).replace(project.data.digest, "")


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 3), st.integers(20, 60), st.integers(1, 3))
def test_studies_that_differ_in_a_small_cell_have_the_same_briefing(place, size, small):
    def with_cell(count):
        cells = [size] * 4
        cells[place], cells[place ^ 1] = count, size - count
        return study(cells)

    assert without_digest(with_cell(small)) == without_digest(with_cell(small + 1))


def test_table_one_does_not_give_back_a_few_events_as_a_mean():
    def with_events(count):
        visits = [count] + [0] * 39 + [2] * 40
        frame = pd.DataFrame({"exposed": np.repeat([1, 0], 40), "ill": visits})
        return Project(data=ed.Dataset(frame), question=SPEC.replace(family="poisson"))

    assert without_digest(with_events(3)) == without_digest(with_events(4))


def test_the_author_is_told_what_was_hidden(tmp_path):
    project = study([3, 40, 20, 50])
    document = briefing_document(project)
    assert WITHHELD in document.page_one[0].text
    assert not any(isinstance(block, KeyFigures | Pictures) for block in document.blocks)
    assert "The answer" in write_briefing(project, tmp_path / "a.html")[0]


@pytest.mark.parametrize(
    "project",
    [
        study([5, 40, 20, 50]),
        study([3, 40, 20, 50], public=True),
        study([3, 40, 20, 50]).replace(briefing=Briefing(suppress=False)),
    ],
    ids=["five", "public", "switched off"],
)
def test_what_is_not_suppressed(project):
    document = briefing_document(project)
    assert document.hidden == () and isinstance(document.page_one[1], KeyFigures)


def test_a_rare_level_costs_only_its_lines_of_table_one():
    order = np.arange(200)
    project = study([30, 70, 20, 80], rare=(order % 33 == 0) * 1, age=40.0 + order % 7)
    document = briefing_document(project)
    assert "rare in Table 1" in document.hidden and isinstance(document.page_one[1], KeyFigures)
    assert "age, mean" in printed(document) and "rare, n (%)" not in printed(document)


def test_no_total_gives_away_a_few_missing_rows():
    age = 40.0 + np.arange(913) % 7
    age[:2] = np.nan
    text = without_digest(study([130, 270, 120, 393], age=age))
    assert "911 people" in text and "A few more records" in text
    assert '"913"' not in text and "913 " not in text and '"400"' not in text


def test_a_pin_of_private_data_stays_suppressed_beside_a_public_example():
    private = study([3, 40, 20, 50])
    briefing = Briefing().pinning(Estimates(spec=SPEC), Workbench(private.data))
    document = briefing_document(example_project("british-doctors").replace(briefing=briefing))
    assert document.hidden == ("The pinned result “Estimates”",)


def test_individuals_are_kept_out_even_of_a_stored_pin_with_suppression_off():
    finding = Finding(title="Scatter", counts=(), sentence="Row 52 is odd.", holds_rows=True)
    briefing = Briefing(suppress=False, pins=(Pin(kind="any", request="{}", finding=finding),))
    project = example_project("british-doctors").replace(briefing=briefing)
    assert "Row 52" not in printed(briefing_document(project))


def test_a_filter_that_drops_one_person_does_not_name_them():
    project = study([30, 70, 20, 80])
    named = replace(
        project.data, frame=project.data.frame.assign(who=[f"P{n}" for n in range(200)])
    )
    steps = (
        Filter(column="who", test="is_not", values=("P52",)),
        Filter(column="ill", test="present"),
    )
    preparation = Preparation(steps=steps)
    document = briefing_document(
        project.replace(data=preparation.apply(named), preparation=preparation)
    )
    assert "P52" not in printed(document) and "2. Keep rows where “ill”" in printed(document)


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("In “Ward”, “C” has only one person.", False),
        ("3 of 200 rows (1.5%) are influential.", False),
        ("There are 2 duplicate rows.", False),
        ("Row 52 moves the estimate most.", False),
        ("There are 13 events, or 2.4 events for each coefficient.", True),
        ("Pearson χ² 11.2 on 4 degrees of freedom.", True),
    ],
)
def test_remarks_lose_their_small_counts(message, kept):
    finding = Finding(title="", counts=(), notices=(Notice(code="any", message=message),))
    shown = Guard(True).finding("", finding).notices[0].message
    assert shown == message if kept else "[hidden]" in shown and not set(shown) & set("0123456789")


@pytest.mark.parametrize(("missing", "is_shown"), [(0, True), (2, False), (5, True)])
@pytest.mark.parametrize(
    "topic",
    [Estimates(spec=SPEC), TwoByTwoTable(focus=Focus.of(SPEC), exposure="exposed")],
    ids=lambda topic: topic.kind,
)
def test_a_pin_less_the_answer_does_not_describe_a_few_people(topic, missing, is_shown):
    age = 40.0 + np.arange(913) % 7
    age[:missing] = np.nan
    project = study([130, 270, 120, 393], age=age)
    pinned = project.replace(briefing=Briefing().pinning(topic, Workbench(project.data)))
    hidden = briefing_document(pinned).hidden
    assert any("its rows differ" in what for what in hidden) != is_shown


def test_a_pin_from_before_one_more_case_is_withheld():
    before = Workbench(study([30, 70, 20, 80]).data)
    briefing = Briefing().pinning(Estimates(spec=SPEC), before)
    document = briefing_document(study([31, 70, 20, 80]).replace(briefing=briefing))
    assert "its rows differ" in document.hidden[0]


def test_a_case_control_briefing_says_that_the_odds_ratio_differs():
    project = study([100] * 4, sex=np.repeat([0, 1] * 4, [80, 20, 20, 80, 20, 80, 80, 20]))
    project = project.replace(question=project.question.replace(design="case_control"))
    assert "The odds ratio differs by sex" in printed(briefing_document(project))
