"""What every page shares: how results are drawn, and the way into the examples."""

import re

import pandas as pd
import pytest

import epidash as ed
from epidash.present.glossary import terms_in, with_meanings
from epidash.project.examples import examples
from epidash.ui.data.example_gallery import GALLERY
from epidash.ui.display import _paragraph
from tests.ui.driver import App


def markup(app):
    return " ".join(element.proto.body for element in app.test.get("html"))


def test_a_term_is_explained_once_and_only_as_a_whole_word():
    html = with_meanings("<td>Ratio of odds ratios</td><td>RERI, RERI</td><td>SAUCE, Rt-PCRs</td>")
    assert ">Ratio of odds ratios</abbr>" in html and ">RERI</abbr>, RERI<" in html
    assert html.count("<abbr") == 2


def test_a_users_own_word_is_not_explained():
    assert with_meanings("AUC", besides=terms_in(["Drug AUC"])) == "AUC"


def test_the_ratio_in_the_sentence_is_among_the_key_figures():
    app = App("fit")
    assert "Risk ratio 1.83 95% CI 1.43 to 2.35 Adjusted odds ratio 2.01 95% CI 1.51" in app.text
    assert ">odds ratio</abbr>" in markup(app)


@pytest.mark.parametrize(("columns", "scrolls"), [(40, False), (41, True)])
def test_a_table_that_scrolls_says_so(columns, scrolls):
    frame = pd.DataFrame({f"x{i}": [1.5, 2.5, 4.0] for i in range(columns)})
    app = App("explore", ed.Project(data=ed.read_table(frame.to_csv(index=False).encode())))
    assert ('class="result long"' in markup(app)) == scrolls
    assert (f"Scroll the table for all {columns} rows." in app.text) == scrolls


def test_the_gallery_holds_every_example_once():
    assert sorted(name for group in GALLERY.values() for name in group) == sorted(examples())


@pytest.mark.parametrize(
    ("name", "answer"),
    [("seat-belts", "rate ratio 0.87,"), ("boarding-school", "of 763 people infected")],
)
def test_an_example_opens_on_its_answer(name, answer):
    assert answer in App("simulate").go("data").example(name).text


@pytest.mark.parametrize(
    ("example", "page", "text"),
    [("wheeze", "explore", "2,148 rows, with"), ("oswego", "trends", "use the epidemic curve")],
)
def test_a_page_speaks_to_the_data_at_hand(example, page, text):
    assert text in App(page, ed.example_project(example)).text


@pytest.mark.parametrize(
    ("text", "lead"),
    [
        ("It was lower for Type B. The data agree.", "It was lower for Type B. "),
        ("That is all it is adjusted for. Links remain.", "That is all it is adjusted for. "),
        ("It was higher in St. Louis vs. Leeds.", "It was higher in St. Louis vs. Leeds."),
    ],
)
def test_only_the_first_sentence_is_large(text, lead):
    assert re.split("<span>|</p>", _paragraph(text, "sentence"))[0].endswith(f">{lead}")


@pytest.mark.parametrize("page", ["confounding", "interaction", "diagnostics", "build"])
def test_a_page_with_no_question_leads_to_the_form(page):
    app = App(page, ed.Project(data=ed.load_example("heart-disease")))
    assert app.click("State the question").widget("Study design")


def test_the_bar_does_not_give_the_models_rows_above_a_description_of_all():
    app = App("fit")
    assert "3,142 of 3,154 rows in use" in app.text
    assert "rows in use" not in app.go("explore").text
