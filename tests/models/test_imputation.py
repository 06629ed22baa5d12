"""Multiple imputation: Rubin's rules equal mice's, and the imputations agree with its own."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import epidash as ed
from epidash.core.estimates import Estimates
from epidash.core.pooling import pool
from epidash.models.families.registry import FAMILIES
from epidash.models.imputation.pooled import each_imputation
from epidash.project.examples import example_named
from tests.models.cases import COHORT
from tests.models.test_contract import SPECS
from tests.models.weighting import R, surveyed
from tests.support import as_in_r, as_printed, codes, limits

LIVER, QUESTION = ed.load_example("liver-disease"), example_named("liver-disease").question
FEW = ed.Imputation(m=5, iterations=3)
LINEAR = ed.ModelSpec(
    family="linear",
    design="cohort",
    outcome="y",
    exposure="a",
    covariates=["x"],
    imputation=ed.Imputation(),
)


def study(rows, seed=0, mean=lambda a, x: a + x):
    """x is missing more often where the outcome is high."""
    random = np.random.default_rng(seed)
    x = random.normal(size=rows)
    a = (random.random(rows) < special.expit(x)).astype(int)
    y = mean(a, x) + random.normal(size=rows)
    is_missing = random.random(rows) < special.expit((y - y.mean()) / y.std() - 1)
    return pd.DataFrame({"a": a, "x": np.where(is_missing, np.nan, x), "y": y})


def test_pooling_equals_mice_and_mitml():
    given = R["pooling"]
    parts = zip(np.array(given["values"]), np.array(given["covariances"]), strict=True)
    found = pool(
        [Estimates(values, covariance, given["complete_df"]) for values, covariance in parts]
    )
    assert found.table(0.95).std_error.tolist() == as_in_r(given["se"])
    assert found.degrees_of_freedom.tolist() == as_in_r(given["df"])
    assert found.missing_information.tolist() == as_in_r(given["fmi"])
    test = found.wald_test()
    assert [test.statistic, test.denominator_df, test.p_value] == as_in_r(given["d1"])


def test_identical_imputations_equal_one_fit():
    one = Estimates(np.array([0.3, 1.0]), np.array([[0.04, 0.01], [0.01, 0.09]]))
    assert pool([one] * 5).table(0.95).to_numpy() == pytest.approx(one.table(0.95).to_numpy())
    complete = study(100).dropna()
    assert ed.fit(complete, LINEAR).effects.equals(
        ed.fit(complete, LINEAR.replace(imputation=None)).effects
    )


def test_the_liver_example_agrees_with_mice_within_monte_carlo_error():
    model, expected = ed.fit(LIVER, QUESTION.replace(imputation=ed.Imputation(m=30))), R["imputed"]
    found = model.coefficients.head(2)
    assert (model.n_used, model.inference.df, model.statistics.aic) == (418, 152, None)
    assert (
        abs(found.estimate - expected["b"]) < 3 * np.sqrt(np.array(expected["between"]) / 30)
    ).all()
    assert found.std_error.tolist() == pytest.approx(expected["se"], rel=0.1)
    complete = ed.fit(LIVER, QUESTION.replace(imputation=None)).coefficients.iloc[0]
    assert (complete.estimate, complete.std_error) == as_printed(0.3556, 0.1375)


def test_the_seed_repeats_and_the_default_follows_the_share_missing():
    frame = study(400)
    first, again, other = (
        ed.fit(frame, LINEAR.replace(imputation={"seed": seed})) for seed in (1, 1, 2)
    )
    assert first.effects.equals(again.effects) and not first.effects.equals(other.effects)
    assert first.pooling.imputed.count == np.ceil(100 * frame.x.isna().mean()) > 20


@pytest.mark.parametrize(
    ("mean", "changes", "term", "truth"),
    [
        (lambda a, x: a + x, {}, "x", 1),
        (lambda a, x: a + x + a * x, {"interactions": [("a", "x")]}, "a × x", 1),
        (lambda a, x: a + x**2, {"shapes": {"x": "quadratic"}}, "²", 1),
    ],
)
def test_the_outcome_interactions_and_curves_survive_imputation(mean, changes, term, truth):
    found = ed.fit(study(10_000, mean=mean), LINEAR.replace(imputation=FEW, **changes)).coefficients
    assert found.estimate[found.term.str.endswith(term)].iloc[0] == pytest.approx(truth, abs=0.08)


def test_an_interaction_that_the_question_lacks_can_still_be_found():
    model = ed.fit(study(10_000, mean=lambda a, x: a + x + a * x), LINEAR.replace(imputation=FEW))
    found = ed.assess_interaction(model, "x")
    low, high = np.nanquantile(model.sample.predictors["x"], (0.25, 0.75))
    assert found.additive.contrasts.estimate[0] / (high - low) == pytest.approx(1, abs=0.08)
    assert found.test.method == "Pooled Wald F"


def test_standardised_risks_are_pooled_as_log_odds():
    frame = study(500)
    model = ed.fit(frame.assign(y=frame.y > 1), LINEAR.replace(family="logistic", imputation=FEW))
    parts = [ed.standardise(each).outcomes.iloc[1] for each in each_imputation(model)]
    logits = special.logit([limits(part) for part in parts])
    errors = (logits[:, 2] - logits[:, 0]) / special.ndtri(0.975)
    by_hand = pool(
        [Estimates.of(v, e**2, 497, "logit") for v, e in zip(logits[:, 0], errors, strict=True)]
    )
    assert limits(ed.standardise(model).outcomes.iloc[1]) == as_in_r(by_hand.intervals(0.95)[0][:3])


@pytest.mark.parametrize("name", [n for n, f in FAMILIES.items() if f.supports("imputation")])
def test_every_family_pools_its_analyses_on_the_same_imputations(name):
    frame = COHORT.assign(
        age=COHORT.age.where(COHORT.index % 7 > 0), group=COHORT.group.where(COHORT.index % 9 > 0)
    )
    spec = SPECS[name].replace(design="cohort")
    model, whole = ed.fit(frame, spec.replace(imputation=FEW)), ed.fit(COHORT, spec)
    assert model.n_used == whole.n_used and "imputed" in codes(model)
    gaps = (
        model.coefficients.estimate - whole.coefficients.estimate
    ) / whole.coefficients.std_error
    assert gaps.abs().max() < 1.5
    confounding = ed.assess_confounding(model).effects
    assert confounding.adjusted.tolist() == as_in_r(model.exposure_effects.estimate.tolist())
    assert ed.assess_interaction(model, "group").test.method == "Pooled Wald F"
    assert ed.diagnose(model).checks


def test_it_works_with_a_survey_design_and_with_propensity_weights():
    survey, question = (
        ed.load_example("cholesterol-survey"),
        example_named("cholesterol-survey").question,
    )
    model = ed.fit(survey, question.replace(imputation=FEW))
    assert (model.n_used, model.inference.df) == (8_591, 16)
    assert model.exposure_effects.estimate[0] == pytest.approx(1.237, abs=0.05)
    weighted = ed.fit(
        surveyed(study(4_000).assign(w=2.0), weight="w"),
        LINEAR.replace(imputation=FEW, propensity="ate"),
    )
    assert weighted.effects.conf_low[0] < 1 < weighted.effects.conf_high[0]


def test_a_shift_of_the_imputed_outcomes_moves_the_difference_by_their_share():
    frame = study(600).dropna().reset_index(drop=True)
    frame["y"] = frame.y.where(frame.index % 3 > 0)
    model = ed.fit(frame, LINEAR.replace(covariates=(), imputation=FEW))
    found = ed.tipping_point(model, "y").shifts.set_index("shift").estimate
    assert found[0] == as_in_r(model.effects.estimate[0])
    step, share = found.index[5], frame.y[frame.a == 1].isna().mean()
    assert found[step] - found[0] == as_in_r(step * share)


def test_the_tipping_point_is_where_the_interval_reaches_no_effect():
    frame = study(600, mean=lambda a, x: 0.8 * a).assign(x=0, y=lambda rows: (rows.y > 0) * 1.0)
    frame["y"] = frame.y.where(frame.index % 3 > 0)
    found = ed.tipping_point(
        ed.fit(frame, LINEAR.replace(family="logistic", covariates=(), imputation=FEW)), "y"
    )
    table = found.shifts
    assert (found.level, found.other) == ("the event", "no event")
    assert ((table.conf_low > 1) == (table["shift"] > found.tipping_shift))[
        table["shift"] > -1
    ].all()


@pytest.mark.parametrize(
    ("changes", "spec", "cause"),
    [
        ({"x": np.nan}, {}, "known for none of the rows"),
        ({"x": lambda d: d.x.where(d.index < 10)}, {}, "known for too few"),
        ({"x": lambda d: d.x.where(d.a == 1)}, {}, "missing for everyone whose “a” is “0”"),
        ({"n": 2}, {"frequency": "n"}, "cannot also have the count of people"),
    ],
)
def test_what_cannot_be_imputed_is_refused_with_its_cause(changes, spec, cause):
    with pytest.raises(ed.InputError, match=cause):
        ed.fit(study(200).assign(**changes), LINEAR.replace(**spec))


def test_only_the_imputed_cells_are_kept():
    frame = study(1_000)
    imputed = ed.fit(frame, LINEAR).pooling.imputed
    assert {name: rows.shape for name, rows in imputed.donors.items()} == {
        "x": (imputed.count, frame.x.isna().sum())
    }
    seen = frame.x.notna()
    assert (imputed.sample(3).predictors["x"][seen] == frame.x[seen]).all()


def whole_and_split(rows=300):
    """A cohort, and the same people with their follow-up cut into one to six spells."""
    frame = study(rows).assign(id=range(rows), start=0.0)
    random = np.random.default_rng(2)
    frame["stop"] = random.exponential(np.exp(-frame.y / 3))
    frame["died"] = (random.random(rows) < 0.7).astype(int)
    frame["g"] = pd.Series(random.choice(["p", "q"], rows)).mask(random.random(rows) < 0.2)
    parts = random.integers(1, 7, rows)
    split = frame.loc[frame.index.repeat(parts)].reset_index(drop=True)
    place, parts = split.groupby("id").cumcount(), parts[split.id]
    split["start"], split["stop"] = split.stop * (place / parts), split.stop * ((place + 1) / parts)
    split["died"] *= place + 1 == parts
    return frame, split


SPELLS = ed.Preparation(rows=ed.VisitRows(id="id", start="start", stop="stop"))
COX = LINEAR.replace(family="cox", outcome="died", time="stop", covariates=["x", "g"])


@pytest.mark.parametrize("is_described", [True, False])
def test_cutting_follow_up_into_spells_changes_no_imputation(is_described):
    whole, split = whole_and_split()
    spec = COX.replace(entry="start", cluster="id", imputation=FEW)
    expected = ed.fit(whole, spec)
    found = ed.fit(SPELLS.apply(split) if is_described else split, spec)
    assert found.coefficients.estimate.tolist() == as_in_r(expected.coefficients.estimate.tolist())
    assert found.coefficients.std_error.tolist() == as_in_r(
        expected.coefficients.std_error.tolist()
    )
    shifts = (ed.tipping_point(model, "g").shifts.to_numpy() for model in (found, expected))
    assert np.allclose(*shifts)


def test_what_changes_within_a_person_is_not_imputed():
    split = whole_and_split()[1]
    with pytest.raises(ed.InputError, match="“x” differs between a person's spells"):
        ed.fit(SPELLS.apply(split.assign(x=split.x + split.start)), COX)
    with pytest.raises(ed.InputError, match="one visit of a person"):
        ed.fit(split, LINEAR.replace(cluster="id"))


def test_what_a_cluster_shares_is_not_imputed_for_each_person():
    frame = study(300).assign(school=np.arange(300) // 10)
    assert ed.fit(frame, LINEAR.replace(cluster="school")).pooling
    frame["x"] = frame.x.to_numpy()[frame.school]
    with pytest.raises(ed.InputError, match="“x” is the same for everyone who shares"):
        ed.fit(frame, LINEAR.replace(cluster="school"))


def test_a_question_for_adults_is_not_imputed_for_children():
    frame = study(400).assign(age=np.arange(400) % 80)
    with pytest.raises(ed.InputError, match="recorded only where “age” is 30 to 79"):
        ed.fit(frame.assign(x=frame.y.where(frame.age >= 30) ** 2), LINEAR)
    assert ed.fit(frame, LINEAR).pooling
