"""Page one for an outcome whose levels have no order: where two groups differ most."""

from typing import Any, NamedTuple

import numpy as np

from epidash.core.arrays import Floats
from epidash.core.significance import Test
from epidash.core.wording import quoted
from epidash.models.imputation.pooled import pooled
from epidash.models.measures import RISK_DIFFERENCE
from epidash.models.postestimation.effects import comparisons
from epidash.models.postestimation.standardised_profiles import level_shares
from epidash.models.result import FittedModel
from epidash.present import phrases
from epidash.present.conclusion import Conclusion
from epidash.present.text import capitalised
from epidash.report.sections.absolute import risk_scale
from epidash.report.sections.everyday_words import compared_groups, on_chance


class LevelShares(NamedTuple):
    shares: Floats
    """A row for the group that leads and one for its reference, and a column for each level."""
    test: Test
    """That the two rows are equal, which allows for picking out their widest gap afterwards."""


def compared_shares(model: FittedModel, comparison: str) -> LevelShares:
    column, levels = model.spec.predictors[0], len(model.sample.levels)
    (pair,) = (each for each in comparisons(model, column) if each.text == comparison)
    settings = [{column: pair.value}, {column: pair.baseline}]
    found = pooled(model, lambda each: level_shares(each, settings, each.sample.weight))
    # Shares add up to one, so the gap in the first level follows from the others.
    gaps = np.hstack([np.eye(levels), -np.eye(levels)])[1:]
    return LevelShares(found.values.reshape(2, -1), found.estimates().contrast(gaps).wald_test())


def widest_gap_words(exact: FittedModel, shown: FittedModel, lead: Any) -> tuple[str, str] | None:
    """The headline, and the part that chance may play. `shown` gives the figures."""
    shares, test = compared_shares(exact, lead.comparison)
    if np.isnan(test.p_value):
        return None
    if shown is not exact:
        shares = compared_shares(shown, lead.comparison).shares
    is_clear, widest = test.p_value < 1 - exact.spec.confidence, np.ptp(shares, axis=0).argmax()
    outcome = phrases.noun(exact.data, exact.spec.outcome)
    groups = " and ".join(compared_groups(exact, lead))
    claim = f"The data do not show a clear difference in {outcome} between {groups}"
    if is_clear:
        claim = f"{capitalised(outcome)} differed between {groups}"
    pair = list(shares[:, widest])
    figures = risk_scale(pair, "", is_clear).pair(*pair)
    text = f"{claim}. The widest gap was in {quoted(shown.sample.levels[widest])}: {figures}."
    return text, on_chance(Conclusion(RISK_DIFFERENCE, 1, is_clear))
