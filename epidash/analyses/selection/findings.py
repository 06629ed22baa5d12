"""Selected models, the log of how they were reached, and their validation."""

import math
from typing import ClassVar, Literal

from epidash.analyses.effect.findings.answer import Answer, fewest_behind, labelled
from epidash.analyses.selection.purposeful import (
    Decision,
    Purposeful,
    PurposefulSelection,
    select_purposefully,
)
from epidash.analyses.selection.stepwise import Selection, Strategy, select_terms
from epidash.analyses.selection.validation import Resampling, Validation, validate
from epidash.analyses.selection.wording import by_time
from epidash.core.notices import Notice
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.models.design.identification import term_name
from epidash.models.result import FittedModel
from epidash.present import numbers, phrases, tables
from epidash.present.charts import Chart
from epidash.present.effect_charts import forest_plot
from epidash.present.finding import Finding, ModelTopic
from epidash.present.numbers import signed_percent
from epidash.present.phrases import labels
from epidash.present.public_notices import declared
from epidash.present.tables import Table
from epidash.present.text import capitalised, mid_sentence
from epidash.present.units import measure_with_units, units_of
from epidash.present.workbench import Workbench

_STAGES = {
    "screen": "Screen",
    "remove": "Full model",
    "retry": "Retry",
    "curve": "Retry as a curve",
    "shape": "Shape",
    "interaction": "Interaction",
}
_REASONS = {
    ("screen", "locked"): "Kept: locked in",
    ("screen", "in"): "Carried forward",
    ("screen", "out"): "Set aside: weak on its own",
    ("remove", "in"): "Kept: linked to the outcome",
    ("remove", "out"): "Removed: weak, and the estimate holds",
    ("remove", "confounds"): "Kept: it moves the estimate",
    ("retry", "in"): "Added back: linked to the outcome",
    ("retry", "out"): "Left out: weak, and the estimate holds",
    ("retry", "confounds"): "Added back: it moves the estimate",
    ("shape", "in"): "Curved: a spline fits better",
    ("shape", "out"): "A straight line is kept",
    ("interaction", "in"): "Suggested: yours to accept",
    ("interaction", "out"): "No clear sign",
}
_ACTIONS = {"add": "Added", "remove": "Removed", "bend": "Curved", "straighten": "Straightened"}
_CRITERIA = {"aic": "AIC", "bic": "BIC", "p": "p-value"}
_MEASURES = {
    "r_squared": ("R²", "The share of variation explained"),
    "deviance_explained": ("Deviance explained", "The share of variation explained"),
    "auc": ("AUC", "0.5 is chance; 1 ranks everyone rightly"),
    "concordance": ("Concordance", "0.5 is chance; 1 ranks everyone rightly"),
    "brier": ("Brier score", "The mean squared error of the risks; lower is better"),
    "slope": ("Calibration slope", "Below 1, predictions are too extreme"),
}
_OVERFITTED_SLOPE = 0.9
_decimals = numbers.fixed(3)


class PurposefulTopic(ModelTopic):
    """`spec` holds every candidate."""

    needs_rows: ClassVar[bool] = True
    settings: Purposeful = Purposeful()

    @property
    def _key(self) -> tuple[object, ...]:
        return "purposeful", self.spec, self.settings

    def selection(self, bench: Workbench) -> PurposefulSelection:
        return bench.cached(
            self._key, lambda: select_purposefully(bench.model(self.spec), self.settings)
        )


class PurposefulAnswer(PurposefulTopic):
    kind: ClassVar[str] = "purposeful_selection"

    def first_look(self, bench: Workbench) -> Finding | None:
        if bench.has(self._key):
            return None
        answer = Answer(spec=self.spec).answer(bench)
        start = "Selection is under way, from this model with every candidate."
        return answer.model_copy(update={"sentence": f"{start} {answer.sentence}"})

    def analyse(self, bench: Workbench) -> tuple[FittedModel, Finding]:
        spec = self.selection(bench).spec
        return bench.model(spec), Answer(spec=spec).answer(bench)

    def describe(self, found: tuple[FittedModel, Finding], data: Dataset) -> Finding:
        model, answer = found
        spec, settings = model.spec, self.settings
        candidates = numbers.several(len(self.spec.covariates), "candidate")
        bent = [c for c in spec.predictors if spec.shapes.get(c) != self.spec.shapes.get(c)]
        curves = f", and gave a curve to {labels(model, bent)}" if bent else ""
        kept = f"Selection kept {len(spec.covariates)} of {candidates}{curves}."
        if not self.spec.covariates:
            kept = "There are no candidates to choose from yet."
        method = (
            f"Covariates were chosen by purposeful selection: screened at p < {settings.screen:g}, "
            f"and kept at p ≤ {settings.stay:g} or if they moved the estimate by more than "
            f"{settings.change:.0%}. {answer.method}"
        )
        return answer.model_copy(update={"sentence": f"{kept} {answer.sentence}", "method": method})


