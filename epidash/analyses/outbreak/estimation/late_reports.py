"""A nowcast: how many cases of recent days there will be, once the late reports are in."""

from dataclasses import dataclass
from itertools import product
from math import sqrt

import numpy as np
from scipy import linalg, special

from epidash.core.arrays import Floats, Integers
from epidash.core.progress import tracked
from epidash.core.threads import on_one_thread

LONGEST_DELAY = 60
FEWEST_REPORTS, _PLENTY = 20, 100
_WINDOWS = (14, 28)
"""Delays change during an outbreak, so they are learnt from the fewest days that give plenty."""
_LEAST_REPORTED = 1 / 7
_LEAST_DRIFT, _CLEAR_DRIFT, _MOST_DRIFT = 0.2, 0.5, 0.8
"""SDs of the change in the log odds that a case has been reported."""
_DELAY_DRAWS, _DRAWS_EACH = 50, 40
_FEWEST_DAYS = 28
_BENDS = (0.003, 0.01, 0.03, 0.06)
"""SDs of the daily change in the growth rate."""
_NOISES = (0.05, 0.15, 0.3, 0.6)
"""SDs of a day's log incidence about the curve."""
_LEVEL_SD, _GROWTH_SD = 5, 0.2
_LARGEST_LOG = 20


@dataclass(frozen=True, eq=False)
class Nowcast:
    draws: Floats
    """The eventual counts: a row for each draw, and a column for each day."""
    shares: Floats
    """Of each day's cases, the share that has probably been reported."""
    median_delay: int
    drift: float
    """How far reporting may have sped up or slowed down, as an SD of the shares' log odds."""

    @property
    def is_usable(self) -> bool:
        """With next to none of the last week reported, as in a backlog, it would be guesswork."""
        return bool(self.shares[-7:].mean() >= _LEAST_REPORTED)

    @property
    def is_unsteady(self) -> bool:
        return self.drift > _CLEAR_DRIFT


@on_one_thread
def nowcast(counts: Floats, onsets: Integers, delays: Integers, seed: int = 1) -> Nowcast | None:
    """None if too few cases were reported lately to tell the delays.

    `counts` end today. `onsets` are places among them, for the cases whose delay is known.
    """
    random, today = np.random.default_rng(seed), len(counts) - 1
    delays = delays.clip(0, LONGEST_DELAY)
    for window in _WINDOWS:
        arrived, earlier = _reports_by_delay(onsets, delays, today, window)
        if arrived.sum() >= _PLENTY:
            break
    if arrived.sum() < FEWEST_REPORTS:
        return None
    size = min(len(counts), max(_FEWEST_DAYS, len(arrived) + 7))
    recent, (late, early) = counts[-size:], _beta_parameters(arrived, earlier)
    drift = _drift(onsets, delays, today, random)
    shares = _shares(late / (late + early), len(counts))
    precisions = [_precision(size, *pair) for pair in product(_BENDS, _NOISES)]
    evidence = np.array([_posterior(recent, shares[-size:], each)[2] for each in precisions])
    chances = np.exp(evidence - evidence.max())
    unreported = []
    chosen = random.choice(len(precisions), _DELAY_DRAWS, p=chances / chances.sum())
    shifts = drift * special.ndtri((np.arange(_DELAY_DRAWS) + 0.5) / _DELAY_DRAWS)
    for place, shift in zip(tracked(chosen, "Draw of the delays"), shifts, strict=True):
        drawn = special.expit(special.logit(_shares(random.beta(late, early), size)) + shift)
        mode, root, _ = _posterior(recent, drawn, precisions[place])
        noise = linalg.solve_triangular(root, random.standard_normal((size, _DRAWS_EACH)))
        means = np.exp(np.minimum(mode + noise.T, _LARGEST_LOG))
        unreported.append(random.poisson((1 - drawn) * means))
    draws = np.tile(counts, (_DELAY_DRAWS * _DRAWS_EACH, 1))
    draws[:, -size:] += np.vstack(unreported)
    return Nowcast(draws, shares, int((shares < 0.5).sum()), drift)


