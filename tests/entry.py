"""AppTest cannot run an `st.App`, so it starts here. Beside pages/ this would bypass app.py."""

from app import main

main()
