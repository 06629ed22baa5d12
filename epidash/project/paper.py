"""A project's paper: the author's choices, and the Word file that follows from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from epidash.analyses.paper.plan import Paper
from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.describe.questions import require_answered
from epidash.present.policy import Style
from epidash.present.workbench import Workbench
from epidash.project.briefing import disclosure_policy
from epidash.project.flow import described_steps, flow_diagram
from epidash.project.record import Project
from epidash.report.audience import Release
from epidash.report.paper.manuscript import Manuscript

_SETTING = "paper"


def write_paper(project: Project, path: str | Path, paper: Paper | None = None) -> list[str]:
    """Write the methods, tables and figures for a project's question to one Word file.

    Parameters
    ----------
    project : the data and the question
    path : ends in .docx
    paper : what goes in; by default, what was chosen on the Fit page's Paper tab

    Returns
    -------
    What the author should be told, such as which parts were left out.

    Examples
    --------
    >>> ed.write_paper(ed.example_project("heart-disease"), "paper.docx")
    """
    if Path(path).suffix.lower() != ".docx":
        raise InputError(f"A paper is a Word file, so {quoted(path)} must end in .docx.")
    with manuscript_of(project, project.workbench(), paper) as manuscript:
        document = manuscript.document()
    from epidash.report.paper.journal import journal_word

    try:
        Path(path).write_bytes(journal_word(document, manuscript.paper.grey))
    except OSError as error:
        raise InputError(f"{quoted(path)} could not be written: {error.strerror}.") from None
    return [*manuscript.remarks, *(f"Left out: {what}" for what in document.hidden)]


@contextmanager
def manuscript_of(
    project: Project, bench: Workbench, paper: Paper | None = None
) -> Iterator[Manuscript]:
    """With its parts gathered, and with its style in force until the block ends."""
    if project.question is None:
        raise InputError("A paper is about a question. State one first.", code="no_question")
    model = bench.model(project.question)
    require_answered(model.notices, even_in_part=True)
    paper = paper or paper_of(project).suited_to(project.data, model.spec)
    rule = None if paper.exact else disclosure_policy().replace(totals_known=True)
    release = Release(bench, Style(policy=rule, number_format=project.number_format))
    pins = [pin for pin in project.briefing.pins if not pin.is_foreign(bench)]
    with release.writing(project.data.public):
        manuscript = Manuscript(release, model, paper, list(described_steps(project)))
        manuscript.gather(flow_diagram(project, bench, model.spec), pins)
        yield manuscript


def paper_of(project: Project) -> Paper:
    """As it was last chosen, whatever has happened to the question since."""
    stored = project.settings.get(_SETTING)
    return Paper.model_validate(stored) if isinstance(stored, dict) else Paper()


def with_paper(project: Project, paper: Paper) -> Project:
    return project.with_setting(_SETTING, paper.model_dump(mode="json", exclude_defaults=True))
