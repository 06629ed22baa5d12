"""Fit the equations to counts, and withhold what the counts cannot identify."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from pydantic import Field

from epidash.analyses.outbreak.estimation.case_counts import CaseCounts
from epidash.analyses.outbreak.estimation.curve_fit import (
    Curve,
    CurveFit,
    Method,
    fit_curve,
    pointwise,
    with_covariance,
)
from epidash.analyses.outbreak.simulation.equations import CASES, LOG_INFECTED, Equations
from epidash.analyses.outbreak.simulation.run import at_least_counted, simulate, summarise_runs
from epidash.analyses.outbreak.simulation.scenario import MOST_DAYS, MOST_PEOPLE, Period, Scenario
from epidash.analyses.outbreak.simulation.uncertainty import FitError, Inputs, Uncertainty
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS, Estimates, critical_value
from epidash.core.notices import Notice
from epidash.core.records import Request
from epidash.core.results import Result

# The parameters are the logarithms of R0, the infectious period and the first cases.
_NAMES = ["r0", "beta", "gamma", "infectious_period", "initial_infected"]
_CONTRASTS = np.array([(1, 0, 0), (1, -1, 0), (0, -1, 0), (0, 1, 0), (0, 0, 1)])
_WIDEST_RATIO = 5
_AUTOCORRELATION_LIMIT, _MOST_AUTOCORRELATION = 0.3, 0.9
_ENTER_PERIOD = "Enter the infectious period, from other evidence, to get R0."
_OTHER_CAUSES = (
    "The population or the share reported may be wrong, or control measures may have shaped the "
    "curve."
)


class Assumptions(Request):
    """What an outbreak fit takes as known.

    Parameters
    ----------
    population, immune : the people at risk, and the share of them immune beforehand.
    reported : the share of all infections that the counts include.
    infectious_period, initial_infected : in days, and on day 0. Each is fitted unless given.
    latent_period : in days. With one, the model is SEIR.
    method : negative-binomial likelihood, or least squares.
    """

    population: int = Field(ge=2, le=MOST_PEOPLE, title="The population")
    reported: float = Field(default=1, ge=1e-4, le=1)
    immune: float = Field(default=0, ge=0, lt=1)
    infectious_period: Period | None = Field(default=None, title="The number of days infectious")
    latent_period: Period | None = Field(default=None, title="The number of latent days")
    initial_infected: float | None = Field(
        default=None, gt=0, le=MOST_PEOPLE, title="The number infectious on day 0"
    )
    method: Method = "negative_binomial"


@dataclass(frozen=True, eq=False, repr=False)
class OutbreakFit(Result):
    assumptions: Assumptions
    estimates: pd.DataFrame
    """A row for each parameter and the total infected. An assumed value has no interval."""
    ordinary: pd.DataFrame | None
    """For least squares: the same with the errors of R's `nls`, which takes all counts as alike."""
    parameters: Estimates
    """The logarithms of R0, the infectious period and the first cases."""
    fitted: pd.DataFrame
    """day, and the expected count with its interval."""
    scenario: Scenario
    uncertainty: Uncertainty
    past_peak: bool
    size: float
    """Of the counts' negative binomial noise about the curve."""
    notices: tuple[Notice, ...]


