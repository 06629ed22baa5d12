"""An extract equals the same steps on the whole table, whichever engine makes it."""

import sys
import threading

import ibis
import pandas as pd
import pytest
import sqlalchemy as sa
import sqlglot
from ibis.backends.sql import compilers

import epidash as ed
from epidash import cli
from epidash.core.progress import watched
from epidash.datasets.read import limits
from epidash.datasets.sources.connection import opened
from epidash.datasets.sources.engine import Engine
from epidash.datasets.sources.extraction import size_of
from epidash.datasets.sources.recipe import Origin
from epidash.project import sources
from epidash.project.store import audit
from epidash.project.store.database import database
from tests.datasets.sources.claims import BANDS, CLAIMS, CODED, OLD, RATES, RECIPE, RULES
from tests.server.parts import team_settings
from tests.support import as_in_r
from tests.support import limits as figures
from tests.ui.driver import App


def tallied(frame, weights):
    keys = frame[["ill", "smoker", "band", "size"]].astype(str).apply(lambda c: c.str.lower())
    return pd.Series(weights, frame.index, float).groupby([keys[c] for c in keys]).sum().to_dict()


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_counts_equal_the_steps_on_every_row(source, folder, rule):
    steps = [ed.Filter(where=rule), *BANDS] if rule else BANDS
    whole = ed.Preparation(steps=steps).apply(ed.read_table(folder / "whole.parquet")).frame
    found = ed.extract(source, RECIPE.replace(where=rule)).frame
    assert tallied(found, found.people) == tallied(whole, 1)
    assert list(found.band.cat.categories) == list(whole.band.cat.categories)


def test_counted_rows_give_the_same_models(source, folder):
    whole = ed.Preparation(steps=BANDS).apply(ed.read_table(folder / "whole.parquet"))
    spec = ed.ModelSpec(family="logistic", outcome="ill", exposure="smoker", covariates=["band"])
    for recipe, question in (
        (RECIPE, spec),
        (RECIPE.replace(counted=False), spec),
        (RATES, spec.replace(family="poisson", time="years", errors="model")),
    ):
        found, expected = (
            ed.fit(data, question).effects.iloc[0] for data in (ed.extract(source, recipe), whole)
        )
        assert figures(found) == as_in_r(figures(expected))


def test_a_code_for_missing_is_asked_about_before_a_band_or_condition_can_hide_it(source):
    long_stay = ed.Condition(column="stay", test=">", values=[20])
    for recipe in (CODED.replace(reading={}), ed.Extract(columns=["ill"], where=long_stay)):
        with pytest.raises(ed.InputError, match=r"“stay”.* 999"):
            ed.extract(source, recipe)
    found = ed.extract(source, CODED).frame
    assert found.people[found.stay.isna()].sum() == (CLAIMS.stay == 999).sum()
    assert found.people[found.glucose == "≥5.7"].sum() == (CLAIMS.glucose > 5.65).sum()
    real = ed.extract(source, CODED.replace(reading={"stay": {"real": [999]}})).frame
    assert real.people[real.stay == "≥7"].sum() == (CLAIMS.stay >= 7).sum()


@pytest.mark.parametrize("dialect", ["mssql", "oracle", "snowflake", "databricks", "trino"])
def test_every_query_compiles_for_other_engines(dialect, folder, monkeypatch):
    queries, fetch = [], Engine.fetch
    monkeypatch.setattr(Engine, "fetch", lambda own, q: queries.append(q) or fetch(own, q))
    # As each engine's own backend would answer, which cannot be imported without its driver.
    compiler = getattr(compilers, dialect).compiler
    knows_nan = compiler.visit_IsNan.__name__ != "visit_Undefined"
    monkeypatch.setattr("ibis.backends.duckdb.Backend.has_operation", lambda *_: knows_nan)
    source = ed.Source(location=str(folder / "whole.parquet"))
    size_of(source, CODED)
    ed.extract(
        source,
        RATES.replace(where=ed.Conditions(parts=[*filter(None, RULES.values())], join="any")),
    )
    for query in queries:
        assert sqlglot.parse_one(ibis.to_sql(query, dialect=dialect), compiler.dialect)


def test_a_driver_that_is_not_installed_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark.sql", None)
    with pytest.raises(ed.InputError, match=r"pip install '\.\[spark\]'"):
        ed.extract(ed.Source(location="spark://", table="claims"), RECIPE)


