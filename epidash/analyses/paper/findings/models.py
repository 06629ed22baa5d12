"""Table 2: the crude and the adjusted models side by side."""

from collections.abc import Iterator
from math import isnan
from typing import ClassVar

import pandas as pd

from epidash.analyses.paper import layout
from epidash.analyses.paper.forest import INDENT
from epidash.analyses.paper.side_by_side import SideBySide, Variable, side_by_side
from epidash.core.notices import Notice
from epidash.datasets.dataset import Dataset
from epidash.present import numbers, phrases, tables
from epidash.present.finding import Finding, ModelTopic
from epidash.present.public_notices import declared
from epidash.present.tables import Table
from epidash.present.text import capitalised
from epidash.present.workbench import Workbench

TREND_METHOD = (
    "The p for trend is from a model with the ordered levels entered as 1, 2, 3 and so on."
)


class ModelsTable(ModelTopic):
    kind: ClassVar[str] = "models_side_by_side"
    needs_rows: ClassVar[bool] = True
    adjustments: tuple[tuple[str, ...], ...] = ()
    """The covariates of further models, besides the crude one and the question's."""
    every_term: bool = False
    same_rows: bool = True
    p_values: bool = False

    def analyse(self, bench: Workbench) -> SideBySide:
        adjustments = sorted([self.spec.covariates, *self.adjustments], key=len)
        return side_by_side(bench, self.spec, adjustments, self.every_term, self.same_rows)

    def describe(self, found: SideBySide, data: Dataset) -> Finding:
        widest, names = found.widest, model_names(len(found.models))
        frames = [_model_rows(found, place) for place in range(len(names))]
        first = frames[0]
        columns = [tables.text_column("", first.label), *layout.count_columns(widest, first)]
        for name, rows in zip(names, frames, strict=True):
            columns.append(layout.effect_column(widest, f"{name} {widest.measure.symbol}", rows))
            if self.p_values:
                shown = rows.p_value.where(rows.text.isna())
                columns.append(layout.p_column(shown).model_copy(update={"values": {}}))
        exposure = (
            "each predictor"
            if self.every_term
            else phrases.labels(widest, widest.spec.predictors[:1])
        )
        title = (
            f"{capitalised(phrases.plural(widest.measure))} for {phrases.outcome_phrase(widest)}, "
            f"by {exposure}"
        )
        note = " ".join(self._notes(found, names))
        has_trend = any(
            each and not isnan(each.trend) for v in found.variables for each in v.by_model
        )
        method = (
            "Crude estimates and those with each adjustment were fitted "
            f"{'to the same rows' if found.share_rows else 'each to its own complete rows'}."
        )
        table = Table(title=title, columns=tuple(columns), note=note, rests_on=tuple(first.fewest))
        return Finding(
            title=title,
            rests_on=(),
            tables=(table,),
            notices=(*self._notices(found), *layout.warnings_of(*found.models)),
            method=f"{method} {TREND_METHOD}" if has_trend else method,
        )

    def _notes(self, found: SideBySide, names: list[str]) -> Iterator[str]:
        widest = found.widest
        for name, model in zip(names, found.models, strict=True):
            size = layout.people_phrase(model, layout.size_of(model))
            about = layout.adjustment_note(model)
            if self.every_term and name == names[0]:
                about = f"each predictor alone{about.removeprefix('not adjusted')}"
            elif self.every_term:
                exposure = phrases.labels(model, model.spec.predictors[:1])
                joined = ", " if len(model.spec.covariates) > 1 else " and "
                about = about.replace(
                    "adjusted for ", f"mutually adjusted for {exposure}{joined}", 1
                )
            if not found.share_rows:
                yield f"{name}: {about} ({size})."
            elif name == "Adjusted" and about.startswith("adjusted "):
                yield f"{capitalised(about)}."
            elif about != "not adjusted":
                yield f"{name}: {about}."
        size = layout.people_phrase(widest, layout.size_of(widest))
        if not found.share_rows:
            yield f"The models use different rows. Counts are of the {size} that they all share."
        elif len(names) > 1:
            yield f"{'Both' if len(names) == 2 else 'All'} use the same {size}."
        yield from layout.setting_notes(widest)

    def _notices(self, found: SideBySide) -> Iterator[Notice]:
        widest = found.widest
        if self.every_term:
            message = (
                "The adjustment was chosen for the exposure, so do not read the covariates' rows "
                "as their own effects."
            )
            yield declared(Notice(code="covariate_rows", level="info", message=message))
        if not found.share_rows:
            message = (
                "The models use different rows, so a change between them may come from who is "
                "missing and not from the adjustment."
            )
            yield declared(Notice(code="different_rows", message=message))
        elif not widest.pooling and (
            extra := [c for c in widest.rows.missing if c not in self.spec.columns]
        ):
            message = (
                f"Rows without {phrases.labels(widest, extra)} are left out of every model here, "
                "so the figures may differ from the main answer."
            )
            yield declared(Notice(code="fewer_rows", level="info", message=message))


def model_names(count: int) -> list[str]:
    adjusted = ["Adjusted"] if count == 2 else [f"Model {number}" for number in range(1, count)]
    return ["Crude", *adjusted]


def _model_rows(found: SideBySide, place: int) -> pd.DataFrame:
    """Every model has the same rows, with the same labels and counts."""
    return layout.frame_of(row for each in found.variables for row in _rows(found, each, place))


def _rows(found: SideBySide, variable: Variable, place: int) -> Iterator[dict[str, object]]:
    own, column = variable.by_model[place], variable.lines[0].column
    for label, at in layout.labelled(found.widest.data.label(column), variable.lines):
        if at is None:
            yield {"label": label, "text": ""}
            continue
        row = {"label": label, "fewest": variable.fewest, **variable.counts.iloc[at]}
        if own is None:
            yield row | {"text": ""}
        elif variable.lines[at].is_reference:
            yield row | {"text": layout.REFERENCE}
        else:
            yield row | {
                "text": numbers.WITHHELD if own.is_withheld else None,
                **own.figures.iloc[at],
            }
    if any(each and not isnan(each.trend) for each in variable.by_model):
        row = {"label": f"{INDENT}p for trend", "fewest": variable.fewest}
        if own is None:
            yield row | {"text": ""}
        else:
            yield row | {"text": numbers.p_value(own.trend), "p_value": own.trend}
