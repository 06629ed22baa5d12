import io
import shutil
import subprocess
import zipfile

import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.rates.joining import build_strata
from epidash.report.reproduction.r_rates import rates_bundle
from tests.analyses.rates.inputs import LISTED, census, line_list

pytestmark = pytest.mark.skipif(shutil.which("Rscript") is None, reason="R is not installed")
CAUSES = {"by": ["cause", "area"], "matches": {"cause": None}}


def checked_in_r(cases, spec, folder):
    bundle = rates_bundle(build_strata(cases, spec, ed.Dataset(census())), spec)
    zipfile.ZipFile(io.BytesIO(bundle)).extractall(folder)
    subprocess.run(["Rscript", "reproduce.R"], cwd=folder, check=True, capture_output=True)
    ours, theirs = (pd.read_csv(folder / name) for name in ("rates.csv", "rates_r.csv"))
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False, rtol=1e-9)
    return ours


def test_a_nations_deaths_give_the_same_limits(tmp_path):
    checked_in_r(ed.Dataset(line_list().assign(n=400_000)), LISTED.replace(cases="n"), tmp_path)


@pytest.mark.parametrize(
    "changes",
    [
        {"by": []},
        {"by": ["area", "onset"], "reference": ["01", "02"], "confidence": 0.9},
        {"standard": None, "per": 1_000},
        {"age": None, **CAUSES},
        {"ages": (15, None)},
        {"ages": (15, None), "standard": None, "reference": ["01"]},
    ],
)
@pytest.mark.parametrize("ageless", [0, 3])
def test_the_script_gives_the_same_figures(changes, ageless, tmp_path):
    rows = line_list().assign(cause=["=A1", "b", "=A1", "b"])
    cases = ed.Dataset(pd.concat([rows, rows.tail(ageless).assign(age=float("nan"))]))
    ours = checked_in_r(cases, LISTED.replace(**changes), tmp_path)
    assert ours.cases.sum() == (3 if "ages" in changes else 4 + ageless)
    assert not ours.name.astype(str).str.startswith("=").any()
