"""Take an extract from a large file or a database, and refresh it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from epidash.core.errors import InputError
from epidash.core.notices import OpenQuestion
from epidash.datasets.columns import column_kind
from epidash.datasets.dataset import Dataset
from epidash.datasets.read.options import ReadOptions
from epidash.datasets.read.questions import answers
from epidash.datasets.sources.recipe import Extract, Origin, Source
from epidash.datasets.steps.deriving import Bin
from epidash.datasets.wording import some
from epidash.present import numbers
from epidash.project import sources
from epidash.project.replacement import NewFile
from epidash.project.settings import hosting
from epidash.ui import state, widgets
from epidash.ui.data.forms.form import Form
from epidash.ui.data.forms.new_columns import cut_points, cuts_box
from epidash.ui.data.forms.rules import rule_editor
from epidash.ui.data.new_file import replacement
from epidash.ui.display import explained, literal, message, paragraph

_REFRESH = "refreshed extracts"
_AGAIN = "refresh once more"
_SEPARATE = "Each row is a separate person"


def has_sources() -> bool:
    try:
        return hosting() is None or bool(sources.named_sources(_user()))
    except InputError:
        return True  # The form says what is wrong.


def extract_form(cancel: Callable[[], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        paragraph("Take what you need from a table that is too large to open.", "sentence")
        st.button("Cancel", on_click=cancel)
    name = _source_name()
    key = state.widget_key("source answers", name)
    given = st.session_state.get(key, ReadOptions())
    try:
        _choose_and_open(name, given)
    except OpenQuestion as unsettled:
        # The answer belongs to the recipe, and not to the project that is open.
        with st.container(border=True, gap="xsmall"):
            paragraph(unsettled.question.message, "sentence")
            with st.container(horizontal=True):
                for words, options in answers(unsettled.question, given).items():
                    keep = partial(st.session_state.update, {key: options})
                    st.button(literal(words), f"{key} {unsettled} {words}", on_click=keep)
    if given.columns:
        label = literal(f"Ask again about {some(list(given.columns))}")
        st.button(label, type="tertiary", on_click=st.session_state.pop, args=(key, None))


def _choose_and_open(name: str, given: ReadOptions) -> None:
    # Ibis is slow to import.
    from epidash.datasets.sources.extraction import Size, sample_of, size_of

    source = sources.source_for(name, _user())

    def first_rows() -> Dataset:
        sample = sample_of(source, given.columns)
        sources.record_use(_user(), "viewed a source", name)
        return sample

    with st.spinner("Reading its first rows…"):
        form = Form(state.bench().cached(("source", source, given), first_rows), -1, name)
    st.dataframe(form.data.frame.head(100), height=180, hide_index=True)
    recipe = _with_structure(form, source, _recipe(form).replace(reading=given.columns))

    def counted() -> Size:
        found = size_of(source, recipe)
        sources.record_use(_user(), "counted rows of a source", name)
        return found

    with st.spinner("Counting…"):
        size = state.bench().cached(("extract", source, recipe), counted)
    chosen, returned = (numbers.counted(count, "row") for count in size)
    with st.container(horizontal=True, vertical_alignment="center"):
        paragraph(f"{chosen} of the source will come as {returned}.")
        is_asked = st.button("Open this extract", type="primary")
    if is_asked:
        with st.spinner("Extracting…"):
            opened = sources.project_from(Origin(source=name, extract=recipe), _user())
        state.start(opened, Path(name).name)
        st.rerun()


def _with_structure(form: Form, source: Source, recipe: Extract) -> Extract:
    """Ask before counting, or a choice of columns, hides what one row of the source is."""
    from epidash.datasets.sources.extraction import structure_in

    with st.spinner("Looking for people with several rows…"):
        key = ("source rows", source, recipe.replace(columns=(), bands=()))
        found = state.bench().cached(key, partial(structure_in, source, recipe))
    if found is None or (whole := found.kept_by(recipe)) == recipe:
        return recipe
    options = {
        True: literal(f"Take {some(found.columns)} too, row by row"),
        False: _SEPARATE,
    }
    is_kept = st.radio(
        literal(found.sign), options, None, options.__getitem__, form.key(found), horizontal=True
    )
    if is_kept is None:
        raise InputError("Say which it is, and the extract can be taken.", code="no_question")
    return whole if is_kept else recipe.replace(separate_people=True)


def _user() -> str:
    return state.autosave().projects.owner


def _source_name() -> str:
    named = {name: name for name in sources.named_sources(_user())}
    key = state.widget_key("source")
    if hosting() is not None:
        name = widgets.choose("Source", named, None, key) if named else None
    else:
        own, path = "A file or folder", "Path of a Parquet or CSV file, or of a folder of them"
        name = widgets.choose_optional("Source", named, None, key, own) if named else None
        name = name or st.text_input(path, key=state.widget_key("path"))
    if not (name := (name or "").strip(' "')):
        raise InputError("Say where the table is.", code="no_question")
    return name


def _recipe(form: Form) -> Extract:
    columns = form.columns("columns", "Columns to take", form.names())
    amounts = [column for column in columns if column_kind(form.data.column(column)) == "number"]
    banded = form.columns("bands", "Of those, cut into bands", amounts, 0) if amounts else []
    bands = []
    for column in banded:
        cuts = cut_points(
            cuts_box(form, f"cuts {column}", literal(f"Cut {column} at"), "18, 40, 65")
        )
        bands.append(Bin(column=column, cuts=cuts, into=column))
    with st.container(horizontal=True, gap="large"):
        is_filtered = st.toggle("Only some rows", key=form.key("filtered"))
        tip = "Models give the same answers, and far fewer rows come."
        is_counted = form.flag("counted", "Count rows that are alike", True, help=tip)
        rates = "Add up events and person-time, for rates"
        is_summed = is_counted and st.toggle(rates, key=form.key("rates"))
    where = rule_editor(form, "where", None) if is_filtered else None
    cases = time = None
    if is_summed:
        numeric = [*form.names("number"), *filter(form.data.question_about, form.names())]
        others = [column for column in form.names() if column in numeric and column not in columns]
        with st.container(horizontal=True):
            cases, time = (
                form.pick("cases", "Events", others),
                form.pick("time", "Person-time", others),
            )
    if not form.is_complete:
        raise InputError("Choose the columns, and complete each choice above.", code="no_question")
    kept = tuple(column for column in columns if column not in banded)
    return Extract(
        columns=kept,
        where=where,
        bands=tuple(bands),
        cases=cases,
        person_time=time,
        counted=is_counted,
    )


def refresh_control() -> None:
    """For a table that is an extract. If anything fails, the earlier one stays."""
    project = state.project()
    if (origin := project.preparation.origin) is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        paragraph(
            " ".join([f"Extracted from {origin.source}.", *origin.extract.descriptions()]), "note"
        )
        is_asked = st.button("Refresh", icon=":material/refresh:")
    with explained():
        if st.session_state.pop(_AGAIN, False) or is_asked:
            st.session_state[_REFRESH] = (project.data, _refreshed_files(origin), [])
        data, files, remarks = st.session_state.get(_REFRESH, (None, None, []))
        if data is not project.data:
            return
        if files and (done := replacement(project, files, id(files))):
            st.session_state[_REFRESH] = (
                done.project.data,
                None,
                ["The extract is up to date.", *done.remarks],
            )
            state.replace_data(done.project)
            st.rerun()
        for place, remark in enumerate(remarks):
            message(remark, "warning" if place else "success")


def _refreshed_files(origin: Origin) -> dict[str, NewFile]:
    """No files, and a question, if the source now seems to have several rows for a person."""
    try:
        with st.spinner("Extracting…"):
            return sources.refreshed_files(state.project(), _user())
    except InputError as error:
        if error.code != "source_rows" or origin.extract.separate_people:
            raise
        message(str(error), "warning")
        st.button(_SEPARATE, on_click=_take_as_separate, args=(origin,))
        return {}


def _take_as_separate(origin: Origin) -> None:
    project = state.project()
    origin = Origin(source=origin.source, extract=origin.extract.replace(separate_people=True))
    state.update(project.replace(preparation=project.preparation.replace(origin=origin)))
    st.session_state[_AGAIN] = True
