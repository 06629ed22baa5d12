"""What every family in the registry promises, whatever its likelihood."""

import numpy as np
import pytest

import epidash as ed
from epidash.analyses.effect.findings.answer import Answer, DoseResponse, EstimateTables
from epidash.analyses.effect.findings.model_details import ModelDetails, TermTests
from epidash.models.families.registry import FAMILIES
from epidash.models.fit import refit
from epidash.models.postestimation.crude import crude_effects
from epidash.models.postestimation.standardise import why_not_standardised
from epidash.models.sample.outcomes import EVENT_KINDS
from epidash.models.spec import ROLE_NAMES, SETTING_NAMES
from epidash.present.finding import Finding
from epidash.present.workbench import Workbench
from tests.models.cases import COHORT
from tests.support import codes

FIGURES = ["estimate", "conf_low", "conf_high", "p_value"]
OUTCOMES = {
    "continuous": {"outcome": "level"},
    "binary": {"outcome": "rare"},
    "count": {"outcome": "spells", "time": "years"},
    "survival": {"outcome": "died", "time": "time"},
    "ordinal": {"outcome": "grade"},
    "nominal": {"outcome": "grade"},
}
SHARED = {"design": "cohort", "exposure": "exposed", "covariates": ["age", "group"]}
SPECS = {
    name: ed.ModelSpec(
        family=name,
        strata="clinic" if family.matched else None,
        **OUTCOMES[family.outcome],
        **SHARED,
    )
    for name, family in FAMILIES.items()
}
SPECS |= {
    "exchangeable": SPECS["logistic"].replace(cluster="clinic", correlation="exchangeable"),
    "ar1": SPECS["linear"].replace(cluster="clinic", correlation="ar1", visit="visit"),
    "periods": SPECS["cox"].replace(periods=[3]),
    "smooth in time": SPECS["cox"].replace(time_varying=["exposed", "age"]),
    "periods and a curve": SPECS["cox"].replace(periods=[3], time_varying=["age"]),
    "log outcome": SPECS["linear"].replace(log_outcome=True),
}
OPTIONS = {
    "time": "years",
    "entry": "entry",
    "strata": "region",
    "trials": "trials",
    "frequency": "people",
    "weights": "weight",
    "cluster": "clinic",
    "visit": "visit",
    "correlation": "exchangeable",
    "order": [1, 2, 3, 4],
    "log_outcome": True,
    "periods": [3],
    "time_varying": ["age"],
    "competing": ["rare"],
    "imputation": {},
    "propensity": "ate",
}


@pytest.fixture(params=SPECS.values(), ids=SPECS)
def spec(request):
    return request.param


def answer(rows, spec):
    return pytest.approx(ed.fit(rows, spec).exposure_effects[FIGURES].to_numpy(), rel=1e-6)


def same(rows, spec, expected):
    return ed.fit(rows, spec).exposure_effects[FIGURES].to_numpy() == expected


def test_the_shape_of_the_result(spec):
    model = ed.fit(COHORT, spec)
    assert list(model.coefficients) == ["term", "estimate", "std_error", *FIGURES[1:]]
    assert list(model.effects) == ["variable", "comparison", "within", "measure", *FIGURES]
    assert model.coefficients.term.is_unique and len(model.coefficients) == model.maximum.rank
    for table in (model.coefficients, model.effects, crude_effects(model).effects):
        assert ((table.conf_low < table.estimate) & (table.estimate < table.conf_high)).all()
    effects, null = model.effects, model.measure.null
    excludes_null = (effects.conf_low > null) | (effects.conf_high < null)
    assert excludes_null.equals(effects.p_value < 0.05)
    assert ed.term_tests(model).p_value.between(0, 1).all()
    assert model.n_used == len(COHORT)
    assert (model.n_events is not None) == (model.family.outcome in EVENT_KINDS)


def test_it_standardises_or_says_why_not(spec):
    model = ed.fit(COHORT, spec)
    if why_not_standardised(model):
        with pytest.raises(ed.InputError):
            ed.standardise(model)
    else:
        assert ed.standardise(model).differences[FIGURES].notna().all(axis=None)


