"""A study that suits every family, and the ways in which its data can be awkward."""

import numpy as np
import pandas as pd

from epidash.analyses.outbreak.estimation.reported_share import Reporting, simulated_dataset
from epidash.analyses.outbreak.simulation.scenario import Scenario
from epidash.datasets.steps.choosing import Filter
from epidash.datasets.steps.editing import Label, Recode, SetMissing, SetType
from epidash.models.families.registry import FAMILIES
from epidash.models.spec import Imputation, ModelSpec
from epidash.present.workbench import Workbench
from epidash.project import data_edits, step_edits
from epidash.project.examples import load_example
from epidash.project.preparation import Preparation
from epidash.project.record import Project

ROWS = 120
_OUTCOMES = {
    "continuous": {"outcome": "level"},
    "binary": {"outcome": "ill", "event": "Yes"},
    "count": {"outcome": "visits", "time": "years"},
    "survival": {"outcome": "ill", "event": "Yes", "time": "years"},
    "ordinal": {"outcome": "grade", "order": ("mild", "moderate", "severe")},
    "nominal": {"outcome": "grade"},
}
_TERMS = {"design": "cohort", "exposure": "smoker", "covariates": ("age", "area")}
QUESTIONS = {
    name: ModelSpec(
        family=name,
        strata="household" if family.matched else None,
        **_OUTCOMES[family.outcome],
        **_TERMS,
    )
    for name, family in FAMILIES.items()
}
QUESTIONS |= {
    "gee": QUESTIONS["logistic"].replace(cluster="household", correlation="exchangeable"),
    "spline": QUESTIONS["cox"].replace(
        exposure="age", covariates=("smoker", "area"), shapes={"age": "spline"}
    ),
    "changing with time": QUESTIONS["cox"].replace(time_varying=("smoker", "age")),
    "periods": QUESTIONS["cox"].replace(periods=(2,), time_varying=("area",), time_knots=3),
    "interaction": QUESTIONS["linear"].replace(
        exposure="age", covariates=("smoker", "area"), interactions=[("age", "area")]
    ),
    "prediction": QUESTIONS["logistic"].replace(exposure=None),
    "imputed": QUESTIONS["logistic"].replace(
        covariates=("girth", "diet"), imputation=Imputation(m=3, iterations=2, columns=("level",))
    ),
    "weighted": QUESTIONS["cox"].replace(propensity="att"),
    "competing": QUESTIONS["cox"].replace(outcome="grade", event="severe", competing=("mild",)),
    "counted": QUESTIONS["risk_ratio"].replace(
        exposure="area", covariates=(), frequency="visits", reference={"area": "south"}
    ),
}


def study():
    draw = np.random.default_rng(10)
    smoker, age = draw.random(ROWS) < 0.45, draw.normal(50, 10, ROWS).round(1)
    score = 0.8 * smoker + 0.03 * (age - 50)
    years = draw.uniform(0.5, 5, ROWS).round(2)
    grades = np.digitize(score + draw.logistic(size=ROWS), [-0.3, 1.2])
    return pd.DataFrame(
        {
            "ill": np.where(score + draw.logistic(size=ROWS) > 1, "Yes", "No"),
            "smoker": np.where(smoker, "Yes", "No"),
            "age": age,
            "area": draw.choice(["north", "south", "west"], ROWS),
            "level": (10 + score + draw.normal(size=ROWS)).round(2),
            "visits": draw.poisson(years * np.exp(score)),
            "years": years,
            "grade": np.array(["mild", "moderate", "severe"])[grades],
            "household": np.arange(ROWS) // 4,
            "onset": pd.Timestamp("2021-01-04") + pd.to_timedelta(7 * np.arange(ROWS), "D"),
            "girth": np.where(draw.random(ROWS) < 0.2, np.nan, draw.normal(75, 9, ROWS).round()),
            "diet": draw.choice(["meat", "plants", None], ROWS, p=[0.5, 0.4, 0.1]),
        }
    )


def opened(frame, question, name="study.csv"):
    """As if the file had been uploaded and the question then stated."""
    prepared = Preparation().replay(frame.to_csv(index=False).encode(), name)
    return data_edits.with_file(Project(data=prepared.data), prepared).replace(question=question)


def _edited(edit):
    return lambda question: opened(edit(study()), question)


def _analysed(question):
    """With its model in the history, so that a change of data leaves something behind."""
    project = opened(study(), question)
    return project.with_model(Workbench(project.data).model(question))


def _prepared(*steps):
    def project_for(question):
        project = _analysed(question)
        for step in steps:
            project = step_edits.with_step(project, step)
        return project

    return project_for


def _swapped(frame):
    def project_for(question):
        content = frame().to_csv(index=False).encode()
        return data_edits.with_file(_analysed(question), Preparation().replay(content, "next.csv"))

    return project_for


def _scaled(factor):
    return _edited(lambda f: f.assign(**{c: f[c] * factor for c in ("age", "level", "years")}))


