import os

import pytest
from hypothesis import HealthCheck, settings

from epidash.project.store.database import Database
from tests.browser.driver import chromium
from tests.server.parts import postgres

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def own_settings(tmp_path_factory):
    """No test reaches the user's own projects, or a server that the environment names."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("EPIDASH_")]:
            if name != "EPIDASH_NO_SKIPS":
                patch.delenv(name)
        patch.setenv("EPIDASH_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so a skip there means that something was not tested."""
    report = yield
    if report.skipped and os.environ.get("EPIDASH_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def new_postgres_database():
    with postgres() as new_database:
        yield new_database


@pytest.fixture(params=["SQLite", "PostgreSQL"])
def url(request, tmp_path):
    if request.param == "SQLite":
        return f"sqlite:///{tmp_path / 'store' / 'projects.db'}"
    return request.getfixturevalue("new_postgres_database")()


@pytest.fixture
def database(url):
    database = Database(url)
    yield database
    database.engine.dispose()


@pytest.fixture(scope="session")
def browser():
    """One for the whole run, since Playwright cannot be started twice in a thread."""
    with chromium() as browser:
        yield browser
