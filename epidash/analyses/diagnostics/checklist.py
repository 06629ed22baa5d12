"""Every check of one model, in one record."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

import pandas as pd

from epidash.analyses.diagnostics.checks import distribution, goodness, independence, support
from epidash.analyses.diagnostics.checks.hazards import proportional_hazards
from epidash.analyses.diagnostics.checks.influence import influence
from epidash.analyses.diagnostics.checks.linearity import linearity
from epidash.analyses.diagnostics.checks.odds import proportional_odds
from epidash.analyses.diagnostics.checks.weibull_shape import baseline_shape
from epidash.analyses.diagnostics.priorities import urgency, with_causes_first
from epidash.analyses.diagnostics.verdicts import VERDICTS, Check, Verdict, not_applicable
from epidash.core.threads import on_one_thread
from epidash.models.assumptions.residuals import Residuals
from epidash.models.question.compatibility import require_supported
from epidash.models.question.remedies import keeps_settings
from epidash.models.result import FittedModel

_HOLD_UNDER_A_DESIGN = (
    "linearity",
    "proportional_hazards",
    "calibration",
    "influence",
    "collinearity",
    "events",
    "missingness",
)
_COLUMNS = ["check", "subject", "verdict", "size", "method", "statistic", "df", "p_value"]


@dataclass(frozen=True, eq=False, repr=False)
class Checks:
    checks: tuple[Check, ...]

    def __repr__(self) -> str:
        return str(self.checklist.drop(columns="note").to_string())

    @property
    def checklist(self) -> pd.DataFrame:
        """check, subject, verdict, size, method, statistic, df, p_value, remedy, note."""
        rows = [
            {
                "check": check.kind,
                "subject": check.subject,
                "verdict": check.verdict,
                "size": check.size,
                **(asdict(check.test) if check.test else {"method": ""}),
                "remedy": "; ".join(remedy.label for remedy in check.remedies),
                "note": check.note,
            }
            for check in self.checks
        ]
        return pd.DataFrame(rows, columns=[*_COLUMNS, "remedy", "note"])

    @property
    def problems(self) -> tuple[Check, ...]:
        return self.with_verdict("problem")

    def of_kind(self, kind: str) -> tuple[Check, ...]:
        """The gravest first, and among equals the clearest."""
        found = (check for check in self.checks if check.kind == kind)
        return tuple(sorted(found, key=_gravity))

    def with_verdict(self, verdict: Verdict) -> tuple[Check, ...]:
        """In the order in which to mend them."""
        return tuple(sorted((c for c in self.checks if c.verdict == verdict), key=urgency))


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Checks):
    performance: Mapping[str, float]
    """Whichever apply of r_squared, auc, brier, concordance and the like."""


def _gravity(check: Check) -> tuple[int, bool, float]:
    p_value = 1.0 if check.test is None else check.test.p_value
    return VERDICTS.index(check.verdict), not check.columns, p_value


@on_one_thread
def diagnose(model: FittedModel) -> Diagnosis:
    """Run every check of a model. Those that do not apply to it say so.

    Parameters
    ----------
    model : a FittedModel

    Returns
    -------
    The `checklist` as a frame, the `problems` with their remedies, and the `performance`.
    """
    residuals = Residuals(model)
    return Diagnosis(run_checks(residuals).checks, goodness.performance(residuals))


def run_checks(residuals: Residuals) -> Checks:
    model = residuals.model
    require_supported(model, "diagnostics")
    checks = (
        *linearity(model),
        *proportional_hazards(residuals),
        baseline_shape(residuals),
        *proportional_odds(model),
        distribution.equal_variance(residuals),
        distribution.normality(residuals),
        distribution.overdispersion(residuals),
        distribution.excess_zeros(residuals),
        *independence.clustering(residuals),
        independence.serial_correlation(residuals),
        goodness.calibration(residuals),
        goodness.table_fit(residuals),
        distribution.outliers(residuals),
        influence(residuals),
        support.collinearity(model),
        support.sparse_data(model),
        *support.missingness(model),
    )
    if model.sample.survey is not None:
        checks = tuple(map(_under_a_design, checks))
    checks = tuple(_with_possible_remedies(model, check) for check in checks)
    return Checks(with_causes_first(model, checks))


def _with_possible_remedies(model: FittedModel, check: Check) -> Check:
    possible = (r for r in check.remedies if keeps_settings(model.data, model.spec, r))
    return check.offering(*possible)


def _under_a_design(check: Check) -> Check:
    if check.kind in _HOLD_UNDER_A_DESIGN or check.verdict == "not applicable":
        return check
    if check.kind in ("clustering", "equal_variance", "overdispersion"):
        return Check(check.kind, "allowed for", note="The design-based errors allow for this.")
    return not_applicable(check.kind, "This test does not hold under a survey's design.")
