import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import epidash as ed
from epidash.analyses.selection.candidates import Candidates, Move
from epidash.analyses.selection.findings import StepwiseAnswer
from epidash.analyses.selection.moves import MoveEvaluator
from epidash.analyses.selection.purposeful import Purposeful, select_purposefully
from epidash.analyses.selection.stepwise import Strategy, select_terms
from epidash.analyses.selection.validation import (
    Recipe,
    Resampling,
    _draw,
    _folds,
    bootstrap,
    validate,
)
from epidash.models.postestimation.prediction import predict
from epidash.present.workbench import Workbench
from epidash.project.examples import example_named
from tests.support import as_in_r, as_printed, input_frame, limits, reference

R = reference("building")
ROWS = input_frame("cohort").assign(grade=lambda rows: rows.visits.clip(upper=2))
BIRTHS = ed.load_example("birth-weight")
OTHERS = ["age", "mother_weight", "race", "premature", "hypertension", "irritability", "visits"]
EXPLAIN = example_named("birth-weight").question.replace(covariates=OTHERS)
PREDICT = EXPLAIN.replace(exposure=None, covariates=["smoker", *OTHERS])
OUTCOMES = {
    "linear": {"outcome": "level"},
    "logistic": {"outcome": "ill"},
    "poisson": {"outcome": "visits", "time": "years"},
    "cox": {"outcome": "died", "time": "exact"},
    "weibull": {"outcome": "died", "time": "exact"},
}


def cohort_model(family, rows=ROWS, covariates=("exposed", "age", "group", "dose"), **fields):
    fields = {"design": "cohort", **OUTCOMES.get(family, {"outcome": "grade"}), **fields}
    return ed.fit(rows, ed.ModelSpec(family=family, covariates=covariates, **fields))


@pytest.mark.parametrize(
    ("name", "strategy", "changes"),
    [
        ("backward", {}, {}),
        ("forward", {"direction": "forward"}, {}),
        ("stepwise", {"direction": "stepwise"}, {}),
        ("bic", {"criterion": "bic"}, {}),
        ("linear", {}, {"family": "linear", "outcome": "birth_weight", "event": None}),
    ],
)
def test_selection_ends_where_step_does(name, strategy, changes):
    spec = select_terms(ed.fit(BIRTHS, PREDICT.replace(**changes)), Strategy(**strategy)).spec
    assert sorted(spec.covariates) == R["steps"][name]["terms"]
    assert ed.fit(BIRTHS, spec).statistics.aic == as_in_r(R["steps"][name]["aic"])


def test_cox_selection_can_start_from_nothing():
    full = cohort_model(
        "cox", time="time", covariates=["exposed", "age", "group", "dose", "weight"]
    )
    spec = select_terms(full, Strategy(direction="forward")).spec
    assert sorted(spec.covariates) == R["steps"]["cox"]["terms"]


@pytest.mark.parametrize("errors", ["model", "robust"])
def test_a_planted_curve_and_interaction_are_found_with_their_parents(errors):
    bent = ROWS.assign(level=ROWS.level + (ROWS.age - 50) ** 2 / 100 + 3 * ROWS.exposed * ROWS.dose)
    strategy = Strategy(
        direction="stepwise",
        criterion="p",
        entry=0.001,
        removal=0.002,
        curves=True,
        interactions=True,
    )
    spec = select_terms(cohort_model("linear", bent, errors=errors), strategy).spec
    assert (spec.shapes, spec.interactions) == ({"age": "spline"}, (("exposed", "dose"),))
    assert {"exposed", "dose", "age"} <= set(spec.covariates)


def sparse_cohort(seed):
    rows = ROWS.sample(60 + seed % 300, random_state=seed)
    return rows.assign(rare=(rows.age.rank() > len(rows) - 1 - seed % 7) * 1)


@given(st.integers(0, 10**6), st.sampled_from([*OUTCOMES, "negative_binomial"]), st.booleans())
def test_each_step_is_the_best_of_fresh_fits(seed, family, is_counted):
    rows, columns = sparse_cohort(seed), ["exposed", "age", "group", "dose", "rare", "weight"]
    fields = {"outcome": "spells"} if family == "negative_binomial" else {}
    full = cohort_model(family, rows, columns, frequency="people" if is_counted else None, **fields)
    spec, aic = full.spec.replace(errors="model"), {}
    for step in [*select_terms(ed.fit(rows, spec)).steps, None]:
        options = [spec, *(Move("remove", (c,)).applied_to(spec) for c in spec.covariates)]
        aic = {each: ed.fit(rows, each).statistics.aic for each in options if each.covariates}
        spec = step.move.applied_to(spec) if step else spec
        if spec.covariates:
            assert aic[spec] == pytest.approx(min(aic.values()), abs=1e-6)


