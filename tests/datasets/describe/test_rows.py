"""Rows that are not one independent person each get a question, and then the right answer."""

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.effect.findings.answer import Answer
from epidash.analyses.explore.findings.table_one import TableOne
from epidash.core.notices import OpenQuestion
from epidash.datasets.describe.guess import survey
from epidash.present.workbench import Workbench
from epidash.project.briefing import briefing_document
from epidash.project.data_edits import with_preparation
from epidash.project.examples import examples
from tests.datasets.describe.files import FOLDER, answer, asked, opened, read
from tests.support import as_in_r, codes, limits, reference
from tests.ui.driver import App

R = reference("described")


def fitted(project):
    return Workbench(project.data).model(project.question)


def question_on(project):
    with pytest.raises(OpenQuestion) as refusal:
        briefing_document(project)
    assert asked(ed.fit(project.data, project.question)) == refusal.value.question
    return refusal.value.question


def effect(project):
    return limits(fitted(project).exposure_effects.iloc[0])


@pytest.mark.parametrize("names", [{}, {"cases": "fall", "pyears": "zeit"}])
def test_a_table_of_rates_that_lacks_a_cell(names):
    rows = pd.read_csv(FOLDER / "rates-47-rows.csv").rename(columns=names)
    project = opened(
        rows,
        family="linear",
        outcome=rows.columns[-1],
        exposure="shift",
        covariates=["ageband", "sex"],
    )
    assert effect(answer(project, question_on(project), "Yes")) == as_in_r(R["rates"])


def test_described_counts_need_no_telling_and_refuse_a_model_that_ignores_their_size():
    data = read("rates-47-rows.csv", rows=ed.CountRows(cases="cases", person_time="pyears"))
    spec = ed.ModelSpec(
        family="poisson", outcome="cases", exposure="shift", covariates=["ageband", "sex"]
    )
    assert limits(ed.fit(data, spec).exposure_effects.iloc[0]) == as_in_r(R["rates"])
    with pytest.raises(ed.InputError, match="would ignore “pyears”"):
        ed.fit(data, spec.replace(family="linear"))


def test_a_column_of_people_counts_in_every_view():
    project = opened("age-order.csv", family="logistic", outcome="ill", exposure="age_group")
    data = answer(project, question_on(project), "Yes").data
    assert ed.table_one(data, ["ill"]).sizes[0] == 400
    odds = ed.fit(data, project.question).exposure_effects.estimate
    assert odds.iloc[-1] == pytest.approx(40 / 60 / (10 / 90))


def test_person_time_is_asked_about_and_a_ratio_without_it_is_no_rate_ratio():
    project = opened(
        "no-person-time.csv", family="poisson", outcome="injuries", exposure="night_shift"
    )
    question = question_on(project)
    assert effect(answer(project, question, "Yes"))[0] == as_in_r(R["person_time"])
    plain = answer(project, question, "No")
    finding = Answer(spec=plain.question).answer(Workbench(plain.data))
    assert "ratio of mean counts 2.26" in finding.sentence
    assert "rate ratio" not in finding.model_dump_json().lower()


def test_a_poisson_model_of_yes_or_no_points_to_risk_ratios():
    model = ed.fit(
        read("cohort.csv"), ed.ModelSpec(family="poisson", outcome="chd", exposure="sex")
    )
    assert "risks_as_counts" in codes(model)


def test_a_time_that_is_blank_for_every_survivor_is_refused():
    data, asked_of = read("blank-follow-up.csv"), {"outcome": "died", "time": "days_to_death"}
    with pytest.raises(ed.InputError, match="blank for 70 of the 70 without the event"):
        ed.fit(data, ed.ModelSpec(family="cox", exposure="arm", **asked_of))
    with pytest.raises(ed.InputError, match="blank for 70"):
        ed.kaplan_meier(data, ed.Focus(**asked_of), "arm")
    risks = ed.occurrence(data, "arm", ed.Focus(design="trial", outcome="died")).estimates
    assert risks.estimate.to_dict() == pytest.approx({"Placebo": 0.4, "Drug": 0.2})


def test_a_time_that_is_blank_for_half_the_survivors_is_asked_about():
    rows = pd.read_csv(FOLDER / "blank-follow-up.csv")
    rows.loc[(rows.died == 0) & (rows.index % 2 == 0), "days_to_death"] = 365
    project = opened(rows, family="cox", outcome="died", time="days_to_death", exposure="arm")
    risks = answer(project, question_on(project), "Compare risks")
    assert effect(risks)[0] == pytest.approx(10 / 40 / (20 / 30))


