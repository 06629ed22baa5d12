"""What a statistician needs to check the briefing."""

import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version

import numpy as np

from epidash.analyses.confounding.findings.propensity import PropensityWeights
from epidash.analyses.diagnostics.findings.checklist import diagnosis_of, summary_sentence
from epidash.analyses.diagnostics.scope import checks_scope
from epidash.analyses.effect.findings.answer import (
    AbsoluteFigures,
    Answer,
    EstimateTables,
    needs_words,
    worded_of,
)
from epidash.analyses.effect.findings.causes import EachCause
from epidash.analyses.effect.findings.imputation import PooledAndComplete
from epidash.analyses.effect.findings.in_words import answer_in_words
from epidash.analyses.effect.findings.model_details import ModelDetails, TermTests
from epidash.analyses.effect.findings.predictions import PredictedProbabilities
from epidash.analyses.effect.headline import headline_row
from epidash.analyses.effect.methods import model_method, standardisation_method
from epidash.analyses.explore.findings.table_one import TableOne
from epidash.analyses.explore.people import People
from epidash.analyses.interaction.findings.subgroups import MostAffected
from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.rows import PersonRows
from epidash.datasets.describe.survey import subpopulation
from epidash.models.postestimation.standardise import why_not_absolute, why_not_standardised
from epidash.models.question.compatibility import why_unsupported
from epidash.models.question.described import columns_needed
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.present import policy
from epidash.present.finding import Finding, ModelTopic
from epidash.present.publication import published
from epidash.present.workbench import Workbench
from epidash.report.audience import Release
from epidash.report.document import Block, Heading, Paragraph, Pictures, Point, page_wide

_LIBRARIES = ("epidash", "numpy", "pandas", "scipy", "statsmodels")
_GUESSABLE_ROWS = 50


def model_appendix(release: Release, spec: ModelSpec) -> Iterator[Block]:
    bench = release.bench
    model = bench.model(spec)
    if spec.exposure is not None and (answer := release.answer(Answer(spec=spec))):
        yield Heading(text="The result in full")
        has_estimate = headline_row(model, model.exposure_effects) is not None
        yield Paragraph(text=answer.sentence if has_estimate else _in_words(bench, spec))
        yield from (Pictures(charts=(chart,)) for chart in answer.charts)
    yield Heading(text="Table 1: who was studied")
    yield from table_one_blocks(release, model)
    yield Heading(text="The model")
    for topic in _model_topics(model, needs_words(bench, spec)):
        with suppress(InputError):
            finding = release.answer(topic(spec=spec))
            for table in finding.tables if finding else ():
                yield from page_wide(table)
    yield Heading(text="Methods")
    methods = [model_method(model)]
    if not why_not_standardised(model):
        methods.append(standardisation_method(model))
    if not why_unsupported(model, "diagnostics"):
        methods += filter(None, [summary_sentence(diagnosis_of(bench, spec)), checks_scope(model)])
    yield Paragraph(text=" ".join([*methods, f"The analysis used epidash {version('epidash')}."]))


def provenance(data: Dataset, steps: Sequence[str]) -> Iterator[Block]:
    yield Point(label="Data", lines=(". ".join(filter(None, [data.name, data.source])),))
    yield Point(label="Preparation", lines=tuple(steps) or ("The data were used as read.",))
    digest = f"SHA-256 {data.digest}"
    if policy.in_force() and len(data.frame.head(10_000).drop_duplicates()) <= _GUESSABLE_ROWS:
        digest = "Withheld: in so simple a table, it would confirm a guess at the exact counts."
    yield Point(label="Digest of the data", lines=(digest,))


def versions() -> Point:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return Point(label="Versions", lines=(f"{libraries}, Python {platform.python_version()}",))


def _model_topics(model: FittedModel, is_in_words: bool) -> Iterator[Callable[..., ModelTopic]]:
    yield EstimateTables
    if is_in_words:
        return
    if not why_not_standardised(model):
        yield AbsoluteFigures
    elif model.sample.levels and not why_not_absolute(model):
        yield PredictedProbabilities
    if model.spec.competing:
        yield EachCause
    if model.pooling:
        yield PooledAndComplete
    if model.spec.propensity:
        yield partial(PropensityWeights, estimand=model.spec.propensity)
    # These cost a fit for each term, and a single comparison has its own p-value.
    if len(model.exposure_effects) > 1:
        yield TermTests
    yield ModelDetails
    yield MostAffected


def _in_words(bench: Workbench, spec: ModelSpec) -> str:
    """An empty cell leaves no estimate, but its exact limit may still give a conclusion."""
    found = worded_of(bench, spec)
    return answer_in_words(found._replace(effects=found.effects.assign(in_words=True))).sentence


def _hides_groups(bench: Workbench, model: FittedModel) -> bool:
    if not needs_words(bench, model.spec) or (cells := worded_of(bench, model.spec).cells) is None:
        return False
    return len(cells) < len(np.unique(model.sample.predictors[model.spec.predictors[0]]))


def table_one_blocks(release: Release, model: FittedModel) -> Iterator[Block]:
    """Of the model's rows."""
    style, hides_groups = policy.style(), _hides_groups(release.bench, model)
    if hides_groups:
        release.left_out.append(
            "The compared groups' counts, because they would narrow a small one down."
        )

    def described() -> Finding:
        spec, data = model.spec, rows_in_model(model)
        topic = TableOne.of(spec)
        is_rates = model.family.outcome == "count" and spec.time is not None and spec.predictors
        if is_rates and all(
            map(People(data, topic.focus, weighted=True).forms_groups, spec.predictors)
        ):
            topic = topic.replace(columns=spec.predictors, by=spec.exposure, rates=True)
        if hides_groups:
            others = tuple(column for column in topic.columns if column != spec.exposure)
            topic = topic.replace(
                columns=others, by=None if topic.by == spec.exposure else topic.by
            )
        with policy.writing(style):
            return topic.answer(Workbench(data))

    try:
        finding = published(
            release.bench.cached(("table one", model.spec, style), described)
        ).finding
    except InputError as error:
        finding = None
        release.left_out.append(f"{quoted('Table 1')}. {error}")
    if finding is None:
        yield Paragraph(text="There is no Table 1 for these data.", style="note")
        return
    table = finding.tables[0]
    note = f"These are the records in the model. {table.note}".strip()
    yield from page_wide(table.model_copy(update={"note": note}))


def rows_in_model(model: FittedModel) -> Dataset:
    data = model.data
    if model.rows.used == model.rows.total:
        return data
    columns = dict.fromkeys(
        [*columns_needed(data, model.spec), *(data.rows.columns if data.rows else ())]
    )
    part = subpopulation(data, np.unique(model.sample.positions), columns)
    # State what a row is, or the subset might raise a question that the whole table did not.
    return replace(part, rows=data.rows or PersonRows())
