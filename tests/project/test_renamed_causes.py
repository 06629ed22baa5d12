"""Giving an outcome's codes their names changes no competing event."""

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.project.description_edits import with_descriptions
from epidash.project.step_edits import with_step

NAMES = (("0", "Alive"), ("1", "Relapse"), ("2", "Death"))
SPEC = ed.ModelSpec(family="fine_gray", outcome="end", event="1", time="years", exposure="x")
RENAMINGS = {
    "described": lambda project: with_descriptions(project, {"end": {"levels": NAMES}}),
    "recoded": lambda project: with_step(project, ed.Recode(column="end", levels=NAMES)),
}


@pytest.mark.parametrize("stated", [(), ("2",)])
@pytest.mark.parametrize("renamed", RENAMINGS.values(), ids=RENAMINGS)
def test_the_answer_stays(renamed, stated):
    random = np.random.default_rng(0)
    columns = {"end": random.integers(0, 3, 90), "years": random.random(90), "x": [0, 1] * 45}
    source = ed.Dataset(pd.DataFrame(columns))
    preparation = ed.Preparation().with_description("end", competing=["2", "1"])
    before = ed.Project(
        data=preparation.apply(source),
        source=source,
        preparation=preparation,
        question=SPEC.replace(competing=stated),
    )
    old, new = (ed.fit(each.data, each.question) for each in (before, renamed(before)))
    assert (new.spec.event, new.spec.competing) == ("Relapse", ("Death",))
    assert new.effects.estimate[0] == pytest.approx(old.effects.estimate[0])
