import pytest
from playwright.sync_api import expect

from tests.analyses.diagnostics.test_diagnostics_simulated import planted


@pytest.mark.validation
def test_a_problem_is_mended_with_one_click(screen, tmp_path):
    path = tmp_path / "curved.csv"
    planted("curve, logistic", 2_000, 0)[0][["ill", "exposed", "age"]].to_csv(path, index=False)
    screen.visit().upload(path).go("Fit").choose("Outcome", "ill").choose("Exposure", "exposed")
    screen.choose("Adjust for", "age").go("Diagnostics").reads("shape for age is too simple")
    expect(screen.page.get_by_test_id("stVegaLiteChart")).to_contain_text("Observed less expected")
    screen.click("Use a spline for age").reads("went from “problem” to “fine”")


def test_clicking_a_point_shows_its_row_and_the_estimate_without_it(screen):
    screen.visit("diagnostics").tab("Influential rows")
    chart = screen.page.get_by_test_id("stVegaLiteChart")
    chart.locator('path[aria-label*="distance: 0.0195"]').click()
    screen.settle().reads("2.04")
