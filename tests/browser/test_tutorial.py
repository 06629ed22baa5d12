"""Follow docs/tutorial.md. With REDRAW_TUTORIAL=1, also rewrite its pictures."""

import io
import os
import re

import pytest
from PIL import Image

from tests.support import ROOT

DOCS = ROOT / "docs"
FIGURE = r"\d+(?:[.,]\d+)+%?"


class Reader:
    """Holds each section's figures and bold labels to what was on the screen during it."""

    def __init__(self, screen):
        self.screen, self.seen = screen, ""
        sections = re.split(r"^## ", (DOCS / "tutorial.md").read_text("utf-8"), flags=re.M)[1:]
        self.unread = {part.partition("\n")[0]: " ".join(part.split()) for part in sections}

    def look(self, picture=None):
        if picture and os.environ.get("REDRAW_TUTORIAL"):
            self.screen.page.mouse.move(0, 0)
            self.screen.page.wait_for_timeout(2_000)
            shot = Image.open(io.BytesIO(self.screen.page.screenshot()))
            shot.quantize(method=Image.Quantize.MAXCOVERAGE).save(
                DOCS / "images" / f"{picture}.png", optimize=True
            )
        page = self.screen.page
        chosen = page.get_by_role("combobox").evaluate_all("all => all.map(box => box.value)")
        self.seen += " ".join(["", page.inner_text("body"), *chosen])
        return self

    def finish(self, heading):
        text, seen = self.unread.pop(heading), self.look().seen
        assert set(re.findall(FIGURE, text)) <= set(re.findall(FIGURE, seen)), seen
        assert [label for label in re.findall(r"\*\*(.+?)\*\*", text) if label not in seen] == []
        self.seen = ""


@pytest.mark.validation
def test_the_tutorial_can_be_followed(screen):
    reader = Reader(screen.visit())
    reader.look("start").finish("Open the data")

    screen.click("See an example").reads("2.01 (1.51 to 2.66)")
    reader.look("fit")
    term = screen.page.locator("abbr").first
    term.focus()
    assert "The odds of" in term.evaluate("term => getComputedStyle(term, '::after').content")
    screen.tab("Model details").reads("Missing Cholesterol12")
    reader.finish("Read the answer")

    screen.go("Explore").click("Table 1").reads("Characteristics by behaviour type")
    reader.finish("Compare the groups")

    screen.go("Confounding").reads("went from 2.37 to 2.01").reads("Cumulative")
    reader.look("confounding")
    screen.tab("Unmeasured confounding").reads("by a risk ratio of 3.07 each")
    reader.finish("See what adjustment did")

    screen.choose("Systolic BP", "Mediator").reads("went from 2.37 to 2.08")
    reader.finish("Leave out a mediator")

    reader.look()
    screen.click("Next: ask whether the effect differs").reads("The data cannot tell whether")
    reader.finish("Ask whether the effect differs")

    screen.go("Diagnostics").reads("found no problem").reads("Observed less expected")
    reader.look("diagnostics")
    screen.tab("Goodness of fit").reads("ROC curve").click("Pin to briefing").reads("Unpin")
    reader.finish("Check the model")

    period = screen.go("Briefing").reads("Brier score").page.get_by_label("Time that a risk covers")
    period.fill("over about 8 years")
    period.blur()
    screen.settle().reads("over about 8 years")
    reader.look("briefing").finish("Send it")
    with screen.page.expect_download() as started:
        screen.click("PDF")
    assert started.value.path().read_bytes().startswith(b"%PDF")

    assert list(reader.unread) == ["Next"]
    assert max(path.stat().st_size for path in (DOCS / "images").iterdir()) < 150_000
