"""Text files as they really arrive. Expected values hold by construction."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.datasets.read import limits
from epidash.datasets.read.options import ReadOptions
from epidash.datasets.read.questions import answers, open_questions
from epidash.datasets.read.table import interpret, read_cells
from epidash.project.examples import example_file, examples
from tests.support import INPUTS, codes

CLEAN = """id,site,seen,income,bmi,ill
1,Zürich,2021-04-03,1250.5,24.5,Yes
2,São Paulo,2021-04-13,980,,No
3,Zürich,2021-05-06,20400,31.25,Yes
4,Leeds,2021-12-01,1300,22,No
5,Leeds,2021-02-28,1475.25,-1.5,Yes
"""
HEADER, *LINES = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def read(text, **options):
    return ed.read_table(text.encode() if isinstance(text, str) else text, **options)


def with_dates(spelling):
    frame = pd.read_csv(io.StringIO(CLEAN), parse_dates=["seen"])
    return frame.to_csv(index=False, date_format=spelling)


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.csv", content)
    return buffer.getvalue()


def column(*values, name="x", separator=",", **options):
    lines = [f"{name}{separator}other", *(f'"{v}"{separator}a' for v in values)]
    return read("\n".join(lines), columns={name: options})


SAME_AS_CLEAN = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": pd.read_csv(io.StringIO(CLEAN)).to_csv(sep=" ", index=False, na_rep="NA"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1250", "1.250").replace("20400", "20.400"),
    "thousands spaces": EUROPEAN.replace("1250", "1\u00a0250"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"').replace("20400", '"20,400"'),
    "declared separator": "sep=;\n" + EUROPEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "separate accents": CLEAN.replace("ü", "u\u0308", 1),
    "title": "Outbreak, April\nExported:,2021-06-01\n\n" + CLEAN,
    "group names": "Who,,When,Measures,,\n" + CLEAN,
    "units": "\n".join([HEADER, ",,,EUR,kg/m2,", *LINES]),
    "footnote": CLEAN + "\nSource: the clinic\n",
    "empty rows": CLEAN.replace("\n3", "\n\n,,,,,\n  \n3") + ",,,,,\n",
    "empty column": "\n".join(f",{line}" for line in CLEAN.splitlines()),
    "trailing separator": "\n".join([HEADER, *(f"{line}," for line in LINES)]),
    "one trailing separator": CLEAN.replace("22,No", "22,No,"),
    "stray spaces": CLEAN.replace(",", " , ").replace("Leeds ", '"Leeds"'),
    "case": CLEAN.replace("24.5,Yes", "24.5,YES").replace("22,No", "22,no"),
    "initials": CLEAN.replace("24.5,Yes", "24.5,y"),
    "minus sign": CLEAN.replace(",-1.5", ",−1.5"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(rows=CLEAN),
    **{word: CLEAN.replace(",,", f",{word},") for word in ("NA", "n/a", ".", "#N/A", "NULL")},
    **{
        spelling: with_dates(spelling)
        for spelling in (
            *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %B %Y", "%b %d, %Y"),
            *("%d%b%Y", "%d-%b-%y", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p"),
        )
    },
}


def test_a_clean_file_is_typed():
    frame = read(CLEAN).frame
    assert list(frame.income) == [1250.5, 980, 20400, 1300, 1475.25]
    assert (frame.seen[0], frame.bmi.isna().sum()) == (pd.Timestamp(2021, 4, 3), 1)
    assert list(frame.ill.cat.categories) == ["No", "Yes"]


@pytest.mark.parametrize("way", SAME_AS_CLEAN)
def test_other_ways_to_save_it_give_the_same_table(way):
    data = read(SAME_AS_CLEAN[way])
    assert not open_questions(data)
    pd.testing.assert_frame_equal(data.frame, read(CLEAN).frame)


@pytest.mark.parametrize("name", examples())
def test_the_examples_raise_no_question(name):
    data, bundled = ed.read_table(example_file(name)), ed.load_example(name)
    assert {notice.level for notice in data.notices} == {"info"}
    assert not data.public
    numeric = bundled.frame.select_dtypes("number").columns
    np.testing.assert_allclose(data.frame[numeric], bundled.frame[numeric], rtol=1e-12)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_messy_file(encoding):
    content = (INPUTS / "12_messy_import.csv").read_text("utf-8").encode(encoding)
    data = read(content)
    frame = data.frame
    assert (frame.shape, frame.id.nunique(), frame.icd9.nunique()) == ((6, 11), 6, 6)
    assert (frame.region[0], frame.alcohol[0]) == ("NA", "None")
    assert list(frame.alcohol.isna()) == [False] * 4 + [True, False]
    assert (frame.bmi[0], frame["visit date"][0]) == (24.5, pd.Timestamp(2021, 4, 3))
    assert [notice.column for notice in open_questions(data)] == ["age", "crp µg"]
    for name in ("age-sex", 'mother\'s "risk"'):
        model = ed.fit(data, ed.ModelSpec(family="linear", outcome="bmi", exposure=name))
        assert model.coefficients.estimate[1] == pytest.approx(
            np.polyfit(frame[name], frame.bmi, 1)[0]
        )
    with pytest.raises(ed.InputError, match="“age” is 999"):
        ed.fit(data, ed.ModelSpec(family="linear", outcome="bmi", exposure="age"))
    settled = read(content, columns={"age": {"missing": [999]}, "crp µg": {"limits": "half"}})
    assert settled.column("age").mean() == pytest.approx(223 / 5)
    np.testing.assert_array_equal(settled.column("crp µg"), [1.2, 0.25, 3.4, np.nan, 2, 0.9])


@pytest.mark.parametrize(
    "values",
    [
        ("None", "Mild", "Severe"),
        ("NA", "EU", "AS"),
        ("Na", "K", "Cl"),
        ("+", "-", "++"),
        ("007", "07", "7"),
        ("12345678901234567", "12345678901234568", "12345678901234569"),
        ("250.1", "250.10", "401.9"),
        ("AA", "Aa", "aa"),
        ("AaBb", "AABB", "aabb"),
        ("0", "1", "2", "3+"),
        ("2010-11", "2011-12", "2009-10"),
        ("10 mg", "20 mg", "40 mg"),
    ],
)
def test_these_stay_as_they_are(values):
    assert tuple(column(*values).column("x")) == values


@pytest.mark.parametrize(
    "values",
    [
        (1.251, 2.375, 3.125),
        (97, 98, 99, 60, 85),
        (998, 999, 1000, 700),
        (-1, 0, 1, 1),
        (-9, -4, 3, 12),
        (0, 1, 1, 2, 4, 9),
    ],
)
def test_ordinary_numbers_raise_no_question(values):
    assert tuple(column(*values).column("x")) == values


def day(*parts):
    return pd.Timestamp(*parts)


@pytest.mark.parametrize(
    ("values", "answer", "expected"),
    [
        (("03/04/2021", "05/06/2021"), "The day", [day(2021, 4, 3), day(2021, 6, 5)]),
        (("03/04/2021", "05/06/2021"), "The month", [day(2021, 3, 4), day(2021, 5, 6)]),
        (("21-04-03", "21-05-06"), "The year", [day(2021, 4, 3), day(2021, 5, 6)]),
        (("13/04/55", "14/04/20"), "1900s", [day(1955, 4, 13), day(1920, 4, 14)]),
        (("2021-04-03", "2021-02-30"), "Treat as missing", [day(2021, 4, 3), None]),
        (("1.250", "950"), "1,250 has decimals, 1.250 has thousands", [1250, 950]),
        (("1.250", "2.500"), "1.250 has decimals, 1,250 has thousands", [1.25, 2.5]),
        (("34", "999", "51"), "A code for missing", [34, None, 51]),
        (("34", "-9", "51"), "A real value", [34, -9, 51]),
        (("1", "2", "9"), "A code for missing", [1, 2, None]),
        (("1.5", "<0.5", ">90", "2"), "Half of a lower limit", [1.5, 0.25, 90, 2]),
        (("1.5", "Inf", "2"), "Treat as missing", [1.5, None, 2]),
        (("1", "refused", "2"), "Keep the column as categories", ["1", "refused", "2"]),
        (("24.5", "24.50", "3.1"), "Numbers", [24.5, 24.5, 3.1]),
        (("0,5", "1.250", "2,5"), "1.250 has decimals, 1,250 has thousands", [0.5, 1.25, 2.5]),
        (("Dec-20", "Jan-21"), "Months", [day(2020, 12, 1), day(2021, 1, 1)]),
        (("2021-04-03", "01/01/1900"), "A code for missing", [day(2021, 4, 3), None]),
        (("2021-04-03", "1900-01-01"), "A real value", [day(2021, 4, 3), day(1900, 1, 1)]),
        (("A", "a", "B"), "Different", ["A", "a", "B"]),
    ],
)
def test_what_is_ambiguous_is_asked_and_blocks_only_its_column(values, answer, expected):
    text = "x;other\n" + "".join(f"{value};a\n" for value in values)
    cells = read_cells(text.encode(), "rows.csv", ReadOptions())
    data = interpret(cells, ReadOptions())
    (question,) = open_questions(data)
    with pytest.raises(ed.InputError, match="“x”"):
        data.column("x")
    assert (tuple(data.frame.x), len(data.column("other"))) == (values, len(values))
    settled = interpret(cells, answers(question, ReadOptions())[answer]).column("x")
    assert [None if pd.isna(value) else value for value in settled] == expected


def test_spreadsheet_serial_dates():
    assert codes(column(44289, 44290, name="onset")) >= {"serial_dates"}
    assert column(44289.5, name="onset", kind="date").column("onset")[0] == day(2021, 4, 3, 12)


def test_times_in_different_zones_become_utc():
    moments = column("2021-03-27T12:00+01:00", "2021-03-28T12:00+02:00").column("x")
    assert list(moments) == [day(2021, 3, 27, 11), day(2021, 3, 28, 10)]


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        ("Total,,,25405.75,,", "totals"),
        (",,,25405.75,,", "totals"),
        (HEADER, "repeated_headers"),
    ],
)
def test_a_row_that_is_not_data_is_asked_about(extra, code):
    data = read(CLEAN + extra)
    (question,) = open_questions(data)
    assert question.code == code
    with pytest.raises(ed.InputError):
        data.column("income")
    pd.testing.assert_frame_equal(read(CLEAN + extra, **{code: "drop"}).frame, read(CLEAN).frame)
    assert len(read(CLEAN + extra, **{code: "keep"}).frame) == 6


def test_a_row_that_describes_the_columns_is_asked_about():
    text = "\n".join(
        [HEADER, "Number,Clinic,Date seen,Monthly income,Body mass index,Ill?", *LINES]
    )
    (question,) = open_questions(read(text))
    left_out = answers(question, ReadOptions())["Leave out"]
    pd.testing.assert_frame_equal(read(text, **dict(left_out)).frame, read(CLEAN).frame)


@pytest.mark.parametrize("value", ["≥65", "°C", "É", "£5", "✅", "男"])
@pytest.mark.parametrize("encoding", ["utf_8", "utf_16", "cp1252"])
def test_symbols_do_not_sway_the_encoding(value, encoding):
    content = (f"{value}|n\n" + f"{value}|1\n" * 40).encode(encoding, "replace")
    assert list(read(content).frame) == [content.decode(encoding).split("|")[0], "n"]


def test_another_encoding_is_shown_or_refused_until_it_is_chosen():
    russian, japanese = (
        "town,n\nМосква,1\n".encode("cp1251"),
        "town,n\n東京、港,1\n".encode("cp932"),
    )
    assert any("“Ìîñêâà”. If that looks wrong" in n.message for n in read(russian).notices)
    assert "encoding" not in codes(read(russian, encoding="cp1251"))
    with pytest.raises(ed.InputError, match="choose its encoding"):
        read(japanese)
    assert read(japanese, encoding="cp932").frame.town[0] == "東京、港"


def test_a_table_that_came_as_one_column_is_reported():
    assert "one_column" in codes(read('"a,b"\n"1,x"\n"2,y"\n'))
    assert "one_column" not in codes(read("blood group\nType A\nType B\n"))


def test_subtotals_are_told_from_a_category_called_total():
    subtotals = "sex,age,cases\nF,young,2\nF,old,5\nF,Total,7\nM,young,3\nM,old,6\nM,Total,9\n"
    assert read(subtotals, totals="drop").column("cases").sum() == 16
    assert not open_questions(read("operation,age\nTotal,61\nPartial,55\nPartial,70\nTotal,48\n"))


def test_repeated_names_are_asked_about():
    text = "bp,bp,sex\n120,80,F\n130,85,M\n"
    assert {n.column for n in read(text).notices if n.level == "question"} == {"bp", "bp (2)"}
    assert list(read(text, repeated_names="keep").column("bp (2)")) == [80, 85]


@pytest.mark.parametrize("codes", [("AT", "EU", "Other"), ("NY", "TX"), ("ZA", "BW")])
def test_na_among_codes_is_a_question_unless_missing_is_written_otherwise(codes):
    with pytest.raises(ed.InputError, match="“NA” in 1 row"):
        column("NA", *codes).column("x")
    assert column("NA", *codes, missing=["NA"]).column("x").isna().sum() == 1
    assert column("NA", *codes, real=["NA"]).column("x")[0] == "NA"
    assert column("NA", *codes, "NULL").column("x")[0] == "NA"


def test_each_choice_can_be_overruled():
    assert column("NA", "EU", missing=["NA"]).column("x").isna().sum() == 1
    assert list(column("NA", "Yes", real=["NA"]).column("x")) == ["NA", "Yes"]
    assert column("yes", "Yes", merge_spellings=False).column("x").nunique() == 2
    assert list(column("007", "8", kind="number").column("x")) == [7, 8]
    assert list(column("2.50", "3", kind="category").column("x")) == ["2.50", "3"]
    weights = column("70 kg", "81.5 kg", kind="number")
    assert (list(weights.column("x")), weights.unit("x")) == ([70, 81.5], "kg")
    assert read("town,n\nŁódź,1\n".encode("cp1250"), encoding="cp1250").frame.town[0] == "Łódź"
    assert list(read("a,b\nc,d\n1,2\n", header_row=2).frame) == ["c", "d"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("systolic\n120\n130\n", {"systolic": [120, 130]}),
        (
            "ward,n\nWard 1,a\nWard 2,NA\nWard 3,\n",
            {"ward": ["Ward 1", "Ward 2", "Ward 3"], "n": ["a", np.nan, np.nan]},
        ),
        ("bmi\n24,5\n31,2\n", {"bmi": [24.5, 31.2]}),
        ("blood group\nType A\nType B\n", {"blood group": ["Type A", "Type B"]}),
        ("1,F\n2,M\n3,F\n", {"Column 1": [1, 2, 3], "Column 2": ["F", "M", "F"]}),
        ("area,2019,2020\nA,1,2\nB,3,4\n", {"area": ["A", "B"], "2019": [1, 3], "2020": [2, 4]}),
        ('"","x"\n"1",5\n"2",6\n', {"Column 1": [1, 2], "x": [5, 6]}),
        ('"x" "y"\n"1" 5 6\n"2" 7 8\n', {"Column 1": [1, 2], "x": [5, 7], "y": [6, 8]}),
        ('"x"\t"y"\n"1"\t5\t6\n"2"\t7\t8\n', {"Column 1": [1, 2], "x": [5, 7], "y": [6, 8]}),
        ('a,b\n1,"two\nlines"\n2,c\n', {"a": [1, 2], "b": ["two lines", "c"]}),
    ],
)
def test_unusual_shapes(text, expected):
    assert read(text).frame.to_dict("list") == expected


def test_short_rows_keep_their_places_and_are_reported():
    data = read("a,b,c\n1,2,3\n\n4,5\n6,7,8\n9,10\n11,12,13\n")
    assert (list(data.frame.a), list(data.frame.c.isna())) == ([1, 4, 6, 9, 11], [0, 1, 0, 1, 0])
    assert any("line 4 and 6" in notice.message for notice in data.notices)


def test_long_columns_hide_nothing_in_their_later_rows():
    amounts = [f"{number * 1.01:.2f}" for number in range(1, 6000)]
    np.testing.assert_array_equal(column(*amounts).column("x"), np.array(amounts, float))
    assert column(*amounts, "NA").column("x").isna().sum() == 1
    for odd in ("<0.5", "inf", "99999"):
        assert open_questions(column(*amounts, odd))
    assert column(*range(1, 6000), "007").column("x").nunique() == 6000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        ("a,b\n\ufeff", "no rows"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has more cells"),
        (b'a,b,c\n1,"x,2\n3,y,4\n5,z,6\n', "quotation mark on line 2"),
        (b'a,b,c\n1,"x,2\n3,y",4\n5,z,6\n', "quotation mark on line 2"),
        (bytes(range(256)) * 4, "not a table"),
        (b"<html><table></table></html>", "not a table"),
        (b"PK\x03\x04 broken", "damaged"),
        (zipped(one=CLEAN, two=CLEAN), "one table"),
        (",".join(f"c{n}" for n in range(2001)) + "\n" + "1," * 2000 + "1", "2,001 columns"),
        (b"a\n" + b"1\n" * 5_000_001, "5,000,001 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "file",
)
def test_refusals_name_the_cause(content, cause):
    with pytest.raises(ed.InputError, match=cause):
        read(content)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda content: zipped(rows=content)])
def test_the_size_limit_holds_after_unzipping(pack, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 2**20)
    with pytest.raises(ed.InputError, match="over 1 MB"):
        read(pack(b"a,b\n" * 2**19))
