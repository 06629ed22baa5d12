"""No file can take more memory than the server has."""

import json
import struct
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import psutil
import pyreadstat
import pytest

import epidash as ed
from epidash.core.progress import watched
from epidash.datasets.read import limits
from epidash.project.autosave import Autosave
from epidash.project.record import Project
from epidash.project.settings import LOCAL_USER
from epidash.project.store import projects
from epidash.project.store.database import database
from tests.datasets.read import swelling
from tests.support import ROOT

MAKERS = {
    "shared.xlsx": swelling.shared_xlsx,
    "merged.xlsx": swelling.merged_xlsx,
    "repeated.ods": swelling.repeated_ods,
    "shared.xls": swelling.shared_xls,
    "strl.dta": swelling.strl_dta,
    "labels.dta": swelling.shared_labels_dta,
    "dictionary.parquet": swelling.dictionary_parquet,
    "padded.csv": swelling.padded_csv,
    "repeated.csv.gz": swelling.repeated_gz,
}
UNDER_A_CAP = """
import json, pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9, 3 * 10**9))
import epidash as ed
from epidash.datasets.describe.codebook import read_codebook

def outcome(read, *given):
    try:
        read(*given)
    except ed.InputError as error:
        return error.code

folder = pathlib.Path(sys.argv[1])
found = {path.name: outcome(ed.read_table, path) for path in folder.iterdir()}
data = ed.read_table(b"a,b\\n1,2\\n3,4\\n")
found["codebook"] = outcome(read_codebook, folder / "merged.xlsx", None, data)
print(json.dumps(found))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a cap on address space")
def test_files_that_swell_are_refused_under_a_cap_of_3_gb(tmp_path):
    for name, make in MAKERS.items():
        (tmp_path / name).write_bytes(make(30_000))
    (tmp_path / "inner.zip").write_bytes(swelling.zipped({"a.dta": swelling.strl_dta(30_000)}))
    spss = tmp_path / "overstated.sav"
    pyreadstat.write_sav(pd.DataFrame(np.ones((3, 50))).add_prefix("v"), spss)
    content = spss.read_bytes()
    spss.write_bytes(content[:80] + struct.pack("<i", 5_000_000) + content[84:])

    command = [sys.executable, "-c", UNDER_A_CAP, tmp_path]
    found = json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)
    assert found == dict.fromkeys([*MAKERS, "inner.zip", spss.name, "codebook"], "too_large")


@pytest.mark.parametrize("name", MAKERS)
def test_the_same_files_are_read_while_they_are_small(name):
    assert len(ed.read_table(MAKERS[name](3), name=name).frame) > 1


@pytest.mark.parametrize("name", ["shared.xls", "repeated.ods", "strl.dta", "dictionary.parquet"])
def test_the_limit_on_text_counts_each_repeat(name, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 2**20)
    with pytest.raises(ed.InputError, match="over 1 MB of text"):
        ed.read_table(MAKERS[name](10), name=name)


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_xport])
def test_spss_and_sas_files_are_refused_when_memory_is_short(write, tmp_path, monkeypatch):
    write(pd.DataFrame({"age": [1.0, 2.0]}), tmp_path / "rows")
    monkeypatch.setattr(limits, "MOST_WORKER_BYTES", 10**6)
    with pytest.raises(ed.InputError, match="GB to unpack"):
        ed.read_table(tmp_path / "rows")


def test_a_zip_is_unpacked_no_further_than_it_declares():
    content = swelling.zipped({"rows.csv": b"1,2\n" * 10**7})
    at = content.rindex(b"PK\x01\x02") + 24
    understated, read = content[:at] + struct.pack("<I", 100) + content[at + 4 :], ed.read_table
    tracemalloc.start()
    with pytest.raises(ed.InputError, match="damaged"):
        read(understated)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


def test_a_zip_whose_size_cannot_be_bounded_is_refused():
    with pytest.raises(ed.InputError, match="unusual method"):
        ed.read_table(swelling.zipped({"rows.csv": "a,b\n1,2\n"}, zipfile.ZIP_BZIP2))


def test_a_stata_file_read_in_pieces_is_whole(tmp_path):
    rows = np.arange(200_001)
    frame = pd.DataFrame({"n": np.where(rows % 7, rows, np.nan), "g": np.where(rows % 3, "a", "b")})
    frame.to_stata(tmp_path / "rows.dta", write_index=False, version=118, convert_strl=["g"])
    read = ed.read_table(tmp_path / "rows.dta").frame
    pd.testing.assert_frame_equal(read.astype({"g": object}), frame)


def test_leaving_a_reading_ends_its_process():
    def leave(_):
        started.extend(set(psutil.Process().children()) - before)
        if started:
            raise KeyboardInterrupt

    before, started = set(psutil.Process().children()), []
    with pytest.raises(KeyboardInterrupt), watched(leave):
        ed.read_table(swelling.shared_xlsx(3))
    assert [process.is_running() for process in started] == [False]


def test_a_saved_project_that_no_longer_fits_is_refused_and_kept(tmp_path, monkeypatch):
    def short_of_memory(_):
        raise MemoryError

    monkeypatch.setenv("EPIDASH_DATA_DIR", str(tmp_path))
    saving = Autosave(projects.Projects(database(), LOCAL_USER))
    saving.start(Project(data=ed.read_table(b"a,b\n1,2\n3,4\n")), "Large")
    with monkeypatch.context() as patch, pytest.raises(ed.InputError, match="memory that is left"):
        patch.setattr(projects, "from_parquet", short_of_memory)
        saving.projects.open(saving.saved.id)
    assert saving.projects.open(saving.saved.id)[1].data.frame.shape == (2, 2)