def fit_outbreak(series: CaseCounts, assumptions: Assumptions) -> OutbreakFit:
    """Fit the SIR or SEIR equations to counts.

    Parameters
    ----------
    series : from `case_counts`.
    assumptions : the population, and whatever else is known.

    Returns
    -------
    OutbreakFit, with `estimates`, the `fitted` curve, and a `scenario` to simulate.
    Where the counts cannot give R0, it raises an InputError with the code `unidentified`.
    """
    _check_possible(series, assumptions)
    given = (None, assumptions.infectious_period, assumptions.initial_infected)
    free = np.array([value is None for value in given])
    placing, known = np.eye(3)[:, free], np.log([value or 1.0 for value in given])
    if free[1] and series.counts[-1] == series.counts.max():
        raise _before_the_peak()
    unit = Scenario(
        beta=1,
        gamma=1,
        population=assumptions.population,
        immune=assumptions.immune,
        latent_period=assumptions.latent_period,
        start_date=series.start_date,
    )
    curve = partial(_expected, series, unit, assumptions.reported)
    low, high = np.log([0.01, 0.25, 1e-12]), np.log([50, 365, assumptions.population])
    guesses = _starting_values(series, assumptions).clip(low[:, None] + 0.01, high[:, None] - 0.01)

    def free_curve(params: Floats) -> Floats:
        return curve(known[:, None] + placing @ params)

    start = _best_start(free_curve, guesses[free], series.counts)
    fit = fit_curve(free_curve, series.counts, start, (low[free], high[free]), assumptions.method)
    values, past_peak = known + placing @ fit.parameters.values, _is_past_peak(fit)

    def table_of(parameters: Estimates) -> pd.DataFrame:
        derived = parameters.delta(_CONTRASTS @ values, _CONTRASTS @ placing, "log")
        return derived.table(0.95)[ESTIMATE_COLUMNS].set_axis(_NAMES).clip(upper=math.exp(100))

    _check_identified(series, fit, table_of(fit.parameters), past_peak, is_period_fitted=free[1])
    ordinary = None
    if assumptions.method == "least_squares":
        variance = np.full(len(fit.expected), np.mean((series.counts - fit.expected) ** 2))
        ordinary = table_of(with_covariance(fit.parameters.values, fit.gradient, variance))
    fit = _allowing_for_runs(fit, _autocorrelation(series, fit))
    estimates, logs = table_of(fit.parameters), fit.parameters.delta(values, placing, "log")

    r0, period, first = np.exp(values)
    days = min(max(2 * series.last_day, 30), MOST_DAYS)
    scenario = unit.replace(beta=r0 / period, gamma=1 / period, initial_infected=first, days=days)
    # Widened, so that 95% of normal draws fill the t intervals.
    covariance = logs.covariance * (critical_value(0.95, logs.df) / critical_value(0.95)) ** 2
    uncertainty = Uncertainty(
        fits=(FitError(covariance=covariance.tolist()),), counted=_counted(series)
    )
    outcomes = at_least_counted(simulate(scenario, uncertainty).outcomes, uncertainty)
    estimates.loc["total_infected"] = summarise_runs(outcomes).loc["total_infected"]
    band = pointwise(fit.parameters, fit.expected, fit.gradient).table(0.95)[ESTIMATE_COLUMNS]
    notices = (*series.notices, *_notices(series, fit, past_peak))
    fitted = band.clip(lower=0).assign(day=series.days)
    return OutbreakFit(
        assumptions,
        estimates,
        ordinary,
        logs,
        fitted,
        scenario,
        uncertainty,
        past_peak,
        fit.size,
        notices,
    )


def _counted(series: CaseCounts) -> float:
    """The fewest people who can have been infected."""
    return float(series.counts.sum() if series.meaning == "new_cases" else series.counts.max())


def _check_possible(series: CaseCounts, assumptions: Assumptions) -> None:
    is_new, seen = series.meaning == "new_cases", _counted(series)
    at_risk = assumptions.population * (1 - assumptions.immune)
    if seen / assumptions.reported > at_risk:
        cases = f"{seen:,.0f}"
        if assumptions.reported < 1:
            cases += f", or {seen / assumptions.reported:,.0f} with those not reported"
        meaning = ", and whether these count the people currently ill" if is_new else ""
        raise InputError(
            f"There are more cases than people: the counts {'add up to' if is_new else 'reach'} "
            f"{cases}, but only {at_risk:,.0f} people can be infected. Check the population and "
            f"the share reported{meaning}.",
            code="more_cases_than_people",
        )
    if (assumptions.initial_infected or 0) > assumptions.population:
        raise InputError("There are more first cases than people. Check both numbers.")


def _expected(series: CaseCounts, unit: Scenario, reported: float, params: Floats) -> Floats:
    factors = np.exp(np.vstack([params, np.zeros(params.shape[1])]))
    equations = Equations(unit, Inputs.scaled(unit, factors))
    states = equations.advance(equations.start, np.append(0, series.days))
    is_new = series.meaning == "new_cases"
    shares = np.diff(states[CASES]) if is_new else np.exp(states[LOG_INFECTED, :, 1:])
    return reported * unit.population * shares


def _starting_values(series: CaseCounts, assumptions: Assumptions) -> Floats:
    """Many growth rates and values of R0, each started so as to pass through the early counts."""
    rates = np.geomspace(1 / series.last_day, min(3, 100 / series.last_day), 24)
    if assumptions.infectious_period:
        rates = np.append(rates, -rates[:12])
        periods = np.full_like(rates, assumptions.infectious_period)
    else:
        rates, excess = (axis.ravel() for axis in np.meshgrid(rates, np.geomspace(0.1, 12, 8)))
        periods = excess / rates
    lag = np.maximum(1 + rates * (assumptions.latent_period or 0), 0.1)
    effective = np.maximum((1 + rates * periods) * lag, 0.02)
    so_far = series.counts.cumsum()
    early = int((so_far >= 0.03 * so_far[-1]).argmax())
    infected = series.counts[max(early - 1, 0) : early + 2].mean() / assumptions.reported
    if series.meaning == "new_cases":
        infected = infected * periods / effective / series.step
    first = np.log(infected) - rates * series.days[early]
    return np.array([np.log(effective / (1 - assumptions.immune)), np.log(periods), first])


