"""What is known about a column while it is read, and what there is to say about it."""

from collections import Counter
from collections.abc import Sequence

from epidash.core.arrays import Flags
from epidash.core.notices import Notice, OpenQuestion
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import ColumnInfo
from epidash.datasets.read.columns.distinct import Distinct
from epidash.datasets.read.options import ColumnOptions
from epidash.datasets.wording import question, remark, rows, with_details


class ColumnRecord:
    def __init__(self, name: str, info: ColumnInfo, options: ColumnOptions) -> None:
        self.name, self.unit, self._declared = name, info.unit, info
        self.lacks_some_times = False
        self.notices: list[Notice] = []
        uses = Counter(label for _, label in info.value_labels)
        self.labels = {c: f"{t} ({c})" if uses[t] > 1 else t for c, t in info.value_labels}
        """The level that each code stands for. Codes that share a label stay apart."""

        def with_codes(given: tuple[str, ...]) -> tuple[str, ...]:
            coded = (c for c, t in info.value_labels if t in given or self.labels[c] in given)
            return (*given, *coded)

        if self.labels:
            missing, real = with_codes(options.missing), with_codes(options.real)
            options = options.replace(missing=missing, real=real)
        self.options = options

    def info(self) -> ColumnInfo | None:
        """What the file declared and the reading found, if anything."""
        # Parquet's levels are their own codes.
        is_coded = any(code != label for code, label in self._declared.value_labels)
        found = {
            "unit": self.unit,
            "value_labels": tuple(self.labels.items()) if is_coded else (),
            "midnight": "no_time" if self.lacks_some_times else None,
        }
        is_described = self._declared.label or any(found.values())
        return self._declared.model_copy(update=found) if is_described else None

    def note(self, code: str, message: str) -> None:
        self.notices.append(remark(code, message, self.name))

    def ask(self, code: str, message: str) -> OpenQuestion:
        """Raise this to stop reading the column. `message` follows the column's name."""
        return OpenQuestion(question(code, f"{quoted(self.name)} {message}", self.name))

    def ask_if_missing(self, codes: Sequence[str], count: int, aside: str = "") -> OpenQuestion:
        shown = [self.labelled(code) for code in codes]
        asked = "Is that a real value, or a code" if len(codes) == 1 else "Are these real, or codes"
        return self.ask(
            with_details("missing_code", codes),
            f"is {listed(shown, len(shown))} in {rows(count)}{aside}. {asked} for missing?",
        )

    def labelled(self, code: str) -> str:
        if code in self.labels:
            return f"{code} (labelled {quoted(self.labels[code])})"
        return code if code[-1].isdigit() else quoted(code)

    def spelt_missing(self, values: Distinct, spellings: frozenset[str]) -> Flags:
        missing = values.among({"", *spellings}, fold=True)
        if self.options.real or self.options.missing:
            missing = missing & ~values.among(self.options.real)
            missing |= values.among(("", *self.options.missing))
        return missing

    def note_missing(self, values: Distinct, missing: Flags) -> None:
        if missing.any() and (spelt := missing & ~values.among([""])).any():
            self.note("missing", f"Read {values.describe(spelt)} as missing.")

    def check_readable(self, values: Distinct, unread: Flags, what: str, detail: str = "") -> None:
        if unread.any() and self.options.unreadable is None:
            raise self.ask(
                with_details("unreadable", [detail]),
                f"holds {values.describe(unread)}, which cannot be read as {what}. "
                "What should be done?",
            )
        self.note_missing(values, unread)
