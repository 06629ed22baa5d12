import numpy as np
import pytest

import epidash as ed
from epidash.analyses.rates.places import fit_funnel, fit_prior
from tests.analyses.rates.inputs import MEASLES, TESTIS, raw
from tests.support import as_in_r, reference

R = reference("rates")
MAIN = ["crude", "standardised", "conf_low", "conf_high"]


def figures(row, name):
    return row[[name, f"{name}_low", f"{name}_high"]].to_numpy(float)


def in_1996(**changes):
    return ed.rate_table(raw("testis"), TESTIS.replace(**changes)).set_index("P").loc["1996"]


def test_standardised_rates_equal_epitools():
    table = ed.rate_table(raw("testis"), TESTIS)
    assert table[MAIN].to_numpy() == as_in_r(np.array(R["testis"]["by_year"]))
    assert figures(table.iloc[-1], "crude") == as_in_r(R["testis"]["crude"])


def test_another_standard_level_and_range_of_ages():
    european = in_1996(standard="european_2013", confidence=0.9)
    assert european[MAIN].tolist() == as_in_r(R["testis"]["european"])
    assert in_1996(ages=(15, 44))[MAIN].tolist() == as_in_r(R["testis"]["aged_15_to_44"])


def test_rates_by_age_have_exact_limits():
    table = ed.rate_table(raw("testis"), TESTIS.replace(by=["A"], years=(1996, 1996)))
    assert table.A.tolist()[-2:] == ["80–84", "85+"]
    assert figures(table, "crude") == as_in_r(np.array(R["testis"]["by_age"]))


def test_ratios_against_a_pooled_decade():
    row = in_1996(reference=list(range(1970, 1980)))
    assert row.expected == as_in_r(R["testis"]["expected"])
    assert figures(row, "smr") == as_in_r(R["testis"]["smr"])
    assert figures(row, "ratio") == as_in_r(R["testis"]["ratio"])
    crude = in_1996(reference=list(range(1970, 1980)), standard=None)
    assert figures(crude, "ratio") == as_in_r(R["testis"]["crude_ratio"])


@pytest.mark.parametrize("name", ["measles", "infants"])
def test_small_areas(name):
    expected = R[name]
    if name == "measles":
        found = ed.compare_places(raw("measles"), MEASLES, {"districts": raw("districts")})
        table = found.table
    else:
        project = ed.example_project("infant-deaths")
        found = ed.compare_places(project.data, project.rates)
        table = found.table.set_index("county").loc[expected["county"]]
    assert table.expected.tolist() == as_in_r(expected["expected"])
    assert figures(table, "smr") == as_in_r(np.array(expected["smr"]))
    assert figures(table, "smoothed") == as_in_r(np.array(expected["smoothed"]))
    assert found.prior.shape == as_in_r(expected["shape"])
    assert found.funnel.dispersion == as_in_r(expected["dispersion"])
    plain = type(found.funnel)(1, False).sides(table.cases.to_numpy(), table.expected.to_numpy())
    assert plain.tolist() == expected["plain"]
    both = np.where(plain == expected["widened"], plain, 0)
    assert table.stands_out.tolist() == (both if found.funnel.is_widened else plain).tolist()


@pytest.mark.parametrize("size", [0.3, 2, 10, 200])
def test_ordinary_places_seldom_stand_out(size):
    random = np.random.default_rng(1)
    expected = size * random.gamma(4, 1 / 4, 20_000)
    observed = random.poisson(expected).astype(float)
    funnel = fit_funnel(observed, expected)
    assert not funnel.is_widened
    assert (funnel.sides(observed, expected) != 0).mean() < 0.003


def test_with_no_spread_every_place_gets_the_mean():
    expected = np.arange(10.0, 30)
    smoothed = fit_prior(expected, expected).smoothed(expected, expected, 0.95)
    assert smoothed.estimate.tolist() == pytest.approx([1] * 20)
