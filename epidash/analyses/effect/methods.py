"""The method, in words fit for a paper."""

import math

from epidash.core.wording import listed, quoted
from epidash.models.design.variables import Continuous
from epidash.models.result import FittedModel
from epidash.present import numbers, phrases, policy
from epidash.present.setting_words import TARGETS, hides_df, settings_method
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
CORRELATION_NAMES = {"exchangeable": "Exchangeable", "ar1": "AR(1)"}
STANDARDISED_NOTE = (
    "What the model expects if everyone had that exposure and kept their other values."
)
_ROLE_SENTENCES = {
    "time": "Time at risk was taken from {}.",
    "entry": "People joined the risk set at {}.",
    "strata": "The model was stratified by {}.",
    "trials": "Events were counted out of {}.",
    "frequency": "Each row stood for the number of people in {}.",
    "weights": "Rows were weighted for precision by {}.",
    "cluster": "Rows were clustered by {}.",
    "visit": "Visits were ordered by {}.",
}


def model_method(model: FittedModel) -> str:
    spec = model.spec

    def label(column: str) -> str:
        return phrases.noun(model.data, column)

    terms = [" × ".join(map(label, term)) for term in model.design.terms]
    outcome = label(spec.outcome) if model.sample.levels else phrases.outcome_phrase(model)
    if spec.log_outcome:
        outcome = f"the logarithm of {outcome}"
    roles = _ROLE_SENTENCES
    if model.family.matched:
        roles = roles | {
            "strata": "The likelihood was exact, conditional on the cases in each level of {}."
        }
    if spec.entry is not None and model.family.outcome == "count":
        roles = roles | {"time": "Time at risk ended at {}.", "entry": "It began at {}."}
    rows = "" if model.pooling else ", using the rows complete in these columns"
    parts = [
        f"{model.family.title} of {outcome} on {listed(terms, len(terms)) or 'a constant'}{rows}."
    ]
    parts += [
        text.format(quoted(model.data.label(spec.roles[r])))
        for r, text in roles.items()
        if r in spec.roles
    ]
    for variable in (model.propensity or model).design.variables.values():
        if isinstance(variable, Continuous) and variable.shape != "linear":
            knots = listed([numbers.number(knot) for knot in variable.knots], len(variable.knots))
            where = f", with knots at {knots}" if knots else ""
            parts.append(
                f"The shape for {label(variable.column)} was {SHAPE_NAMES[variable.shape]}{where}."
            )
    parts += filter(None, [*_family_sentences(model), settings_method(model)])
    if model.family.penalised:
        parts.append(
            f"Intervals ({100 * spec.confidence:g}%) are from the profile of the penalised "
            "likelihood, and p-values from the penalised likelihood-ratio test."
        )
        return " ".join(parts)
    df = model.errors.df
    basis = f"t on {df:,.0f} degrees of freedom" if math.isfinite(df) else "the normal distribution"
    if model.pooling:
        basis = "t on Barnard and Rubin's degrees of freedom"
    elif math.isfinite(df) and hides_df(model):
        basis = "the t distribution"
    errors = model.errors.method
    if policy.in_force() and spec.cluster:
        errors = errors.split(" (")[0]  # The clusters that it counts may be people.
    parts.append(
        f"Standard errors are {errors}; intervals ({100 * spec.confidence:g}%) and "
        f"two-sided p-values are Wald's, from {basis}."
    )
    return " ".join(parts)


def _family_sentences(model: FittedModel) -> list[str]:
    spec, figures, levels, parts = model.spec, model.statistics, model.sample.levels, []
    if model.family.step_baseline:
        parts.append("Tied times were handled by Efron's method.")
        if (model.exposure_effects.estimate.isna() & model.exposure_effects.conf_low.notna()).any():
            parts.append("Where a group had no events, the limit is from the profile likelihood.")
    if spec.periods:
        cuts = listed([f"{cut:,.10g}" for cut in spec.periods], len(spec.periods))
        parts.append(
            f"Follow-up was cut at {cuts}, with a hazard ratio for the exposure in each period."
        )
    if model.time_effects and (curve := model.time_effects.curve):
        varying = [c for c in model.design.variables if c in spec.time_varying]
        names = phrases.labels(model, varying, len(varying))
        knots = listed([numbers.brief(math.exp(knot)) for knot in curve.knots], len(curve.knots))
        shape = f"a restricted cubic spline of log time, with knots at times {knots}"
        parts.append(
            f"The log hazard ratio for {names} followed {shape if knots else 'log time'}. To fit "
            f"it, follow-up was split into {len(curve.times)} steps by the events' times."
        )
    if model.family.outcome == "ordinal":
        parts.append(
            f"The levels were ordered {' < '.join(levels)}, and the odds ratio was taken to be the "
            "same wherever that scale is cut in two."
        )
    if model.family.outcome == "nominal":
        parts.append(f"The reference outcome was {levels[0]}.")
    if figures.alpha is not None:
        parts.append(
            f"The dispersion α (variance = mean + α × mean²) was estimated as "
            f"{numbers.brief(figures.alpha)}."
        )
    if spec.correlation is not None and figures.correlation is not None:
        parts.append(
            "Generalised estimating equations used an "
            f"{mid_sentence(CORRELATION_NAMES[spec.correlation])} working correlation, "
            f"estimated as {numbers.brief(figures.correlation)}."
        )
    return parts


def standardised_note(model: FittedModel) -> str:
    if model.spec.propensity:
        return f"Both groups are weighted to resemble {TARGETS[model.spec.propensity]}."
    return STANDARDISED_NOTE


def standardisation_method(model: FittedModel) -> str:
    over = "the person-time" if model.family.outcome == "count" else "the people"
    baseline = ", allowing for error in the baseline hazard" if model.family.step_baseline else ""
    scale = " on the log scale" if model.spec.log_outcome else ""
    if model.propensity:
        shape = " The curves share its proportional hazards." if model.family.step_baseline else ""
        return (
            "The figures are the weighted model's predictions for each group. Intervals use the "
            f"delta method{baseline}.{shape}"
        )
    covariates, over = "held fixed", f"{over} in the analysis"
    if model.sample.survey is not None:
        over, covariates = f"{over}, by the survey's weights", "taken as sampled"
    return (
        f"The model's predictions were averaged{scale} over {over}, with the "
        "exposure set to each value in turn (standardisation). Intervals use the delta method "
        f"with the covariates {covariates}{baseline}."
    )
