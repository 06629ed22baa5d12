"""Every dependency has a wheel for each platform and Python that we name. It asks the registry."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from tests.server.parts import program
from tests.support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PYTHONS = list(SpecifierSet(PROJECT["requires-python"]).filter(f"3.{n}" for n in range(30)))
PLATFORMS = [
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
]


def compiled(*options):
    command = [program("uv", Path(sys.executable).parent), "pip", "compile", "pyproject.toml"]
    plainly = ["--extra", "postgres", "--quiet", "--no-header", "--no-annotate"]
    return subprocess.run([*command, *plainly, *options], cwd=ROOT, capture_output=True, text=True)


@pytest.fixture(scope="module")
def resolved():
    """The registry is asked afresh once, and then only for what uv has not kept."""
    assert compiled("--universal", "--refresh").returncode == 0

    def versions(*options):
        done = compiled(*options, "--offline")
        if done.returncode:
            done = compiled(*options)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return versions


@pytest.mark.validation
@pytest.mark.xdist_group("one look at the registry")
@pytest.mark.parametrize("pins", [[], ["--constraints", "requirements.txt"]], ids=["new", "pinned"])
@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("platform", PLATFORMS)
def test_an_ordinary_install_builds_nothing(resolved, platform, python, pins):
    """An installer takes the newest release even if it has to build it, so the two must agree."""
    target = ["--python-platform", platform, "--python-version", python, *pins]
    assert resolved(*target) == resolved(*target, "--only-binary", ":all:")
