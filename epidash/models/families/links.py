"""Link functions: from a linear predictor to the mean."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from epidash.core.arrays import Floats


@dataclass(frozen=True)
class Link:
    mean: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    """The derivative of `mean`, from the mean itself."""
    template: str
    """The left side of the fitted equation."""


@np.errstate(over="ignore")
def _logistic(linear: Floats) -> Floats:
    """As SciPy's `expit`, in under half the time."""
    return 1 / (1 + np.exp(-linear))


IDENTITY = Link(lambda linear: linear, np.ones_like, "{}")
LOG = Link(np.exp, lambda mean: mean, "ln({})")
LOGIT = Link(_logistic, lambda risk: risk * (1 - risk), "log-odds({})")
