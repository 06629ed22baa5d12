"""Two variables, with the chart that suits their types."""

from dataclasses import replace
from typing import ClassVar

import pandas as pd

from epidash.analyses.explore.charts import box_plot, scatter_plot, stacked_shares
from epidash.analyses.explore.findings.occurrence import RiskByLevel
from epidash.analyses.explore.occurrence import basis_of
from epidash.analyses.explore.pairs import (
    SMOOTHER_SPAN,
    Boxes,
    Crossed,
    Line,
    boxes,
    crossed,
    straight_line,
)
from epidash.analyses.explore.people import People
from epidash.analyses.explore.wording import (
    SURVEY_TESTS,
    FocusTopic,
    across_groups,
    level_name,
    p_words,
    tests_table,
    to_spread,
    weighted_note,
)
from epidash.datasets.columns import is_yes
from epidash.datasets.dataset import Dataset
from epidash.models.focus import Focus
from epidash.models.measures import MEAN_DIFFERENCE
from epidash.present import numbers, phrases, policy, tables
from epidash.present.finding import Figure, Finding
from epidash.present.tables import Table
from epidash.present.text import mid_sentence, with_detail
from epidash.present.workbench import Workbench

_WHISKERS = (
    "Whiskers reach the furthest values within one and a half boxes of it, and the 30 most "
    "extreme values beyond them are drawn as points. "
)


class Scatter(FocusTopic):
    kind: ClassVar[str] = "scatter"
    x: str
    y: str
    points: bool = True

    def analyse(self, bench: Workbench) -> Line:
        return straight_line(bench.data, self.x, self.y, self.focus)

    def describe(self, line: Line, data: Dataset) -> Finding:
        across, up = phrases.noun(data, self.x), data.label(self.y)
        intercept, slope = line.coefficients.itertuples()
        title, unit = f"{up} against {across}", f" {data.unit(self.y)}".rstrip()
        sentence = (
            f"On average, {mid_sentence(up)} is {numbers.brief(abs(slope.estimate))}{unit} "
            f"{'lower' if slope.estimate < 0 else 'higher'} for each further "
            f"{data.unit(self.x).removesuffix('s') or 'unit'} of {across}."
            + phrases.uncertainty_phrase(MEAN_DIFFERENCE, slope.conf_low, slope.conf_high)
        )
        equation = (
            f"{up} = {numbers.number(intercept.estimate)} {'−' if slope.estimate < 0 else '+'} "
            f"{numbers.number(abs(slope.estimate))} × {across}"
        )
        columns = (
            tables.text_column("Term", ["Intercept", "Slope"]),
            tables.interval_column("Estimate", line.coefficients, self.focus.confidence),
            tables.p_column(line.coefficients.p_value),
        )
        note = (
            "The confidence band is for the average, and the prediction band for one more person. "
            "Where the smoother leaves the line, a straight line is a poor summary."
        )
        if weighted_note(data):
            note += " The line and the smoother are weighted, and the points are not."
        if line.pooled and self.points:
            note += " Nearby points are drawn as one larger point; the line uses every row."
        x_title, y_title = phrases.axis_title(data, self.x), phrases.axis_title(data, self.y)
        return Finding(
            title=title,
            rests_on=(line.n,),
            sentence=sentence,
            figures=(
                Figure(
                    label="Slope",
                    value=numbers.brief(slope.estimate),
                    detail=self.interval_words(slope.conf_low, slope.conf_high),
                ),
                Figure(
                    label="Variation explained (R²)",
                    value=numbers.percent(line.r_squared),
                    detail=f"Residual SD {numbers.brief(line.residual_sd)}",
                ),
                Figure(label=self.who.capitalize(), value=numbers.count(line.n)),
            ),
            charts=(scatter_plot(equation, line, x_title, y_title, self.points).resting_on(),),
            tables=(Table(title=equation, columns=columns, note=note),),
            notices=line.notices,
            method=(
                self.method_for("Least squares with t intervals.", data)
                + " The smoother is local linear regression (loess) "
                f"on the nearest {SMOOTHER_SPAN:.0%} of the values."
            ),
            holds_rows=self.points,
        )


