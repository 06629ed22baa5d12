import pytest


@pytest.mark.validation
def test_the_seat_belt_law(screen):
    screen.visit("trends").reads("Your data have no dates")
    screen.click("Open the example: Seat-belt law")
    screen.reads("−335")
    screen.click("Covariates and more").page.get_by_label("Newey-West lag", exact=True).fill("4")
    screen.page.keyboard.press("Enter")
    screen.reads("95% CI 0.81 to 0.95").tab("Placebo dates").reads(
        "Of 111 false dates before the intervention, 39 showed"
    )
    screen.tab("Projection").reads("If the pattern holds")
