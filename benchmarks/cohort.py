"""A simulated cohort with 15 model terms and an outcome of each kind."""

import numpy as np
import pandas as pd

MEASUREMENTS = [f"x{number}" for number in range(1, 10)]
COVARIATES = [*MEASUREMENTS, "sex", "region"]
R_TERMS = " + ".join(["exposed", *COVARIATES])


def cohort(rows: int, seed: int = 1) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    standard = random.normal(size=(rows, len(MEASUREMENTS))) + random.normal(size=(rows, 1)) / 2
    exposed = (random.random(rows) < 0.3 + 0.1 * (standard[:, 0] > 0)).astype(int)
    sex, region = random.integers(0, 2, rows), random.integers(0, 5, rows)
    risk = (
        0.5 * exposed + standard @ random.normal(0, 0.15, len(MEASUREMENTS)) + 0.1 * (sex + region)
    )
    failure, censoring = random.exponential(20 * np.exp(-risk)), random.uniform(1, 10, rows)
    return pd.DataFrame(np.round(standard * 10 + 50, 3), columns=MEASUREMENTS).assign(
        exposed=exposed,
        sex=pd.Categorical.from_codes(sex, ["Female", "Male"]),
        region=pd.Categorical.from_codes(region, list("ABCDE")),
        level=np.round(risk + random.normal(size=rows), 4),
        ill=(random.random(rows) < 1 / (1 + np.exp(2 - risk))).astype(int),
        visits=random.poisson(np.exp(risk - 0.5)),
        days=np.ceil(365 * np.minimum(failure, censoring)),
        died=(failure < censoring).astype(int),
    )
