"""From R's `rotterdam`, as a raw file, to a paper's tables and figures."""

from io import BytesIO

import docx
import pytest
from PIL import Image

from tests.analyses.paper.rotterdam import FILE
from tests.support import reference


def downloaded(screen, label):
    with screen.page.expect_download() as started:
        screen.page.get_by_role("button", name=label).locator("visible=true").first.click()
    screen.settle()
    return BytesIO(started.value.path().read_bytes())


@pytest.mark.validation
def test_rotterdam_from_the_raw_file_to_the_word_file(screen):
    screen.visit().upload(FILE).go("Fit").choose("Study design", "Cohort or outbreak")
    screen.choose("Outcome", "death").choose("Follow-up time", "dtime").choose("Exposure", "hormon")
    screen.choose("Adjust for", "age", "nodes", "grade").tab("Paper")
    main = "{:.2f} ({:.2f} to {:.2f})".format(*reference("paper")["sensitivity"]["main"][0])
    screen.choose("A further model, adjusted for", "age").reads("Model 1: adjusted for age.")
    screen.click("Subgroups").page.get_by_label("Cut age at", exact=True).fill("50 65")
    screen.page.keyboard.press("Enter")
    screen.reads("50 to 64").page.get_by_role("button", name="Download").last.click()
    screen.click("Choose the figures' size, titles and colour").click("Grey")
    picture = Image.open(downloaded(screen, "PNG"))
    assert (picture.mode, picture.width) == ("L", round(174 / 25.4 * 300))

    screen.visit("fit").tab("Paper").click("Methods and Word file").click("Exact counts")
    file = docx.Document(downloaded(screen, "Download the Word file"))
    assert len(file.inline_shapes) == 3
    assert [cell.text for cell in file.tables[1].rows[-1].cells][-1] == main
    assert file.tables[1].cell(0, 5).text == "Model 1 HR (95% CI)"
