import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import epidash as ed
from tests.analyses.rates.inputs import LISTED, census, line_list

COUNTED = LISTED.replace(cases="deaths", table=None)


def rates(rows=None, people=None, **changes):
    cases, people = line_list() if rows is None else rows, census() if people is None else people
    return ed.rate_table(cases, LISTED.replace(**changes), {"census": people})


def counts():
    return census().assign(deaths=np.arange(36) * 7 % 11)


def codes(table):
    return {notice.code for notice in table.attrs["notices"]}


def refusal(*tables, **changes):
    with pytest.raises(ed.InputError) as raised:
        rates(*tables, **changes)
    return raised.value


def test_a_line_list_takes_the_population_of_its_own_years_and_empty_strata_are_zero():
    table = rates()
    assert table.area.tolist() == ["01", "02", "03"]
    assert table.cases.tolist() == [3, 1, 0]
    assert table.population.tolist() == [11_030, 13_030, 3_830]
    by_hand = [0.31 / 2010 + 0.62 / 8010 + 0.07 / 1010, 0.07 / 3010, 0]
    assert table.standardised.tolist() == pytest.approx(1e5 * np.array(by_hand))
    assert table.conf_low[2] == 0
    assert table.conf_high[2] == pytest.approx(1e5 * -np.log(0.025) * 0.62 / 1810)
    assert table.few_cases.all()


def test_stated_years_count_even_with_no_case():
    table = rates(by=["onset"], years=(2019, 2020))
    assert (table.onset.tolist(), table.cases.tolist()) == (["2019", "2020"], [0, 2])


def test_one_years_population_serves_each_year():
    people = census().query("year == 2020").drop(columns="year")
    assert rates(people=people, year="onset").population[0] == 11_000
    whole = rates(people=people)
    assert whole.population[0] == 5_500 and "whole_period" in codes(whole)


def test_the_users_own_standard():
    table = rates(standard={"0-64": 3, "65+": 1})
    assert table.standardised[0] == pytest.approx(1e5 * (0.75 * 2 / 10_020 + 0.25 / 1010))


def test_cases_in_bands_are_matched_to_other_bands():
    cases = line_list().assign(age=["0-4", "45-64", "65-74", "85+"])
    assert rates(cases).standardised.tolist() == rates().standardised.tolist()


def test_each_disease_has_the_whole_population():
    cases = line_list().assign(disease=list("abab"))
    assert refusal(cases, by=["disease"]).code == "no_match"
    table = rates(cases, by=["disease"], matches={"disease": None})
    assert table.population.tolist() == [27_890, 27_890]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_counts_equal_their_line_list_in_any_order(seed):
    random = np.random.default_rng(seed)
    table = census().assign(deaths=random.poisson(2, 36)).sample(frac=1, random_state=seed)
    listed = table.loc[table.index.repeat(table.deaths), ["area", "year", "age"]]
    changes = {"by": ["area", "year"], "years": (2019, 2022)}
    expected = ed.rate_table(table, COUNTED.replace(**changes))
    pd.testing.assert_frame_equal(rates(listed, **changes), expected)


def test_a_population_that_is_repeated_for_each_cause_is_asked_about_and_counted_once():
    rows = pd.concat([counts().assign(cause=cause, code=ord(cause)) for cause in "abc"])
    rows = rows[(rows.deaths > 0) | (rows.cause == "a")]
    with pytest.raises(ed.InputError, match="stays the same in rows that differ in “cause”"):
        ed.rate_table(rows, COUNTED)
    once, single = (ed.rate_table(r, COUNTED.replace(repeats="once")) for r in (rows, counts()))
    assert once.standardised.tolist() == pytest.approx(3 * single.standardised)


def test_equal_populations_still_give_each_group_its_rate():
    rows = pd.DataFrame({"area": ["a", "b"], "deaths": [3, 6], "people": 1000})
    table = ed.rate_table(rows, COUNTED.replace(age=None))
    assert table.crude.tolist() == pytest.approx([300, 600]) and codes(table) == {"repeats"}


