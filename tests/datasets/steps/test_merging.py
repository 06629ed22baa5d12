import numpy as np
import pandas as pd
import pytest

import epidash as ed
from tests.datasets.steps.running import cells, effect, run, table
from tests.support import codes

PEOPLE = table("id,age 1,30 2,40 ,50 4,60")
DEATHS = table("id,age,cause 4,61,Stroke 1,35,Cancer ,99,Other 7,80,Other")


def merged(main=PEOPLE, other=DEATHS, on=("id",), **options):
    return run(main, ed.Merge(table="deaths", on=on, **options), deaths=other)


def test_every_main_row_stays_and_a_missing_key_matches_nothing():
    data = merged(into="died")
    assert cells(data, "cause") == ["Cancer", None, None, "Stroke"]
    assert cells(data, "age (deaths)") == [35, None, None, 61]
    assert cells(data, "died") == ["Yes", "No", "No", "Yes"]
    assert "2 rows matched and 2 did not. Of 4 rows in “deaths”, 2 had no match" in effect(data)


def test_rows_go_or_come_only_by_choice():
    assert list(merged(keep="matched").frame.index) == [0, 3]
    assert list(merged(keep="unmatched").frame.index) == [1, 2]
    assert cells(merged(keep="both"), "id") == [1, 2, None, 4, None, 7]


def test_repeated_keys_are_refused_until_settled():
    twice = table("id,cause 1,A 1,B 4,C 9,D 9,E")
    with pytest.raises(ed.InputError, match="2 rows of “deaths” share a key, such as “1”"):
        merged(other=twice)
    assert cells(merged(other=twice, repeats="first"), "cause") == ["A", None, None, "C"]
    assert cells(merged(other=twice, repeats="last"), "cause") == ["B", None, None, "C"]
    assert cells(merged(other=twice, repeats="all"), "cause") == ["A", "B", None, None, "C"]


def test_keys_that_nearly_match_are_pointed_out():
    main, other = table("id ab_1 007 x"), table("id,n AB1,1 7,2 x,3")
    strict = merged(main, other)
    assert cells(strict, "n") == [None, None, 3]
    assert "2 rows would match “deaths” but for case" in strict.notices[0].message
    assert cells(merged(main, other, loose=True), "n") == [1, 2, 3]
    typed = merged(table("id 7 8"), table("id,n 7,1 x,2"))
    assert cells(typed, "n") == [1, None] and "is a number here and a category" in effect(typed)
    with pytest.raises(ed.InputError, match=r"No row matches .* “7” and “a”"):
        merged(table("id 7 8"), table("id,n a,1 b,2"))


def test_a_merge_past_the_row_limit_is_refused_before_it_is_built():
    same = pd.DataFrame({"id": np.ones(100_000), "x": 1.0})
    with pytest.raises(ed.InputError, match="would make 10,000,000,000 rows"):
        merged(same, same, repeats="all")


def test_private_rows_make_an_example_private():
    extra = pd.DataFrame({"age": [40], "note": ["x"]})
    assert not merged(ed.load_example("heart-disease"), extra, on=["age"]).public


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("keep", "how"), [("main", "left"), ("matched", "inner"), ("both", "outer")]
)
def test_it_equals_a_plain_join(seed, keep, how):
    random = np.random.default_rng(seed)
    main, other = (
        pd.DataFrame(
            {"a": random.integers(0, 6, 30), "b": random.choice(list("xyz"), 30), name: range(30)}
        )
        for name in ("u", "v")
    )
    found = merged(main, other.astype({"b": "category"}), ["a", "b"], keep=keep, repeats="all")
    expected = main.merge(other, how, ["a", "b"])
    rows = [
        sorted(zip(f.a, f.b, f.u.fillna(-1), f.v.fillna(-1), strict=True))
        for f in (found.frame, expected)
    ]
    assert rows[0] == rows[1]


def test_the_first_match_goes_by_a_date_or_warns_that_the_rows_do_not():
    days = pd.to_datetime(["2020-06-01", None, "2020-01-01", "2020-03-01", None])
    stays = pd.DataFrame({"id": [1, 1, 1, 1, 4], "admitted": days, "ward": list("ABCDE")})
    other = ed.Dataset(stays)
    for repeats, ward in (("first", "C"), ("last", "A")):
        data = merged(other=other, repeats=repeats, order="admitted")
        assert cells(data, "ward") == [ward, None, None, "E"]
        assert "unordered_repeats" not in codes(data)
    assert "unordered_repeats" in codes(merged(other=other, repeats="first"))
    in_order = ed.Dataset(stays.sort_values("admitted"))
    assert "unordered_repeats" not in codes(merged(other=in_order, repeats="first"))
