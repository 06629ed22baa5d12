"""The confounding and interaction steps of four published analyses."""

from playwright.sync_api import expect

from epidash.project.examples import example_named


def opened(screen, name):
    screen.visit().choose("Or try an example", example_named(name).title)
    return screen.click("Open this example")


def test_an_outbreaks_runner_up_is_split_by_the_leader(screen):
    opened(screen, "oswego").go("Fit").choose("Exposure", "Cakes").go("Confounding")
    screen.tab("Strata").choose("Stratify by", "Vanilla ice cream")
    screen.reads("1.159 (0.8634 to 1.557)").reads("not estimable")


def test_a_cohorts_confounders_and_its_interaction_with_smoking(screen):
    opened(screen, "heart-disease").go("Confounding").reads("weakened the association")
    screen.reads("No single covariate moves").reads("2.219 (−6.4%)").reads("1.930")
    screen.tab("Unmeasured confounding").reads("by a risk ratio of 3.07")
    screen.go("Interaction").reads("The data cannot tell").reads("4.023 (2.599 to 6.228)")
    screen.reads("0.2804 (−0.9979 to 1.559)").click("The outcome's scale")
    expect(screen.page.get_by_test_id("stVegaLiteChart")).to_contain_text("Risk (%)")


def test_one_rate_ratio_does_not_fit_all_ages(screen):
    opened(screen, "british-doctors").go("Confounding").reads("rate ratio differs by age group")
    screen.tab("Strata").reads("1.425 (1.155 to 1.758)")
    screen.go("Interaction").reads("5.737 (1.375 to 23.94)").reads("3.857 (−0.6767 to 8.390)")
    screen.reads("0.7344 (0.6069 to 0.8886)").click("Add the interaction with age group")
    screen.go("Fit").reads("0.9047 (0.6053 to 1.352)")


def test_a_reversal_is_flagged_and_explained(screen):
    opened(screen, "whickham").go("Confounding").reads("reversed the direction")
    screen.reads("8.42% for Smokers against 26.4%").tab("Strata")
    screen.reads("1.213 (1.037 to 1.419)").choose("Measure", "Odds ratio")
    screen.reads("0.6848 (0.5353 to 0.8761)").reads("1.528 (1.081 to 2.159)").reads("1.533")
    opened(screen, "kidney-stones").go("Confounding").reads("Simpson's paradox")
    screen.reads("either direction").tab("Strata").reads("1.447 (0.9158 to 2.286)")
