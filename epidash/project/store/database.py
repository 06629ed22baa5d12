"""Connect to the database, and bring its tables up to date."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from sqlite3 import Connection as SQLiteConnection
from threading import Lock

import sqlalchemy as sa

from epidash.notices import InputError
from epidash.project.settings import database_url
from epidash.project.store.schema import REVISION

_MIGRATIONS = Path(__file__).with_name("migrations")
_MIGRATION_LOCK = 0xE91DA5
_WAIT_SECONDS = 30


class Database:
    """Connects on first use, so that the app still opens while the database is out of reach."""

    def __init__(self, url: str) -> None:
        self.engine = _engine(url)
        self._is_sqlite = self.engine.dialect.name == "sqlite"
        self._is_ready = False
        self._lock = Lock()

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """All of it is kept, or none."""
        try:
            with self._lock:
                if not self._is_ready:
                    self._prepare()
                    self._is_ready = True
            with self.engine.begin() as connection:
                yield connection
        except (sa.exc.DBAPIError, sa.exc.TimeoutError, OSError) as error:
            # A driver's later lines can quote the row that failed.
            reason = str(getattr(error, "orig", error)).partition("\n")[0]
            logging.getLogger(__name__).error("The project store failed: %s", reason)
            raise InputError(
                f"The place where projects are kept cannot be used: {reason}", code="store"
            ) from None

    def erase_deleted(self) -> None:
        """SQLite's write-ahead log would keep deleted rows until it is next written over."""
        if self._is_sqlite:
            with self.transaction() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def _prepare(self) -> None:
        if self._is_sqlite:
            path = Path(str(self.engine.url.database))
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        with self.engine.begin() as connection:
            # Replicas that start together take turns.
            turn = f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self._is_sqlite else turn)
            if _revision(connection) != REVISION:
                _upgrade(connection)


def database() -> Database:
    """The one that the settings name."""
    return _database_at(database_url())


_database_at = lru_cache(maxsize=1)(Database)


def _engine(url: str) -> sa.Engine:
    if url.startswith("sqlite:///"):
        address = sa.URL.create("sqlite", database=url.removeprefix("sqlite:///"))
        engine = sa.create_engine(
            address, hide_parameters=True, connect_args={"timeout": _WAIT_SECONDS}
        )
        sa.event.listen(engine, "connect", _configure_sqlite)
        return engine
    try:
        address = sa.make_url(url)
        if address.get_backend_name() not in ("postgres", "postgresql"):
            raise ValueError
        return sa.create_engine(
            address.set(drivername="postgresql+psycopg"),
            hide_parameters=True,
            pool_pre_ping=True,
            connect_args={"connect_timeout": 5},
        )
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(
            "EPIDASH_DATABASE_URL must look like postgresql://user:password@host/database."
        ) from None
    except ImportError:
        raise InputError("PostgreSQL needs epidash installed with its `postgres` extra.") from None


def _configure_sqlite(connection: SQLiteConnection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(sa.text("SELECT version_num FROM alembic_version"))


def _upgrade(connection: sa.Connection) -> None:
    from alembic import command, config, util  # Slow to import, and seldom needed.

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(settings, "head")
    except util.CommandError:
        raise InputError(
            "The saved projects belong to a newer version of epidash. Update epidash to open them.",
            code="newer",
        ) from None
