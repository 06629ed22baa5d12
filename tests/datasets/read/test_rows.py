"""Titles, units, totals and notes around a table. Expected values hold by construction."""

import pytest

import epidash as ed
from epidash.datasets.read.questions import open_questions
from tests.datasets.read.asking import FILES, answered, said, table, values

PEOPLE = table(name=["Ann Lee", "Bo Chan", "Cy Diaz"], age=[34, 51, 8], ill=["Yes", "No", "No"])
COUNTS = [(2020, "F", 20), (2020, "M", 30), (2021, "F", 25), (2021, "M", 45), (2022, "F", 10)]


def test_wonder_subtotals():
    data = answered(FILES / "subtotals.txt", "Leave out")
    assert (len(data.frame), data.column("Deaths").sum()) == (24, 1335)
    assert "Left out 13 rows of totals: “Notes” says “Total”" in said(data)


def test_totals_under_a_line_list():
    assert len(answered(FILES / "total-cases.xlsx", "Leave out").frame) == 25
    data = answered(FILES / "total-yes.xlsx", "Leave out", "A code for missing")
    assert (len(data.frame), (data.column("Ill") == "Yes").sum()) == (120, 46)


def test_a_doubtful_row_blocks_columns_in_which_it_is_blank():
    with pytest.raises(ed.InputError, match="Total cases"):
        ed.read_table(FILES / "total-cases.xlsx").column("Age")


@pytest.mark.parametrize(
    "line",
    ["Total: 3", "N = 3", "n=3,,", "Total cases,,1", "TOTAL (all),93,", "Gesamt,93,", "Mean,31,"],
)
def test_a_summary_never_becomes_a_person(line):
    data = ed.read_table(f"{PEOPLE}{line}\n".encode())
    assert open_questions(data) or len(data.frame) == 3
    assert len(ed.read_table(f"{PEOPLE}{line}\n".encode(), totals="drop").frame) == 3


@pytest.mark.parametrize(
    ("label", "withheld"), [("Total", 0), ("Total", 9), ("All", 0), ("{} Total", 0), ("Both", 0)]
)
def test_subtotals_in_a_later_column(label, withheld):
    lines = ["country,region,cause,year,sex,deaths"]
    for year in (2020, 2021):
        own = [row for row in COUNTS if row[0] == year]
        lines += [f"UK,North,Flu,{y},{sex},{deaths}" for y, sex, deaths in own]
        total = sum(row[2] for row in own) + withheld
        lines.append(f"UK,North,Flu,{year},{label.format(year)},{total}")
    assert answered("\n".join(lines), "Leave out").column("deaths").sum() == 120


@pytest.mark.parametrize("whole", ["England", ""])
def test_subtotals_under_any_name(whole):
    areas, years = ["North", whole, "South"] * 2, [2020] * 3 + [2021] * 3
    text = table(year=years, area=areas, deaths=[20, 50, 30, 25, 70, 45])
    assert answered(text, "Leave out").column("deaths").sum() == 120


def test_a_margin_in_a_table_of_rates():
    text = table(sex=["F", "Total", "M"] * 2, rate=[2, 2.5, 3, 2.5, 3.5, 4.5])
    assert values(answered(text, "Leave out").column("rate")) == [2, 3, 2.5, 4.5]


@pytest.mark.parametrize("lines", ["Total,3,\nCases,1,", ",,Data as of last week"])
def test_other_lines_under_the_table(lines):
    assert len(answered(PEOPLE + lines, "Leave out").frame) == 3


def test_a_first_row_that_is_the_sum_of_the_others():
    text = table(area=["England", "North", "South", "East"], cases=[600, 100, 200, 300])
    assert answered(text, "Leave out").column("cases").sum() == 600


@pytest.mark.parametrize("level", ["ALL", "Average", "Total hip", "Both"])
def test_a_category_is_not_a_total(level):
    groups = [level, "Other", "Other", level, "Other", "Other", level, level]
    text = table(group=groups, died=[1, 1, 0, 1, 1, 0, 0, 0], age=[50, 61, 72, 43, 54, 65, 36, 47])
    assert len(answered(text).frame) == 8


def test_notes_go_however_many_there_are():
    data = answered(FILES / "long-footer.txt")
    assert len(data.frame) == 12
    assert "Left out 36 rows of notes under the table, starting “---”" in said(data)
    assert len(answered(PEOPLE + "---\n" + "A line of notes\n" * 3000).frame) == 3


