"""The confounding and interaction steps of four published analyses."""

import pytest
from playwright.sync_api import expect

from epidash.project.examples import example_named


def opened(screen, name):
    return screen.visit().example(example_named(name).title)


@pytest.mark.validation
def test_an_outbreaks_runner_up_is_split_by_the_leader(screen):
    opened(screen, "oswego").go("Fit").choose("Exposure", "Cakes").go("Confounding")
    screen.tab("Strata").choose("Stratify by", "Vanilla ice cream")
    screen.reads("1.16 (0.86 to 1.56)").reads("not estimable")


def test_a_cohorts_confounders_and_its_interaction_with_smoking(screen):
    opened(screen, "heart-disease").go("Confounding").reads("weakened the association")
    screen.reads("No single covariate moves").reads("2.22 (−6.4%)").reads("1.93")
    screen.tab("Unmeasured confounding").reads("by a risk ratio of 3.07")
    screen.go("Interaction").reads("The data cannot tell").reads("4.02 (2.60 to 6.23)")
    screen.reads("0.28 (−1.00 to 1.56)").click("The outcome's scale")
    expect(screen.page.get_by_test_id("stVegaLiteChart")).to_contain_text("Risk (%)")


@pytest.mark.validation
def test_one_rate_ratio_does_not_fit_all_ages(screen):
    opened(screen, "british-doctors").go("Confounding").reads("rate ratio differs by age group")
    screen.tab("Strata").reads("1.42 (1.15 to 1.76)")
    screen.go("Interaction").reads("5.74 (1.37 to 23.94)").reads("3.857 (−0.6767 to 8.390)")
    screen.reads("0.73 (0.61 to 0.89)").click("Add the interaction with age group")
    screen.go("Fit").reads("0.90 (0.61 to 1.35)")


@pytest.mark.validation
def test_a_reversal_is_flagged_and_explained(screen):
    opened(screen, "whickham").go("Confounding").reads("reversed the direction")
    screen.reads("8.4% for Smokers against 26.4%").tab("Strata")
    screen.reads("1.21 (1.04 to 1.42)").choose("Measure", "Odds ratio")
    screen.reads("0.68 (0.54 to 0.88)").reads("1.53 (1.08 to 2.16)").reads("1.53")
    opened(screen, "kidney-stones").go("Confounding").reads("Simpson's paradox")
    screen.reads("either direction").tab("Strata").reads("1.45 (0.92 to 2.29)")
