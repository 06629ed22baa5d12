"""The names of places and groups that go by a code."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from epidash.analyses.rates.levels import counterpart, levels_of, match_levels
from epidash.datasets.columns import column_kind
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.hints import hints_of, words_of
from epidash.datasets.describe.kinds import names_people

NAME = re.compile(r"name|nm$|^nom|naam|^gen$|label", re.IGNORECASE)


def are_codes(levels: Sequence[str]) -> bool:
    return sum(bool(re.search(r"\d", level)) for level in levels) > 0.8 * len(levels)


def are_names(values: Sequence[str]) -> bool:
    words = {value for value in values if re.search(r"[^\W\d]{2}.*[^\W\d]", value)}
    return len(words) > len(values) / 2 and not all(re.search(r"\d", word) for word in words)


def told_apart(names: Sequence[str], codes: Sequence[str]) -> list[str]:
    uses = Counter(names)
    return [f"{n} {code}" if uses[n] > 1 else n for n, code in zip(names, codes, strict=True)]


def names_in_tables(
    codes: Sequence[str], data: Dataset, column: str, people: Dataset, other: str | None
) -> list[str]:
    """From the cases' table, or else the population's. A code with no name stays as it is."""
    sources = [(data, column), (people, other or counterpart(data, column, people))]
    for table, key in sources if are_codes(codes) else ():
        for name in (c for c in table.frame if key and _may_name(table, c, key, table is data)):
            pairs = pd.DataFrame(
                {"code": levels_of(table, str(key)), "name": levels_of(table, name)}
            )
            pairs = pairs.dropna().drop_duplicates().astype(str)
            if pairs.code.is_unique and are_names(found := pairs.name.tolist()):
                rows = match_levels(codes, pairs.code.tolist())
                named = [found[r] if r >= 0 else c for r, c in zip(rows, codes, strict=True)]
                return told_apart(named, codes)
    return list(codes)


def _may_name(table: Dataset, column: str, key: str, holds_cases: bool) -> bool:
    if column == key or column_kind(table.frame[column]) != "category":
        return False
    if table.question_about(column) or (holds_cases and names_people(table, column)):
        return False
    is_akin = set(words_of(column)) & set(words_of(key))
    return bool(is_akin or NAME.search(column) or "place" in hints_of(column))
