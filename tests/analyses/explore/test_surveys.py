"""Explore under a survey's design equals R's survey package, linearised or replicated."""

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.explore.pairs import boxes, crossed, straight_line
from tests.models.weighting import SCHOOLS, surveyed
from tests.support import as_in_r, as_printed, limits, reference

R = reference("survey_tables")
NHANES = ed.load_example("cholesterol-survey")
DESIGN = {"weight": "weight", "strata": "stratum", "psu": "psu"}
ROWS = SCHOOLS.assign(
    w=SCHOOLS.pw * (1 + SCHOOLS.api00 % 3),
    stratum=SCHOOLS.dnum % 2,
    good=1 * (SCHOOLS.api00 > 650),
    poor=1 * (SCHOOLS.meals > 50),
    band=SCHOOLS.mobility % 3,
    time=SCHOOLS.mobility + 1,
    entry=(SCHOOLS.mobility + 1) * (SCHOOLS.api00 % 4) / 4,
    end=np.where(SCHOOLS.api00 > 650, "good", np.where(SCHOOLS.meals > 70, "other", "censored")),
)
GOOD = ed.Focus(design="cross_sectional", outcome="good")


def replicated(factors, **design):
    weights = {f"r{place}": ROWS.w * factor for place, factor in enumerate(factors)}
    return surveyed(ROWS.assign(**weights), weight="w", replicates=list(weights), **design)


DESIGNS = {
    "linearised": surveyed(ROWS, weight="w", strata="stratum", psu="dnum", population="fpc"),
    "jackknife": replicated(
        ((ROWS.dnum != d) * 15 / 14 for d in ROWS.dnum.unique()), replication="jackknife"
    ),
    "fay": replicated(
        (0.5 + ROWS.dnum * r % 17 / 16 for r in range(1, 17)), replication="fay", fay=0.3, mse=True
    ),
}
each_design = pytest.mark.parametrize(
    ("data", "expected"), [(data, R[name]) for name, data in DESIGNS.items()], ids=list(DESIGNS)
)


def last_row(*arguments, **options):
    return ed.survey_estimates(*arguments, **options).rows.iloc[-1]


def assert_share(expected, *arguments):
    row, exact = last_row(*arguments), last_row(*arguments, interval="korn_graubard")
    assert limits(row) == as_in_r(expected["logit"])
    assert limits(exact)[1:] == as_in_r(expected["beta"])
    assert (row.design_effect, row.df) == as_in_r([expected["effect"], expected["df"]])
    return row


def figures(test):
    return [test.statistic, test.df, test.denominator_df, test.p_value]


def test_the_prevalence_of_high_cholesterol():
    row = assert_share(R["nhanes"]["everyone"], NHANES, "high_cholesterol")
    assert limits(row) == as_printed(0.1121, 0.1011, 0.1242)
    assert (row.people, row.reliability) == (7_846, "reliable")
    assert row.population == as_in_r(R["nhanes"]["population"])
    assert figures(crossed(NHANES, "race", "high_cholesterol").test) == as_in_r(R["nhanes"]["race"])


def test_a_group_and_a_filter_are_the_same_subpopulation():
    old = ed.Filter(column="age_group", test="is", values=["60 and over"])
    other = ed.Filter(column="race", test="is", values=["Other"])
    filtered = last_row(surveyed(NHANES.frame, [old, other], **DESIGN), "high_cholesterol")
    grouped = last_row(surveyed(NHANES.frame, [old], **DESIGN), "high_cholesterol", "race")
    for row in (filtered, grouped):
        assert limits(row) == as_in_r(R["nhanes"]["small"]["logit"])
        assert (row.people, row.df, row.reliability) == (78, 6, "unreliable")


@each_design
def test_shares_and_means_of_a_group(data, expected):
    assert_share(expected["share"], data, "good", "poor")
    row = last_row(data, "api00", "poor")
    assert limits(row) == as_in_r(expected["mean"])
    assert row.design_effect == as_in_r(expected["mean_effect"])


@each_design
def test_table_one_weighs_its_figures_and_not_its_counts(data, expected):
    table = ed.table_one(data, ["api00", "band"], "poor", ed.Focus(categorical=["band"]))
    scores, bands = table.rows
    poor = scores.summary.iloc[-1]
    assert (poor["mean"], poor.sd) == as_in_r([expected["mean"][0], expected["sd"]])
    assert [poor.q1, poor["median"], poor.q3] == expected["quartiles"]
    assert bands.shares.iloc[-1].tolist() == as_in_r(expected["shares"])
    assert (bands.summary.to_numpy()[1:] == pd.crosstab(ROWS.poor, ROWS.band)).all(axis=None)
    assert table.population.tolist() == as_in_r([ROWS.w.sum(), *ROWS.groupby("poor").w.sum()])
    assert not scores.missing.any()


@each_design
def test_tests(data, expected):
    found = ed.occurrence(data, "band", GOOD)
    assert figures(found.difference_test) == as_in_r(expected["rao_scott"])
    assert found.trend[0].p_value == as_in_r(expected["trend"])
    means, ranks = boxes(data, "api00", ["band"]).tests
    assert (means.p_value, ranks.p_value) == as_in_r([expected["means"], expected["ranks"]])