def test_too_many_rows_are_refused_beforehand_with_the_column_to_band(source, monkeypatch):
    assert size_of(source, ed.Extract(columns=["ill"], where=OLD)) == ((CLAIMS.age >= 50).sum(), 2)
    monkeypatch.setattr(limits, "MOST_ROWS", 2_100)
    for attempt in (size_of, ed.extract):
        with pytest.raises(ed.InputError, match=r"“bmi” has the most different values\. Band it"):
            attempt(source, ed.Extract(columns=["ill", "age", "bmi"]))


def test_a_database_is_read_only_and_a_long_query_can_be_left(in_postgres):
    class Left(BaseException):
        pass

    def leave(_):
        raise Left

    with pytest.raises(ed.InputError, match="read-only"), opened(in_postgres) as engine:
        engine.backend.raw_sql("DELETE FROM claims")
    threads = threading.active_count()
    with pytest.raises(Left), opened(in_postgres) as engine, watched(leave):
        endless = engine.table.cross_join(engine.table.view()).cross_join(
            engine.table.view().select(x="ill")
        )
        engine.run(endless.aggregate(n=endless.x.sum()))
    assert threading.active_count() == threads


def test_a_lost_connection_gets_its_cause(in_postgres):
    with pytest.raises(ed.InputError, match="out of reach"), opened(in_postgres) as engine:
        engine.backend.raw_sql("SELECT pg_terminate_backend(pg_backend_pid())")


def test_a_source_that_is_gone_or_changed_gets_its_cause_and_shows_no_password(folder, in_postgres):
    attempts = {
        "no Parquet or CSV file": (folder / "gone", RECIPE),
        "no column called “dose”": (folder / "whole.parquet", ed.Extract(columns=["dose"])),
        "could not be read": (in_postgres.replace(table="gone"), RECIPE),
    }
    for cause, arguments in attempts.items():
        with pytest.raises(ed.InputError, match=cause):
            ed.extract(*arguments)
    address = sa.make_url(in_postgres.location).set(password="s3cret", database="s3cret")
    with pytest.raises(ed.InputError) as refusal:
        ed.extract(in_postgres.replace(location=address.render_as_string(False)), RECIPE)
    assert "s3cret" not in str(refusal.value)


def test_the_page_extracts_and_refreshes_and_the_command_reruns(tmp_path):
    path, app = tmp_path / "claims.parquet", App(first_screen=True)
    CLAIMS.head(1_000).to_parquet(path)
    app.click("From a large file or a database")
    app.set("Path of a Parquet or CSV file, or of a folder of them", str(path))
    app.set("Columns to take", ["ill", "age"]).set("Of those, cut into bands", ["age"]).set(
        "Cut age at", "50"
    )
    assert "1,000 rows of the source will come as 6 rows" in app.text
    assert app.click("Open this extract").project.data.frame.people.sum() == 1_000
    CLAIMS.head(2_000).to_parquet(path)
    assert app.click("Refresh").project.data.frame.people.sum() == 2_000
    path.unlink()
    assert "no Parquet or CSV file" in app.click("Refresh").text
    assert app.project.data.frame.people.sum() == 2_000
    CLAIMS.to_parquet(path)
    question = ed.ModelSpec(family="logistic", design="cohort", outcome="ill", exposure="age")
    project = app.project.replace(question=question, briefing=ed.Briefing(audience="team"))
    (tmp_path / "study.epidash").write_bytes(ed.project_file(project))
    cli.report(str(tmp_path / "study.epidash"), tmp_path / "out.html", [], "")
    assert f"{CLAIMS.age.count():,}" in (tmp_path / "out.html").read_text("utf-8")


def test_the_page_asks_about_a_code_and_keeps_the_answer_in_the_recipe(folder):
    app = App(first_screen=True).click("From a large file or a database")
    app.set("Path of a Parquet or CSV file, or of a folder of them", str(folder / "parts"))
    app.set("Columns to take", ["ill", "stay"]).click("A real value").click(
        "Ask again about “stay”"
    )
    app.click("A code for missing").set("Of those, cut into bands", ["stay"]).set(
        "Cut stay at", "7"
    )
    project = app.click("Open this extract").project
    assert project.preparation.origin.extract.reading == CODED.reading
    assert list(project.data.frame.stay.cat.categories) == ["<7", "≥7"]
    assert project.data.frame.stay.isna().any()


STRUCTURED = {
    "patient": CLAIMS.assign(patient=CLAIMS.index % 2_500),  # None repeats in the first rows.
    "sample_weight": CLAIMS.assign(sample_weight=CLAIMS.bmi * 100),
    "n": pd.DataFrame({"ill": [0, 0, 1, 1], "smoker": ["No", "Yes"] * 2, "n": [90, 40, 10, 20]}),
}


