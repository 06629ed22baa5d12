"""Every page passes axe-core, in both themes, and fits a phone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from app import TITLES

# Streamlit gives its drop zone both role="presentation" and a name, and offers no way to change it.
STREAMLITS_OWN = {"presentation-role-conflict": "stFileUploaderDropzone"}
SCROLLS_SIDEWAYS = "main => main.scrollWidth > main.clientWidth"


def faults(screen, **options):
    expect(screen.settle().page.get_by_test_id("stSkeleton")).to_have_count(0)
    found = Axe().run(screen.page, options={"resultTypes": ["violations"], **options})
    return [
        (rule["id"], node["html"])
        for rule in found.response["violations"]
        for node in rule["nodes"]
        if rule["id"] not in STREAMLITS_OWN or STREAMLITS_OWN[rule["id"]] not in node["html"]
    ]


def pages(screen, titles):
    screen.visit()
    yield "First screen"
    for title in titles:
        screen.go(title)
        yield title


@pytest.mark.parametrize(
    "titles",
    [("Explore", "Fit", "Briefing"), pytest.param(TITLES[::-1], marks=pytest.mark.validation)],
)
def test_pages_pass_axe(screen, titles):
    assert {title: found for title in pages(screen, titles) if (found := faults(screen))} == {}


@pytest.mark.validation
def test_every_page_can_be_read_in_the_dark_and_fits_a_phone(screen):
    page = screen.page
    page.emulate_media(color_scheme="dark")
    for title in pages(screen, TITLES[::-1]):
        page.set_viewport_size({"width": 390, "height": 844})
        assert faults(screen) == [], title
        assert not page.get_by_test_id("stMain").evaluate(SCROLLS_SIDEWAYS), title
        page.set_viewport_size({"width": 1366, "height": 768})


def test_a_low_tab_and_a_phones_answer_come_into_view(screen):
    page = screen.visit("fit").tab("Tests").page
    expect(page.get_by_role("tabpanel").locator(".result").first).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 390, "height": 844})
    page.get_by_role("button", name="Skip to the answer").click()
    expect(page.locator(".figures")).to_be_in_viewport(ratio=1)


@pytest.mark.validation
def test_charts_keep_their_room_on_a_phone(screen):
    page = screen.page

    def plot_is_wider_than(pixels, place):
        plot = page.locator(".stVegaLiteChart").nth(place).locator("path.background").first
        page.wait_for_function(
            "([plot, least]) => plot.getBBox().width > least", arg=[plot.element_handle(), pixels]
        )

    page.set_viewport_size({"width": 390, "height": 844})
    screen.visit("fit")
    plot_is_wider_than(200, 0)
    screen.tab("Paper").click("Subgroups").reads("in subgroups")
    plot_is_wider_than(100, 1)
    assert not page.get_by_test_id("stMain").evaluate(SCROLLS_SIDEWAYS)

    screen.visit("confounding").tab("Causal diagram").reads("If this diagram is right")
    names = page.get_by_role("tabpanel").locator(".mark-text.role-mark text")
    expect(names).to_have_count(7)
    for name in names.all():
        box = name.bounding_box()
        assert 10 < box["x"] < box["x"] + box["width"] < 380 and "…" not in name.text_content()
