"""Beta and gamma as the slope and intercept of a straight line.

The equations give d log I / dt = beta S/N - gamma. Taking S/N in the middle of each interval, and
the change in log I across it, avoids the large bias of regressing ΔI/I on S/N at its start.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epidash.analyses.outbreak.estimation.calibration import OutbreakFit
from epidash.analyses.outbreak.estimation.case_counts import FEWEST_COUNTS, CaseCounts
from epidash.analyses.outbreak.simulation.run import simulate
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS, Estimates


@dataclass(frozen=True, eq=False)
class StraightLine:
    points: pd.DataFrame
    """day, susceptible (S/N), change (in log I, per day), its relative variance, and fitted."""
    estimates: pd.DataFrame
    """Rows for r0, beta and gamma: NaN unless both rates are clearly above zero."""
    rates: Estimates
    """Beta and gamma."""


def straight_line(series: CaseCounts, fit: OutbreakFit) -> StraightLine:
    """Nobody observes S. It is rebuilt from new cases, or else taken from the fitted equations."""
    if fit.scenario.latent_period or not fit.past_peak:
        raise InputError(
            "The straight line needs counts that have passed their peak, and no latent period.",
            code="unsupported",
        )
    points = _points(series, fit)
    if len(points) < FEWEST_COUNTS:
        raise InputError("Too few counts in a row are above zero to draw the straight line.")
    (beta, intercept), covariance = np.polyfit(
        points.susceptible, points.change, 1, w=points.variance**-0.5, cov=True
    )
    gamma, line = -intercept, Estimates(np.array([beta, intercept]), covariance, len(points) - 2)
    rates = line.contrast(np.diag([1.0, -1.0]))
    estimates = pd.DataFrame(np.nan, ["r0", "beta", "gamma"], ESTIMATE_COLUMNS)
    if ((table := rates.table(0.95)).conf_low > 0).all():
        r0 = rates.delta(np.log(beta / gamma), np.array([1 / beta, -1 / gamma]), "log")
        estimates[:] = pd.concat([r0.table(0.95), table])[ESTIMATE_COLUMNS].to_numpy()
    return StraightLine(points.assign(fitted=beta * points.susceptible - gamma), estimates, rates)


def _points(series: CaseCounts, fit: OutbreakFit) -> pd.DataFrame:
    scenario = fit.scenario
    susceptible = simulate(scenario).curves["susceptible"][0] / scenario.population
    infected = shares = series.counts / fit.assumptions.reported / scenario.population
    if series.meaning == "new_cases":
        # New cases are beta S I / N, so dividing them by S leaves a multiple of I.
        left = susceptible[0] - shares.cumsum()
        middle, infected = left[:-1], shares / np.where(left > 0, left + shares / 2, np.nan)
    else:
        at_counts = susceptible[series.days.astype(int)]
        middle = (at_counts[1:] + at_counts[:-1]) / 2
    change = np.diff(np.log(np.where(infected > 0, infected, np.nan))) / series.step
    of_log = 1 / fit.fitted.estimate.to_numpy() + 1 / fit.size
    columns = {"susceptible": middle, "change": change, "variance": of_log[1:] + of_log[:-1]}
    return pd.DataFrame({"day": series.days[1:], **columns}).dropna()