class PurposefulLog(PurposefulTopic):
    kind: ClassVar[str] = "purposeful_log"

    def analyse(self, bench: Workbench) -> tuple[FittedModel, PurposefulSelection]:
        return bench.model(self.spec), self.selection(bench)

    def describe(self, found: tuple[FittedModel, PurposefulSelection], data: Dataset) -> Finding:
        model, log = found[0], found[1].log
        columns = (
            tables.text_column("Step", (_STAGES[d.stage] for d in log)),
            tables.text_column("Variable", (data.label(d.column) for d in log)),
            tables.p_column(d.p_value for d in log),
            tables.number_column(
                "Change in the estimate", (d.change for d in log), _signed_percent
            ),
            tables.text_column("Decision", map(_reason, log)),
        )
        note = (
            "Changes are judged as on the Confounding page. Leave mediators out of the candidates."
        )
        filled = tuple(column for column in columns if any(column.text) or not log)
        table = Table(title="How the model was reached", columns=filled, note=note)
        return Finding(title=table.title, rests_on=model.counts, tables=(table,))


class StepwiseTopic(ModelTopic):
    """`spec` holds every candidate."""

    needs_rows: ClassVar[bool] = True
    strategy: Strategy = Strategy()

    def selection(self, bench: Workbench) -> Selection:
        key = ("stepwise", self.spec, self.strategy)
        return bench.cached(key, lambda: select_terms(bench.model(self.spec), self.strategy))


class StepwiseAnswer(StepwiseTopic):
    kind: ClassVar[str] = "stepwise_selection"

    def analyse(self, bench: Workbench) -> tuple[FittedModel, Selection, dict[str, float]]:
        selection = self.selection(bench)
        return bench.model(selection.spec), selection, fewest_behind(bench, selection.spec)

    def describe(
        self, found: tuple[FittedModel, Selection, dict[str, float]], data: Dataset
    ) -> Finding:
        model, selection, fewest = found
        names = [phrases.noun(data, column) for column in model.design.variables]
        outcome, candidates = phrases.outcome_phrase(model), len(self.spec.predictors)
        kept = f"{len(names)} of {numbers.several(candidates, 'candidate')}"
        chosen = f"{_strategy_name(self.strategy)} kept {kept} to predict {outcome}"
        if self.strategy.direction == "none":
            chosen = f"The model predicts {outcome} from {numbers.several(candidates, 'variable')}"
        title = f"{capitalised(phrases.plural(model.measure))} in the prediction model"
        return Finding(
            title=f"Predicting {outcome}",
            rests_on=(),
            sentence=f"{chosen}{': ' if names else ''}{listed(names, 8)}. Validate it before use.",
            charts=(_forest(title, model).resting_on(fewest.values()),) if names else (),
            notices=(*_barred(model, selection), *model.notices),
        )


def _forest(title: str, model: FittedModel) -> Chart:
    rows = units_of(model).scaled(labelled(model, model.effects))
    return forest_plot(title, rows, measure_with_units(model))


def _barred(model: FittedModel, selection: Selection) -> tuple[Notice, ...]:
    if not selection.barred:
        return ()
    names = listed([quoted(term_name(model.data, term)) for term in selection.barred])
    message = (
        f"{names} would improve the model, but could not be added, because some of the groups are "
        "too thin for a finite estimate. Merge the rare levels, and select again."
    )
    return (declared(Notice(code="barred", message=message)),)


