"""Go through the app as a restless user would, and note whatever is neither answer nor message."""

import html
import json
import random
import re
import traceback
from contextlib import contextmanager
from datetime import date, timedelta
from unittest.mock import patch

import pytest
from streamlit.runtime.state.common import TESTING_KEY
from streamlit.testing.v1.element_tree import Block, Widget
from streamlit.testing.v1.util import patch_config_options

from app import TITLES
from epidash.project.examples import example_named
from epidash.report.formats.pictures import svg_of
from epidash.ui import display, state
from epidash.ui.explore.views import VIEWS
from tests.ui.driver import App

PAGES = [title.lower() for title in TITLES]
MODEL_PAGES = ["fit", "confounding", "interaction", "diagnostics", "build", "briefing"]
# The controls that change which tabs a page has.
MODES = {
    "explore": ("explore-view", list(VIEWS)),
    "build": ("aim", ["Explain an exposure", "Predict an outcome"]),
    "simulate": ("simulate-part", ["Compare scenarios", "Fit to data", "Line list"]),
}
LEAK = re.compile(
    r"\b(nan|NaN|NaT|inf|undefined)\b|<NA>|np\.\w+\(|\w is not valid\. \w*[:.]"
    r"|(?<=[a-z,] )None\b|(?<=[“(])None\b"
)
# A dash stands for a missing number, which a table may hold and a sentence may not.
GAP = re.compile(r"[ (]–[ .,;)%]")
TEXTS = ("", " ", "2", "0", "-1", "2 5", "1e400", "nought", "=1+1", "<b>*a*</b> $x$ `", "\x07\"'\\")
NUMBERS = (0, 1, 2, -1, 0.5, 7, 100, 1e-9, 1e9)
_CONTENT = {"html", "error", "warning", "info", "success", "dataframe", "markdown"}


thoroughness = pytest.mark.parametrize(
    "share", [0.05, pytest.param(1, marks=pytest.mark.validation)]
)


def walks(ordinary):
    """Three walks from each page, of which the ordinary run takes the first from these pages."""
    return pytest.mark.parametrize(
        ("page", "seed"),
        [
            pytest.param(page, seed, marks=[pytest.mark.validation] * is_extra)
            for seed, page in enumerate(PAGES * 3)
            for is_extra in [seed >= len(PAGES) or page not in ordinary]
        ],
    )


