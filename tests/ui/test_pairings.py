"""Every page with every example and family gives an answer, or a message that names the cause.

The ordinary run opens a seeded share of the tabs. `make validate` opens them all.
"""

import io

import pytest

import epidash as ed
from epidash.analyses.diagnostics.findings.residuals import InfluentialRows
from epidash.datasets.steps.editing import Label
from epidash.present.finding import TOPICS, stored_topic
from epidash.present.workbench import Workbench
from epidash.project.archive import project_file, read_project
from epidash.project.briefing import briefing_document, refresh_pins
from epidash.project.examples import examples
from epidash.project.record import example_project
from epidash.project.step_edits import with_step
from epidash.report.briefing import Briefing
from epidash.report.formats.registry import FORMATS
from tests.report.reading_back import squeezed, text_of
from tests.support import input_frame
from tests.ui.awkward import AWKWARD, QUESTIONS, opened, study
from tests.ui.touring import GAP, LEAK, MODEL_PAGES, PAGES, Tour, thoroughness, walks

_QUICK = ("three rows", "all missing", "swapped, same names", "retyped", "merged")


@thoroughness
@pytest.mark.parametrize("name", examples())
def test_every_page_with_each_example(name, share):
    Tour(example_project(name), name, share / 4).visit(PAGES, share).verdict()


@thoroughness
@pytest.mark.parametrize("name", QUESTIONS)
def test_every_page_with_each_family(name, share):
    tour = Tour(opened(study(), QUESTIONS[name]), name, share / 4).visit(MODEL_PAGES, share)
    tour.verdict()
    assert tour.project.entry_for(QUESTIONS[name])


@walks(PAGES[0::2])
def test_a_random_walk_through_an_example(page, seed):
    name = list(examples())[seed % len(examples())]
    Tour(example_project(name), seed, 0.05).wander(page).verdict()


@pytest.fixture(scope="module")
def tours():
    """Between them, they see every kind of result."""
    main = Tour(opened(study(), QUESTIONS["risk_ratio"]), 0).visit([*MODEL_PAGES, "explore"])
    main.go("explore").set("View", "Two variables").set("Show", "level").set("Against", "age")
    main.set("Show individuals", False).set("Against", "area").set("Show", "grade")
    main.go("fit").set("Exposure", "age").set("Model", "logistic").visit(["fit", "diagnostics"])
    main.go("build").set("What is the model for?", "Predict an outcome").click("Validate")
    curved = study().assign(level=lambda rows: (rows.age - 50) ** 2 + rows.level)
    mended = Tour(opened(curved, QUESTIONS["linear"]), 0).go("diagnostics")
    mended.click(next(b.label for b in mended.test.button if b.proto.type == "primary"))
    imputed = Tour(opened(study(), QUESTIONS["imputed"]), 0).go("fit")
    imputed.open_tab("fit-tab", "Missing values").set("Show", "Imputed values")
    imputed.set("Show", "Sensitivity")
    paper = Tour(opened(study(), QUESTIONS["logistic"]), 0).go("fit").open_tab("fit-tab", "Paper")
    for part in ("Subgroups", "Flow", "Sensitivity", "Attributable", "Many at once"):
        paper.set("Part of the paper", part)
    paper.set("Exposures", ["age"])
    others = {
        "boarding-school": "simulate",
        "flu-2009": "simulate",
        "seat-belts": "trends",
        "infant-deaths": "rates",
        "british-doctors": "fit",
        "wheeze": "fit",
        "mammography": "fit",
    }
    measles = Tour(example_project("measles"), 0).go("simulate")
    measles.open_tab("outbreak-tab", "Incubation and serial interval")
    measles.click("Use this serial interval for Rt").open_tab("outbreak-tab", "Rt")
    vaccine = Tour(example_project("oswego"), 0).go("fit").open_tab("fit-tab", "Absolute figures")
    rates = ed.TrendSpec(time="P", outcome="D", population="Y", age="A")
    testis = ed.Project(data=ed.Dataset(input_frame("testis_raw")), trend=rates)
    return [
        main,
        mended,
        measles.open_tab("outbreak-tab", "Situation report"),
        vaccine.click("The exposure is a vaccine").open_tab("fit-tab", "Vaccine effectiveness"),
        Tour(testis, 0).visit(["trends"]),
        Tour(opened(study(), QUESTIONS["changing with time"]), 0).visit(["fit"]),
        imputed,
        Tour(opened(study(), QUESTIONS["competing"]), 0)
        .go("fit")
        .open_tab("fit-tab", "Each cause"),
        Tour(opened(study(), QUESTIONS["cox"]), 0).go("explore").set("View", "Survival"),
        Tour(example_project("cholesterol-survey"), 0).go("explore").set("View", "Population"),
        Tour(example_project("gammopathy"), 0).go("explore").set("View", "Survival"),
        Tour(example_project("colon-cancer"), 0)
        .go("explore")
        .set("View", "Survival")
        .set("Fitted curves", "all"),
        Tour(example_project("british-doctors"), 0).visit(["rates"]),
        *(Tour(example_project(name), 0).visit([page]) for name, page in others.items()),
        paper,
    ]


