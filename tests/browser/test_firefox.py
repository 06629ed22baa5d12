"""The main job in a stock Firefox. Playwright cannot drive one, so Mozilla's Marionette does."""

import time

import pytest

from tests.browser.driver import free_port, program, serving
from tests.support import ROOT

pytestmark = pytest.mark.validation
IDLE = "//*[@data-testid='stApp'][@data-test-script-state='notRunning']"


@pytest.fixture
def firefox(tmp_path):
    marionette = pytest.importorskip("marionette_driver.marionette")
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    driver = marionette.Marionette(
        bin=program("firefox-esr", "firefox"),
        port=free_port(),
        headless=True,
        prefs=downloads | {"pdfjs.disabled": True},
        gecko_log=str(tmp_path / "firefox.log"),
    )
    try:
        driver.start_session()
        driver.timeout.implicit = 60
        driver.set_window_rect(width=1366, height=900)
        yield driver
    finally:
        driver.cleanup()
        driver.instance = None  # So that its profile is removed now, and not as Python exits.


def test_from_a_file_to_a_briefing(firefox, tmp_path):
    def find(path):
        time.sleep(0.5)
        firefox.find_element("xpath", IDLE)
        return firefox.find_element("xpath", path)

    def choose(label, *options):
        for option in options:
            find(f"//input[@role='combobox'][contains(@aria-label, '{label}')]").click()
            find(f"//*[@role='option'][normalize-space()='{option}']").click()

    with serving() as url:
        firefox.navigate(url)
        find("//input[@type='file']").send_keys(str(ROOT / "data" / "heart-disease.csv"))
        find("//button[contains(., 'Go to the question')]").click()
        choose("Study design", "Cohort or outbreak")
        choose("Outcome", "chd")
        choose("Exposure", "behaviour")
        choose("Compared with", "Type B")
        choose("Adjust for", "age", "smoker", "systolic", "cholesterol", "bmi")
        find("//*[@class='sentence']").click()
        find("//*[@data-testid='stVegaLiteChart'][contains(., '1.83 (1.43 to 2.35)')]")
        for step in ("adjustment did", "effect differs", "check the model", "write the briefing"):
            find(f"//button[contains(., 'Next: ')][contains(., '{step}')]").click()
        assert "Who was studied" in find("//article").text
        find("//button[contains(., 'PDF')]").click()
        deadline = time.monotonic() + 60
        while not (saved := [path for path in tmp_path.glob("*.pdf") if path.stat().st_size]):
            assert time.monotonic() < deadline, "No PDF was downloaded"
            time.sleep(0.2)
        assert saved[0].read_bytes().startswith(b"%PDF")
