"""Crude beside adjusted, what adjustment did, and how much of that is only non-collapsibility."""

from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd

from epidash.analyses.confounding.change_in_estimate import Adjustments, change_in_estimate
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.results import Result
from epidash.core.threads import on_one_thread
from epidash.models.measures import Measure
from epidash.models.postestimation.exposure import is_collapsible, why_no_risks
from epidash.models.result import FittedModel


@dataclass(frozen=True, eq=False, repr=False)
class Adjustment(Result):
    """Changes are shares: −0.15 is a fall of 15%. Every estimate uses the same rows."""

    measure: Measure
    standardised: bool
    """True where `judged` figures are standardised risk ratios, and not the model's measure."""
    effects: pd.DataFrame
    """One row for each contrast: comparison, within; crude and adjusted, each with `_low`,
    `_high` and `_judged`; estimate_change and change; marginal and non_collapsibility."""
    covariates: tuple[str, ...]
    threshold: float
    notices: tuple[Notice, ...]

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise InputError(
                f"The threshold is a share between 0 and 1, such as 0.1, but is {self.threshold:g}."
            )

    @property
    def verdicts(self) -> list[str]:
        """For each contrast: little, weakened, strengthened, reversed, or unknown."""
        null, rows = self.measure.null, self.effects
        before, after = rows.crude_judged - null, rows.adjusted_judged - null
        verdicts = {
            "unknown": rows.change.isna(),
            "little": rows.change.abs() < self.threshold,
            "reversed": (before * after < 0) & (before.abs() > 1e-9) & (after.abs() > 1e-9),
            "weakened": after.abs() < before.abs(),
        }
        return np.select(list(verdicts.values()), list(verdicts), "strengthened").tolist()


@dataclass(frozen=True, eq=False, repr=False)
class Confounding(Adjustment):
    """What adjustment did, and how far each covariate moves the effect."""

    changes: pd.DataFrame
    """contrast (a row of `effects`), covariate, step, estimate with its limits, judged,
    estimate_change and change."""

    def changes_in(self, contrast: int = -1) -> pd.DataFrame:
        return self.changes[self.changes.contrast == self.effects.index[contrast]]

    def confounders(self, contrast: int = -1) -> list[str]:
        """The covariates that pass the threshold when added alone or when removed."""
        rows = self.changes_in(contrast)
        passing = (rows.step != "cumulative") & (rows.change.abs() >= self.threshold)
        return list(rows.covariate[passing].unique())


@on_one_thread
def assess_confounding(model: FittedModel, threshold: float = 0.1) -> Confounding:
    """Compare the crude and adjusted effect, and find how far each covariate moves it.

    Parameters
    ----------
    model : A fitted model with an exposure. No covariate is dropped from it.
    threshold : The smallest change that matters, as a share.

    Returns
    -------
    Confounding, with the tables `effects` and `changes`, `verdicts` and `confounders()`.
    """
    adjustments = Adjustments(model)
    overall = overall_adjustment(adjustments, threshold)
    return Confounding(**vars(overall), changes=change_in_estimate(adjustments))


def overall_adjustment(adjustments: Adjustments, threshold: float = 0.1) -> Adjustment:
    """The crude and the adjusted effect alone, which take one refit."""
    model = adjustments.model
    crude, full = adjustments.with_only(()), adjustments.with_only(adjustments.covariates)
    columns: dict[str, object] = {
        "comparison": [contrast.comparison for contrast in adjustments.contrasts],
        "within": [contrast.within for contrast in adjustments.contrasts],
    }
    parts = {"": "estimate", "_low": "conf_low", "_high": "conf_high", "_judged": "judged"}
    for name, found in (("crude", crude), ("adjusted", full)):
        columns |= {name + suffix: found[part] for suffix, part in parts.items()}
    marginal = _marginal(model.measure, full["exposed"], full["unexposed"])
    columns |= {
        "estimate_change": adjustments.change(crude["estimate"], full["estimate"]),
        "change": adjustments.change(crude["judged"], full["judged"]),
        "marginal": marginal,
        "non_collapsibility": full["estimate"] / marginal - 1,
    }
    return Adjustment(
        measure=model.measure,
        standardised=adjustments.standardised,
        effects=pd.DataFrame(columns),
        covariates=tuple(adjustments.covariates),
        threshold=threshold,
        notices=_notices(model, adjustments),
    )


def _marginal(measure: Measure, exposed: Floats, unexposed: Floats) -> Floats:
    """The whole population's odds ratio, or its ratio of cumulative hazards."""
    if measure.quantity == "odds":
        return exposed / (1 - exposed) / (unexposed / (1 - unexposed))
    if measure.quantity == "hazard":
        return np.log1p(-exposed) / np.log1p(-unexposed)
    return np.full(len(exposed), nan)


def _notices(model: FittedModel, adjustments: Adjustments) -> tuple[Notice, ...]:
    notices = []
    if adjustments.covariates and not (is_collapsible(model.measure) or adjustments.standardised):
        message = (
            f"The change is judged on the {model.measure.name}, which a strong risk factor moves "
            "away from 1 even when it is no confounder, unless the outcome is rare. "
            f"{why_no_risks(model) or 'Standardised risks cannot be estimated here.'}"
        )
        notices.append(Notice(code="non_collapsible", level="info", message=message))
    if model.spec.design == "trial":
        message = (
            "If the exposure is what was randomised, any change comes from chance imbalance or "
            "from people lost to follow-up. Keep to the adjustment that was planned."
        )
        notices.append(Notice(code="randomised", level="info", message=message))
    return tuple(notices)
