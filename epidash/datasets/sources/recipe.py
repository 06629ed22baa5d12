"""Where an extract comes from and what it takes, as plain data."""

from pydantic import Field

from epidash.core.records import Record, Request
from epidash.core.wording import quoted
from epidash.datasets.read.options import ColumnOptions
from epidash.datasets.steps.choosing import Filter
from epidash.datasets.steps.conditions import Rule
from epidash.datasets.steps.deriving import Bin


class Source(Request):
    """A table that stays where it is.

    Parameters
    ----------
    location : a Parquet or CSV file, or a folder of them; or with `table`, the URL of a database
        or of a Spark cluster
    table : the name of a table or view there, perhaps as `schema.table`; for Spark, also a path
    """

    location: str = Field(repr=False)
    table: str | None = None


class Extract(Request):
    """What to take from a source. Rows that are alike come as one, with their number.

    Parameters
    ----------
    columns : those to take as they are
    where : a Condition or Conditions that the rows must meet, as in a Filter
    bands : Bin steps with cut points, each of which makes a further column
    cases, person_time : columns to add up, for a table of rates
    counted : False takes the rows one by one, if there are few enough
    separate_people : True says that each row is one person, though an id repeats or a column looks
        like a weight or a count
    reading : by column, answers to the questions of reading, such as `{"age": {"missing": [999]}}`
    """

    columns: tuple[str, ...] = Field(default=(), max_length=200)
    where: Rule | None = None
    bands: tuple[Bin, ...] = ()
    cases: str | None = None
    person_time: str | None = None
    counted: bool = True
    separate_people: bool = False
    reading: dict[str, ColumnOptions] = Field(default_factory=dict)

    @property
    def sums(self) -> list[str]:
        return [name for name in (self.cases, self.person_time) if name]

    @property
    def names(self) -> list[str]:
        """The extract's columns, but for its count."""
        return [*self.columns, *(band.into for band in self.bands), *self.sums]

    @property
    def count_column(self) -> str:
        taken = {name.lower() for name in self.names}  # Most engines ignore case.
        return next(n for n in ("people", "people counted", "number of rows") if n not in taken)

    def descriptions(self) -> list[str]:
        steps = [Filter(where=self.where), *self.bands] if self.where else self.bands
        return [step.describe(quoted) for step in steps]


class Origin(Record):
    """What a project keeps, to make its extract again. It never holds a database's address."""

    source: str
    """The name of a source, or on one's own computer the path of a file or folder."""
    extract: Extract
