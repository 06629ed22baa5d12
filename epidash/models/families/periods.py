"""The Cox likelihood on follow-up that is split, so that hazard ratios can change with time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from epidash.core.arrays import Floats, Integers, sum_by
from epidash.core.errors import InputError
from epidash.models.design.matrix import MOST_CELLS
from epidash.models.design.time_effects import TimeEffects
from epidash.models.families.cox import EfronSums, PartialLikelihood, partial_likelihood
from epidash.models.families.likelihood import Likelihood, Rows
from epidash.models.optimise.newton import Evaluation
from epidash.models.sample.record import Sample

_SAME_TIME = 1e-7


@dataclass(frozen=True, eq=False)
class PeriodLikelihood(Likelihood):
    """Each person's follow-up is split into episodes, one for each piece that it reaches."""

    has_cheap_score: ClassVar[bool] = True
    episodes: PartialLikelihood
    owners: Integers
    """The row of the sample that each episode is a part of."""
    pieces: Integers
    effects: TimeEffects

    @property
    def null(self) -> Floats:
        return self.episodes.null

    def evaluate(self, params: Floats) -> Evaluation:
        return self.episodes.evaluate(params)

    def score(self, params: Floats) -> Floats:
        return self.episodes.score(params)

    def row_scores(self, params: Floats) -> Floats:
        return self.by_person(self.episodes.row_scores(params))

    def expected(self, params: Floats) -> Floats:
        return sum_by(self.owners, self.episodes.expected(params))

    def parts(self, whole: bool) -> Iterator[tuple[Floats, Rows]]:
        yield self.matrix, self.owners

    def widened(self, matrix: Floats, rows: Rows) -> Likelihood:
        return replace(self, matrix=matrix, episodes=replace(self.episodes, matrix=matrix))

    def hazard_sums(self, params: Floats) -> EfronSums:
        return self.episodes.hazard_sums(params)

    @property
    def time_effects(self) -> TimeEffects:
        return self.effects

    def by_person(self, by_episode: Floats) -> Floats:
        return np.column_stack([sum_by(self.owners, column) for column in by_episode.T])


def period_likelihood(
    sample: Sample, matrix: Floats, effects: TimeEffects, like: Likelihood | None = None
) -> PeriodLikelihood:
    """`like` is a likelihood of the very same rows, whose episodes serve if they are cut alike."""
    if isinstance(like, PeriodLikelihood) and np.array_equal(like.effects.cuts, effects.cuts):
        _check_size(len(like.owners), effects)
        owners, pieces, episodes = like.owners, like.pieces, like.episodes
    else:
        owners, pieces, split = _split(sample, effects)
        episodes = partial_likelihood(matrix, split)
    widened = np.empty((len(owners), effects.selectors.shape[2]), order="F")
    for column, weights in zip(widened.T, effects.selectors.T, strict=True):
        source = np.abs(weights).sum(axis=1).argmax()
        matrix[:, source].take(owners, out=column, mode="clip")  # Any other mode makes a copy.
        if (weights[source] != 1).any():
            column *= weights[source, pieces]
    return PeriodLikelihood(widened, replace(episodes, matrix=widened), owners, pieces, effects)


def _split(sample: Sample, effects: TimeEffects) -> tuple[Integers, Integers, Sample]:
    """Each episode's owner and piece, and the episodes as rows."""
    cuts = effects.cuts
    last, count = sample.period_of(cuts), len(cuts) + 1
    first = 0 * last
    if sample.entry is not None:
        # An entry that misses a cut only by rounding starts the next piece.
        first = np.minimum(np.searchsorted(cuts, sample.entry * (1 + _SAME_TIME), "right"), last)
    _check_size((last - first + 1).sum(), effects)
    reached = (first[:, None] <= np.arange(count)) & (np.arange(count) <= last[:, None])
    owners, pieces = np.nonzero(reached)
    split = replace(sample, predictors={}).take(owners)
    assert split.time is not None
    strata = 0 if split.strata is None else split.strata.codes.astype(np.intp)
    # With each piece a stratum, an episode meets only the events of its own piece.
    split = replace(
        split,
        time=np.minimum(split.time, effects.ends[pieces]),
        outcome=split.outcome * (pieces == last[owners]),
        strata=pd.Categorical(strata * count + pieces),
    )
    return owners, pieces, split


def _check_size(episodes: int, effects: TimeEffects) -> None:
    if episodes * effects.selectors.shape[2] > MOST_CELLS:
        raise InputError(
            "With hazard ratios that change with time, this model is too large to fit. Use fewer "
            "covariates or fewer periods, or stratify.",
            code="too_many_terms",
            settings=("periods", "time_varying"),
        )
