"""One study as each kind of row, and each question that might be put to it.

tests/reference/pairings.R made the study, and has the answers.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

import epidash as ed
from epidash.models.families.registry import FAMILIES
from tests.support import input_frame, reference

ROWS = {
    "people": ed.PersonRows(),
    "clusters": ed.PersonRows(cluster="household"),
    "matched": ed.PersonRows(matched_set="household"),
    "visits": ed.VisitRows(id="household", visit="visit"),
    "spells": ed.VisitRows(id="id", start="start", stop="years"),
    "counted": ed.CountRows(people="people"),
    "totals": ed.CountRows(cases="cases", population="size"),
    "survey": ed.SurveyRows(weight="weight", strata="stratum", psu="psu"),
}
_OUTCOMES = {
    "continuous": {"outcome": "level"},
    "binary": {"outcome": "ill"},
    "count": {"outcome": "calls", "time": "years"},
    "survival": {"outcome": "ill", "time": "years"},
    "ordinal": {"outcome": "grade"},
    "nominal": {"outcome": "grade", "reference": {"grade": 1}},
}
_PARTICULAR = {
    "negative_binomial": {"outcome": "stays"},
    "conditional_logistic": {"strata": "household"},
    "fine_gray": {"competing": ["moved"]},
}


class Pairing(NamedTuple):
    rows: str
    family: str
    missing: str
    weighting: str

    def __str__(self):
        return " ".join(self)

    @property
    def in_r(self):
        return reference("pairings").get(str(self))

    @property
    def project(self):
        return project_of(self.rows).replace(question=self.question)

    @property
    def question(self):
        fields = _OUTCOMES[FAMILIES[self.family].outcome] | _PARTICULAR.get(self.family, {})
        if self.rows == "totals":
            fields = {"outcome": "cases"}
        if self.missing == "imputed":
            fields["imputation"] = ed.Imputation(m=2, columns=["ward"])
        return ed.ModelSpec(
            family=self.family,
            design="cohort",
            exposure="smoker",
            covariates=["age", "deprivation"],
            propensity="att" if self.weighting == "weighted" else None,
            **fields,
        )


PAIRINGS = [
    Pairing(*parts)
    for parts in product(ROWS, FAMILIES, ("complete", "imputed"), ("adjusted", "weighted"))
]


def opened(frame, rows):
    preparation = ed.Preparation(rows=rows)
    return ed.Project(**preparation.replay(frame.to_csv(index=False).encode(), "study")._asdict())


@cache
def project_of(rows):
    study = input_frame("pairings")
    others = {column for name in ("counted", "totals", "survey") for column in ROWS[name].columns}
    study = study.drop(columns=list(others - set(ROWS[rows].columns)))
    return opened(_in_spells(study) if rows == "spells" else study, ROWS[rows])


def _in_spells(study):
    counts, half = study[["calls", "stays"]], study.years / 2
    early = np.minimum(counts, 1)
    first = study.assign(start=0.0, years=half, ill=0, moved=0, **early)
    return pd.concat([first, study.assign(start=half, **(counts - early))])
