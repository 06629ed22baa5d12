"""The usual spellings of missing, and levels that differ only in how they were typed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

_ALWAYS_MISSING = (
    *("na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "nat", "null", "#null!", "\\n"),
    *(".", "..", "?", "-", "--", "---", "–", "—", "missing", "(blank)"),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?"),
)
MISSING_AMONG_WORDS = frozenset(_ALWAYS_MISSING)
MISSING_AMONG_NUMBERS = MISSING_AMONG_WORDS | {"unknown", "unk", "not known", "not available"}

_ANSWERS = {"y": "Yes", "yes": "Yes", "true": "Yes", "n": "No", "no": "No", "false": "No"}
_INITIALS = frozenset("mfyntu")
_GENOTYPE = re.compile(r"(([a-z])[/|]?\2 ?)+")


def lookalikes(others: Iterable[str]) -> set[str]:
    """Spellings of missing that are real beside these levels: Namibia, sodium, a negative test."""
    others = set(others)
    pairs = {level for level in others if re.fullmatch("[A-Z]{2}", level)}
    are_answers = pairs <= {"NO", "SI", "JA", "OK"}
    are_bases = all(re.fullmatch("[ACGT]{2}", p) for p in pairs) and any(
        p[0] == p[1] for p in pairs
    )
    are_codes = len(pairs) > len(others) / 2 and not are_answers and not are_bases
    is_signed = any(set(level) == {"+"} for level in others)
    return {"Na", *["NA"] * are_codes, *["-", "--", "–"] * is_signed}


def _folded(level: str) -> str:
    return level.casefold().removesuffix(".")


def same_levels(counts: Mapping[str, int]) -> tuple[dict[str, str], dict[str, str]]:
    """Spellings with the level that each stands for: those that surely do, and those that may."""
    groups = defaultdict(list)
    for level in counts:
        groups[_folded(level)].append(level)
    if groups.keys() <= _ANSWERS.keys() and len({_ANSWERS[key] for key in groups}) < len(groups):
        return {level: new for level in counts if (new := _ANSWERS[_folded(level)]) != level}, {}
    sure: dict[str, str] = {}
    doubtful: dict[str, str] = {}
    for key, spellings in groups.items():
        if len(spellings) == 1 or _GENOTYPE.fullmatch(key):
            continue
        usual = max(spellings, key=lambda s: (s == _folded(s).capitalize(), counts[s], s))
        is_word = re.search(r"[^\W\d]{3}", key) is not None and not re.search(r"\w\d|\d\w", key)
        is_initial = groups.keys() <= _INITIALS
        certain = is_word or is_initial or key in ("no", "si", "sí", "ja")
        (sure if certain else doubtful).update({s: usual for s in spellings if s != usual})
    return sure, doubtful
