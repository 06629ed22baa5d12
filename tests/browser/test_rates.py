"""Published rates from files as R writes them, through to a briefing."""

import pytest
from playwright.sync_api import expect

from tests.analyses.rates.inputs import RAW


def add_file(screen, label, path):
    uploader = screen.page.get_by_test_id("stFileUploader").filter(has_text=label)
    uploader.locator("input").set_input_files(path)
    screen.page.wait_for_timeout(500)
    return screen.settle()


@pytest.mark.validation
def test_a_line_list_a_population_and_a_map(screen):
    screen.visit().upload(RAW / "measles.csv").tab("Prepare").click("Add a table to this project")
    add_file(screen, "Files to add", RAW / "districts.csv").go("Rates")
    screen.reads("the places vary 109 times as much").reads("Without that, 15 would stand out")
    add_file(screen, "Boundaries", RAW / "districts.geojson").reads("SK Emden")
    screen.visit("rates").click("Pin to briefing")
    shapes = screen.page.get_by_test_id("stVegaLiteChart").first.locator(".mark-shape path")
    expect(shapes).to_have_count(17)
    screen.tab("Smoothed").reads("85.6").reads("6.73 (6.20 to 7.29)")
    screen.go("Briefing").reads("Cases by place, against the number expected")


@pytest.mark.validation
def test_standardised_rates_and_a_ratio_to_an_earlier_decade(screen):
    screen.visit().upload(RAW / "testis.csv").go("Rates").choose("Population", "Y")
    screen.choose("Age", "A").choose("Standard population", "Segi world standard")
    screen.choose("Rates by", "P").reads("10.88 (").reads("9.34 (8.25 to 10.57)")
    screen.choose("Compared with", *map(str, range(1970, 1980))).tab("Ratios")
    screen.reads("213.2").reads("1.32 (1.17 to 1.49)")
