"""What a statistician needs to check the briefing."""

import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from epidash.models.spec import ModelSpec
from epidash.models.standardise import why_not_standardised
from epidash.present.finding import Finding
from epidash.present.findings.effect import AbsoluteFigures, Answer, Estimates
from epidash.present.findings.model_details import ModelDetails, TermTests
from epidash.present.methods import model_method, standardisation_method
from epidash.present.workbench import Workbench
from epidash.report.document import Block, Heading, Paragraph, Point, finding_blocks
from epidash.report.suppression import WITHHELD, Guard

_LIBRARIES = ("epidash", "numpy", "pandas", "scipy", "statsmodels", "lifelines")


def model_appendix(bench: Workbench, spec: ModelSpec, guard: Guard) -> Iterator[Block]:
    model = bench.model(spec)
    is_standardised = not why_not_standardised(model)
    yield Heading(text="The model")
    if guard.allows("The model's tables", model.counts):
        charts = Answer(spec=spec).answer(bench).charts
        yield from finding_blocks(Finding(title="", counts=(), charts=charts))
        topics = [Estimates, *[AbsoluteFigures] * is_standardised, TermTests, ModelDetails]
        for finding in (topic(spec=spec).answer(bench) for topic in topics):
            yield from _table_by_table(finding, guard)
    else:
        yield Paragraph(text=WITHHELD)
    yield Heading(text="Methods")
    methods = [model_method(model), *([standardisation_method(model)] if is_standardised else [])]
    yield Paragraph(text=" ".join([*methods, f"The analysis used epidash {version('epidash')}."]))


def provenance(bench: Workbench, steps: Sequence[str], guard: Guard) -> Iterator[Block]:
    data = bench.data
    yield Point(label="Data", lines=(". ".join(filter(None, [data.name, data.source])),))
    numbered = (f"{number}. {guard.text(step)}" for number, step in enumerate(steps, start=1))
    yield Point(label="Preparation", lines=tuple(numbered) or ("The data were used as read.",))
    yield Point(label="Digest of the data", lines=(f"SHA-256 {data.digest}",))


def versions() -> Point:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return Point(label="Versions", lines=(f"{libraries}, Python {platform.python_version()}",))


def _table_by_table(finding: Finding, guard: Guard) -> Iterator[Block]:
    """Among the model's tables none restates another's counts, so each can stand alone."""
    for table in finding.tables:
        alone = Finding(title=table.title, counts=finding.counts, tables=(table,))
        if shown := guard.finding(f"The table “{table.title}”", alone):
            yield from finding_blocks(shown)
        else:
            yield Paragraph(text=f"{table.title}: {WITHHELD}", style="note")
