"""The checklist of a model, each check in detail, and what a remedy changed."""

from math import isfinite, isnan, nan
from typing import ClassVar, NamedTuple

import pandas as pd

from epidash.analyses.diagnostics.charts.checks import check_plot
from epidash.analyses.diagnostics.charts.residual_plots import Drawn
from epidash.analyses.diagnostics.checklist import Checks, run_checks
from epidash.analyses.diagnostics.scope import CheckTopic
from epidash.analyses.diagnostics.verdicts import LOOK_P, VERDICTS, Check
from epidash.analyses.diagnostics.wording import WORDS, check_name, check_sentence
from epidash.analyses.effect.findings.answer import labelled
from epidash.analyses.effect.findings.over_time import ratio_curves
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import listed
from epidash.datasets.dataset import Dataset
from epidash.models.assumptions.collinearity import inflation_table
from epidash.models.assumptions.residuals import Residuals
from epidash.models.postestimation.curves import ratios_over_time
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.present import numbers, policy, tables
from epidash.present.charts import Chart
from epidash.present.effect_charts import rows_format
from epidash.present.finding import Figure, Finding
from epidash.present.public_notices import declared
from epidash.present.rounded_table import is_table
from epidash.present.tables import Table
from epidash.present.text import capitalised, mid_sentence
from epidash.present.workbench import Workbench

_RULE = (
    "A verdict weighs the size of a departure as well as its p-value. A check that finds nothing "
    "is not proof: it may lack the power, and none can detect confounding or biased measurement."
)
_CLUSTERED = (
    "As the rows are clustered, the test is a score test with Rao and Scott's correction, which "
    "takes its variance from the differences between clusters. "
)
_MOST_EFFECTS = 8


def diagnosis_of(bench: Workbench, spec: ModelSpec) -> Checks:
    return bench.cached(("diagnosis", spec), lambda: run_checks(Residuals(bench.model(spec))))


def is_diagnosed(bench: Workbench, spec: ModelSpec) -> bool:
    return bench.has(("diagnosis", spec))


def open_problems(bench: Workbench, spec: ModelSpec) -> tuple[Notice, ...]:
    """One notice for each check that found a problem. None states a count of people."""
    return tuple(
        declared(
            Notice(
                code=f"check_{check.kind}",
                message=WORDS[check.kind].brief or check_sentence(check),
                column=next(iter(check.columns), None),
            )
        )
        for check in diagnosis_of(bench, spec).problems
    )


def summary_sentence(diagnosis: Checks) -> str:
    def named(checks: tuple[Check, ...]) -> str:
        return listed(list(dict.fromkeys(mid_sentence(WORDS[c.kind].title) for c in checks)), 4)

    problems, kinds = diagnosis.problems, {check.kind for check in diagnosis.problems}
    looks = tuple(c for c in diagnosis.with_verdict("worth a look") if c.kind not in kinds)
    first = "The checks found no problem with this model, which is reassuring but not proof."
    if problems:
        first = f"The checks found {numbers.several(len(problems), 'problem')}: {named(problems)}."
    elif looks:
        first = "The checks found no clear problem with this model."
    return f"{first} Worth a look: {named(looks)}." if looks else first


class Checklist(CheckTopic):
    kind: ClassVar[str] = "checklist"
    needs_rows: ClassVar[bool] = True

    def analyse(self, bench: Workbench) -> tuple[FittedModel, Checks]:
        return bench.model(self.spec), diagnosis_of(bench, self.spec)

    def describe(self, found: tuple[FittedModel, Checks], data: Dataset) -> Finding:
        model, diagnosis = found
        checks = [check for verdict in VERDICTS for check in diagnosis.with_verdict(verdict)]
        columns = (
            tables.text_column("Check", map(check_name, checks)),
            tables.text_column("Verdict", (capitalised(check.verdict) for check in checks)),
            tables.text_column("What was found", map(check_sentence, checks)),
            tables.p_column(check.test.p_value if check.test else nan for check in checks),
        )
        return Finding(
            title="Checks of the model",
            rests_on=model.counts,
            sentence=summary_sentence(diagnosis),
            tables=(Table(title="All checks", columns=columns),),
            method=_RULE,
        )


class _Detail(NamedTuple):
    model: FittedModel
    checks: tuple[Check, ...]
    lead: Check
    drawn: Drawn
    inflation: pd.DataFrame | None


class _Change(NamedTuple):
    models: dict[str, FittedModel]
    diagnoses: list[Checks]
    curves: tuple[Chart, ...]


class CheckDetail(CheckTopic):
    """One check. Where it is made for several terms, the gravest leads unless one is named."""

    kind: ClassVar[str] = "check"
    needs_rows: ClassVar[bool] = True
    check: str
    subject: str | None = None

    def analyse(self, bench: Workbench) -> _Detail:
        model, checks = bench.model(self.spec), diagnosis_of(bench, self.spec).of_kind(self.check)
        lead = next((check for check in checks if self.subject in (None, check.subject)), None)
        if lead is None:
            raise InputError("This model has no such check. Choose another.", code="unsupported")
        drawn = check_plot(Residuals(model), lead)
        has_inflation = self.check == "collinearity" and drawn.charts
        return _Detail(
            model, checks, lead, drawn, inflation_table(model) if has_inflation else None
        )

    def describe(self, found: _Detail, data: Dataset) -> Finding:
        model, checks, lead, drawn, inflation = found
        shown = [_by_subject(checks)] if len(checks) > 1 else []
        if inflation is not None:
            shown.append(_inflation(data, inflation))
        shows_counts = is_table(model) or self.check == "table_fit" or WORDS[self.check].brief
        if shows_counts and policy.in_force():
            shown = []
        is_clustered = lead.test is not None and lead.test.method.endswith("for clusters")
        return Finding(
            title=check_name(lead),
            rests_on=model.counts,
            sentence=check_sentence(lead),
            figures=() if shows_counts and policy.in_force() else _figures(lead),
            charts=drawn.charts if shows_counts else drawn.declared_charts,
            tables=tuple(shown),
            method=f"{WORDS[self.check].method} {_CLUSTERED if is_clustered else ''}{_RULE}",
            holds_rows=drawn.holds_rows,
        )