def test_a_population_on_each_case_is_not_counted_for_each_case():
    rows = pd.DataFrame({"area": list("aaabb"), "people": [500] * 3 + [800] * 2, "id": range(5)})
    table = ed.rate_table(rows, ed.RateSpec(population="people", by=["area"]))
    assert table.crude.tolist() == pytest.approx([600, 250])
    assert codes(table) == {"population_of_cases"}


def test_cases_with_no_population_are_named_or_left_out():
    cases = line_list().assign(area=[1, 1, 9, 2])
    assert "1 case: it has no “area” of “9”" in str(refusal(cases))
    assert rates(cases, unmatched="leave_out").cases.tolist() == [2, 1, 0]
    nobody = census().assign(people=lambda rows: rows.people.mask(rows.age == "65+", 0))
    assert refusal(None, nobody).code == "no_population"
    later = line_list().assign(onset=pd.Timestamp("2024-01-01"))
    assert "“2024”" in str(refusal(later))


def with_rows(rows):
    return pd.concat([census(), rows])


def national(name):
    return with_rows(
        census().groupby(["year", "age"], as_index=False).people.sum().assign(area=name)
    )


@pytest.mark.parametrize(
    ("people", "words"),
    [
        (with_rows(census().head(2)), "more than once for the same group, in 2 rows"),
        (with_rows(census().head(1).assign(people=7)), "more than once"),
        (national("Total"), "rows for “Total”"),
        (national("Ruritania"), "“Ruritania” is the total of other rows"),
        (with_rows(census().head(1).assign(age="All ages")), "counted twice"),
        (with_rows(census().head(1).assign(age="0-4")), "overlap"),
        (census().assign(people=np.nan), "blank or negative"),
    ],
)
def test_a_bad_population_is_refused(people, words):
    assert words in str(refusal(None, people))


def test_bands_that_do_not_nest_are_refused():
    cases = line_list().assign(age=["0-19", "20-69", "70+", "70+"])
    assert refusal(cases).code == "bands_do_not_nest"


def test_several_years_of_population_need_the_cases_year():
    assert refusal(line_list().drop(columns="onset")).code == "no_year"


def test_a_missing_stratum_withholds_the_standardised_rate():
    table = rates(people=census().query("not (area == '03' and age == '65+')"))
    assert table.standardised.isna().tolist() == [False, False, True]
    assert "missing_strata" in codes(table)


def test_a_blank_count_is_unknown_unless_it_is_said_to_be_zero():
    rows = counts().assign(deaths=lambda rows: rows.deaths.mask(rows.index == 0))
    assert ed.rate_table(rows, COUNTED).crude.isna().tolist() == [True, False, False]
    zero = ed.rate_table(rows, COUNTED.replace(blank_cases="zero"))
    assert zero.crude.tolist() == ed.rate_table(counts(), COUNTED).crude.tolist()


def test_doubtful_denominators_are_pointed_out():
    days = pd.date_range("2020-01-01", "2021-04-01")
    cases = pd.DataFrame({"area": 1, "onset": days, "age": 30, "sex": "F"})
    people = pd.concat([census().assign(sex="Female"), census().assign(sex="Male")])
    assert {"part_year", "without_cases"} <= codes(rates(cases, people, repeats="sum"))
    weeks = pd.DataFrame({"week": range(1, 53), "deaths": 2, "people": range(9000, 9052)})
    assert "summed_periods" in codes(ed.rate_table(weeks, COUNTED.replace(age=None, by=[])))


def test_a_label_that_may_be_a_total_is_one_only_if_it_adds_up():
    def with_kinds(*deaths):
        kinds = zip(("ALL", "AML", "CLL"), deaths, strict=True)
        return pd.concat([line_list().assign(kind=kind, n=count) for kind, count in kinds])

    assert rates(with_kinds(1, 2, 3), cases="n").cases.sum() == 24
    assert refusal(with_kinds(5, 2, 3), cases="n").code == "total_rows"


def test_rows_that_were_dropped_with_their_population_are_noticed():
    assert "uneven_strata" in codes(ed.rate_table(counts().query("deaths > 0"), COUNTED))
    assert not codes(ed.rate_table(counts(), COUNTED))


