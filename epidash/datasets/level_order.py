"""The order that levels take from their own words."""

import re
from collections.abc import Iterable

import pandas as pd

from epidash.datasets.yes_no import NO

_UNEXPOSED = re.compile(
    r"(no|not|non|never|none|without|did ?n[o'’]t|does ?n[o'’]t|has ?n[o'’]t|nicht|kein\w*|niet"
    r"|geen|sans|pas|sin|senza|sem|não)\b.*|non-?(smoker|drinker|user|exposed|case)s?"
    r"|un-?(exposed|vaccinated|treated|immuni[sz]ed|affected|infected|checked|eaten)"
    r"|un(geimpft|exponiert|behandelt)|[-–−]|controls?( group| arm)?"
    r"|placebo|usual care|standard care|negative|neg|absent|jamais|nunca|niemals|nooit|témoins?"
)
_UNKNOWN = re.compile(
    r"(do ?n[o'’]?t|does ?n[o'’]t|can ?n[o'’]?t|can[’']t|did not) (know|remember|recall|say|answer)"
    r"|unk|unknown|unsure|uncertain|dk|maybe|refused|declined|no (answer|response|data|record)"
    r"|not (known|sure|stated|recorded|reported|asked|answered|available|applicable|specified)"
    r"|ne sait pas|nsp|inconnue?|unbekannt|wei(ß|ss) nicht|no sabe|desconocido|non so|não sabe"
    r"|onbekend|weet niet|k\.? ?a\.?|keine angabe|ns/nc|u"
)
_BELOW = re.compile(
    r"[<≤]|(under|below|(less|younger|fewer) than|up to|unter|moins de|menos de|onder)\b"
)
_ABOVE = re.compile(r"[>≥]|(over|above|more than|older than|at least)\b")
_DAYS_IN = {"hour": 1 / 24, "day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}
_UNITS = {"h": "hour", "d": "day", "w": "week", "wk": "week", "m": "month", "mo": "month"}
_UNITS |= {"mth": "month", "y": "year", "yr": "year"} | {unit: unit for unit in _DAYS_IN}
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
        "never/never smoked/never smoker/non-smoker/none < former/ex/past/previous/ex-smoker"
        "/former smoker < current/current smoker/smoker",
        "much worse < worse < same/unchanged/no change < better/improved < much better",
        "none < small < medium < large",
        "underweight < normal < overweight < obese",
        "0 < i < ii < iii < iv < v < vi",
        "baseline/before/pre < during < after/post/follow-up",
        "none/zero < one/once < two/two or more/twice < three/three or more < four/four or more",
    )
]
_CODE = re.compile(r"^\d+ ?[-=:.,)] ?(?=[^\W\d])")
"""As in `2 - No`."""
_MOST_BANDS = 200
_PREFIX = re.compile(r"^(stage|grade|class|level) ")
_WORD = re.compile(r"[^\W\d_]+")
_RANGE_WORDS = {"to", "or", "and", "more", "over", "above", "older", "plus", "under", "less", "old"}
_RANGE_WORDS |= {"bis", "und", "älter", "mehr", "à", "et", "a", "o", "más", "tot", "en", "ouder"}
_NUMBERED = re.compile(r"[<>≤≥= ]*([^\d<>≤≥=-]*)((?:(?<!\w)-)?\d+(?:\.\d+)?)(?![\d/]|,\d)")


def means_unknown(level: str) -> bool:
    return _UNKNOWN.fullmatch(_CODE.sub("", level.casefold())) is not None


def is_unexposed(level: str) -> bool:
    folded = _CODE.sub("", level.casefold())
    return folded in NO or (_UNEXPOSED.fullmatch(folded) is not None and not means_unknown(level))


def in_natural_order(levels: Iterable[str]) -> list[str]:
    """The unexposed first and the unknown last, Mild before Severe, and "5-9" before "10-14"."""
    ordered = sorted(levels, key=_natural_key)
    known = [level for level in ordered if not means_unknown(level)]
    numbered = _by_number(known) if 1 < len(known) <= _MOST_BANDS else None
    return unexposed_first((_on_a_scale(known) or numbered or known) + ordered[len(known) :])


def unexposed_first(levels: list[str]) -> list[str]:
    """A file's own order, unless its codes put the unexposed anywhere but first."""
    known = [level for level in levels if not means_unknown(level)]
    unexposed = list(filter(is_unexposed, known))
    if not unexposed or levels[0] in unexposed:
        return levels
    if (scale := _on_a_scale(known)) is None:
        scale = known[::-1] if known[-1] in unexposed else [unexposed[0], *known]
    return list(dict.fromkeys([*scale, *levels]))


def order_in_words(levels: list[str]) -> list[str] | None:
    """The levels, lowest first, if their words say that they have an order."""
    return _on_a_scale(levels) or _by_number(levels)


def _natural_key(level: str) -> tuple[bool, bool, bool, bool, list[str | float], str]:
    folded = level.casefold()
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", folded.lstrip("<>≤≥= "))
    chunks = [float(part) if index % 2 else part for index, part in enumerate(parts)]
    places = means_unknown(level), folded not in NO, not is_unexposed(level)
    return *places, not _BELOW.match(folded), chunks, level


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
    folded = [level.casefold() for level in levels]
    bare = [_ABOVE.sub("", _BELOW.sub("", level, 1), 1) for level in folded]
    matches = [match for level in bare if (match := _NUMBERED.match(level))]
    if len(matches) < len(levels) or len({match[1].strip() for match in matches}) > 1:
        return None
    words = [
        [w.removesuffix("s") for w in _WORD.findall(level[m.end() :]) if w not in _RANGE_WORDS]
        for level, m in zip(bare, matches, strict=True)
    ]
    sizes, units = [1.0] * len(levels), {word for each in words for word in each}
    if len(units) > 1:
        if not (all(words) and units <= _UNITS.keys()):
            return None
        sizes = [_DAYS_IN[_UNITS[each[0]]] for each in words]
    keys: list[tuple[float, ...]] = [
        (float(m[2]) * size, -1 if _BELOW.match(level) else int(level[0] == ">"))
        for level, m, size in zip(folded, matches, sizes, strict=True)
    ]
    return _sorted_by(keys, levels)


def _sorted_by(keys: list[tuple[float, ...]], levels: list[str]) -> list[str] | None:
    if len(set(keys)) < len(keys):
        return None
    return [level for _, level in sorted(zip(keys, levels, strict=True))]
