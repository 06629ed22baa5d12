"""A first guess at a line list's columns, from their names and values. The form shows it."""

import re

from epidash.analyses.outbreak.situation.line_list import LineList
from epidash.datasets.columns import ColumnKind, as_levels, column_kind, is_yes, is_yes_no
from epidash.datasets.dataset import Dataset, cached_per_dataset
from epidash.datasets.describe.guess import guess_rows
from epidash.datasets.describe.hints import hints_of, words_of
from epidash.datasets.describe.kinds import names_people
from epidash.datasets.describe.rows import PersonRows

MOST_OUTCOMES = 20
_ILL = r"(is )?(ill|illness|sick|case|krank|malade|enfermo)"
_NAMES = {
    "onset": r"onset|symptoms?|erkrankung\w*|début|inicio",
    "reported": r"report\w*|notif\w*|melde\w*|déclaration",
    "outcome": r"outcome|died|dead|death|deceased|status",
    "age": r"age|agegroup|ageband|alter|âge|edad",
    "sex": r"sex|gender|geschlecht|sexe|sexo",
    "place": r"district|region|county|area|place|province|state|village|town|city|ward|zone",
}
_DIED = re.compile(r"died|dead|death|deceased|fatal|décédé|verstorben|fallecido")
_RECOVERED = re.compile(r"(recover|surviv|cure|discharge)\w*|guéri|genesen|recuperado")


@cached_per_dataset
def guess_line_list(data: Dataset) -> LineList | None:
    """None unless each row is a person, and a date is named as the onset."""
    if not (onset := _named(data, "onset", "date")):
        return None
    if not isinstance(data.rows or guess_rows(data), PersonRows):
        return None
    reported, outcome = (
        _named(data, "reported", "date"),
        _named(data, "outcome", "category", "number"),
    )
    died, recovered = guess_outcomes(data, outcome) if outcome else ((), ())
    return LineList(
        onset=onset,
        reported=None if reported == onset else reported,
        ill=next((c for c in case_columns(data, onset) if _says_ill(data, c)), None),
        outcome=outcome if died or recovered else None,
        died=died,
        recovered=recovered,
        age=_named(data, "age", "category", "number"),
        sex=_named(data, "sex", "category", "number"),
        place=_named(data, "place", "category", "number"),
    )


def case_columns(data: Dataset, onset: str) -> list[str]:
    """Yes-or-no columns that could say who is a case: those with an onset, and few others."""
    is_dated, found = data.frame[onset].notna().to_numpy(), []
    for column, values in data.frame.items():
        if values.head(1_000).nunique() > 2 or column_kind(values) == "date":
            continue
        levels = as_levels(values)
        is_ill = levels.isin(list(filter(is_yes, levels.categories)))
        has_cases = is_ill[is_dated].sum() >= 0.9 * is_dated.sum()
        has_few_others = is_ill[~is_dated].sum() <= 0.5 * (~is_dated).sum() and not is_ill.all()
        if is_yes_no(list(levels.categories)) and has_cases and has_few_others:
            found.append(str(column))
    return found


def _says_ill(data: Dataset, column: str) -> bool:
    return bool(re.fullmatch(_ILL, " ".join(words_of(data.label(column)))))


def guess_outcomes(data: Dataset, column: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The levels that mean died, and recovered. Somebody who is only alive may yet die."""
    levels = list(as_levels(data.frame[column]).categories[:MOST_OUTCOMES])
    if "death" in hints_of(column) and is_yes_no(levels):
        return tuple(filter(is_yes, levels)), ()
    died, recovered = (
        tuple(level for level in levels if words.fullmatch(level.casefold()))
        for words in (_DIED, _RECOVERED)
    )
    return died, recovered


def _named(data: Dataset, role: str, *kinds: ColumnKind) -> str | None:
    for column, values in data.frame.items():
        is_named = any(re.fullmatch(_NAMES[role], word) for word in words_of(data.label(column)))
        if is_named and column_kind(values) in kinds and not names_people(data, column):
            return str(column)
    return None
