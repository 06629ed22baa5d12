"""A survey's design is proposed, stated and corrected on the Data page."""

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.datasets.describe.guess import guess_rows
from tests.datasets.describe.files import FOLDER, opened
from tests.models.weighting import SCHOOLS
from tests.ui.driver import App

NHANES = pd.read_csv(FOLDER / "nhanes.csv")
REPLICATES = {f"repwt{r}": SCHOOLS.pw * (0.5 + SCHOOLS.dnum * r % 17 / 16) for r in range(1, 17)}


class Form(App):
    def run(self):
        self.test.session_state["data-tab"] = "One row is"
        return super().run()

    @property
    def labels(self):
        return {getattr(widget, "label", None) for widget in self.test.main}


@pytest.mark.parametrize(
    "names",
    [
        ("WTMEC2YR", "SDMVSTRA", "SDMVPSU"),
        ("_LLCPWT", "_STSTR", "_PSU"),
        ("X_LLCPWT", "X_STSTR", "X_PSU"),
        ("v005", "v022", "v021"),
        ("HV005", "HV023", "HV021"),
    ],
)
def test_the_usual_columns_are_proposed(names):
    rows = NHANES[["WTMEC2YR", "SDMVSTRA", "SDMVPSU"]].set_axis(names, axis=1)
    if "WTMEC2YR" in names:
        rows.insert(0, "WTINT2YR", NHANES.WTMEC2YR / 2)
    assert guess_rows(opened(rows).data).columns == list(names)


@pytest.mark.parametrize(
    ("weight", "stem"), [("PWGTP", "PWGTP"), ("rakedw0", "rakedw"), ("weight", "repwt_")]
)
def test_a_set_of_replicate_weights_is_proposed_without_its_method(weight, stem):
    names = [f"{stem}{r}" for r in range(1, 17)]
    rows = pd.DataFrame(REPLICATES).set_axis(names, axis=1).assign(**{weight: SCHOOLS.api00})
    assert guess_rows(opened(rows).data) == ed.SurveyRows(weight=weight, replicates=names)


def test_a_mass_at_each_visit_is_no_survey():
    masses = np.random.default_rng(0).normal(75, 12, (200, 16)).round(1)
    rows = pd.DataFrame(masses, columns=["weight", *(f"weight{v}" for v in range(15))])
    assert guess_rows(opened(rows).data).kind != "survey"


def test_a_lonely_psu_is_asked_about_on_the_form():
    app = Form(project=opened(NHANES))
    assert not {"A stratum with one PSU", "Made by", "That column holds"} & app.labels
    assert "31 PSUs and 15 strata" in app.click("Yes, that is right").text
    app = Form(project=opened(NHANES.query("SDMVSTRA != 75 or SDMVPSU == 1")))
    assert "only one PSU be treated?" in app.click("Yes, that is right").text
    app.click("It was certain to be sampled")
    assert app.project.data.rows.lonely == app.widget("A stratum with one PSU").value == "certainty"
    assert "with 15 degrees of freedom" in app.text


def test_replicates_and_a_finite_population_are_stated():
    app = Form(project=opened(SCHOOLS.assign(**REPLICATES, pw=SCHOOLS.pw + SCHOOLS.ell / 99)))
    assert "How were the 16 replicate" in app.click("Yes, that is right").text
    assert "Fay's coefficient for these" in app.click("Fay").text
    app.click("0.5").set("Fay's coefficient", 0.3).set("Centre the replicates on", True)
    stated = {"weight": "pw", "replicates": list(REPLICATES), "fay": 0.3, "mse": True}
    assert app.project.data.rows == ed.SurveyRows(replication="fay", **stated)
    assert "must be below 1" in app.set("Fay's coefficient", 3).text
    app.set("Made by", "\0other").set("Multiplier", "a")
    assert "as numbers" in app.text
    assert app.set("Multiplier", 0.05).project.data.rows.multipliers == (0.05,)
    app.set("Errors come from", False).set("Primary sampling unit", "dnum")
    assert "Say what" in app.set("Finite-population correction", "fpc").text
    assert "not a fraction" in app.set("That column holds", "fraction").text
    rows = app.set("That column holds", "population").project.data.rows
    assert (rows.psu, rows.population, rows.fraction, rows.replicates) == ("dnum", "fpc", None, ())
