"""A health department's weekly work, from raw files to next week's briefing."""

import pytest

from tests.support import INPUTS, ROOT


def opened(screen, path, page):
    return screen.visit().upload(path).go(page)


@pytest.mark.validation
def test_joinpoints_in_standardised_rates(screen):
    opened(screen, INPUTS / "testis_raw.csv", "Trends").choose("Series", "D")
    screen.choose("Population at risk", "Y").choose("Standardise for age", "A")
    screen.choose("Standard population", "Segi world standard").reads("9.34").tab("Joinpoints")
    screen.reads("The trend changed in about 1979").reads("2.958 (").reads("1.456 (")
    screen.reads("0.02738")


@pytest.mark.validation
def test_alerts_and_excess_deaths(screen):
    opened(screen, ROOT / "data" / "salmonella.csv", "Trends").click("Alerts").click("Add them up")
    screen.reads("26 December 2011").reads("of the last 52")
    screen.reads("2011-W45").reads("2011-W51").choose("Split by", "state").reads("among 16 groups")
    opened(screen, INPUTS / "momo.csv", "Trends").click("Excess")
    screen.reads("was 55,885: 278 fewer than expected").reads("56,163")


@pytest.mark.validation
def test_a_situation_report_leads_the_briefing(screen):
    opened(screen, ROOT / "data" / "measles.csv", "Simulate").reads("188 cases and 12 deaths")
    screen.tab("Incubation and serial interval").choose("Estimate", "Serial interval")
    screen.choose("Infected by", "infected_by").choose("Each case's own number", "id")
    screen.reads("The median serial interval was 10.3 days")
    screen.click("Use this serial interval for Rt").reads("In the last reliable window")
    screen.tab("Situation report").click("Make this page one of the briefing")
    screen.reads("190 cases and 10 deaths")
