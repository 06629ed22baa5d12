"""An outcome that was made from dates opens as a time to an event."""

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from tests.ui.driver import App


def register(*events):
    random = np.random.default_rng(0)
    dates = 2001 + random.exponential(8, (2, 120))
    columns = {"x": [0, 1] * 60, "in": 2000.5, "out": 2006.5, "relapse": dates[0], "died": dates[1]}
    source = ed.Dataset(pd.DataFrame(columns))
    preparation = ed.Preparation(steps=[ed.FollowUp(entry="in", events=events, exits=["out"])])
    return ed.Project(data=preparation.apply(source), source=source, preparation=preparation)


@pytest.mark.parametrize("page", ["fit", "explore"])
def test_its_follow_up_time_is_filled_in(page):
    app = App(page, register("relapse", "died")).set("Outcome", "outcome")
    assert app.widget("Follow-up time").value == "follow-up"


def test_it_gets_a_cox_model_until_the_time_is_cleared():
    app = App("fit", register("died")).set("Outcome", "outcome").set("Exposure", "x")
    assert app.project.question.family == "cox"
    assert app.set("Follow-up time", None).go("fit").project.question.family == "logistic"
