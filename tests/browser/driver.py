"""A real server and a real browser, both on loopback."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import ROOT

expect.set_options(timeout=60_000)

# Intercepting requests instead would switch off the browser's cache, and slow every reload.
_LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.localhost"
_OWN_STORES = {}
_COUNTER = """() => {
  window.actions = 0;
  let last;
  document.addEventListener("pointerdown", () => { window.actions++; last = null; }, true);
  document.addEventListener("input", (event) => {
    const isChoice = event.target.getAttribute("role") == "combobox";
    if (event.target != last && !isChoice) window.actions++;
    last = event.target;
  }, true);
}"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, port, cwd=ROOT, env=None):
    """A process of our own, from when it listens on `port` until the block ends.

    Unless `env` names a data folder, it has one of its own, which each new Screen empties.
    """
    url, folder = f"http://127.0.0.1:{port}", tempfile.TemporaryDirectory()
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("EPIDASH_")}
    env = inherited | {"EPIDASH_DATA_DIR": folder.name} | (env or {})
    _OWN_STORES[url] = Path(folder.name, "projects.db")
    process = subprocess.Popen(command, cwd=cwd, env=env, stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 90
        while True:
            assert process.poll() is None and time.monotonic() < deadline, (
                f"{command} did not start"
            )
            with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
                break
            time.sleep(0.1)
        yield url
    finally:
        process.terminate()
        process.wait()
        folder.cleanup()


def _forget_projects(url):
    if url in _OWN_STORES and _OWN_STORES[url].exists():
        with closing(sqlite3.connect(_OWN_STORES[url], timeout=30)) as store:
            store.executescript("PRAGMA foreign_keys = ON; DELETE FROM projects")


def serving(command=(sys.executable, "-m", "epidash"), cwd=ROOT, env=None):
    port = free_port()
    return running([*command, "--no-browser", "--port", str(port)], port, cwd, env)


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip(f"{names[0]} is not on PATH")
    return path


@contextmanager
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[_LOOPBACK_ONLY])
        yield browser
        browser.close()


class Screen:
    """One visitor. Requests for any other host fail, and are listed in `outside`."""

    def __init__(self, browser, url, dark=False, width=1366, height=768):
        self.url, self.outside = url, []
        _forget_projects(url)
        scheme = "dark" if dark else "light"
        self.context = browser.new_context(
            viewport={"width": width, "height": height},
            color_scheme=scheme,
            ignore_https_errors=True,
        )
        self.context.on("request", self._note)
        self.page = self.context.new_page()
        self.page.set_default_timeout(60_000)

    def _note(self, request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            self.outside.append(request.url)

    def visit(self, path=""):
        """Load an address afresh, which starts a new session on the project used last."""
        self.page.goto(f"{self.url}/{path}")
        self.page.locator(".bar, .welcome").wait_for()
        return self.settle()

    def reload(self):
        self.page.reload()
        self.page.locator(".bar, .welcome").wait_for()
        return self.settle()

    def example(self, title):
        """From the first screen or the Data page. The example opens on its answer."""
        if self.page.locator(".bar").count():
            self.click("Other ways to start")
        self.page.get_by_role("button", name="Browse all").click()
        self.page.get_by_role("button").filter(has=self.page.get_by_text(title, exact=True)).click()
        self.page.locator(".bar").wait_for()
        return self.settle()

    def settle(self):
        idle = self.page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]')
        for _ in range(2):
            self.page.wait_for_timeout(200)
            idle.wait_for()
        return self

    def go(self, title):
        self.page.get_by_test_id("stHeader").get_by_role("link", name=title, exact=True).click()
        return self.settle()

    def count_actions(self):
        """From now on `actions` counts clicks. Typing in one box, however long, is one more."""
        self.page.evaluate(_COUNTER)
        return self

    @property
    def actions(self):
        return self.page.evaluate("window.actions")

    def choose(self, label, *options):
        """Pick from a select box, or several from a multiselect."""
        boxes = self.page.locator('[data-testid="stSelectbox"], [data-testid="stMultiSelect"]')
        named = self.page.get_by_test_id("stWidgetLabel").get_by_text(label, exact=True)
        box = boxes.filter(has=named).first.locator("input").first
        for option in options:
            box.click()
            box.fill(option)
            self.page.get_by_role("option", name=option, exact=True).click()
            self.settle()
        box.blur()
        return self.settle()

    def click(self, text):
        self.page.get_by_text(text, exact=True).locator("visible=true").first.click()
        return self.settle()

    def tab(self, title):
        self.page.get_by_role("tab", name=title, exact=True).click()
        return self.settle()

    def upload(self, path):
        self.page.locator('input[type="file"]').first.set_input_files(path)
        self.page.wait_for_timeout(500)
        return self.settle()

    def reads(self, text):
        expect(self.page.get_by_test_id("stMain")).to_contain_text(text)
        return self
