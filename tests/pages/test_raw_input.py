"""Data as a newcomer brings them."""

import pandas as pd

from epidash.datasets.dataset import Dataset
from epidash.project.record import Project
from tests.pages.driver import App


def test_a_line_of_counts_is_pasted_as_a_column():
    app = App().click("Paste a table").set("Pasted cells", "3, 8, 26, 76, 225\n")
    assert list(app.click("Open the pasted table").project.data.column("Count")) == [
        3,
        8,
        26,
        76,
        225,
    ]


def test_a_status_coded_0_1_2_is_not_taken_for_a_count():
    app = App("fit", Project(data=Dataset(pd.DataFrame({"status": [0, 1, 2, 2, 0] * 8}))))
    app.set("Study design", "cohort").set("Outcome", "status")
    assert app.widget("The outcome is").value == "nominal"
