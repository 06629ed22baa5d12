"""What `st.App` is given: the guards, the address of published briefings, and housekeeping."""

import asyncio
import gc
import logging
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from streamlit.runtime import Runtime

from epidash.notices import InputError
from epidash.project.settings import Hosting, hosting
from epidash.project.store.database import database
from epidash.project.store.links import Links
from epidash.project.store.projects import Projects
from epidash.ui.guard import LocalOnly, TeamOnly, claims_of
from epidash.ui.headers import SafetyHeaders
from epidash.ui.sign_in import user_of

_TIDY_SECONDS = 60
_BRIEFING_POLICY = (
    "sandbox allow-modals; default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "font-src data:; frame-ancestors 'none'"
)


def options() -> dict[str, Any]:
    team = hosting()
    if team is None:
        return {"middleware": [Middleware(SafetyHeaders), Middleware(LocalOnly)], "lifespan": _life}
    return {
        "middleware": [Middleware(SafetyHeaders), Middleware(TeamOnly, team)],
        "routes": [Route("/published/{link_id}", partial(_published, team))],
        "secrets": {"auth": dict(team.auth)},
        "lifespan": _life,
    }


def record_without_values(*arguments: Any, **named: Any) -> logging.LogRecord:
    """An exception's message may quote the data, so only its type and its place are logged."""
    record = logging.LogRecord(*arguments, **named)
    if record.exc_info and record.exc_info[0]:
        kind, _, trace = record.exc_info
        record.exc_info = None
        record.exc_text = "".join([*traceback.format_tb(trace), kind.__name__])
    return record


def _published(team: Hosting, request: Request) -> Response:
    try:
        reader = user_of(team, claims_of(request, team))
    except InputError:
        return RedirectResponse("/", 302)
    try:
        html = Links(Projects(database(), reader)).briefing(request.path_params["link_id"])
    except InputError as error:
        return PlainTextResponse(str(error), 404)
    return HTMLResponse(html, headers={"Content-Security-Policy": _BRIEFING_POLICY})


@asynccontextmanager
async def _life(_: object) -> AsyncIterator[None]:
    if hosting() is not None:
        logging.setLogRecordFactory(record_without_values)
    gc.freeze()  # Collections then skip the libraries loaded so far.
    tidying = asyncio.create_task(_free_closed_sessions())
    yield
    tidying.cancel()


async def _free_closed_sessions() -> None:
    """Streamlit drops a closed session, with its data, only when another one closes."""
    manager: Any = Runtime.instance()._session_mgr
    while True:
        await asyncio.sleep(_TIDY_SECONDS)
        with manager._storage_lock:
            manager._session_storage._cache.expire()
        gc.collect()
