"""The methods, tables and figures of a paper, numbered and captioned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pandas as pd

from epidash.analyses.diagnostics.findings.checklist import diagnosis_of, summary_sentence
from epidash.analyses.effect.findings.answer import AbsoluteFigures
from epidash.analyses.explore.findings.cumulative_incidence import CumulativeIncidence
from epidash.analyses.explore.findings.kaplan_meier import SurvivalCurves
from epidash.analyses.paper.findings.attributable import AttributableCases
from epidash.analyses.paper.findings.flow import FlowDiagram
from epidash.analyses.paper.methods import Methods, methods_of
from epidash.analyses.paper.plan import PART_NAMES, Paper, Part
from epidash.analyses.paper.variants import exposure_of
from epidash.core.errors import InputError
from epidash.core.progress import tracked
from epidash.core.wording import quoted
from epidash.models.focus import Focus
from epidash.models.postestimation.standardise import why_not_standardised
from epidash.models.postestimation.survival import default_horizon
from epidash.models.question.compatibility import why_unsupported
from epidash.models.result import FittedModel
from epidash.present import phrases, policy
from epidash.present.charts import Chart
from epidash.present.finding import Finding, Topic
from epidash.present.public_notices import publishable
from epidash.present.tables import Table
from epidash.present.workbench import Workbench
from epidash.report.audience import Release
from epidash.report.briefing import Pin
from epidash.report.document import (
    SIMULATED,
    Block,
    Document,
    Heading,
    Paragraph,
    Pictures,
    page_wide,
)
from epidash.report.sections.appendix import rows_in_model, table_one_blocks

_EXACT = "These counts are exact. Check that no small one could identify somebody."
_DESCRIBED = (
    "Those in the main analysis were described by counts, and any measurement by its mean and "
    "standard deviation or, if skewed, by its median and quartiles."
)
_AS_FIGURES = ("flow", "subgroups", "survival")
_NEED_AN_ESTIMATE = ("absolute", "subgroups", "sensitivity", "attributable")
_CONTINUED = " (continued)"


@dataclass
class Manuscript:
    """Call `gather` and then the rest, all in the style that the paper is to have."""

    release: Release
    model: FittedModel
    paper: Paper
    steps: Sequence[str]
    results: list[tuple[Topic | None, Finding]] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    figures: list[tuple[Chart, str]] = field(default_factory=list)
    """Each with its note."""
    text: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def gather(self, flow: FlowDiagram, pins: Sequence[Pin]) -> None:
        """A part that cannot be had costs only itself, and the author is told."""
        for part in tracked(self.paper.parts_for(self.model), "Part"):
            try:
                if part == "table_one":
                    self._table_one()
                elif part == "pins":
                    self._pins(pins)
                else:
                    topic = flow if part == "flow" else self._topic(part)
                    self._add(part, topic, self.release.answer(topic, self._bench(part)))
            except InputError as error:
                reason = "Its own page says why." if policy.in_force() else str(error)
                self.remarks.append(f"{quoted(PART_NAMES[part])} is left out. {reason}")

    def methods(self) -> Methods:
        return methods_of(self.release.bench, self.model, self.steps, self.results)

    def document(self) -> Document:
        data = self.model.data
        return Document(
            title=self.paper.title.strip()
            or phrases.question_phrase(data, self.model.spec.adjusted_for([])),
            byline="",
            banner=SIMULATED if data.simulated else "",
            page_one=(),
            further=tuple(self._blocks()),
            hidden=tuple(dict.fromkeys(self.release.left_out)),
        )

    def _topic(self, part: Part) -> Topic:
        spec, paper = self.model.spec, self.paper
        exposure = None if part == "many" else exposure_of(spec)
        if part in _NEED_AN_ESTIMATE and self.model.exposure_effects.estimate.isna().all():
            raise InputError("The exposure's effect has no estimate.")
        match part:
            case "models":
                return paper.models_table(spec)
            case "absolute":
                return AbsoluteFigures(spec=spec)
            case "subgroups":
                return paper.subgroup_plot(self.model)
            case "many":
                return paper.many_associations(spec)
            case "sensitivity":
                return paper.sensitivity_analyses(spec)
            case "attributable":
                return AttributableCases(spec=spec)
        curves = CumulativeIncidence if spec.competing else SurvivalCurves
        # The curves are summed up at the time of the absolute figures, if every group reaches it.
        horizon, sample = spec.horizon, self.model.sample
        if sample.time is not None and not why_not_standardised(self.model):
            usual = default_horizon(self.model)
            groups = sample.predictors[str(exposure)]
            longest = pd.Series(sample.time).groupby(groups, observed=True).max()
            horizon = usual if usual <= longest.min() else horizon
        return curves(focus=Focus.of(spec), by=exposure, horizon=horizon)

    def _bench(self, part: Part) -> Workbench:
        """The curves are of the people in the model."""
        model = self.model
        if part != "survival" or model.rows.used == model.rows.total:
            return self.release.bench
        return Workbench(rows_in_model(model))

    def _table_one(self) -> None:
        blocks = table_one_blocks(self.release, self.model)
        if tables := [block for block in blocks if isinstance(block, Table)]:
            self.tables += tables
            self.results.append((None, Finding(title=tables[0].title, method=_DESCRIBED)))
        else:
            self.remarks.append("There is no Table 1 for these data.")

    def _pins(self, pins: Sequence[Pin]) -> None:
        bench = self.release.bench
        for pin in pins:
            if pin.is_stale(bench):
                self.remarks.append(f"{quoted(pin.heading)} is left out, as it is of earlier data.")
            elif not any(topic and pin.is_of(topic) for topic, _ in self.results):
                self._add("pins", None, self.release.pinned(pin), pin.heading)

    def _add(
        self, part: Part, topic: Topic | None, finding: Finding | None, name: str = ""
    ) -> None:
        name = quoted(name or PART_NAMES[part])
        if finding is None:
            self.remarks.append(f"{name} is left out, to protect small counts.")
            return
        self.results.append((topic, finding))
        is_figure = part in _AS_FIGURES and bool(finding.charts)
        note = finding.tables[0].note if part == "subgroups" and finding.tables else ""
        for place, chart in enumerate(() if part == "absolute" else finding.charts):
            # The first curves are of the question's own event, which the sentence sums up.
            is_summed_up = part == "survival" and not place
            self.figures.append((chart, finding.sentence if is_summed_up else note))
        if not is_figure:
            self.tables += [each for table in finding.tables for each in page_wide(table)]
        if not (finding.tables or finding.charts):
            self.text.append(" ".join([finding.sentence, *(n.message for n in finding.notices)]))
            return
        warnings = set(publishable(self.model.notices))
        self.remarks += [f"{name}: {n.message}" for n in finding.notices if n not in warnings]

    def _blocks(self) -> Iterator[Block]:
        methods, rule = self.methods(), policy.in_force()
        yield Heading(text="Methods")
        yield from (Paragraph(text=text) for text in methods.paragraphs)
        if rule:
            yield Paragraph(text=rule.statement)
        warnings = [n.message for n in publishable(self.model.notices) if n.level != "info"]
        if not why_unsupported(self.model, "diagnostics"):
            warnings.append(summary_sentence(diagnosis_of(self.release.bench, self.model.spec)))
        if not rule:  # They quote counts and ids.
            warnings += [n.message for n in self.model.data.notices if n.level == "warning"]
        exact = [] if rule or self.model.data.public else [_EXACT]
        sections = {
            "Results": self.text,
            "References": methods.references,
            "Notes for the author, to be deleted": [*exact, *warnings, *self.remarks],
        }
        for heading, texts in sections.items():
            if texts:
                yield Heading(text=heading)
                yield from (Paragraph(text=text) for text in dict.fromkeys(texts))
        if self.tables:
            yield Heading(text="Tables", new_page=True)
        number = 0
        for table in self.tables:
            number += not table.title.endswith(_CONTINUED)
            yield table.model_copy(update={"title": f"Table {number}. {table.title}"})
        if self.figures:
            yield Heading(text="Figures", new_page=True)
        for number, (chart, note) in enumerate(self.figures, 1):
            caption = f"Figure {number}. {chart.title}"
            yield Pictures(charts=(chart.model_copy(update={"title": caption}),))
            if note:
                yield Paragraph(text=note, style="note")
