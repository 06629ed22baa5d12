"""What the findings of the Explore page share: their request, and some ways of writing."""

import math
from typing import ClassVar, Self

from epidash.core.significance import Test
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.questions import require_answered
from epidash.datasets.describe.rows import SurveyRows
from epidash.models.focus import Focus
from epidash.models.question.described import focus_as_described
from epidash.models.question.open_questions import row_questions
from epidash.models.sample.survey_reading import survey_design
from epidash.present import numbers, phrases, policy, tables
from epidash.present.conclusion import Conclusion
from epidash.present.finding import Finding, Topic
from epidash.present.tables import Table
from epidash.present.workbench import Workbench

_CLUSTERED = (
    "Intervals and tests allow for the clusters: intervals by the sandwich variance, tests as "
    "generalised score tests, and tables of categories by Rao and Scott's correction."
)
SURVEY_TESTS = "Means, and weighted ranks, are compared by the adjusted Wald test."
_MATCHED = (
    "Cases are compared only with their own controls. The odds ratio and the test are Mantel and "
    "Haenszel's, which for pairs are the ratio of the discordant pairs and McNemar's test. Other "
    "comparisons take each matched set as a cluster."
)


class FocusTopic(Topic):
    focus: Focus = Focus()
    counts_cases: ClassVar[bool] = False
    descriptive: ClassVar[bool] = False
    """True if it gives no interval or test, so that it can be shown beside an open question."""

    def as_described(self, data: Dataset) -> Self:
        return self.replace(focus=focus_as_described(data, self.focus))

    def compute(self, bench: Workbench) -> Finding:
        """Raises any open question that the numbers depend on."""
        topic = self.as_described(bench.data)
        if self.descriptive:
            return Topic.compute(topic, bench)
        require_answered(row_questions(bench.data, topic.focus, counts_cases=self.counts_cases))
        finding = Topic.compute(topic, bench)
        require_answered(finding.notices)
        return finding

    def method_for(self, independent: str, data: Dataset | None = None, survey: str = "") -> str:
        """The method's words on intervals and tests, unless rows are linked or sampled."""
        if data is not None and (design := survey_design(data)) is not None:
            return (
                f"Estimates are weighted. Errors are {design.method}, with t on the design's "
                f"degrees of freedom. {survey}"
            ).strip()
        if self.focus.linked_by is None:
            return independent
        return _MATCHED if self.focus.matched else _CLUSTERED

    @property
    def who(self) -> str:
        """A row need not be a person if it holds a count of events, or belongs to a cluster."""
        return "rows" if self.focus.outcome_is_count or self.focus.linked_by else "people"

    def counted(self, size: float) -> str:
        return numbers.counted(size, "row" if self.who == "rows" else "person", self.who)

    def outcome_words(self, data: Dataset, event: str | None) -> str:
        return phrases.event_phrase(data, str(self.focus.outcome), event)

    def interval_words(self, low: float, high: float, write: numbers.Format = numbers.brief) -> str:
        return numbers.limits(low, high, self.focus.confidence, write)


def p_words(test: Test) -> str:
    """`p = 0.012` or `p < 0.001`."""
    if math.isnan(test.p_value):
        return "no test is possible"
    text = numbers.crude_p_value(test.p_value)
    return f"p = {text}" if text[0].isdigit() else f"p {text[0]} {text[1:]}"


def across_groups(first: str, last: str, groups: int, is_past: bool = False) -> str:
    """Two groups are both given, and more by their range."""
    if groups == 2:
        return f"{'was' if is_past else 'is'} {first} and {last}"
    return f"{'ran' if is_past else 'runs'} from {first} to {last}"


def in_words(subject: str, conclusion: Conclusion, group: str, base: str) -> str:
    """A crude comparison with no figures. `subject` is such as "risk of illness"."""
    verb = "were" if conclusion.measure.quantity == "odds" else "was"
    sentence = f"The {subject} {verb} {conclusion.size} for {group} {conclusion.link} for {base}."
    return sentence if conclusion.is_clear else sentence + phrases.EITHER_DIRECTION


def tests_table(*tests: Test, note: str = "") -> Table:
    statistics = (
        tables.number_column("Statistic", (test.statistic for test in tests)),
        tables.number_column("df", (test.df or None for test in tests), numbers.whole).overwritten(
            {
                row: _both_df(test)
                for row, test in enumerate(tests)
                if test.denominator_df < math.inf
            }
        ),
    )
    columns = (
        tables.text_column("Test", (test.method for test in tests)),
        *(() if policy.in_force() else statistics),
        tables.crude_p_column(test.p_value for test in tests),
    )
    return Table(title="Tests", columns=columns, note=note)


def _both_df(test: Test) -> str:
    """Of an F statistic. Rao and Scott's are fractions."""
    return " and ".join(f"{round(df, 2):,g}" for df in (test.df, test.denominator_df))


def weighted_note(data: Dataset) -> str:
    if not isinstance(data.rows, SurveyRows):
        return ""
    return "Counts are of the people sampled, and the other figures are weighted."


def level_name(data: Dataset, column: str, level: str) -> str:
    """For a heading or a legend, where `Yes` needs its column."""
    return (
        level
        if phrases.speaks_for_itself(data, column, level)
        else f"{data.label(column)}: {level}"
    )


def to_spread(spread: float, *values: float, most: float = math.inf) -> list[str]:
    """With as many decimals as show two figures of the spread, up to `most`."""
    if not 1e-6 < spread < 1e9:
        return [numbers.number(value) for value in values]
    decimals = max(int(spread < 100), 1 - math.floor(math.log10(spread)))
    return list(map(numbers.fixed(int(min(decimals, most))), values))
