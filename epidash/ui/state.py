"""Session state: one Project, which saves itself, and the Workbench for its data."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePath
from typing import Any, TypeVar

import streamlit as st

from epidash.core.errors import InputError
from epidash.datasets.dataset import Dataset
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.present.workbench import Workbench
from epidash.project.autosave import Autosave, failing
from epidash.project.bundled import example_bench, example_name_of
from epidash.project.examples import FIRST_EXAMPLE, examples
from epidash.project.record import Project, example_project
from epidash.project.settings import LOCAL_USER, hosting
from epidash.project.store import audit
from epidash.project.store.database import database
from epidash.project.store.projects import Projects
from epidash.server.memory import forget_uploads
from epidash.ui.start.jobs import with_job_of_example

T = TypeVar("T")

_STANDS_IN, _EXAMPLE = "project stands in", "example"
_OF_THE_PROJECT = ("bench", "undo", "data-files", "latest results", _EXAMPLE)


def autosave() -> Autosave:
    if "autosave" not in st.session_state:
        owner = str(st.user["epidash_id"]) if hosting() else LOCAL_USER
        st.session_state["autosave"] = Autosave(Projects(database(), owner))
    current: Autosave = st.session_state["autosave"]
    return current


def project() -> Project:
    if "project" not in st.session_state:
        example, since = (st.query_params.get(name, "") for name in ("example", "since"))
        if example in examples() and since.isdecimal():
            _resume_example(example, since)
        else:
            resume(st.query_params.get("project"))
    current: Project = st.session_state["project"]
    return current


def resume(project_id: str | None = None) -> None:
    """Open this project, or else the one used last, or else the first example."""
    saving = autosave()
    saving.follow(None)
    try:
        if wanted := project_id or next((saved.id for saved in saving.projects.listing()), None):
            open_saved(wanted)
            return
    except InputError as error:
        saving.warning = str(error)
    _show_example(FIRST_EXAMPLE, reset_widgets="project" in st.session_state)


def _resume_example(name: str, since: str) -> None:
    """A reload may come after an example was saved, and before the address says so."""
    with suppress(InputError):
        for saved in autosave().projects.listing():
            if saved.data_name == examples()[name].title and saved.saved_at * 1000 >= float(since):
                open_saved(saved.id)
                return
    _show_example(name, reset_widgets=False, since=since)


def put_off_resuming() -> None:
    """The last project may take seconds to load, so an example stands in until a page needs it."""
    if "project" not in st.session_state:
        _show_example(FIRST_EXAMPLE, reset_widgets=False)
        st.session_state[_STANDS_IN] = True


def resume_if_put_off() -> None:
    if _STANDS_IN in st.session_state:
        resume()


def update(changed: Project, reset_widgets: bool = False) -> None:
    """Reset the widgets when they did not make the change, so that they show it."""
    earlier, saving = project(), autosave()
    changed = _show(changed.replace(form_version=earlier.form_version), reset_widgets)
    if changed.displaces(earlier):
        saving.start(changed, changed.data.name)
    elif changed != earlier or saving.unsaved:
        saving.save(changed)


def remember(changed: Project) -> None:
    """For what comes of merely looking, which is no reason to save a copy of an example."""
    if autosave().name:
        update(changed)
    else:
        _show(changed, reset_widgets=False)


def delete(changed: Project, what: str) -> None:
    """Make a change that can be undone while the parts that it touched stay as they are."""
    earlier = project()
    parts = [name for name, value in earlier if value is not getattr(changed, name)]
    update(changed, reset_widgets=True)
    st.session_state["undo"] = (what, earlier, changed, parts, autosave().saved)


def undoable() -> str:
    """What was deleted last, if it can be brought back."""
    what, _, changed, parts, saved = st.session_state.get("undo", ("", None, None, (), None))
    is_same_project = getattr(saved, "id", None) == getattr(autosave().saved, "id", None)
    is_untouched = all(getattr(project(), part) == getattr(changed, part) for part in parts)
    return what if is_same_project and is_untouched else ""


def undo() -> None:
    if undoable():
        _, earlier, _, parts, _ = st.session_state.pop("undo")
        update(project().replace(**{part: getattr(earlier, part) for part in parts}), True)


def open_saved(project_id: str) -> None:
    saving = autosave()
    for each in failing(saving.projects):  # The store may not have this project's last changes yet.
        each.retry()
    saved, opened = saving.projects.open(project_id)
    _close_project()
    example = example_name_of(opened.data) if opened.data.public else None
    _show(opened.replace(data=example_bench(example).data) if example else opened, False)
    saving.follow(saved)


def start(new: Project, name: str) -> None:
    """Open as a project of its own. The one that was open stays saved as it is."""
    saving = autosave()
    _close_project()
    saving.start(_show(new), name)


def _close_project() -> None:
    for key in _OF_THE_PROJECT:
        st.session_state.pop(key, None)
    forget_uploads()


def replace_data(changed: Project) -> None:
    """Save over the open project even though its data are another file's."""
    saving = autosave()
    saving.save(_show(changed))


