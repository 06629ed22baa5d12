"""An attacker reads tables of several groups, levels or strata, and adds them up in every way."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.confounding.findings.strata import Strata
from epidash.analyses.explore.findings.occurrence import RiskByLevel
from epidash.analyses.explore.findings.table_one import TableOne
from epidash.present import policy
from epidash.present.narrowing import may_show_parts
from epidash.present.policy import Policy, Style
from epidash.present.publication import publish
from epidash.present.workbench import Workbench
from tests.report.studies import SPEC
from tests.report.test_attack import FOCUS, Tables


def published(topic, frame, is_pinned=True):
    with policy.writing(Style(policy=Policy(totals_known=is_pinned))):
        return publish(topic, Workbench(ed.Dataset(frame))).finding


def meanings(text):
    text = text.split(" (")[0]
    return range(1, 8) if text == "1 to 7" else range(max(int(text) - 2, 8), int(text) + 3)


def groups_printed_as(events, size):
    for people in meanings(size):
        for ill in range(1, people):
            if events.startswith("all but"):
                fits = ill > 7 >= people - ill
            else:
                fits = events == "withheld" or ill in meanings(events)
                fits &= ill <= 7 or people - ill > 7
            if fits:
                yield ill, people - ill


def would_read(words, group, base):
    tables = Tables(group[0] + base[0], group[1] + base[1])
    tables.words(words)
    return tables.fits[(tables.a == group[0]) & (tables.b == group[1])].all()


def values_left(seed):
    """For each small cell of three groups, given the exact totals. None where they are withheld."""
    cells = np.random.default_rng(seed).integers(1, 22, (3, 2))
    people = [(group, 1 - well) for (group, well), n in np.ndenumerate(cells) for _ in range(n)]
    frame = pd.DataFrame(people, columns=["dish", "ill"]).replace({"dish": dict(enumerate("ABC"))})
    rows = published(RiskByLevel(focus=FOCUS, exposure="dish"), frame).tables[0].rows()
    if rows[0][2] == "withheld":
        return None
    base, second, third = (set(groups_printed_as(*row[1:3])) for row in rows)
    tables = [
        (a, b, c)
        for a, b in product(base, second)
        if (c := tuple(cells.sum(axis=0) - a - b)) in third
        and would_read(rows[1][-1], b, a)
        and would_read(rows[2][-1], c, a)
    ]
    return [len(set(values)) for values in np.array(tables)[:, cells <= 7].T]


@pytest.mark.parametrize(
    "seeds", [range(12), pytest.param(range(12, 250), marks=pytest.mark.validation)]
)
def test_three_values_of_each_hidden_count_remain_among_three_groups(seeds):
    shown = {seed: left for seed in seeds if (left := values_left(seed))}
    assert len(shown) > len(seeds) / 4
    assert {seed: left for seed, left in shown.items() if min(left) < 3} == {}


def test_levels_are_shown_just_when_their_rounded_sum_leaves_three_values():
    with policy.writing(Style(policy=Policy())):
        for small, one, other in product(range(1, 8), range(8, 18), range(8, 18)):
            total = 5 * round((small + one + other) / 5)
            printed = ("1 to 7", str(5 * round(one / 5)), str(5 * round(other / 5)))
            fitting = (p for p in product(*map(meanings, printed)) if abs(sum(p) - total) <= 2)
            assert may_show_parts([small, one, other]) == (len({p[0] for p in fitting}) >= 3)


def test_table_one_keeps_back_15_and_15_of_25_which_leave_one_person():
    frame = pd.DataFrame({"ward": np.repeat(["A", "B", "C"], [13, 13, 1])})
    rows = published(TableOne(columns=["ward"]), frame, is_pinned=False).tables[0].rows()
    assert [row[1] for row in rows] == ["25", "", "withheld", "withheld", "withheld"]


def test_table_ones_means_say_no_more_of_the_sizes_than_their_rounded_counts():
    def means(young, old):
        ages = np.r_[np.resize([20, 21, 22, 23], young), np.resize([80, 81, 82, 83], old)]
        frame = pd.DataFrame({"age": ages, "old": ages > 50})
        row = published(TableOne(columns=["age"], by="old"), frame).tables[0].rows()[1]
        return [cell.split(" (")[0] for cell in row[1:4]]

    assert means(28, 32) == means(32, 28) == ["51.5", "21.5", "81.5"]
    # To two decimals, 0.94 is 17/18 and no number of twentieths.
    frame = pd.DataFrame({"doses": np.repeat([0, 1, 2], [7, 5, 6])})
    assert published(TableOne(columns=["doses"]), frame).tables[0].rows()[1][1] == "0.9 (0.9)"


@pytest.mark.parametrize(("fewest", "columns"), [(2, 2), (12, 6)])
def test_strata_lose_their_counts_where_one_is_small(fewest, columns):
    cells = np.repeat(list(product([0, 1], repeat=3)), [40, fewest, 30, 20, 30, 25, 20, 40], axis=0)
    frame = pd.DataFrame(cells, columns=["old", "exposed", "ill"])
    finding = published(Strata(spec=SPEC.adjusted_for(["old"])), frame)
    assert len(finding.tables[1].columns) == columns and "Pooled over" in finding.sentence
