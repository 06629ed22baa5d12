"""The guards, around a stand-in app and in memory: nothing here opens a connection."""

import logging
import sys
import time

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

import epidash as ed
from epidash import cli
from epidash.project.settings import hosting
from epidash.ui.guard import LocalOnly, TeamOnly
from epidash.ui.server import record_without_values
from tests.hosting.parts import claims, signed_in_cookie, team_settings

LOCAL, TEAM = "http://127.0.0.1:8501", "https://epidash.health.example"
ANA = "ana@health.example"


async def offer_a_file(socket):
    await socket.accept()
    message = ForwardMsg()
    message.backend_operation_response.deferred_file.url = "/media/abc.csv"
    async for _ in socket.iter_bytes():
        await socket.send_bytes(message.SerializeToString())


APP = Starlette(
    routes=[
        WebSocketRoute("/_stcore/stream", offer_a_file),
        Route("/{path:path}", lambda request: PlainTextResponse("served")),
    ]
)


@pytest.fixture
def team(monkeypatch):
    for name, value in team_settings(TEAM).items():
        monkeypatch.setenv(name, value)
    return hosting()


def stream(client, url, **headers):
    return client.websocket_connect(f"ws{url[4:]}/_stcore/stream", headers=headers)


def is_refused(client, url, **headers):
    try:
        with stream(client, url, **headers):
            return False
    except WebSocketDisconnect:
        return True


@pytest.mark.parametrize(
    ("visitor", "url", "headers", "is_served"),
    [
        ("127.0.0.1", LOCAL, {}, True),
        ("::1", "http://localhost:9000", {}, True),
        ("192.0.2.7", LOCAL, {}, False),
        ("127.0.0.1", "http://192.0.2.1:8501", {}, False),
        ("127.0.0.1", LOCAL, {"host": "epidash.health.example"}, False),
        ("127.0.0.1", LOCAL, {"x-forwarded-for": "127.0.0.1"}, False),
        ("127.0.0.1", LOCAL, {"forwarded": "for=192.0.2.7"}, False),
        ("127.0.0.1", LOCAL, {"origin": TEAM}, False),
        ("127.0.0.1", LOCAL, {"origin": "http://127.0.0.1:8000"}, False),
    ],
)
def test_without_sign_in_only_this_computer_is_served(visitor, url, headers, is_served):
    client = TestClient(LocalOnly(APP), url, client=(visitor, 1))
    assert client.get("/media/abc.csv", headers=headers).is_success == is_served
    assert is_refused(client, url, **{"origin": url} | headers) != is_served


def test_the_command_refuses_other_addresses_before_it_starts(monkeypatch):
    monkeypatch.setattr("streamlit.web.cli.main", lambda: pytest.fail("The server started"))
    monkeypatch.setattr(sys, "argv", ["epidash", "--no-browser", "--address", "0.0.0.0"])
    with pytest.raises(SystemExit, match="needs sign-in"):
        cli.main()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EPIDASH_ALLOWED", " "),
        ("EPIDASH_COOKIE_SECRET", "short"),
        ("EPIDASH_SESSION_HOURS", "inf"),
        ("EPIDASH_URL", "http://epidash.health.example"),
        ("EPIDASH_URL", f"{TEAM}/epidash"),
    ],
)
def test_unsafe_settings_are_refused_by_name(name, value, team, monkeypatch):
    monkeypatch.setenv(name, value)
    with pytest.raises(ed.InputError, match=name):
        hosting()


@pytest.mark.parametrize("address", ["Ana@Health.Example", "guest@university.example"])
def test_listed_addresses_and_domains_are_admitted(address, team):
    assert team.admit(claims(address)) == address.lower()


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({}, "Sign in"),
        (claims(ANA, iat=time.time() - 13 * 3600), "expired"),
        (claims(ANA, email_verified=False), "not verified"),
        (claims(ANA, email_verified="false"), "not verified"),
        (claims("other@university.example"), "may not use"),
        (claims("ana@ill-health.example"), "may not use"),
        (claims("ana@health.example.org"), "may not use"),
        (claims("ana@health.example@elsewhere.example"), "may not use"),
        (claims("health.example"), "may not use"),
    ],
)
def test_everyone_else_is_refused(given, reason, team):
    with pytest.raises(ed.InputError, match=reason):
        team.admit(given)


def test_a_download_is_for_the_user_it_was_made_for(team):
    guarded = TeamOnly(APP, team)
    ana, ben, nobody = (
        TestClient(guarded, TEAM, cookies=address and signed_in_cookie(TEAM, address))
        for address in (ANA, "ben@health.example", None)
    )
    with stream(ana, TEAM, origin=TEAM) as socket:
        socket.send_bytes(b"click")
        socket.receive_bytes()
    assert [c.get("/media/abc.csv").status_code for c in (ana, ben, nobody)] == [200, 403, 403]
    assert nobody.put("/_stcore/upload_file/a/b").status_code == 403
    assert ana.get("/_stcore/metrics").status_code == 403
    assert is_refused(ana, TEAM, origin="https://elsewhere.example")


def test_an_open_connection_ends_when_its_sign_in_expires(team, monkeypatch):
    ana = TestClient(TeamOnly(APP, team), TEAM, cookies=signed_in_cookie(TEAM, ANA))
    with stream(ana, TEAM, origin=TEAM) as socket:
        socket.send_bytes(b"click")
        socket.receive_bytes()
        later = time.time() + 13 * 3600
        monkeypatch.setattr(time, "time", lambda: later)
        socket.send_bytes(b"click")
        with pytest.raises(WebSocketDisconnect):
            socket.receive_bytes()


def test_sign_in_returns_only_to_this_site(team):
    client = TestClient(TeamOnly(APP, team), TEAM)
    assert "Secure" in client.get("/projects?share=abc").headers["set-cookie"]
    assert client.get("/oauth2callback").headers["location"] == "/projects?share=abc"
    foreign = {"cookie": "epidash_return=//elsewhere.example"}
    assert "location" not in client.get("/oauth2callback", headers=foreign).headers


def test_a_logged_error_quotes_no_data():
    cell = "Mrs Jones"
    try:
        float(cell)
    except ValueError:
        record = record_without_values("app", logging.ERROR, "", 0, "Failed", (), sys.exc_info())
    text = logging.Formatter().format(record)
    assert "ValueError" in text and "float(cell)" in text and cell not in text
