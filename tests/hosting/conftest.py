import pytest

from epidash.project.store.database import Database
from tests.hosting.parts import postgres


@pytest.fixture(scope="package")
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
