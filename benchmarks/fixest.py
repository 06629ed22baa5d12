"""R's fixest and data.table, as peers.

Debian has no fixest, so it may be in another R: set FIXEST_R to the folder that holds its Rscript.
`micromamba create -p DIR -c conda-forge r-fixest r-data.table` puts one in DIR/bin.
"""

import os
import subprocess
from collections.abc import Mapping
from unittest.mock import patch

import pandas as pd

from benchmarks.timing import time_in_r

# By default they take only half of the cores.
_SETUP = "library(data.table); library(fixest); setDTthreads(0); setFixest_nthreads(0)"


def time_in_fixest(frame: pd.DataFrame, jobs: Mapping[str, str]) -> dict[str, float]:
    """As `time_in_r`, with the frame also in rows.csv. Empty if the packages are not installed."""
    path = os.pathsep.join(filter(None, [os.environ.get("FIXEST_R"), os.environ["PATH"]]))
    with patch.dict(os.environ, PATH=path):
        if subprocess.run(["Rscript", "-e", _SETUP], capture_output=True, check=False).returncode:
            return {}
        return time_in_r(frame, jobs, _SETUP)
