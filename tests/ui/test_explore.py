import pandas as pd
import pytest

import epidash as ed
from epidash.datasets.dataset import as_dataset
from epidash.project.examples import examples
from epidash.project.record import Project, example_project
from epidash.ui.explore.views import views_for
from tests.support import reference
from tests.ui.driver import App


def explore(project, view):
    return App("explore", project).set("View", view)


@pytest.mark.parametrize("name", list(examples()))
def test_every_view_answers_or_says_what_it_needs(name):
    app = App("explore", example_project(name))
    for view in views_for(example_project(name).data):
        app.set("View", view)
        assert not app.test.error, (view, app.test.error[0].value)
        assert app.test.info or any('"sentence"' in e.proto.body for e in app.test.get("html"))


def test_views_start_from_the_question():
    app = explore(example_project("oswego"), "2×2 table")
    assert "5.57 (1.94 to 16.03)" in app.text
    risk_ratio, low, high = reference("explore")["attack"]["vanilla_ice_cream"][:3]
    inverse = f"{1 / risk_ratio:.2f} ({1 / high:.2f} to {1 / low:.2f})"
    assert inverse in app.set("Compared with", "Yes").text
    app = explore(example_project("colon-cancer"), "Survival")
    assert "Levamisole + 5-FU 304 123 NR" in app.text


def test_it_works_with_no_question():
    app = explore(Project(data=ed.load_example("oswego")), "Attack rates")
    assert "Choose an outcome" in app.text
    app.set("Outcome", "ill")
    assert "odds ratio 23.45" in app.text and "5.57" not in app.text
    assert "5.57 (1.94 to 16.03)" in app.set("Study design", "cohort").text
    assert app.project.question is None


@pytest.mark.parametrize("counted", ["frequency", "trials"])
def test_counted_rows_count_in_full(counted):
    rows = {
        "frequency": {"ate": [1, 1, 0, 0], "ill": [1, 0, 1, 0], "n": [43, 11, 3, 18]},
        "trials": {"ate": [1, 0], "ill": [43, 3], "n": [54, 21]},
    }
    question = ed.ModelSpec(
        family="logistic", design="cohort", outcome="ill", exposure="ate", **{counted: "n"}
    )
    app = App("explore", Project(data=as_dataset(pd.DataFrame(rows[counted])), question=question))
    assert "75 people" in app.text
    assert "5.57 (1.94 to 16.03)" in app.set("View", "2×2 table").text
    assert "People 75 21 54" in app.set("View", "Table 1").text


def test_choices_survive_a_change_of_view_and_of_page():
    app = explore(example_project("heart-disease"), "2×2 table")
    app.set("Exposure", "smoker").set("Follow-up time", "years")
    app.set("View", "Table 1").set("Groups", None).go("fit").go("explore")
    assert app.widget("View").value == "Table 1"
    assert app.widget("Groups").value is None
    assert "person-years for those who smoked" in app.set("View", "2×2 table").text


def test_a_new_question_moves_the_views_with_it():
    app = explore(example_project("heart-disease"), "2×2 table")
    app.go("fit").set("Exposure", "arcus").go("explore")
    assert app.widget("Exposure").value == "arcus"


def test_a_choice_that_is_no_longer_on_offer_gives_way():
    app = explore(example_project("heart-disease"), "Attack rates").set("Outcome", "smoker")
    assert app.widget("Exposures").value == ["chd", "behaviour", "arcus"]
    app.set("View", "Two variables").set("Show", "behaviour")
    assert app.widget("Against").value != "behaviour"
    assert not app.test.error


def test_an_outbreak_starts_on_its_onsets_and_without_its_symptoms():
    guests = ed.load_example("oswego").frame[["ill", "onset", "cakes", "jello"]]
    guests = guests.assign(vomiting=guests.ill)
    guests.insert(0, "meal", pd.Timestamp("1940-04-18 18:00"))
    spec = ed.ModelSpec(family="logistic", design="cohort", outcome="ill")
    app = App("explore", ed.Project(data=ed.Dataset(guests), question=spec))
    app.set("View", "Attack rates")
    assert app.widget("Exposures").value == ["cakes", "jello"]
    app.set("View", "Epidemic curve")
    assert app.widget("Date").value == "onset"
