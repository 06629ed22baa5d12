"""A server gives a closed tab's memory back to the system."""

import time

import numpy as np
import pandas as pd
import psutil
import pytest

from tests.browser.driver import Screen, serving


@pytest.mark.validation
def test_most_of_what_a_large_file_took_comes_back(browser, tmp_path):
    rows = pd.DataFrame(np.random.default_rng(1).normal(size=(600_000, 12)).round(5))
    rows.add_prefix("x").to_csv(path := tmp_path / "large.csv", index=False)
    with serving(env={"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1"}) as url:
        port = url.rpartition(":")[2]
        (server,) = (child for child in psutil.Process().children() if port in child.cmdline())
        screen = Screen(browser, url).visit()
        before = server.memory_info().rss
        screen.upload(path).reads("600,000 rows").settle()
        time.sleep(35)  # Whatever is free already has gone back by then.
        halfway = (before + server.memory_info().rss) / 2
        screen.context.close()
        deadline = time.monotonic() + 90
        while server.memory_info().rss > halfway and time.monotonic() < deadline:
            time.sleep(1)
        assert server.memory_info().rss < halfway
