"""Each kind of study through the API, the pages and the command, on few rows and on many."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

import epidash as ed
from benchmarks.projects import private_store, visit
from benchmarks.timing import once
from tests.ui.driver import App

ROWS = (2_000, 200_000)
PAGES = ("fit", "confounding", "briefing")
RISK = ed.ModelSpec(
    family="logistic",
    design="cohort",
    outcome="admitted",
    exposure="statin",
    covariates=["age", "sex", "bmi", "smoking", "deprivation", "district"],
)
SURVIVAL = RISK.replace(family="cox", outcome="end", event="Stroke", time="years")
SURVEY = ed.SurveyRows(weight="weight", strata="stratum", psu="psu")
STUDIES = {
    "Logistic": (RISK, None),
    "Counts": (RISK.replace(family="poisson", outcome="visits", time="years"), None),
    "Ordinal": (
        RISK.replace(family="ordinal", outcome="health", order=["Poor", "Fair", "Good"]),
        None,
    ),
    "Clustered": (RISK.replace(cluster="psu"), None),
    "Survey": (RISK, SURVEY),
    "Imputed": (RISK.replace(imputation=ed.Imputation(m=20)), None),
    "Propensity weights": (RISK.replace(propensity="ate"), None),
    "Cox": (SURVIVAL.replace(outcome="ended", event=None), None),
    "Cox, changing with time": (
        SURVIVAL.replace(outcome="ended", event=None, time_varying=["statin"]),
        None,
    ),
    "Fine-Gray": (SURVIVAL.replace(family="fine_gray", competing=["Death"]), None),
}


@dataclass(frozen=True)
class Interfaces:
    header: ClassVar[str] = (
        "| Study | Rows | `ed.fit` | Fit | Confounding | Briefing | `epidash report` |"
        "\n|---|--:|--:|--:|--:|--:|--:|"
    )
    study: str
    rows: int
    seconds: list[float]

    def line(self) -> str:
        cells = (self.study, f"{self.rows:,}", *(f"{each:.2f} s" for each in self.seconds))
        return f"| {' | '.join(cells)} |"


def registry(rows: int) -> pd.DataFrame:
    """Mostly categories and whole numbers, with gaps, unlike the cohort of the other timings."""
    random = np.random.default_rng(rows)
    age, smoking = random.integers(40, 90, rows), random.choice(3, rows, p=[0.5, 0.3, 0.2])
    statin = random.random(rows) < age / 200
    risk = 0.03 * (age - 65) + 0.3 * smoking - 0.4 * statin
    times = random.exponential([np.exp(3 - risk), np.full(rows, 25), np.full(rows, 6)])
    psu, bmi = random.integers(rows // 50, size=rows), random.normal(27, 4, rows).round(1)
    health = np.digitize(random.logistic(-risk), [-1, 0.5])
    return pd.DataFrame(
        {
            "age": age,
            "sex": random.choice(["Female", "Male"], rows),
            "bmi": np.where(random.random(rows) < 0.08, np.nan, bmi),
            "smoking": np.array(["Never", "Former", "Current"])[smoking],
            "deprivation": random.integers(1, 101, rows),
            "district": random.choice(list("ABCDEFGH"), rows),
            "statin": np.where(statin, "Yes", "No"),
            "admitted": np.where(random.logistic(risk) > 1, "Yes", "No"),
            "health": np.array(["Poor", "Fair", "Good"])[health],
            "years": (years := times.min(axis=0).round(2) + 0.01),
            "visits": random.poisson(years * np.exp(risk - 1)),
            "end": np.array(["Stroke", "Death", "Censored"])[times.argmin(axis=0)],
            "ended": (times.argmin(axis=0) < 2).astype(int),
            "weight": random.lognormal(5, 0.5, rows),
            "stratum": psu // 4,
            "psu": psu,
        }
    )


def through_each(project: ed.Project, folder: Path) -> list[float]:
    seconds = [once(partial(ed.fit, project.data, project.question))]
    app, saved = App("projects", project), folder / "study.epidash"
    seconds += [once(partial(visit, app, page)) for page in PAGES]
    saved.write_bytes(ed.project_file(project))
    command = [sys.executable, "-m", "epidash", "report", saved, "--out", folder / "study.pdf"]
    return [*seconds, once(partial(subprocess.run, command, check=True, capture_output=True))]


def run() -> Iterator[Interfaces]:
    with private_store(), tempfile.TemporaryDirectory() as folder:
        for study, (question, described) in STUDIES.items():
            for rows in ROWS:
                frame = registry(rows)[[*question.columns, *(SURVEY.columns if described else ())]]
                data = ed.Preparation(rows=described).apply(frame)
                project = ed.Project(data=data, question=question)
                yield Interfaces(study, rows, through_each(project, Path(folder)))
