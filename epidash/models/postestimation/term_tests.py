"""Tests of whole terms: likelihood ratio where the errors are the model's own, Wald otherwise."""

from collections.abc import Sequence
from dataclasses import asdict
from math import inf, nan

import numpy as np
import pandas as pd

from epidash.core.progress import tracked
from epidash.core.significance import Test, chi_squared_test
from epidash.core.threads import in_parallel, on_one_thread
from epidash.models.design.identification import term_name
from epidash.models.design.matrix import Term
from epidash.models.design.parameters import term_places
from epidash.models.estimation import optimum
from epidash.models.families.firth import profile_of
from epidash.models.optimise.newton import LogLikelihood
from epidash.models.result import FittedModel


def joint_test(
    model: FittedModel, terms: Sequence[Term], without: FittedModel | None = None
) -> Test:
    """That none of these terms has any effect.

    `without` saves a fit, for a caller who has the model without them on the same rows.
    """
    design, maximum = model.design, model.maximum
    places = [place for term in terms for place in term_places(model, term)]
    contrasts = np.eye(len(maximum.params))[places]
    if model.errors.kind != "model" or model.pooling:
        return model.inference.wald_test(contrasts)
    if model.family.penalised:
        statistic, df = profile_of(model.row_likelihood, maximum).statistic(contrasts)
        return chi_squared_test("Penalised likelihood ratio", statistic, df)
    if without is None:
        kept = design.only([term for term in design.terms if term not in terms])
        smaller = optimum(model.spec, model.sample, kept, near=model).maximum
    else:
        smaller = without.maximum
    return likelihood_ratio_test(model, maximum.summary, smaller.summary)


def has_likelihood_ratio(model: FittedModel) -> bool:
    return model.errors.kind == "model" and not (model.family.penalised or model.pooling)


def likelihood_ratio_test(
    model: FittedModel, larger: LogLikelihood, smaller: LogLikelihood
) -> Test:
    """Between two nested sets of terms on the model's rows. For least squares it is the F test."""
    gain, df = 2 * (larger.log_likelihood - smaller.log_likelihood), larger.rank - smaller.rank
    if not model.family.least_squares:
        return chi_squared_test("Likelihood ratio", gain, df)
    if (left := model.n_used - larger.rank) < 1:
        return Test("F", nan, df, nan)
    return chi_squared_test("F", gain * left / (-2 * larger.log_likelihood or inf), df, left)


@on_one_thread
def term_tests(model: FittedModel) -> pd.DataFrame:
    """Test each term as a whole, and a variable together with its interactions.

    Parameters
    ----------
    model : a FittedModel

    Returns
    -------
    A frame of term, method, statistic, df and p_value.
    """

    def row_of(term: Term) -> dict[str, object]:
        containing = [other for other in model.design.terms if set(term) <= set(other)]
        name = term_name(model.data, term) + (
            " (with its interactions)" if len(containing) > 1 else ""
        )
        return {"term": name, **asdict(joint_test(model, containing))}

    rows = list(in_parallel(row_of, tracked(model.design.terms, "Term"), model.cells))
    return pd.DataFrame(rows, columns=["term", *Test.__dataclass_fields__])


def anova_table(model: FittedModel) -> pd.DataFrame:
    """source, squares, df, mean_square, statistic, p_value, for a linear model."""
    figures = model.statistics
    assert figures.total_squares is not None and figures.residual_squares is not None
    total, residual = figures.total_squares, figures.residual_squares
    table = pd.DataFrame(
        {
            "source": ["Regression", "Residual", "Total"],
            "squares": [total - residual, residual, total],
            "df": [figures.parameters - 1, figures.residual_df, model.n_used - 1],
        }
    )
    overall = joint_test(model, model.design.terms)
    return table.assign(
        mean_square=(table.squares / table.df)[:2],
        statistic=pd.Series([overall.statistic]),
        p_value=pd.Series([overall.p_value]),
    )
