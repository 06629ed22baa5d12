"""The installed command runs from any folder, on loopback alone."""

import subprocess
import sys
import tomllib
import zipfile

import pytest

from epidash.project.examples import example_file, example_named
from tests.browser.driver import Screen, serving
from tests.support import ROOT

PIP = [sys.executable, "-m", "pip", "--quiet"]
ALONE = ["--no-deps", "--no-build-isolation", "--no-index"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*PIP, "wheel", *ALONE, "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_example_and_no_other_data(wheel):
    shipped = {name.removeprefix("epidash/_app/") for name in zipfile.ZipFile(wheel).namelist()}
    described = [path.stem for path in (ROOT / "data").glob("*.toml")]
    expected = {f"data/{name}.toml" for name in described}
    expected |= {f"data/{example_file(name).name}" for name in described}
    expected |= {f"data/{file}" for name in described if (file := example_named(name).map)}
    found = {name for name in shipped if name.startswith(("data/", ".streamlit/"))}
    assert found == {*expected, "data/README.md", ".streamlit/config.toml"}


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.validation)])
def test_the_installed_command_answers(source, wheel, browser, tmp_path):
    target, elsewhere = tmp_path / "site", tmp_path / "elsewhere"
    package = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([*PIP, "install", *ALONE, "--target", target, package], check=True)
    elsewhere.mkdir()
    (elsewhere / "app.py").write_text("raise SystemExit('the wrong app.py')")
    with serving([target / "bin" / "epidash"], elsewhere, {"PYTHONPATH": str(target)}) as url:
        screen = Screen(browser, url).visit("fit").reads("2.01 (1.51 to 2.66)")
        screen.context.close()
    assert screen.outside == []


def test_the_defaults_are_private():
    config = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())
    assert config["server"]["address"] == "127.0.0.1"
    assert config["browser"]["gatherUsageStats"] is False
    # Unset, Streamlit would ask an outside site for the address of a server on every interface.
    assert config["browser"]["serverAddress"] == "127.0.0.1"
