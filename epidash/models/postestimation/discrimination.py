"""How well scores tell people apart. `people` are frequency weights, and may be zero."""

from math import nan

import numpy as np
import pandas as pd

from epidash.core.arrays import Floats, Integers, sum_by
from epidash.models.families.risk_sets import RiskSets, find_risk_sets
from epidash.models.sample.record import Sample

# A matrix product can give two identical rows scores that differ in the last digit.
_SAME_SCORE = 1e-14


def score_ranks(score: Floats) -> tuple[Integers, Integers]:
    """The order that sorts the scores, and each sorted score's rank among the distinct ones."""
    order = np.argsort(score)
    ascending = score[order]
    is_new = np.diff(ascending) > _SAME_SCORE * max(-ascending[0], ascending[-1])
    return order, np.r_[0, np.cumsum(is_new)]


def auc(outcome: Floats, score: Floats, people: Floats) -> float:
    """The chance that a case scores above a non-case, ties counting half; NaN without both."""
    cases, others = _by_score(outcome, score, people)
    pairs = cases.sum() * others.sum()
    return float(cases @ (np.cumsum(others) - others / 2) / pairs) if pairs else nan


def roc_curve(outcome: Floats, score: Floats, people: Floats) -> pd.DataFrame:
    """false_positive and sensitivity at every threshold, from (0, 0) to (1, 1)."""
    cases, others = (np.r_[0, np.cumsum(n[::-1])] for n in _by_score(outcome, score, people))
    return pd.DataFrame({"false_positive": others / others[-1], "sensitivity": cases / cases[-1]})


def brier(outcome: Floats, risk: Floats, people: Floats) -> float:
    """The mean squared distance between the outcome and its predicted risk."""
    return float(people @ (outcome - risk) ** 2 / people.sum())


def concordance(sample: Sample, linear: Floats, sets: RiskSets | None = None) -> float:
    """Harrell's C, as survival::concordance: the chance that the first to fail scores higher.

    Pairs are formed within strata, among those at risk together. NaN where there are none.
    `sets` saves finding the risk sets of these rows again; their weights may differ.
    """
    if not sample.outcome.any():
        return nan
    sets = find_risk_sets(sample) if sets is None else sets
    failing = sets.sum_failing(sample.weight)
    pairs = failing @ (sets.sum_at_risk(sample.weight) - failing)
    if pairs <= 0:
        return nan
    order, ranks = score_ranks(linear)
    last, people, has_event = sets.last[order], sample.weight[order], sample.outcome[order] > 0
    # A row outlasts the events of the sets from `begin` up to, but not including, `end`.
    begin = np.r_[np.searchsorted(sets.strata, sets.strata), len(sets)][last]
    if sets.before_first is not None:
        entered = sets.before_first[order]
        begin = np.where(entered < len(sets), entered + 1, begin)
    end = np.where(last < len(sets), last + ~has_event, begin)
    keys, weights = np.column_stack([end, begin]), np.column_stack([people, -people])
    needed = (end > begin)[:, None] & (keys > 0)
    below = np.r_[0, np.cumsum(sum_by(ranks, needed.sum(axis=1)))].astype(np.intp)
    own = ranks[has_event]
    beaten = _weight_beyond(keys[needed], weights[needed], last[has_event], below[[own, own + 1]])
    return float(people[has_event] @ beaten.mean(axis=0) / pairs)


def _by_score(outcome: Floats, score: Floats, people: Floats) -> tuple[Floats, Floats]:
    """Cases and non-cases at each distinct score, lowest first."""
    order, ranks = score_ranks(score)
    cases = (people * outcome)[order]
    return sum_by(ranks, cases), sum_by(ranks, people[order] - cases)


def _weight_beyond(keys: Integers, weights: Floats, limits: Integers, stops: Integers) -> Floats:
    """For each limit and each of its stops, the weight of `keys[:stop]` above the limit.

    A wavelet matrix: one stable partition for each bit of the keys, the highest first.
    """
    bounds, largest = np.vstack([np.zeros_like(limits), stops]), max(keys.max(), limits.max())
    totals, keys = np.zeros(bounds.shape), keys.astype(np.min_scalar_type(largest))
    ones_before, running = np.zeros(len(keys) + 1, np.int32), np.zeros(len(keys) + 1)
    for bit in reversed(range(int(largest).bit_length())):
        is_one, follows_ones = keys & (1 << bit) > 0, limits & (1 << bit) > 0
        np.cumsum(is_one, out=ones_before[1:])
        np.cumsum(weights * is_one, out=running[1:])
        totals += running[bounds] * ~follows_ones
        ones = ones_before[bounds]
        bounds = np.where(follows_ones, len(keys) - ones_before[-1] + ones, bounds - ones)
        order = np.argsort(is_one, kind="stable")
        keys, weights = keys[order], weights[order]
    return totals[1:] - totals[0]
