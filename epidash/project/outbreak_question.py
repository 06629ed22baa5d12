"""What is asked of the current data's counts, and where the examples start."""

from datetime import date

from epidash.analyses.outbreak.estimation.calibration import Assumptions
from epidash.analyses.outbreak.estimation.case_counts import CountSpec, Meaning
from epidash.analyses.outbreak.estimation.curve_fit import Method
from epidash.analyses.outbreak.estimation.onset_windows import DelaySpec
from epidash.analyses.outbreak.estimation.reported_share import shares_around
from epidash.analyses.outbreak.estimation.reproduction import SerialInterval
from epidash.analyses.outbreak.findings.situation import SituationReport
from epidash.analyses.outbreak.situation.guess import guess_line_list
from epidash.analyses.outbreak.situation.line_list import LineList
from epidash.core.errors import InputError
from epidash.core.records import Request
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.guess import guess_rows
from epidash.datasets.describe.kinds import day_columns
from epidash.datasets.describe.rows import CountRows
from epidash.project.examples import example_named


class OutbreakQuestion(Request):
    """A form that may be unfinished, so that nothing entered is lost."""

    data_name: str = ""
    time: str | None = None
    count: str | None = None
    meaning: Meaning | None = None
    weekly: bool = False

    population: int | None = None
    reported: float = 1
    reported_limits: tuple[float, float] | None = None
    """None until the user chooses a range. Read `plausible_shares`."""
    immune: float = 0
    infectious_period: float | None = None
    latent_period: float | None = None
    initial_infected: float | None = None
    method: Method = "negative_binomial"
    known_total: int | None = None

    serial_interval: SerialInterval = SerialInterval()
    window: int = 7

    line_list: LineList | None = None
    delay: DelaySpec | None = None

    def suits(self, data: Dataset) -> bool:
        """Whether it names columns, and these data have them all."""
        named = [self.time, self.count]
        for spec in (self.line_list, self.delay):
            named += spec.columns if spec else []
        return any(named) and all(column in data.frame for column in named if column)

    def situation(self) -> SituationReport:
        if self.line_list is None:
            raise InputError(
                "For a situation report, open a line list and choose its date of onset.",
                code="no_question",
            )
        serial = None if self.serial_interval == SerialInterval() else self.serial_interval
        return SituationReport(line_list=self.line_list, serial_interval=serial, window=self.window)

    @property
    def plausible_shares(self) -> tuple[float, float]:
        """A chosen range stretches to take in the share assumed."""
        low, high = self.reported_limits or shares_around(self.reported)
        return min(low, self.reported), max(high, self.reported)

    def count_spec(self) -> CountSpec:
        meaning = self.meaning if self.count else "new_cases"
        if (self.time or self.count) is None or meaning is None:
            raise InputError(
                "Choose the dates and the counts, and say whether they are new cases or people "
                "currently ill. For a line list, choose only the date of onset.",
                code="no_question",
            )
        return CountSpec(time=self.time, count=self.count, meaning=meaning, weekly=self.weekly)

    def assumptions(self) -> Assumptions:
        if self.population is None:
            raise InputError(
                "Enter the population at risk to fit the model. Growth and Rt do not need it.",
                code="no_question",
            )
        return Assumptions(**{name: getattr(self, name) for name in Assumptions.model_fields})


# From Ferguson and others, Nature 2005, as EpiEstim's Flu2009 gives it.
_FLU_INTERVAL = (0, 0.233, 0.359, 0.198, 0.103, 0.053, 0.027, 0.014, 0.007, 0.003, 0.002, 0.001)
EXAMPLE_QUESTIONS = {
    "boarding-school": OutbreakQuestion(
        time="day",
        count="in_bed",
        meaning="currently_ill",
        population=763,
        initial_infected=1,
        known_total=512,
    ),
    "flu-2009": OutbreakQuestion(
        time="date",
        count="cases",
        meaning="new_cases",
        serial_interval=SerialInterval(mean=2.6, sd=1.5, weights=_FLU_INTERVAL),
    ),
    "measles": OutbreakQuestion(
        time="onset",
        line_list=LineList(
            onset="onset",
            outcome="outcome",
            died=("Died",),
            recovered=("Survived",),
            age="age",
            sex="sex",
            place="class",
            as_of=date(1861, 12, 3),
        ),
        delay=DelaySpec(kind="serial", onset="onset", id="id", infector="infected_by"),
    ),
    "hus-2011": OutbreakQuestion(
        time="admitted",
        line_list=LineList(onset="admitted", reported="reported", as_of=date(2011, 6, 2)),
    ),
}


def first_question(data: Dataset) -> OutbreakQuestion:
    for name, question in EXAMPLE_QUESTIONS.items():
        if data.public and data.name == example_named(name).title:
            return question.replace(data_name=data.name)
    rows, times = data.rows or guess_rows(data), day_columns(data)
    if isinstance(rows, CountRows) and times:
        return OutbreakQuestion(data_name=data.name, time=times[0], count=rows.cases or rows.people)
    listed = guess_line_list(data)
    return OutbreakQuestion(
        data_name=data.name, time=listed.onset if listed else None, line_list=listed
    )
