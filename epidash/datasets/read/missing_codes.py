"""How files say that a value is missing: spellings that surely do, and codes that may."""

import re
from collections.abc import Iterable

import numpy as np

from epidash.core.arrays import Floats

MISSING_AMONG_WORDS = frozenset(
    {"na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "nat", "null", "#null!", "\\n"}
    | {".", "..", "?", "-", "--", "---", "–", "—", "missing", "(blank)"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?"}
)
MISSING_AMONG_NUMBERS = MISSING_AMONG_WORDS | {"-nan", "unknown", "not known", "not available"}
WORD_CODES = frozenset(
    {"unk", "asku", "nask", "navu", "nav", "msk", "inv", "ni", "np", "(.)", "dk", "nk", "n/k"}
)
"""Those of REDCap, Epi Info and paper forms."""
NUMBER_CODES = frozenset(
    {7, 8, 9, 77, 88, 97, 98, 99, 99.9, 99.99, 999.9, 999.99, 9999.9}
    | {int(digit * length) for digit in "789" for length in range(3, 9)}
    | {10**length - short for length in range(3, 9) for short in (2, 3)}
)
CONTINENTS = frozenset({"AF", "AN", "AS", "AU", "EU", "OC", "SA"})
_ROUND_CODES = (80, 90)
_NO_ANSWER = re.compile(
    r"[\W\d]*(missing|unknown|unsure|refus\w*|declined|don.?t know|do not know|prefer not|n/?a|dk"
    r"|inap\w*|no (answer|response|data|information)|not (known|sure|stated|asked|applicable|done"
    r"|recorded|reported|available|answered|ascertained|specified|tested|measured|in universe)"
    r"|unbekannt|fehlend|weiß nicht|keine angabe|inconnue?|manquante?|ne sait pas|nsp|no sabe"
    r"|desconocid[oa]|no contesta|ns/nc|ignorado|não sabe|non so|mancante|onbekend|weet niet)\b",
    re.IGNORECASE,
)


def means_no_answer(label: str) -> bool:
    return _NO_ANSWER.match(label) is not None


def is_usual_code(number: float) -> bool:
    return abs(number) in NUMBER_CODES or number == -1


def lookalikes(others: Iterable[str]) -> set[str]:
    """Spellings of missing that are real beside these levels: Namibia, sodium, a negative test."""
    others = set(others)
    pairs = {level for level in others if re.fullmatch("[A-Z]{2}", level)}
    are_answers = pairs <= {"NO", "SI", "JA", "OK"}
    are_bases = set("".join(pairs)) <= set("ACGT") and any(p[0] == p[1] for p in pairs)
    are_codes = len(pairs) > len(others) / 2 and not are_answers and not are_bases
    is_signed = any(set(level) == {"+"} for level in others)
    countries = ["NA", "NI", "NP", "DK", "NK"] if are_codes else []
    return {"Na", "Ni", *countries, *(["-", "--", "–"] if is_signed else [])}


def suspect_codes(numbers: Floats) -> list[float]:
    """Values such as 999 and -9 that stand well apart from all the others."""
    suspects: list[float] = []
    for sign in (1, -1) if np.fmin.reduce(numbers, initial=0) < 0 else (1,):
        rest, pending = numbers if sign > 0 else -numbers, []
        while (code := np.fmax.reduce(rest, initial=0)) > 0 and is_usual_code(sign * code):
            times, rest = (rest == code).sum(), rest[rest < code]
            pending.append(float(sign * code))
            if len(rest) and _stands_apart(sign * code, times, sign * rest):
                suspects, pending = suspects + pending, []
    return suspects or _round_codes(numbers)


def _round_codes(numbers: Floats) -> list[float]:
    """80 and 90 are real far more often than 99 is, so they take a heap and a wider gap."""
    if np.fmax.reduce(numbers, initial=0) not in _ROUND_CODES:
        return []
    heap = np.isin(numbers, _ROUND_CODES)
    rest = numbers[~heap & ~np.isnan(numbers)]
    is_apart = heap.sum() > max(4, len(rest) / 20) and 3 * rest.max(initial=0) < _ROUND_CODES[0]
    # A few doses may well end in 80.
    return np.unique(numbers[heap]).tolist() if is_apart and len(np.unique(rest)) > 5 else []


def _stands_apart(code: float, times: int, rest: Floats) -> bool:
    if code == -1:
        # Where values near zero are common, -1 is just the next one down.
        return bool(rest.min() >= 0 and rest.max() > 10 and not (rest < 3).mean() > 0.05)
    if code < 0:
        return bool(rest.min() >= 0 or (code < -9 and code < 3 * rest.min()))
    if code < 10:
        # The other values are the answers to a question. A few rows show less of a count's range.
        if len(rest) < 20:
            return set(rest) <= {0, 1, 2}
        found = set(np.unique(rest))
        return found <= {0, 1, 2, 3} or (code == 9 and found <= {1, 2, 3, 4, 5})
    # One or two people may really be 99.
    return bool(code > rest.max() * (1.2 if times > 2 or code > 100 else 2))
