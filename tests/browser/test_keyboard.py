"""Everything can be reached and done without a mouse."""

import pytest
from playwright.sync_api import expect

from app import TITLES
from tests.support import ROOT

# A group of tabs or options is one stop, and the arrow keys move within it.
CONTROLS = """[...document.querySelectorAll(`[data-testid="stMain"] :is(
    button:not([tabindex="-1"], [role="radio"]), input:not([type="radio"], [type="file"]),
    textarea, summary, a, abbr, [role="tablist"], [role="radiogroup"]):not(:disabled)`)]
  .filter(each => each.checkVisibility() && !each.closest("[inert], [hidden], [aria-hidden=true]"))
"""
FOCUS = """() => {
  const held = document.activeElement, box = held.getBoundingClientRect();
  // An input may itself be hidden, so its ring has to be on something around it.
  const around = held.tagName == "INPUT" ? [] : [held];
  for (let each = held; (each = each.parentElement); ) around.push(each);
  (window.reached ??= []).push(held);
  return {
    name: held.ariaLabel || held.innerText,
    within: Boolean(held.parentElement.closest('[data-testid="stMain"]')),
    ringed: around.some(each => getComputedStyle(each).outlineStyle != "none"),
    in_view: box.bottom > 55 && box.top < innerHeight,
    is_control: Boolean(held.closest(".st-key-controls")),
  };
}"""
MOST_STOPS = 120


def press(screen, key):
    screen.page.keyboard.press(key)
    return screen.page.evaluate(FOCUS)


def opened(screen):
    """Each kind of widget loads its own script after the page has run."""
    expect(screen.settle().page.get_by_test_id("stSkeleton")).to_have_count(0)
    return screen


def tab_to(screen, name, key="Tab", most=MOST_STOPS):
    for _ in range(most):
        lines = press(screen, key)["name"].removesuffix("arrow_forward").strip().split("\n")
        if lines[-1] == name:
            return
    raise AssertionError(f"{key} does not reach {name!r} in {most} presses")


def use(screen, name, key="Tab", most=MOST_STOPS):
    tab_to(screen, name, key, most)
    press(screen, "Enter")
    return opened(screen)


def choose(screen, label, *options, most=6):
    """Few presses lead from one field to the next, so a choice that drops the focus fails."""
    tab_to(screen, label, most=most)
    for option in options:
        screen.page.keyboard.type(option)
        screen.page.get_by_role("option", name=option, exact=True).wait_for()
        press(screen, "Enter")
        opened(screen)


@pytest.mark.validation
def test_tab_reaches_every_control_in_order_and_shows_where_it_is(screen):
    screen.visit()
    for title in TITLES:
        opened(screen.go(title)).page.get_by_test_id("stMain").focus()
        stops = []
        while (stop := press(screen, "Tab"))["within"]:
            stops.append(stop)
            assert len(stops) < MOST_STOPS, f"{title} traps the focus"
        missed = f"{CONTROLS}.filter(each => !reached.some(held => each.contains(held)))"
        assert screen.page.evaluate(f"{missed}.map(each => each.outerHTML)") == [], title
        assert stops and [s for s in stops if not (s["ringed"] and s["in_view"])] == [], title
        in_form = "".join("01"[stop["is_control"]] for stop in stops)
        assert "0" not in in_form.strip("0"), f"{title} leaves its form and comes back"


@pytest.mark.validation
def test_an_analysis_from_file_to_briefing(screen, tmp_path):
    path = tmp_path / "wcgs.csv"
    path.write_text((ROOT / "data" / "heart-disease.csv").read_text().replace("chd", "disease", 1))
    with opened(screen.visit()).page.expect_file_chooser() as dialog:
        use(screen, "Upload")
    dialog.value.set_files(path)
    use(screen.reads("wcgs.csv is open").settle(), "Go to the question")

    opened(screen.reads("Study design"))
    choose(screen, "Study design", "Cohort or outbreak", most=20)
    choose(screen, "Outcome", "disease")
    choose(screen, "Exposure", "behaviour", most=10)
    choose(screen, "Compared with", "Type B")
    choose(screen, "Adjust for", "age", "smoker", "systolic", "cholesterol", "bmi")
    use(screen.reads("2.01 (1.51 to 2.66)"), "Pin to briefing").reads("Unpin")
    press(screen, "Tab")
    press(screen, "Enter")
    opened(screen).page.get_by_role("button", name="PNG").wait_for()
    tab_to(screen, "PNG", most=1)
    press(screen, "Escape")
    tab_to(screen.settle(), "Estimates", most=3)
    press(screen, "ArrowRight")
    screen.reads("1.83 (1.43 to 2.35)")

    use(screen, "Briefing", "Shift+Tab").reads("Who was studied")
    with screen.page.expect_download() as started:
        use(screen, "PDF")
    assert started.value.path().read_bytes().startswith(b"%PDF")
