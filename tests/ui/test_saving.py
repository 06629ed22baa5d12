"""What the user is told, and keeps, when the disk is full or the store is damaged."""

import time
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

import epidash as ed
from epidash.present import workbench
from epidash.project import autosave
from epidash.project.autosave import Autosave, failing
from epidash.project.store.database import Database
from epidash.project.store.projects import Projects
from tests.project.samples import BIRTHS, assert_same, small, titled, weekly_project
from tests.ui.test_projects import Tab, names


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.setattr(autosave, "FIRST_RETRY_SECONDS", 3600)
    return Projects(Database(f"sqlite:///{tmp_path / 'projects.db'}"), "local")


@contextmanager
def full_disk():
    """SQLite fails as it does on a full disk once the file may not grow."""

    listeners = {
        "checkout": lambda connection, *_: connection.execute("PRAGMA max_page_count=1"),
        "checkin": lambda connection, _: connection.execute(f"PRAGMA max_page_count={2**30}"),
    }
    for event, listener in listeners.items():
        sa.event.listen(sa.pool.Pool, event, listener)
    try:
        yield
    finally:
        for event, listener in listeners.items():
            sa.event.remove(sa.pool.Pool, event, listener)


def upload(tab, name):
    return tab.go("data").upload(name, BIRTHS.read_bytes())


def test_a_failed_save_is_retried_with_no_click(own, monkeypatch):
    monkeypatch.setattr(autosave, "FIRST_RETRY_SECONDS", 0.02)
    saving, project = Autosave(own), titled(small(), "long" * 9999)
    assert names(own) == []
    with full_disk():
        saving.start(project, "Named")
        assert "disk is full" in saving.failure
    deadline = time.monotonic() + 30
    while failing(own):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert names(own) == ["Named"]
    assert_same(own.load(saving.saved.id)[1], project)


def test_fill_the_disk_free_it_and_open_another_file(tmp_path, own):
    tab = Tab(tmp_path)
    with full_disk():
        assert "“first.csv” are not saved yet" in upload(tab, "first.csv").text
    assert "not saved" not in upload(tab, "second.csv").text
    assert names(own) == ["second.csv", "first.csv"]


def test_unsaved_work_waits_in_every_tab_until_saved_or_discarded(tmp_path, own):
    tab = Tab(tmp_path)
    with full_disk():
        for name in ("unwanted.csv", "wanted.csv", "open.csv"):
            upload(tab, name)
        assert Tab(tmp_path).text.count("are not saved yet") == 3
        tab.click("Discard for good")
    assert "not saved" not in tab.click("Try now").click("Try now").text
    assert sorted(names(own)) == ["open.csv", "wanted.csv"]


def test_a_damaged_store_is_named_and_the_open_project_is_saved_again(tmp_path, own):
    own.create(weekly_project(), "Weekly")
    own.database.close()
    tab = Tab(tmp_path)
    tab.test.session_state["autosave"].projects.database.close()
    (tmp_path / "projects.db").write_bytes(b"no database" * 999)
    text = tab.go("projects").run().text
    (damaged,) = own.database.damaged_files()
    assert f"moved to {damaged}" in text and "backup" in text and "another tab" not in text
    assert names(own) == ["Weekly"]
    assert_same(Tab(tmp_path).project, weekly_project())
    assert "damaged" not in tab.click("Dismiss").text


def test_an_exported_project_keeps_its_name(tmp_path, own):
    content = ed.project_file(weekly_project(), "Births: Leeds, 2026 (Ω)")
    Tab(tmp_path).go("projects").upload("births-leeds-2026.epidash", content)
    assert names(own) == ["Births: Leeds, 2026 (Ω)"]


def test_a_change_of_question_that_is_refused_is_taken_back(tmp_path, own, monkeypatch):
    def refusing(data, spec, fit=workbench.fit):
        if spec.imputation:
            raise ed.InputError("Not this time.")
        return fit(data, spec)

    monkeypatch.setattr(workbench, "fit", refusing)
    tab = Tab(tmp_path).go("fit").set("Adjust for", ["cholesterol", "arcus", "diastolic"])
    before = tab.project
    assert "Not this time." in tab.click("Impute missing values").text
    assert tab.project == before
    assert own.load(own.listing()[0].id)[1].question == before.question