@given(st.integers(0, 10**6), st.sampled_from(["logistic", "poisson"]), st.booleans())
def test_no_fit_beats_its_best_case(seed, family, is_counted):
    columns, counted = ["exposed", "age", "group", "dose", "rare"], {"frequency": "people"}
    fields = {"errors": "model", **(counted if is_counted else {})}
    candidates = Candidates.of(cohort_model(family, sparse_cohort(seed), columns, **fields))
    bounded = 0
    for kept in (columns, columns[:2]):
        evaluator = MoveEvaluator(candidates, candidates.fit(candidates.start.adjusted_for(kept)))
        for move in (Move("remove" if c in kept else "add", (c,)) for c in columns):
            if best_case := evaluator.best_case(move):
                bounded += 1
                assert evaluator.maximum(move).log_likelihood <= best_case.log_likelihood
    assert bounded


@pytest.mark.parametrize("criterion", ["aic", "bic", "p"])
@pytest.mark.parametrize("family", OUTCOMES)
def test_ranking_the_moves_changes_no_step(family, criterion, monkeypatch):
    columns = ["exposed", "age", "group", "dose", "rare"]
    models = [cohort_model(family, sparse_cohort(seed), columns) for seed in (3, 50, 200)]
    ways = [
        Strategy(direction=d, criterion=criterion, curves=True) for d in ("backward", "stepwise")
    ]

    def paths():
        return [[step.move for step in select_terms(m, way).steps] for m in models for way in ways]

    ranked = paths()
    monkeypatch.setattr(MoveEvaluator, "best_case", lambda *_: None)
    assert ranked == paths()


def test_rows_stay_fixed_when_a_gappy_candidate_leaves():
    gappy = ROWS.assign(weight=ROWS.weight.where(ROWS.index >= 50))
    spec = select_terms(
        cohort_model("logistic", gappy, ["exposed", "weight"]), Strategy(criterion="bic")
    ).spec
    assert "weight" not in spec.covariates
    assert ed.fit(gappy, spec).n_used == 350


def test_aic_is_refused_with_robust_errors():
    with pytest.raises(ed.InputError, match="Select by p-value"):
        validate(cohort_model("logistic", errors="robust"), Strategy())


def test_purposeful_selection_of_birth_weight():
    found = select_purposefully(ed.fit(BIRTHS, EXPLAIN))
    assert limits(ed.fit(BIRTHS, found.spec).effects.iloc[0]) == as_printed(2.402, 1.095, 5.267)
    assert [d.p_value for d in found.log if d.stage == "screen"] == as_in_r(R["screen"][1:])
    left = {
        d.column: d.p_value
        for d in found.log
        if d.verdict == "out" and d.stage in ("remove", "retry")
    }
    assert list(left) == ["age", "irritability", "visits"]
    assert tuple(left.values()) == as_printed(0.3130, 0.1048, 0.4263)


def test_a_confounder_or_a_locked_variable_stays_whatever_its_p_value():
    found = select_purposefully(ed.fit(BIRTHS, EXPLAIN), Purposeful(locked=["visits"], stay=1e-9))
    assert {"race", "visits"} <= set(found.spec.covariates)
    assert [d.verdict for d in found.log if d.column == "race"][:2] == ["in", "confounds"]


@pytest.mark.parametrize("errors", ["model", "robust"])
def test_a_u_shaped_confounder_is_kept_as_a_curve(errors):
    random = np.random.default_rng(4)
    weight = random.uniform(-2, 2, 1000)
    exposed = random.random(1000) < 0.15 + 0.18 * weight**2
    rows = pd.DataFrame({"weight": weight, "exposed": exposed.astype(int)})
    rows = rows.assign(level=weight**2 + random.normal(size=1000))
    # Mirrored, so that the straight line's slope is exactly zero.
    rows = pd.concat([rows, rows.assign(weight=-weight)], ignore_index=True)
    full = cohort_model("linear", rows, ["weight"], exposure="exposed", errors=errors)
    assert full.effects.conf_low.iloc[0] > 0.5

    found = select_purposefully(full)
    assert [(d.stage, d.verdict) for d in found.log[:3]] == [
        ("screen", "out"),
        ("retry", "out"),
        ("curve", "in"),
    ]
    assert (found.spec.covariates, found.spec.shapes) == (("weight",), {"weight": "spline"})


