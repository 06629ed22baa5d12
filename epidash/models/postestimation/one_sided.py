"""The one limit that a hazard ratio still has where a group has no events."""

import numpy as np
import pandas as pd
from scipy import linalg

from epidash.core.arrays import Floats, sum_by
from epidash.core.estimates import critical_value
from epidash.core.progress import checkpoint
from epidash.models.design.variables import Category
from epidash.models.optimise.newton import Evaluation, maximise
from epidash.models.postestimation.inference import avoids
from epidash.models.question.described import clusters_are_people
from epidash.models.sample.cells import count_cells
from epidash.models.solution import Solution

_FARTHEST = 16.0
"""On the log scale. A limit beyond it says nothing."""


def with_one_sided_limits(solution: Solution, effects: pd.DataFrame) -> pd.DataFrame:
    """`effects` begin with the exposure's. The estimate stays withheld: it is zero or infinite."""
    exposure = solution.design.variables.get(solution.spec.exposure or "")
    if not (isinstance(exposure, Category) and _has_profile(solution, exposure)):
        return effects
    cells = count_cells(solution.sample, [exposure.column]).set_axis(list(exposure.levels))
    effects, has_events = effects.copy(), cells.events > 0
    for row, level in enumerate(exposure.others):
        side = int(has_events[exposure.reference]) - int(has_events[level])
        settings = [{exposure.column: level}, {exposure.column: exposure.reference}]
        contrast = side * np.subtract(*solution.design.rows_at(settings))
        if not (side and avoids(contrast[None], solution.maximum.aliased)[0]):
            continue
        if np.isfinite(limit := _upper_limit(solution, contrast)):
            limits = (0.0, np.exp(limit)) if side > 0 else (np.exp(-limit), np.inf)
            effects.loc[row, ["conf_low", "conf_high"]] = limits
    return effects


def _has_profile(solution: Solution, exposure: Category) -> bool:
    """A partial likelihood's ratio holds for unweighted people who are independent."""
    family, sample, spec = solution.family, solution.sample, solution.spec
    if not (solution.maximum.divergent.size and family.step_baseline and family.one_effect):
        return False
    if spec.modifiers(exposure.column) or solution.time_effects or family.subdistribution:
        return False
    if sample.cluster is None:
        return sample.sampling_weight is None
    is_single = sum_by(sample.cluster.codes, sample.outcome).max() <= 1
    return is_single and sample.sampling_weight is None and clusters_are_people(solution.data, spec)


def _upper_limit(solution: Solution, contrast: Floats) -> float:
    """For a contrast whose likelihood rises all the way to minus infinity."""
    from scipy.optimize import brentq

    free, path = linalg.null_space(contrast[None]), contrast / (contrast @ contrast)
    drop = critical_value(solution.spec.confidence, np.inf) ** 2 / 2

    def margin(value: float) -> float:
        def evaluate(moves: Floats) -> Evaluation:
            height, score, information = solution.likelihood.evaluate(value * path + free @ moves)
            return Evaluation(height, score @ free, free.T @ information @ free)

        checkpoint()
        first = evaluate(still := np.zeros(free.shape[1]))
        best = maximise(evaluate, still, first) if still.size else first
        return best.log_likelihood - solution.maximum.log_likelihood + drop

    near, step = 0.0, 1.0 if margin(0.0) > 0 else -1.0
    while abs(near) < _FARTHEST:
        if margin(near + step) * step <= 0:
            return float(brentq(margin, near, near + step, xtol=1e-9))
        near += step
    return np.nan
