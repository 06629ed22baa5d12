"""What to ask before an analysis that may misread its rows.

Pages and briefings give no answer until these are settled. In Python they are notices.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

from epidash.core.notices import Notice
from epidash.core.wording import listed
from epidash.datasets.dataset import Dataset, cached_per_dataset
from epidash.datasets.describe import guess
from epidash.datasets.describe.hints import hints_of
from epidash.datasets.describe.questions import Answer, Question, denial, name_of, question
from epidash.datasets.describe.rows import CountRows, PersonRows, SurveyRows
from epidash.datasets.steps.choosing import Deduplicate
from epidash.datasets.steps.deriving import Compute
from epidash.models.families.registry import family_named
from epidash.models.focus import Focus
from epidash.models.question.follow_up import (
    competing_question,
    follow_up_questions,
    late_entry_question,
    unused_time_question,
)
from epidash.models.spec import ModelSpec

_MOST_OFFERED = 3
_DESIGN_WORDS = {
    "strata": "people were sampled within each of these (strata)",
    "psu": "only some of these were sampled (primary sampling units)",
}


def model_questions(data: Dataset, spec: ModelSpec) -> tuple[Question, ...]:
    """For a question that is `as_described`."""
    for column in spec.columns:
        data.column(column)  # Refuses a column that has gone, or that could not be read.
    family, focus = family_named(spec.family), Focus.of(spec)
    if spec.strata or spec.weights:
        focus = focus.replace(confirmed=(*spec.confirmed, *spec.roles.values()))
    found = row_questions(data, focus, spec.predictors)
    if not focus.outcome_is_count:
        found += follow_up_questions(data, spec.replace(confirmed=focus.confirmed), spec.predictors)
    if family.outcome == "binary" and not (spec.cluster or spec.trials):
        found += _follow_up_as_covariate(data, spec)
    if family.outcome in ("binary", "nominal") and not found:
        found += islice(unused_time_question(data, spec), 1)
    if family.outcome == "survival":
        found += competing_question(data, focus, blocks=False)
    return tuple(found)


def row_questions(
    data: Dataset, focus: Focus, predictors: Collection[str] = (), counts_cases: bool = False
) -> list[Question]:
    """`counts_cases` is for an analysis that, with no outcome, takes each row for one case."""
    found: list[Question] = []
    rows = data.rows
    is_plain = isinstance(rows, PersonRows) and not (rows.cluster or rows.matched_set)
    is_counted = bool(focus.frequency or focus.trials)
    if rows is None:
        found += _survey(data)
    found += _unused_design(data, [focus.outcome, *predictors])
    # Next week's file may repeat an id that this week's did not.
    if (rows is None or (is_plain and getattr(rows, "id", None))) and not is_counted:
        related = [*_matched(data, focus), *_repeats(data, focus)]
        found += [each for each in related if each.column not in predictors]
    is_sized = focus.time and focus.outcome_is_count
    if rows is None and not (is_counted or is_sized or focus.linked_by):
        found += _table(data, focus, predictors, counts_cases)
    if focus.outcome_is_count and not (focus.time or isinstance(rows, CountRows) or found):
        found += size_questions(data, focus)
    found += late_entry_question(data, focus)
    return [each for each in found if each.column not in focus.confirmed][:1]


def _survey(data: Dataset) -> Iterator[Question]:
    if design := guess.survey(data):
        yield question(
            "survey",
            design.weight,
            f"Is {name_of(data, design.weight)} a survey's sampling weight? If so, figures that "
            "ignore it, or take it for a count, are wrong for the population.",
            [
                Answer(words="Yes, this is a weighted survey", rows=design),
                denial("No, or I want only the people in the file"),
            ],
        )


def _unused_design(data: Dataset, analysed: Collection[str | None]) -> Iterator[Question]:
    for column, roles in guess.unused_design(data):
        assert data.rows is not None
        if column in analysed and not hints_of(column) & {"strata", "psu"}:
            continue
        answers = [
            Answer(words=f"Yes, {_DESIGN_WORDS[role]}", rows=data.rows.replace(**{role: column}))
            for role in roles
        ]
        yield question(
            "survey_design",
            column,
            f"Was the survey sampled by {name_of(data, column)}? If so, the intervals are wrong "
            "until the design includes it.",
            [*answers, denial("No, it played no part in the sampling")],
        )


def _matched(data: Dataset, focus: Focus) -> Iterator[Question]:
    if focus.linked_by or focus.time or not (column := guess.matched_sets(data)):
        return
    is_unstated = focus.design is None and focus.outcome is not None
    if focus.design == "case_control" or (
        is_unstated and guess.has_one_case_each(data, column, str(focus.outcome))
    ):
        yield question(
            "related_rows",
            column,
            f"Are these matched sets? Several rows share each value of {name_of(data, column)}. If "
            "so, ignoring the matching biases the answer.",
            [
                Answer(words="Yes, they are matched", rows=PersonRows(matched_set=column)),
                denial("No, the rows are independent"),
            ],
        )


def _repeats(data: Dataset, focus: Focus) -> Iterator[Question]:
    if (repeats := guess.repeated_ids(data)) is None:
        return
    column, rows = repeats.column, repeats.described
    if focus.linked_by and (rows.start is None or focus.entry == rows.start):
        return
    found = (
        f"{name_of(data, column)} has {repeats.people:,} different values in {repeats.rows:,} rows"
    )
    if rows.start is not None:
        span = f"from {name_of(data, rows.start)} to {name_of(data, rows.stop)}"
        message = f"Is each row one spell of a person's follow-up, {span}? {found}."
        answers = [Answer(words=f"Yes, these are spells of {repeats.people:,} people", rows=rows)]
    else:
        message = f"Why do some rows share an id? {found}, so the rows may not be separate people."
        answers = [
            Answer(words="They are visits or measurements of one person", rows=rows),
            Answer(words="They are duplicates: keep the first", step=Deduplicate(by=(column,))),
            Answer(words="Keep the last", step=Deduplicate(by=(column,), keep="last")),
        ]
        if focus.design == "case_control":
            answers.append(Answer(words="They are matched", rows=PersonRows(matched_set=column)))
    yield question("related_rows", column, message, [*answers, denial("They are different people")])


def _table(
    data: Dataset, focus: Focus, predictors: Collection[str], counts_cases: bool
) -> Iterator[Question]:
    if (table := guess.count_table(data)) is None:
        return
    outcome, guessed = focus.outcome, guess.guess_rows(data)
    counts = [column for column in table.counts if column not in (*predictors, focus.time)]
    answers, offers = [], []
    if outcome in table.counts:
        offers = guess.sizes_for(data, table, outcome)
        answers = [
            _with_and_without(data, outcome, c) for c in guess.others_counted(data, table, outcome)
        ]
    elif counts_cases and outcome is None:
        sized = (next(iter(guess.sizes_for(data, table, c)), CountRows(cases=c)) for c in counts)
        offers = [rows for rows in sized if "cases" in hints_of(str(rows.cases))]
        offers = offers or [CountRows(cases=column) for column in counts]
    elif outcome in table.keys:
        offers = [CountRows(people=column) for column in counts]
    elif outcome is not None:
        offers = [CountRows(people=c) for c in guess.people_counted(data, table) if c in counts]
    elif isinstance(guessed, CountRows) and not table.is_series:
        offers = [guessed] if guessed.people or guessed.person_time or guessed.population else []
    answers += [Answer(words=f"Yes, {counted_phrase(data, rows)}", rows=rows) for rows in offers]
    if answers := answers[:_MOST_OFFERED]:
        column = outcome if outcome in (*table.counts, *table.keys) else offers[0].columns[0]
        each = listed([name_of(data, key) for key in table.keys])
        sign = f"It has one row for each {each}" if each else f"It has {name_of(data, counts[0])}"
        yield question(
            "uncounted_table",
            column,
            f"Is this a table of counts? {sign}, so a row may stand for many people.",
            [*answers, Answer(words="No, each row is one person", rows=PersonRows())],
        )


def _with_and_without(data: Dataset, cases: str, others: str) -> Answer:
    total = f"{cases} + {others}"
    return Answer(
        words=f"Yes, {name_of(data, cases)} had the outcome and {name_of(data, others)} did not",
        step=Compute(formula=f"[{cases}] + [{others}]", into=total),
        rows=CountRows(cases=cases, population=total),
    )


@cached_per_dataset
def design_remarks(data: Dataset) -> tuple[Notice, ...]:
    """Where a survey's weights or its PSUs go unused, each result says so."""
    if data.rows is None and not any(about.ordinary for about in data.info.values()):
        return ()
    if isinstance(data.rows, SurveyRows):
        return _no_psus(data.rows)
    if (design := guess.survey(replace(data, info={}))) is None:
        return ()
    message = (
        f"{name_of(data, design.weight)} is not used as a weight, so these figures describe the "
        "people in the file and not a population."
    )
    return (Notice(code="unweighted", level="info", message=message, column=design.weight),)