def test_an_interaction_enters_only_when_accepted():
    rows = ROWS.assign(level=ROWS.level + 3 * ROWS.exposed * ROWS.dose)
    full = cohort_model("linear", rows, ["age", "dose"], exposure="exposed")
    found = select_purposefully(full)
    assert (found.suggested_modifiers, found.spec.interactions) == (["dose"], ())
    assert select_purposefully(full, Purposeful(accepted=["dose"])).spec.interactions == (
        ("exposed", "dose"),
    )


@pytest.mark.parametrize("family", R["validation"])
def test_the_bootstrap_equals_r_on_the_same_resamples(family):
    draws = [np.array(list(draw), float) for draw in R["draws"]]
    found = bootstrap(
        Recipe.of(cohort_model(family), Strategy(direction="none"), 3), draws
    ).measures
    assert dict(zip(found.measure, found.corrected, strict=True)) == as_in_r(
        R["validation"][family]
    )


def test_birth_weight_is_overfitted():
    found = validate(ed.fit(BIRTHS, PREDICT)).measures.set_index("measure")
    assert (found.apparent["auc"],) == as_printed(0.7600)
    # Three Monte Carlo errors of the difference between two runs of 200.
    assert found.corrected["auc"] == pytest.approx(0.7053, abs=0.012)
    assert found.corrected["slope"] == pytest.approx(0.7396, abs=0.042)


@pytest.mark.parametrize("method", ["bootstrap", "k_fold"])
def test_selecting_from_noise_is_seen_through(method):
    random = np.random.default_rng(2)
    noise = (
        pd.DataFrame(random.normal(size=(120, 20)))
        .add_prefix("x")
        .assign(level=random.normal(size=120))
    )
    full = cohort_model("linear", noise, list(noise)[:-1])
    found = validate(
        full, Strategy(direction="forward"), Resampling(method=method, resamples=20)
    ).measures
    assert found.corrected[0] < 0.02 < found.apparent[0]


@given(st.integers(0, 2**31), st.sampled_from([{}, {"frequency": "people"}, {"cluster": "clinic"}]))
def test_resamples_keep_everyone_and_keep_clusters_whole(seed, fields):
    model, random = cohort_model("logistic", **fields), np.random.default_rng(seed)
    folds, draw = _folds(model, 5, random), _draw(model, random)
    assert folds.sum(axis=0).tolist() == model.sample.count.tolist()
    if "cluster" in fields:
        assert (
            pd.DataFrame(np.vstack([folds, draw]).T)
            .groupby(ROWS.clinic)
            .nunique()
            .eq(1)
            .all(axis=None)
        )
    else:
        assert draw.sum() == model.n_used


NEW = pd.DataFrame({"exposed": [1, 0], "age": [35, 70], "group": ["b", "c"], "region": [2, 5]})


@pytest.mark.parametrize("family", R["predictions"])
def test_predictions_equal_r(family):
    fields = {"time": "time", "strata": "region"} if family == "cox" else {}
    found = predict(cohort_model(family, covariates=["exposed", "age", "group"], **fields), NEW, 3)
    expected = np.array(R["predictions"][family])
    assert found.select_dtypes("number").iloc[:, : expected.shape[1]].to_numpy() == as_in_r(
        expected
    )
    assert not found.caution.any()


def test_extrapolation_is_flagged_and_unknown_values_get_no_prediction():
    rows = ROWS.assign(dose=ROWS.age + ROWS.dose)
    people = pd.DataFrame(
        {"exposed": 1, "age": [120, 25, None, 50], "dose": [121, 75, 50, 51], "group": [*"aaaz"]}
    )
    found = predict(cohort_model("logistic", rows), people)
    assert found.estimate.isna().tolist() == [False, False, True, True]
    for caution, words in zip(
        found.caution,
        ["outside the range", "together", "age is missing", "group is missing or unknown"],
        strict=True,
    ):
        assert words in caution


def test_an_unknown_value_costs_only_that_person_s_probabilities():
    model = cohort_model("multinomial", covariates=["age", "group"])
    found = predict(model, NEW.assign(group=["z", "a"]))
    assert found.estimate.groupby(level=0).sum().tolist() == pytest.approx([0, 1])
    assert found.loc[0].caution.str.contains("unknown").all() and found.level.notna().all()


