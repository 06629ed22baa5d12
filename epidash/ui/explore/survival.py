"""The controls of the Survival view."""

from epidash.analyses.explore.findings.cumulative_incidence import CumulativeIncidence
from epidash.analyses.explore.findings.kaplan_meier import SurvivalCurves
from epidash.analyses.explore.findings.parametric_curves import FittedCurves, Shown
from epidash.analyses.explore.people import MOST_GROUPS
from epidash.analyses.explore.survival.parametric import DISTRIBUTIONS
from epidash.datasets.describe.late_exposure import changing_twin
from epidash.datasets.describe.rows import SurveyRows
from epidash.models.families.registry import family_named
from epidash.models.focus import Focus
from epidash.models.question.described import focus_as_described
from epidash.models.question.spells import person_of_spells
from epidash.present.finding import Topic
from epidash.ui import state, widgets
from epidash.ui.amounts import typed_amount
from epidash.ui.explore import controls
from epidash.ui.explore.controls import groupings, keyed, usable
from epidash.ui.fit.competing_form import competing_events

_CURVES: dict[Shown, str] = {"best": "The best by AIC", "all": "All four"}
_CURVES |= {name: name for name in DISTRIBUTIONS}
_LANDMARK = (
    "A time chosen in advance. The curves follow those still at risk then, in the groups that they "
    "were then in."
)


def survival_topic(focus: Focus) -> Topic:
    """Cumulative incidence where events compete, and otherwise survival curves."""
    focus, question = _with_competing(focus), state.project().question
    among = groupings(focus, MOST_GROUPS, [focus.outcome, focus.time, *focus.competing])
    by = controls.column("survival", "Groups", among, _first_groups(focus), placeholder="None")
    landmark = None
    if focus.entry:
        key = keyed("landmark", focus.time)
        landmark = typed_amount("Landmark", None, float, placeholder="None", help=_LANDMARK, **key)
    if not (focus.competing or isinstance(state.project().data.rows, SurveyRows)):
        shown = widgets.choose_optional("Fitted curves", _CURVES, None, **keyed("fitted curves"))
        if shown:
            until = _time("Carry the curves to", "extrapolate", focus)
            return FittedCurves(focus=focus, by=by, landmark=landmark, shown=shown, horizon=until)
    is_survival = question is not None and family_named(question.family).outcome == "survival"
    strata = controls.column(
        "survival",
        "Stratify the test by",
        usable(focus, besides=[focus.outcome, focus.time, focus.entry, by]),
        question.strata if question and is_survival else None,
        placeholder="Nothing",
    )
    horizon = _time("Risk by" if focus.competing else "Restricted mean up to", "horizon", focus)
    topic = CumulativeIncidence if focus.competing else SurvivalCurves
    return topic(focus=focus, by=by, strata=strata, horizon=horizon, landmark=landmark)


def _with_competing(focus: Focus) -> Focus:
    """The question's competing events hold only for the question's own outcome."""
    data, question = state.project().data, state.project().question
    stated, _ = competing_events(data, "binary", dict(focus), dict(question or ()))
    return focus_as_described(data, focus.replace(**stated))


def _first_groups(focus: Focus) -> str | None:
    data, question = state.project().data, state.project().question
    exposure, person = question and question.exposure, person_of_spells(data, focus)
    if exposure and person:
        return changing_twin(data, exposure, person, str(focus.time)) or exposure
    return exposure or None


def _time(label: str, name: str, focus: Focus) -> float | None:
    time: float | None = typed_amount(
        label, None, float, placeholder="Automatic", **keyed(name, focus.time)
    )
    return time
