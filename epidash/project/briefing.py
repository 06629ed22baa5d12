"""From a Project to its briefing, in any format."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from epidash.analyses.outbreak.findings.situation import SituationReport
from epidash.analyses.paper.findings.flow import FlowDiagram
from epidash.analyses.rates.findings.selection import main_topic
from epidash.analyses.trends.findings.answer import TrendAnswer
from epidash.analyses.trends.findings.details import PlaceboDates
from epidash.core.errors import InputError
from epidash.core.notices import OpenQuestion
from epidash.core.wording import quoted
from epidash.datasets.describe.questions import require_answered
from epidash.models.question.described import as_described
from epidash.models.spec import ModelSpec
from epidash.present import policy
from epidash.present.policy import Policy, Style
from epidash.present.public_notices import publishable
from epidash.present.workbench import Workbench
from epidash.project.flow import described_steps, flow_diagram
from epidash.project.record import Project
from epidash.project.settings import disclosure_numbers
from epidash.report.audience import Release
from epidash.report.briefing import Briefing, Pin, pin_of
from epidash.report.document import (
    SIMULATED,
    Block,
    Document,
    Heading,
    Paragraph,
    Point,
    finding_blocks,
)
from epidash.report.formats.html import as_html
from epidash.report.formats.pictures import warm_up
from epidash.report.formats.registry import checked_ending, missing_glyphs, rendered
from epidash.report.logo import checked_logo
from epidash.report.sections.appendix import model_appendix, provenance, versions
from epidash.report.sections.model_answer import early_headline, question_page
from epidash.report.sections.opening import Opening
from epidash.report.sections.other_answers import data_page, finding_page, scenario_page
from epidash.report.sections.situation import situation_page

OUTDATED_HEADLINE = "The figures have changed since this headline was written."
_FOR_THE_TEAM = "For the study team only: exact counts, not for publication"
_SCENARIOS = "Simulated scenarios: a comparison of options, not a forecast"
_EARLIER = Paragraph(text="This result comes from earlier data.", style="warning")


class Draft(NamedTuple):
    """Page one as epidash would word it, and the pins that are still to be placed."""

    opening: Opening
    pins: tuple[Pin, ...]
    question: ModelSpec | None = None


def write_briefing(project: Project, path: str | Path, bench: Workbench | None = None) -> list[str]:
    """Write a project's briefing to a file, for the audience that `project.briefing` names.

    Parameters
    ----------
    project : the data, the question and the author's text.
    path : ends in .pdf, .docx, .pptx or .html.
    bench : results already worked out from the project's data, to save time.

    Returns
    -------
    What the author should be told, such as which results were left out.
    """
    path = Path(path)
    ending = checked_ending(path.suffix)
    warm_up()
    bench = bench or project.workbench()
    document = briefing_document(project, bench)
    content = rendered(document, ending)
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{quoted(path)} could not be written: {error.strerror}.") from None
    remarks = [f"Left out for this audience: {what}" for what in document.hidden]
    if is_outdated(project.briefing, draft(project, release_for(project, bench)).opening):
        remarks.append(OUTDATED_HEADLINE)
    if ending != ".html" and (missing := missing_glyphs(document)):
        remarks.append(missing)
    return remarks


def briefing_html(project: Project, bench: Workbench | None = None) -> str:
    """One self-contained page, with no rows of data."""
    return as_html(briefing_document(project, bench))


def refresh_pins(project: Project, bench: Workbench | None = None) -> tuple[Project, list[str]]:
    """Work every stale pin out again from the project's data.

    A pin that the data no longer support stays, marked as out of date, and the list says why. One
    that may be another study's is left alone.
    """
    bench, briefing, problems = bench or project.workbench(), project.briefing, []
    with policy.writing(Style(number_format=project.number_format)):
        for place, pin in enumerate(briefing.pins):
            try:
                if pin.is_stale(bench) and pin.is_own:
                    briefing = briefing.with_pin(place, _refreshed(pin, project, bench))
            except InputError as error:
                problems.append(f"{quoted(pin.heading)} could not be refreshed. {error}")
    return project.replace(briefing=briefing), problems


def _refreshed(pin: Pin, project: Project, bench: Workbench) -> Pin:
    """A flow diagram's request holds the counts at each step, so those are taken afresh too."""
    if pin.kind != FlowDiagram.kind:
        return pin.refreshed(bench)
    spec = FlowDiagram.model_validate_json(pin.request).spec
    return pin_of(flow_diagram(project, bench, spec), bench, pin.title)


def disclosure_policy() -> Policy:
    return Policy.model_validate(disclosure_numbers())


def release_for(project: Project, bench: Workbench) -> Release:
    briefing, rule = project.briefing, None
    if briefing.audience == "anyone":
        rule = disclosure_policy().replace(totals_known=any(p.data_digest for p in briefing.pins))
    return Release(bench, Style(policy=rule, number_format=project.number_format))


def is_outdated(briefing: Briefing, opening: Opening) -> bool:
    """Whether the author's own headline was written beside other figures."""
    return bool(briefing.headline.strip()) and briefing.headline_basis not in ("", opening.basis)