def test_the_brier_score_uses_each_stratum_s_own_baseline():
    """Everybody is followed to the end, so it is the plain mean of the squared errors."""
    rows = ROWS.assign(died=1)
    model = cohort_model("cox", rows, strata="region")
    found = validate(model, resampling=Resampling(method="k_fold"), horizon=2).measures
    errors = (rows.exact <= 2) - predict(model, rows, 2).estimate
    assert found.set_index("measure").apparent["brier"] == pytest.approx((errors**2).mean())


def test_a_case_control_study_predicts_no_risk():
    with pytest.raises(ed.InputError, match="case-control"):
        predict(cohort_model("logistic", design="case_control"), NEW)


@pytest.mark.parametrize("method", ["bootstrap", "k_fold"])
@pytest.mark.parametrize("family", OUTCOMES)
def test_every_kind_of_model_validates_as_it_stands(family, method):
    plan = Resampling(method=method, resamples=20, folds=3)
    measures = validate(cohort_model(family), resampling=plan).measures.set_index("measure")
    assert measures.apparent["slope"] == pytest.approx(1, abs=0.1)
    assert 0.5 < measures.corrected["slope"] < 1.1


def test_cross_validation_of_counted_rows_sees_through_noise():
    random = np.random.default_rng(2)
    rows = pd.DataFrame({"ward": [f"w{n}" for n in range(30)], "ill": random.binomial(60, 0.5, 30)})
    spec = ed.ModelSpec(family="logistic", outcome="ill", trials="all", covariates=["ward"])
    found = validate(ed.fit(rows.assign(all=60), spec), resampling=Resampling(method="k_fold"))
    assert found.measures.apparent[0] > 0.56 and found.measures.corrected[0] < 0.53


def test_a_cluster_drawn_twice_is_two_clusters():
    model = cohort_model("logistic", cluster="clinic")
    twice = Candidates.of(model).resampled(2 * model.sample.count).fit(model.spec)
    copied = pd.concat([ROWS, ROWS.assign(clinic=ROWS.clinic.astype(str) + "b")]).astype(
        {"clinic": str}
    )
    expected = cohort_model("logistic", copied, cluster="clinic").coefficients.std_error
    assert twice.coefficients.std_error.tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize("direction", ["forward", "backward", "stepwise"])
@pytest.mark.parametrize("criterion", ["aic", "p"])
@pytest.mark.parametrize("speeding", [1, 5])
def test_an_interaction_with_cox_strata_is_judged_like_any_other(direction, criterion, speeding):
    # Two strata with the same people have exactly the same hazard ratio, until one is sped up.
    faster = ROWS.exact / np.where(ROWS.exposed == ROWS.exposed[0], speeding, 1)
    rows = pd.concat([ROWS.assign(site="A"), ROWS.assign(site="B", exact=faster)])
    pair = ("exposed", "site")
    full = cohort_model(
        "cox", rows, ["site"], exposure="exposed", strata="site", interactions=[pair]
    )
    chosen = select_terms(full, Strategy(direction=direction, criterion=criterion)).spec
    expected = (("site",), (pair,)) if speeding > 1 else ((), ())
    assert (chosen.covariates, chosen.interactions) == expected


def test_a_strong_predictor_that_one_rare_level_keeps_out_is_named():
    counts = pd.DataFrame(
        {"diet": list("aabbc"), "ill": [1, 0, 1, 0, 0], "people": [10, 90, 50, 50, 2]}
    )
    spec = ed.ModelSpec(family="logistic", outcome="ill", covariates=["diet"], frequency="people")
    topic = StepwiseAnswer(spec=spec, strategy=Strategy(direction="forward"))
    notice = topic.answer(Workbench(ed.Dataset(counts))).notices[0]
    assert notice.message.startswith("“diet” would improve the model, but could not be added")


def test_validation_refits_a_gee_with_its_working_correlation():
    model = cohort_model("linear", cluster="clinic", correlation="exchangeable")
    recipe, kept = Recipe.of(model, Strategy(direction="none")), ROWS.clinic % 2 == 0
    found = recipe.predictions(recipe.candidates.resampled(kept.to_numpy(float)))
    assert found.linear == pytest.approx(predict(ed.fit(ROWS[kept], model.spec), ROWS).estimate)
