"""Every example in every format, and users' text in all of them."""

import base64
import csv
import json
import re
from io import BytesIO, StringIO
from xml.etree import ElementTree

import docx
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import epidash as ed
from epidash.analyses.diagnostics.findings.checklist import open_problems
from epidash.analyses.effect.findings.answer import Answer, EstimateTables
from epidash.present import tables
from epidash.present.charts import Chart
from epidash.present.text import printable
from epidash.present.workbench import Workbench
from epidash.project.briefing import briefing_document, briefing_html, write_briefing
from epidash.project.examples import examples
from epidash.project.record import Project, example_project
from epidash.report.briefing import Briefing
from epidash.report.document import Document, Heading, Paragraph, Point, page_wide
from epidash.report.formats import pictures
from epidash.report.formats.registry import FORMATS, rendered
from epidash.report.formats.spreadsheets import table_csv, table_excel
from epidash.report.paper.figures import FigureStyle, figure_file
from tests.report.reading_back import html_text, pdf_pages, squeezed, text_of, word_text
from tests.report.studies import point
from tests.support import input_frame

MARKUP = '=cmd|"<b>x</b>" *y* $z$ #read("a") @r </script>'
FORBIDDEN = r"\b(causes|prevents|proves|lives saved|times as likely|no effect|significant|will)\b"


def assert_page_one_fits(document, pages):
    """What follows page one starts on page two, or on the same page if it asks for no break."""
    last = [block for block in document.page_one if isinstance(block, Point)][-1]
    assert squeezed(last.lines[-1]) in pages[0]


@pytest.mark.parametrize("name", examples())
def test_every_example_builds_with_the_figures_on_the_screen(name):
    project = example_project(name)
    bench = Workbench(project.data)
    document = briefing_document(project, bench)
    pages = pdf_pages(rendered(document, ".pdf"))
    assert_page_one_fits(document, pages)
    expected = [document.title, project.data.digest]
    if project.question is not None:
        estimates = EstimateTables(spec=project.question).answer(bench).tables[0]
        expected += [cell for row in estimates.rows() for cell in row]
        if project.question.exposure is not None:
            expected.append(Answer(spec=project.question).answer(bench).sentence)
    for text in ("".join(pages), text_of(document, ".docx"), text_of(document, ".html")):
        assert [part for part in expected if squeezed(part) not in text] == []
    said = json.dumps([block.model_dump(exclude={"charts"}) for block in document.page_one])
    assert not re.findall(FORBIDDEN, said) and not re.findall(r"\bnan\b", said)


def test_page_one_gives_absolute_figures_and_an_icon_array():
    project = example_project("heart-disease").replace(briefing=Briefing(period="over 8 years"))
    document = briefing_document(project)
    assert squeezed("about 10 in 100 over 8 years, against 6 in 100") in text_of(document, ".html")
    arrays = [json.loads(chart.spec)["datasets"]["rows"] for chart in document.page_one[1].charts]
    assert [(sum(dot["affected"] for dot in dots), len(dots)) for dots in arrays] == [
        (10, 100),
        (6, 100),
    ]


def test_page_one_names_every_open_problem():
    project = example_project("colon-cancer")
    problems = open_problems(Workbench(project.data), project.question)
    certainty = point(briefing_document(project), "How sure we are")
    assert problems and all(problem.message in certainty for problem in problems)


def test_a_long_label_in_a_chart_is_not_cut_short():
    project = example_project("mammography")
    (chart,) = Answer(spec=project.question).answer(Workbench(project.data)).charts
    drawn = " ".join(ElementTree.fromstring(pictures.svg_of(chart)).itertext())
    assert "Family history: Yes vs No (Over a year ago rather than Never)" in drawn


def test_a_case_control_study_gets_no_absolute_risk():
    project = example_project("heart-disease")
    project = project.replace(question=project.question.replace(design="case_control"))
    text = text_of(briefing_document(project), ".html")
    assert "in100" not in text and squeezed("No absolute risk is given") in text


def test_scenarios_stand_against_doing_nothing_with_their_assumptions():
    project = example_project("heart-disease").replace(briefing=Briefing(subject="scenarios"))
    comparison = project.scenarios.comparison().answer(Workbench(project.data))
    document = briefing_document(project)
    pages = pdf_pages(rendered(document, ".pdf"))
    assert_page_one_fits(document, pages)
    stated = [comparison.sentence, "not a forecast", *comparison.tables[1].columns[1].text]
    assert all(squeezed(part) in pages[0] for part in stated)
    assert "WCGS" not in "".join(pages)


def test_the_authors_fields_are_printed_only_when_written():
    project = example_project("birth-weight")
    assert "Recommendation" not in briefing_html(project)
    advice = "Offer every pregnant smoker support to stop, at the first visit. " * 8
    written = Briefing(other_evidence=advice, recommendation=advice + "End.", author="Dr Ada Obi")
    document = briefing_document(project.replace(briefing=written))
    pages = pdf_pages(rendered(document, ".pdf"))
    assert_page_one_fits(document, pages)
    assert "DrAdaObi" in pages[0] and not document.overflows


