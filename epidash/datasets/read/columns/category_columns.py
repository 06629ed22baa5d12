"""Read a column as categories."""

import re

import numpy as np
import pandas as pd

from epidash.core.wording import listed, quoted
from epidash.datasets.level_order import unexposed_first
from epidash.datasets.read import missing_codes
from epidash.datasets.read.columns.category_text import ANSWERS, SEXES, Merges, folded, same_levels
from epidash.datasets.read.columns.distinct import Distinct
from epidash.datasets.read.columns.record import ColumnRecord
from epidash.datasets.read.missing_codes import is_usual_code, means_no_answer
from epidash.datasets.wording import some

NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
# More levels than this are names or identifiers, and not the answers to a question.
_MOST_ANSWERS = 300
_MOST_LISTED = 12


def as_categories(column: ColumnRecord, values: Distinct) -> pd.Categorical:
    missing = column.spelt_missing(values, missing_codes.MISSING_AMONG_WORDS)
    if missing.any():
        others = set(values.listing(~missing, _MOST_ANSWERS))
        real = missing_codes.lookalikes(others)
        kept = missing & values.among({*real, *column.labels} - {"", *column.options.missing})
        guessed = kept & ~values.among(column.labels)
        # Beside states or countries, NA is as often R's missing value as it is Namibia.
        is_certain = others <= missing_codes.CONTINENTS or (missing & ~kept).any()
        if (guessed & values.among(["NA"])).any() and not is_certain:
            check_codes(column, values, ["NA"])
        if guessed.any():
            column.note("kept", f"Kept {values.describe(kept)} as a category, not as missing.")
        missing &= ~kept
    if column.options.missing:
        # A level that was declared missing takes its other spellings with it.
        same = _same_levels(column, values)[0]
        missing |= values.among(old for old in same if same[old] in column.options.missing)
    column.note_missing(values, missing)
    values = _merged(column, values.only(~missing))
    if len(values.texts) <= _MOST_ANSWERS:
        check_codes(column, values, _stray_codes(column, values.texts.to_pylist()))
    return values.renamed(column.labels).as_levels(unexposed_first(list(column.labels.values())))


def check_codes(column: ColumnRecord, values: Distinct, codes: list[str]) -> None:
    if codes := [code for code in codes if code not in column.options.real]:
        raise column.ask_if_missing(codes, values.counts[values.among(codes)].sum())


def _same_levels(column: ColumnRecord, values: Distinct) -> tuple[Merges, Merges]:
    if column.labels or column.options.merge_spellings is False or not values.could_share_levels():
        return {}, {}
    return same_levels(dict(zip(values.texts.to_pylist(), values.counts, strict=True)))


def _merged(column: ColumnRecord, values: Distinct) -> Distinct:
    merged, ambiguous = _same_levels(column, values)
    if ambiguous and column.options.merge_spellings is None:
        pairs = [f"{some([old])} the same as {some([new])}" for old, new in ambiguous.items()]
        raise column.ask("spellings", f"has levels that look alike. Is {listed(pairs)}?")
    if not (merged := merged | ambiguous):
        return values
    names = list(dict.fromkeys(merged.values()))
    changes = [
        f"{some([old for old in merged if merged[old] == new], _MOST_LISTED)} as {quoted(new)}"
        for new in names[:_MOST_LISTED]
    ]
    if len(names) > _MOST_LISTED:
        changes.append(f"and likewise {len(names) - _MOST_LISTED:,} more")
    column.note("merged", f"Read {'; '.join(changes)}.")
    return values.renamed(merged)


def _stray_codes(column: ColumnRecord, levels: list[str]) -> list[str]:
    """Levels that may stand for no answer. “Unknown” typed out in full is an answer."""
    labels = {code: label for code, label in column.labels.items() if code != label}
    found = [level for level in levels if means_no_answer(labels.get(level, ""))]
    if spelt := [v for v in levels if v.lower() in missing_codes.WORD_CODES and v not in labels]:
        real = missing_codes.lookalikes(set(levels) - set(spelt))
        found += [level for level in spelt if level not in real]
    numbers = {v: float(v) for v in levels if v not in labels and NUMBER.fullmatch(v)}
    words = {folded(labels.get(level, level)) for level in levels if level not in numbers}
    if not numbers or not words:
        return found
    if len({ANSWERS[word] for word in words & ANSWERS.keys()}) > 1 or len(words & SEXES) > 1:
        return [*found, *numbers]
    if all(map(is_usual_code, numbers.values())):
        # Beside 10+, a 9 is a number like any other.
        banded = not labels and any(word[:1].isdigit() for word in words)
        return found + [v for v, number in numbers.items() if not (banded and 0 < number < 10)]
    suspects = missing_codes.suspect_codes(np.array(list(numbers.values())))
    return found + [level for level, number in numbers.items() if number in suspects]
