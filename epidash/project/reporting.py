"""From a Project to its briefing, in any format."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from epidash.notices import InputError, quoted
from epidash.present.workbench import Workbench
from epidash.project.record import Project
from epidash.report.appendix import model_appendix, provenance, versions
from epidash.report.as_html import as_html
from epidash.report.document import Block, Document, Heading, Paragraph, Point, finding_blocks
from epidash.report.formats import checked_ending, missing_glyphs, rendered
from epidash.report.question import question_page, question_title
from epidash.report.suppression import WITHHELD, Guard


def write_briefing(project: Project, path: str | Path) -> list[str]:
    """Write a .pdf, .docx or .html file. Returns what the author should be told about it."""
    path = Path(path)
    ending, document = checked_ending(path.suffix), briefing_document(project)
    content = rendered(document, ending)
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{quoted(path)} could not be written: {error.strerror}.") from None
    remarks = [f"Hidden, to protect small counts: {what}" for what in document.hidden]
    return remarks + list(filter(None, [missing_glyphs(document) * (ending != ".html")]))


def briefing_html(project: Project, bench: Workbench | None = None) -> str:
    """One self-contained page, with no rows of data and with small counts suppressed."""
    return as_html(briefing_document(project, bench))


def refresh_pins(project: Project, bench: Workbench | None = None) -> tuple[Project, list[str]]:
    """Work every stale pin out again from the project's data.

    A pin that the data no longer support stays, marked as out of date, and the list says why.
    """
    bench, briefing, problems = bench or Workbench(project.data), project.briefing, []
    for place, pin in enumerate(briefing.pins):
        try:
            if pin.is_stale(bench):
                briefing = briefing.with_pin(place, pin.refreshed(bench))
        except InputError as error:
            problems.append(f"{quoted(pin.heading)} could not be refreshed. {error}")
    return project.replace(briefing=briefing), problems


def briefing_document(project: Project, bench: Workbench | None = None) -> Document:
    """`bench`, if given, is the Workbench of the project's data, whose results are reused."""
    bench, briefing, data = bench or Workbench(project.data), project.briefing, project.data
    guard = Guard(briefing.suppress and not data.public)
    question = project.question if briefing.subject == "question" else None
    page_one: list[Block] = []
    appendix: list[Block] = []
    title = data.name
    if question is not None:
        title = question_title(bench.model(question))
        page_one += question_page(bench, question, briefing, guard)
        if briefing.appendix:
            appendix += model_appendix(bench, question, guard)
    pinned = list(_pinned(project, bench, guard.hidden))
    page_one += _authors_points(project)
    rest: list[Block] = [Heading(text="Further results", new_page=True), *pinned] if pinned else []
    if briefing.appendix:
        rest += [Heading(text="Appendix", new_page=True), *appendix]
        rest += [Heading(text="Data and software"), *provenance(bench, [], guard), versions()]
    simulated = data.simulated or any(pin.simulated for pin in briefing.pins)
    return Document(
        title=briefing.title.strip() or title,
        byline=_byline(project),
        banner="Simulated data: these results describe no real people" * simulated,
        page_one=tuple(page_one),
        rest=tuple(rest),
        hidden=tuple(dict.fromkeys(guard.hidden)),
    )


def _pinned(project: Project, bench: Workbench, hidden: list[str]) -> Iterator[Block]:
    for pin in project.briefing.pins:
        yield Heading(text=pin.heading)
        guard = Guard(project.briefing.suppress and not pin.public, hidden)
        finding = guard.finding(f"The pinned result {quoted(pin.heading)}", pin.finding)
        if finding is None:
            yield Paragraph(text=WITHHELD)
            continue
        if pin.is_stale(bench):
            yield Paragraph(text="This result comes from earlier data.", style="warning")
        yield from finding_blocks(finding)


def _authors_points(project: Project) -> Iterator[Point]:
    briefing = project.briefing
    fields = {"Other evidence": briefing.other_evidence, "Recommendation": briefing.recommendation}
    for label, text in fields.items():
        if lines := tuple(line for line in text.splitlines() if line.strip()):
            yield Point(label=label, lines=lines)


def _byline(project: Project) -> str:
    briefing, today = project.briefing, date.today()
    parts = (
        f"Briefing by {briefing.author}" if briefing.author.strip() else "Briefing",
        f"{today.day} {today:%B %Y}",
        "Planned analysis" if briefing.planned else "Exploratory analysis",
    )
    return " · ".join(parts)
