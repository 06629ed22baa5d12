"""Turn the analysis into a briefing that can be sent as it is."""

import streamlit as st

from epidash.report.formats.pictures import warm_up
from epidash.ui import widgets
from epidash.ui.briefing import panels
from epidash.ui.briefing.pins import pins_panel
from epidash.ui.briefing.preview import headline_first, preview
from epidash.ui.display import explained, meanwhile

warm_up()
form, paper = st.columns([3, 8], gap="medium")
with meanwhile(headline_first, paper):
    with form, st.container(key="controls"):
        panels.audience_choice()
        panels.subject_choice()
        tabs = {
            "Your text": panels.text_panel,
            "Pinned": pins_panel,
            "Layout": panels.layout_panel,
            "Publish": panels.share_panel,
        }
        widgets.lazy_tabs("briefing-tab", tabs)

    with paper, explained(), st.spinner("Drafting…"):
        preview()