def _wide(frame):
    noise = np.random.default_rng(11).integers(0, 9, (ROWS, 2000 - frame.shape[1]))
    return frame.join(pd.DataFrame(noise).add_prefix("item "))


def _gappy(frame):
    return frame.mask(np.random.default_rng(12).random(frame.shape) < 0.3)


def _odd_names(question):
    names = {
        "ill": '=HYPERLINK("x")',
        "smoker": "<b>*smokes*</b> & [a](b) $x$",
        "age": "âge.du[0] \\ 'patient' \x07 {0}",
        "area": "estimate",
        "level": "#set text(red) `血圧` :red[x]",
        "visits": "count",
        "years": "a very long name " * 12 + "indeed",
        "grade": "%s %d",
        "household": "index",
        "onset": "@when_",
        "girth": "a:b",
        "diet": "~diet",
    }
    levels = {"north": "=1+1", "south": '<i>"s"</i>\x1b', "west": "w\\'est | *" * 12}
    frame = study().replace({"area": levels})
    project = opened(frame.rename(columns=names), None, "<b>*odd*</b> $1$.csv")
    read = dict(zip(names, project.data.frame, strict=True))
    fields = {role: read[column] for role, column in question.roles.items()}
    renamed = question.replace(
        exposure=read.get(question.exposure),
        covariates=[read[column] for column in question.covariates],
        shapes={read[column]: shape for column, shape in question.shapes.items()},
        interactions=[(read[a], read[b]) for a, b in question.interactions],
        time_varying=[read[column] for column in question.time_varying],
        reference={},
        imputation=question.imputation and question.imputation.replace(columns=[read["level"]]),
        **fields,
    )
    return project.replace(question=renamed)


def _simulated(**settings):
    def project_for(question):
        scenario = Scenario(beta=0.5, gamma=0.25, population=100_000, initial_infected=10, days=60)
        data = simulated_dataset(scenario.replace(**settings), "No action", Reporting())
        curve = ModelSpec(family="poisson", outcome="reported_cases", exposure="day")
        return _analysed(question).with_data(data, curve)

    return project_for


def _dated(frame):
    """Dates where numbers and groups are expected, some far apart and some with a time of day."""
    start, step = np.datetime64("1700-01-01"), np.arange(ROWS)
    hours = pd.Timestamp("2021-03-01") + pd.to_timedelta(37 * step, "min")
    return frame.assign(age=start + 1500 * step, years=hours, area="2020-02-29")


def _recode(column, **levels):
    return Recode(column=column, levels=list(levels.items()))


AWKWARD = {
    "three rows": _edited(lambda f: f.iloc[[0, 1, 3]]),
    "one row": _edited(lambda f: f.head(1)),
    "twelve rows": _edited(lambda f: f.head(12)),
    "one column": lambda question: opened(study()[[question.outcome]], None),
    "all missing": _prepared(
        *(
            SetMissing(column=column, values=values.dropna().unique().tolist())
            for column, values in study().drop(columns="onset").items()
        )
    ),
    "empty columns": _edited(lambda f: f.assign(age=None, area=None, onset=None)),
    "gaps": _edited(_gappy),
    "one level": _edited(lambda f: f.assign(smoker="Yes", age=50, onset=f.onset[0])),
    "one outcome": _edited(lambda f: f.assign(ill="No", level=1.5, visits=0, grade="mild")),
    "separated": _edited(
        lambda f: f.assign(
            ill=f.smoker,
            level=2 * f.age,
            visits=f.visits * (f.smoker == "Yes"),
            grade=np.where(f.smoker == "Yes", "severe", f.grade.replace("severe", "mild")),
        )
    ),
    "repeated column": _edited(lambda f: f.assign(area=f.smoker)),
    "a level each": _edited(lambda f: f.assign(area=[f"place {n}" for n in range(ROWS)])),
    "2,000 columns": _edited(_wide),
    "odd names": _odd_names,
    "huge": _scaled(1e15),
    "tiny": _scaled(1e-15),
    "astronomical": _scaled(1e200),
    "billions": _edited(lambda f: f.assign(visits=f.visits * 10**9)),
    "outlier": _edited(
        lambda f: f.assign(**{c: [10**9, *f[c][1:]] for c in ("age", "level", "visits")})
    ),
    "dates": _edited(_dated),
    "swapped": _swapped(lambda: load_example("oswego").frame),
    "swapped, same names": _swapped(
        lambda: study().assign(age=study().area, area=study().age, ill=study().grade)
    ),
    "filtered": _prepared(
        Filter(column="area", values=["north"]), Label(column="age", label="ill")
    ),
    "retyped": _prepared(*(SetType(column=c, kind="category") for c in ("age", "visits", "years"))),
    "merged": _prepared(
        _recode("area", north="north", south="north", west="west"),
        _recode("grade", mild="mild", moderate="worse", severe="worse"),
        _recode("ill", No="well", Yes="sick"),
    ),
    "simulated": _simulated(),
    "simulated, no outbreak": _simulated(beta=0.01, initial_infected=1),
}
