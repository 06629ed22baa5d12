"""Which notices may be published. Their text is never searched for numbers."""

from collections.abc import Iterable

from epidash.core.notices import Notice
from epidash.present import policy

# An analysis words its notices with exact counts, so each kind is declared here by its code.
_COUNT_NOBODY = frozenset(
    {"absorbed", "aliased", "dispersion_scaled", "few_clusters", "identifier", "linked_rows"}
    | {"no_excess", "non_collapsible", "odds_only", "other_modifiers", "overdispersed"}
    | {"randomised", "reduces_to_poisson", "redundant", "risks_as_counts", "selected"}
    | {"several_non_events", "shared_product", "averaged_over_time", "unweighted"}
    | {"imputed", "nothing_competes", "failed_replicates"}
    | {"autocorrelation", "before_peak", "early_reports", "few_to_standardise"}
    | {"autocorrelated", "gaps", "later_cases", "line_list", "most_joinpoints", "never_any"}
    | {"no_baseline", "no_control", "no_group", "no_rt", "no_trend", "not_converged"}
    | {"not_corrected", "other_outcomes", "pandemic_baseline", "partial", "renumbered"}
    | {"row_order", "short_baseline", "uneven", "unsteady"}
    | {"unknown_periods", "year_part"}
)
_WITHOUT_COUNTS = {
    "few_events": "There are few events for a model of this size, so its estimates may be "
    "exaggerated.",
    "interval_withheld": "The data cannot give a reliable interval for every comparison.",
    "lack_of_fit": "The model does not fit this table well, so one figure may not hold in every "
    "group.",
    "many_missing": "More than a tenth of the rows were left out for missing values. Those who "
    "remain may not be typical.",
    "matched_sets": "Only matched sets whose members differ carry information.",
    "missing": "Rows with missing values were left out.",
    "missing_count": "Rows with no count were left out.",
    "missing_strata": "Rows with no value for a stratifying variable were left out.",
    "modifier_added": "The modifier is not in the question, and was added for this analysis.",
    "not_compared": "An exposure that does not differ between people is left out.",
    "one_group_strata": "Strata in which one group is empty add nothing to the pooled estimate.",
    "separation": "Part of the model predicts the outcome perfectly, and so has no estimate.",
    "sparse": "Many cells expect only a few people, so the tests are rough.",
    "thin_cells": "Groups that are too thin to have an estimate are left out of every test.",
    "thin_strata": "Some strata are thin, so their own figures say little.",
    "undated": "Rows with no date were left out.",
    "unknown": "People who did not know their exposure are left out of that row alone.",
    "untimed": "Cases with no time of day were left out.",
    "weights_alone": "The intervals allow for the survey's weights, and are too narrow if it also "
    "sampled people in clusters.",
}
_UNDECLARED = Notice(
    code="left_out",
    message="A warning about this result is left out, because it may hold small counts. The study "
    "team has it.",
)


class _Declared(Notice):
    pass


def declared(notice: Notice) -> Notice:
    """Marks a notice from `describe` whose counts, if any, were written by `numbers.count`."""
    return _Declared(**dict(notice)) if policy.in_force() else notice


def publishable(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """The notices under the policy in force. A warning never vanishes without a word."""
    if policy.in_force() is None:
        return tuple(notices)
    return tuple(dict.fromkeys(filter(None, map(_public_form, notices))))


def _public_form(notice: Notice) -> Notice | None:
    if isinstance(notice, _Declared) or notice.code in _COUNT_NOBODY:
        return Notice(**dict(notice))
    if notice.code in _WITHOUT_COUNTS:
        return Notice(code=notice.code, level=notice.level, message=_WITHOUT_COUNTS[notice.code])
    return None if notice.level == "info" else _UNDECLARED
