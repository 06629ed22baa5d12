"""Preparation steps at a million rows, splitting against R, and saving a long project."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import epidash as ed
from benchmarks.timing import Result, best_time, time_in_r
from epidash.project.packing import pack
from epidash.project.step_edits import with_step

ROWS = 1_000_000
FOLLOW_UP = ed.FollowUp(entry="entered", events=["died"], exits=["left"], birth="born")
PERSON_TIME = ed.PersonTime(
    origin="entered", birth="born", ages=range(5, 120, 5), periods=[2000, 2005], by=["sex"]
)
_WOMEN = ed.Condition(column="sex", values=["F"])
_RULE = ed.Conditions(parts=[_WOMEN, ed.Condition(column="code", test="contains", values=["1"])])
STEPS = [
    ed.Merge(table="extra", on=["id"]),
    ed.Merge(table="extra", on=["record"]),
    ed.Append(tables=["later"]),
    ed.Summarise(by=["entered", "sex"], summaries=[("median", "x")], fill_zeros=True),
    ed.ToLong(columns=["x", "y"], names="which", values="value"),
    ed.ToWide(names="visit", values="x", by=["household"]),
    ed.Deduplicate(by=["household"], keep="most_complete"),
    ed.Filter(where=_RULE),
    ed.Classify(cases=[("A", _RULE), ("B", _WOMEN)], otherwise="C", into="new"),
    ed.AcrossColumns(columns=["died", "left"], summary="earliest", into="new"),
    ed.Previous(column="x", by=["household"], order="visit", change=True, into="new"),
    ed.FillMissing(column="died", source="left"),
    ed.EditText(column="code", edit="first", number=3),
    ed.EditText(column="record", edit="last", number=3),
    ed.CorrectCell(row={"record": "P77"}, column="x", value=1),
    ed.DatePart(column="entered", part="mmwr_week", into="new"),
    ed.DateFromParts(year="year", week="visit", into="new"),
    ed.AgeAt(birth="born", at="entered", into="new"),
    FOLLOW_UP.replace(time="time", outcome="end", birth=None),
    ed.SplitAtExposure(began="treated", origin="entered", id="id", into="new"),
    PERSON_TIME.replace(durations=[1, 2, 5]),
]


def register(rows: int) -> pd.DataFrame:
    random, ids = np.random.default_rng(3), np.arange(rows)

    def after(start: np.ndarray | np.datetime64, most: int, share: float = 1) -> np.ndarray:
        dates = start + random.integers(1, most, rows).astype("m8[D]")
        return np.where(random.random(rows) < share, dates, np.datetime64("NaT")).astype("M8[ns]")

    entered, codes = after(np.datetime64("1995-01-01"), 5_000), [f"C{n / 10}" for n in range(999)]
    columns = {
        "id": random.permutation(rows).astype(float),
        "record": pd.Categorical.from_codes(ids, [f"P{n}" for n in ids]),
        "household": ids // 4.0,
        "visit": ids % 4 + 1.0,
        "year": 2000.0 + ids % 20,
        "sex": pd.Categorical.from_codes(random.integers(0, 2, rows), ["F", "M"]),
        "code": pd.Categorical.from_codes(random.integers(0, len(codes), rows), codes),
        "born": after(np.datetime64("1915-01-01"), 20_000),
        "entered": entered,
        "treated": after(entered, 3_000, 0.3),
        "died": after(entered, 4_000, 0.4),
        "left": after(entered, 4_000),
    }
    return pd.DataFrame(columns | {name: random.normal(size=rows) for name in "xy"})


def run() -> Iterator[Result]:
    data = ed.Preparation(steps=[FOLLOW_UP]).apply(register(ROWS))
    extra = data.frame[["id", "record", "x"]].sample(frac=0.9, random_state=1)
    tables = {"extra": ed.Dataset(extra), "later": data}
    for step in STEPS:
        by_text = ", on a text id" if "record" in step.model_dump_json() else ""
        seconds = best_time(partial(step.run, data, tables), repeats=2)
        yield Result(type(step).__name__ + by_text, ROWS, seconds)
    yield _splitting(200_000)
    yield _saving(300)


def _splitting(people: int) -> Result:
    data = ed.Preparation(steps=[FOLLOW_UP]).apply(register(people))
    rows = data.frame
    frame = pd.DataFrame({"sex": rows.sex, "dead": (rows.outcome == "Yes").astype(int)})
    frame["a0"], frame["a1"] = rows["age at entry"], rows["age at entry"] + rows["follow-up"]
    frame["born"] = 1970 + (rows.born - pd.Timestamp(0)).dt.days / 365.25
    split = (
        's <- survSplit(Surv(a0, a1, dead) ~ ., d, cut = seq(5, 115, 5), episode = "age");'
        "s$p0 <- s$born + s$a0; s$p1 <- s$born + s$a1;"
        'survSplit(Surv(p0, p1, dead) ~ ., s, cut = c(2000, 2005), episode = "period")'
    )
    peers = time_in_r(frame, {"survSplit": split}, "library(survival)")
    seconds = best_time(partial(PERSON_TIME.apply, data))
    return Result("Split by age and period", people, seconds, peers)


def _saving(count: int) -> Result:
    project = ed.example_project("heart-disease")
    model = ed.fit(project.data, project.question)
    (entry,) = project.with_model(model).history
    history = tuple(entry.model_copy(update={"name": f"Model {n}"}) for n in range(count))
    steps = [ed.CorrectCell(row={"row": n + 1}, column="age", value=50) for n in range(count)]
    for step in (ed.NumberRows(into="row"), *steps):
        project = with_step(project, step)
    project = project.replace(history=history)
    seconds = best_time(lambda: pack(with_step(project, ed.NumberRows(into="new"))))
    job = f"Add a step and pack a project of {count} steps and {count} models"
    return Result(job, len(project.data.frame), seconds)
