"""Drive the app without a browser."""

import html
import re

from streamlit.testing.v1 import AppTest

from epidash.project.examples import examples
from epidash.ui.start.visibility import ADDRESS, SHOWN
from epidash.ui.widgets import NOTHING
from tests.support import TESTS


def unescaped(markdown):
    return re.sub(r"\\(.)|\u2060", r"\1", markdown)


class App:
    def __init__(self, page="data", project=None, first_screen=False):
        self.test = AppTest.from_file(TESTS / "entry.py", default_timeout=120)
        if not first_screen:
            self.test.session_state[SHOWN] = None
        if project is not None:
            self.test.session_state["project"] = project
        self.run()
        if page != "data":
            self.go(page)

    def run(self):
        self.test.run()
        for error in self.test.exception:
            raise AssertionError("\n".join([*error.stack_trace, error.value]))
        return self

    def go(self, page):
        self.test.query_params.pop(ADDRESS, None)  # As a browser does on following a link.
        self.test.switch_page(f"../pages/{page}.py")
        return self.run()

    def widget(self, label):
        found = [
            w
            for w in self.test.main
            if label in (getattr(w, "label", None), unescaped(getattr(w, "label", "")))
            and hasattr(w, "set_value")
        ]
        assert found, f"No widget is labelled {label!r}"
        return found[0]

    def set(self, label, value):
        widget = self.widget(label)
        if widget.type == "selectbox" and value is None:
            value = NOTHING
        elif widget.type == "text_input":
            value = "" if value is None else str(value)
        widget.set_value(value)
        return self.run()

    def click(self, label):
        return self.set(label, True)

    def gallery_label(self, name):
        """Open the gallery from the Data page, and find this example's button."""
        self.click("Other ways to start").click(f"Browse all {len(examples())} examples")
        title = f"**{examples()[name].title}**"
        return next(b.label for b in self.test.button if b.label.startswith(title))

    def example(self, name):
        return self.click(self.gallery_label(name))

    def open_tab(self, key, title):
        self.test.session_state[key] = title
        return self.run()

    def add_table(self):
        return self.open_tab("data-tab", "Prepare").click("Add a table to this project")

    def upload(self, name, content):
        self.test.file_uploader[0].upload(name, content)
        return self.run()

    @property
    def project(self):
        return self.test.session_state["project"]

    @property
    def text(self):
        """What a user would read: sentences, tables and messages."""
        markup = " ".join(element.proto.body for element in self.test.get("html"))
        markup = re.sub(r"</?abbr[^>]*>", "", markup)
        plain = html.unescape(re.sub(r"<(style|script).*?</\1>|<[^>]+>", " ", markup, flags=re.S))
        kinds = (
            self.test.error,
            self.test.warning,
            self.test.info,
            self.test.success,
            self.test.markdown,
        )
        messages = (unescaped(m.value) for kind in kinds for m in kind)
        return re.sub(r"\s+", " ", " ".join([plain, *messages]))
