"""What to ask about follow-up times, and when they give no risks."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from epidash.core.errors import InputError
from epidash.core.wording import listed, quoted
from epidash.datasets.columns import as_levels, as_numbers, implied_event
from epidash.datasets.dataset import Dataset, cached_per_dataset
from epidash.datasets.describe import endings, guess
from epidash.datasets.describe.hints import hints_of
from epidash.datasets.describe.questions import Answer, Question, denial, name_of, question
from epidash.datasets.steps.moments import DAYS_IN
from epidash.models.families.registry import family_named
from epidash.models.focus import Focus
from epidash.models.question.described import has_spells, spells_phrase
from epidash.models.question.immortal_time import immortal_time_question
from epidash.models.question.spells import require_sound_spells
from epidash.models.spec import ModelSpec

_UNEVEN_BLANKS = 0.2
_FEWEST_BLANKS = 5
_NEARLY_ALL = 0.9
_MOST_OFFERED = 3
_MOST_SAMPLED = 5_000
_FEWEST_TIMES = 20
_MOST_ZEROS = 0.02


def late_entry_question(data: Dataset, focus: Focus) -> Iterator[Question]:
    if focus.time and not focus.entry and data.about(focus.time).entry is None:
        column = None if data.about(focus.time).ordinary else guess.entry_column(data, focus.time)
        if column is not None and column not in focus.confirmed:
            yield question(
                "late_entry",
                focus.time,
                f"Did people come under observation only at {name_of(data, column)}? If so, "
                "counting them as at risk from time zero biases the answer.",
                [
                    Answer(words="Yes, that is the entry time", column={"entry": column}),
                    denial("No, all were followed from zero"),
                ],
            )


def unused_time_question(data: Dataset, spec: ModelSpec) -> Iterator[Question]:
    """For a model of who had an outcome, in a file that seems to say when."""
    if spec.design not in ("cohort", "trial") or spec.trials or spec.strata:
        return
    named = guess.named(data, "follow_up")
    timed = [c for c in data.info if data.unit(c) in DAYS_IN and "age" not in hints_of(c)]
    columns = [*named, *guess.named(data, "duration"), *timed]
    cox: dict[str, Any] = {"family": "cox"}
    if spec.cluster:  # Among a person's rows, most such names say when each was measured.
        columns = [c for c in named if "visit" not in hints_of(c) and data.frame[c].nunique() > 20]
        cox |= {"correlation": None, "visit": None}
    elif not named:
        columns += _shaped_like_follow_up(data, spec.outcome, spec.event)
    for column in dict.fromkeys(columns):
        if column in (*spec.columns, *spec.confirmed) or data.about(column).ordinary:
            continue
        if _ends_sooner(data, spec.outcome, spec.event, column, 2 if column in named else 4):
            yield question(
                "follow_up_unused",
                column,
                f"Is {name_of(data, column)} how long people were followed? It varies widely, and "
                "this model takes everyone to have been followed equally long.",
                [
                    Answer(words="Yes, use a Cox model", model=cox | {"time": column}),
                    denial("No, or I want to ignore it"),
                ],
            )


@cached_per_dataset
def _shaped_like_follow_up(data: Dataset, outcome: str, event: str | None) -> list[str]:
    """By their values alone: much shorter with the event, and cut off by the study's end."""
    rows = slice(None, None, len(data.frame) // _MOST_SAMPLED + 1)
    levels = as_levels(data.column(outcome).iloc[rows])
    had = levels == (event or implied_event(list(levels.categories)))
    spared, found = ~had & levels.notna(), []
    for column, values in data.frame.iloc[rows].select_dtypes("number").items():
        times = values.to_numpy(float, na_value=np.nan)
        short, long = times[had & (times > 0)], times[spared & (times > 0)]
        if min(len(short), len(long)) < _FEWEST_TIMES or (times <= 0).mean() > _MOST_ZEROS:
            continue
        usual = np.median(long)
        is_shaped = 2 * np.median(short) < usual < short.max() and long.max() < 3.5 * usual
        if is_shaped and "person" not in hints_of(column) and len(np.unique(times)) > _FEWEST_TIMES:
            found.append(column)
    return found


@cached_per_dataset
def _ends_sooner(data: Dataset, outcome: str, event: str | None, time: str, errors: int) -> bool:
    """Times vary widely with no event, and with one are shorter by so many standard errors."""
    levels, values = as_levels(data.column(outcome)), guess.numbers_in(data, time)
    if values is None or len(levels.categories) < 2:
        return False
    times = pd.Series(values)
    longest = times.groupby(levels, observed=False).mean().fillna(0).idxmax()
    if longest == (event or implied_event(list(levels.categories))):
        return False
    spared, others = times[levels == longest], times[levels.notna() & (levels != longest)]
    is_sooner = spared.mean() - others.mean() > errors * np.hypot(spared.sem(), others.sem())
    # Where the spared outlast every event, the outcome is by a fixed time, such as five years.
    short = min(spared.quantile(0.9) / 2, others.max())
    return bool(is_sooner and 0 <= spared.quantile(0.1) < short)


def follow_up_questions(
    data: Dataset, focus: Focus | ModelSpec, compared: Sequence[str] = ()
) -> list[Question]:
    """`compared` are the columns whose groups are compared. Raises if no answer could be right."""
    if focus.time is None or focus.outcome is None or getattr(focus, "outcome_is_count", False):
        return []
    require_sound_spells(data, focus)
    blanks = _blank_time_question(data, focus, focus.outcome, focus.time)
    return blanks or immortal_time_question(data, focus, compared)


def _blank_time_question(
    data: Dataset, focus: Focus | ModelSpec, outcome: str, time: str
) -> list[Question]:
    """A time that is blank mostly with the event, or mostly without it, is not blank by chance."""
    if (blanks := _blank_times(data, outcome, focus.event, time, focus.frequency)) is None:
        return []
    count, total, has_event = blanks
    message = (
        f"{name_of(data, time)} is blank for {count:,} of the {total:,} "
        f"{'with' if has_event else 'without'} the event, and far less often for the others. "
        "Leaving those out would distort the answer."
    )
    if count >= _NEARLY_ALL * total:
        raise InputError(
            f"{message} Give everyone the time until their follow-up ended, or clear the follow-up "
            "time to compare risks.",
            code="blank_follow_up",
            column=time,
        )
    if time in focus.confirmed or data.about(time).ordinary:
        return []
    risks = Answer(words="Compare risks, without the time", model={"time": None, "entry": None})
    answers = [risks, denial("Leave them out anyway")]
    return [question("blank_follow_up", time, f"{message} What should be done?", answers)]


@cached_per_dataset
def _blank_times(
    data: Dataset, outcome: str, event: str | None, time: str, frequency: str | None
) -> tuple[int, int, bool] | None:
    blank = data.column(time).isna().to_numpy()
    if not blank.any():
        return None
    people = np.nan_to_num(as_numbers(data, frequency)) if frequency else np.ones(len(blank))
    levels = as_levels(data.column(outcome))
    had = levels == (event or implied_event(list(levels.categories)))
    groups = np.array([~had & levels.notna(), had])
    sizes, blanks = groups @ people, (groups & blank) @ people
    if blanks.sum() < _FEWEST_BLANKS or not (sizes > 0).all():
        return None
    shares, overall = blanks / sizes, blanks.sum() / sizes.sum()
    noise = np.sqrt(overall * (1 - overall) * (1 / sizes).sum())
    if np.ptp(shares) < max(_UNEVEN_BLANKS, 3 * noise):
        return None
    worse = int(shares.argmax())
    return round(blanks[worse]), round(sizes[worse]), bool(worse)


def competing_question(
    data: Dataset, focus: Focus | ModelSpec, blocks: bool = True
) -> list[Question]:
    outcome, time = focus.outcome, focus.time
    if outcome is None or time is None or outcome in focus.confirmed:
        return []
    if focus.competing or data.about(outcome).competing is not None:
        return []
    if others := endings.other_levels(data, outcome, focus.event):
        found = f"{name_of(data, outcome)} can also be {listed([quoted(v) for v in others])}."
        # The event is listed too, so that it competes in turn when a rival becomes the event.
        offers = {
            listed(list(map(quoted, rivals))): [*rivals, str(focus.event)]
            for rivals in endings.likely_rivals(others)
        }
    elif others := endings.other_endings(data, outcome, focus.event, time):
        found = f"{name_of(data, others[0])} is recorded for some who never had it."
        offers = {name_of(data, column): [column] for column in others[:_MOST_OFFERED]}
    else:
        return []
    message = (
        f"Can another event, such as death, rule this one out? {found} If so, risks over time "
        "that ignore it are too high."
    )
    answers = [
        Answer(words=f"Yes, {words}", column={"competing": v}) for words, v in offers.items()
    ]
    answers.append(Answer(words="No, they were only censored", column={"competing": []}))
    return [question("competing_events", outcome, message, answers, blocks)]


def why_no_standardised_risk(data: Dataset, spec: ModelSpec) -> str:
    if has_spells(data):
        return f"{spells_phrase(data)}, and risks over time cannot yet be worked out from spells."
    if not data.from_frame and competing_question(data, spec):
        return "Risks over time wait for your word on whether another event can rule this one out."
    if not spec.competing:
        return ""
    if not family_named(spec.family).step_baseline:
        return "With competing events, risks over time need a Cox or a Fine-Gray model."
    if spec.periods or spec.time_varying:
        return "With competing events, risks over time need hazard ratios that are constant."
    return ""
