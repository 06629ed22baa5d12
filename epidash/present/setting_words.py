"""The words for a survey's design, imputation, propensity weights and competing events."""

from collections.abc import Sequence

from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.rows import SurveyRows
from epidash.models.postestimation.recorded import counts_spells_as_people, imputed_among
from epidash.models.result import FittedModel
from epidash.models.sample.survey_reading import counts_population
from epidash.models.spec import Estimand, Imputation, ModelSpec
from epidash.present import numbers, policy

TARGETS: dict[Estimand, str] = {
    "ate": "everyone (ATE)",
    "att": "the exposed (ATT)",
    "overlap": "the overlap",
}
WHICH_ANSWERS_WHICH = (
    "To ask about causes, read the cause-specific hazard ratio: the rate among those who have had "
    "no event yet. To ask how many will have the event, read the cumulative incidence, which "
    "Fine-Gray regression models directly."
)
_WEIGHTS: dict[Estimand, str] = {
    "ate": "the inverse of their chance of the exposure that they had",
    "att": "1 if exposed, and otherwise their odds of being exposed",
    "overlap": "their chance of the exposure that they did not have",
}
_LONELY = {
    "adjust": "was centred on the grand mean",
    "average": "was given the other strata's average variance",
    "certainty": "added no variance",
}


def has_settings(data: Dataset, spec: ModelSpec) -> bool:
    competing = spec.competing or data.about(spec.outcome).competing
    return bool(
        isinstance(data.rows, SurveyRows) or spec.imputation or spec.propensity or competing
    )


def cause_name(data: Dataset, cause: str) -> str:
    """A competing event is another column, or a level of the outcome."""
    return data.label(cause) if cause in data.frame else cause


def competing_names(data: Dataset, spec: ModelSpec) -> str:
    return listed([quoted(cause_name(data, c)) for c in spec.competing], len(spec.competing))


def short_phrases(data: Dataset, spec: ModelSpec) -> list[str]:
    """For the question bar and the history. They differ whenever the settings do."""
    found = []
    if isinstance(data.rows, SurveyRows):
        found.append(f"survey design (weights: {data.label(data.rows.weight)})")
    if spec.competing:
        found.append(f"competing with {competing_names(data, spec)}")
    if spec.propensity:
        found.append(f"propensity weights for {TARGETS[spec.propensity]}")
    if plan := spec.imputation:
        usual, details = Imputation(), []
        if plan.columns:
            names = [cause_name(data, column) for column in plan.columns]
            details.append(f"also from {listed(names, len(names))}")
        if plan.iterations != usual.iterations:
            details.append(numbers.several(plan.iterations, "iteration"))
        if plan.seed != usual.seed:
            details.append(f"seed {plan.seed}")
        name = f"{plan.m} imputations" if plan.m else "multiple imputation"
        found.append(f"{name} ({'; '.join(details)})" if details else name)
    return found


def hides_df(model: FittedModel) -> bool:
    """Without PSUs or replicates, the degrees of freedom would count the people exactly."""
    rows = model.data.rows
    is_by_units = isinstance(rows, SurveyRows) and (rows.psu or rows.replicates)
    return policy.in_force() is not None and not is_by_units


def design_df(model: FittedModel) -> str:
    if hides_df(model):
        return "people sampled one by one"
    return numbers.several(model.errors.df, "degree of freedom", "degrees of freedom")


def population_text(model: FittedModel) -> str:
    """An estimate, so never to the last digit."""
    size = float(f"{model.sample.population or 0:.3g}")
    return f"{size / 1e6:,g} million" if size >= 1e6 else numbers.count(size)


def stands_for_population(model: FittedModel) -> bool:
    return model.sample.survey is not None and counts_population(model.data)


def closing_sentence(model: FittedModel, has_notices: bool = False) -> str:
    """What a leading sentence adds, with a space before it; empty for a plain model.

    The model's own notices, where they are shown, tell of imputation already.
    """
    parts = []
    if model.spec.propensity:
        parts.append(f"are for {TARGETS[model.spec.propensity]}")
    facts = [] if model.sample.survey is None else [f"the survey's design ({design_df(model)})"]
    if model.spec.competing:
        facts.append(f"the competing risk of {competing_names(model.data, model.spec)}")
    if facts:
        parts.append(f"allow for {listed(facts)}")
    if model.pooling and not has_notices:
        parts.append(f"are pooled over {model.pooling.imputed.count} imputations")
    return f" The figures {listed(parts)}." if parts else ""


