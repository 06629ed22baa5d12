"""Open a file or an example, and look at it."""

import streamlit as st

from epidash.datasets.reading import read_table
from epidash.present import numbers
from epidash.project.examples import examples
from epidash.ui import state, widgets
from epidash.ui.display import explained, paragraph, show_notices

PREVIEW_ROWS = 200

source, preview = st.columns([3, 8], gap="medium")
with source, st.container(key="controls"):
    upload = st.file_uploader("Open your own file", type=["csv"], key=state.widget_key("upload"))
    if upload is not None:
        with explained():
            state.open_data(read_table(upload))
            st.rerun()
    titles = {name: example.title for name, example in examples().items()}
    name = widgets.choose("Or try an example", titles, None, "example")
    paragraph(examples()[name].summary, "note")
    st.button("Open this example", on_click=state.open_example, args=(name,))

with preview:
    data = state.project().data
    rows, columns = data.frame.shape
    size = f"{numbers.counted(rows, 'row')} and {numbers.counted(columns, 'column')}"
    paragraph(f"{data.name} is open, with {size}.", "sentence")
    show_notices(data.notices)
    widgets.page_button("Go to the question", "fit", type="primary")
    shown = data.frame.head(PREVIEW_ROWS).rename(columns=widgets.column_labels(data))
    st.dataframe(
        shown, hide_index=True, height=460, placeholder="", alt="The first rows of the data"
    )
