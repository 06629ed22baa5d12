"""The method, in words fit for a paper."""

import math

from epidash.models.result import FittedModel
from epidash.models.variables import Continuous
from epidash.notices import listed
from epidash.present import numbers, phrases
from epidash.present.text import mid_sentence

SHAPE_NAMES = {
    "linear": "straight line",
    "log": "logarithm",
    "sqrt": "square root",
    "exponential": "exponential",
    "quadratic": "quadratic",
    "piecewise": "piecewise linear",
    "spline": "restricted cubic spline",
}
_ROLE_SENTENCES = {
    "time": "Time at risk was taken from {}.",
    "entry": "People joined the risk set at {}.",
    "strata": "The model was stratified by {}.",
    "trials": "Events were counted out of {}.",
    "frequency": "Each row stood for the number of people in {}.",
    "weights": "Rows were weighted for precision by {}.",
    "cluster": "Rows were clustered by {}.",
}


def model_method(model: FittedModel) -> str:
    spec = model.spec

    def label(column: str) -> str:
        return mid_sentence(model.data.label(column))

    terms = [" × ".join(map(label, term)) for term in model.design.terms]
    parts = [
        f"{model.family.title} of {phrases.outcome_phrase(model)} on "
        f"{listed(terms, len(terms)) or 'a constant'}, using the rows complete in these columns."
    ]
    parts += [
        text.format(label(spec.roles[r])) for r, text in _ROLE_SENTENCES.items() if r in spec.roles
    ]
    for variable in model.design.variables.values():
        if isinstance(variable, Continuous) and variable.shape != "linear":
            knots = listed([numbers.number(knot) for knot in variable.knots], len(variable.knots))
            where = f", with knots at {knots}" if knots else ""
            parts.append(
                f"The shape for {label(variable.column)} was {SHAPE_NAMES[variable.shape]}{where}."
            )
    if model.family.outcome == "survival":
        parts.append("Tied times were handled by Efron's method.")
    df = model.errors.df
    basis = f"t on {df:,.0f} degrees of freedom" if math.isfinite(df) else "the normal distribution"
    parts.append(
        f"Standard errors are {model.errors.method}; intervals ({100 * spec.confidence:g}%) and "
        f"two-sided p-values are Wald's, from {basis}."
    )
    return " ".join(parts)


def standardisation_method(model: FittedModel) -> str:
    over = "the person-time" if model.family.outcome == "count" else "the people"
    baseline = ", allowing for error in the baseline hazard" * (model.family.outcome == "survival")
    return (
        f"The model's predictions were averaged over {over} in the analysis, with the exposure set "
        "to each value in turn (standardisation). Intervals use the delta method with the "
        f"covariates held fixed{baseline}."
    )
