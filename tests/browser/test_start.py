from playwright.sync_api import expect

WELCOME = "From your data to an answer you can send"


def test_the_first_screen_fits_and_the_back_button_returns_to_it(screen):
    page = screen.visit().page
    page.get_by_role("button", name="See an example").first.click()
    screen.reads("2.01 (1.51 to 2.66)").settle().page.go_back()
    screen.reads("Carry on with").settle()
    expect(page.locator(".st-key-jobs")).to_be_in_viewport(ratio=1)
    screen.reload().reads(WELCOME).click("Heart disease (WCGS)").reads("2.01 (1.51 to 2.66)")
    screen.click("Next: see what adjustment did").reads("went from 2.37 to 2.01")
    screen.go("Data").reads("is open, with 3,154 rows").reload().reads("is open, with 3,154 rows")