@each_design
def test_two_by_two_measures_equal_svyglm(data, expected):
    found = ed.occurrence(data, "poor", GOOD)
    table = ed.two_by_two(found)
    assert limits(found.estimates.iloc[-1]) == as_in_r(expected["share"]["logit"])
    assert limits(table.ratio) == as_in_r(expected["ratio"])
    assert limits(table.odds_ratio) == as_in_r(expected["odds"])
    assert limits(table.difference) == as_in_r(expected["difference"])
    assert figures(table.tests[0]) == as_in_r(expected["two_by_two"])
    rates = ed.occurrence(data, "poor", GOOD.replace(design="cohort", time="time"))
    assert limits(rates.estimates.iloc[-1]) == as_in_r(expected["rate"])
    assert limits(ed.two_by_two(rates).ratio) == as_in_r(expected["rate_ratio"])


@each_design
def test_lines_and_correlations(data, expected):
    slope = straight_line(data, "meals", "api00").coefficients.loc["slope"]
    assert limits(slope) == as_in_r(expected["slope"])
    pair = ed.correlations(data, ["api00", "meals"], given=["ell"]).pairs.iloc[0]
    assert limits(pair) == as_in_r(expected["correlation"])
    assert pair.n == len(ROWS)


@pytest.mark.parametrize(
    ("size", "events", "reliability"),
    [
        (29, 9, "unreliable"),
        (40, 20, "unreliable"),
        (60, 30, "reliable"),
        (100, 5, "unreliable"),
        (400, 2, "reliable"),
        (60, 0, "unreliable"),
        (100, 0, "review"),
    ],
)
def test_the_nchs_rules_in_a_simple_random_sample(size, events, reliability):
    rows = pd.DataFrame({"w": 10.0, "group": ["a"] * 9 + ["b"] * size})
    rows["ill"] = [1] * (9 + events) + [0] * (size - events)
    row = last_row(surveyed(rows, weight="w"), "ill", "group")
    assert row.reliability == reliability
    if not events:
        assert limits(row) == as_in_r([0, 0, 1 - 0.025 ** (1 / size)])


def test_a_group_in_one_psu_gets_no_interval():
    for data in (DESIGNS["linearised"], DESIGNS["jackknife"]):
        frame = data.frame.assign(here=ROWS.dnum == ROWS.dnum[0])
        data = ed.Preparation(rows=data.rows).apply(frame)
        for column in ("api00", "good"):
            row = last_row(data, column, "here")
            assert np.isnan(row.conf_low) and row.reliability == "unreliable"


@pytest.mark.parametrize("seed", range(3))
def test_the_scale_of_the_weights_and_rows_without_weight_change_nothing(seed):
    random = np.random.default_rng(seed)
    extra = ROWS.sample(30, random_state=seed).assign(w=0.0, api00=1, good=1)
    rows = pd.concat([ROWS, extra]).sample(frac=1, random_state=seed)
    rows["w"] *= 10 ** random.uniform(-6, 6)
    found = []
    for frame in (ROWS, rows):
        data = surveyed(frame, weight="w", psu="dnum")
        summary = ed.table_one(data, ["api00"], "band").rows[0].summary
        pair = ed.correlations(data, ["api00", "ell"]).pairs.iloc[0]
        ratio = ed.two_by_two(ed.occurrence(data, "poor", GOOD)).ratio
        found.append([*summary.to_numpy().ravel(), *limits(pair), *limits(ratio)])
    assert found[1] == as_in_r(found[0])


@each_design
def test_survival_curves_and_cumulative_incidence(data, expected):
    focus, expected = ed.Focus(outcome="good", time="time"), expected["curves"]
    for name, entry in (("survival", None), ("late_entry", "entry")):
        curve = ed.kaplan_meier(data, focus.replace(entry=entry), "band").curves["1"]
        assert limits(curve[curve.time <= 16].iloc[-1]) == as_in_r(expected[name])
    found = ed.kaplan_meier(data, focus, "band", horizon=16)
    assert found.curves["1"].events.sum() == ROWS.good[ROWS.band == 1].sum()
    assert limits(found.restricted_means.loc["1"]) == as_in_r(expected["restricted_mean"])
    assert found.test.p_value == as_in_r(expected["log_rank"])
    focus = focus.replace(outcome="end", event="good", competing=["other"])
    risks = ed.cumulative_incidence(data, focus, "band", times=[16])
    assert limits(risks.iloc[1]) == as_in_r(expected["incidence"])


def test_what_cannot_honour_the_design_refuses():
    data = DESIGNS["linearised"]
    attempts = [
        lambda: ed.attack_rates(data, ["poor"], GOOD),
        lambda: ed.log_linear(data, ["poor", "good"]),
        lambda: ed.epidemic_curve(data, "mobility"),
        lambda: ed.parametric_curves(data, ed.Focus(outcome="good", time="time")),
    ]
    for attempt in attempts:
        with pytest.raises(ed.InputError, match="survey's design"):
            attempt()
    with pytest.raises(ed.InputError, match="no degrees of freedom"):
        ed.table_one(surveyed(ROWS, weight="w", strata="dnum", psu="pw", lonely="adjust"), ["ell"])


@pytest.mark.validation
def test_intervals_for_a_subpopulation_cover_the_truth():
    random, psu, covered = np.random.default_rng(0), np.arange(1_600) // 40, []
    for _ in range(1_000):
        level = random.normal(0, 0.3, 40)[psu] + random.normal(size=len(psu))
        rows = pd.DataFrame({"psu": psu, "stratum": psu // 2, "level": level, "high": level > 0})
        # Those who are high are twice as likely to be sampled.
        rows = rows.assign(weight=2 - rows.high, group=random.integers(0, 2, len(psu)))
        data = surveyed(rows[random.random(len(psu)) < 1 / rows.weight], **DESIGN)
        found = (last_row(data, "level", "group"), 0), (last_row(data, "high", "group"), 0.5)
        covered.append([row.conf_low < truth < row.conf_high for row, truth in found])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.02)