@pytest.mark.parametrize("ending", FORMATS)
def test_markup_and_control_characters_come_out_as_plain_text(ending):
    cohort = input_frame("cohort")
    column, level = f"Col\x0b{MARKUP}", f"Lev\x00\uffff{MARKUP} Ünï Ωμέγα Жук"
    frame = pd.DataFrame({column: cohort.exposed.map({0: "=1+1", 1: level}), "ill": cohort.ill})
    spec = ed.ModelSpec(family="logistic", design="cohort", outcome="ill", exposure=column)
    briefing = Briefing(title=column, author=level, recommendation=level)
    project = Project(data=ed.Dataset(frame, name=column), question=spec, briefing=briefing)
    text = text_of(briefing_document(project), ending)
    assert text.count(squeezed(printable(column))) >= (2 if ending == ".pptx" else 3)
    assert text.count(squeezed(printable(level))) >= 4


def test_the_web_page_asks_for_nothing_and_runs_nothing():
    briefing = Briefing(title="<script>alert(1)</script>", setting='<img src="x">')
    page = briefing_html(example_project("colon-cancer").replace(briefing=briefing))
    assert "<script" not in page and "href=" not in page and "url(" not in page
    assert set(re.findall(r'src="(.{5})', page)) == {"data:"}


def test_a_phone_gets_charts_drawn_to_its_width():
    page = briefing_html(example_project("colon-cancer"))
    narrow = [base64.b64decode(found) for found in re.findall(r'srcset="[^,]+,([^"]+)', page)]
    assert len(narrow) == page.count("<img") > 0
    assert all(pictures.svg_width(svg) <= 360 for svg in narrow)


def test_a_web_pages_charts_leave_room_for_a_wider_font():
    page = briefing_html(example_project("colon-cancer"))
    svg = base64.b64decode(re.findall(r'src="[^,]+,([^"]+)', page)[0])
    left, _, span, _ = map(float, ElementTree.fromstring(svg).attrib["viewBox"].split())
    assert left < 0 and left + span > pictures.svg_width(svg)


def test_word_has_real_tables_and_headings():
    file = docx.Document(
        BytesIO(rendered(briefing_document(example_project("birth-weight")), ".docx"))
    )
    first_rows = [[cell.text for cell in table.rows[0].cells] for table in file.tables]
    assert ["Term", "Coefficient (95% CI)", "Standard error", "p"] in first_rows
    assert "Appendix" in [p.text for p in file.paragraphs if p.style.name == "Heading 1"]


def test_missing_glyphs_are_reported(tmp_path):
    project = example_project("british-doctors").replace(briefing=Briefing(title="Rₜ in 北京"))
    (remark,) = write_briefing(project, tmp_path / "a.pdf")
    assert "U+5317 and U+4EAC" in remark
    assert "Rtin??" in pdf_pages((tmp_path / "a.pdf").read_bytes())[0]
    assert write_briefing(project, tmp_path / "a.HTML") == []
    assert "北京" in html_text((tmp_path / "a.HTML").read_bytes())
    write_briefing(project, tmp_path / "a.docx")
    assert "北京" in word_text((tmp_path / "a.docx").read_bytes())


@pytest.mark.parametrize(("name", "cause"), [("a.txt", "must end in"), ("no/a.html", "written")])
def test_a_bad_path_is_refused(tmp_path, name, cause):
    with pytest.raises(ed.InputError, match=cause):
        write_briefing(example_project("british-doctors"), tmp_path / name)


def test_a_wide_long_table_loses_no_cell():
    columns = [tables.text_column("Name", (f"row{row}x" for row in range(70)))]
    columns += [tables.count_column(f"c{c}", range(c * 100, c * 100 + 70)) for c in range(1, 10)]
    table = tables.Table(title="Wide", columns=tuple(columns))
    blocks = (Heading(text="Long" * 60), *page_wide(table), Paragraph(text="End"))
    text = text_of(Document(title="T", byline="", page_one=blocks), ".pdf")
    assert "Long" * 60 in text and all(cell in text for row in table.rows() for cell in row)


def test_charts_download_as_pictures_and_a_broken_one_harms_no_other():
    project = example_project("heart-disease")
    (chart,) = Answer(spec=project.question).answer(Workbench(project.data)).charts
    aborting = {"mark": {"type": "text", "text": {"expr": "'\\u0001'"}}, "data": {"values": [{}]}}
    with pytest.raises(ed.InputError, match="could not be drawn"):
        pictures.png_of(Chart(title="Odd", alt="", spec=json.dumps(aborting)))
    texts = list(ElementTree.fromstring(figure_file(chart, "svg", FigureStyle())).itertext())
    assert chart.title in texts and "1.83 (1.43 to 2.35)" in texts
    assert pictures.png_of(chart).startswith(b"\x89PNG")


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sampled_from(["=", "+", "-", "@", "\t=", " ="]), st.text(max_size=8))
def test_text_that_looks_like_a_formula_stays_text(start, rest):
    text = f"{start}A{rest}"
    columns = (tables.text_column(text, [text]), tables.number_column("Value", [-1 / 3]))
    table = tables.Table(title=text, columns=columns, note=text)
    heading, row = csv.reader(StringIO(table_csv(table).decode("utf-8-sig")))
    assert heading[0] == row[0] == f"'{printable(text)}" and float(row[1]) == -1 / 3
    book = openpyxl.load_workbook(BytesIO(table_excel(table)))
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
    assert [cell.value for cell in book["As shown"][3]] == [printable(text), "−0.3333"]
    assert book["Unrounded"]["B3"].value == pytest.approx(-1 / 3, rel=1e-15)