@pytest.mark.parametrize("names", [{}, {"start": "von", "stop": "bis"}])
def test_spells_are_people_with_an_entry_time(names):
    rows = pd.read_csv(FOLDER / "heart.csv").rename(columns=names)
    project = opened(
        rows,
        family="cox",
        design="cohort",
        outcome="event",
        time=rows.columns[1],
        exposure="transplant",
        covariates=["age", "surgery"],
    )
    project = answer(project, question_on(project), "Yes")
    assert effect(project) == as_in_r(R["spells"])
    people = Answer(spec=project.question).answer(Workbench(project.data)).figures[-1]
    assert (people.label, people.value) == ("People in the model", "103")
    assert briefing_document(project).page_one


def test_spells_give_curves_only_for_groups_that_people_stay_in():
    data = read("heart.csv", rows=ed.VisitRows(id="id", start="start", stop="stop"))
    focus = ed.Focus(design="cohort", outcome="event")
    found = ed.kaplan_meier(data, focus, "surgery")
    assert found.groups.people.sum() == 103
    for curve, expected in zip(found.curves.values(), R["spell_curves"], strict=True):
        assert limits(curve[curve.time <= 200].iloc[-1]) == as_in_r(expected)
    cox = focus.as_spec("cox", exposure="transplant")
    refused = {
        "changes during": lambda: ed.kaplan_meier(data, focus, "transplant"),
        "several times": lambda: ed.table_one(data, ["age"]),
        "from spells": lambda: ed.standardise(ed.fit(data, cox)),
        "a whole person": lambda: ed.fit(data, cox.replace(family="logistic")),
    }
    for reason, attempt in refused.items():
        with pytest.raises(ed.InputError, match=reason):
            attempt()


@pytest.mark.parametrize("names", [{}, {"death": "mort2", "futime": "duree"}])
def test_no_risk_is_given_while_death_may_compete(names):
    rows = pd.read_csv(FOLDER / "mgus2.csv").rename(columns=names)
    project = opened(
        rows, family="cox", design="cohort", outcome="pstat", time="ptime", exposure="sex"
    )
    question, focus = question_on(project), ed.Focus.of(project.question)
    assert asked(ed.kaplan_meier(project.data, focus, "sex")).code == "competing_events"
    competing = answer(project, question, "Yes")
    sentence = Answer(spec=project.question).answer(Workbench(project.data)).sentence
    assert "hazard ratio" in sentence and "risk" not in sentence
    woman = pd.DataFrame({"sex": ["F"]})
    for attempt in (ed.standardise, lambda model: ed.predict(model, woman, 300)):
        with pytest.raises(ed.InputError, match="rule"):
            attempt(fitted(project))
    adjusted = ed.fit(competing.data, competing.question.replace(covariates=["age"]))
    risks = ed.standardise(adjusted, 120).outcomes.estimate.tolist()
    assert risks == as_in_r(reference("competing")["risks"])
    with pytest.raises(ed.InputError, match="competing events"):
        ed.kaplan_meier(competing.data, focus, "sex")
    assert briefing_document(competing).page_one
    # Kaplan-Meier is right only if nobody can die first.
    censored = ed.kaplan_meier(answer(project, question, "No").data, focus, "sex", horizon=300)
    assert censored.at_horizon["F"] == as_in_r(R["uncontested"])


def test_death_itself_has_nothing_to_compete_with():
    project = opened("mgus2.csv", family="cox", outcome="death", time="futime", exposure="sex")
    assert "competing_events" not in codes(fitted(project))


@pytest.mark.parametrize("frequency", [None, "WTMEC2YR"])
def test_a_survey_is_recognised_and_its_weight_is_no_count(frequency):
    rows = pd.read_csv(FOLDER / "nhanes.csv").round()
    project = opened(
        rows, family="logistic", outcome="HI_CHOL", exposure="agecat", frequency=frequency
    )
    survey = answer(project, question_on(project), "Yes")
    assert survey.data.rows == ed.SurveyRows(weight="WTMEC2YR", strata="SDMVSTRA", psu="SDMVPSU")
    model = fitted(survey)
    assert (model.n_used, model.inference.df) == (rows.HI_CHOL.count(), 16)


def line_list():
    rows = pd.read_csv(FOLDER / "cohort.csv").rename(columns={"id": "Case ID"}).head(600)
    return rows, pd.concat([rows, rows.head(70)])


def test_a_repeated_case_id_is_asked_about_on_every_page():
    rows, repeated = line_list()
    project = opened(repeated, family="logistic", outcome="chd", exposure="sex")
    with pytest.raises(OpenQuestion, match="600 different values in 670 rows"):
        TableOne(columns=("age",)).answer(Workbench(project.data))
    once = answer(project, question_on(project), "They are duplicates")
    assert effect(once) == effect(opened(rows, **dict(project.question)))


def test_next_weeks_duplicates_are_asked_about_too():
    preparation = ed.Preparation(rows=ed.PersonRows(id="Case ID"))
    clean, repeated = (preparation.apply(rows) for rows in line_list())
    assert not ed.table_one(clean, ["age"]).notices
    assert asked(ed.table_one(repeated, ["age"])).column == "Case ID"