def draft(project: Project, release: Release) -> Draft:
    bench, briefing, data = release.bench, project.briefing, project.data
    pins = tuple(pin for pin in briefing.pins if not pin.is_foreign(bench))
    if briefing.subject == "scenarios":
        comparison = project.scenarios.comparison()
        with release.writing(is_public=True):
            opening = scenario_page(comparison.answer(bench))
        return Draft(opening, tuple(pin for pin in pins if not pin.is_of(comparison)))
    with release.writing(data.public):
        if question := _briefed_question(project, bench):
            return Draft(question_page(bench, question, briefing), pins, question)
        if project.trend and briefing.subject in ("question", "trend"):
            topic = TrendAnswer(trend=project.trend)
            if trend := _trend_page(topic, briefing, release):
                return Draft(trend, tuple(pin for pin in pins if not pin.is_of(topic)))
        elif project.rates and briefing.subject in ("question", "rates"):
            rates = main_topic(project.rates, project.boundaries)
            with suppress(InputError):
                if briefing.place_of(rates) is None:
                    pins = (pin_of(rates, bench), *pins)
        for place, pin in enumerate(pins):
            if finding := release.pinned(pin):
                page = situation_page if pin.kind == SituationReport.kind else finding_page
                opening = page(pin.title or finding.title, finding)
                if pin.is_stale(bench):
                    opening = opening._replace(figures=(_EARLIER, *opening.figures))
                return Draft(opening, pins[place + 1 :])
        return Draft(data_page(data), ())


def _briefed_question(project: Project, bench: Workbench) -> ModelSpec | None:
    if project.briefing.subject != "question" or project.question is None:
        return None
    question = as_described(project.data, project.question)
    require_answered(bench.model(question).notices, even_in_part=True)
    return question


def headline_so_far(project: Project, bench: Workbench) -> str:
    """To show while the rest is drafted. Empty if there is no wait."""
    with release_for(project, bench).writing(project.data.public):
        question = _briefed_question(project, bench)
        return early_headline(bench, question, project.briefing) if question else ""


def briefing_document(project: Project, bench: Workbench | None = None) -> Document:
    """`bench`, if given, is the Workbench of the project's data, whose results are reused."""
    release, briefing = release_for(project, bench or project.workbench()), project.briefing
    opening, pins, question = draft(project, release)
    further = [*opening.overflow, *(block for pin in pins for block in _pinned(pin, release))]
    appendix = tuple(_appendix(project, question, release)) if briefing.appendix else ()
    page_one = list(_page_one(opening, briefing, has_setting=question is not None))
    if release.is_rounded and release.style.policy:
        page_one.append(Paragraph(text=release.style.policy.statement, style="note"))
    return Document(
        title=briefing.title.strip() or opening.title,
        byline=_byline(briefing),
        organisation=briefing.organisation.strip(),
        logo=checked_logo(briefing.logo),
        paper=briefing.paper,
        banner=". ".join(_warnings(project, release.bench)),
        page_one=tuple(page_one),
        further=(Heading(text="Further results", new_page=True), *further) if further else (),
        appendix=appendix,
        hidden=tuple(dict.fromkeys(release.left_out)),
    )


def _page_one(opening: Opening, briefing: Briefing, has_setting: bool) -> Iterator[Block]:
    def own(label: str, text: str, is_key: bool = False) -> Iterator[Point]:
        if lines := tuple(line for line in text.splitlines() if line.strip()):
            yield Point(label=label, lines=lines, is_key=is_key)

    yield Paragraph(text=" ".join(briefing.headline.split()) or opening.headline, style="lead")
    if is_outdated(briefing, opening):
        yield Paragraph(text=OUTDATED_HEADLINE, style="warning")
    yield from opening.figures
    yield from own("Recommendation", briefing.recommendation, is_key=True)
    yield from opening.points
    if not has_setting:
        yield from own("Setting", briefing.setting)
    yield from own("Other evidence", briefing.other_evidence)


def _trend_page(topic: TrendAnswer, briefing: Briefing, release: Release) -> Opening | None:
    """None if it may not be shown, or has no answer and was not asked for by name."""
    try:
        require_answered(topic.answer(release.bench).notices, even_in_part=True)
    except InputError as error:
        if briefing.subject == topic.kind or isinstance(error, OpenQuestion):
            raise
        return None
    if (finding := release.answer(topic)) is None:
        return None
    if topic.trend.intervention is not None:
        # A failed check belongs beside the answer, whether or not its tab was opened.
        with suppress(InputError):
            failed = publishable(PlaceboDates(trend=topic.trend).answer(release.bench).notices)
            finding = finding.model_copy(update={"notices": finding.notices + failed})
    return finding_page(finding.title, finding)


def _pinned(pin: Pin, release: Release) -> Iterator[Block]:
    """Nothing at all for a result that this audience does not get."""
    if finding := release.pinned(pin):
        yield Heading(text=pin.title or finding.title)
        if pin.is_stale(release.bench):
            yield _EARLIER
        yield from finding_blocks(finding)


def _appendix(project: Project, question: ModelSpec | None, release: Release) -> list[Block]:
    briefing = project.briefing
    blocks: list[Block] = [Heading(text="Appendix", new_page=question is not None)]
    if briefing.subject != "scenarios" or any(pin.data_digest for pin in briefing.pins):
        with release.writing(project.data.public):
            if question is not None:
                blocks += [*model_appendix(release, question), Heading(text="Data and software")]
            blocks += provenance(
                project.data, [f"{n}. {text}" for n, text in enumerate(described_steps(project), 1)]
            )
    return [*blocks, versions()]


def _warnings(project: Project, bench: Workbench) -> Iterator[str]:
    briefing = project.briefing
    if briefing.audience == "team":
        yield _FOR_THE_TEAM
    pins = (pin for pin in briefing.pins if not pin.is_foreign(bench))
    if project.data.simulated or any(pin.simulated for pin in pins):
        yield SIMULATED
    elif briefing.subject == "scenarios":
        yield _SCENARIOS


def _byline(briefing: Briefing) -> str:
    today = date.today()
    parts = (
        f"Briefing by {briefing.author}" if briefing.author.strip() else "Briefing",
        f"{today.day} {today:%B %Y}",
        "Planned analysis" if briefing.planned else "Exploratory analysis",
    )
    return " · ".join(parts)