def _drift(onsets: Integers, delays: Integers, today: int, random: np.random.Generator) -> float:
    """Reporting may change as much as it has, beyond chance, since one or two weeks ago."""

    def log_odds(day: int, longest: int) -> Floats:
        late, early = _beta_parameters(*(counts[:longest] for counts in weeks[day]))
        hazards = random.beta(late, early, (200, len(late)))
        shares = [_shares(each, min(7, len(late))).mean() for each in hazards]
        return np.asarray(special.logit(np.clip(shares, 0.01, 0.99)))

    days, variance = [day for day in (today, today - 7, today - 14) if day >= 0], 0.0
    weeks = {d: _reports_by_delay(onsets[onsets <= d], delays[onsets <= d], d, 7) for d in days}
    for day in days[1:]:
        # An earlier week cannot show the longest delays, so both are judged by those that it can.
        if (longest := min(len(weeks[today][0]), len(weeks[day][0]))) > 1:
            change = log_odds(today, longest) - log_odds(day, longest)
            variance = max(variance, change.mean() ** 2 - 4 * change.var())
    return min(sqrt(variance + _LEAST_DRIFT**2), _MOST_DRIFT)


def _beta_parameters(arrived: Floats, earlier: Floats) -> tuple[Floats, Floats]:
    """Of each delay's hazard, as if one more case were spread over all the delays."""
    longest = len(arrived)
    return arrived[1:] + 1 / longest, earlier[1:] + np.arange(1, longest) / longest


def _reports_by_delay(
    onsets: Integers, delays: Integers, today: int, window: int
) -> tuple[Floats, Floats]:
    """For each delay: the recent reports that took that long, and those days' quicker reports.

    Only days that are old enough to show a delay count towards it. Otherwise the cases that are
    still unreported would make the delays look short.
    """
    triangle = np.zeros((today + 1, delays.max(initial=0) + 1))
    np.add.at(triangle, (onsets, delays), 1)
    ago = today - np.arange(today + 1)[:, None] - np.arange(triangle.shape[1])
    is_recent = (ago >= 0) & (ago < window)
    arrived = (triangle * is_recent).sum(axis=0)
    earlier = ((triangle.cumsum(axis=1) - triangle) * is_recent).sum(axis=0)
    longest = np.flatnonzero(arrived).max(initial=0)
    return arrived[: longest + 1], earlier[: longest + 1]


def _shares(hazards: Floats, days: int) -> Floats:
    """From the chances that a report in by 1, 2 ... days took just that long."""
    newest_last = np.cumprod(1 - hazards[::-1]).clip(min=1e-9)
    return np.r_[np.ones(days), newest_last][-days:]


def _precision(size: int, bend: float, noise: float) -> Floats:
    """Of log incidence, whose growth rate takes a random walk, and which has noise each day."""
    days = np.arange(size)
    ramps = (days[:, None] - days).clip(0)
    covariance = _LEVEL_SD**2 + _GROWTH_SD**2 * np.outer(days, days) + bend**2 * ramps @ ramps.T
    return linalg.inv(covariance + noise**2 * np.eye(size), assume_a="pos")


def _posterior(counts: Floats, shares: Floats, precision: Floats) -> tuple[Floats, Floats, float]:
    """Laplace's approximation: the mode, the root of its precision, and the log evidence."""
    level = np.log((counts.sum() + 0.5) / shares.sum())
    mode = np.log((counts + 0.5) / shares.clip(0.1))
    for _ in range(100):
        means = shares * np.exp(mode)
        root = linalg.cholesky(precision + np.diag(means))
        step = linalg.cho_solve((root, False), counts - means - precision @ (mode - level))
        mode = mode + step / max(1, step.max())
        if np.abs(step).max() < 1e-6:
            break
    likelihood = counts @ mode - means.sum() - (mode - level) @ precision @ (mode - level) / 2
    volume = np.linalg.slogdet(precision)[1] / 2 - np.log(np.diag(root)).sum()
    return mode, root, float(likelihood + volume)
