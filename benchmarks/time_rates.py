"""A million cases to standardised rates for 3,000 areas and 20 years, and a map of the areas."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd

import epidash as ed
from benchmarks.timing import Result, best_time, time_in_r
from epidash.analyses.rates.findings.selection import main_topic
from epidash.present.finding import Finding
from epidash.present.workbench import Workbench
from epidash.report.formats.pictures import svg_of

CASES, ACROSS, DOWN, YEARS, BANDS = 10**6, 60, 50, range(2001, 2021), 18
AREAS = [f"A{number:04}" for number in range(ACROSS * DOWN)]
SPEC = ed.RateSpec(population="people", table="census", age="age", by=["area", "year"])
# R is spared the checks of the population, the matching of its rows, and the ratios.
SET_UP_R = f"""library(epitools)
  people <- matrix(runif({len(AREAS) * len(YEARS) * BANDS}, 500, 5000), {BANDS})
"""
IN_R = f"""
  cases <- matrix(table(factor(pmin(d$age %/% 5, {BANDS - 1})), d$area, d$year), {BANDS})
  sapply(seq_len(ncol(cases)), function(i)
    ageadjust.direct(cases[, i], people[, i], stdpop = {BANDS}:1))
"""


def register() -> tuple[pd.DataFrame, pd.DataFrame]:
    random = np.random.default_rng(0)
    bands = [*(f"{age}-{age + 4}" for age in range(0, 85, 5)), "85+"]
    people = pd.MultiIndex.from_product([AREAS, YEARS, bands], names=["area", "year", "age"])
    census = people.to_frame(index=False).astype({"area": "category", "age": "category"})
    cases = {
        "area": pd.Categorical.from_codes(random.integers(len(AREAS), size=CASES), AREAS),
        "year": random.choice(YEARS, CASES),
        "age": random.integers(100, size=CASES),
    }
    return pd.DataFrame(cases), census.assign(people=random.integers(500, 5000, len(census)))


def boundary_file() -> bytes:
    """A grid of wavy areas, each with 100 points."""
    side = np.linspace(0, 1, 25, endpoint=False)
    flat, edge = np.zeros(25), np.ones(25)
    ring = np.column_stack(
        [np.r_[side, edge, 1 - side, flat, 0], np.r_[flat, side, edge, 1 - side, 0]]
    )
    features = []
    for number, area in enumerate(AREAS):
        points = ring + divmod(number, DOWN)
        points = (points + 0.1 * np.sin(5 * points[:, ::-1])) / 10
        geometry = {"type": "Polygon", "coordinates": [points.round(5).tolist()]}
        features.append({"type": "Feature", "properties": {"code": area}, "geometry": geometry})
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


def run() -> Iterator[Result]:
    cases, census = register()
    seconds = best_time(lambda: ed.rate_table(cases, SPEC, {"census": census}))
    in_r = time_in_r(cases, {"R epitools": IN_R}, SET_UP_R)
    yield Result("Standardised rates, 3,000 areas × 20 years", CASES, seconds, in_r)

    content = boundary_file()
    yield Result(
        "Read their boundaries", len(AREAS), best_time(lambda: ed.read_boundaries(content))
    )
    topic = main_topic(SPEC.replace(place="area"), ed.read_boundaries(content))

    def answer() -> Finding:
        return topic.answer(Workbench(ed.Dataset(cases), {"census": ed.Dataset(census)}))

    yield Result("Their map, from the cases", CASES, best_time(answer))
    chart, widths = answer().charts[0], iter(range(600, 700))
    seconds = best_time(lambda: svg_of(chart, next(widths)), 3)
    yield Result("Draw that map for a briefing", len(AREAS), seconds)