class BoxPlot(FocusTopic):
    kind: ClassVar[str] = "box_plot"
    column: str
    by: tuple[str, ...]
    points: bool = True

    def analyse(self, bench: Workbench) -> Boxes:
        return boxes(bench.data, self.column, self.by, self.focus)

    def describe(self, found: Boxes, data: Dataset) -> Finding:
        rows, label = found.groups, phrases.noun(data, self.column)
        title = f"{data.label(self.column)} by " + " and ".join(
            phrases.noun(data, column) for column in self.by
        )

        def write(value: float) -> str:
            return to_spread(rows.sd.max(), value)[0]

        def median_in(row: pd.Series) -> str:
            levels = zip(self.by, (row.group, row.subgroup), strict=False)
            names = " and ".join(phrases.group_name(data, *pair) for pair in levels)
            return f"{write(row['median'])} {data.unit(self.column)}".rstrip() + f" for {names}"

        lowest, highest = rows.loc[rows["median"].idxmin()], rows.loc[rows["median"].idxmax()]
        spread = across_groups(median_in(lowest), median_in(highest), len(rows))
        sentence = f"The median of {label} {spread}."
        if lowest["median"] == highest["median"]:
            sentence = f"The median of {label} is {write(lowest['median'])} in every group."
        parts = {"Mean": "mean", "SD": "sd", "Lower quartile": "q1", "Median": "median"}
        columns = (
            *(
                tables.text_column(data.label(column), rows[part])
                for column, part in zip(self.by, ("group", "subgroup"), strict=False)
            ),
            tables.count_column(self.who.capitalize(), rows.n),
            *(tables.number_column(name, rows[part], write) for name, part in parts.items()),
            tables.number_column("Upper quartile", rows.q3, write),
        )
        if len(self.by) > 1:
            names = {"subgroup": {v: level_name(data, self.by[1], v) for v in rows.subgroup}}
            found = replace(
                found, groups=rows.replace(names), outliers=found.outliers.replace(names)
            )
        if policy.in_force():
            # A whisker ends at one person's value.
            drawn = found.groups.assign(
                n=policy.rounded(rows.n), whisker_low=rows.q1, whisker_high=rows.q3
            )
            found = replace(found, groups=drawn)
        y_title = phrases.axis_title(data, self.column)
        return Finding(
            title=title,
            rests_on=tuple(rows.n),
            sentence=sentence,
            charts=(
                box_plot(title, found, data.label(self.by[0]), y_title, self.points).resting_on(),
            ),
            tables=(
                Table(title=title, columns=columns, note=weighted_note(data)),
                tests_table(*found.tests),
            ),
            notices=found.notices,
            method=(
                "A box spans the quartiles. "
                + ("" if policy.in_force() else _WHISKERS)
                + self.method_for(
                    "Welch's test compares the means of all the boxes, and the Kruskal-Wallis test "
                    "their ranks.",
                    data,
                    SURVEY_TESTS,
                )
            ),
            holds_rows=self.points,
        )


class CrossTable(FocusTopic):
    kind: ClassVar[str] = "cross_table"
    x: str
    y: str

    def analyse(self, bench: Workbench) -> Crossed:
        return crossed(bench.data, self.x, self.y, self.focus)

    def describe(self, found: Crossed, data: Dataset) -> Finding:
        table, title = found.table, f"{data.label(self.y)} by {phrases.noun(data, self.x)}"
        named = table.rename(columns=lambda name: level_name(data, self.y, name))
        shown = policy.rounded(named)[~policy.is_small(named).any(axis=1)]
        is_telling = policy.exposes_others(table.to_numpy().ravel())
        if is_telling:
            shown = shown.iloc[:0]
        if found.weighted is not None:
            shown = found.weighted.set_axis(named.columns, axis=1).loc[shown.index]
        shares = shown.div(shown.sum(axis=1), axis=0)
        bars = (
            (shown, "Count") if found.weighted is None else ((100 * shares).round(1), "Weighted %")
        )
        columns = [tables.text_column(data.label(self.x), named.index)]
        for name, counts in named.items():
            percentages = shares[name].map(numbers.percent).reindex(named.index, fill_value="")
            written = (
                numbers.WITHHELD if is_telling and not policy.is_small(n) else numbers.count(n)
                for n in counts
            )
            texts = map(with_detail, written, percentages)
            columns.append(tables.count_column(name, counts).overwritten(dict(enumerate(texts))))
        test = f"{p_words(found.test)} for the whole table"
        sentence, drawn = f"Some counts are too small for shares to be given ({test}).", []
        if len(shares) > 1:
            shares.columns = table.columns
            level = (shares.max() - shares.min()).round(12)[::-1].idxmax()
            low, high = (
                f"{numbers.percent(shares[level][group])} for "
                f"{phrases.group_name(data, self.x, group)}"
                for group in shares[level].sort_values().index[[0, -1]]
            )
            sentence = (
                f"The share with {phrases.event_phrase(data, self.y, level)} "
                f"{across_groups(low, high, len(shares))} ({test})."
            )
            drawn = [stacked_shares(title, *bars, data.label(self.x)).resting_on()]
        return Finding(
            title=title,
            rests_on=(),
            sentence=sentence,
            charts=tuple(drawn),
            tables=(
                Table(title=title, columns=tuple(columns), note=weighted_note(data)),
                tests_table(found.test),
            ),
            notices=found.notices,
            method=self.method_for(
                "The chi-squared test, or Fisher's where an expected count is under five.",
                data,
                "The test is Rao and Scott's, of the second order.",
            ),
        )


def pair_topic(data: Dataset, x: str, y: str, focus: Focus) -> FocusTopic:
    """The view of `y` against `x` that suits their types."""
    people = People(data, focus, weighted=True)
    across, up = people.values(x), people.values(y)
    levels = list(up.categories) if isinstance(up, pd.Categorical) else []
    if y == focus.outcome and (focus.event or focus.trials or focus.outcome_is_count):
        return RiskByLevel(focus=focus, exposure=x)
    rows_are_people = focus.trials is None and not focus.outcome_is_count
    if len(levels) == 2 and rows_are_people and (y == focus.outcome or basis_of(focus) != "odds"):
        event = next(filter(is_yes, levels), levels[-1])
        if y != focus.outcome:
            focus = focus.replace(outcome=y, time=None, entry=None, event_is_good=False)
        return RiskByLevel(focus=focus.replace(event=event), exposure=x)
    match isinstance(across, pd.Categorical), isinstance(up, pd.Categorical):
        case True, True:
            return CrossTable(focus=focus, x=x, y=y)
        case True, False:
            return BoxPlot(focus=focus, column=y, by=(x,))
        case False, True:
            return BoxPlot(focus=focus, column=x, by=(y,))
    return Scatter(focus=focus, x=x, y=y)
