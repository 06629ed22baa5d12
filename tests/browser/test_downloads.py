"""A download equals what the page shows, with no pause after typing and after a restart."""

import sys

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Screen, free_port, running
from tests.report.reading_back import squeezed, word_text


def downloaded(screen, label, presses="click"):
    with screen.page.expect_download() as started:
        getattr(screen.page.get_by_role("button", name=label), presses)()
    return started.value.path().read_bytes()


def test_a_click_straight_after_typing_gets_the_new_text(screen):
    box, files = screen.visit("briefing").page.get_by_label("Recommendation"), []
    screen.page.on("download", lambda file: files.append(file.suggested_filename))
    box.press_sequentially("Fund a trial.")
    assert squeezed("Fund a trial.") in word_text(downloaded(screen, "Word"))
    box.fill("Close the kitchen.")
    assert b"Close the kitchen." in downloaded(screen, "HTML", "dblclick")
    screen.settle().go("Data").go("Briefing")
    assert files == ["briefing.docx", "briefing.html"]


@pytest.mark.validation
def test_an_open_tab_downloads_after_a_restart(browser, tmp_path):
    port, env = free_port(), {"EPIDASH_DATA_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "epidash", "--no-browser", "--port", str(port)]
    with running(command, port, env=env) as url:
        screen = Screen(browser, url).visit("briefing")
        screen.page.get_by_label("Recommendation").fill("Fund a trial.")
        assert b"Fund a trial." in downloaded(screen, "HTML")
    expect(screen.page.get_by_role("button", name="HTML")).to_be_disabled()
    with running(command, port, env=env):
        assert b"Fund a trial." in downloaded(screen, "HTML")
    screen.context.close()
