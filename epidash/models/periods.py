"""A Cox model in which the exposure has its own effect in each period of follow-up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from epidash.datasets.columns import Floats, Integers
from epidash.models.cells import sum_by
from epidash.models.cox import PartialLikelihood, partial_likelihood
from epidash.models.maximiser import Evaluation
from epidash.models.sample import Sample
from epidash.notices import InputError


@dataclass(frozen=True, eq=False)
class PeriodLikelihood:
    """After the design's parameters come the exposure's changes since the first period."""

    episodes: PartialLikelihood
    owners: Integers
    """The row of the sample that each episode is a part of."""

    @property
    def null(self) -> Floats:
        return self.episodes.null

    def evaluate(self, params: Floats) -> Evaluation:
        return self.episodes.evaluate(params)

    def row_scores(self, params: Floats) -> Floats:
        by_episode = self.episodes.row_scores(params)
        return np.column_stack([sum_by(self.owners, column) for column in by_episode.T])


def period_names(cuts: Sequence[float], unit: str) -> list[str]:
    def moment(cut: float) -> str:
        if not unit:
            return f"time {cut:,.10g}"
        return f"{cut:,.10g} {unit.removesuffix('s') if cut == 1 else unit}"

    middle = [f"from {moment(start)} to {moment(end)}" for start, end in pairwise(cuts)]
    return [f"up to {moment(cuts[0])}", *middle, f"after {moment(cuts[-1])}"]


def period_of(sample: Sample, cuts: Sequence[float]) -> Integers:
    """The period in which each row ends. As in survSplit, a cut belongs to the period before it."""
    assert sample.time is not None
    return np.searchsorted(cuts, sample.time)


def period_likelihood(
    sample: Sample, matrix: Floats, cuts: Sequence[float], varying: list[int]
) -> PeriodLikelihood:
    last, count = period_of(sample, cuts), len(cuts) + 1
    if not (events := sum_by(last, sample.outcome, count)).all():
        raise InputError(
            f"There are no events {period_names(cuts, '')[events.argmin()]}. "
            "Choose cut times between the first event and the last.",
            code="no_events",
        )
    first = 0 * last if sample.entry is None else np.searchsorted(cuts, sample.entry, "right")
    periods = np.arange(count)
    owners, period = np.nonzero((first[:, None] <= periods) & (periods <= last[:, None]))
    split = sample.take(owners)
    assert split.time is not None
    strata = 0 if split.strata is None else split.strata.codes.astype(np.intp)
    # With each period a stratum, an episode meets only the events of its own period.
    split = replace(
        split,
        time=np.minimum(split.time, np.r_[cuts, np.inf][period]),
        outcome=split.outcome * (period == last[owners]),
        strata=pd.Categorical(strata * count + period),
    )
    rows = matrix[owners]
    later = [rows[:, varying] * (period == each)[:, None] for each in periods[1:]]
    widened = np.asfortranarray(np.hstack([rows, *later]))
    return PeriodLikelihood(partial_likelihood(split, widened), owners)
