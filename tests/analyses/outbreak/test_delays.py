import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import epidash as ed
from tests.support import ROOT, reference

PAIRS = ed.DelaySpec(kind="serial", onset="onset", id="id", infector="infected_by")
WINDOWS = ed.DelaySpec(onset="onset", start="first", start_end="last")


def as_lifelines_can(expected):
    return pytest.approx(expected, rel=1e-4)


def travellers(times, random):
    exposed = random.uniform(0, 200, len(times))
    first = exposed // 5 * 5
    return pd.DataFrame({"first": first, "last": first + 4, "onset": (exposed + times) // 1})


def test_the_serial_interval_of_measles_equals_survreg():
    found, r = ed.fit_delay(ed.load_example("measles"), PAIRS), reference("surveillance")["serial"]
    assert (found.distribution, found.cases) == ("Log-normal", 184)
    for limit in ("estimate", "conf_low"):
        assert list(found.centiles[limit][[50, 95]]) == as_lifelines_can(r["lognormal"][limit])
    weibull = [r["weibull"]["aic"], *r["weibull"]["estimate"]]
    assert list(found.models.loc["Weibull"]) == as_lifelines_can(weibull)


def test_exact_times_give_the_closed_form():
    logs = np.random.default_rng(1).normal(-1.5, 0.6, 300)
    frame = pd.DataFrame({"first": 0.25, "onset": 0.25 + np.exp(logs)})
    found = ed.fit_delay(frame, WINDOWS.replace(start_end=None))
    truth = stats.lognorm(logs.std(), scale=np.exp(logs.mean()))
    figures = (found.centiles.estimate[95], found.mean, found.sd)
    assert figures == as_lifelines_can((truth.ppf(0.95), truth.mean(), truth.std()))


@pytest.mark.parametrize("seed", range(3))
def test_windows_recover_a_weibull_time(seed):
    random, truth = np.random.default_rng(seed), stats.weibull_min(2.5, scale=9)
    frame = travellers(truth.rvs(2_000, random), random)
    frame.loc[:20, "first"] = None
    found = ed.fit_delay(frame, WINDOWS)
    assert found.distribution == "Weibull" and not found.is_truncated
    assert (found.mean, found.centiles.estimate[95]) == pytest.approx(
        (truth.mean(), truth.ppf(0.95)), rel=0.04
    )


def test_whole_numbers_among_fractions_of_days_are_the_edges_of_windows():
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"first": 0, "last": random.choice([0, 0.5], 200)})
    frame["onset"] = (frame["last"] / 2 + random.lognormal(1, 0.4, 200)) // 1
    frame, spec = frame.assign(end=frame.onset + 1), WINDOWS.replace(onset_end="end")
    found, shifted = (ed.fit_delay(rows, spec).centiles for rows in (frame, frame + 0.25))
    pd.testing.assert_frame_equal(found, shifted)


def test_the_long_times_that_a_growing_outbreak_hides_are_allowed_for():
    random, truth = np.random.default_rng(1), stats.lognorm(0.5, scale=np.exp(1.6))
    exposed = 61 - random.exponential(7, 6_000)
    frame = pd.DataFrame({"first": exposed, "onset": exposed + truth.rvs(6_000, random)}) // 1
    found = ed.fit_delay(frame[frame.onset <= 60], WINDOWS.replace(start_end=None))
    assert found.is_truncated
    for centile, row in found.centiles.loc[[50, 95]].iterrows():
        assert row.conf_low < truth.ppf(centile / 100) < row.conf_high


@pytest.mark.parametrize(
    ("change", "fields", "cause"),
    [
        (lambda f: f.head(9), {}, "at least 10 cases"),
        (lambda f: f, {"start": "last", "start_end": "first"}, "comes before"),
        (lambda f: f.assign(onset=f.onset - 30), {}, "right way round"),
        (lambda f: f.assign(onset=f["last"] + 3), {}, "cannot tell how much it varies"),
        (lambda f: f.assign(onset=pd.Timestamp(0)), {}, "some do not"),
        (lambda f: f, {"start": None}, "Choose the date of the exposure"),
        (lambda f: f.assign(id=1), {"id": "id", "infector": "id"}, "more than one row"),
    ],
)
def test_bad_input_gets_its_cause(change, fields, cause):
    random = np.random.default_rng(1)
    with pytest.raises(ed.InputError, match=cause):
        ed.fit_delay(change(travellers(random.gamma(4, 2, 50), random)), WINDOWS.replace(**fields))


def test_lifelines_is_imported_only_when_it_is_needed():
    code = "import sys, epidash; epidash.fit_delay; sys.exit('lifelines' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
