"""What every request passes before Streamlit sees it, however the server was started."""

import json
import re
from typing import Any
from urllib.parse import urlsplit

from cachetools import LRUCache
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.auth_util import get_cookie_with_chunks
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.web.server.starlette.starlette_app_utils import decode_signed_value
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

from epidash.notices import InputError
from epidash.project.settings import Hosting, is_loopback

ONLY_LOCAL = "Without sign-in, epidash serves only the computer that it runs on."

_PROXY_HEADERS = ("forwarded", "via", "x-real-ip", "x-forwarded-")
_RETURN_COOKIE = "epidash_return"
_DEEP_LINK = re.compile(r"/published/\w+|/[a-z]*\?(project|share)=\w+|/[a-z]+", re.ASCII)
_MOST_DOWNLOADS = 10_000


class LocalOnly:
    """Without sign-in, only a browser on this computer is served, and never through a proxy."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_local(HTTPConnection(scope)):
            await self.app(scope, receive, send)
        else:
            await _refuse(scope, receive, send, ONLY_LOCAL)


class TeamOnly:
    """Streamlit's sign-in covers the pages alone. This covers downloads, uploads and links."""

    def __init__(self, app: ASGIApp, team: Hosting) -> None:
        self.app, self.team = app, team
        self._downloads: LRUCache[tuple[str | None, str], bool] = LRUCache(_MOST_DOWNLOADS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == "/_stcore/health":
            await self.app(scope, receive, send)
            return
        request = HTTPConnection(scope)
        claims = claims_of(request, self.team)
        user = self._user(claims)
        if not _is_same_origin(request):
            await _refuse(scope, receive, send, f"This server's address is {self.team.url}.")
        elif not self._may_fetch(user, scope["path"]):
            await _refuse(scope, receive, send, "This address is not for you.")
        elif scope["type"] == "websocket":
            await self._converse(scope, receive, send, claims)
        else:
            await self.app(scope, receive, self._keeping_deep_link(request, send))

    def _user(self, claims: dict[str, Any]) -> str | None:
        try:
            return self.team.admit(claims)
        except InputError:
            return None

    def _may_fetch(self, user: str | None, path: str) -> bool:
        if path.startswith("/media/"):
            return user is not None and (user, path) in self._downloads
        if path.startswith("/_stcore/upload_file"):
            return user is not None
        return not path.startswith("/_stcore/metrics")

    async def _converse(
        self, scope: Scope, receive: Receive, send: Send, claims: dict[str, Any]
    ) -> None:
        user = self._user(claims)

        async def receive_until_expiry() -> Message:
            # Fragments, callbacks and downloads run without passing the gate.
            message = await receive()
            if message["type"] == "websocket.receive" and self._user(claims) != user:
                await send({"type": "websocket.close", "code": 1000})
                return {"type": "websocket.disconnect", "code": 1000}
            return message

        async def send_noting_downloads(message: Message) -> None:
            for path in _files_offered(message.get("bytes") or b""):
                self._downloads[user, path] = True
            await send(message)

        await self.app(scope, receive_until_expiry, send_noting_downloads)

    def _keeping_deep_link(self, request: HTTPConnection, send: Send) -> Send:
        """Streamlit ends every sign-in at `/`, so a cookie remembers the address asked for."""
        path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
        asked = f"{path}?{query}" if query else path
        remembered = request.cookies.get(_RETURN_COOKIE, "")
        cookie = f"{_RETURN_COOKIE}={{}}; Path=/; HttpOnly; SameSite=Lax; Max-Age={{}}"

        async def send_with_cookies(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if path == "/oauth2callback" and _DEEP_LINK.fullmatch(remembered):
                    headers["location"] = remembered
                if path in ("/oauth2callback", "/auth/logout"):
                    headers.append("set-cookie", cookie.format("", 0))
                elif _DEEP_LINK.fullmatch(asked):
                    headers.append("set-cookie", cookie.format(asked, 900))
                if self.team.url.startswith("https:"):
                    message["headers"] = [
                        (name, value + b"; Secure" * (name == b"set-cookie"))
                        for name, value in headers.raw
                    ]
            await send(message)

        return send_with_cookies


def claims_of(request: HTTPConnection, team: Hosting) -> dict[str, Any]:
    """What `st.user` would hold, from the cookie that `st.login` signed."""

    def verified(name: str) -> bytes | None:
        return decode_signed_value(team.auth["cookie_secret"], name, request.cookies.get(name, ""))

    claims: dict[str, Any] = json.loads(get_cookie_with_chunks(verified, USER_COOKIE_NAME) or "{}")
    return claims if claims.get("origin") == team.url else {}


def _files_offered(content: bytes) -> list[str]:
    if b"/media/" not in content:
        return []
    message = ForwardMsg.FromString(content)
    element = message.delta.new_element
    addresses = (
        message.backend_operation_response.deferred_file.url,
        element.download_button.url,
        *(image.url for image in element.imgs.imgs),
    )
    return [address for address in addresses if address.startswith("/media/")]


def _is_local(request: HTTPConnection) -> bool:
    ends = (request.scope.get(end) or (None,) for end in ("client", "server"))
    host = re.sub(r":\d+$", "", request.headers.get("host", "")).strip("[]")
    return (
        all(is_loopback(end[0]) for end in ends)
        and is_loopback(host)
        and not any(name.startswith(_PROXY_HEADERS) for name in request.headers)
        and _is_same_origin(request)
    )


def _is_same_origin(request: HTTPConnection) -> bool:
    """Streamlit would judge any other origin by asking an outside site for our public address."""
    origin = request.headers.get("origin")
    if origin is None:
        return request.scope["type"] == "http"
    return urlsplit(origin).netloc == request.headers.get("host")


async def _refuse(scope: Scope, receive: Receive, send: Send, reason: str) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close", "code": 1008})
    else:
        await PlainTextResponse(reason, 403)(scope, receive, send)