class StepwiseLog(StepwiseTopic):
    kind: ClassVar[str] = "stepwise_log"

    def analyse(self, bench: Workbench) -> tuple[FittedModel, Selection]:
        return bench.model(self.spec), self.selection(bench)

    def describe(self, found: tuple[FittedModel, Selection], data: Dataset) -> Finding:
        title, counts, steps = "How the model was reached", found[0].counts, found[1].steps
        if not steps:
            return Finding(title=title, rests_on=counts, sentence="No term was added or removed.")
        values, criterion = [step.value for step in steps], _CRITERIA[self.strategy.criterion]
        columns = (
            tables.text_column("Step", (_ACTIONS[step.move.action] for step in steps)),
            tables.text_column("Term", (term_name(data, step.move.term) for step in steps)),
            tables.p_column(values)
            if self.strategy.criterion == "p"
            else tables.number_column(f"{criterion} afterwards", values, "{:,.1f}".format),
        )
        return Finding(title=title, rests_on=counts, tables=(Table(title=title, columns=columns),))


class Validated(StepwiseTopic):
    kind: ClassVar[str] = "validation"
    resampling: Resampling = Resampling()
    horizon: float | None = None

    def validation(self, bench: Workbench) -> Validation:
        def run() -> Validation:
            model = bench.model(self.spec)
            return validate(model, self.strategy, self.resampling, self.horizon)

        return bench.cached(("validation", self), run)

    def analyse(self, bench: Workbench) -> tuple[FittedModel, Validation]:
        return bench.model(self.spec), self.validation(bench)

    def describe(self, found: tuple[FittedModel, Validation], data: Dataset) -> Finding:
        model, validation = found
        measures = validation.measures
        lead, slope = measures.iloc[0], measures.corrected.iloc[-1]
        verdict = "Its predictions are about as spread out as they should be."
        if math.isnan(slope):
            verdict = "Its calibration could not be measured."
        elif slope < _OVERFITTED_SLOPE:
            verdict = "It is overfitted: its predictions are too extreme."
        elif slope > 1 / _OVERFITTED_SLOPE:
            verdict = "Its predictions are too timid: people differ more than it says."
        by = by_time(model, validation.horizon)
        names = (_MEASURES[name][0] + (by if name == "brier" else "") for name in measures.measure)
        columns = (
            tables.text_column("Measure", names),
            tables.number_column("Apparent", measures.apparent, _decimals),
            tables.number_column("Corrected", measures.corrected, _decimals),
            tables.text_column("Reading", (_MEASURES[name][1] for name in measures.measure)),
        )
        note = "This holds for people like these. Other places and times need their own check."
        return Finding(
            title="Validation",
            rests_on=model.counts,
            sentence=f"In new people like these, expect {mid_sentence(_MEASURES[lead.measure][0])} "
            f"of about {_decimals(lead.corrected)}, against {_decimals(lead.apparent)} in the data "
            f"that it was built on. {verdict}",
            tables=(Table(title="Apparent and corrected performance", columns=columns, note=note),),
            notices=_unusable(validation),
            method=self._method(model),
        )

    def _method(self, model: FittedModel) -> str:
        plan = self.resampling
        how = f"Optimism was estimated from {plan.resamples} bootstrap resamples"
        if plan.method == "k_fold":
            how = f"Predictions were pooled over {plan.folds}-fold cross-validation"
        if model.spec.cluster is not None:
            how += " of whole clusters"
        how += f" (seed {plan.seed})"
        if self.strategy.direction == "none":
            return f"{how}."
        return f"{how}, repeating the {mid_sentence(_strategy_name(self.strategy))} in each."


def _strategy_name(strategy: Strategy) -> str:
    return f"{strategy.direction.capitalize()} selection by {_CRITERIA[strategy.criterion]}"


def _reason(decision: Decision) -> str:
    if (
        decision.verdict != "locked"
        and math.isnan(decision.p_value)
        and decision.stage in ("shape", "interaction")
    ):
        return "Could not be tested"
    return _REASONS["retry" if decision.stage == "curve" else decision.stage, decision.verdict]


def _signed_percent(share: float) -> str:
    return "" if math.isnan(share) else signed_percent(share)


def _unusable(found: Validation) -> tuple[Notice, ...]:
    if found.usable == found.tried:
        return ()
    is_many = found.usable < 0.9 * found.tried
    message = (
        f"{found.tried - found.usable} of {found.tried} resamples gave no finite estimates and "
        f"were left out{', so the corrected figures are still too kind' if is_many else ''}."
    )
    level: Literal["warning", "info"] = "warning" if is_many else "info"
    return (declared(Notice(code="unusable_resamples", level=level, message=message)),)
