"""The reproduction number over time, by the method of Cori and others."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import special

from epidash.analyses.outbreak.estimation.case_counts import CaseCounts
from epidash.analyses.outbreak.estimation.late_reports import Nowcast
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.core.records import Request

PRIOR_MEAN = PRIOR_SD = 5
_PRIOR_SHAPE, _PRIOR_RATE = (PRIOR_MEAN / PRIOR_SD) ** 2, PRIOR_MEAN / PRIOR_SD**2
THIN = 12
MOSTLY_UNREPORTED = 0.25
_UNDER_WAY = 5


class SerialInterval(Request):
    """The days from one person's onset to that of a person they infect.

    Parameters
    ----------
    mean, sd : in days. They have no default, since Rt depends so much on them.
    weights : the probabilities of 0, 1, 2 ... days, in place of the mean and SD.
    """

    mean: float | None = Field(default=None, gt=0, le=365, title="The mean serial interval")
    sd: float | None = Field(default=None, ge=0.01, le=365, title="The serial interval's SD")
    weights: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field(default=(), max_length=366)

    @property
    def average(self) -> float:
        if self.weights:
            return float(np.arange(len(self.weights)) @ self.weights)
        return self._mean_and_sd()[0]

    def _mean_and_sd(self) -> tuple[float, float]:
        if self.mean is None or self.sd is None:
            raise InputError(
                "Enter the mean and SD of this disease's serial interval: the days from one "
                "person's onset to that of a person they infect.",
                code="no_question",
            )
        return self.mean, self.sd

    def probabilities(self, periods: int, step: int = 1) -> Floats:
        """Of 0, 1, 2 ... periods of `step` days."""
        if self.weights:
            if step > 1 or self.weights[0] or abs(sum(self.weights) - 1) > 0.01:
                raise InputError(
                    "A serial interval given day by day needs daily counts, must start with 0 "
                    f"for the same day, and must add up to 1. This one adds up to "
                    f"{sum(self.weights):.3g}."
                )
            return np.array(self.weights)
        mean, sd = np.divide(self._mean_and_sd(), step) - (1, 0)
        if mean <= 0:
            raise InputError(
                f"The counts are {'weekly' if step == 7 else 'daily'}, so they cannot show spread "
                "with so short a serial interval. Its mean must be longer than the time between "
                "counts."
            )
        # One period plus a gamma variable, with both onsets spread evenly over their periods:
        # the second difference of the integral of its distribution function.
        shape, scale = (mean / sd) ** 2, sd**2 / mean
        x = np.arange(-2.0, periods).clip(0) / scale
        integral = scale * (x * special.gammainc(shape, x) - shape * special.gammainc(shape + 1, x))
        return np.diff(integral, 2).clip(0)


def estimate_rt(
    series: CaseCounts, serial_interval: SerialInterval, window: int = 7
) -> pd.DataFrame:
    """Estimate the reproduction number over time, by the method of Cori and others.

    Parameters
    ----------
    series : new cases, from `case_counts`.
    serial_interval : of this disease.
    window : the days that each estimate covers.

    Returns
    -------
    A frame with a row for the window ending on each `day`: its `cases`, and the estimate with 95%
    limits (NaN if too few were infectious). Three flags mark weak windows: `thin` (few cases),
    `latest` (reports may be late) and `early` (cases from before the counts are still infectious).
    """
    if series.meaning != "new_cases":
        raise InputError(
            "Rt needs counts of new cases, but these count the people currently ill.",
            code="unsupported",
        )
    counts, width = series.counts, -(-window // series.step)
    if not 1 <= width < len(counts):
        raise InputError(
            f"The window is {window} days, but must be at least one day and shorter than the "
            f"{series.last_day} days of counts."
        )
    chances = serial_interval.probabilities(len(counts), series.step)
    cases, pressure = _window_totals(counts, chances, width)
    shape, scale = _PRIOR_SHAPE + cases, 1 / (_PRIOR_RATE + pressure)
    days = series.days[width:]
    # With next to nobody infectious the answer would be the prior's alone.
    scale[(days <= serial_interval.average) | (pressure < _PRIOR_RATE)] = np.nan
    return pd.DataFrame(
        {
            "day": days,
            "cases": cases,
            "estimate": shape * scale,
            "conf_low": special.gammaincinv(shape, 0.025) * scale,
            "conf_high": special.gammaincinv(shape, 0.975) * scale,
            "thin": cases < THIN,
            "early": (counts[0] >= _UNDER_WAY)
            & (days - width * series.step < 2 * serial_interval.average),
            "latest": days > series.last_day - series.provisional_days,
        }
    )


def corrected_rt(
    series: CaseCounts, late: Nowcast, serial_interval: SerialInterval, window: int
) -> pd.DataFrame:
    """As `estimate_rt`, over the draws of a nowcast. `latest` marks windows mostly unreported."""
    rows = estimate_rt(
        replace(series, counts=np.median(late.draws, axis=0)), serial_interval, window
    )
    shares = np.convolve(late.shares[1:], np.ones(window) / window, "valid")
    if changed := min(int((late.shares < 1).sum()), len(rows)):
        chances, counts = serial_interval.probabilities(len(series.counts)), series.counts
        # The totals are linear in the counts, so each late case adds the same to them.
        days = np.flatnonzero(late.shares < 1)
        each = [_window_totals(1.0 * (np.arange(len(counts)) == d), chances, window) for d in days]
        added = np.tensordot((late.draws - counts)[:, days], np.array(each)[..., -changed:], 1)
        known = np.array(_window_totals(counts, chances, window))[:, -changed:]
        cases, pressure = (known + added).transpose(1, 0, 2)
        draws = np.random.default_rng(1).gamma(
            _PRIOR_SHAPE + cases, 1 / (_PRIOR_RATE + pressure), (10, *cases.shape)
        )
        limits = np.quantile(draws, [0.5, 0.025, 0.975], axis=(0, 1)).T
        recent = rows.tail(changed)[ESTIMATE_COLUMNS]
        rows.loc[recent.index, ESTIMATE_COLUMNS] = np.where(recent.isna(), np.nan, limits)
    return rows.assign(latest=shares < MOSTLY_UNREPORTED)


def _window_totals(counts: Floats, chances: Floats, width: int) -> tuple[Floats, Floats]:
    """The cases and the infectiousness in each window. The first count is taken as imported."""
    infectiousness = np.convolve(counts, chances)[: len(counts)]
    cases, pressure = (
        np.convolve(x[1:], np.ones(width), "valid") for x in (counts, infectiousness)
    )
    return cases, pressure
