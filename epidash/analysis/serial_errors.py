"""Errors for a regression whose rows are periods in order, some of which may have no data."""

from dataclasses import replace

import numpy as np
from scipy import linalg, optimize

from epidash.datasets.columns import Floats
from epidash.models.contrasts import Inference
from epidash.models.result import FittedModel

_STRONGEST = 0.99


def newey_west(model: FittedModel, lag: int) -> Inference:
    from statsmodels.stats.sandwich_covariance import S_hac_simple

    scores = _spread_out(model, model.likelihood.row_scores(model.maximum.params))
    return _sandwich(model, S_hac_simple(scores, nlags=lag), np.inf)


def autoregressive(model: FittedModel) -> Inference:
    """For residuals that correlate at ρ^k when k periods apart, with ρ and their variance by REML.

    Fitting a trend and a step removes the slow swings from the residuals. REML allows for that and
    Newey and West do not, which is why their intervals are too narrow in all but long series.
    """
    from scipy.signal import lfilter

    rows, residuals = _standardised(model)
    columns = np.column_stack([linalg.orth(rows), residuals])
    steps, df = np.diff(model.sample.positions), model.residual_df

    def deviance_and_variance(rho: float) -> tuple[float, float]:
        carried = rho ** steps[:, None]
        innovations = (columns[1:] - carried * columns[:-1]) / np.sqrt(1 - carried**2)
        sizes = np.diag(np.linalg.qr(np.vstack([columns[:1], innovations]), mode="r")) ** 2
        determinants = np.log(sizes[:-1]).sum() + np.log1p(-(carried**2)).sum()
        return df * np.log(sizes[-1]) + determinants, sizes[-1] / df

    rho = optimize.minimize_scalar(
        lambda rho: deviance_and_variance(rho)[0], bounds=(0, _STRONGEST), options={"xatol": 1e-8}
    ).x
    rows = _spread_out(model, rows)
    one_way = rows.T @ lfilter([1], [1, -rho], rows, axis=0)
    middle = deviance_and_variance(rho)[1] * (one_way + one_way.T - rows.T @ rows)
    # Satterthwaite's, for a long-run variance in which ρ is uncertain too.
    return _sandwich(model, middle, df / (1 + 2 / (1 - rho**2)))


def _standardised(model: FittedModel) -> tuple[Floats, Floats]:
    """The design's rows and the residuals, scaled so that every residual has the same variance."""
    matrix, sample = model.design.matrix, model.sample
    mean = model.family.link.mean(matrix @ model.maximum.params)
    if model.family.least_squares:
        return matrix, sample.outcome - mean
    expected = np.maximum(mean * sample.person_time, 1e-12)
    spread = np.sqrt(expected)
    return matrix * spread[:, None], (sample.outcome - expected) / spread


def _spread_out(model: FittedModel, values: Floats) -> Floats:
    """A period with no data contributes nothing, but keeps its neighbours apart."""
    every = np.zeros((model.rows.total, values.shape[1]))
    every[model.sample.positions] = values
    return every


def _sandwich(model: FittedModel, middle: Floats, df: float) -> Inference:
    inverse = model.maximum.inverse_information
    return replace(model.inference, covariance=inverse @ middle @ inverse, df=df)
