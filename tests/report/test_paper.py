"""Figures for a journal, and the paper's Word file."""

import re
from io import BytesIO
from xml.etree import ElementTree

import docx
import pandas as pd
import pytest
from PIL import Image

import epidash as ed
from epidash.analyses.paper.findings.models import ModelsTable
from epidash.analyses.paper.findings.subgroups import SubgroupPlot
from epidash.analyses.rates.findings.selection import main_topic
from epidash.present.effect_charts import band_plot
from epidash.project.examples import examples
from epidash.report.paper.figures import FigureStyle, axis_titles, figure_data, figure_file
from epidash.report.paper.journal import table_word
from tests.analyses.paper.rotterdam import SPEC, bench, project
from tests.support import as_in_r, reference

CURVE = pd.DataFrame(
    {"x": [1, 2], "series": "=A1", "estimate": [2, 3], "conf_low": 1, "conf_high": 4}
)
CHART = band_plot("A curve", CURVE, "Dose", "Response")


def test_a_picture_has_the_width_and_resolution_that_were_asked_for():
    picture = Image.open(BytesIO(figure_file(CHART, "png", FigureStyle(width=127, dpi=200))))
    assert picture.width == 1_000 and picture.info["dpi"] == pytest.approx((200, 200), abs=0.01)
    pdf = figure_file(CHART, "pdf", FigureStyle(width=127))
    assert float(re.findall(rb"/MediaBox ?\[0 0 ([\d.]+)", pdf)[0]) == pytest.approx(360)


def test_titles_are_replaced_or_removed_and_stay_text():
    assert axis_titles(CHART) == {"x": "Dose", "y": "Response"}
    style = FigureStyle(title='<b> & "\\x', x_title="Dose (mg)", y_title="", width=85)
    root = ElementTree.fromstring(figure_file(CHART, "svg", style))
    texts = set(root.itertext())
    assert {style.title, "Dose (mg)"} <= texts and not {"A curve", "Dose", "Response"} & texts
    assert root.get("width") == "85mm"


@pytest.mark.parametrize("grey", [False, True])
def test_grey_leaves_no_colour(grey):
    svg = figure_file(CHART, "svg", FigureStyle(grey=grey)).decode()
    paints = set(re.findall(r'(?:fill|stroke)="([^"]+)"', svg)) - {"none", "transparent"}
    assert all(re.fullmatch(r"rgb\((\d+),\1,\1\)", paint) for paint in paints) == grey


def test_a_picture_that_is_too_large_is_refused():
    with pytest.raises(ed.InputError, match="Lower the width"):
        figure_file(CHART, "png", FigureStyle(width=400, dpi=1_200))


def test_a_figure_comes_with_its_data():
    curve = pd.read_csv(BytesIO(figure_data(CHART)))
    assert curve.estimate.tolist() == [2, 3] and set(curve.series) == {"'=A1"}
    (chart,) = SubgroupPlot(spec=SPEC, columns=["grade"]).answer(bench()).charts
    expected = [row[0] for row in reference("paper")["subgroups"]["grade"]["ratios"]]
    assert pd.read_csv(BytesIO(figure_data(chart))).Estimate[2:].tolist() == as_in_r(expected)


def test_a_map_comes_with_its_places_and_not_their_outlines():
    rates = ed.example_project(next(name for name, about in examples().items() if about.rates))
    chart = main_topic(rates.rates, rates.boundaries).answer(rates.workbench()).charts[0]
    places = pd.read_csv(BytesIO(figure_data(chart)))
    assert list(places) == ["name", "text", "cases", "shade"] and places.name.nunique() > 10


def test_a_table_in_word_is_a_real_table_with_real_indents():
    (table,) = ModelsTable(spec=SPEC).answer(bench()).tables
    (written,) = docx.Document(BytesIO(table_word(table))).tables
    cells = [[cell.text for cell in row.cells] for row in written.rows[1:]]
    assert cells == [[text.strip() for text in row] for row in table.rows()]
    assert written.cell(2, 0).paragraphs[0].paragraph_format.left_indent > 0


def texts_of(path):
    file = docx.Document(path)
    cells = [cell.text.strip() for table in file.tables for row in table.rows for cell in row.cells]
    return [*(paragraph.text for paragraph in file.paragraphs), *cells]


def test_a_raw_file_becomes_a_paper(tmp_path):
    assert ed.write_paper(project(), tmp_path / "paper.docx", ed.Paper(exact=True)) == []
    texts = texts_of(tmp_path / "paper.docx")
    captions = [text.split(".")[0] for text in texts if re.match(r"(Table|Figure) \d", text)]
    assert captions == ["Table 1", "Table 2", "Table 3", "Figure 1", "Figure 2", "Figure 3"]
    assert len(docx.Document(tmp_path / "paper.docx").inline_shapes) == 3
    assert (
        "{:.2f} ({:.2f} to {:.2f})".format(*reference("paper")["sensitivity"]["main"][0]) in texts
    )
    assert "2,643" in texts
    cited = {
        n for text in texts for run in re.findall(r"\[([\d, ]+)\]", text) for n in run.split(", ")
    }
    assert cited == {text.split(".")[0] for text in texts if re.match(r"\d+\. \w", text)} != set()


def test_private_data_are_rounded_unless_asked_and_a_failed_part_costs_only_itself(tmp_path):
    asked = project(question=SPEC.replace(propensity="overlap"))
    remarks = ed.write_paper(
        asked, tmp_path / "paper.docx", ed.Paper(parts=["subgroups", "models"])
    )
    assert remarks[0].startswith("“Subgroups” is left out")
    texts = texts_of(tmp_path / "paper.docx")
    assert "2,645" in texts and "2,643" not in texts
    assert any("propensity score weighting" in text for text in texts)


def test_a_paper_needs_a_question_and_a_word_file(tmp_path):
    with pytest.raises(ed.InputError, match=r"must end in \.docx"):
        ed.write_paper(project(), tmp_path / "paper.pdf")
    with pytest.raises(ed.InputError, match="State one first"):
        ed.write_paper(project(question=None), tmp_path / "paper.docx")


def test_the_methods_state_the_design_once_and_the_paper_has_the_pages_own_answer(tmp_path):
    ed.write_paper(ed.example_project("cholesterol-survey"), tmp_path / "survey.docx")
    text = " ".join(texts_of(tmp_path / "survey.docx"))
    assert text.count("The survey's design had") == 1 and "Prevalence ratio (95% CI)" in text


def test_competing_events_are_named_cited_and_summed_up(tmp_path):
    ed.write_paper(ed.example_project("gammopathy"), tmp_path / "cohort.docx")
    title, *rest = texts_of(tmp_path / "cohort.docx")
    text = " ".join(rest)
    assert title.startswith("Progression by") and text.count("could be ruled out") == 1
    assert "Aalen OO" in text and "Gray's test of the whole curves: p = " in text
