"""Twenty signed-in users at once, on a server that this starts on loopback; and saving."""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.web.server.starlette.starlette_app_utils import generate_xsrf_token_string
from streamlit.web.server.starlette.starlette_server_config import XSRF_COOKIE_NAME
from websockets.sync.client import connect

import epidash as ed
from benchmarks.cohort import MEASUREMENTS, cohort
from benchmarks.timing import Result, best_time
from epidash.project.record import Project, example_project
from epidash.project.store.database import Database
from epidash.project.store.projects import Projects
from tests.browser.driver import free_port, running
from tests.server.parts import signed_in_cookie, team_settings

USERS = 20
CLICKS = 15
PAUSE_SECONDS = (1, 5)
EXAMPLES = ("heart-disease", "birth-weight", "colon-cancer", "british-doctors")
_WAIT_SECONDS = 120
_MOST_CLICKS_BESIDE = 300


class User:
    """Speaks the browser's protocol, since twenty browsers would use up the cores themselves."""

    def __init__(self, url: str, signed_in: dict[str, str], seed: int) -> None:
        token = generate_xsrf_token_string()
        cookies = signed_in | {XSRF_COOKIE_NAME: token}
        self.socket = connect(
            f"ws{url.removeprefix('http')}/_stcore/stream",
            origin=url,
            subprotocols=["streamlit", token],
            additional_headers={"Cookie": "; ".join(f"{k}={v}" for k, v in cookies.items())},
            max_size=None,
            open_timeout=_WAIT_SECONDS,
            proxy=None,
        )
        self.random = random.Random(seed)
        self.pages: dict[str, str] = {}
        self.adjusted_for = None
        self.errors: list[str] = []

    def open(self, title: str | None = None) -> float:
        click = BackMsg()
        click.rerun_script.page_script_hash = self.pages.get(title, "")
        return self._answer_time(click)

    def adjust(self) -> float:
        """Adjust for some of the first covariates in any order, which mostly needs a new fit."""
        click, box = BackMsg(), self.adjusted_for
        click.rerun_script.page_script_hash = self.pages["Fit"]
        first = [box.options[place] for place in box.default] or box.options[:1]
        chosen = self.random.sample(first, self.random.randint(1, len(first)))
        widget = click.rerun_script.widget_states.widgets.add(id=box.id)
        widget.string_array_value.data.extend(chosen)
        return self._answer_time(click)

    def work(self) -> list[float]:
        """Go to Fit, change the model, look at any other page; and again."""
        times = []
        for number in range(CLICKS):
            time.sleep(self.random.uniform(*PAUSE_SECONDS))
            if number % 3 == 1:
                times.append(self.adjust())
            else:
                others = [title for title in self.pages if title != "Fit"]
                times.append(self.open(self.random.choice(others) if number % 3 else "Fit"))
        return times

    def _answer_time(self, click: BackMsg) -> float:
        start = time.perf_counter()
        self.socket.send(click.SerializeToString())
        while True:
            message = ForwardMsg.FromString(self.socket.recv(_WAIT_SECONDS))
            element = message.delta.new_element
            self.pages |= {p.page_name: p.page_script_hash for p in message.navigation.app_pages}
            if element.multiselect.label == "Adjust for" and self.adjusted_for is None:
                self.adjusted_for = element.multiselect
            if element.HasField("exception") or element.alert.format == Alert.ERROR:
                self.errors.append(element.alert.body or "An exception")
            if message.HasField("script_finished") and (
                message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
            ):
                return time.perf_counter() - start


@contextmanager
def signed_in(projects: list[Project], replicas: int) -> Iterator[list[User]]:
    """A user for each project, on servers that have already imported what their pages need."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as parts:
        urls = [parts.enter_context(_replica(folder)) for _ in range(replicas)]
        database, users = Database(f"sqlite:///{Path(folder, 'projects.db')}"), []
        for number, project in enumerate(projects):
            address = f"user{number}@health.example"
            Projects(database, address).create(project, "Mine")
            users.append(User(urls[number % replicas], signed_in_cookie(database, address), number))
            parts.callback(users[-1].socket.close)
            users[-1].open()
        for user in users[:replicas]:
            for title in list(user.pages):
                user.open(title)
        yield users
    errors = [error for user in users for error in user.errors]
    assert not errors, errors


def team(replicas: int) -> Result:
    projects = [example_project(EXAMPLES[number // 2 % len(EXAMPLES)]) for number in range(USERS)]
    with signed_in(projects, replicas) as users, ThreadPoolExecutor(USERS) as pool:
        times = [seconds for own in pool.map(User.work, users) for seconds in own]
    pace = f"a click every {statistics.mean(PAUSE_SECONDS)} s each"
    return _clicks(f"{USERS} users, {pace}, replicas: {replicas}", projects[0], times)


def beside_a_long_job(rows: int) -> Result:
    question = ed.ModelSpec(
        family="cox", outcome="died", time="days", exposure="exposed", covariates=MEASUREMENTS
    )
    large = Project(data=ed.Dataset(cohort(rows)), question=question)
    projects, times = [example_project(EXAMPLES[0]), large], []
    with signed_in(projects, 1) as (light, heavy), ThreadPoolExecutor(1) as pool:
        job = pool.submit(lambda: [heavy.open("Fit"), *(heavy.adjust() for _ in range(3))])
        while not job.done() and len(times) < _MOST_CLICKS_BESIDE:
            times.append(light.adjust())
            time.sleep(0.1)
        job.result()
    return _clicks(f"One user, while another fits Cox models to {rows:,} rows", projects[0], times)


def _clicks(job: str, project: Project, times: list[float]) -> Result:
    return Result(
        f"{job}; 95% of clicks within",
        len(project.data.frame),
        statistics.quantiles(times, n=20, method="inclusive")[-1],
        note=f"median {statistics.median(times):.2f} s, no error in {len(times)} clicks",
    )


def _replica(folder: str) -> AbstractContextManager[str]:
    port = free_port()
    env = team_settings(f"http://127.0.0.1:{port}") | {"EPIDASH_DATA_DIR": folder}
    return running([sys.executable, "-m", "epidash", "--port", str(port)], port, env=env)


def saving(rows: int) -> Iterator[Result]:
    project = Project(data=ed.Dataset(cohort(rows)))
    with tempfile.TemporaryDirectory() as folder:
        own = Projects(Database(f"sqlite:///{Path(folder, 'projects.db')}"), "local")
        yield Result("Save new data", rows, best_time(lambda: own.create(project, "Cohort")))
        latest = own.listing()[0]
        yield Result("Reopen a project", rows, best_time(lambda: own.load(latest.id)))
        yield Result("Save a click", rows, best_time(lambda: own.save(own.listing()[0], project)))


def run() -> Iterator[Result]:
    yield from saving(1_000_000)
    for replicas in (1, 2):
        yield team(replicas)
    yield beside_a_long_job(1_000_000)
