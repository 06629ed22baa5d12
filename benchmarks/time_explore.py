"""Each view of the Explore page, from a dataset to its finished sentence, tables and chart."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.cohort import MEASUREMENTS, cohort
from benchmarks.timing import Result, best_time
from epidash.analyses.explore.findings.attack_rates import AttackRateTable
from epidash.analyses.explore.findings.correlation import CorrelationMatrix
from epidash.analyses.explore.findings.epidemic_curve import CasesOverTime
from epidash.analyses.explore.findings.kaplan_meier import SurvivalCurves
from epidash.analyses.explore.findings.loglinear import LogLinearModels
from epidash.analyses.explore.findings.occurrence import RiskByLevel
from epidash.analyses.explore.findings.overview import MissingValues, Overview
from epidash.analyses.explore.findings.pairs import BoxPlot, CrossTable, Scatter
from epidash.analyses.explore.findings.table_one import TableOne
from epidash.analyses.explore.findings.two_by_two import TwoByTwoTable
from epidash.datasets.dataset import Dataset
from epidash.models.focus import Focus
from epidash.present.finding import Topic
from epidash.present.workbench import Workbench

ROWS = 1_000_000


def twenty_columns() -> Dataset:
    frame, random = cohort(ROWS), np.random.default_rng(2)
    frame["onset"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.gamma(9, 20, ROWS), "D")
    frame["smoker"] = pd.Categorical.from_codes(random.integers(-1, 2, ROWS), ["No", "Yes"])
    frame["vaccinated"] = random.integers(0, 2, ROWS)
    for column in ("x2", "x5"):
        frame[column] = frame[column].mask(random.random(ROWS) < 0.05)
    return Dataset(frame)


def views(data: Dataset) -> dict[str, Topic]:
    focus, timed = Focus(outcome="ill", design="cohort"), Focus(outcome="died", time="days")
    described, measured = tuple(data.frame.columns.drop("onset")), tuple(MEASUREMENTS[:8])
    categories = ("exposed", "sex", "region", "smoker", "vaccinated")
    return {
        "overview": Overview(focus=focus),
        "missing values": MissingValues(focus=focus),
        "Table 1 with tests": TableOne(focus=focus, columns=described, by="exposed", tests=True),
        "scatter": Scatter(x="x1", y="level"),
        "box plots": BoxPlot(column="level", by=("region", "sex")),
        "two categories": CrossTable(x="region", y="smoker"),
        "risk by dose": RiskByLevel(focus=focus, exposure="x1"),
        "Pearson, 8 columns": CorrelationMatrix(columns=measured),
        "Spearman, 8 columns": CorrelationMatrix(columns=measured, method="spearman"),
        "partial correlation": CorrelationMatrix(columns=measured, given=("x9", "region")),
        "2×2 table": TwoByTwoTable(focus=focus, exposure="exposed"),
        "person-time table": TwoByTwoTable(focus=timed, exposure="exposed"),
        "attack rates": AttackRateTable(focus=focus, exposures=("exposed", *categories[2:])),
        "epidemic curve": CasesOverTime(date="onset", period="day", by="sex"),
        "Kaplan-Meier": SurvivalCurves(focus=timed, by="region"),
        "log-linear, 5 columns": LogLinearModels(columns=categories),
    }


def run() -> Iterator[Result]:
    data = twenty_columns()
    for name, topic in views(data).items():
        seconds = best_time(lambda topic=topic: topic.compute(Workbench(data)))
        yield Result(f"Explore: {name}", ROWS, seconds)
