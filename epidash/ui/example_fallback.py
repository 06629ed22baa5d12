"""What a page shows when the open data cannot serve it: an example's answer."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from epidash.present.finding import Topic
from epidash.project.bundled import example_bench
from epidash.project.examples import example_named
from epidash.ui import state
from epidash.ui.display import message, paragraph, show_finding


def example_instead(
    form: DeltaGenerator, answer: DeltaGenerator, name: str, topic: Topic, lack: str, advice: str
) -> None:
    example = example_named(name)
    with form:
        paragraph(lack, "title")
        paragraph(advice)
        st.button(f"Open the example: {example.title}", on_click=state.open_example, args=(name,))
    with answer:
        message(f"This result is from an example, not from your data. {example.summary}", "info")
        show_finding(topic.answer(example_bench(name)))
