"""The manual's code runs, its links lead somewhere, and it names the whole API."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

import epidash as ed
from epidash.project.settings import LOCAL_USER
from epidash.project.store.database import database
from epidash.project.store.projects import Projects
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_runs_on_the_public_api(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(page, "python"))
    assert "from epidash" not in code
    exec(compile(code, page.name, "exec"), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda p: f"{p.parent.name}/{p.name}")
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_exists_and_is_listed():
    listed = set(re.findall(r"`(\w+)", (ROOT / "docs" / "api.md").read_text("utf-8")))
    assert [name for name in ed.__all__ if not (getattr(ed, name) and name in listed)] == []


def test_every_example_is_credited():
    credits = (ROOT / "data" / "README.md").read_text("utf-8")
    assert [p.stem for p in (ROOT / "data").glob("*.toml") if f"`{p.stem}`" not in credits] == []


def test_the_manuals_report_command_runs(tmp_path, monkeypatch):
    (command,) = blocks(ROOT / "docs" / "projects.md", "sh")
    _, _, name, _, newer, _, out = arguments = shlex.split(command)
    shutil.copy(ROOT / "data" / "birth-weight.csv", tmp_path / newer)
    monkeypatch.setenv("EPIDASH_DATA_DIR", str(tmp_path / "store"))
    Projects(database(), LOCAL_USER).create(ed.example_project("birth-weight"), name)
    subprocess.run([sys.executable, "-m", *arguments], cwd=tmp_path, check=True)
    assert (tmp_path / out).read_bytes().startswith(b"%PDF")


def test_the_manual_names_only_make_targets_that_exist():
    targets = set(re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.M))
    named = {
        t for page in PAGES for t in re.findall(r"(?m)(?:^|`)make (\w+)", page.read_text("utf-8"))
    }
    assert {"run", "test"} <= named <= targets
