"""Signs that a question misreads its data, so that its answer would be wrong.

Each is a guess from names and layout. The pages give no answer until the user has settled it,
and `ed.fit` carries on, with a notice for the `role_doubts`.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from epidash.datasets.dataset import Dataset
from epidash.models.families import FAMILIES, family_named
from epidash.models.remedies import Offer, with_family
from epidash.models.sandwich import FEWEST_CLUSTERS
from epidash.models.spec import ModelSpec
from epidash.models.suggest import sounds_good
from epidash.notices import InputError, listed, quoted

_LARGEST_TABLE = 100
_MOST_OFFERED = 2
_FOLLOW_UP = re.compile(
    r"(time|(fu|surv|survival|event)[ _.]?time|follow[ _.-]?up|fu|p(erson)?[ _.-]?(years|time))"
    r"[ _.]?(\d*|time|days|weeks|months|years)",
    re.IGNORECASE,
)
_PERSON = re.compile(r"((subject|patient|person|participant|child)[ _.]?)(id)?|id", re.IGNORECASE)
_SET = re.compile(r"(match(ed)?[ _.]?)?(set|pair|match|stratum)([ _.]?id)?", re.IGNORECASE)


@dataclass(frozen=True)
class Doubt:
    code: str
    column: str
    """Listing it in the spec's `confirmed` settles the doubt."""
    message: str
    offers: tuple[Offer, ...]
    denial: str
    """What the user says if the question is right as it stands."""


def doubts(data: Dataset, spec: ModelSpec) -> Iterator[Doubt]:
    for column in spec.columns:
        data.column(column)  # Refuses a column that has gone.
    yield from role_doubts(data, spec)
    yield from _related_rows(data, spec)


def role_doubts(data: Dataset, spec: ModelSpec) -> Iterator[Doubt]:
    """Those that cost too little to be felt in a refit."""
    yield from _uncounted_table(data, spec)
    yield from _follow_up_as_covariate(data, spec)


def require_no_doubt(data: Dataset, spec: ModelSpec) -> None:
    for doubt in doubts(data, spec):
        message = f"{doubt.message} Settle this on the Fit page."
        raise InputError(message, code="no_question", column=doubt.column)


def _uncounted_table(data: Dataset, spec: ModelSpec) -> Iterator[Doubt]:
    """One row for each combination of some columns, with counts beside them, and no denominator."""
    frame, outcome = data.frame, spec.outcome
    if len(spec.roles) > 1 or max(frame.shape) > _LARGEST_TABLE or outcome in spec.confirmed:
        return
    repeats = {name: values.value_counts() for name, values in frame.items()}
    crossed = [c for c, n in repeats.items() if len(n) > 1 and n.min() == n.max() > 1]
    cells = math.prod(len(repeats[column]) for column in crossed)
    if not crossed or cells != len(frame) or frame.duplicated(crossed).any():
        return
    numbers = frame.drop(columns=crossed).select_dtypes("number")
    is_count = (numbers % 1 == 0).all() & (numbers.min() >= 0) & (numbers.max() > 1)
    counts, free = list(numbers.columns[is_count]), numbers.columns.difference(spec.columns)
    if outcome in crossed and counts:
        offers = [
            Offer(
                f"{quoted(data.label(column))} as the count of people",
                "Each row then stands for that many.",
                spec.replace(frequency=column),
            )
            for column in free.intersection(counts)[:_MOST_OFFERED]
        ]
    elif outcome in counts:
        larger = [column for column in free if (numbers[column] >= numbers[outcome]).all()]
        offers = [
            offer
            for column in larger[:_MOST_OFFERED]
            for offer in _denominators(data, spec, column, column in counts)
        ]
    else:
        return
    message = (
        f"Are these rows a table of counts? There is one for each "
        f"{listed([quoted(data.label(c)) for c in crossed])}. If so, the answer is wrong without "
        "each row's size: what its events are out of, its person-time, or its count of people."
    )
    yield Doubt("uncounted_table", outcome, message, tuple(offers), "No, the rows need no size")


def _denominators(data: Dataset, spec: ModelSpec, column: str, is_whole: bool) -> Iterator[Offer]:
    name, is_good = quoted(data.label(column)), sounds_good(data, spec.outcome, None)
    if is_whole:
        risks = with_family(spec, "logistic").replace(
            trials=column, event=None, event_is_good=is_good
        )
        yield Offer(f"{name} as the number of people", "The events are out of these.", risks)
    rates = with_family(spec, "poisson").replace(time=column, event=None)
    yield Offer(f"{name} as the person-time", "Rates are then compared.", rates)


def _follow_up_as_covariate(data: Dataset, spec: ModelSpec) -> Iterator[Doubt]:
    if family_named(spec.family).outcome != "binary" or spec.cluster or spec.trials:
        return
    for column in filter(_FOLLOW_UP.fullmatch, spec.covariates):
        if column in spec.confirmed or data.frame[column].head(1_000).nunique() <= 10:
            continue
        name = quoted(data.label(column))
        without = spec.adjusted_for([other for other in spec.covariates if other != column])
        survival = with_family(without, "cox").replace(time=column)
        offer = Offer(f"{name} as the follow-up time", "That gives a Cox model.", survival)
        message = (
            f"Is {name} how long people were followed? If so, the event cuts it short, and "
            "adjusting for it biases the answer."
        )
        offers = () if spec.design == "case_control" else (offer,)
        yield Doubt("follow_up_as_covariate", column, message, offers, "No, adjust for it")


def _related_rows(data: Dataset, spec: ModelSpec) -> Iterator[Doubt]:
    """A column whose name and repeats say that the rows are not independent."""
    family = family_named(spec.family)
    if spec.roles.keys() & {"cluster", "strata", "frequency", "trials", "weights"}:
        return
    may_match = family.outcome == "binary" and spec.design == "case_control"
    for column in data.frame.columns.difference([*spec.columns, *spec.confirmed]):
        is_set = may_match and _SET.fullmatch(column)
        if not (is_set or (family.supports("correlation") and _PERSON.fullmatch(column))):
            continue
        values, name = data.frame[column], quoted(data.label(column))
        if not FEWEST_CLUSTERS <= values.nunique() <= 0.8 * values.count():
            continue
        if is_set:
            matched = with_family(spec, "conditional_logistic").replace(strata=column)
            reason = "It compares each case with its own controls."
            offer = Offer(FAMILIES[matched.family].title, reason, matched)
            asked, harm = "matched sets", "ignoring the matching biases the answer"
        else:
            repeated = spec.replace(cluster=column, correlation="exchangeable", errors=None)
            offer = Offer("GEE", "It allows for the likeness of one person's rows.", repeated)
            asked, harm = "repeated measures", "taking them as independent gives wrong intervals"
        message = f"Are these {asked}? Several rows share each value of {name}. If so, {harm}."
        yield Doubt("related_rows", column, message, (offer,), "No, the rows are independent")
