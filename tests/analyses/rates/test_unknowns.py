"""Cases whose age, place or year is not known. The figures are by hand."""

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.rates.findings.selection import main_topic
from epidash.present.workbench import Workbench
from tests.analyses.rates.inputs import LISTED, census, line_list
from tests.analyses.rates.test_findings import published
from tests.analyses.rates.test_joining import COUNTED, codes, counts, rates

LIMITS = ["standardised", "conf_low", "conf_high"]


def with_unknown(**blank):
    return pd.concat([line_list(), line_list().head(2).assign(**blank)], ignore_index=True)


def test_unknown_ages_count_in_crude_rates_and_scale_standardised_ones():
    found, known = rates(with_unknown(age=np.nan)), rates()
    assert found.cases.tolist() == [5, 1, 0]
    assert found.crude[0] == pytest.approx(1e5 * 5 / 11_030)
    np.testing.assert_allclose(found[LIMITS], known[LIMITS].mul([5 / 3, 1, 1], axis=0))
    assert found.expected.tolist() == pytest.approx((known.expected * 6 / 4).tolist())


@pytest.mark.parametrize("changes", [{"ages": (15, None)}, {"by": ["area", "age"]}])
def test_rates_at_some_ages_take_their_share_of_the_unknown(changes):
    found, known = rates(with_unknown(age=np.nan), **changes), rates(**changes)
    assert found.cases.tolist() == known.cases.tolist()
    factors = np.where(known.area == "01", 5 / 3, 1)
    columns = ["crude", "crude_low", "crude_high", *LIMITS]
    np.testing.assert_allclose(found[columns], known[columns].mul(factors, axis=0))


def test_a_group_with_no_known_age_has_only_a_crude_rate():
    found = rates(with_unknown(age=np.nan, area=3))
    assert found.crude[2] == pytest.approx(1e5 * 2 / 3_830) and np.isnan(found.standardised[2])
    assert "no_ages" in codes(found)


@pytest.mark.parametrize("people", [np.nan, 0])
def test_a_table_may_have_rows_of_cases_alone(people):
    unknown = pd.DataFrame({"area": ["01", "Unknown"], "age": ["Unknown", "65+"]})
    rows = pd.concat([counts(), unknown.assign(year=2020, deaths=[9, 4], people=people)])
    found, known = (ed.rate_table(each, COUNTED) for each in (rows, counts()))
    assert found.cases.tolist() == (known.cases + np.array([9, 0, 0])).tolist()
    assert found.population.tolist() == known.population.tolist() and not codes(found)
    whole = ed.rate_table(rows, COUNTED.replace(by=[], age=None))
    assert whole.cases[0] == known.cases.sum() + 13


def test_people_of_unknown_age_count_too():
    people = pd.concat([census(), census().assign(age="Unknown").groupby(["area", "year"]).head(1)])
    assert rates(people=people).population[0] == pytest.approx(11_030 + 2_010)


def test_an_unknown_year_counts_unless_some_years_are_left_out():
    cases = with_unknown(onset=pd.NaT)
    assert rates(cases).cases.tolist() == [5, 1, 0]
    assert rates(cases, years=(2020, 2020)).cases.tolist() == [2, 0, 0]


def test_an_unknown_place_counts_in_the_overall_rate():
    cases = pd.concat([with_unknown(area=np.nan, age=[40, np.nan])] * 4, ignore_index=True)
    bench = Workbench(ed.Dataset(cases), {"census": ed.Dataset(census())})
    whole = main_topic(LISTED.replace(by=[]), None).answer(bench).figures
    topic = main_topic(LISTED.replace(by=[], place="area"), None)
    assert topic.answer(bench).figures[-1].value == "24"
    assert published(topic, bench).figures[-1].value == "25"
    assert topic.answer(bench).figures[-2].value == whole[0].value


def test_cases_that_stop_short_at_an_age_are_asked_about():
    cases = pd.concat([line_list().assign(age=[70, 80, 90, 66])] * 5)
    assert "without_cases" in codes(rates(cases, by=[]))
    assert rates(cases, by=[], without_cases="keep").population[0] == 27_890
    assert rates(cases, by=[], without_cases="leave_out").population[0] == 4_630
