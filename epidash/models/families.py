"""The registry of model families. Ask a family what it supports, never for its name."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from epidash.datasets.columns import Floats
from epidash.models import cox, glm
from epidash.models.maximiser import Likelihood
from epidash.models.outcomes import OutcomeKind
from epidash.models.sample import Sample
from epidash.models.spec import ErrorKind
from epidash.notices import InputError, listed, quoted


@dataclass(frozen=True)
class Link:
    mean: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    """The derivative of `mean`."""
    template: str
    """The left side of the fitted equation."""


IDENTITY = Link(lambda linear: linear, np.ones_like, "{}")
LOG = Link(np.exp, np.exp, "ln({})")
LOGIT = Link(special.expit, lambda x: special.expit(x) * special.expit(-x), "log-odds({})")


@dataclass(frozen=True)
class Measure:
    symbol: str
    name: str
    quantity: str
    """What is compared: odds, risk, rate, hazard or mean."""
    is_ratio: bool

    @property
    def null(self) -> float:
        return 1.0 if self.is_ratio else 0.0


ODDS_RATIO = Measure("OR", "odds ratio", "odds", True)
RISK_RATIO = Measure("RR", "risk ratio", "risk", True)
RISK_DIFFERENCE = Measure("RD", "risk difference", "risk", False)
PREVALENCE_RATIO = Measure("PR", "prevalence ratio", "prevalence", True)
PREVALENCE_DIFFERENCE = Measure("PD", "prevalence difference", "prevalence", False)
RATE_RATIO = Measure("IRR", "rate ratio", "rate", True)
RATE_DIFFERENCE = Measure("IRD", "rate difference", "rate", False)
HAZARD_RATIO = Measure("HR", "hazard ratio", "hazard", True)
MEAN_DIFFERENCE = Measure("MD", "mean difference", "mean", False)


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    outcome: OutcomeKind
    link: Link
    measure: Measure
    likelihood: Callable[[Sample, Floats], Likelihood]
    options: frozenset[str]
    """The optional ModelSpec columns that it takes, besides `cluster` and `frequency`."""
    errors: tuple[ErrorKind, ...]
    """The kinds of standard error that it offers, the default first."""
    required: frozenset[str] = frozenset()
    intercept: bool = True
    least_squares: bool = False
    needs_risks: bool = False
    """True where sampling on the outcome, as in a case-control study, invalidates the measure."""

    def supports(self, role: str) -> bool:
        return role in ("outcome", "cluster", "frequency") or role in self.options


FAMILIES = {
    family.name: family
    for family in (
        Family(
            "linear",
            "Linear regression",
            "continuous",
            IDENTITY,
            MEAN_DIFFERENCE,
            glm.normal,
            options=frozenset({"weights"}),
            errors=("model", "robust"),
            least_squares=True,
        ),
        Family(
            "logistic",
            "Logistic regression",
            "binary",
            LOGIT,
            ODDS_RATIO,
            glm.binomial,
            options=frozenset({"trials"}),
            errors=("model", "robust"),
        ),
        Family(
            "risk_ratio",
            "Risk-ratio regression (modified Poisson)",
            "binary",
            LOG,
            RISK_RATIO,
            glm.poisson,
            options=frozenset({"trials"}),
            errors=("robust",),
            needs_risks=True,
        ),
        Family(
            "risk_difference",
            "Risk-difference regression",
            "binary",
            IDENTITY,
            RISK_DIFFERENCE,
            glm.normal,
            options=frozenset({"trials"}),
            errors=("robust",),
            least_squares=True,
            needs_risks=True,
        ),
        Family(
            "poisson",
            "Poisson regression",
            "count",
            LOG,
            RATE_RATIO,
            glm.poisson,
            options=frozenset({"time"}),
            errors=("model", "scaled", "robust"),
        ),
        Family(
            "cox",
            "Cox regression",
            "survival",
            LOG,
            HAZARD_RATIO,
            cox.partial_likelihood,
            options=frozenset({"time", "entry", "strata"}),
            errors=("model", "robust"),
            required=frozenset({"time"}),
            intercept=False,
        ),
    )
}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise InputError(
            f"There is no model family called {quoted(name)}. "
            f"The families are {listed(list(FAMILIES), most=len(FAMILIES))}."
        )
    return FAMILIES[name]
