"""What `st.App` is given: the guards, our own routes, and housekeeping."""

import asyncio
import gc
import logging
import secrets
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from epidash.core.errors import InputError
from epidash.project.autosave import retry_all
from epidash.project.settings import hosting, local_url
from epidash.project.store.database import database
from epidash.project.store.links import Links
from epidash.project.store.projects import Projects
from epidash.server import downloads, memory
from epidash.server.guard import LocalOnly, TeamOnly
from epidash.server.headers import SafetyHeaders

_TIDY_SECONDS = 30
_BRIEFING_POLICY = (
    "sandbox allow-modals; default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "font-src data:; frame-ancestors 'none'"
)


def options() -> dict[str, Any]:
    team, key = hosting(), None
    routes = [Route(downloads.ROUTE, downloads.serve)]
    if team is None:
        key = secrets.token_hex(16)
        guard = Middleware(LocalOnly, key)
    else:
        from epidash.server.oidc import Provider  # Slow to import.

        guard = Middleware(TeamOnly, team)
        routes += [Route("/published/{link_id}", _published), *Provider(team).routes()]
    middleware = [Middleware(SafetyHeaders), guard]
    return {"middleware": middleware, "routes": routes, "lifespan": partial(_lifespan, key)}


def record_without_values(*arguments: Any, **named: Any) -> logging.LogRecord:
    """An exception's message may quote the data, so only its type and its place are logged."""
    record = logging.LogRecord(*arguments, **named)
    if record.exc_info and record.exc_info[0]:
        kind, _, trace = record.exc_info
        record.exc_info = None
        record.exc_text = "".join([*traceback.format_tb(trace), kind.__name__])
    return record


def _published(request: Request) -> Response:
    if (reader := request.scope["user"]) is None:
        return RedirectResponse("/", 302)
    try:
        html = Links(Projects(database(), reader)).briefing(request.path_params["link_id"])
    except InputError as error:
        return PlainTextResponse(str(error), 404)
    return HTMLResponse(html, headers={"Content-Security-Policy": _BRIEFING_POLICY})


@asynccontextmanager
async def _lifespan(key: str | None, _: object) -> AsyncIterator[None]:
    if key is None:
        logging.setLogRecordFactory(record_without_values)
    else:
        url = local_url(st.get_option("server.address"), st.get_option("server.port"))
        print(f"If epidash takes you for another account, open {url}/?key={key}", flush=True)
    gc.freeze()  # Collections then skip the libraries loaded so far.
    tidying = asyncio.create_task(_tidy())
    yield
    tidying.cancel()
    retry_all()
    database().close()


async def _tidy() -> None:
    while True:
        await asyncio.sleep(_TIDY_SECONDS)
        memory.forget_closed_sessions()
        downloads.forget_expired()
        memory.release_unused()
