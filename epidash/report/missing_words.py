"""The raw names, coded levels and missing units that would reach a briefing's reader."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from epidash.datasets.columns import as_levels
from epidash.models.design.variables import Category
from epidash.models.result import FittedModel
from epidash.present import grammar, phrases

_MOST_LEVELS = 6


class MissingWords(NamedTuple):
    column: str
    field: Literal["label", "unit", "level"]
    level: str = ""


def missing_words(model: FittedModel) -> Iterator[MissingWords]:
    data, spec, variables = model.data, model.spec, model.design.variables
    kind = model.family.outcome
    for column in (spec.outcome, *variables):
        is_outcome = column == spec.outcome
        has_levels = isinstance(variables.get(column), Category)
        if is_outcome:
            has_levels = bool(model.sample.levels) or model.sample.event is not None
        if not data.about(column).label and grammar.is_raw(data.label(column)):
            yield MissingWords(column, "label")
        if has_levels and column in (spec.outcome, spec.exposure):
            yield from (MissingWords(column, "level", code) for code in _codes(model, column))
        is_amount = kind == "continuous" if is_outcome else not has_levels
        if is_amount and not data.unit(column):
            yield MissingWords(column, "unit")
    if spec.time is not None and not data.unit(spec.time):
        yield MissingWords(spec.time, "unit")


def _codes(model: FittedModel, column: str) -> list[str]:
    """Levels that are numbers, letters or names in code, unless a label makes them no and yes."""
    data = model.data
    levels = list(as_levels(data.frame[column]).categories[: _MOST_LEVELS + 1])
    is_label_enough = set(levels) == {"0", "1"} and grammar.is_vague(data.label(column))
    if len(levels) > _MOST_LEVELS or (is_label_enough and column == model.spec.outcome):
        return []
    return [
        level
        for level in levels
        if (level.isdigit() or len(level) == 1 or "_" in level)
        and not phrases.means_yes_or_no(data, column, level)
    ]
