"""AppTest cannot run an `st.App`, so it starts here. Beside pages/ this would bypass app.py."""

import os
from tempfile import TemporaryDirectory
from unittest.mock import patch

import streamlit as st

from app import main

# Each AppTest has a store to itself, unless it is given a folder.
if "data folder" not in st.session_state:
    st.session_state["kept"] = TemporaryDirectory()
    st.session_state["data folder"] = st.session_state["kept"].name

settings = {"EPIDASH_DATA_DIR": st.session_state["data folder"], "EPIDASH_DATABASE_URL": ""}
with patch.dict(os.environ, settings):
    main()
