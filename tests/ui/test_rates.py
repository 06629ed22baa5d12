import io
import re

import pandas as pd
import pytest

import epidash as ed
from epidash.cli import report
from epidash.project.briefing import briefing_document, refresh_pins
from epidash.project.replacement import with_new_data
from epidash.project.step_edits import with_step
from epidash.project.switching import with_table_in_use
from epidash.project.table_edits import with_table, with_table_name
from tests.analyses.rates.inputs import RAW, census, line_list, raw
from tests.ui.driver import App


def opened(cases, people):
    return App("rates", with_table(ed.Project(data=ed.Dataset(cases)), people, "census"))


def test_data_with_no_population_get_a_worked_example():
    assert "in Forsyth (0.51" in App("rates").text


def test_a_line_list_and_a_census_need_no_choices():
    app = opened(line_list(), census())
    spec = app.project.rates
    assert (spec.table, spec.place, spec.age, spec.year) == ("census", "area", "age", "onset")
    assert "in 27,890 person-years" in app.text


def test_doubts_are_asked_where_they_arise_and_the_answers_stay():
    app = opened(line_list().assign(area=[1, 1, 9, 2]), pd.concat([census(), census().head(1)]))
    assert "more than once" in app.text
    assert "no “area” of “9”" in app.click("They are the same people: count once").text
    app.click("Leave them out").set("Rates per", 1_000).set("To age", 64)
    assert "ages 0–64" in app.text
    assert App("rates", app.project).project.rates == app.project.rates


def test_an_own_standard_is_typed():
    app = opened(line_list(), census()).set("Place", None).set("Standard population", "own")
    assert "needs a number above zero" in app.text
    app.set("Age bands and their people", "0-64 3\n65+ 1")
    assert f"was {1e5 * (0.75 * 2 / 23_260 + 0.25 * 2 / 4_630):.1f} per" in app.text


def test_a_map_is_saved_pinned_and_drawn_again_from_next_weeks_file(tmp_path):
    app = App().upload("measles.csv", (RAW / "measles.csv").read_bytes())
    app = App("rates", with_table(app.project, raw("districts"), "districts"))
    app.upload("districts.geojson", (RAW / "districts.geojson").read_bytes())
    project = ed.read_project(io.BytesIO(ed.project_file(app.click("Pin to briefing").project)))
    assert project.boundaries == app.project.boundaries
    newer, saved, out = (tmp_path / name for name in ("newer.csv", "measles.epidash", "out.html"))
    newer.write_text((RAW / "measles.csv").read_text() + '105,"03401"\n' * 100)
    saved.write_bytes(ed.project_file(project))
    report(str(saved), out, [str(newer)], "local")
    text = re.sub(r"<(svg|style).*?</\1>|<[^>]+>", " ", out.read_text(), flags=re.S)
    # 1,383 cases, rounded for anyone.
    assert "1,385" in text and "1,383" not in text and "SK Emden" in text
    newer.write_text(newer.read_text() + '105,"09999"\n')
    with pytest.raises(ed.InputError, match=r"rates no longer fit.*“09999”"):
        with_new_data(project, newer)


def test_a_pin_follows_its_population():
    project = opened(line_list(), census()).click("Pin to briefing").project
    cases, people = project.name_in_use, with_table_in_use(project, "census")
    fewer = with_step(people, ed.Filter(column="area", test="is_not", values=["03"]))
    changed = with_table_in_use(fewer, cases)
    assert changed.briefing.pins[0].is_stale(changed.workbench())
    assert refresh_pins(changed)[0].briefing.pins[0].finding.figures[0].detail == "of 2 places"
    assert with_table_in_use(with_table_name(people, "ONS"), cases).rates.table == "ONS"


def weekly_file():
    """Weeks with no case have no row, and the last year stops at week 20."""
    weeks = [(year, week) for year in (2019, 2020, 2021) for week in range(1, 53)][:124]
    rows = [
        (y, w, area, 1 + w % 4) for y, w in weeks for area in ("01", "02") if (w + int(area)) % 3
    ]
    return pd.DataFrame(rows, columns=["year", "week", "area", "cases"])


def test_counts_by_year_and_week_are_not_taken_for_a_line_list_or_for_whole_years():
    app = App().upload("weekly.csv", weekly_file().to_csv(index=False).encode())
    app = App("rates", with_table(app.project, census().query("area != '03'"), "census"))
    app.set("Cases", None).click("Yes, “cases” is the number of cases")
    assert "The cases end in May 2021" in app.text
    years = 11_940 + 12_000 + 12_060 * 143 / 365  # Week 20 ends on 23 May.
    app.click("It is not in the data")
    assert f"in {years:,.0f} person-years" in app.text and app.project.rates.cases == "cases"


def test_the_rates_can_lead_the_briefing_whatever_else_was_asked():
    project = opened(line_list(), census()).project
    lead = briefing_document(project).title
    asked = project.replace(question=ed.ModelSpec(family="linear", outcome="age"))
    chosen = asked.replace(briefing=ed.Briefing(subject="rates"))
    assert briefing_document(chosen).title == lead != briefing_document(asked).title