def events_text(model: FittedModel) -> str:
    name = "recorded event" if imputed_among(model, ()) else "event"
    return numbers.counted(model.n_events or 0, name)


def counts_note(model: FittedModel, imputed: Sequence[str]) -> str:
    """For a table of `recorded_cells`, with a space before it. `imputed` are among its columns."""
    note = ""
    if model.sample.survey is not None:
        note += " Counts are of those sampled, unweighted; every estimate is weighted."
    elif model.propensity:
        note += " Counts are unweighted."
    if imputed:
        note += f" Counts leave out those whose {_names(model, imputed, 'or')} was imputed."
    if counts_spells_as_people(model):
        note += " People are counted once in each group in which they had a spell."
    return note


def first_imputation(model: FittedModel) -> str:
    assert model.pooling is not None
    return f"the first of the {model.pooling.imputed.count} imputations"


def settings_method(model: FittedModel) -> str:
    """Sentences for any paragraph on methods; empty for a plain model."""
    parts = (_survey(model), _competing(model), _propensity(model), _imputation(model))
    return " ".join(filter(None, parts))


def weighting_method(estimand: Estimand) -> str:
    return (
        f"The covariates were weighted on, not adjusted for, to give the effect in "
        f"{TARGETS[estimand]}. A logistic model on their terms gave each person's chance of being "
        f"exposed, and their weight was {_WEIGHTS[estimand]}. Standard errors allow for "
        "estimating the weights."
    )


def _names(model: FittedModel, columns: Sequence[str], last: str = "and") -> str:
    *others, final = (quoted(model.data.label(column)) for column in columns)
    return f"{', '.join(others)} {last} {final}" if others else final


def _survey(model: FittedModel) -> str:
    rows = model.data.rows
    if model.sample.survey is None or not isinstance(rows, SurveyRows):
        return ""
    roles = {
        "weights": rows.weight,
        "strata": rows.strata,
        "primary sampling units": rows.psu,
        "a finite-population correction": rows.population or rows.fraction,
    }
    parts = [f"{name} from {_names(model, [column])}" for name, column in roles.items() if column]
    if rows.replicates:
        parts.append(numbers.several(len(rows.replicates), "replicate weight"))
    text = f"The survey's design had {listed(parts)}, and {design_df(model)}."
    if rows.lonely:
        text += f" A stratum with one sampling unit {_LONELY[rows.lonely]}."
    return (
        f"{text} Estimates are weighted, with design-based errors, and counts are not. Any rows "
        "not in use stayed in the design."
    )


def _competing(model: FittedModel) -> str:
    if not model.spec.competing:
        return ""
    start = f"The event could be ruled out by {competing_names(model.data, model.spec)}."
    if model.family.subdistribution:
        return (
            f"{start} Those people stayed in the risk set, weighted by their chance of being "
            "uncensored (Fine and Gray), and risks are cumulative incidences."
        )
    text = f"{start} That ended a person's time at risk, so ratios are cause-specific."
    if model.family.no_absolute or not model.family.step_baseline:
        return text
    return f"{text} Risks are cumulative incidences, from a Cox model for every cause."


def _propensity(model: FittedModel) -> str:
    if model.spec.propensity is None:
        return ""
    names = _names(model, model.spec.covariates)
    return f"The propensity score used {names}. {weighting_method(model.spec.propensity)}"


def _imputation(model: FittedModel) -> str:
    if model.pooling is None or (plan := model.spec.imputation) is None:
        return ""
    imputed = model.pooling.imputed
    sources = ["the outcome", "the model's terms"]
    if model.sample.survey is not None:
        sources.append("the survey's design")
    sources += [_names(model, [column]) for column in plan.columns]
    rounds = numbers.several(imputed.traces.iteration.max(), "iteration")
    return (
        f"Missing values of {_names(model, list(imputed.missing))}, in "
        f"{numbers.counted(imputed.incomplete_rows, 'row')}, were imputed {imputed.count} times by "
        f"chained equations with predictive mean matching ({rounds}, seed {plan.seed}), from "
        f"{listed(sources, len(sources))}. Estimates were pooled by Rubin's rules, which assumes "
        "that the values are missing at random."
    )
