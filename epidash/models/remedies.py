"""Other questions worth one click, given what a fit found or why it was refused."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from epidash.datasets.dataset import Dataset
from epidash.models.errors import FEWEST_CLUSTERS
from epidash.models.families import FAMILIES, family_named
from epidash.models.spec import ROLE_NAMES, SETTING_NAMES, ModelSpec
from epidash.notices import quoted

_PERSON = re.compile(r"((subject|patient|person|participant|child)[ _.]?)(id)?|id", re.IGNORECASE)
_SET = re.compile(r"(match(ed)?[ _.]?)?(set|pair|match|stratum)([ _.]?id)?", re.IGNORECASE)
# For a family and what it met, the family that copes.
_BETTER = {
    ("logistic", "separation"): "firth",
    ("logistic", "no_convergence"): "firth",
    ("logistic", "few_events"): "firth",
    ("risk_ratio", "separation"): "firth",
    ("log_binomial", "separation"): "firth",
    ("log_binomial", "boundary"): "risk_ratio",
    ("rate_difference", "boundary"): "poisson",
    ("poisson", "overdispersed"): "negative_binomial",
    ("poisson", "dispersion_scaled"): "negative_binomial",
}
_PROMISES = {
    "firth": "It gives a finite odds ratio, with less bias, where the data are sparse.",
    "risk_ratio": "It estimates the same ratio, and has no boundary.",
    "poisson": "Its absolute figures include a rate difference.",
    "negative_binomial": "It models the extra variation in the counts.",
}


@dataclass(frozen=True)
class Offer:
    title: str
    reason: str
    spec: ModelSpec


def with_family(spec: ModelSpec, name: str) -> ModelSpec:
    """The same question for another family, less the options that it has no use for."""
    family = family_named(name)
    unused = [field for field in (*ROLE_NAMES, *SETTING_NAMES) if not family.supports(field)]
    defaults = {field: ModelSpec.model_fields[field].default for field in unused}
    return spec.replace(family=name, errors=None, **defaults)


def offers(spec: ModelSpec, codes: Collection[str]) -> list[Offer]:
    """`codes` are those of the model's notices, or of the error that refused it."""
    names = {_BETTER[spec.family, code] for code in codes if (spec.family, code) in _BETTER}
    found = [Offer(FAMILIES[n].title, _PROMISES[n], with_family(spec, n)) for n in sorted(names)]
    return [offer for offer in found if offer.spec.roles == spec.roles]


def grouping_offers(data: Dataset, spec: ModelSpec) -> list[Offer]:
    """For a column whose name and repeats say that the rows are not independent."""
    family = family_named(spec.family)
    if spec.roles.keys() & {"cluster", "strata", "frequency", "trials", "weights"}:
        return []
    for column in data.frame.columns.difference(spec.columns):
        is_set = (
            family.outcome == "binary" and spec.design == "case_control" and _SET.fullmatch(column)
        )
        if not (is_set or (family.supports("correlation") and _PERSON.fullmatch(column))):
            continue
        values = data.frame[column]
        if FEWEST_CLUSTERS <= values.nunique() <= 0.8 * values.count():
            shared = f"Several rows share each value of {quoted(data.label(column))}"
            if is_set:
                matched = with_family(spec, "conditional_logistic").replace(strata=column)
                reason = (
                    f"{shared}. If these are matched sets, the model above ignores the matching."
                )
                return [Offer(FAMILIES[matched.family].title, reason, matched)]
            repeated = spec.replace(cluster=column, correlation="exchangeable", errors=None)
            reason = f"{shared}. If these are repeated measures, the intervals above are wrong."
            return [Offer("GEE", reason, repeated)]
    return []