def _no_psus(rows: SurveyRows) -> tuple[Notice, ...]:
    """The more of the design is stated, the likelier it is that there are none."""
    if rows.psu or rows.replicates or rows.population or rows.fraction:
        return ()
    message = (
        "The design names no primary sampling units, so people are taken as sampled one by one. If "
        "the survey sampled clusters, such as areas or schools, the intervals are too narrow. The "
        "Data page states the design, under “One row is”."
    )
    if rows.strata:
        return (Notice(code="strata_alone", level="info", message=message),)
    return (Notice(code="weights_alone", message=message),)


def counted_phrase(data: Dataset, rows: CountRows) -> str:
    if rows.cases is None:
        return f"{name_of(data, rows.people)} is the number of people"
    if rows.person_time:
        return f"{name_of(data, rows.cases)} in the person-time {name_of(data, rows.person_time)}"
    if rows.population:
        return f"{name_of(data, rows.cases)} out of {name_of(data, rows.population)}"
    return f"{name_of(data, rows.cases)} is the number of cases"


def size_questions(data: Dataset, focus: Focus) -> Iterator[Question]:
    hinted = (guess.named(data, hint) for hint in ("person_time", "follow_up", "population"))
    for column in dict.fromkeys(name for names in hinted for name in names):
        values = guess.numbers_in(data, column)
        if column in (focus.outcome, focus.frequency) or values is None:
            continue
        is_total = "population" in hints_of(column) and "running_total" in hints_of(column)
        is_visit = "visit" in hints_of(column) and focus.linked_by is not None
        if not (is_total or is_visit) and guess.varies_above_zero(values[values != 0]):
            role = "population" if "population" in hints_of(column) else "person_time"
            rates = Answer(words="Yes, compare rates", model={"time": column})
            if data.rows is None and focus.frequency is None:
                rows = CountRows.model_validate({"cases": focus.outcome, role: column})
                rates = Answer(words=rates.words, rows=rows)
            yield question(
                "person_time",
                column,
                f"Is {name_of(data, column)} the time or the population at risk in each row? "
                "Without it, a group that was watched for longer seems to be at higher risk.",
                [
                    rates,
                    denial("No, compare the counts as they are"),
                ],
            )


def _follow_up_as_covariate(data: Dataset, spec: ModelSpec) -> Iterator[Question]:
    for column in spec.covariates:
        if column not in guess.named(data, "follow_up") or column in spec.confirmed:
            continue
        if data.frame[column].head(1_000).nunique() > 10:
            survival = Answer(words="Yes, use a Cox model", model={"family": "cox", "time": column})
            no = denial("No, adjust for it")
            yield question(
                "follow_up_as_covariate",
                column,
                f"Is {name_of(data, column)} how long people were followed? If so, the event cuts "
                "it short, and adjusting for it biases the answer.",
                [no] if spec.design == "case_control" else [survival, no],
            )
