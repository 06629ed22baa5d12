"""Starting values from a similar model, or from a fit to some of the rows."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from epidash.core.arrays import Floats, Integers
from epidash.core.errors import InputError
from epidash.models.design.matrix import Design
from epidash.models.families.registry import Family
from epidash.models.optimise.newton import Evaluation, maximise
from epidash.models.result import FittedModel
from epidash.models.sample.record import Sample

_FEWEST_ROWS_FOR_PILOT = 40_000
_WELL_CONDITIONED = 1e8


class Start(NamedTuple):
    params: Floats | None = None
    inverse: Floats | None = None
    """Roughly the inverse of the information at the maximum."""


def start_near(near: FittedModel, design: Design, at_null: Evaluation) -> Start:
    """The maximum of that model's quadratic approximation, with any dropped columns at zero."""
    params = near.maximum.params
    names, wanted = near.design.names(), design.names()
    further = range(len(params) - len(names))
    if near.maximum.lost or not _is_plain(near) or len(wanted) + len(further) != len(at_null.score):
        return Start()
    if len(set(names)) < len(names) or len(set(wanted)) < len(wanted):
        return Start()
    known = {name: place for place, name in enumerate([*names, *further])}
    places = [known.pop(name, -1) for name in [*wanted, *further]]
    step, inverse, _ = near.maximum.dropping(list(known.values()))
    start = np.append(params + step, 0.0)[places]
    if -1 not in places:
        return Start(start, inverse[np.ix_(places, places)])
    return Start(start, _widened(inverse, np.array(places), at_null.information))


def _widened(inverse: Floats, places: Integers, at_null: Floats) -> Floats | None:
    """The new columns, whose place is -1, add to the inverse what they add to it at the null."""
    if not np.linalg.cond(at_null) < _WELL_CONDITIONED:
        return None
    wider, old = np.linalg.inv(at_null), np.ix_(places >= 0, places >= 0)
    wider[old] += inverse[np.ix_(places, places)][old] - np.linalg.inv(at_null[old])
    return np.asarray(wider, float)


def null_within(near: FittedModel, sample: Sample, design: Design) -> Evaluation | None:
    """The evaluation at the null of a model that is part of `near`, on the very same rows."""
    larger = near.design
    if near.time_effects:
        return None
    if near.sample is not sample or not _is_plain(near) or set(design.terms) - set(larger.terms):
        return None
    if any(variable != larger.variables[column] for column, variable in design.variables.items()):
        return None
    places = larger.places(design.terms)
    if (larger.centre[places] != design.centre).any() or (
        larger.scale[places] != design.scale
    ).any():
        return None
    total, score, information = near.at_null
    places += range(len(larger.scale), len(score))
    return Evaluation(total, score[places], information[np.ix_(places, places)])


def pilot_start(family: Family, sample: Sample, matrix: Floats) -> Start:
    """A fit to a spread of the rows."""
    if family.least_squares or len(sample) < _FEWEST_ROWS_FOR_PILOT:
        return Start()
    # An odd stride, so that rows which alternate are all represented.
    spread = slice(None, None, int(np.sqrt(len(sample)) / 30) | 1)
    pilot = sample.take(spread)
    if np.count_nonzero(pilot.outcome) < 10 * matrix.shape[1]:
        return Start()
    with suppress(InputError, np.linalg.LinAlgError), np.errstate(all="ignore"):
        likelihood = family.likelihood(np.asfortranarray(matrix[spread]), pilot)
        found = maximise(likelihood.evaluate, likelihood.null, likelihood.evaluate(likelihood.null))
        if not found.divergent.size:
            share = pilot.n_people / sample.n_people
            return Start(
                found.params, None if found.aliased.size else found.inverse_information * share
            )
    return Start()


def _is_plain(model: FittedModel) -> bool:
    """One parameter for each column, and then any that do not depend on the columns."""
    has_one_set = model.family.one_effect or model.time_effects is not None
    return has_one_set and len(model.maximum.params) == len(model.at_null.score)
