import pytest
from playwright.sync_api import expect

from tests.support import ROOT

WELCOME = "From your data to an answer you can send"


@pytest.mark.validation
def test_the_first_screen_fits_and_the_back_button_returns_to_it(screen):
    page = screen.visit().page
    page.get_by_role("button", name="See an example").first.click()
    screen.reads("2.01 (1.51 to 2.66)").settle().page.go_back()
    screen.reads(WELCOME).settle().click("See an example").click("Pin to briefing")
    page.go_back()
    screen.reads("Carry on with").settle()
    expect(page.locator(".st-key-jobs")).to_be_in_viewport(ratio=1)
    screen.reload().reads(WELCOME).click("Heart disease (WCGS)").reads("2.01 (1.51 to 2.66)")
    screen.click("Next: see what adjustment did").reads("went from 2.37 to 2.01")
    screen.go("Data").reads("is open, with 3,154 rows").reload().reads("is open, with 3,154 rows")


def test_a_reload_returns_to_an_example_and_then_to_its_changes(screen):
    screen.visit().upload(ROOT / "data" / "oswego.csv").example("British doctors")
    screen.reload().reads("1.43 (1.15 to 1.76)").go("Projects").reads("You have 1 project,")
    screen.reload().go("Fit").click("Pin to briefing").reload().reads("Unpin")
    screen.go("Projects").reads("You have 2 projects,")
