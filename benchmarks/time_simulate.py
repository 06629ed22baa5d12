"""Many draws of an epidemic, and the Simulate page after a slider moves."""

import os
import tempfile
from collections.abc import Iterator
from itertools import count
from unittest.mock import patch

import pandas as pd

from benchmarks.timing import Result, best_time, time_in_r
from epidash.analyses.outbreak.simulation.run import simulate
from epidash.analyses.outbreak.simulation.scenario import Scenario
from epidash.analyses.outbreak.simulation.uncertainty import Uncertainty, draw_inputs
from tests.ui.driver import App

SCENARIO = Scenario(beta=0.5, gamma=0.25, population=100_000, initial_infected=10, days=365)
DRAWS = Uncertainty(r0=0.2, infectious_period=0.2, draws=1_000)
SETUP = """library(deSolve)
sir <- function(t, y, p) { new <- p[1] * y[1] * y[2] / 1e5
  list(c(-new, new - p[2] * y[2], p[2] * y[2])) }"""
LOOP = "for (k in 1:nrow(d)) ode(c(99990, 10, 0), 0:365, sir, c(d$beta[k], d$gamma[k]))"


def run() -> Iterator[Result]:
    inputs = draw_inputs(SCENARIO, DRAWS)
    rates = pd.DataFrame({"beta": inputs.beta[1:], "gamma": inputs.gamma[1:]})
    peers = time_in_r(rates, {"R deSolve loop": LOOP}, SETUP)
    seconds = best_time(lambda: simulate(SCENARIO, DRAWS))
    yield Result("Simulate: draws over 365 days", DRAWS.draws, seconds, peers)

    with tempfile.TemporaryDirectory() as folder:
        own_store = {"EPIDASH_DATA_DIR": folder, "EPIDASH_DATABASE_URL": ""}
        with patch.dict(os.environ, own_store):
            app, values = App("simulate"), count(2.05, 0.05)
            seconds = best_time(lambda: app.set("R0", next(values)))
    plan = app.project.scenarios.plan
    runs = len(plan.scenarios) * plan.uncertainty.draws
    yield Result("Simulate: page after a slider move", runs, seconds)
