"""A paper's tables against R, and under a survey's design, imputation and propensity weights."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import epidash as ed
from epidash.analyses.effect.findings.answer import Answer
from epidash.analyses.paper.findings.attributable import AttributableCases
from epidash.analyses.paper.findings.many import ManyAssociations
from epidash.analyses.paper.findings.models import ModelsTable
from epidash.analyses.paper.findings.sensitivity import SensitivityAnalyses
from epidash.analyses.paper.findings.subgroups import SubgroupPlot
from epidash.core.progress import watched
from epidash.datasets.dataset import as_dataset
from epidash.present.workbench import Workbench
from tests.analyses.paper.rotterdam import SPEC, bench, figures
from tests.models.test_special_designs import NO_EXPOSED_EVENTS
from tests.support import as_in_r, codes, limits, reference

R = reference("paper")
SIZE = SPEC.replace(exposure="size")


def in_r(rows):
    return as_in_r(np.array(rows))


def bench_of(frame):
    return Workbench(as_dataset(frame))


def with_gaps():
    frame = bench().data.frame.iloc[::4].reset_index(drop=True)
    return frame.assign(nodes=frame.nodes.mask(frame.index % 7 == 0))


def test_table_two_equals_r():
    (table,) = ModelsTable(spec=SIZE, adjustments=[["age"]]).answer(bench()).tables
    labels = [label.strip() for label in table.columns[0].text]
    assert labels == ["size", "<=20", "20-50", ">50", "p for trend"]
    counts = table.raw()[["People", "Events", "Person-time"]].to_numpy()[1:4]
    assert counts.tolist() == R["counts"]
    for place, name in enumerate(["Crude HR", "Model 1 HR", "Model 2 HR"]):
        assert figures(table, name, [2, 3]) == in_r(R["models"][place])
        assert np.log(figures(table, name, 4)[3]) == as_in_r(np.log(R["trend"][place]))
    assert table.rows()[1][-3:] == ("reference",) * 3
    assert "Model 1: adjusted for age. Model 2: adjusted for age, nodes and grade." in table.note
    assert "All use the same 2,982 people." in table.note


def test_every_term_is_crude_alone_and_blank_where_it_is_not_in_the_model():
    (table,) = (
        ModelsTable(spec=SPEC, adjustments=[["nodes"]], every_term=True).answer(bench()).tables
    )
    row = table.columns[0].text.index("age, per 1 unit")
    assert figures(table, "Crude HR", [row]) == in_r(R["age_alone"])
    assert table.rows()[row][-2] == ""


def test_models_share_their_rows_or_say_that_they_do_not():
    frame = with_gaps()
    shared, own = (
        ModelsTable(spec=SPEC, same_rows=same).answer(bench_of(frame)) for same in (True, False)
    )
    for finding, rows in ((shared, frame.dropna()), (own, frame)):
        crude = ed.fit(rows, SPEC.adjusted_for([])).effects.iloc[0]
        assert figures(finding.tables[0], "Crude HR", 2)[:3] == in_r(limits(crude))
    assert "different_rows" in codes(own) - codes(shared)
    assert f"not adjusted ({len(frame)} people)" in own.tables[0].note


def test_a_survey_has_weighted_estimates_and_unweighted_counts():
    frame = bench().data.frame.query("death == 1 or pid % 4 == 0")
    frame = frame.assign(weight=4 - 3 * frame.death, stratum=frame.death)
    data = ed.Preparation(rows=ed.SurveyRows(weight="weight", strata="stratum")).apply(frame)
    (table,) = ModelsTable(spec=SIZE).answer(Workbench(data)).tables
    assert figures(table, "Crude HR", [2, 3]) == in_r(R["survey"][0])
    assert figures(table, "Adjusted HR", [2, 3]) == in_r(R["survey"][1])
    assert table.raw().People.sum() == 1_706 and "unweighted" in table.note
    (table,) = SubgroupPlot(spec=SPEC, columns=["grade"]).answer(Workbench(data)).tables
    assert figures(table, "HR", [2, 3]) == in_r(R["survey_subgroups"])


def test_competing_events_stay_in_every_model():
    frame = bench().data.frame.iloc[::4].assign(end=lambda d: d.death * (1 + d.chemo))
    spec = SPEC.replace(family="fine_gray", outcome="end", event="1", competing=["2"])
    (table,) = ModelsTable(spec=spec).answer(bench_of(frame)).tables
    crude = ed.fit(frame, spec.adjusted_for([])).effects.iloc[0]
    assert figures(table, "Crude SHR", 2)[:3] == in_r(limits(crude))
    assert "competing event (“2”) stay in the risk set" in table.note


def test_imputed_models_are_pooled_over_every_row():
    frame, spec = with_gaps(), SIZE.replace(imputation=ed.Imputation(m=3, iterations=2))
    (table,) = ModelsTable(spec=spec).answer(bench_of(frame)).tables
    pooled = ed.fit(frame, spec).exposure_effects
    assert figures(table, "Adjusted HR", 3)[:3] == in_r(limits(pooled.iloc[1]))
    assert table.raw().People.sum() == len(frame) and "pooled" in table.note
    assert figures(table, "Adjusted HR", 4)[3] < 0.05
    plot = SubgroupPlot(spec=spec, columns=["nodes", "grade"]).answer(bench_of(frame))
    assert "Multiple imputation cannot" in plot.notices[0].message


def test_propensity_weights_are_honoured_or_refused_by_name():
    spec = SPEC.replace(propensity="ate")
    (table,) = ModelsTable(spec=spec).answer(bench()).tables
    assert figures(table, "Adjusted HR", 2)[0] == as_in_r(R["sensitivity"]["weighted"])
    assert figures(table, "Crude HR", 2)[0] == as_in_r(R["sensitivity"]["crude"][0][0])
    for topic in (
        ModelsTable(spec=spec, every_term=True),
        SubgroupPlot(spec=spec, columns=["age"]),
        AttributableCases(spec=spec),
    ):
        with pytest.raises(ed.InputError, match="propensity weights"):
            topic.answer(bench())


@pytest.mark.parametrize("correction", ["holm", "fdr"])
def test_many_exposures_equal_r_and_a_failure_costs_only_its_row(correction):
    columns = ["hormon", "chemo", "pid", "meno", "pgr", "er"]
    finding = ManyAssociations(spec=SPEC, columns=columns, correction=correction).answer(bench())
    raw = finding.tables[0].raw()
    assert figures(finding.tables[0], "HR", raw.HR.notna()) == in_r(R["many"])
    assert raw["Corrected p"].dropna().tolist() == as_in_r(R[correction])
    assert "not fitted" in finding.tables[0].rows()[6]
    assert "“pid” has no estimate" in finding.notices[0].message
    assert finding.sentence.startswith("Of 5 exposures tested")


def test_many_exposures_report_progress_and_can_be_per_sd():
    seen = set()
    with watched(lambda loop: loop and seen.add((loop.what, loop.done, loop.total))):
        finding = ManyAssociations(spec=SPEC, columns=["pgr", "er"], per_sd=True).answer(bench())
    assert figures(finding.tables[0], "HR", [0]) == in_r(R["pgr_per_sd"])
    assert {("Exposure", 0, 2), ("Exposure", 1, 2)} <= seen


def test_another_outcome_never_borrows_this_ones_follow_up():
    frame = bench().data.frame.assign(again=lambda d: d.death, when=lambda d: d.dtime * 2)
    topic = ManyAssociations(spec=SPEC, varied="outcome", columns=["death", "again"])
    assert "time to this outcome" in topic.answer(bench_of(frame)).notices[0].message
    (table,) = topic.replace(times={"again": "when"}).answer(bench_of(frame)).tables
    assert figures(table, "HR", [2, 5]) == in_r(R["sensitivity"]["main"] * 2)
    assert table.raw()["Person-time"][5] == 2 * table.raw()["Person-time"][2]


def test_subgroups_equal_r_and_a_measurement_is_cut_into_named_bands():
    topic = SubgroupPlot(spec=SPEC, columns=["age", "grade"], cuts={"age": [50, 65]})
    (table,) = topic.answer(bench()).tables
    labels, raw = [label.strip() for label in table.columns[0].text], table.raw()
    assert labels == ["Everyone", "age", "<50", "50 to 64", "≥65", "grade", "2", "3"]
    for name, rows in (("age", [2, 3, 4]), ("grade", [6, 7])):
        expected = R["subgroups"][name]
        assert figures(table, "HR", rows) == in_r(expected["ratios"])
        assert raw["p for interaction"][rows[0] - 1] == as_in_r(expected["p"])
        assert raw["hormon 1, People"][rows].tolist() == expected["people"]
        assert raw["hormon 1, Events"][rows].tolist() == expected["events"]


def test_a_subgroup_with_nobody_exposed_has_no_estimate():
    (table,) = SubgroupPlot(spec=SPEC, columns=["nodes"]).answer(bench()).tables
    assert table.rows()[2][1] == "0/0" and table.rows()[2][3] == "not estimable"


def test_sensitivity_analyses_equal_r():
    finding = SensitivityAnalyses(spec=SPEC).answer(bench())
    table, expected = finding.tables[0], R["sensitivity"]
    found = dict(zip(table.columns[0].text, figures(table, "HR"), strict=True))
    for label, name in {
        "Main analysis": "main",
        "No adjustment": "crude",
        "Splines for measurements": "splines",
        "Without the 10 most influential rows": "influential",
    }.items():
        assert found[label] == in_r(expected[name][0]), label
    assert found["Poisson regression (IRR)"][0] == as_in_r(expected["poisson"])
    assert found["Propensity weights"][0] == as_in_r(expected["weighted"])
    assert finding.sentence.endswith("“Not adjusted for nodes” and “Splines for measurements”.")
    assert "Multiple imputation" not in found


def test_sensitivity_analyses_try_the_other_way_with_missing_values():
    frame, plan = with_gaps(), ed.Imputation(m=2, iterations=2)
    (table,) = (
        SensitivityAnalyses(spec=SPEC.replace(imputation=plan)).answer(bench_of(frame)).tables
    )
    row = table.columns[0].text.index("Complete rows only")
    assert figures(table, "HR", row)[:3] == in_r(limits(ed.fit(frame, SPEC).effects.iloc[0]))


def test_the_attributable_fraction_is_worded_with_its_assumption():
    # Risks of 0.3 and 0.1 in equal groups: half of the 400 cases.
    frame = pd.DataFrame({"smoker": ["No", "Yes"], "ill": [100, 300], "of": 1_000})
    spec = ed.ModelSpec(
        family="logistic", design="cohort", outcome="ill", trials="of", exposure="smoker"
    )
    finding = AttributableCases(spec=spec).answer(bench_of(frame))
    assert [figure.value for figure in finding.figures] == ["50.0%", "200"]
    assert finding.sentence.startswith("If the link is causal and everyone were like non-smokers")
    assert "cause and effect" in finding.notices[0].message
    reverse = AttributableCases(spec=spec.replace(reference={"smoker": "Yes"}))
    assert "50.0% more" in reverse.answer(bench_of(frame)).sentence


@settings(max_examples=2)
@given(seed=st.integers(0, 1_000))
def test_counted_rows_equal_repeated_rows_in_any_order(seed):
    random = np.random.default_rng(seed)
    cells = pd.MultiIndex.from_product(
        [[0, 1], ["1-4", "5-9", "10-14"], ["F", "M"], [30.5, 41.0, 52.5, 63.0]],
        names=["ill", "dose", "sex", "age"],
    ).to_frame(index=False)
    counted = cells.assign(n=random.integers(3, 12, len(cells)))
    repeated = cells.loc[cells.index.repeat(counted.n)].sample(frac=1, random_state=seed)
    spec = ed.ModelSpec(
        family="logistic", outcome="ill", exposure="dose", covariates=["sex", "age"]
    )
    for topic in (
        ModelsTable(spec=spec, every_term=True),
        SubgroupPlot(spec=spec, columns=["sex", "age"]),
        ManyAssociations(spec=spec, columns=["dose", "age"], per_sd=True),
    ):
        ours = topic.replace(spec=spec.replace(frequency="n")).answer(bench_of(counted)).tables[0]
        assert ours.rows() == topic.answer(bench_of(repeated)).tables[0].rows()


def test_table_two_keeps_the_limit_of_a_group_with_no_events():
    spec = ed.ModelSpec(family="cox", outcome="e", time="t", exposure="a", covariates=["x"])
    bench = Workbench(ed.Dataset(NO_EXPOSED_EVENTS))
    crude, adjusted = ModelsTable(spec=spec).answer(bench).tables[0].columns[-2:]
    assert "0.00 to 0.47" in crude.text[-1] and "0.00 to 0.27" in adjusted.text[-1]
    assert "was at most 0.27 (95% confidence limit)" in Answer(spec=spec).answer(bench).sentence
    focus = ed.Focus(outcome="e", time="t")
    risks = ed.cumulative_incidence(NO_EXPOSED_EVENTS, focus, "a", times=[10])
    assert risks.conf_high.isna().tolist() == [False, True]
