"""A question that leaves out part of the study's design says so."""

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.effect.findings.answer import EstimateTables
from epidash.models.question.suggest import followed_time, outcome_kinds
from epidash.present.workbench import Workbench
from tests.models.weighting import surveyed
from tests.support import codes

SURVEY = ed.example_project("cholesterol-survey")


@pytest.mark.parametrize(
    ("design", "levels"),
    [({}, ["warning"]), ({"strata": "stratum"}, ["info"]), ({"psu": "stratum"}, [])],
)
def test_a_design_with_no_psus_is_remarked_on(design, levels):
    data = surveyed(SURVEY.data.frame, weight="weight", **design)
    for result in (ed.fit(data, SURVEY.question), ed.table_one(data, ["sex"])):
        assert [each.level for each in result.notices if "sampling units" in each.message] == levels


def test_risks_that_ignore_a_follow_up_time_are_asked_about():
    frame = ed.load_example("colon-cancer").frame.rename(columns={"years": "futime"})
    spec = ed.ModelSpec(family="logistic", design="trial", outcome="died", exposure="treatment")
    uneven = frame.assign(futime=frame.futime * (1 + frame.index % 4))
    assert "follow_up_unused" in codes(ed.fit(uneven, spec))
    asked = ed.fit(uneven.rename(columns={"futime": "years"}), spec).notices[0]
    assert (asked.level, asked.answers[0].model) == ("question", {"family": "cox", "time": "years"})
    coded = uneven.assign(died=(uneven.died == "Yes") * (1 + uneven.index % 2))
    assert "follow_up_unused" in codes(ed.fit(coded, spec.replace(family="multinomial")))
    assert "follow_up_unused" not in codes(
        ed.fit(frame.assign(futime=frame.futime.clip(upper=3)), spec)
    )
    assert "follow_up_unused" not in codes(
        ed.fit(uneven, spec.replace(family="cox", time="futime"))
    )


@pytest.mark.parametrize(
    "name", ["rfstime", "OS_MONTHS", "Survival months", "years_followed", "exercise_days"]
)
def test_a_follow_up_time_is_known_by_the_names_that_registries_use(name):
    frame = ed.load_example("colon-cancer").frame.copy()
    # With so long a tail, its values alone do not give it away.
    frame[name] = frame.pop("years") * 2.5 ** (frame.index % 4)
    spec = ed.ModelSpec(family="logistic", design="trial", outcome="died", exposure="treatment")
    assert ("follow_up_unused" in codes(ed.fit(frame, spec))) == (name != "exercise_days")


def test_a_follow_up_time_under_any_name_is_known_by_its_values():
    random = np.random.default_rng(1)
    onset, end = random.exponential(8, 900), random.uniform(1, 12, 900)
    frame = pd.DataFrame({"relapse": onset < end, "x": random.normal(size=900)})
    spec = ed.ModelSpec(family="logistic", design="cohort", outcome="relapse", exposure="x")
    marker = random.lognormal(-frame.relapse.astype(float))
    assert "follow_up_unused" not in codes(ed.fit(frame.assign(marker=marker), spec))
    (asked,) = ed.fit(frame.assign(marker=marker, dauer=np.minimum(onset, end)), spec).notices
    assert asked.answers[0].model == {"family": "cox", "time": "dauer"}


@pytest.mark.parametrize("name", ["futime", "time"])
def test_clustered_rows_are_asked_about_a_follow_up_time_but_not_a_visits_time(name):
    frame = ed.load_example("colon-cancer").frame.copy()
    frame[name], frame["pair"] = frame.pop("years") * (1 + frame.index % 4), frame.index // 2
    spec = ed.ModelSpec(family="logistic", design="trial", outcome="died", exposure="treatment")
    spec = spec.replace(cluster="pair", correlation="exchangeable")
    asked = [each for each in ed.fit(frame, spec).notices if each.code == "follow_up_unused"]
    assert len(asked) == (name == "futime")
    for each in asked:
        assert ed.fit(frame, spec.replace(**each.answers[0].model)).spec.cluster == "pair"


def test_an_outcome_with_censoring_is_an_event_and_knows_its_time():
    step = ed.FollowUp(entry="in", events=["relapse", "death"], exits=["out"], time="years")
    dates = {"in": 2000.5, "relapse": [2001.5, None, None], "death": [None, 2002.5, None]}
    data = ed.Preparation(steps=[step]).apply(pd.DataFrame(dates | {"out": 2005.5}))
    assert outcome_kinds(data, "outcome")[0] == "binary"
    assert [followed_time(data, [step], name) for name in ("outcome", "in")] == ["years", None]


def test_one_ratio_near_1_does_not_lengthen_the_others():
    frame = ed.load_example("heart-disease").frame
    spec = ed.ModelSpec(family="logistic", outcome="chd", covariates=["smoker", "cholesterol"])
    bench = Workbench(ed.Dataset(frame.assign(cholesterol=frame.cholesterol * 100)))
    smoker, cholesterol = EstimateTables(spec=spec).answer(bench).tables[0].columns[1].text
    assert len(smoker.split()[0]) == 4 and cholesterol.startswith("1.0001")


@pytest.mark.parametrize(
    ("rows", "setting"),
    [
        (ed.VisitRows(id="child"), {"imputation": ed.Imputation()}),
        (ed.VisitRows(id="child", visit="age"), {"propensity": "ate"}),
        (ed.CountRows(people="child"), {"imputation": ed.Imputation()}),
    ],
)
def test_a_clash_with_what_a_row_is_offers_to_remove_the_setting(rows, setting):
    data = ed.Preparation(rows=rows).apply(ed.load_example("wheeze").frame)
    spec = ed.ModelSpec(family="logistic", outcome="wheeze", exposure="smoking", covariates=["age"])
    with pytest.raises(ed.InputError) as refusal:
        ed.fit(data, spec.replace(**setting))
    assert refusal.value.settings == tuple(setting)


def test_an_age_is_not_called_a_length_of_follow_up():
    step = ed.FollowUp(entry="in", events=["died"], exits=["out"], birth="born", scale="age")
    dates = pd.DataFrame({"born": 1950.5, "in": 2000.5, "died": [2001.5, None], "out": 2005.5})
    assert ed.Preparation(steps=[step]).apply(dates).label("follow-up") == "Attained age"
