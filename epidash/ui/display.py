"""Draw findings. Users' text reaches the page as escaped HTML or through `literal`."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from html import escape
from typing import Any, Literal

import streamlit as st
from streamlit.errors import StreamlitDuplicateElementKey

from epidash.core.errors import InputError
from epidash.core.notices import Notice, OpenQuestion
from epidash.core.wording import listed
from epidash.models.spec import ROLE_NAMES, SETTING_NAMES
from epidash.present import glossary, numbers
from epidash.present.charts import Chart
from epidash.present.finding import Figure, Finding, Topic
from epidash.present.tables import Table
from epidash.present.text import printable
from epidash.project.answers import Choice, choices, needs_the_file, with_answer
from epidash.project.record import Project
from epidash.ui import state
from epidash.ui.chart_style import on_screen
from epidash.ui.kept_file import file_given_again, read_again
from epidash.ui.result_menu import pin_remark, result_menu

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Escaping does not stop links, emoji codes or arrows; an invisible word joiner does.
_JOINS = re.compile(r"(?<=[<>-])(?=[=>-])|(?<=:)(?=\S)|(?<=www)(?=\.)|(?=@)", re.IGNORECASE)
# "St. Louis" and "vs. Placebo" do not end a sentence, but "Type B. The" does.
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bvs)\. (?=[A-Z“])|\. (?=(?:The|That|This|It) )"
)
_NO_MISTAKE = ("no_question", "unsupported", "gaps", "repeats", "uneven")
_MOST_ROWS_IN_FULL = 40
_BRACKETS = re.compile(r'(<td class="(?:number|count)">[^<(]+ )(\([^<]+)')
_LONG_TEXT = re.compile(r'(?<=<td class="text)(?=">[^<]{30})')


def literal(text: str) -> str:
    """Text for a label, a message or anything else that Streamlit reads as Markdown."""
    return _PUNCTUATION.sub(r"\\\g<0>", _JOINS.sub("\u2060", printable(text)))


def message(text: str, level: Literal["info", "success", "warning", "error"]) -> None:
    """Its icon tells the level to those who cannot tell it by the colour."""
    icon = "check_circle" if level == "success" else level
    getattr(st, level)(literal(text), icon=f":material/{icon}:")


@contextmanager
def explained() -> Iterator[None]:
    """Show an InputError as a message, and carry on with the rest of the page."""
    try:
        yield
    except OpenQuestion as unsettled:
        ask_question(unsettled.question, "sentence")
    except InputError as error:
        message(str(error), "info" if error.code in _NO_MISTAKE else "error")
        _offer_removal(error.settings)


def apply_change(changed: Callable[[], Project], doing: str) -> None:
    """Change the project under a spinner and draw the page again, or say why it cannot change."""
    with explained():
        with st.spinner(doing):
            state.update(changed(), reset_widgets=True)
        st.rerun()


def _offer_removal(fields: tuple[str, ...]) -> None:
    question = state.project().question
    if question is None or (smaller := question.without(*fields)) == question:
        return
    names = ROLE_NAMES | SETTING_NAMES | {"errors": "the choice of errors", "horizon": "that time"}
    label = f"Remove {listed([names[field] for field in fields if getattr(question, field)])}"
    with suppress(StreamlitDuplicateElementKey):
        if st.button(label, state.widget_key("remove", *fields), type="primary"):
            state.restate(smaller, reset_widgets=True)
            st.rerun()


def ask_question(question: Notice, style: str = "title") -> None:
    """The answer changes the open project, and the page is drawn again."""
    project = state.project()
    choice = question_card(question, project, style)
    # Where a page has the question twice, it asks for the file once.
    with explained(), suppress(StreamlitDuplicateElementKey):
        if needs_the_file(project, question):
            if (file := file_given_again("question")) and choice and choice.preparation.reading:
                read_again(file, choice.preparation.reading)
        elif choice:
            apply_change(lambda: with_answer(state.project(), choice), "Working…")


def question_card(question: Notice, project: Project, style: str = "title") -> Choice | None:
    """The answer that was just clicked, if any."""
    key = f"question-{hashlib.sha256(question.message.encode()).hexdigest()[:16]}"
    try:
        card = st.container(key=key, border=True, gap="xsmall")
    except StreamlitDuplicateElementKey:
        paragraph("This waits for your answer to the question on this page.", "note")
        return None
    with card:
        paragraph(question.message, style)
        with st.container(horizontal=True):
            clicked = [
                choice
                for words, choice in choices(project, question).items()
                if st.button(literal(words), state.widget_key(key, words))
            ]
    return clicked[0] if clicked else None


def show(topic: Topic) -> Finding | None:
    """Answer a topic from the current data and draw it, or say why it has no answer."""
    with explained():
        with first_look(topic), st.spinner("Working…"):
            finding = topic.answer(state.bench())
        show_finding(finding, topic)
        return finding
    return None


@contextmanager
def meanwhile(draw: Callable[[], object], place: Any = st) -> Iterator[None]:
    """On large data, draw something that stands only until the work inside is done."""
    if not state.bench().is_large:
        yield
        return
    slot = place.empty()
    try:
        with slot.container():
            draw()
        yield
    finally:
        slot.empty()


def first_look(topic: Topic) -> AbstractContextManager[None]:
    def draw() -> None:
        bench = state.bench()
        if not topic.is_answered(bench) and (finding := topic.first_look(bench)):
            # A question has buttons, which a page can draw only once.
            remarks = tuple(notice for notice in finding.notices if notice.level != "question")
            show_finding(finding.model_copy(update={"notices": remarks, "method": ""}))

    return meanwhile(draw)


def show_finding(finding: Finding, topic: Topic | None = None) -> None:
    """With the topic that it answers, a finding can be pinned and downloaded."""
    if finding.sentence:
        paragraph(finding.sentence, "sentence")
    show_notices(finding.notices)
    if finding.figures:
        st.html(f'<div class="figures">{_glossed("".join(map(_figure, finding.figures)))}</div>')
    for chart in finding.charts:
        show_chart(chart)
    for table in finding.tables:
        show_table(table, is_titled=all(table.title != chart.title for chart in finding.charts))
    if topic is None:
        _method(finding)
        return
    request = f"{topic.kind}{topic.model_dump_json()}".encode()
    key = f"result-{hashlib.sha256(request).hexdigest()[:16]}"
    # A result that a page shows twice has its menu once.
    with (
        suppress(StreamlitDuplicateElementKey),
        st.container(key=f"menu-{key}", horizontal=True, horizontal_alignment="right"),
    ):
        _method(finding)
        result_menu(topic, finding, key)
    briefing = state.project().briefing
    if (place := briefing.place_of(topic)) is not None and (
        remark := pin_remark(briefing.pins[place])
    ):
        message(f"Pinned. {remark}", "info")


def _method(finding: Finding) -> None:
    if finding.method:
        with st.expander("Method", type="compact"):
            paragraph(finding.method)


def paragraph(text: str, style: str = "plain") -> None:
    """`style` is `plain`, `sentence`, `title` or `note`."""
    st.html(_paragraph(text, style))


def show_notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        if notice.level == "question":
            ask_question(notice)
        else:
            message(notice.message, "info" if notice.level == "info" else "warning")


def show_chart(chart: Chart, **selecting: Any) -> Any:
    """Given Streamlit's `on_select` and a `key`, it returns what was clicked."""
    spec, title = on_screen(chart), _glossed(_paragraph(chart.title, "title"))
    with st.container(gap=None):
        if pixels := int(spec.get("usermeta", {}).get("narrowest", 0)):
            # It scrolls sideways, since a plot squeezed to nothing would put every effect at 1.
            title = f'<div data-narrowest="{pixels}">{title}</div>'
            chart_after = f'.stElementContainer:has([data-narrowest="{pixels}"]) + *'
            st.html(f"<style>{chart_after} {{ min-width: {pixels}px; }}</style>")
        st.html(title)
        return st.vega_lite_chart(spec, width="stretch", alt=chart.alt, **selecting)