@pytest.fixture(scope="module")
def pinned(tours):
    """The tours' projects, among which each kind that a briefing may hold is pinned once."""
    projects, taken = [], set()
    for tour in tours:
        shown = (topic for topic, finding in tour.findings.items() if not finding.holds_rows)
        topics = {topic.kind: topic for topic in shown if topic.kind not in taken}
        taken |= set(topics)
        briefing = Briefing(subject="pins", suppress=False, appendix=False)
        for topic in topics.values():
            briefing = briefing.with_pinned(topic, tour.test.session_state["bench"])
        projects.append(tour.project.replace(briefing=briefing))
    return projects


def test_every_kind_of_result_is_seen(tours):
    seen = {topic.kind for tour in tours for topic in tour.findings}
    for topic in (topic for tour in tours for topic in tour.findings):
        assert stored_topic(topic.kind, topic.model_dump_json()) == topic
    # This one is a chart to click on, with no menu.
    assert sorted(set(TOPICS) - seen) == [InfluentialRows.kind]
    for tour in tours:
        tour.verdict()


def test_pins_are_saved_reopened_refreshed_and_exported(pinned):
    for project in pinned:
        reopened = read_project(io.BytesIO(project_file(project)))
        assert reopened.briefing.model_dump_json() == project.briefing.model_dump_json()
        changed = with_step(reopened, Label(column=project.data.frame.columns[-1], unit="u"))
        refreshed, problems = refresh_pins(changed)
        assert not problems
        assert {pin.data_digest for pin in refreshed.briefing.pins} <= {changed.data.digest, None}
        document = briefing_document(refreshed)
        headings = [squeezed(pin.heading) for pin in refreshed.briefing.pins]
        for ending in FORMATS:
            text = text_of(document, ending)
            assert [heading for heading in headings if heading not in text] == []


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.validation] * (n not in _QUICK)) for n in AWKWARD]
)
def test_pins_are_refreshed_from_awkward_data_or_say_why_not(pinned, name):
    pins = tuple(pin for project in pinned[:3] for pin in project.briefing.pins)
    project = AWKWARD[name](QUESTIONS["logistic"])
    briefing = project.briefing.replace(pins=pins, subject="pins", suppress=False)
    refreshed, problems = refresh_pins(project.replace(briefing=briefing))
    bench = Workbench(refreshed.data)
    assert len(problems) == sum(pin.is_stale(bench) for pin in refreshed.briefing.pins)
    sentences = [*problems, *(pin.finding.sentence for pin in refreshed.briefing.pins)]
    assert not [text for text in sentences if LEAK.search(text) or GAP.search(text)]
    reopened = read_project(io.BytesIO(project_file(refreshed)))
    assert briefing_document(reopened, bench).title