@pytest.mark.parametrize(
    "notes",
    ["Source: the clinic, Leeds", "Source:,the clinic,", "* one, two, three, or four\nMore"],
)
def test_notes_that_hold_the_separator(notes):
    assert values(answered(f"{PEOPLE}\n{notes}\n").column("age")) == [34, 51, 8]


def test_rows_that_look_like_notes_in_a_column_written_that_way():
    text = "cause,deaths,rate\nCancer: lung,5,2\nCancer: skin,3,1\nCancer: other,2,\n"
    assert answered(text).column("deaths").sum() == 10


def test_a_last_row_with_only_a_name_is_asked_about():
    text = PEOPLE + "Maria Fernanda de los Santos,,\n"
    assert len(answered(text, "Keep as data").frame) == 4
    assert len(answered(text, "Leave out").frame) == 3


def test_a_first_row_of_words_is_asked_about():
    file = FILES / "first-row-words.csv"
    assert values(answered(file, "Leave out").column("crp")) == [4, 5, 7]
    kept = answered(file, "Keep as data", "Treat as missing", "Treat as missing")
    assert values(kept.column("crp")) == [None, 4, 5, 7]


def test_keeping_the_first_row_does_not_keep_the_notes():
    text = "crp,n\nneg,\n4,1\n5,2\n7,3\nSource: the lab\n"
    assert len(answered(text, "Keep as data", "Treat as missing").frame) == 4


def test_titles_in_pairs():
    data = answered(FILES / "title-pairs.xlsx")
    assert (list(data.frame), len(data.frame)) == (["Name", "Age", "Ill", "Onset", "Stools"], 25)
    assert "The header is row 4" in said(data)


@pytest.mark.parametrize(
    "title",
    [
        "Outbreak:,Hall,District:,East,Officer:,JO,Week:,12\n",
        "Year:,2024,\nWeek:,12,\n",
        "Outbreak,Hall,\nOfficer,JO,\n",
    ],
)
def test_titles_as_wide_as_the_table(title):
    assert values(answered(title + PEOPLE).column("age")) == [34, 51, 8]


@pytest.mark.parametrize("title", ["Outbreak,Hall,East\n\n", "\nEvent: Hall,Area: East,By: JO\n"])
def test_a_title_that_could_be_the_header_is_asked_about(title):
    assert values(answered(title + PEOPLE, "Row 3").column("age")) == [34, 51, 8]


def test_a_gap_under_the_header_does_not_cost_the_first_row():
    text = "id,crp\n\nP1,high\nP2,4\nP3,5\nP4,6\n"
    data = answered(text, "Row 1", "Keep as data", "Treat as missing")
    assert values(data.column("crp")) == [None, 4, 5, 6]


def test_a_second_table_does_not_turn_the_first_into_a_title():
    data = ed.read_table(f"{PEOPLE}\nward,beds,open\nA,4,Yes\nB,5,No\n".encode())
    assert list(data.frame) == ["name", "age", "ill"]
    assert [question.column for question in open_questions(data)] == ["age"]


@pytest.mark.parametrize("size", [140_000, 9_000_000])
def test_a_huge_cell_is_refused_by_its_line(size):
    line = 3 if size < 1e6 else 203
    with pytest.raises(ed.InputError, match=f"Line {line} has a cell of over"):
        ed.read_table(("a,b\n" + "1,x\n" * (line - 2) + f"2,{'y' * size}\n3,z\n").encode())


def test_records_that_epi_info_deleted_are_asked_about():
    file = table(RECSTATUS=[1, 0, 1, 0], age=[30, 41, 52, 63])
    assert values(answered(file, "Leave out").frame["age"]) == [30, 52]
    assert len(answered(table(RECSTATUS=[1, 1], age=[30, 41])).frame) == 2


def test_one_total_deep_in_a_long_table_is_found():
    cases = [number % 7 + 1 for number in range(20_000)]
    areas = [f"Area {number % 50}" for number in range(20_000)]
    areas.insert(9_300, "Total")
    cases.insert(9_300, sum(cases))
    data = answered(table(area=areas, cases=cases), "Leave out")
    assert (len(data.frame), data.frame["cases"].max()) == (20_000, 7)
