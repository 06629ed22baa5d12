"""A population in another table gives what the same rows give when they are in one."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.trends.counting import build_series
from epidash.analyses.trends.findings.answer import TrendAnswer
from epidash.analyses.trends.standardised import period_rates
from epidash.present.workbench import Workbench

APART = ed.TrendSpec(time="year", outcome="deaths", population="people", table="census")


@cache
def together():
    levels = [range(2000, 2016), ["F", "M"], ["0-14", "15-64", "65+"]]
    rows = pd.MultiIndex.from_product(levels, names=["year", "sex", "age"]).to_frame(index=False)
    random = np.random.default_rng(1)
    rows["people"] = random.integers(5_000, 50_000, len(rows))
    return rows.assign(deaths=random.poisson(rows.people / 2_000 * 1.03 ** (rows.year - 2000)))


def tables():
    return together().drop(columns="people"), {"census": together().drop(columns="deaths")}


def register():
    """A row for each death. None is on the first or last days of the series."""
    rows = together().loc[together().index.repeat(together().deaths)].reset_index(drop=True)
    days = pd.to_timedelta(np.random.default_rng(2).integers(2, 363, len(rows)), "D")
    ages = rows.age.map({"0-14": 3.5, "15-64": 64, "65+": 101})
    dates = pd.to_datetime(rows.year, format="%Y") + days
    return pd.DataFrame({"died": dates, "sex": rows.sex, "age": ages})


@pytest.mark.parametrize("age", [None, "age"])
@pytest.mark.parametrize("group", [None, "sex"])
def test_counts_or_a_register_give_the_trend_of_the_merged_table(age, group):
    (counts, census), spec = tables(), APART.replace(age=age, group=group, repeats="sum")
    merged = ed.fit_trend(together(), spec.replace(table=None))
    listed = spec.replace(time="died", outcome=None, period=None if age else "year")
    for found in (ed.fit_trend(counts, spec, census), ed.fit_trend(register(), listed, census)):
        pd.testing.assert_series_equal(found.underlying_change, merged.underlying_change)
        assert list(found.series.groups) == list(merged.series.groups)
        for name, part in merged.series.groups.items():
            pd.testing.assert_frame_equal(found.series.groups[name].values, part.values)


def test_each_years_rate_and_limits_are_those_of_the_rates_page():
    counts, census = tables()
    series = ed.fit_trend(counts, APART.replace(age="age", repeats="sum"), census).series
    spec = ed.RateSpec(cases="deaths", population="people", table="census", age="age", by=["year"])
    expected = ed.rate_table(counts, spec, census)[["standardised", "conf_low", "conf_high"]]
    np.testing.assert_allclose(1e5 * period_rates(series.values, 0.95), expected)


def test_causes_share_one_population_and_each_month_has_its_years():
    deaths, census = register().assign(cause=lambda rows: rows.index % 3), tables()[1]
    spec = APART.replace(time="died", outcome=None, group="cause", matches={"cause": None})
    series = ed.fit_trend(deaths, spec.replace(gaps="zero"), census).series
    people = together().groupby("year").people.sum().repeat(12).tolist()
    assert series.values.population.tolist() == people
    assert series.groups["1"].values.population.tolist() == people


def test_a_year_with_no_population_is_asked_about():
    (counts, _), spec = tables(), APART.replace(repeats="sum")
    census = {"census": tables()[1]["census"].query("year < 2015")}
    with pytest.raises(ed.InputError, match="2015") as raised:
        ed.fit_trend(counts, spec, census)
    assert raised.value.code == "nearest_year"
    assert len(ed.fit_trend(counts, spec.replace(nearest_year=False), census).used) == 15
    people = ed.fit_trend(counts, spec.replace(nearest_year=True), census).used.population
    assert people.iloc[-1] == people.iloc[-2] == together().query("year == 2014").people.sum()


@pytest.mark.parametrize("is_apart", [True, False])
def test_cases_of_unknown_age_raise_each_years_rate_in_proportion(is_apart):
    spec = APART.replace(age="age", repeats="sum", table=None)
    known = ed.fit_trend(together(), spec).series.values
    unknown = together().query("age == '65+'").assign(age="Unknown", people=np.nan)
    rows = pd.concat([together(), unknown.assign(deaths=unknown.year - 2000)])
    if is_apart:
        rows, spec = rows.drop(columns="people"), spec.replace(table="census")
    found, more = ed.fit_trend(rows, spec, tables()[1]).series.values, 2 * np.arange(16)
    assert found.outcome.tolist() == (known.outcome + more).tolist()
    expected = period_rates(known, 0.95).mul(1 + more / known.outcome, axis=0)
    np.testing.assert_allclose(period_rates(found, 0.95), expected)
    crude = ed.fit_trend(rows, spec.replace(age=None), tables()[1]).series.values
    assert crude.population.tolist() == together().groupby("year").people.sum().tolist()


def test_a_register_that_stops_in_the_autumn_loses_that_year_alone():
    deaths = ed.Dataset(register().query("died < '2015-10-01'"))
    series = build_series(deaths, ed.TrendSpec(time="died", period="year"))
    assert series.values.outcome.isna().tolist() == [False] * 15 + [True]


@pytest.mark.parametrize("age", [None, "age"])
@pytest.mark.parametrize("group", [None, "cause"])
def test_causes_that_repeat_a_population_count_it_once(age, group):
    causes = pd.concat([together().assign(cause="a"), together().assign(cause="b")])
    spec = APART.replace(table=None, age=age, repeats="sum")
    one = ed.fit_trend(together(), spec).series.values
    spec = spec.replace(group=group)
    with pytest.raises(ed.InputError, match="repeat the same population"):
        TrendAnswer(trend=spec).answer(Workbench(ed.Dataset(causes)))
    series = ed.fit_trend(causes, spec.replace(population_repeats="once")).series
    np.testing.assert_allclose(series.values.population, one.population)
    np.testing.assert_allclose(series.values.outcome, 2 * one.outcome)
    for part in series.groups.values():
        pd.testing.assert_frame_equal(part.values, one)
