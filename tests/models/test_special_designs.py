"""Sparse, matched, ordered and repeated data: known answers, and the traps in each."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import epidash as ed
from epidash.analyses.diagnostics.checks.weibull_shape import baseline_shape
from epidash.analyses.effect.comparison import nested_test, summarise, why_not_comparable
from epidash.models.assumptions.residuals import Residuals
from epidash.models.postestimation.scales import compare_scales
from epidash.models.postestimation.standardised_profiles import (
    means_over_time,
    predicted_probabilities,
)
from epidash.models.sample.ordering import evident_order
from epidash.project.examples import example_named
from tests.models.cases import CASES, COHORT
from tests.support import INPUTS, as_printed, codes, input_frame, limits


def fit(rows, family, outcome, **fields):
    fields = {"exposure": "exposed", **fields}
    return ed.fit(rows, ed.ModelSpec(family=family, outcome=outcome, **fields))


def example(name, **changes):
    return ed.fit(ed.load_example(name), example_named(name).question.replace(**changes))


def coefficient(model, term="exposed"):
    return tuple(model.coefficients.set_index("term").loc[term, ["estimate", "std_error"]])


def refusal(*arguments, **fields):
    with pytest.raises(ed.InputError) as raised:
        fit(*arguments, **fields)
    return raised.value


def table(*cells):
    return pd.DataFrame({"exposed": [1, 1, 0, 0], "ill": [1, 0, 1, 0], "people": cells})


@given(*[st.integers(low, 300) for low in (0, 1, 1, 0)])
def test_firth_adds_a_half_to_each_cell_of_a_table(a, b, c, d):
    effect = fit(table(a, b, c, d), "firth", "ill", frequency="people").effects.iloc[0]
    assert effect.estimate == pytest.approx((a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5)))
    assert 0 < effect.conf_low < effect.estimate < effect.conf_high < np.inf


@given(st.integers(0, 2**31), st.integers(8, 40))
def test_firth_has_finite_limits_under_complete_separation(seed, size):
    rows = pd.DataFrame(
        np.random.default_rng(seed).normal(size=(size, 2)), columns=["exposed", "age"]
    )
    rows["ill"] = rows.age > rows.age.median()
    found = fit(rows, "firth", "ill", covariates=["age"]).coefficients
    assert np.isfinite(found[["conf_low", "conf_high"]]).all(axis=None)
    assert found.estimate.iloc[-1] > 0


@pytest.mark.validation
@pytest.mark.parametrize(("size", "base", "effect"), [(40, -2, 1), (80, -1, 3), (200, -3, -1.5)])
def test_firths_risk_ratio_covers_the_truth_in_sparse_data(size, base, effect):
    random, covered = np.random.default_rng(0), []
    for _ in range(500):
        exposed, age = np.arange(size) % 4 == 0, random.normal(size=size)
        risks = 1 / (1 + np.exp(-base - 0.7 * age - effect * np.arange(2)[:, None]))
        ill = random.random(size) < np.where(exposed, risks[1], risks[0])
        if ill.any():
            rows = pd.DataFrame({"exposed": exposed, "age": age, "ill": ill}).astype(float)
            model = fit(rows, "firth", "ill", covariates=["age"], design="cohort")
            _, low, high = limits(ed.standardise(model).ratios.iloc[0])
            covered.append(low < risks[1].mean() / risks[0].mean() < high)
    assert np.mean(covered) > 0.93


def test_log_binomial_finds_the_maximum_that_scoring_misses():
    model = fit(input_frame("03"), "log_binomial", "ill", covariates=["age"])
    assert coefficient(model) == pytest.approx((0.679173, 0.319619), abs=1e-6)
    assert model.statistics.log_likelihood == pytest.approx(-46.47445, abs=1e-5)


def test_a_maximum_on_the_boundary_is_reported():
    assert (
        refusal(table(10, 0, 5, 15), "log_binomial", "ill", frequency="people").code == "boundary"
    )
    with pytest.raises(ed.InputError, match="modified Poisson"):
        example("heart-disease", family="log_binomial")


def test_british_doctors_on_the_additive_scale():
    model = example("british-doctors-additive")
    assert tuple(1000 * np.array(limits(model.effects.iloc[0]))) == as_printed(
        0.5907, 0.3447, 0.8367
    )
    scales = compare_scales(model)
    assert scales.better is model
    assert (*scales.deviances, *(t.p_value for t in scales.tests)) == as_printed(
        12.13, 7.433, 0.01639, 0.1147
    )


def test_negative_binomial_on_unscaled_columns():
    model = fit(
        input_frame("05"),
        "negative_binomial",
        "cases",
        time="person_years",
        covariates=["year", "income"],
    )
    assert (*coefficient(model), model.statistics.alpha) == pytest.approx(
        (0.726678, 0.213503, 0.329738), abs=1e-6
    )
    assert model.statistics.aic == pytest.approx(273.6146, abs=1e-4)


def test_negative_binomial_says_when_it_is_poisson():
    model = fit(input_frame("05"), "negative_binomial", "visits")
    assert "reduces_to_poisson" in codes(model)
    assert coefficient(model) == pytest.approx((0.275848, 0.143852), abs=1e-6)


def test_severity_read_from_a_file_is_in_its_own_order():
    model = fit(ed.read_table(INPUTS / "06_ordinal_labels.csv"), "ordinal", "severity")
    assert (model.n_used, model.sample.levels) == (60, ("None", "Mild", "Moderate", "Severe"))
    expected = [1.392444, -0.424457, 0.704285, 1.921508]
    assert model.coefficients.estimate.tolist() == pytest.approx(expected, abs=1e-6)
    assert coefficient(model)[1] == pytest.approx(0.491809, abs=1e-6)


def test_an_order_is_asked_for_and_then_obeyed():
    words = {"None": "well", "Mild": "at home", "Moderate": "ward", "Severe": "ICU"}
    rows = input_frame("06").replace({"severity": words}).astype({"severity": "category"})
    assert refusal(rows, "ordinal", "severity").code == "order_needed"
    assert "“ICU”" in str(refusal(rows, "ordinal", "severity", order=["well", "at home", "ward"]))
    backwards = fit(rows, "ordinal", "severity", order=[*words.values()][::-1])
    assert coefficient(backwards)[0] == pytest.approx(-1.392444, abs=1e-6)


@pytest.mark.parametrize(
    "order",
    [
        ["Low", "medium", "HIGH"],
        ["Stage II", "Stage IV", "Stage V"],
        ["<5", "5-9", "10 or more"],
        ["Week 2", "Week 10"],
        ["-2", "-1", "3"],
        [-1.5, 2, 10],
    ],
)
def test_evident_orders(order):
    assert evident_order(pd.Series(order[::-1])) == [f"{level}" for level in order]


@pytest.mark.parametrize(
    "levels", [["Mild", "Severe", "Unknown"], ["3 cups", "1 litre"], ["Ward", "Home", "None"]]
)
def test_the_alphabet_is_no_order(levels):
    assert evident_order(pd.Series(levels)) is None


def test_multinomial_odds_and_probabilities_equal_the_tables():
    rows = input_frame("06")
    model = fit(rows, "multinomial", "severity", reference={"severity": "Mild"}, design="cohort")
    counts = pd.crosstab(rows.exposed, rows.severity)[list(model.sample.levels)]
    odds = counts.div(counts.Mild, axis=0).drop(columns="Mild")
    assert model.effects.estimate.tolist() == pytest.approx((odds.loc[1] / odds.loc[0]).tolist())
    assert model.effects.within.tolist() == [f"{level} rather than Mild" for level in odds]
    shares = counts.div(counts.sum(axis=1), axis=0).to_numpy().ravel()
    assert predicted_probabilities(model).estimate.to_numpy() == pytest.approx(shares)


def test_an_empty_cell_withholds_only_its_own_outcome():
    rows = input_frame("06").query("not (exposed == 0 and severity == 'Severe')")
    model = fit(rows, "multinomial", "severity")
    assert (
        model.effects.estimate.isna().tolist()
        == model.effects.within.str.startswith("Severe").tolist()
    )
    assert "nobody has “Severe” in “0”" in model.notices[0].message


def test_matched_sets_with_an_unscaled_and_a_matching_variable():
    model = fit(
        input_frame("07"), "conditional_logistic", "case", strata="set", covariates=["kcal", "sex"]
    )
    assert coefficient(model) == pytest.approx((0.203310, 0.644616), abs=1e-6)
    assert coefficient(model, "kcal")[0] == pytest.approx(-0.00064373, abs=1e-8)
    assert "constant within each level of “set”" in model.notices[0].message


def test_pairs_give_the_ratio_of_discordant_pairs():
    pairs = [(1, 0)] * 12 + [(0, 1)] * 4 + [(1, 1)] * 5
    rows = pd.DataFrame({"exposed": [*np.ravel(pairs), 0, 1], "ill": [1, 0] * 21 + [0, 0]})
    model = fit(rows.assign(pair=rows.index // 2), "conditional_logistic", "ill", strata="pair")
    assert coefficient(model) == pytest.approx((np.log(3), np.sqrt(1 / 12 + 1 / 4)))
    assert model.notices[-1].message == (
        "Of 22 matched sets, 16 carry information about the exposure. The rest are 1 without a "
        "case or without a control, and 5 in which everybody has the same exposure."
    )


def test_one_large_set_gives_fishers_conditional_odds_ratio():
    from scipy.stats.contingency import odds_ratio

    rows = table(300, 200, 250, 450).assign(set=1)
    model = fit(rows, "conditional_logistic", "ill", strata="set", frequency="people")
    assert model.effects.estimate[0] == pytest.approx(
        odds_ratio([[300, 200], [250, 450]]).statistic
    )
    huge = rows.assign(people=10**9)
    assert (
        refusal(huge, "conditional_logistic", "ill", strata="set", frequency="people").code
        == "sets_too_large"
    )


@pytest.mark.parametrize("visit", ["visit", "day"])
def test_ar1_on_unsorted_rows(visit):
    model = fit(
        input_frame("10"),
        "linear",
        "pain",
        exposure="treated",
        covariates=["visit"],
        cluster="id",
        correlation="ar1",
        visit=visit,
    )
    assert coefficient(model, "treated") == as_printed(-1.2489, 0.3443)


def test_gee_refuses_what_it_cannot_answer():
    rows, fields = (
        input_frame("10"),
        {"exposure": "treated", "correlation": "ar1", "visit": "visit"},
    )
    assert refusal(rows, "linear", "pain", cluster="treated", **fields).code == "few_clusters"
    assert (
        refusal(pd.concat([rows, rows.head(1)]), "linear", "pain", cluster="id", **fields).code
        == "repeated_visits"
    )
    assert "No two rows" in str(
        refusal(rows.assign(id=rows.index), "linear", "pain", cluster="id", **fields)
    )


def test_a_saturated_gee_follows_the_observed_means():
    model = example("wheeze", categorical=["age"], interactions=[("smoking", "age")])
    rows = ed.load_example("wheeze").frame
    observed = (rows.wheeze == "Yes").groupby([rows.age, rows.smoking], observed=True).mean()
    means = means_over_time(model)
    assert means.estimate.tolist() == pytest.approx(observed.tolist())
    assert means.observed.tolist() == pytest.approx(observed.tolist())


def test_a_log_outcome_gives_geometric_means():
    model = fit(COHORT, "linear", "level", log_outcome=True, design="cohort")
    means = np.exp(np.log(COHORT.level).groupby(COHORT.exposed).mean())
    assert ed.standardise(model).outcomes.estimate.tolist() == pytest.approx(means.tolist())
    assert model.effects.estimate[0] == pytest.approx(means[1] / means[0])
    assert why_not_comparable([summarise(model), summarise(fit(COHORT, "linear", "level"))])
    assert "no logarithm" in str(refusal(COHORT, "linear", "entry", log_outcome=True))


def test_periods_are_named_and_nest_the_plain_model():
    spec = ed.ModelSpec(**CASES["periods"]["spec"])
    model, plain = ed.fit(COHORT, spec), ed.fit(COHORT, spec.replace(periods=[]))
    assert model.exposure_effects.within.tolist() == [
        "up to time 2",
        "from time 2 to time 6",
        "after time 6",
    ]
    assert nested_test(summarise(plain), summarise(model)).df == 2
    assert "no events after time 900" in str(
        refusal(COHORT, "cox", "died", time="time", periods=[900])
    )


def test_times_with_no_weibull_shape_are_refused():
    for times in (5.0, 2.0 + COHORT.exposed):
        assert refusal(COHORT.assign(time=times), "weibull", "died", time="time").code == "no_shape"


def test_follow_up_split_in_two_changes_no_weibull_figure():
    first = COHORT.assign(entry=0.0, exact=COHORT.exact / 3, died=0)
    split = pd.concat([first, COHORT.assign(entry=first.exact)])
    whole, parts = (
        fit(COHORT, "weibull", "died", time="exact"),
        fit(split, "weibull", "died", time="exact", entry="entry"),
    )
    assert coefficient(parts) == pytest.approx(coefficient(whole))
    assert parts.statistics.aic == pytest.approx(whole.statistics.aic)
    shapes = [baseline_shape(Residuals(model)).test.statistic for model in (whole, parts)]
    assert shapes[1] == pytest.approx(shapes[0])


@pytest.mark.parametrize("power", [-4, 6])
def test_a_time_ratio_has_no_unit(power):
    rows = COHORT.assign(exact=COHORT.exact * 10.0**power)
    found = fit(rows, "weibull", "died", time="exact", covariates=["age", "group"])
    expected = CASES["weibull"]
    assert coefficient(found) == pytest.approx((expected["estimate"][1], expected["std_error"][1]))


NO_EXPOSED_EVENTS = pd.DataFrame(
    {
        "t": range(1, 17),
        "e": [1, 0, 1, 1, 0, 1, 0, 1, 1, 0, 0, 1, 0, 1, 0, 0],
        "a": list("nynnynynnnynynyn"),
        "x": [5, 3, 8, 1, 7, 6, 2, 9, 4, 4, 6, 3, 8, 2, 5, 1],
    }
)


@pytest.mark.parametrize(("covariates", "limit"), [([], 0.4704815953), (["x"], 0.2682675387)])
def test_a_hazard_ratio_with_no_events_keeps_its_profile_limit(covariates, limit):
    """By uniroot on the log-likelihood of coxph, with the exposure as an offset."""
    spec = ed.ModelSpec(family="cox", outcome="e", time="t", exposure="a", covariates=covariates)
    for reference, ends in (("n", [0, limit]), ("y", [1 / limit, np.inf])):
        row = ed.fit(NO_EXPOSED_EVENTS, spec.replace(reference={"a": reference})).effects.iloc[0]
        assert np.isnan(row.estimate) and [row.conf_low, row.conf_high] == pytest.approx(ends)
    in_pairs = NO_EXPOSED_EVENTS.assign(pair=np.arange(16) // 2)
    assert ed.fit(in_pairs, spec.replace(cluster="pair")).exposure_effects.conf_high.isna().all()
