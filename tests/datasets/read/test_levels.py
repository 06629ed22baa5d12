"""Spellings of one level, and codes among the answers. Expected values hold by construction."""

import pytest

import epidash as ed
from tests.datasets.read.asking import FILES, answered, one_column, said, values


def test_a_stray_code_does_not_stop_spellings_from_merging():
    data = answered(FILES / "yes-y-999.csv", "A code for missing")
    assert data.column("ill").value_counts().to_dict() == {"No": 73, "Yes": 46}
    assert data.column("sex").value_counts().to_dict() == {"Female": 65, "Male": 55}
    assert (answered(FILES / "yes-y-999.csv", "A real value").column("ill") == "Yes").sum() == 46


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Yes 1 TRUE y No 0 false", "Yes Yes Yes Yes No No No"),
        ("1 0 1 0 1 Yes", "Yes No Yes No Yes Yes"),
        ("Y Yes N no Unknown Unknown Unknown Unknown", "Yes Yes No No" + " Unknown" * 4),
        ("Y Yes N no Maybe", "Yes Yes No No Maybe"),
        ("T TRUE F FALSE", "Yes Yes No No"),
        ("oui O non N", "Yes Yes No No"),
        ("Ja j Nein nein", "Yes Yes No No"),
        ("Sí si No", "Yes Yes No"),
        ("Oui Non oui", "Oui Non Oui"),
        ("M Male f Female Other", "Male Male Female Female Other"),
        ("M Male F", "Male Male F"),
        ("m männlich W weiblich", "männlich männlich weiblich weiblich"),
        ("pos Positive NEG Negative", "Positive Positive Negative Negative"),
    ],
)
def test_spellings_merge(written, expected):
    assert values(answered(one_column(*written.split())).column("x")) == expected.split()


@pytest.mark.parametrize(
    "levels",
    ["N NE S SE", "A B O Other", "NO SI DK NI FR DE", "Yes No Unknown Refused", "7 8 9 10+", "Y N"],
)
def test_these_are_different_levels(levels):
    assert values(answered(one_column(*levels.split())).column("x")) == levels.split()


def test_dont_know_is_an_answer():
    assert answered(one_column("Yes", "No", "Don't know")).column("x").nunique() == 3


@pytest.mark.parametrize("code", ["9", "-9", "3", "UNK", "DK", "(.)"])
def test_a_code_among_answers_is_asked_about(code):
    data = answered(one_column("Yes", "No", code, "Y"), "A code for missing")
    assert values(data.column("x")) == ["Yes", "No", None, "Yes"]


def test_one_is_not_yes_beside_a_two():
    data = answered(one_column("Yes", "No", "Yes", "1", "2"), "Real values")
    assert values(data.column("x")) == ["Yes", "No", "Yes", "1", "2"]


def test_redcap_codes():
    data = answered(FILES / "redcap-codes.csv", "Codes for missing", "Codes for missing")
    assert values(data.column("ill"))[:7] == [0, 1, 0, None, None, None, 1]
    assert values(data.column("smoke"))[:4] == ["No", None, None, "Yes"]


def test_epi_info_codes():
    data = answered(FILES / "epiinfo.csv", "Keep as data", "A code for missing", "Yes")
    assert values(data.column("Ill"))[:3] == ["No", None, "Yes"]
    assert values(data.column("Ate"))[:3] == [0, 1, 0]


def test_a_label_that_says_missing():
    data = answered(
        FILES / "labelled-missing.dta", *["A code for missing"] * 2, "Codes for missing"
    )
    assert data.column("smoke").value_counts().to_dict() == {"No": 63, "Yes": 48}
    assert (data.column("kids").max(), data.column("cigs").max()) == (4, 30)
    assert data.info["smoke"].value_labels == (("0", "No"), ("1", "Yes"), ("9", "Missing"))


def test_a_partly_labelled_count_stays_a_number():
    data = answered(FILES / "partial.sav", "Codes for missing", "Zero", "Codes for missing")
    assert values(data.column("days")) == [*range(8), 0, None, None, 0]
    assert values(data.column("kids")) == [0, 1, 2, None, None, None] * 2
    assert data.column("pain").sum() == 60
    assert "Read 88 as 0, in 2 rows" in said(data)


@pytest.mark.parametrize("given", [9, "9", "Missing"])
@pytest.mark.parametrize("kind", [None, "category", "number"])
def test_a_missing_code_is_given_as_code_or_label(given, kind):
    options = {"smoke": {"missing": [given], "kind": kind}}
    smoke = ed.read_table(FILES / "labelled-missing.dta", columns=options).column("smoke")
    expected = {0: 63, 1: 48} if kind == "number" else {"No": 63, "Yes": 48}
    assert smoke.value_counts().to_dict() == expected


def test_a_missing_level_takes_its_other_spellings():
    text = one_column("Yes", "No", "Unknown", "UNKNOWN", "unknown", "unknown").encode()
    data = ed.read_table(text, columns={"x": {"missing": ["Unknown"]}})
    assert values(data.column("x")) == ["Yes", "No", None, None, None, None]


def test_bands_below_zero_are_in_order():
    bands = ["<-3", "-3 to <0", "0 to <2.5", "2.5 to <10"]
    assert list(answered(one_column(*bands[::-1])).frame["x"].cat.categories) == bands


def test_a_heap_at_80_or_90_far_above_the_rest_is_asked_about():
    eaten = [0, 0.5, 1, 2, 3, 4, 20] * 10
    data = answered(one_column(*eaten, 80, *[90] * 9), *["A code for missing"] * 2)
    assert data.frame["x"].max() == 20
    assert answered(one_column(*eaten, 90)).frame["x"].max() == 90
    assert answered(one_column(*[0, 10, 20, 80] * 10)).frame["x"].max() == 80
