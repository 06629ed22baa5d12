"""The order that levels take from their own words."""

import re
from collections.abc import Iterable

import pandas as pd

_BASELINES = ("0", "false", "no", "n", "none", "never", "unexposed", "control", "placebo")
# Lowest first. Words joined by a slash share a place.
_SCALES = [
    [step.split("/") for step in scale.split(" < ")]
    for scale in (
        "none/no/absent/normal/asymptomatic < minimal/trace < mild/slight/minor/light < moderate"
        " < severe/major/heavy/marked < very severe/critical < dead/death/died/fatal",
        "none < very low/lowest < low < medium/middle/moderate/intermediate < high"
        " < very high/highest",
        "very poor/very bad < poor/bad < fair/average < good < very good < excellent",
        "never < rarely/seldom < sometimes/occasionally < often/frequently/usually < always",
        "strongly disagree < disagree < neutral/neither/undecided < agree < strongly agree",
        "much worse < worse < same/unchanged/no change < better/improved < much better",
        "none < small < medium < large",
        "underweight < normal < overweight < obese",
        "0 < i < ii < iii < iv < v < vi",
        "baseline/before/pre < during < after/post/follow-up",
        "none/zero < one/once < two/two or more/twice < three/three or more < four/four or more",
    )
]
_PREFIX = re.compile(r"^(stage|grade|class|level) ")
_WORD = re.compile(r"[^\W\d_]+")
_RANGE_WORDS = ("to", "or", "and", "more", "over")
_NUMBERED = re.compile(r"[<>≤≥= ]*([^\d<>≤≥=-]*)(\d+(?:\.\d+)?)(?![\d/]|,\d)")


def in_natural_order(levels: Iterable[str]) -> list[str]:
    """Mild before Severe, baselines such as "No" first, and "5-9" before "10-14"."""
    ordered = sorted(levels, key=_natural_key)
    return _on_a_scale(ordered) or ordered


def order_in_words(levels: list[str]) -> list[str] | None:
    """The levels, lowest first, if their words say that they have an order."""
    return _on_a_scale(levels) or _by_number(levels)


def _natural_key(level: str) -> tuple[bool, bool, list[str | float], str]:
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", level.casefold().lstrip("<>≤≥= "))
    chunks = [float(part) if index % 2 else part for index, part in enumerate(parts)]
    return level.casefold() not in _BASELINES, not level.startswith(("<", "≤")), chunks, level


def _on_a_scale(levels: list[str]) -> list[str] | None:
    words = [_PREFIX.sub("", level.casefold().strip()) for level in levels]
    for scale in _SCALES:
        places = {word: place for place, step in enumerate(scale) for word in step}
        if places.keys() >= set(words):
            return _sorted_by([(places[word],) for word in words], levels)
    return None


def _by_number(levels: list[str]) -> list[str] | None:
    """Labels that differ first in a number: `Week 2` and `Week 10`, or `<5`, `5-9` and `10+`."""
    numbers = pd.to_numeric(pd.Series(levels, dtype=object), errors="coerce")
    if numbers.notna().all():
        return _sorted_by([(number,) for number in numbers], levels)
    matches = [match for level in levels if (match := _NUMBERED.match(level))]
    if len(matches) < len(levels) or len({match[1] for match in matches}) > 1:
        return None
    # "3 weeks" comes before "1 month".
    units = {word for level in levels for word in _WORD.findall(level.casefold())}
    units -= {*_WORD.findall(matches[0][1].casefold()), *_RANGE_WORDS}
    if len({unit.removesuffix("s") for unit in units}) > 1:
        return None
    sides = {"<": -1, "≤": -1, ">": 1}
    return _sorted_by([(float(m[2]), sides.get(m[0][0], 0)) for m in matches], levels)


def _sorted_by(keys: list[tuple[float, ...]], levels: list[str]) -> list[str] | None:
    if len(set(keys)) < len(keys):
        return None
    return [level for _, level in sorted(zip(keys, levels, strict=True))]