def _best_start(curve: Curve, guesses: Floats, counts: Floats) -> Floats:
    misfit = ((np.sqrt(curve(guesses).clip(0)) - np.sqrt(counts)) ** 2).sum(axis=1)
    return guesses[:, misfit.argmin()]


def _is_past_peak(fit: CurveFit) -> bool:
    """True if the fitted curve clearly rises to its peak, and clearly falls from it."""
    top, logs = fit.expected.argmax(), np.log(fit.expected)
    slopes = fit.gradient / fit.expected[:, None]
    # Far down a tail the curve is too small to compare with.
    ends = np.flatnonzero(fit.expected >= fit.expected[top] / 100)[[0, -1]]
    falls = fit.parameters.delta(logs[top] - logs[ends], slopes[top] - slopes[ends])
    return all(fall.conf_low > 0 for fall in falls.intervals(0.95))


def _before_the_peak() -> InputError:
    return InputError(
        "The counts do not show a clear rise and fall, so they cannot tell fast spread from a "
        f"long infection: beta, gamma and R0 are withheld. {_ENTER_PERIOD}",
        code="unidentified",
    )


def _check_identified(
    series: CaseCounts, fit: CurveFit, table: pd.DataFrame, past_peak: bool, is_period_fitted: bool
) -> None:
    roots = np.sqrt(series.counts)
    is_mostly_missed = np.mean((roots - np.sqrt(fit.expected)) ** 2) > roots.var() / 2
    if is_mostly_missed and _autocorrelation(series, fit) > 2 * _AUTOCORRELATION_LIMIT:
        message = f"The model cannot follow these counts, so R0 is withheld. {_OTHER_CAUSES}"
        raise InputError(message, code="unidentified")
    if is_period_fitted and not past_peak:
        raise _before_the_peak()
    fitted = table.loc[["r0", "gamma"] if is_period_fitted else ["r0"]]
    if not (fit.converged and (fitted.conf_high < _WIDEST_RATIO * fitted.conf_low).all()):
        raise InputError(
            "These counts allow very different values of beta, gamma and R0, so they are "
            f"withheld. {_OTHER_CAUSES}{f' {_ENTER_PERIOD}' if is_period_fitted else ''}",
            code="unidentified",
        )


def _autocorrelation(series: CaseCounts, fit: CurveFit) -> float:
    """The correlation of each residual with the next, or 0 if they are no more than chance."""
    live = (fit.expected >= 1) | (series.counts > 0)
    if np.mean((np.sqrt(series.counts) - np.sqrt(fit.expected))[live] ** 2) < 0.25:
        return 0.0
    centred = fit.residuals[live] - fit.residuals[live].mean()
    return float(centred[1:] @ centred[:-1] / max(centred @ centred, 1e-12))


def _allowing_for_runs(fit: CurveFit, correlation: float) -> CurveFit:
    """Residuals that run together are worth fewer counts: (1 − r) / (1 + r) as many."""
    if correlation <= _AUTOCORRELATION_LIMIT:
        return fit
    counts, width = fit.gradient.shape
    # The curve has absorbed some of the runs, about this much for each of its parameters.
    whole = min(correlation + width * (1 + correlation) / counts, _MOST_AUTOCORRELATION)
    own, share = fit.parameters, (1 - whole) / (1 + whole)
    wider = replace(own, covariance=own.covariance / share, df=max(own.df * share, min(own.df, 5)))
    return replace(fit, parameters=wider)


def _notices(series: CaseCounts, fit: CurveFit, past_peak: bool) -> Iterator[Notice]:
    if not past_peak:
        message = (
            "The counts show no clear peak, so R0 rests on the assumed infectious period, and the "
            "total is a projection that supposes nothing changes."
        )
        yield Notice(code="before_peak", message=message)
    if _autocorrelation(series, fit) > _AUTOCORRELATION_LIMIT:
        message = (
            "The curve runs above or below the counts for stretches, so the intervals were "
            "widened. Check the population and the share reported."
        )
        yield Notice(code="autocorrelation", message=message)
