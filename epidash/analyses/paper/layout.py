"""What the paper's tables share: indented labels, columns of counts, and footnotes."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from math import isnan

import pandas as pd

from epidash.analyses.paper.forest import INDENT
from epidash.analyses.paper.lines import COUNTS, FIGURES, Line
from epidash.analyses.paper.many import Failure
from epidash.core.notices import Notice
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.models.postestimation.exposure import is_sampled_on_outcome
from epidash.models.postestimation.recorded import counts_spells_as_people
from epidash.models.question.described import has_spells
from epidash.models.result import FittedModel
from epidash.models.sample.cells import count_cells, is_categorical, is_rate_table
from epidash.present import numbers, phrases, policy, tables
from epidash.present.public_notices import declared
from epidash.present.setting_words import competing_names
from epidash.present.tables import Column
from epidash.present.text import capitalised, with_detail

REFERENCE = "reference"
_MOST_REASONS = 5
_ESTIMANDS = {
    "ate": "inverse propensity scores",
    "att": "propensity scores, to resemble the exposed,",
    "overlap": "overlap weights",
}


def labelled(name: str, lines: Sequence[Line]) -> list[tuple[str, int | None]]:
    """Each row's label and its place among the lines. A heading has none."""
    rows: list[tuple[str, int | None]] = []
    for within, run in groupby(enumerate(lines), lambda pair: pair[1].within):
        heading, members = with_detail(name, within), list(run)
        if len(members) == 1:
            rows.append((f"{heading}, {members[0][1].comparison.text}", members[0][0]))
        else:
            rows += [(heading, None), *((INDENT + line.label, at) for at, line in members)]
    return rows


def frame_of(rows: Iterable[dict[str, object]], *more: str) -> pd.DataFrame:
    """label, text (which stands in for the estimate), fewest, FIGURES and COUNTS."""
    frame = pd.DataFrame(rows, columns=["label", "text", "fewest", *FIGURES, *COUNTS, *more])
    numeric = dict.fromkeys(frame.columns[2:], float)
    return frame.astype(numeric | {"text": object}).fillna({"fewest": 0})


def without_small(rows: pd.DataFrame) -> pd.DataFrame:
    """A chart and a sentence are published whole, so they must lack what a table would withhold."""
    rows, hidden = rows.copy(), policy.is_small(rows.fewest)
    rows.loc[hidden, rows.columns[3:]] = float("nan")
    rows.loc[hidden & (rows.text != ""), "text"] = numbers.WITHHELD
    return rows


def effect_column(model: FittedModel, name: str, rows: pd.DataFrame) -> Column:
    """With any `text` in the estimate's place. Downloads get the p-values too."""
    column = tables.effect_column(name, rows, model.spec.confidence, model.measure)
    values = column.values | {f"{name}, p": tuple(rows.p_value)}
    texts = {at: text for at, text in enumerate(rows.text) if isinstance(text, str)}
    return column.overwritten(texts).model_copy(update={"values": values})


def blanked(column: Column) -> Column:
    """Empty, and not a dash, in the rows that have no such number."""
    values = next(iter(column.values.values()))
    return column.overwritten({at: "" for at, value in enumerate(values) if isnan(value)})


def p_column(values: Iterable[float], heading: str = "p") -> Column:
    return blanked(tables.p_column(values, heading))


def count_columns(model: FittedModel, rows: pd.DataFrame) -> list[Column]:
    """People, events and person-time, as far as the model has them."""
    columns = []
    if is_sampled_on_outcome(model) and model.family.outcome == "binary":
        columns += [
            tables.count_column("Cases", rows.events),
            tables.count_column("Controls", rows.people - rows.events),
        ]
    elif not is_rate_table(model.sample, model.spec):
        columns.append(tables.count_column(phrases.row_name(model), rows.people))
    if model.n_events is not None and len(columns) < 2:
        is_counted = model.family.outcome == "count"
        columns.append(
            tables.count_column("Events", rows.events)
            if is_counted
            else tables.part_column("Events", rows.events, rows.people)
        )
    if model.spec.time is not None and "person_time" in rows:
        heading = with_detail("Person-time", model.data.unit(model.spec.time))
        is_large = rows.person_time.max() >= 1_000
        write = numbers.whole if is_large else numbers.number
        times = rows.person_time
        if policy.in_force():
            times = times.map(lambda time: float(f"{time:.3g}"))
        columns.append(tables.number_column(heading, times, write))
    return list(map(blanked, columns))


