"""Tests of how outcomes scatter around their fitted values."""

import numpy as np

from epidash.core.arrays import weighted_gram
from epidash.core.significance import Test, chi_squared_test, one_sided
from epidash.models.assumptions.residuals import Residuals


def breusch_pagan(residuals: Residuals) -> tuple[Test, float, bool]:
    """Koenker's test, the departure's size, and whether the variance rises with the mean."""
    model = residuals.model
    people, matrix, squares = model.sample.count, model.design.matrix, residuals.pearson**2
    relative = squares / np.average(squares, weights=people) - 1
    cross = (people * relative) @ matrix
    slopes = np.linalg.lstsq(weighted_gram(matrix, people), cross, rcond=1e-11)[0]
    explained = float(cross @ slopes)
    statistic = model.n_used * explained / max(float(people @ relative**2), 1e-9)
    test = chi_squared_test("Breusch-Pagan", statistic, model.rank - 1)
    rises = (people * relative) @ residuals.fitted > 0
    return test, float(np.sqrt(abs(explained) / model.n_used)), bool(rises)


def zero_test(residuals: Residuals) -> tuple[Test, float, float]:
    """With the zeros observed and expected. It allows for estimating the coefficients."""
    model = residuals.model
    people, chance = model.sample.count, residuals.chance_of_at_most(np.zeros(len(model.sample)))
    observed, expected = float(people @ (model.sample.outcome == 0)), float(people @ chance)
    link, linear = model.family.link, residuals.linear
    mean = link.mean(linear)
    pull = residuals.fitted**2 / residuals.variance * link.slope(mean) / mean
    shared = (people * chance * pull) @ model.design.matrix
    absorbed = shared @ model.maximum.inverse_information @ shared
    # The floor keeps one stray zero among large counts from looking like a pattern.
    variance = max(float(people @ (chance * (1 - chance)) - absorbed), 1.0)
    test = one_sided("Observed less expected", (observed - expected) / np.sqrt(variance))
    return test, observed, expected
