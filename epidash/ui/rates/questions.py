"""What the Rates page asks only when the data call for it, and boxes to change those answers."""

from epidash.analyses.rates.doubts import DOUBTS, field_for
from epidash.analyses.rates.findings.topic import strata_for
from epidash.analyses.rates.spec import RateSpec
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.ui import state, widgets
from epidash.ui.rates.question_card import question_card


def ask_about_rates(spec: RateSpec) -> bool:
    """Whether the rates wait for an answer."""
    if (fault := _doubts(spec)[0]) is None or (field := field_for(fault.code)) is None:
        return False
    question_card(fault.message, "rates", field, DOUBTS[field].replies)
    return True


def with_answers(spec: RateSpec, earlier: RateSpec | None) -> RateSpec:
    """A doubt that does not hold up the rates gets its box before it has an answer."""
    for field, doubt in DOUBTS.items():
        subject, default = [getattr(spec, name) for name in doubt.about], getattr(spec, field)
        is_same = earlier and subject == [getattr(earlier, name) for name in doubt.about]
        was = getattr(earlier, field) if is_same else default
        if was != default or (field == "blank_cases" and doubt.code in _doubts(spec)[1]):
            unanswered = "It is not known" if field == "blank_cases" else "Ask me again"
            shown, key = None if was == default else was, state.widget_key(field, *subject)
            answer = widgets.choose_optional(doubt.label, doubt.replies, shown, key, unanswered)
            spec = spec.replace(**{field: default if answer is None else answer})
    return spec


def _doubts(spec: RateSpec) -> tuple[Notice | None, set[str]]:
    """What stops the rates, or else the codes of their notices."""

    def find() -> tuple[Notice | None, set[str]]:
        try:
            return None, {notice.code for notice in strata_for(state.bench(), spec).notices}
        except InputError as error:
            return Notice(code=error.code, message=str(error)), set()

    return state.bench().cached(("doubts about rates", spec), find)
