"""The `epidash` command."""

import argparse
import socket
import sys
import threading
import time
import webbrowser
from contextlib import suppress

from epidash.project.location import APP_ROOT

_STARTUP_SECONDS = 60


def main() -> None:
    parser = argparse.ArgumentParser(prog="epidash", description="Open the epidash dashboard.")
    parser.add_argument("--port", type=int, default=8501, help="default: %(default)s")
    parser.add_argument("--address", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    arguments = parser.parse_args()
    serve(arguments.address, arguments.port, open_browser=not arguments.no_browser)


def serve(address: str, port: int, open_browser: bool) -> None:
    from streamlit.web import cli

    if open_browser:
        threading.Thread(target=_open_when_ready, args=(address, port), daemon=True).start()
    # Streamlit reads its configuration from beside the script, but only when started this way.
    flags = [f"--server.address={address}", f"--server.port={port}"]
    sys.argv = ["streamlit", "run", str(APP_ROOT / "app.py"), *flags]
    cli.main()


def _open_when_ready(address: str, port: int) -> None:
    deadline = time.monotonic() + _STARTUP_SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.2)
        with suppress(OSError), socket.create_connection((address, port), timeout=1):
            webbrowser.open(f"http://{f'[{address}]' if ':' in address else address}:{port}")
            return
