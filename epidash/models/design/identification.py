"""Name the terms that the data cannot estimate, and say why."""

import numpy as np

from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.models.design.matrix import Design, Term
from epidash.models.design.parameters import term_places
from epidash.models.optimise.newton import aliasing_threshold
from epidash.models.sample.cells import count_cells, is_categorical, level_counts
from epidash.models.solution import Solution
from epidash.models.spec import ModelSpec

_INVOLVED = 1e-6


def term_name(data: Dataset, term: Term) -> str:
    return " × ".join(data.label(column) for column in term)


def redundant_covariates(
    data: Dataset, spec: ModelSpec, design: Design, information: Floats
) -> tuple[Notice, ...]:
    """Covariates that add nothing to the terms before them. They leave the model."""
    threshold = aliasing_threshold(information)
    remaining, redundant = information.copy(), set()
    for place in range(design.matrix.shape[1]):
        if (pivot := remaining[place, place]) > threshold:
            remaining -= np.outer(remaining[place], remaining[place] / pivot)
        else:
            redundant.add(place)
    notices = []
    for (column, *others), places in design.columns.items():
        if others or not redundant.issuperset(places):
            continue
        name, first = quoted(data.label(column)), places[0]
        earlier = np.linalg.lstsq(information[:first, :first], information[:first, first])[0]
        sources = _involved(
            data, design.columns, np.r_[earlier, np.zeros(len(information) - first)]
        )
        cause = f"it repeats what {listed(sources)} already says"
        if information[first, first] <= threshold or not sources:
            cause = "it is constant among the people who are compared with each other"
            if spec.strata is not None:
                if column != spec.exposure and spec.modifiers(column):
                    continue  # It can still modify an effect: see `absorbed_covariates`.
                cause = f"it is constant within each level of {quoted(data.label(spec.strata))}"
        if column == spec.exposure:
            raise InputError(
                f"The effect of {name} cannot be estimated: {cause}.",
                code="redundant",
                column=column,
            )
        message = f"{name} is redundant and was left out: {cause}."
        notices.append(Notice(code="redundant", column=column, message=message))
    return tuple(notices)


def absorbed_covariates(solution: Solution) -> list[str]:
    """Those that are constant within strata or matched sets, and stay for their interactions."""
    if solution.spec.strata is None:
        return []
    is_lost = np.linalg.norm(solution.maximum.aliased, axis=1) > 1 - _INVOLVED
    design = solution.design
    return [column for column in design.variables if is_lost[design.columns[column,]].all()]


def unidentified_terms(solution: Solution) -> tuple[Notice, ...]:
    """Notices for the terms that stay in the model with some of their comparisons withheld."""
    data, maximum, notices = solution.data, solution.maximum, []
    if maximum.aliased.size + maximum.divergent.size == 0:
        return ()
    columns = {term: term_places(solution, term) for term in solution.design.terms}
    for column in absorbed_covariates(solution):
        del columns[column,]
        message = (
            f"People are compared only with others of the same {quoted(data.label(column))}, so "
            "it has no effect of its own here. Its interactions can still be estimated."
        )
        notices.append(Notice(code="absorbed", level="info", column=column, message=message))
    if tangled := _involved(data, columns, maximum.aliased):
        message = (
            f"The data cannot separate the effects of {listed(tangled)}: some of their "
            "combinations never occur, or one is part of another. Those comparisons are withheld. "
            "Merge levels or leave one out."
        )
        notices.append(Notice(code="aliased", message=message))
    is_binary = solution.family.outcome == "binary"
    remedy = ", or use a model for sparse data" if is_binary else ", if they belong together"
    for term, places in columns.items():
        if np.abs(maximum.divergent[places]).max(initial=0) > _INVOLVED:
            message = (
                f"Separation in {quoted(term_name(data, term))}: {_divergence(solution, term)}. "
                "A comparison that rests on this has no finite estimate; the others stand. "
                f"Merge levels{remedy}."
            )
            notices.append(Notice(code="separation", column=term[0], message=message))
    return tuple(notices)


def _involved(data: Dataset, columns: dict[Term, list[int]], directions: Floats) -> list[str]:
    return [
        quoted(term_name(data, term))
        for term, places in columns.items()
        if np.abs(directions[places]).max(initial=0) > _INVOLVED
    ]


def _divergence(solution: Solution, term: Term) -> str:
    sample = solution.sample
    if is_categorical(sample, term) and sample.levels:
        counts, groups = level_counts(sample, term), count_cells(sample, term).levels
        empty = np.argwhere((counts == 0) & counts.any(axis=1, keepdims=True))
        pairs = [f"{quoted(sample.levels[k])} in {quoted(', '.join(groups[g]))}" for g, k in empty]
        if pairs:
            return f"nobody has {listed(pairs)}"
    elif is_categorical(sample, term):
        cells = count_cells(solution.sample, term).query("people > 0")
        all_events = (cells.events == cells.people) & (solution.family.outcome == "binary")
        causes = [
            f"{found} in {listed([quoted(', '.join(levels)) for levels in cells.levels[flagged]])}"
            for found, flagged in (("no events", cells.events == 0), ("only events", all_events))
            if flagged.any()
        ]
        if causes:
            return f"there are {' and '.join(causes)}"
    return "alone or with other terms, it predicts some outcomes perfectly"
