import pytest
from playwright.sync_api import expect


@pytest.mark.validation
def test_find_the_food_and_draw_the_curve(screen):
    screen.visit().example("Church supper outbreak (Oswego)")
    screen.go("Explore").click("Attack rates")
    screen.reads("goes with vanilla ice cream").reads("43/54 (79.6%)")
    screen.reads("5.57 (1.94 to 16.03)")
    chart = screen.page.get_by_test_id("stVegaLiteChart")
    expect(chart).to_contain_text("5.57 (1.94 to 16.03)")

    screen.click("Epidemic curve").reads("peaked in the hour from 01:00 on 19 April 1940")
    expect(chart.locator(".mark-rect.role-mark path")).to_have_count(20)
    screen.reads("1940-04-18 20:0001940-04-18 21:006")
    screen.choose("Count by", "Day").go("Fit").go("Explore")
    screen.reads("peaked on 19 April 1940, with 26 of the 46")
