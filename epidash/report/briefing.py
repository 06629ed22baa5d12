"""What the author has chosen and written for the briefing."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import JsonValue

from epidash.core.errors import InputError
from epidash.core.records import Record, Request
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.questions import require_answered
from epidash.present import policy
from epidash.present.finding import Finding, Topic, stored_topic
from epidash.present.policy import NumberFormat
from epidash.present.workbench import Workbench
from epidash.report.document import Paper
from epidash.report.logo import stored_logo

MOST_PINS = 40

Audience = Literal["anyone", "team"]
Subject = Literal["question", "trend", "rates", "scenarios", "pins"]


class Pin(Record):
    """A result as it was when pinned, with the request that can work it out again."""

    kind: str
    request: str
    """The topic, as JSON."""
    finding: Finding
    """With exact figures. For anyone but the study team it is worked out again."""
    number_format: NumberFormat | None = None
    """The one that the finding was written in; None in version 1 files."""
    title: str = ""
    """The author's title, if it is not the finding's."""
    data_digest: str | None = None
    """None for a result that does not come from the data."""
    table_digests: dict[str, str] = {}
    """Of the other tables that it draws on."""
    public: bool = False
    simulated: bool = False
    sizes: tuple[int, ...] = ()
    scope: JsonValue = None
    """These two are in version 1 files. Nothing reads them."""
    is_own: bool = False
    """Known to be from this study, or included by the user. Old files may hold others' pins."""

    @property
    def heading(self) -> str:
        return self.title or self.finding.title

    @property
    def quotes_earlier_data(self) -> bool:
        return _quotes_earlier_data(self.finding)

    def is_of(self, topic: Topic) -> bool:
        """The requests are compared as records, since an older one lacks the newer fields."""
        return self.kind == topic.kind and type(topic).model_validate_json(self.request) == topic

    def is_stale(self, bench: Workbench) -> bool:
        now = {name: table.digest for name, table in bench.tables.items()}
        has_changed = any(now.get(name) != was for name, was in self.table_digests.items())
        return has_changed or self.data_digest not in (None, bench.data.digest)

    def is_foreign(self, bench: Workbench) -> bool:
        return self.is_stale(bench) and not self.is_own

    def refreshed(self, bench: Workbench) -> "Pin":
        return pin_of(stored_topic(self.kind, self.request), bench, self.title)


def _quotes_earlier_data(finding: Finding) -> bool:
    """A comparison of models can, and those data need not be public."""
    return any(notice.code == "earlier_data" for notice in finding.notices)


def pin_of(topic: Topic, bench: Workbench, title: str = "") -> Pin:
    data, finding = bench.data, topic.answer(bench)
    if finding.holds_rows:
        raise InputError("This result shows individuals, and a briefing never holds rows of data.")
    require_answered(finding.notices, even_in_part=True)
    return Pin(
        kind=topic.kind,
        request=topic.model_dump_json(),
        finding=finding,
        number_format=policy.style().number_format,
        title=title,
        is_own=True,
        data_digest=data.digest if topic.uses_data else None,
        table_digests={name: bench.tables[name].digest for name in topic.tables_used},
        public=data.public and not _quotes_earlier_data(finding),
        simulated=data.simulated and topic.uses_data,
    )


class Briefing(Request):
    """What the author has chosen and written for the briefing. Every field has a default.

    Parameters
    ----------
    audience : "anyone", for whom private data's counts are rounded, or "team" for exact figures.
    suppress : False is another way to say "team".
    subject : what page one is about. With `pins`, or with no question, the pinned results lead.
    title, headline : these replace the drafted ones.
    author, organisation, other_evidence, recommendation : the author's own text.
    setting : who was studied, where and when.
    period : the time that a risk covers, such as "over 8 years", where the data do not say.
    planned : whether the analysis was planned before the data were seen.
    attributable : whether page one gives the attributable fraction, with its causal assumption.
    appendix, paper : whether to add the technical appendix; and "a4" or "letter".
    pins : further results, kept from the pages.

    Examples
    --------
    >>> ed.Briefing(audience="team", organisation="Leeds Public Health").with_logo("logo.png")
    """

    audience: Audience = "anyone"
    subject: Subject = "question"
    title: str = ""
    headline: str = ""
    headline_basis: str = ""
    """A digest of the figures that stood when the headline was written."""
    author: str = ""
    organisation: str = ""
    logo: str = ""
    paper: Paper = "a4"
    setting: str = ""
    period: str = ""
    other_evidence: str = ""
    recommendation: str = ""
    planned: bool = False
    attributable: bool = False
    suppress: bool = True
    appendix: bool = True
    pins: tuple[Pin, ...] = ()

    def __init__(self, /, **fields: Any) -> None:
        super().__init__(**_with_audience(fields))
        if self.suppress != (self.audience == "anyone"):
            raise InputError("`suppress` and `audience` disagree. Give only `audience`.")

    def replace(self, **changes: Any) -> Self:
        return super().replace(**_with_audience(changes))

    def with_logo(self, picture: bytes | str | Path) -> Self:
        """With this PNG or JPEG file, or its content, at the head of page one."""
        try:
            content = picture if isinstance(picture, bytes) else Path(picture).read_bytes()
        except OSError as error:
            raise InputError(f"{quoted(picture)} could not be read: {error.strerror}.") from None
        return self.replace(logo=stored_logo(content))

    def with_own_pins(self, data: Dataset) -> Self:
        """Mark these data's pins as this study's, before the data change and leave them stale."""
        own = {"is_own": True}
        pins = (p.model_copy(update=own) if p.data_digest == data.digest else p for p in self.pins)
        return self.replace(pins=tuple(pins))

    def place_of(self, topic: Topic) -> int | None:
        return next((place for place, pin in enumerate(self.pins) if pin.is_of(topic)), None)

    def with_pinned(self, topic: Topic, bench: Workbench) -> Self:
        """A topic that is pinned already keeps its place and title, and is refreshed."""
        if (place := self.place_of(topic)) is not None:
            return self.with_pin(place, pin_of(topic, bench, self.pins[place].title))
        if len(self.pins) >= MOST_PINS:
            raise InputError(f"A briefing holds at most {MOST_PINS} results. Remove one first.")
        return self.replace(pins=(*self.pins, pin_of(topic, bench)))

    def with_pin(self, place: int, pin: Pin) -> Self:
        return self.replace(pins=(*self.pins[:place], pin, *self.pins[place + 1 :]))

    def without(self, place: int) -> Self:
        return self.replace(pins=(*self.pins[:place], *self.pins[place + 1 :]))

    def with_pin_moved(self, place: int, new_place: int) -> Self:
        others = self.without(place).pins
        return self.replace(pins=(*others[:new_place], self.pins[place], *others[new_place:]))

    def with_pin_title(self, place: int, title: str) -> Self:
        pin = self.pins[place]
        own_title = "" if title.strip() == pin.finding.title else title.strip()
        return self.with_pin(place, pin.model_copy(update={"title": own_title}))


def _with_audience(fields: dict[str, Any]) -> dict[str, Any]:
    """Either of `audience` and `suppress` implies the other."""
    if "audience" in fields:
        return {"suppress": fields["audience"] == "anyone"} | fields
    if "suppress" in fields:
        return {"audience": "anyone" if fields["suppress"] else "team"} | fields
    return fields