def events_of_people(model: FittedModel, rows: pd.DataFrame, group: str = "") -> Column:
    """`count_columns` in one, such as `159/339`, where there is no room for several."""
    parts = count_columns(model, rows[["people", "events"]])
    if parts[-1].heading == "Events":
        parts.reverse()
    heading = capitalised("/".join(part.heading.lower() for part in parts))
    cells = zip(*(part.text for part in parts), strict=True)
    return Column(
        heading=f"{group}: {heading.lower()}" if group else heading,
        kind="count",
        text=tuple("/".join(cell) if any(cell) else "" for cell in cells),
        values={
            ", ".join(filter(None, [group, name])): values
            for part in parts
            for name, values in part.values.items()
        },
    )


def size_of(model: FittedModel) -> float:
    """The total that may stand beside the sizes of the exposure's groups."""
    exposure = model.spec.predictors[:1]
    if policy.in_force() and is_categorical(model.sample, exposure) and not has_spells(model.data):
        return policy.total(count_cells(model.sample, exposure).people)
    return model.n_used


def people_phrase(model: FittedModel, size: float) -> str:
    many = phrases.row_name(model).lower()
    return numbers.counted(size, "person" if many == "people" else many.removesuffix("s"), many)


def adjustment_note(model: FittedModel) -> str:
    """`adjusted for age and sex`, in full."""
    spec, unweighted = model.spec, model.propensity or model
    names = phrases.labels(model, list(unweighted.design.variables)[1:], len(spec.covariates))
    parts = [f"adjusted for {names}" if names else "not adjusted"]
    if spec.propensity:
        parts = [f"weighted by {_ESTIMANDS[spec.propensity]} from {names}"]
    products = [term for term in unweighted.design.terms if len(term) > 1]
    parts += [f"with the interaction of {phrases.labels(model, term)}" for term in products]
    if spec.strata is not None:
        how = "within matched sets of" if model.family.matched else "stratified by"
        parts.append(f"{how} {phrases.labels(model, [spec.strata])}")
    return ", ".join(parts)


def setting_notes(model: FittedModel) -> list[str]:
    """The abbreviations, and whatever the estimates allow for that the counts do not show."""
    spec, measure = model.spec, model.measure
    notes = [f"{measure.symbol}, {measure.name}; CI, confidence interval."]
    if model.sample.survey:
        notes.append("Estimates allow for the survey's weights and design; counts are unweighted.")
    elif spec.propensity:
        notes.append("Counts are unweighted.")
    if spec.imputation:
        notes.append("Estimates are pooled over imputations of any missing values.")
        notes.append("Counts by group are of recorded values.")
    if counts_spells_as_people(model):
        notes.append("Someone whose group changed during follow-up is counted in each.")
    if spec.cluster:
        notes.append(f"Intervals allow for clustering by {phrases.labels(model, [spec.cluster])}.")
    if spec.competing:
        fate = "stay in the risk set" if model.family.subdistribution else "are censored then"
        notes.append(f"People with a competing event ({competing_names(model.data, spec)}) {fate}.")
    return notes


def failure_notices(data: Dataset, failures: Sequence[Failure]) -> list[Notice]:
    """The reasons may quote counts, so a published finding gives only the names."""

    def name(failure: Failure) -> str:
        return quoted(data.label(failure.column))

    explained = [] if policy.in_force() else failures[:_MOST_REASONS]
    messages = [f"{name(each)} has no estimate. {each.reason}" for each in explained]
    if rest := failures[len(explained) :]:
        messages.append(f"There is no estimate for {listed(list(map(name, rest)), 20)}.")
    return [declared(Notice(code="not_fitted", message=message)) for message in messages]


def warnings_of(*models: FittedModel) -> tuple[Notice, ...]:
    found = {(n.code, n.column): n for model in models for n in model.notices if n.level != "info"}
    return tuple(found.values())
