"""The `epidash` command."""

import argparse
import csv
import gc
import os
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.present.text import printable
from epidash.project.location import APP_ROOT
from epidash.project.settings import LOCAL_USER, Hosting, hosting, is_loopback, local_url

_STARTUP_SECONDS = 60
_PORTS = range(8501, 8601)


def main() -> None:
    arguments = _parser().parse_args()
    try:
        if arguments.command == "report":
            owner = arguments.owner.lower()
            report(arguments.source, arguments.out, arguments.data, owner, arguments.audience)
        elif arguments.command in ("audit", "users"):
            print_csv(arguments.command)
        elif arguments.command == "transfer":
            transfer(arguments.giver, arguments.taker)
        else:
            serve(arguments.address, arguments.port, open_browser=not arguments.no_browser)
    except InputError as error:
        sys.exit(f"epidash: {printable(str(error))}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="epidash", description="Open the epidash dashboard.")
    parser.add_argument(
        "--port", type=int, help="default: 8501, or without sign-in the next one free"
    )
    parser.add_argument(
        "--address", default="127.0.0.1", help="default: %(default)s; others need sign-in"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    commands = parser.add_subparsers(dest="command", title="other commands")
    writer = commands.add_parser("report", help="write a briefing, with no browser")
    writer.add_argument(
        "source", metavar="SOURCE", help="a .epidash file, or a saved project or example by name"
    )
    writer.add_argument(
        "--data",
        action="append",
        default=[],
        metavar="[TABLE=]NEW",
        help="run it on this newer file; repeat it for several tables",
    )
    writer.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="a .pdf, .docx, .pptx or .html"
    )
    writer.add_argument(
        "--audience",
        choices=("anyone", "team"),
        help="rounded counts for anyone, or exact ones for the study team; default: the project's",
    )
    writer.add_argument(
        "--owner", default=LOCAL_USER, metavar="ADDRESS", help="whose project, on a team server"
    )
    commands.add_parser("audit", help="print the log of publishing, sharing and downloads as CSV")
    commands.add_parser("users", help="print a team server's users as CSV")
    mover = commands.add_parser("transfer", help="give one user's projects to another")
    mover.add_argument("giver", metavar="FROM", help="a user, as `epidash users` lists them")
    mover.add_argument("taker", metavar="TO", help="another")
    return parser


def serve(address: str, port: int | None, open_browser: bool) -> None:
    team = hosting()
    if team is None and not is_loopback(address):
        raise InputError(
            f"Serving on {quoted(address)} would open your projects to other computers, so it "
            "needs sign-in. Set that up as docs/hosting.md describes, or leave out --address."
        )
    with _loading_libraries():
        from streamlit.web import cli

        import epidash.project.briefing  # noqa: F401  It brings every analysis with it.
        from epidash.project.store.database import database

    store = database()
    port = port or (_PORTS[0] if team else _free_port(address))
    flags = [f"--server.address={address}", f"--server.port={port}"]
    if team is not None:
        with store.transaction():  # A team server that cannot save should not start.
            flags += _team_flags(team)
        print(f"epidash is serving {team.url} from port {port}.", flush=True)
    elif open_browser:
        threading.Thread(target=_open_when_ready, args=(address, port), daemon=True).start()
    # Streamlit reads its configuration from beside the script, but only when started this way.
    sys.argv = ["streamlit", "run", str(APP_ROOT / "app.py"), *flags]
    cli.main()


def report(
    source: str, out: Path, new_data: list[str], owner: str, audience: str | None = None
) -> None:
    """Remarks go to standard error. The saved project is left as it is."""
    with _loading_libraries():
        from epidash.project.briefing import write_briefing
        from epidash.project.finder import find_project
        from epidash.project.replacement import NewFile, with_new_files
        from epidash.project.sources import refreshed_files
        from epidash.report.formats.registry import checked_ending

    checked_ending(out.suffix)
    project = find_project(source, owner)
    files = {}
    for given in new_data:
        table, path = _table_and_path(given, project.name_in_use)
        if table in files:
            raise InputError(f"Two files are given for {quoted(table)}. Write --data TABLE=FILE.")
        files[table] = NewFile(path)
    if not files:
        files = refreshed_files(project, owner)
    project, remarks, bench = with_new_files(project, files) if files else (project, [], None)
    if audience:
        project = project.replace(briefing=project.briefing.replace(audience=audience))
    for remark in [*remarks, *write_briefing(project, out, bench)]:
        print(printable(remark), file=sys.stderr)


@contextmanager
def _loading_libraries() -> Iterator[None]:
    """Imports leave no garbage, and looking for some would take a quarter of their time."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


def _table_and_path(given: str, in_use: str) -> tuple[str, Path]:
    """A path may have an equals sign of its own."""
    table, equals, path = given.partition("=")
    return (table, Path(path)) if equals and not Path(given).exists() else (in_use, Path(given))


def print_csv(command: str) -> None:
    from epidash.project.store import audit, users
    from epidash.project.store.database import database
    from epidash.report.formats.spreadsheets import inert

    if command == "audit":
        lines = [audit.HEADINGS, *audit.entries(database())]
    else:
        lines = [users.HEADINGS, *users.listing(database())]
    csv.writer(sys.stdout, lineterminator="\n").writerows(map(inert, line) for line in lines)


def transfer(giver: str, taker: str) -> None:
    from epidash.present.numbers import counted
    from epidash.project.store import users
    from epidash.project.store.database import database

    print(f"{counted(users.transfer(database(), giver, taker), 'project')} moved to {taker}.")


def _free_port(address: str) -> int:
    """On a terminal server, a colleague's epidash may have the usual one."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in _PORTS:
        with suppress(OSError), socket.create_server((address, port), family=family):
            return port
    raise InputError(f"Ports {_PORTS[0]} to {_PORTS[-1]} are in use. Name another with --port.")


def _team_flags(team: Hosting) -> list[str]:
    # Replicas then accept each other's half-finished sign-ins.
    os.environ["STREAMLIT_SERVER_COOKIE_SECRET"] = team.cookie_secret
    return [
        f"--server.allowedHosts={urlsplit(team.url).hostname}",
        "--logger.hideWelcomeMessage=true",
    ]


def _open_when_ready(address: str, port: int) -> None:
    deadline = time.monotonic() + _STARTUP_SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.2)
        with suppress(OSError), socket.create_connection((address, port), timeout=1):
            webbrowser.open(local_url(address, port))
            return
