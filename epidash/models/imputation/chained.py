"""Chained equations. Each incomplete column is imputed in turn from all the others."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from epidash.core.arrays import Flags, Floats, Integers
from epidash.core.progress import checkpoint, tracked
from epidash.core.threads import in_parallel
from epidash.datasets.dataset import Dataset
from epidash.models.design.matrix import Design
from epidash.models.families.registry import family_named
from epidash.models.imputation.checks import check_imputable
from epidash.models.imputation.matching import draw_donors
from epidash.models.imputation.people import People
from epidash.models.imputation.predictors import ImputationModel, imputation_model
from epidash.models.imputation.record import Imputed
from epidash.models.sample.record import Sample
from epidash.models.sample.survey_reading import survey_design
from epidash.models.spec import ModelSpec

FEWEST_IMPUTATIONS = 20


def imputable_columns(spec: ModelSpec) -> list[str]:
    """The predictors and the outcome. Follow-up that is missing cannot be imputed."""
    is_timed = family_named(spec.family).outcome == "survival"
    own = [column for column in spec.predictors if column not in spec.roles.values()]
    return own if is_timed else [spec.outcome, *own]


def with_gaps_filled(data: Dataset, spec: ModelSpec) -> Dataset:
    """With any observed value in each gap, so that rows and knots can be chosen as usual."""
    columns = imputable_columns(spec)
    required = [column for column in spec.columns if column not in columns]
    usable = ~data.frame[required].isna().any(axis=1).to_numpy()
    if survey := survey_design(data):
        usable &= survey.weights > 0
    gaps = {c: gap for c in columns if (gap := data.column(c).isna().to_numpy() & usable).any()}
    if not gaps:
        return data
    check_imputable(data, spec, gaps, usable)
    frame, random = data.frame.copy(deep=False), np.random.default_rng(0)
    for column, gap in gaps.items():
        rows = np.arange(len(frame))
        rows[gap] = random.choice(np.flatnonzero(usable & ~gap), int(gap.sum()))
        frame[column] = frame[column].array.take(rows)
    return replace(data, frame=frame)


def impute(data: Dataset, spec: ModelSpec, sample: Sample, design: Design) -> Imputed | None:
    """`sample` and `design` come from the data with their gaps filled. None if none is in use."""
    assert spec.imputation is not None
    plan, own = spec.imputation, imputable_columns(spec)
    people = People.among(data, spec, sample.positions)
    gaps: dict[str, Flags] = {
        column: gap
        for column in dict.fromkeys([*own, *plan.columns])
        if (gap := data.column(column).isna().to_numpy()[sample.positions[people.first]]).any()
    }
    if not (wanted := [column for column in gaps if column in own]):
        return None
    share = np.logical_or.reduce([gaps[column] for column in wanted]).mean()
    count = plan.m or max(FEWEST_IMPUTATIONS, ceil(100 * share))
    model = imputation_model(data, spec, sample, design, people, gaps)
    # One incomplete column has nothing to converge with.
    iterations, traces = plan.iterations if len(gaps) > 1 else 1, []
    donors = {column: np.empty((count, gaps[column].sum()), np.int32) for column in wanted}
    streams = np.random.default_rng(plan.seed).spawn(count)
    chain = partial(_chain, model, gaps, iterations)
    chains = in_parallel(chain, tracked(streams, "Imputation"), design.matrix.size)
    for number, (found, means) in enumerate(chains):
        traces += [(column, number + 1, *rest) for column, *rest in means if column in wanted]
        for column in wanted:
            donors[column][number] = found[column]
    missing = {column: np.flatnonzero(gaps[column][people.of_row]) for column in wanted}
    for column in wanted if people.have_spells else ():
        borrowers = np.searchsorted(np.flatnonzero(gaps[column]), people.of_row[missing[column]])
        donors[column] = people.first[donors[column][:, borrowers]].astype(np.int32)
    table = pd.DataFrame(traces, columns=["column", "imputation", "iteration", "mean"])
    return Imputed(sample, people, spec.outcome, missing, donors, count, table)


def _chain(
    model: ImputationModel, gaps: Mapping[str, Flags], iterations: int, random: np.random.Generator
) -> tuple[dict[str, Integers], list[tuple[str, int, float]]]:
    """One imputation's donors, from a random start, and the imputed values' means on the way."""
    blocks: dict[str, Floats] = {c: block.copy("F") for c, block in model.blocks.items()}
    rows = {column: (np.flatnonzero(~gap), np.flatnonzero(gap)) for column, gap in gaps.items()}
    donors, means = {}, []
    for column, (known, missing) in rows.items():
        blocks[column][missing] = blocks[column][random.choice(known, len(missing))]
    for iteration in range(1, iterations + 1):
        for column, (known, missing) in rows.items():
            checkpoint()
            predictors, groups = (
                model.predictors_of(column, blocks),
                model.groups_of(column, blocks),
            )
            donors[column] = draw_donors(predictors, blocks[column], groups, known, missing, random)
            blocks[column][missing] = blocks[column][donors[column]]
            means.append((column, iteration, float(model.traced[column][donors[column]].mean())))
    return donors, means
