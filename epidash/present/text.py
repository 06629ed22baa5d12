"""Users' text, made safe to print and fit for the middle of a sentence."""

import re
from collections.abc import Callable
from typing import Any

# vl-convert aborts the whole process on these, and Word refuses them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_NAMES = ("Cox", "Firth", "Poisson", "Weibull")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def mid_sentence(label: str) -> str:
    """`Age` becomes `age`; `BMI`, `HbA1c` and `Poisson` stay."""
    word = label.split(" ")[0]
    is_common = word[1:].islower() and word.removesuffix("'s") not in _NAMES
    return label[0].lower() + label[1:] if is_common else label


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def with_detail(text: str, detail: str) -> str:
    """`text (detail)`, or the text alone."""
    return f"{text} ({detail})" if detail else text


def rewritten(node: Any, rewrite: Callable[[str], str]) -> Any:
    """JSON-like data with every string value rewritten."""
    if isinstance(node, dict):
        return {key: rewritten(value, rewrite) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [rewritten(value, rewrite) for value in node]
    return rewrite(node) if isinstance(node, str) else node