def saved_id() -> str:
    """The open project's place in the store, which holds it as it is now."""
    saving = autosave()
    if saving.saved is None or saving.unsaved:
        saving.save(project())
    if saving.saved is None or saving.unsaved:
        raise InputError(saving.warning)
    return saving.saved.id


def widget_key(*parts: object) -> str:
    """A key that changes with its parts, and whenever the widgets are reset."""
    return ":".join(map(str, (*parts, project().form_version)))


def open_data(data: Dataset, question: ModelSpec | None = None) -> None:
    """Real data start a new project. Simulated data stay in this one, which sets its own aside."""
    if data.simulated:
        update(project().with_data(data, question), reset_widgets=True)
    else:
        start(Project(data=data, question=question), data.name)


def open_example(name: str) -> None:
    """It becomes a saved project with the user's first change."""
    _close_project()
    autosave().follow(None)
    _show_example(name)


def _show_example(name: str, reset_widgets: bool = True, since: str = "") -> None:
    example = with_job_of_example(example_project(name), name)
    _show(example.replace(data=example_bench(name).data), reset_widgets)
    st.session_state[_EXAMPLE] = {"example": name, "since": since or f"{time.time() * 1000:.0f}"}


def example_address() -> dict[str, str]:
    """The example that the open project began as, if any, and when it was opened."""
    address: dict[str, str] = st.session_state.get(_EXAMPLE, {})
    return address


def ask(question: ModelSpec, **changes: Any) -> None:
    """Change the question from outside the Fit form, and put its model in the history.

    It is saved first, since a reload or a click ends a slow fit. A refusal takes it back.
    """
    earlier = project()
    update(earlier.replace(question=question, **changes), reset_widgets=True)
    try:
        with st.spinner("Fitting the model…"):
            model = bench().model(question)
    except InputError:
        # With its own version, since the widgets on the page are still those of `earlier`.
        saving = autosave()
        saving.save(_show(earlier, reset_widgets=False))
        raise
    update(project().replace(question=model.spec).with_model(model))


def draft() -> ModelSpec | None:
    """The question; or until there is one, the design and outcome that were chosen to explore."""
    current, stored = project(), project().settings.get("draft")
    explored = ModelSpec.model_validate(stored) if stored else None
    fits = explored is not None and set(explored.columns) <= set(current.data.frame.columns)
    return current.question or (explored if fits else None)


def keep_draft(explored: ModelSpec) -> None:
    if explored != draft():
        update(project().with_setting("draft", explored.model_dump(mode="json")))


def bench() -> Workbench:
    data, others, earlier = project().data, project().others, st.session_state.get("bench")
    if earlier is None or earlier.data is not data or earlier.tables != others:
        example = example_name_of(data) if data.public and not others else None
        is_shared = example is not None and example_bench(example).data is data
        st.session_state["bench"] = example_bench(example) if is_shared else project().workbench()
    current: Workbench = st.session_state["bench"]
    return current


def restate(question: ModelSpec, reset_widgets: bool = False) -> None:
    """Change the question from the Fit form. Its model displaces one that was never kept."""
    current = project()
    if current.question and is_provisional() and (entry := current.entry_for(current.question)):
        current = current.without_provisional_model(entry.name)
    update(current.replace(question=question), reset_widgets)
    st.session_state[widget_key("provisional")] = None if current.entry_for(question) else question


def is_provisional() -> bool:
    """Whether the question may be half built: it comes from the form, and has not been used."""
    question = project().question
    return question is not None and st.session_state.get(widget_key("provisional")) == question


def keep_model() -> None:
    st.session_state.pop(widget_key("provisional"), None)


def current_model(keep: bool = True) -> FittedModel:
    """The model for the current question, which joins the history."""
    question = project().question
    if question is None:
        raise InputError("State a question on the Fit page first.", code="no_question")
    with st.spinner("Fitting the model…"):
        model = bench().model(question)
    if (remembered := project().with_model(model)) is not project():
        remember(remembered)
    if keep:
        keep_model()
    return model


def record_download(name: str, make: Callable[[], T], holds_data: bool = False) -> Callable[[], T]:
    """`make`, for a download button, changed so that each download is logged on a team server.

    Only the name's ending is logged, since the rest may quote the data.
    """
    if hosting() is None:
        return make
    saving = autosave()
    action = "downloaded data" if holds_data else "downloaded results"

    def make_and_record() -> T:
        content, own = make(), saving.projects
        with own.database.transaction() as connection:
            project_id = saving.saved.id if saving.saved else None
            audit.record(connection, own.owner, action, project_id, PurePath(name).suffix)
        return content

    return make_and_record


def _show(shown: Project, reset_widgets: bool = True) -> Project:
    """A click can end a run at any use of session state. So callers save straight after this."""
    if reset_widgets:
        shown = shown.replace(form_version=secrets.token_hex(5))
    st.session_state.pop(_STANDS_IN, None)
    st.session_state["project"] = shown
    return shown
