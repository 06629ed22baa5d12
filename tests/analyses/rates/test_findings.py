import json

import pandas as pd
import pytest

import epidash as ed
from epidash.analyses.rates.findings.selection import further_topics, main_topic
from epidash.analyses.rates.standards import typed_standard
from epidash.present import policy
from epidash.present.publication import publish
from epidash.present.workbench import Workbench
from epidash.report.formats.pictures import svg_of
from tests.analyses.rates.inputs import MEASLES, RAW, TESTIS, raw
from tests.analyses.rates.test_boundaries import geojson, square

ANYONE = policy.Style(policy=policy.Policy())
SPEC = ed.RateSpec(cases="deaths", population="people", place="area")
MAP = ed.read_boundaries(geojson(*([square(x, 0)] for x in range(7))))


def towns(*deaths):
    sizes = [10_003, 11_000, 9_000, 10_500, 9_500, 12_000][: len(deaths)]
    return Workbench(
        ed.Dataset(
            pd.DataFrame({"deaths": deaths, "people": sizes}).rename_axis("area").reset_index()
        )
    )


def published(topic, bench):
    with policy.writing(ANYONE):
        return publish(topic, bench).finding


def on_the_map(finding):
    shapes = json.loads(json.loads(finding.charts[0].spec)["layer"][0]["data"]["values"])
    return [(shape["shade"], shape["cases"], shape["text"]) for shape in shapes]


def test_the_sentence_names_who_stands_out_and_not_the_highest():
    rows = pd.DataFrame(
        {"area": list("ABCDE"), "deaths": [2, 160, 1000, 1010, 990]}
        | {"people": [500, 100_000, 1_000_000, 1_000_100, 999_000]}
    )
    sentence = main_topic(SPEC, None).answer(Workbench(ed.Dataset(rows))).sentence
    assert (
        sentence
        == "There were more deaths than chance explains in B (1.57 times the expected number)."
    )


def test_widening_is_said_and_places_take_the_maps_names():
    bench = Workbench(raw("measles"), {"districts": raw("districts")})
    finding = main_topic(MEASLES, ed.read_boundaries(RAW / "districts.geojson")).answer(bench)
    assert "none stands out" in finding.sentence and "SK Emden (10.91" in finding.sentence
    assert "109 times" in finding.sentence and "15 would stand out" in finding.sentence
    assert svg_of(finding.charts[0]).count(b"<path") >= 17


def test_a_year_against_a_pooled_decade():
    topic = main_topic(TESTIS.replace(reference=list(range(1970, 1980))), None)
    assert "as high in 1996 as in 1970–1979" in topic.answer(Workbench(raw("testis"))).sentence


def test_a_published_map_tells_zero_small_and_missing_apart_and_rounds_the_rest():
    shapes = on_the_map(published(main_topic(SPEC, MAP), towns(0, 3, 12, 23, 41, 19)))
    assert shapes[:2] == [("No cases", "0", shapes[0][2]), ("Withheld", "1 to 7", "withheld")]
    assert [cases for _, cases, _ in shapes[2:6]] == ["10", "25", "40", "20"]
    # 100 rounded deaths among 62,005 people.
    assert shapes[4][2].startswith(f"{40 / (9_500 * 100 / 62_005):.2f} (")
    assert shapes[6][0] == "No data"


@pytest.mark.parametrize("boundaries", [MAP, None], ids=["map", "no map"])
@pytest.mark.parametrize("spec", [SPEC, SPEC.replace(place=None, by=["area"])], ids=["place", "by"])
def test_counts_that_round_alike_are_published_alike(spec, boundaries):
    one, other = towns(0, 3, 12, 23, 61, 19), towns(0, 4, 11, 24, 59, 21)
    topics = {"Answer": main_topic(spec, boundaries)} | further_topics(spec, boundaries)
    # Its prior is a model's estimate, and so comes from the exact counts.
    topics.pop("Smoothed", None)
    for topic in topics.values():
        finding = published(topic, one)
        assert finding.model_dump_json() == published(topic, other).model_dump_json()
        assert len(finding.charts) == len(topic.answer(one).charts)


def test_a_smoothed_ratio_would_give_a_small_count_back():
    finding = published(further_topics(SPEC, MAP)["Smoothed"], towns(0, 3, 12, 23, 61, 19))
    assert finding.tables[0].rows()[-1][-2:] == ("–", "withheld")
    assert on_the_map(finding)[1] == ("Withheld", "1 to 7", "withheld")


def test_a_comparison_that_rests_on_a_small_count_is_given_in_words():
    finding = published(main_topic(SPEC.replace(place=None, by=["area"]), None), towns(3, 60))
    assert "was at least 5 times as high for area 1 as for area 0." in finding.sentence
    assert [figure.value for figure in finding.figures] == ["545", "withheld"]


@pytest.mark.parametrize("deaths", [(1, 2, 3), (0, 0, 5), (0, 0, 0)])
def test_hardly_any_cases_still_give_an_answer_or_a_cause(deaths):
    for spec in (SPEC, SPEC.replace(place=None, by=["area"]), SPEC.replace(place=None)):
        for topic in (main_topic(spec, MAP), *further_topics(spec, MAP).values()):
            if not any(deaths) and spec.place and hasattr(topic, "boundaries"):
                with pytest.raises(ed.InputError, match="no cases"):
                    topic.answer(towns(*deaths))
                continue
            for finding in (topic.answer(towns(*deaths)), published(topic, towns(*deaths))):
                assert finding.sentence or finding.tables
                assert "nan" not in finding.sentence and " – " not in finding.sentence


def test_a_typed_standard():
    typed = typed_standard("0-4\t5,000\n\n5 to 64, 12.5%\n65-84,300\n85+;1000")
    assert typed == {"0-4": 5000, "5 to 64": 12.5, "65-84": 300, "85+": 1000}
    with pytest.raises(ed.InputError, match="should be a new age band"):
        typed_standard("0-4")


def test_places_take_their_names_from_a_table_but_never_a_patients():
    people = pd.DataFrame({"area": [1, 2, 3], "people": [900, 1000, 1100]})
    cases = ed.Dataset(pd.DataFrame({"area": [1, 2, 3], "name": ["Ann Lee", "Bob Ray", "Cy Orr"]}))
    topic = main_topic(SPEC.replace(cases=None, table="census"), None)
    named = people.assign(area_name=["Aurich", "Emden", "Leer"])
    for census, highest in ((people, "area 1"), (named, "Aurich")):
        assert highest in topic.answer(Workbench(cases, {"census": ed.Dataset(census)})).sentence
    table = further_topics(topic.rates, None)["Table"]
    rows = table.answer(Workbench(cases, {"census": ed.Dataset(named)})).tables[0].rows()
    assert rows[0][:2] == ("Aurich", "1")
