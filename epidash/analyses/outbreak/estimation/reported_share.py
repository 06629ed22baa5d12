"""The share of cases that is reported: fits over its range, and noisy reports of a run."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from epidash.analyses.outbreak.estimation.calibration import Assumptions, OutbreakFit, fit_outbreak
from epidash.analyses.outbreak.estimation.case_counts import FEWEST_COUNTS, CaseCounts
from epidash.analyses.outbreak.simulation.run import simulate
from epidash.analyses.outbreak.simulation.scenario import Scenario
from epidash.analyses.outbreak.simulation.uncertainty import Uncertainty
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.records import Request
from epidash.datasets.dataset import ColumnInfo, Dataset

_STEPS = 5
_LABELS = {
    "day": "Day",
    "date": "Date",
    "susceptible": "Susceptible",
    "exposed": "Infected, not yet infectious",
    "infected": "Infectious",
    "removed": "Recovered or immune",
    "new_infections": "New infections",
    "in_hospital": "In hospital",
    "reported_cases": "Reported cases",
    "measures": "Measures in force",
}


class ReportingRange(NamedTuple):
    fits: dict[float, OutbreakFit]
    """By the share reported."""
    refusals: dict[float, str]
    """The InputError's code, for each share that gives no fit."""

    def uncertainty_around(self, centre: OutbreakFit) -> Uncertainty:
        """Every fit's uncertainty together, measured from one of them.

        All take the centre's error. Another's also holds the misfit that its share causes.
        """

        def logs(scenario: Scenario) -> Floats:
            return np.log([scenario.r0, scenario.infectious_period, scenario.initial_infected])

        own = centre.uncertainty.fits[0]
        errors = [
            own.replace(shift=list(logs(fit.scenario) - logs(centre.scenario)))
            for fit in self.fits.values()
        ]
        return centre.uncertainty.replace(fits=errors)


def shares_around(reported: float) -> tuple[float, float]:
    """The plausible range until the user chooses one: a fifth lower, to a quarter higher."""
    low, high = max(round(0.8 * reported, 2), 0.01), min(round(1.25 * reported, 2), 1)
    return min(low, reported), max(high, reported)


def fit_over_reporting(
    series: CaseCounts, assumptions: Assumptions, limits: tuple[float, float]
) -> ReportingRange:
    """Fit again at even steps between the limits, and at the share that was assumed."""
    if not 0 < limits[0] <= assumptions.reported <= limits[1] <= 1:
        raise InputError(
            f"The range for the share reported ({limits[0]:.0%} to {limits[1]:.0%}) must take in "
            f"the share assumed ({assumptions.reported:.0%}), and lie above 0 and up to 100%."
        )
    fits, refusals = {}, {}
    for share in sorted({*np.linspace(*limits, _STEPS).round(6).tolist(), assumptions.reported}):
        try:
            fits[share] = fit_outbreak(series, assumptions.replace(reported=share))
        except InputError as error:
            refusals[share] = error.code
    return ReportingRange(fits, refusals)


class Reporting(Request):
    reported: float = Field(default=1, gt=0, le=1)
    noise: float | None = Field(default=None, ge=0, le=10)
    """The day-to-day variation beyond chance, as a share of the mean. None means no noise."""
    seed: int = Field(default=1, ge=0)

    def of(self, infections: Floats) -> Floats:
        mean, random = self.reported * infections, np.random.default_rng(self.seed)
        if self.noise is None:
            return mean.round()
        if self.noise:
            mean = mean * random.gamma(self.noise**-2, self.noise**2, len(mean))
        return random.poisson(mean).astype(float)


def simulated_dataset(scenario: Scenario, name: str, reporting: Reporting) -> Dataset:
    """A run in whole people, with the cases reported, from day 1 until nobody is infected."""
    frame = simulate(scenario).trajectory.iloc[1:].reset_index(drop=True)
    over = (frame.infected + frame.get("exposed", 0) < 0.5)[::-1].cummin()
    frame = frame.head(max(len(frame) - over.sum(), FEWEST_COUNTS)).copy()
    frame["reported_cases"] = reporting.of(frame.new_infections.to_numpy())
    people = frame.select_dtypes(float).columns
    frame[people] = frame[people].round().astype("int64")
    if scenario.interventions:
        # A row holds what happened during the day that ends there.
        began = frame.day.to_numpy() - 1.0
        contacts, removal = scenario.multipliers(began)
        vaccinating = scenario.unprotected(began + 1) < scenario.unprotected(began)
        active = (contacts < 1) | (removal > 1) | vaccinating
        frame["measures"] = pd.Categorical.from_codes(active.astype(int), ["No", "Yes"])
    return Dataset(
        frame,
        name=f"Simulated outbreak: {name}",
        info={column: ColumnInfo(label=_LABELS[column]) for column in frame.columns},
        source="Simulated by epidash; no real people",
        public=True,
        simulated=True,
    )
