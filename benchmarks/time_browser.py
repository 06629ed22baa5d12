"""A million rows in Chromium: from the upload, through the question, to each page's answer."""

import re
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.cohort import COVARIATES, cohort
from benchmarks.timing import Result, once
from tests.browser.driver import Screen, chromium, serving

ROWS = 10**6
PAGES = ("Explore", "Confounding", "Interaction", "Diagnostics", "Build", "Briefing")
_FRESH = '[data-stale="false"] :is(.sentence, .briefing)'
_IDLE = '[data-testid="stApp"][data-test-script-state="notRunning"]'


def choose_quickly(screen: Screen, label: str, *options: str) -> None:
    """Each choice is made as soon as its control is there, with no wait for the last answer."""
    box = screen.page.get_by_role("combobox", name=re.compile(f"{label}$"))
    for option in options:
        box.click()
        box.fill(option)
        screen.page.get_by_role("option", name=option, exact=True).click()


def state_a_question(screen: Screen) -> None:
    choose_quickly(screen, "Study design", "Cohort or outbreak")
    choose_quickly(screen, "Outcome", "ill")
    choose_quickly(screen, "Exposure", "exposed")
    expect(screen.page.locator(_FRESH).first).to_contain_text("exposed")
    choose_quickly(screen, "Adjust for", *COVARIATES[:5])
    screen.page.locator(_FRESH, has_text=COVARIATES[4]).first.wait_for()


def first_view(screen: Screen, title: str) -> Result:
    page = screen.page
    page.evaluate("document.querySelectorAll('.sentence').forEach(each => each.className = '')")
    start = time.perf_counter()
    page.get_by_test_id("stHeader").get_by_role("link", name=title, exact=True).click()
    page.wait_for_selector(_FRESH, state="attached")
    answered = time.perf_counter() - start
    page.wait_for_selector(_IDLE)
    whole = f"the whole page in {time.perf_counter() - start:.1f} s"
    return Result(f"In the browser: first answer of {title}", ROWS, answered, note=whole)


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser, serving() as url:
        file = Path(folder, "cohort.csv")
        cohort(ROWS, seed=11).to_csv(file, index=False)
        screen = Screen(browser, url).visit()
        uploading = once(lambda: screen.upload(file).reads("1,000,000 rows"))
        yield Result("In the browser: upload a CSV file of 17 columns", ROWS, uploading)
        screen.settle().go("Fit")
        stating = once(partial(state_a_question, screen))
        yield Result("In the browser: eight choices, and the answer", ROWS, stating)
        screen.choose("Adjust for", *COVARIATES[5:])
        for title in PAGES:
            yield first_view(screen, title)
            screen.settle()
