"""Nothing holds a project's data once another project is open."""

import gc
import weakref

import epidash as ed
from tests.support import ROOT
from tests.ui.driver import App


def test_opening_another_project_lets_the_data_go():
    app = App().upload("own.csv", (ROOT / "data" / "heart-disease.csv").read_bytes())
    question = ed.ModelSpec(family="logistic", outcome="chd", exposure="smoker", covariates=["age"])
    app.test.session_state["project"] = app.project.replace(question=question)
    for page in ("explore", "fit", "confounding", "diagnostics", "briefing", "data"):
        app.go(page)
    held = [weakref.ref(each.frame) for each in (app.project.data, app.project.source)]
    app.example("oswego").run()
    gc.collect()
    assert [reference() for reference in held] == [None, None]
