"""How to read a file. Whatever is left unset is worked out from the file, or asked about."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from epidash.core.records import Request
from epidash.datasets.columns import ColumnKind, level_text

Level = Annotated[str, BeforeValidator(level_text)]
DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]
Century = Literal["1900s", "2000s", "past"]
PeriodKind = Literal["month", "iso_week", "mmwr_week"]
RowChoice = Literal["drop", "keep"]


class ColumnOptions(Request):
    """How to read one column. Each field answers a question that docs/reading.md lists.

    Parameters
    ----------
    kind, decimal
        "number", "category" or "date"; and the decimal mark, "." or ",".
    date_order, century, period
        "dmy", "mdy" or "ymd"; "1900s", "2000s" or "past"; "month", "iso_week" or "mmwr_week".
    mixed_orders, swapped_dates, merge_spellings
        Whether to allow both orders of day and month, undo a spreadsheet's swap of them, and merge
        levels that look alike.
    missing, real, read_as
        Values that are missing codes, values that only look so, and replacements such as {88: 0}.
    limits, unreadable
        What <0.5 becomes: "limit", "half" or "missing". What other text becomes: "missing".
    """

    kind: ColumnKind | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    century: Century | None = None
    period: PeriodKind | None = None
    mixed_orders: bool = False
    swapped_dates: bool | None = None
    missing: tuple[Level, ...] = ()
    real: tuple[Level, ...] = ()
    read_as: dict[Level, float] = Field(default_factory=dict)
    limits: Literal["limit", "half", "missing"] | None = None
    unreadable: Literal["missing"] | None = None
    merge_spellings: bool | None = None


_UNSET = ColumnOptions()


class ReadOptions(Request):
    """How to read a file. Whatever is left unset is worked out from the file, or asked about.

    Parameters
    ----------
    sheet, encoding, separator, quotes
        The sheet or table, the encoding, the separator, and whether quotation marks enclose cells.
    only_columns
        The names of the columns to read, by default all. `list_columns` gives a file's names.
    header_row, repeated_names
        The row of names, from 1, or 0 for none; and "keep" to accept two columns of one name.
    totals, repeated_headers, notes, first_row, last_rows, deleted_records
        "drop" or "keep", for each kind of row that may not be data.
    columns, decimal, date_order
        `ColumnOptions` by column name, and two of them that can be given for the whole file.
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: Annotated[str, Field(pattern=r"^[\t !#-~]$")] | None = None
    header_row: Annotated[int, Field(ge=0)] | None = None
    quotes: bool | None = None
    only_columns: tuple[str, ...] = ()

    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    totals: RowChoice | None = None
    repeated_headers: RowChoice | None = None
    notes: RowChoice | None = None
    first_row: RowChoice | None = None
    last_rows: RowChoice | None = None
    deleted_records: RowChoice | None = None
    repeated_names: Literal["keep"] | None = None
    columns: dict[str, ColumnOptions] = Field(default_factory=dict)

    @property
    def layout(self) -> dict[str, Any]:
        """The options that need the file itself."""
        fields = ("sheet", "encoding", "separator", "header_row", "quotes", "only_columns")
        return {field: getattr(self, field) for field in fields}

    def of(self, column: str) -> ColumnOptions:
        """A column's own options, with the file's where it has none."""
        own = self.columns.get(column, _UNSET)
        if not (self.decimal or self.date_order):
            return own
        return own.replace(
            decimal=own.decimal or self.decimal, date_order=own.date_order or self.date_order
        )

    def for_column(self, column: str, **changes: Any) -> Self:
        own = self.columns.get(column, ColumnOptions()).replace(**changes)
        return self.replace(columns=self.columns | {column: own})
