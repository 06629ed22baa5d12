import pytest
from playwright.sync_api import expect


@pytest.mark.validation
def test_compare_responses_and_see_the_model(screen):
    screen.visit("simulate").reads("about 79,700 of 100,000")
    chart = screen.page.get_by_test_id("stVegaLiteChart").first
    expect(chart.locator(".mark-line path")).to_have_count(4)
    screen.page.get_by_role("slider", name="R0").first.press("ArrowRight")
    screen.reads("2.05 (range")
    screen.choose("Chart", "People in hospital")
    expect(chart).to_contain_text("Capacity")
    screen.tab("Model")
    expect(chart).to_contain_text("β = 0.41")
    expect(screen.page.locator(".katex").first).to_be_visible()


@pytest.mark.validation
def test_fit_the_boarding_school_and_test_a_measure_that_is_lifted(screen):
    screen.visit("simulate").click("Fit to data").click("Boarding-school influenza")
    screen.reads("3.19").tab("Method and more").choose("Method", "Least squares")
    screen.reads("3.76").reads("1.67").reads("0.443").reads("but 512 are known")
    screen.click("Use this fit for the scenarios").reads("about 744 of 763").tab("Options")
    cut = screen.page.get_by_role("slider", name="Contacts cut by")
    for key in ["PageUp"] * 3 + ["ArrowRight"] * 5:
        cut.press(key)
    screen.reads("75% fewer contacts from day 3, lifted on day 10")
    screen.reads("“Distancing” rebounds after lifting on day 10, to about 225 infectious on day 14")


def test_read_when_rt_fell_below_one(screen):
    screen.visit("simulate").click("Fit to data").click("School influenza, 2009").tab("Rt")
    screen.reads("18 May 2009").reads("1.62 (1.24 to 2.05)")
    expect(screen.page.get_by_test_id("stVegaLiteChart")).to_contain_text("under 12 cases")
