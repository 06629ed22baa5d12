"""Write docs/agreement.md from what the tests really compare: python -m tests.agreement"""

import math
import sys
from collections import defaultdict

import pytest

from tests.support import ROOT, TESTS, as_in_r, reference

PAGE = ROOT / "docs" / "agreement.md"
SUBJECTS = {
    "preparation": "Preparing data",
    "described": "Counts, spells, clusters and matched sets, as described",
    "explore": "Descriptive and crude statistics",
    "models": "Linear, logistic, risk, Poisson and Cox models",
    "families": "Sparse, matched, ordered and repeated data; Weibull",
    "confounding": "Confounding",
    "interaction": "Interaction",
    "adjustment": "Confounding and interaction in the other families",
    "diagnostics": "Diagnostics",
    "remedies": "Remedies, clustered checks and hazard ratios that change with time",
    "building": "Selection, validation and prediction",
    "weighting": "Surveys, imputation, propensity weights and attributable fractions",
    "survey_tables": "Tables, prevalences and means from surveys",
    "pairings": "Each kind of row with each family, imputation and weighting",
    "cohorts": "Follow-up from dates, and splitting it",
    "incidence": "Cumulative incidence, landmarks and fitted curves",
    "competing": "Cause-specific and Fine-Gray models",
    "paper": "A paper's tables",
    "rates": "Rates and small areas",
    "trends": "Trends",
    "surveillance": "Joinpoints, alerts and excess deaths",
    "epidemic": "Outbreak models, growth and Rt",
}
_FEWEST_DIGITS = 8
_SMALLEST_BASE = 1e-3
_INTRODUCTION = """# Agreement with R

The scripts in `tests/reference/` work out figures in R, and the tests compare epidash's with them.
This page records those comparisons. Do not edit it: `make agreement` writes it again.

A difference is relative to R's figure, or to 0.001 where that is smaller. Each figure counts once.
Counts and round numbers, which the tests also check, are left out.

## Where the method is the same

The tests allow one part in a million.
"""
_LOOSER = """
## Where the tests allow more

These rest on a simulation, on solving differential equations, or on a search that stops early.
"""


def figures_in(node):
    if isinstance(node, dict | list):
        for part in node.values() if isinstance(node, dict) else node:
            yield from figures_in(part)
    elif isinstance(node, float) and float(f"{node:.{_FEWEST_DIGITS - 1}g}") != node:
        yield node


class Recorder:
    """A pytest plugin. It knows R's figures by their many digits, however they reach an approx."""

    def __init__(self):
        self.subjects = {value: name for name in SUBJECTS for value in figures_in(reference(name))}
        self.differences = defaultdict(dict)
        """By (whether the test allows more than usual, the subject), then by R's figure."""

    @pytest.fixture(autouse=True)
    def recording(self, monkeypatch):
        scalar = type(pytest.approx(1.0))
        equals = scalar.__eq__

        def recorded(approx, actual):
            expected, holds = approx.expected, equals(approx, actual)
            if holds and isinstance(expected, float) and expected in self.subjects:
                is_looser = approx.tolerance > as_in_r(expected).tolerance
                seen = self.differences[is_looser, self.subjects[expected]]
                difference = abs(actual - expected) / max(abs(expected), _SMALLEST_BASE)
                seen[expected] = max(difference, seen.get(expected, 0.0))
            return holds

        monkeypatch.setattr(scalar, "__eq__", recorded)

    def table(self, is_looser):
        lines = ["| Subject | R script | Figures | Largest difference |", "|---|---|--:|--:|"]
        for name, title in SUBJECTS.items():
            if found := self.differences[is_looser, name]:
                script = f"[{name}.R](../tests/reference/{name}.R)"
                bound = math.floor(math.log10(max(*found.values(), 1e-13))) + 1
                lines.append(f"| {title} | {script} | {len(found):,} | under 1e{bound} |")
        return "\n" + "\n".join(lines) + "\n"


def main():
    recorder, words = Recorder(), ("as_in_r", "reference(")
    tests = [p for p in TESTS.rglob("test_*.py") if any(w in p.read_text("utf-8") for w in words)]
    if failed := pytest.main(["-q", *sorted(map(str, tests))], plugins=[recorder]):
        return failed
    PAGE.write_text(_INTRODUCTION + recorder.table(False) + _LOOSER + recorder.table(True), "utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
