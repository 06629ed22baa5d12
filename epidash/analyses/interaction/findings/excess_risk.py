"""The figures from which RERI is worked out, and the sum itself."""

import pandas as pd

from epidash.analyses.interaction.assessment import Interaction
from epidash.models.result import FittedModel
from epidash.present import numbers, tables
from epidash.present.tables import Column, Table
from epidash.present.text import capitalised
from epidash.present.units import absolute_scale


def group_columns(model: FittedModel, result: Interaction, rows: pd.DataFrame) -> list[Column]:
    return [
        tables.text_column(model.data.label(result.modifier), rows.stratum),
        tables.text_column(model.data.label(model.spec.predictors[0]), rows.exposure),
    ]


def excess_table(model: FittedModel, result: Interaction) -> Table | None:
    ratios, cells, confidence = result.excess_ratios, result.cells, model.spec.confidence
    if ratios is None or result.excess is None or result.excess.estimate.isna().all():
        return None
    columns = group_columns(model, result, cells)
    name = result.measure.name
    if result.excess_from == "risks" and result.outcomes is not None and result.overall is not None:
        scale = absolute_scale(model, result.overall)
        heading = scale.units.heading(f"Standardised {scale.quantity}{scale.period}")
        risks = scale.units.scaled(result.outcomes)
        columns.append(tables.interval_column(heading, risks, confidence, scale.format))
        name = f"{scale.quantity} ratio"
    joint = tables.interval_column(capitalised(name), ratios, confidence, numbers.ratio)
    columns.append(joint.overwritten({result.reference: "1 (reference)"}))
    note = (
        f"RERI is the {name} with both factors, less that with each alone, plus one{_sum(result)}."
    )
    return Table(title="What RERI is worked out from", columns=tuple(columns), note=note)


def _sum(result: Interaction) -> str:
    """For the first group that has a RERI."""
    assert result.excess is not None and result.excess_ratios is not None
    known = result.excess[result.excess.measure == "RERI"].dropna(subset="estimate")
    if known.empty:
        return ""
    both, base = known.iloc[0], result.cells.iloc[result.reference]
    groups = zip(result.cells.stratum, result.cells.exposure, strict=True)
    ratios = dict(zip(groups, result.excess_ratios.estimate, strict=True))
    corners = (
        (both.stratum, both.exposure),
        (base.stratum, both.exposure),
        (both.stratum, base.exposure),
    )
    if any(pd.isna(ratios[corner]) for corner in corners):
        return ""
    terms = " − ".join(numbers.ratio(ratios[corner]) for corner in corners)
    which = f", for {both.stratum} and {both.exposure}" if len(known) > 1 else ""
    return f": {terms} + 1 = {numbers.ratio(both.estimate)}{which}"