def dated_women(last="2021-12-31"):
    days = pd.date_range("2020-01-01", last)
    people = pd.concat(
        [census().assign(sex=1), census().assign(sex=0, people=lambda r: r.people + 7)]
    )
    return pd.DataFrame({"onset": days, "age": 30, "sex": 1}), people


@pytest.mark.parametrize("by", [[], ["sex"]])
def test_a_sex_with_no_case_is_asked_about_even_as_a_code(by):
    cases, people = dated_women()
    (asked,) = rates(cases, people, by=by).attrs["notices"]
    assert (asked.code, asked.level) == ("without_cases", "question")
    assert rates(cases, people, by=by, without_cases="leave_out").population.tolist() == [27_890]
    kept = rates(cases, people, by=by, without_cases="keep")
    assert kept.population.sum() == 2 * 27_890 + 18 * 7 and not codes(kept)


def test_a_year_that_has_only_begun_counts_in_part_or_in_full_as_the_user_says():
    cases, people = dated_women(last="2021-03-31")[0], census()
    assert "part_year" in codes(rates(cases, people, by=["onset"]))
    whole = rates(cases, people, by=["onset"], part_years="whole")
    assert whole.population.tolist() == [13_900, 13_990] and not codes(whole)
    covered = rates(cases, people, by=["onset"], part_years="covered")
    assert covered.population.tolist() == pytest.approx([13_900, 13_990 * 90 / 365])
    one = census().query("year == 2020").drop(columns="year")
    steady = rates(cases, one, by=["onset"], part_years="covered").crude
    assert steady.tolist() == pytest.approx([1e5 * 366 / 13_900, 1e5 * 365 / 13_900])


def test_a_year_with_no_population_takes_the_nearest_or_is_left_out():
    people = census().query("year <= 2020")
    assert refusal(None, people).code == "no_year_population"
    assert rates(None, people, by=["onset"], nearest_year=True).population.tolist() == [13_900] * 2
    assert rates(None, people, by=["onset"], nearest_year=False).cases.tolist() == [2]


def test_a_population_for_each_month_is_averaged_or_added_up_as_the_user_says():
    months = pd.date_range("2020-01-01", "2021-06-01", freq="MS")
    rows = pd.DataFrame({"month": months, "deaths": 2, "people": 1_000 + np.arange(18)})
    spec = COUNTED.replace(age=None, by=["month"])
    assert [n.level for n in ed.rate_table(rows, spec).attrs["notices"]] == ["question"]
    assert ed.rate_table(rows, spec.replace(periods="sum")).population.tolist() == [12_066, 6_087]
    averaged = ed.rate_table(rows, spec.replace(periods="mean", part_years="covered"))
    assert averaged.population.tolist() == pytest.approx([1_005.5, 1_014.5 / 2], rel=0.01)


@pytest.mark.parametrize("is_line_list", [False, True])
def test_rows_that_are_absent_for_lack_of_a_case_keep_their_people(is_line_list):
    cells = pd.MultiIndex.from_product([range(2000, 2020), list("abcd")])
    whole = cells.to_frame(index=False, name=["year", "area"])
    whole["people"] = 1_000 * (1 + whole.index % 4)
    whole["deaths"] = np.random.default_rng(1).poisson(1.5, len(whole))
    rows, spec = whole.query("deaths > 0"), COUNTED.replace(age=None)
    if is_line_list:
        rows, spec = (
            rows.loc[rows.index.repeat(rows.deaths)].drop(columns="deaths"),
            spec.replace(cases=None),
        )
    spec = spec.replace(year="year")
    assert "absent_rows" in codes(ed.rate_table(rows, spec))
    found = ed.rate_table(rows, spec.replace(absent_rows="zero"))
    totals = whole.groupby("area")[["deaths", "people"]].sum().to_numpy()
    np.testing.assert_array_equal(found[["cases", "population"]], totals)
    trend = ed.TrendSpec(time="year", outcome="deaths", population="people", repeats="sum")
    with pytest.raises(ed.InputError, match="fewer rows"):
        ed.fit_trend(whole.query("deaths > 0"), trend)
    filled = ed.fit_trend(whole.query("deaths > 0"), trend.replace(uneven="zero"))
    assert filled.used.population.tolist() == [10_000] * 20
