"""A table of claims with gaps and awkward values, and conditions to try on it."""

import numpy as np
import pandas as pd

import epidash as ed

ODD_CODE = "O'Neil; -- \\ ${x}"
RANDOM, ROWS = np.random.default_rng(3), 3_000
CLAIMS = pd.DataFrame(
    {
        "ill": (RANDOM.random(ROWS) < 0.3).astype(int),
        "smoker": RANDOM.choice(np.array(["Yes", "No", "yes ", None]), ROWS),
        "age": np.where(RANDOM.random(ROWS) < 0.1, np.nan, RANDOM.integers(20, 90, ROWS)),
        "bmi": RANDOM.normal(26, 4, ROWS).round(1),
        "code": RANDOM.choice(["I21.0", "i22", "C50", ODD_CODE], ROWS),
        "seen": pd.Timestamp("2020-01-01")
        + pd.to_timedelta(RANDOM.integers(9_000, size=ROWS), "h"),
        "years": np.where(RANDOM.random(ROWS) < 0.05, np.nan, RANDOM.uniform(1, 5, ROWS)),
        "glucose": RANDOM.normal(5.7, 0.3, ROWS).round(1).astype("float32"),
        "stay": np.where(RANDOM.random(ROWS) < 0.02, 999, RANDOM.integers(0, 30, ROWS)),
        "died": pd.array(RANDOM.choice([True, False, None], ROWS), "boolean"),
        "id": np.arange(ROWS),
    }
)
BANDS = [
    ed.Bin(column="age", cuts=[40.5, 65], into="band"),
    ed.Bin(column="bmi", cuts=[25], into="size"),
]
OLD, HEART = (
    ed.Condition(column="age", test=">=", values=[50]),
    ed.Condition(column="code", test="starts_with", values=["I2"]),
)
RULES = {
    "none": None,
    "either": ed.Conditions(parts=[OLD, HEART], join="any"),
    "neither": ed.Conditions(
        parts=[OLD, ed.Condition(column="smoker", values=["Yes"])], join="none"
    ),
    "exclusion": ed.Condition(column="smoker", test="is_not", values=["No"]),
    "missing": ed.Condition(column="smoker", test="missing"),
    "quote": ed.Condition(column="code", values=[ODD_CODE]),
    "single precision": ed.Condition(column="glucose", test=">=", values=[5.7]),
    "two columns": ed.Condition(column="bmi", test=">", other="age"),
    "date": ed.Condition(column="seen", test="<=", values=["2020-06-30"]),
}
RECIPE = ed.Extract(columns=["ill", "smoker"], bands=BANDS)


CODED = ed.Extract(
    columns=["died"],
    bands=[
        ed.Bin(column="stay", cuts=[7], into="stay"),
        ed.Bin(column="glucose", cuts=[5.7], into="glucose"),
    ],
    reading={"stay": {"missing": [999]}},
)
RATES = ed.Extract(columns=["smoker"], bands=BANDS, cases="ill", person_time="years")