def test_names_are_never_described():
    rows = pd.DataFrame({"Name": list("ABCDEFGH"), "ill": [0, 1] * 4, "age": np.arange(30, 38)})
    found = ed.table_one(opened(rows).data, ["Name", "age"], "ill")
    assert [row.column for row in found.rows] == ["age"] and "identifier" in codes(found)


def test_the_districts_of_a_table_are_categories():
    rows = pd.read_csv(FOLDER / "lip-cancer.csv")
    spec = {"outcome": "cases", "time": "population", "exposure": "district"}
    model = fitted(opened(rows, family="poisson", reference={"district": rows.district[0]}, **spec))
    rates = (rows.cases / rows.population).set_axis(rows.district)
    ratio = model.exposure_effects.set_index("comparison").estimate
    assert ratio[f"{rates.index[1]} vs {rates.index[0]}"] == pytest.approx(
        rates.iloc[1] / rates.iloc[0]
    )


@pytest.mark.parametrize("name", [name for name in examples() if examples()[name].question])
def test_no_example_is_asked_anything(name):
    project = ed.example_project(name)
    assert all(notice.level != "question" for notice in fitted(project).notices)


def test_an_answer_can_be_taken_back():
    project = opened("nhanes.csv", family="logistic", outcome="HI_CHOL", exposure="agecat")
    app = App(project=answer(project, question_on(project), "No"))
    app.open_tab("data-tab", "One row is").widget("Ask me again").click()
    assert "sampling weight?" in app.open_tab("data-tab", "One row is").text


@pytest.mark.parametrize(
    "names", [("stratid", "psuid"), ("VARSTR", "VARPSU"), ("stratum", "cluster")]
)
def test_the_usual_names_of_strata_and_psus(names):
    frame = pd.DataFrame(dict.fromkeys(names, (1, 1, 2, 2)) | {"finalwgt": [1.5, 2, 3, 4]})
    found = survey(ed.Dataset(frame))
    assert (found.strata, found.psu) == names


@pytest.mark.parametrize("name", ["sampwt", "samp_weight", "svywt", "rakedwt", "ponderation"])
def test_the_usual_names_of_weights(name):
    assert survey(ed.Dataset(pd.DataFrame({name: [1.5, 2, 3]}))).weight == name


def weighed(values, **others):
    return ed.Dataset(pd.DataFrame({"wt": values, **others}))


def test_a_plain_weight_is_told_from_a_bodys_by_its_values():
    random, size = np.random.default_rng(1), 2_000
    age, pounds = random.uniform(0, 18, size), random.lognormal(5.1, 0.25, size).round()
    bodies = [
        weighed(random.normal(75, 12, size)),
        weighed(pounds),
        weighed(pounds * 0.45359237),
        weighed(random.normal(3_300, 550, size).round(-1)),
        weighed(random.integers(1, 5, size)),
        weighed(((4 + 3.5 * age) * random.lognormal(0, 0.15, size)).round(1), years=age),
    ]
    assert [survey(data) for data in bodies] == [None] * len(bodies)
    narrow = random.lognormal(0, 0.1, size)
    sampled = [
        random.lognormal(4, 0.7, size).round(),
        random.choice([44.21, 20.36, 15.1], size),
        (narrow / narrow.mean()).round(2),
        random.choice(random.uniform(60, 90, 200), size),
        500 * narrow,
    ]
    for weights in sampled:
        assert survey(weighed(weights, weight=pounds)) == ed.SurveyRows(weight="wt")


def test_columns_that_a_design_leaves_out_are_asked_about_in_turn():
    project = opened("nhanes.csv", family="logistic", outcome="HI_CHOL", exposure="agecat")
    alone = project.preparation.replace(rows=ed.SurveyRows(weight="WTMEC2YR"))
    project = with_preparation(project, alone)
    project = answer(project, question_on(project), "Yes")
    assert question_on(project).column == "SDMVPSU"
    denied, project = (answer(project, question_on(project), word) for word in ("No", "Yes"))
    assert project.data.rows == ed.SurveyRows(weight="WTMEC2YR", strata="SDMVSTRA", psu="SDMVPSU")
    for each in (project, denied):
        assert all(n.level != "question" for n in ed.fit(each.data, each.question).notices)


def test_strata_are_found_from_the_weights_whatever_their_name():
    kind = np.repeat(["E", "M", "H"], 40)
    frame = pd.DataFrame({"kind": kind, "pw": np.repeat([44.2, 20.4, 15.1], 40), "y": [0, 1] * 60})
    data = ed.Preparation(rows=ed.SurveyRows(weight="pw")).apply(frame)
    asked = ed.fit(data, ed.ModelSpec(family="logistic", outcome="y")).notices[0]
    assert (asked.code, asked.answers[0].rows.strata) == ("survey_design", "kind")
