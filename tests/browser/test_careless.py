"""Real timing: quick clicks, double clicks, reloads and a server that restarts under a tab."""

import sys

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Screen, free_port, running
from tests.datasets.describe.files import FOLDER


@pytest.mark.validation
def test_the_first_edit_after_a_restart_is_kept(browser, tmp_path):
    port = free_port()
    command = [sys.executable, "-m", "epidash", "--no-browser", "--port", str(port)]
    env = {"EPIDASH_DATA_DIR": str(tmp_path)}
    with running(command, port, env=env) as url:
        screen = Screen(browser, url).visit().upload(FOLDER / "cohort.csv").go("Fit")
        screen.choose("Study design", "Cohort or outbreak").choose("Outcome", "chd")
        screen.choose("Exposure", "asbestos").reads("CHD by asbestos")
    with running(command, port, env=env):
        expect(screen.page.get_by_test_id("stApp")).to_have_attribute(
            "data-test-connection-state", "CONNECTED"
        )
        screen.settle().choose("Exposure", "statin").reads("CHD by statin")
        screen.visit("fit").reads("CHD by statin")
    screen.context.close()


@pytest.mark.validation
def test_a_tab_clicked_straight_after_a_reload_leaves_the_form_alone(screen):
    screen.visit("fit")
    for _ in range(6):
        screen.page.reload()
        screen.page.get_by_role("tab", name="Tests", exact=True).click()
        screen.settle().reads("Coronary heart disease by behaviour type")
        expect(screen.page.get_by_role("combobox", name="Outcome").first).not_to_have_value("")


def test_a_double_click_acts_once_and_can_be_undone(screen):
    screen.visit("fit").go("Data").tab("Prepare").choose("New step", "Set label and unit")
    steps = screen.page.get_by_role("button", name="Remove", exact=True)
    for count in (1, 2):
        screen.page.get_by_role("button", name="Add this step").dblclick(delay=120)
        screen.settle().page.wait_for_timeout(600)
        expect(steps).to_have_count(count)
    steps.first.dblclick(delay=120)
    screen.settle().reads("This step was removed")
    expect(steps).to_have_count(1)
    screen.click("Undo")
    expect(steps).to_have_count(2)


@pytest.mark.validation
def test_columns_are_described_in_one_visit(screen):
    screen.visit().upload(FOLDER / "cohort.csv").tab("Columns")
    grid, keyboard = screen.page.get_by_test_id("stDataFrame").first, screen.page.keyboard

    def enter(across, row, text):
        box = grid.bounding_box()
        screen.page.mouse.click(box["x"] + across, box["y"] + 33 * row + 16)
        screen.page.wait_for_timeout(300)
        keyboard.type(text[0])
        expect(screen.page.locator("textarea:focus")).to_have_count(1)
        keyboard.type(f"{text[1:]}\n", delay=50)
        screen.settle()

    enter(180, 8, "Tobacco use")
    enter(700, 4, "1 = North | 2 = South | 3 = East | 4 = West")
    enter(880, 4, "South")
    screen.visit("fit").choose("Study design", "Cohort or outbreak")
    screen.choose("Outcome", "Tobacco use").choose("Exposure", "region")
    screen.reads("the risk of tobacco use").reads("for South (risk ratio")


@pytest.mark.validation
def test_a_table_of_rates_gets_one_question_and_then_its_answer(screen):
    screen.visit().upload(FOLDER / "rates-47-rows.csv").go("Fit").choose("Outcome", "cases")
    screen.choose("Exposure", "shift").choose("Adjust for", "ageband", "sex")
    screen.page.get_by_role("button", name="Yes,").click()
    screen.reads("rate ratio 1.42, 95% CI 1.30 to 1.56").go("Briefing").reads("rate ratio 1.42")


@pytest.mark.parametrize(("role", "name"), [("link", "Projects"), ("tab", "Pinned")])
def test_text_typed_straight_before_leaving_is_kept(screen, role, name):
    screen.visit("briefing").page.get_by_label("Recommendation", exact=True).click()
    screen.page.keyboard.type("Offer screening.")
    screen.page.get_by_role(role, name=name, exact=True).click()
    screen.reads("Saved projects" if role == "link" else "Nothing is pinned yet")
    screen.settle().visit("briefing").reads("Offer screening.")