class RemedyEffect(CheckTopic):
    """`spec` is the model after the remedy."""

    kind: ClassVar[str] = "remedy_effect"
    needs_rows: ClassVar[bool] = True
    before: ModelSpec
    remedy: str
    check: str
    subject: str = ""

    def analyse(self, bench: Workbench) -> _Change:
        specs = {"Before": self.before, "After": self.spec}
        models = {name: bench.model(spec) for name, spec in specs.items()}
        diagnoses = [diagnosis_of(bench, spec) for spec in specs.values()]
        return _Change(models, diagnoses, self._curves(models["After"]))

    def describe(self, found: _Change, data: Dataset) -> Finding:
        models, diagnoses, curves = found
        was, now = map(self._verdict, diagnoses)
        left = len(diagnoses[1].problems)
        change = f"is still marked “{now}”" if was == now else f"went from “{was}” to “{now}”"
        sentence = (
            f"{self.remedy}: the check of {mid_sentence(WORDS[self.check].title)} {change}. "
            "The new model has "
            f"{numbers.several(left, 'open problem') if left else 'no open problem'}."
        )
        counts = tuple(count for model in models.values() for count in model.counts)
        return Finding(
            title="Before and after the remedy",
            rests_on=None if any(map(is_table, models.values())) else counts,
            sentence=sentence,
            charts=curves,
            tables=(effects_side_by_side("Before and after", models),),
        )

    def _curves(self, model: FittedModel) -> tuple[Chart, ...]:
        """The curve in time that the remedy brought in or changed."""
        is_redrawn = self.spec.time_knots != self.before.time_knots
        changed = [
            c for c in self.spec.time_varying if is_redrawn or c not in self.before.time_varying
        ]
        shown = [column for column in changed if column in model.design.variables]
        return ratio_curves(model, shown[0], ratios_over_time(model, shown[0])) if shown else ()

    def _verdict(self, diagnosis: Checks) -> str:
        checks = diagnosis.of_kind(self.check)
        same = [check for check in checks if check.subject == self.subject]
        if not same and self.subject and self.check != "collinearity":
            return "no longer needed"
        return (same or checks)[0].verdict


def effects_side_by_side(title: str, models: dict[str, FittedModel]) -> Table:
    """Each row names its own measure, since a remedy can change it."""
    parts = []
    for name, model in models.items():
        effects = model.effects if model.spec.exposure is None else model.exposure_effects
        rows = labelled(model, effects).head(_MOST_EFFECTS)
        write = rows_format(model.measure, rows) if model.measure.is_ratio else numbers.number
        texts = [
            numbers.interval(r.estimate, r.conf_low, r.conf_high, write) for r in rows.itertuples()
        ]
        parts.append(rows.assign(model=name, people=model.n_used, text=texts))
    rows = pd.concat(parts, ignore_index=True)
    rows = rows.iloc[rows.label.factorize()[0].argsort(kind="stable")]
    columns = (
        tables.text_column("Comparison", rows.label),
        tables.text_column("Model", rows.model),
        tables.count_column("People", rows.people),
        tables.text_column("Measure", rows.measure),
        tables.interval_column("Estimate", rows, model.spec.confidence).overwritten(
            dict(enumerate(rows.text))
        ),
    )
    return Table(title=title, columns=columns)


def _figures(check: Check) -> tuple[Figure, ...]:
    words = WORDS[check.kind]
    if check.verdict == "not applicable" or isnan(check.size):
        return ()
    chance = "Could be chance" if check.test and check.test.p_value >= LOOK_P else ""
    figures = [Figure(label=words.size_name, value=words.write(check.size), detail=chance)]
    figures += [
        Figure(label=label, value=write(check.figures[name]))
        for name, (label, write) in words.figures.items()
        if isfinite(check.figures[name])
    ]
    if test := check.test:
        detail = f"{test.method} {numbers.number(test.statistic)}"
        if "one-sided" not in test.method:
            detail += f" on {test.df:,} df"
        figures.append(Figure(label="p", value=numbers.p_value(test.p_value), detail=detail))
    return tuple(figures)


def _by_subject(checks: tuple[Check, ...]) -> Table:
    words, tests = WORDS[checks[0].kind], [check.test for check in checks]
    columns = (
        tables.text_column("Term", (check.subject for check in checks)),
        tables.text_column("Verdict", (capitalised(check.verdict) for check in checks)),
        tables.number_column(words.size_name, (check.size for check in checks), words.write),
        tables.number_column("Statistic", (test.statistic if test else nan for test in tests)),
        tables.number_column("df", (test.df if test else nan for test in tests), numbers.whole),
        tables.p_column(test.p_value if test else nan for test in tests),
    )
    return Table(title=words.title, columns=columns)


def _inflation(data: Dataset, table: pd.DataFrame) -> Table:
    columns = (
        tables.text_column("Term", map(data.label, table.column)),
        tables.number_column("GVIF", table.gvif),
        tables.number_column("df", table.df, numbers.whole),
        tables.number_column("Variance inflation", table.inflation),
    )
    return Table(title="Collinearity by term", columns=columns)
