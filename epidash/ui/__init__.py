"""Session state and the widgets that pages share. With cli.py, the only user of Streamlit."""