class Tour(App):
    """`faults` lists what went wrong, each with the steps that led to it."""

    def __init__(self, project, seed, chart_share=0.0):
        self.random, self.chart_share = random.Random(seed), chart_share
        self.faults, self.trail, self.tabs = {}, [], {}
        self.findings, self.downloads = {}, {}
        self.has_none = False
        super().__init__(project=project)

    def fault(self, what):
        self.faults.setdefault(what, " > ".join(self.trail[-12:]))

    def verdict(self):
        assert not self.faults, "\n\n".join(f"{a}\n  after {b}" for a, b in self.faults.items())

    @contextmanager
    def answering(self):
        """For work that happens outside a run of the page, where nothing explains a refusal."""
        try:
            yield
        except Exception as error:
            self.fault("".join(traceback.format_exception(error)[-4:]))

    def run(self):
        # AppTest forgets the open tab, which a browser sends with every run.
        for key, title in self.tabs.items():
            self.test.session_state[key] = title
        shown, self.downloads = {}, {}
        menu, record = display.result_menu, state.record_download

        def watched_menu(topic, finding, key):
            shown[topic] = finding
            menu(topic, finding, key)

        def watched_download(name, make, holds_data):
            self.downloads[name] = make
            return record(name, make, holds_data)

        with (
            patch_config_options({"client.showErrorDetails": "full"}),
            patch.object(display, "result_menu", watched_menu),
            patch.object(state, "record_download", watched_download),
        ):
            self.test.run()
        for error in self.test.exception:
            self.fault("\n".join([*error.stack_trace[-3:], error.value]))
        if not self.test.exception:
            self._read()
        for topic, finding in shown.items():
            if self.findings.get(topic) is not finding:
                self._inspect(finding)
        self.findings |= shown
        return self

    def _read(self):
        prose = [
            re.sub(r"\\(.)|\u2060", r"\1", node.value)
            for node in self.test.main
            if node.type in ("error", "warning", "info", "success")
        ]
        cells = []
        for element in self.test.get("html"):
            body = re.sub(r"<(style|script).*?</\1>", "", element.proto.body, flags=re.S)
            prose += map(html.unescape, re.findall(r"<p\b[^>]*>(.*?)</p>", body))
            cells += map(html.unescape, re.split(r"<[^>]+>", body))
        cells += [node.label for node in self.test.main if isinstance(node, Widget)]
        self._proofread(LEAK, [*prose, *cells])
        self._proofread(GAP, prose)
        bar = self.test.get_by_key("question-bar")
        # The style sheet and the bar are on every page.
        if _content(self.test.main) <= _content(bar):
            self.fault("The page is blank")
        for tabs in self._tab_sets():
            if all(isinstance(node, Block) for node in tabs):
                self.fault(f"The open tab of {tabs.key} is blank")

    def _proofread(self, pattern, texts):
        # Two examples have a level called None, which stays in the history when the data change.
        titles = [example_named(name).title for name in ("infertility", "birth-weight")]
        self.has_none |= self.project.data.name in titles
        for text in texts:
            if found := pattern.search(text.replace("None", "Nil") if self.has_none else text):
                self.fault(f"Reads: {text[max(0, found.start() - 120) : found.end() + 60]}")

    def _inspect(self, finding):
        self._proofread(LEAK, [finding.title, *(chart.alt for chart in finding.charts)])
        for chart in finding.charts:
            if _rests_on_colour(json.loads(chart.spec)):
                self.fault(f"In the chart {chart.title}, only colour tells the series apart")
            if self.random.random() < self.chart_share:
                with self.answering():
                    if re.search(rb"\bNaN\b|\bundefined\b", svg_of(chart)):
                        self.fault(f"The chart {chart.title} has marks with no place")

    def _tab_sets(self):
        return [n for n in self.test.main if n.type == "tab_container" and n.key]

    def go(self, page):
        self.trail.append(page)
        self.tabs = {}
        return super().go(page)

    def open_tab(self, key, title):
        self.trail.append(f"[{title}]")
        self.tabs[key] = title
        return self.run()

    def _closed_tabs(self):
        return [
            (tabs.key, tab.label)
            for tabs in self._tab_sets()
            for tab in tabs.children.values()
            if not tab.children
        ]

    def visit(self, pages=PAGES, share=1.0):
        """Each page, in a random order, with that share of its other views and tabs."""
        for page in self.random.sample(pages, len(pages)):
            key, modes = MODES.get(page, (None, [None]))
            first, *others = self.random.sample(modes, len(modes))
            for mode in [first, *self._some(others, share)]:
                if key:
                    self.test.session_state[key] = mode
                    self.trail.append(mode)
                self.go(page)
                for tab in self._some(self._closed_tabs(), share):
                    self.open_tab(*tab)
        return self

    def _some(self, items, share):
        return [item for item in items if self.random.random() < share]

    def wander(self, page, steps=30):
        """Change widgets, press buttons, open tabs and take downloads, all at random."""
        self.visit([page], 0)
        for _ in range(steps):
            luck, tabs = self.random.random(), self._closed_tabs()
            widgets = [
                node
                for node in self.test.main
                if isinstance(node, Widget)
                and node.type in MOVES
                and not node.disabled
                and not str(node.key).startswith("download-")
            ]
            if luck < 0.08 or not widgets:
                self.visit([self.random.choice([page, page, page, "fit"])], 0)
            elif luck < 0.25 and tabs:
                self.open_tab(*self.random.choice(tabs))
            elif luck < 0.28 and self.downloads:
                self.download(self.random.choice(list(self.downloads)))
            else:
                widget = self.random.choice(widgets)
                value = MOVES[widget.type](widget, self.random)
                self.trail.append(f"{widget.label}={value!r}")
                self.move(widget, value)
        # What the walk left in the project must suit the other pages too.
        return self.visit(MODEL_PAGES, 0.2)

    def move(self, widget, value):
        """An option is given by its label, which AppTest would take for a value and format."""
        if widget.id in (formats := self.test.session_state[TESTING_KEY]):
            formats[widget.id] = str
        widget.set_value(value)
        return self.run()

    def download(self, name):
        self.trail.append(name)
        with self.answering():
            assert self.downloads[name]()


def _content(block):
    return sum(node.type in _CONTENT for node in block)


def _one(widget, luck):
    may_be_empty = widget.type == "selectbox" and not widget.proto.HasField("default")
    return luck.choice([*widget.options, *[None] * may_be_empty] or [None])


def _several(widget, luck):
    most = min(len(widget.options), widget.proto.max_selections or 4)
    return luck.sample(widget.options, luck.randint(0, most))


def _number(widget, luck):
    about = widget.proto
    low = about.min if about.has_min else -1e12
    high = about.max if about.has_max else 1e12
    now = widget.value or 1
    value = min(max(luck.choice([*NUMBERS, now / 2, now * 2, low, high]), low), high)
    return int(value) if about.data_type == about.INT else float(value)


def _slid(widget, luck):
    about = widget.proto

    def place():
        stops = round((about.max - about.min) / about.step)
        value = about.min + about.step * luck.choice([0, stops, luck.randint(0, stops)])
        value = min(value, about.max)
        return int(value) if about.data_type == about.INT else value

    return sorted([place(), place()]) if len(about.default) == 2 else place()


def _day(widget, luck):
    near = widget.value if isinstance(widget.value, date) else widget.min
    within = near + timedelta(luck.randint(-60, 400))
    return luck.choice([widget.min, widget.max, min(max(within, widget.min), widget.max)])


MOVES = {
    "button": lambda widget, luck: True,
    "checkbox": lambda widget, luck: not widget.value,
    "toggle": lambda widget, luck: not widget.value,
    "text_input": lambda widget, luck: luck.choice(TEXTS),
    "text_area": lambda widget, luck: luck.choice(TEXTS),
    "selectbox": _one,
    "radio": _one,
    "button_group": _one,
    "select_slider": _one,
    "multiselect": _several,
    "number_input": _number,
    "slider": _slid,
    "date_input": _day,
}


def _rests_on_colour(spec):
    encodings = [layer.get("encoding", {}) for layer in spec.get("layer", [spec])]
    colours = [each["color"] for each in encodings if each.get("color", {}).get("legend")]
    others = {
        each.get(cue, {}).get("field") for each in encodings for cue in ("shape", "strokeDash")
    }
    return any(each["type"] == "nominal" and each["field"] not in others for each in colours)
