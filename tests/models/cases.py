"""The simulated cohort, and every question that R answered about it."""

from tests.support import input_frame, reference

COHORT = input_frame("cohort").join(input_frame("further_outcomes"))
CASES = reference("models")["coefficients"] | reference("families")["coefficients"]


def rows_of(case):
    return input_frame(case["input"]) if "input" in case else COHORT
