"""Long work shows its progress, and ends when the user moves on."""

import re
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Screen, serving

# The real server, with a simulation that never ends by itself and leaves a mark when it is ended.
ENDLESS = """
import pathlib, sys, time
from epidash import cli
from epidash.analyses.outbreak.simulation import comparison
from epidash.core.progress import tracked

mark = pathlib.Path(sys.argv.pop(1))

def endless(*_):
    try:
        for _ in tracked(range(10**6), "Draw"):
            time.sleep(0.01)
    finally:
        mark.write_text("ended")

comparison.simulate = endless
cli.main()
"""


def test_long_work_shows_progress_and_ends_on_leaving_the_page(browser, tmp_path):
    mark = tmp_path / "mark"
    with serving((sys.executable, "-c", ENDLESS, str(mark))) as url:
        screen = Screen(browser, url).visit()
        display = screen.page.locator(".working")
        expect(display).to_have_count(0)
        screen.page.get_by_test_id("stHeader").get_by_role("link", name="Simulate").click()
        expect(display).to_contain_text(re.compile(r"Scenario 1 of \d"))
        expect(display).to_be_visible()
        assert not mark.exists()

        screen.go("Data")
        expect(display).to_have_count(0)
        for _ in range(300):
            if not mark.exists():
                screen.page.wait_for_timeout(100)
        assert mark.exists()
        screen.context.close()


SLOW_TO_IMPUTE = """
from epidash import cli
from epidash.core.progress import pause
from epidash.present import workbench

def slowly(data, spec, fit=workbench.fit):
    pause(600 if spec.imputation else 0)
    return fit(data, spec)

workbench.fit = slowly
cli.main()
"""


@pytest.mark.validation
def test_a_reload_during_a_slow_fit_keeps_the_click_that_began_it(browser):
    with serving((sys.executable, "-c", SLOW_TO_IMPUTE)) as url:
        screen = Screen(browser, url).visit("fit")
        screen.page.get_by_role("button", name="Impute missing values").click()
        expect(screen.page.locator(".working")).to_be_visible()
        screen.page.reload()
        screen.reads("Multiple imputation").click("Stop imputing").reads("2.01 (1.51 to 2.66)")
        screen.context.close()
