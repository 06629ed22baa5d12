"""A paper's methods: all that was done, in order, with numbered references."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version

from epidash.analyses.effect.methods import model_method
from epidash.analyses.explore.findings.cumulative_incidence import CumulativeIncidence
from epidash.analyses.explore.findings.kaplan_meier import SurvivalCurves
from epidash.analyses.paper.findings.attributable import AttributableCases
from epidash.analyses.paper.findings.many import ManyAssociations
from epidash.analyses.paper.findings.sensitivity import SensitivityAnalyses
from epidash.analyses.paper.references import REFERENCES, model_sources
from epidash.models.result import FittedModel
from epidash.models.spec import StudyDesign
from epidash.present.finding import Finding, Topic
from epidash.present.setting_words import settings_method
from epidash.present.workbench import Workbench

_DESIGNS: dict[StudyDesign | None, str] = {
    "cohort": "This was a cohort study.",
    "trial": "This was a randomised trial.",
    "cross_sectional": "This was a cross-sectional study.",
    "case_control": "This was a case-control study.",
}


@dataclass
class Methods:
    paragraphs: list[str] = field(default_factory=list)
    cited: list[str] = field(default_factory=list)

    @property
    def references(self) -> list[str]:
        return [f"{number}. {REFERENCES[key]}" for number, key in enumerate(self.cited, 1)]

    def add(self, text: str, sources: Iterable[str] = ()) -> None:
        """References are numbered as they first appear."""
        sources = list(dict.fromkeys(sources))
        self.cited += [key for key in sources if key not in self.cited]
        if numbers := sorted(self.cited.index(key) + 1 for key in sources):
            text = f"{text.removesuffix('.')} [{', '.join(map(str, numbers))}]."
        if text and text not in self.paragraphs:
            self.paragraphs.append(text)


def methods_of(
    bench: Workbench,
    model: FittedModel,
    steps: Sequence[str],
    results: Sequence[tuple[Topic | None, Finding]],
) -> Methods:
    """`steps` describe the preparation, and `results` are those that the paper holds."""
    methods, spec = Methods(), model.spec
    prepared = f"The data were prepared in these steps. {' '.join(steps)}" if steps else ""
    methods.add(f"{_DESIGNS.get(spec.design, '')} {prepared}".strip())
    text = model_method(model)
    if model.pooling and model.pooling.imputed.people.have_spells:
        text += " Values were imputed once for each person, and shared by all their spells."
    if spec.selected_from:
        text += (
            " The covariates were selected from these data, which the intervals do not allow for."
        )
    methods.add(text, model_sources(model))
    for topic, finding in results:
        # Each result states the design again, since a page shows it alone.
        if own := finding.method.replace(settings_method(model), "").strip():
            methods.add(own, _sources(bench, topic, own))
    methods.add(f"The analyses used epidash {version('epidash')}.")
    return methods


def _sources(bench: Workbench, topic: Topic | None, method: str) -> list[str]:
    match topic:
        case SurvivalCurves():
            return ["kaplan_meier"]
        case CumulativeIncidence():
            return ["aalen_johansen", "gray"] if "Gray" in method else ["aalen_johansen"]
        case ManyAssociations() if topic.correction != "none":
            return [topic.correction]
        case AttributableCases():
            return ["attributable"]
        case SensitivityAnalyses():
            return bench.cached(
                ("sources", topic),
                lambda: [key for each in topic.analyse(bench).analyses[1:] for key in each.sources],
            )
    return []
