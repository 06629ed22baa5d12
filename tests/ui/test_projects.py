import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import epidash as ed
from epidash.project.archive import project_file
from epidash.project.record import example_project
from epidash.project.store.database import Database
from epidash.project.store.projects import Projects
from epidash.ui.start.visibility import SHOWN
from tests.project.samples import BIRTHS, assert_same, full_project, weekly_project
from tests.server.parts import team_settings
from tests.support import INPUTS, TESTS
from tests.ui.driver import App


class Tab(App):
    """A new session on the projects in a folder."""

    def __init__(self, folder, user=None, **query):
        self.test = AppTest.from_file(TESTS / "entry.py", default_timeout=120)
        self.test.session_state["data folder"] = str(folder)
        self.test.session_state[SHOWN] = None
        self.test.query_params.update(query)
        if user is not None:
            self.test.user = user
        self.run()

    def press(self, action, saved):
        self.test.button(f"{action}-{saved.id}").click()
        return self.run()


@pytest.fixture
def own(tmp_path):
    return Projects(Database(f"sqlite:///{tmp_path / 'projects.db'}"), "local")


def signed_in(address):
    return {"epidash_id": address, "epidash_address": address}


def names(own):
    return [saved.name for saved in own.listing()]


def test_a_first_look_saves_nothing_and_a_change_survives_a_reload(tmp_path, own):
    tab = Tab(tmp_path)
    assert names(own) == []
    tab.go("fit").set("Adjust for", ["age"])
    assert_same(Tab(tmp_path).project, tab.project)
    assert tab.project.question.covariates == ("age",)


def test_opening_other_data_leaves_the_saved_project_as_it_was(tmp_path, own):
    saved = own.create(weekly_project(), "Weekly")
    Tab(tmp_path).upload("other.csv", (INPUTS / "02_outcome_codes.csv").read_bytes())
    assert names(own) == ["other.csv", "Weekly"]
    assert_same(own.load(saved.id)[1], weekly_project())


def test_only_another_files_data_displace_a_project():
    weekly, simulated = weekly_project(), full_project()
    assert not simulated.displaces(weekly)
    assert not simulated.without_simulated_data().displaces(simulated)
    assert not weekly.replace(data=weekly.source).displaces(weekly)
    assert simulated.with_data(ed.load_example("birth-weight")).displaces(simulated)


def test_an_address_opens_its_own_project(tmp_path, own):
    first = own.create(weekly_project(), "First")
    own.create(example_project("british-doctors"), "Second")
    assert Tab(tmp_path, project=first.id).project.data.name == "week 1.csv"
    assert "no project at that address" in Tab(tmp_path, project="unknown").text


def test_the_second_of_two_tabs_is_told(tmp_path, own):
    own.create(example_project("heart-disease"), "Heart")
    first, second = Tab(tmp_path), Tab(tmp_path)
    first.go("fit").set("Adjust for", ["age"])
    assert "“Heart” was changed or deleted in another tab" in second.go("fit").text
    assert names(own) == ["Heart (this tab)", "Heart"]


def test_open_rename_copy_and_delete(tmp_path, own):
    weekly = own.create(weekly_project(), "Weekly")
    own.create(example_project("british-doctors"), "Doctors")
    tab = Tab(tmp_path).go("projects").press("open", weekly)
    assert "“Weekly” is open" in tab.text
    tab.widget("New name").set_value("*Births*")
    assert "“*Births*” is open" in tab.click("Save the name").text
    tab.press("copy", weekly).press("delete", weekly)
    assert names(own) == ["*Births* (copy)", "Doctors"]
    assert "“*Births* (copy)” is open" in tab.text


def test_a_project_file_opens_and_a_damaged_one_changes_nothing(tmp_path, own):
    content = project_file(weekly_project())
    tab = Tab(tmp_path).go("projects").upload("Weekly.epidash", content)
    assert "is damaged" in tab.upload("cut.epidash", content[:-99]).text
    assert names(own) == ["Weekly"]
    assert_same(tab.project, weekly_project())


def test_replacing_the_data_keeps_the_project_and_a_copy(tmp_path, own):
    own.create(weekly_project(), "Weekly")
    tab = Tab(tmp_path).go("projects").open_tab("projects-tab", "Replace the data")
    newer = pd.read_csv(BIRTHS).iloc[::2].to_csv(index=False).encode()
    tab.test.file_uploader[1].upload("week 2.csv", newer)
    tab.open_tab("projects-tab", "Replace the data")
    assert "now runs on “week 2.csv”" in tab.text
    found = [(saved.name, saved.data_name) for saved in own.listing()]
    assert found == [("Weekly", "week 2.csv"), ("Weekly (earlier data)", "week 1.csv")]


def test_a_team_server_shows_nobody_the_local_projects(tmp_path, own, monkeypatch):
    saved = own.create(weekly_project(), "Weekly")
    for name, value in team_settings("https://epidash.health.example").items():
        monkeypatch.setenv(name, value)
    visitor = Tab(tmp_path, {"epidash_id": None}, project=saved.id)
    assert "Sign in to continue" in visitor.text and "project" not in visitor.test.session_state
    colleague = Tab(tmp_path, signed_in("ana@health.example"), project=saved.id).go("projects")
    assert "no project at that address" in colleague.text and "Weekly" not in colleague.text