@pytest.mark.parametrize(
    "changes",
    [{"exposure": "dose", "shapes": {"dose": "log"}}, {"interactions": [("exposed", "group")]}],
)
def test_the_findings(spec, changes):
    bench, spec = Workbench(ed.Dataset(COHORT)), spec.replace(**changes, confirmed=["time"])
    topics = [kind(spec=spec) for kind in (Answer, EstimateTables, TermTests, ModelDetails)]
    for topic in (*topics, DoseResponse(spec=spec, column="age")):
        finding = Finding.model_validate_json(topic.answer(bench).model_dump_json())
        assert finding.tables or finding.charts
        assert "nan" not in finding.sentence


def test_a_refit_equals_a_fresh_fit(spec):
    model = ed.fit(COHORT, spec)
    fresh = spec.replace(covariates=["group"], errors=model.errors.kind)
    assert refit(model, ["group"]).exposure_effects[FIGURES].to_numpy() == answer(COHORT, fresh)


def test_missing_rows(spec):
    gaps = COHORT.index % 11 == 0
    for column in ("age", spec.outcome):
        gappy = COHORT.assign(dose=np.nan, **{column: COHORT[column].mask(gaps)})
        assert same(gappy, spec, answer(COHORT[~gaps], spec))
        assert ed.fit(gappy, spec).rows.missing == {column: gaps.sum()}


def test_shuffled_rows(spec):
    assert same(COHORT.sample(frac=1, random_state=1), spec, answer(COHORT, spec))


@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_rescaled_columns(spec, factor):
    assert same(COHORT.assign(age=(COHORT.age + 2000) * factor), spec, answer(COHORT, spec))


def test_counts_equal_repeated_rows(spec):
    counted = spec.replace(frequency="people")
    if spec.correlation:
        with pytest.raises(ed.InputError, match="one row for each measurement"):
            ed.fit(COHORT, counted)
    else:
        assert same(COHORT, counted, answer(COHORT.loc[COHORT.index.repeat(COHORT.people)], spec))


def test_a_repeated_covariate_is_left_out(spec):
    rows, doubled = (
        COHORT.assign(months=COHORT.age * 12),
        spec.adjusted_for(["age", "group", "months"]),
    )
    assert "redundant" in codes(ed.fit(rows, doubled))
    assert same(rows, doubled, answer(rows, spec))


def test_covariates_that_partly_overlap_leave_the_exposure_alone(spec):
    rows = COHORT.assign(
        area=np.where(COHORT.group == "c", "c", np.where(COHORT.weight > 2, "x", "y"))
    )
    overlapping = spec.adjusted_for(["group", "area"])
    assert "aliased" in codes(ed.fit(rows, overlapping))
    plain = rows.assign(area=rows.area == "x")
    assert same(rows, overlapping, answer(plain, overlapping))


def test_degenerate_data(spec):
    for rows in (
        COHORT.head(0),
        COHORT.head(1),
        COHORT.head(3),
        COHORT.assign(exposed=1),
        COHORT.assign(age=np.nan),
        COHORT.assign(age=np.inf),
        COHORT.assign(**{spec.outcome: 0}),
    ):
        with pytest.raises(ed.InputError):
            ed.fit(rows, spec)


def test_a_group_without_events_gets_no_false_precision(spec):
    if FAMILIES[spec.family].outcome == "continuous":
        return
    lowest = COHORT[spec.outcome].min()
    rows = COHORT.assign(**{spec.outcome: COHORT[spec.outcome].mask(COHORT.exposed == 1, lowest)})
    try:
        model = ed.fit(rows, spec)
    except ed.InputError as refusal:
        assert refusal.code in ("boundary", "gee_failed")
    else:
        low = model.exposure_effects.conf_low
        assert (low > 0).all() == model.family.penalised
        assert low.notna().all() == (model.family.penalised or spec == SPECS["cox"])
        assert model.effects.query("variable == 'age'").conf_low.notna().all()


def test_each_unsupported_option_is_refused(spec):
    family = FAMILIES[spec.family]
    assert OPTIONS.keys() | {"outcome"} == ROLE_NAMES.keys() | SETTING_NAMES.keys()
    refused = [{option: value} for option, value in OPTIONS.items() if not family.supports(option)]
    refused += [{"errors": e} for e in ("model", "robust", "scaled") if e not in family.errors]
    refused += [{"design": "case_control"}] * family.needs_risks
    for change in refused:
        with pytest.raises(ed.InputError) as refusal:
            ed.fit(COHORT, spec.replace(**change))
        assert refusal.value.code == "unsupported"