def questions_on(path, **recipe):
    notices = ed.extract(path, ed.Extract(**recipe)).notices
    return [notice.message for notice in notices if notice.code == "source_rows"]


@pytest.mark.parametrize("column", STRUCTURED)
def test_rows_that_may_not_be_separate_people_are_not_counted_without_a_question(tmp_path, column):
    path, frame = tmp_path / "source.parquet", STRUCTURED[column]
    frame.to_parquet(path)
    for recipe in ({"columns": ["ill", column]}, {"columns": ["ill"], "counted": False}):
        assert f"“{column}”" in questions_on(path, **recipe)[0]
    assert questions_on(path, columns=["ill", column], counted=False) == []

    app = App(first_screen=True).click("From a large file or a database")
    app.set("Path of a Parquet or CSV file, or of a folder of them", str(path))
    app.set("Columns to take", ["ill", "smoker"])
    assert "will come as" not in app.text
    sign = app.test.radio[-1].label
    assert f"{len(frame):,} rows of the source will come as" in app.set(sign, False).text
    data = app.set(sign, True).click("Open this extract").project.data
    assert (data.rows, list(data.frame[column])) == (None, pytest.approx(list(frame[column])))


def test_a_source_that_comes_to_repeat_people_is_asked_about_once_on_refresh(tmp_path):
    path, saved, visits = tmp_path / "visits.parquet", tmp_path / "a.epidash", STRUCTURED["patient"]
    visits.head(2_500).to_parquet(path)
    app = App(first_screen=True).click("From a large file or a database")
    app.set("Path of a Parquet or CSV file, or of a folder of them", str(path))
    app.set("Columns to take", ["ill", "smoker"]).click("Open this extract")
    saved.write_bytes(ed.project_file(app.project))
    visits.to_parquet(path)
    with pytest.raises(ed.InputError, match="share a value of “patient”"):
        cli.report(str(saved), tmp_path / "out.html", [], "")
    assert "share a value of “patient”" in app.click("Refresh").text
    assert app.project.data.frame.people.sum() == 2_500
    app.click("Each row is a separate person")
    assert app.project.data.frame.people.sum() == len(visits)
    assert "up to date" in app.click("Refresh").text
    assert questions_on(path, columns=["ill"], separate_people=True) == []


def test_an_id_is_no_question_where_the_chosen_rows_do_not_repeat_it(tmp_path):
    path, first = tmp_path / "claims.parquet", ed.Condition(column="round", values=[0])
    STRUCTURED["patient"].assign(round=CLAIMS.index // 2_500).to_parquet(path)
    assert questions_on(path, columns=["ill"], where=first) == []
    assert questions_on(path, columns=["smoker"], cases="ill", person_time="years") == []


@pytest.mark.parametrize(("audience", "is_given"), [("team", True), ("anyone", False)])
def test_a_briefing_gives_the_conditions_but_their_values_only_to_the_team(
    folder, tmp_path, audience, is_given
):
    where = ed.Condition(column="code", test="is_not", values=["C50"])
    recipe = ed.Extract(columns=["ill", "age"], where=where)
    project = sources.project_from(Origin(source=str(folder / "whole.parquet"), extract=recipe), "")
    question = ed.ModelSpec(family="logistic", design="cohort", outcome="ill", exposure="age")
    project = project.replace(question=question, briefing=ed.Briefing(audience=audience))
    ed.write_briefing(project, tmp_path / "out.html")
    text = (tmp_path / "out.html").read_text("utf-8")
    assert "In the extract from a larger table" in text
    assert ("C50" in text) == is_given


def test_on_a_team_server_only_named_sources_are_read_by_those_listed(
    folder, tmp_path, monkeypatch
):
    listing = tmp_path / "sources.toml"
    listing.write_text(
        f"[Claims]\nlocation = '{folder / 'whole.parquet'}'\nallowed = ['Ana@health.example']"
    )
    settings = team_settings("https://epidash.health.example") | {
        "EPIDASH_SOURCES": listing,
        "EPIDASH_DATA_DIR": tmp_path,
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    origin = Origin(source="Claims", extract=RECIPE)
    project = sources.project_from(origin, "ana@health.example")
    assert str(folder).encode() not in project.model_dump_json().encode()
    assert [(entry[1], entry[2], entry[4]) for entry in audit.entries(database())] == [
        ("ana@health.example", "extracted", "Claims")
    ]
    for user, name in (
        ("bo@health.example", "Claims"),
        ("ana@health.example", str(folder / "whole.parquet")),
    ):
        with pytest.raises(ed.InputError, match="no access"):
            sources.extracted(Origin(source=name, extract=RECIPE), user)