def show_table(table: Table, is_titled: bool = True) -> None:
    note, classes = table.note, "result"
    if len(table) > _MOST_ROWS_IN_FULL:
        note = f"Scroll the table for all {numbers.count(len(table))} rows. {note}"
        classes += " long"
    classes += "" if is_titled else " untitled"
    # On a phone, an interval goes under its estimate, and sentences get a wider column.
    cells = _LONG_TEXT.sub(" prose", _BRACKETS.sub(r"\1<span>\2</span>", table.html()))
    body = f'<div class="{classes}" tabindex="0">{cells}</div>'
    st.html(_glossed(body + _paragraph(note, "note") if note else body))


def _glossed(html: str) -> str:
    bench = state.bench()
    labels = map(bench.data.label, bench.data.frame.columns)
    return glossary.with_meanings(html, bench.cached("terms", lambda: glossary.terms_in(labels)))


def _paragraph(text: str, style: str) -> str:
    html = escape(printable(text))
    if style == "sentence" and (end := _SENTENCE_END.search(html)):
        html = f"{html[: end.end()]}<span>{html[end.end() :]}</span>"
    return f'<p class="{style}">{html}</p>'


def _figure(figure: Figure) -> str:
    label, value, unit, detail = (
        escape(printable(text)) for text in (figure.label, figure.value, figure.unit, figure.detail)
    )
    return (
        f"<div><small>{label}</small><div><b>{value}</b>{unit}</div><small>{detail}</small></div>"
    )
