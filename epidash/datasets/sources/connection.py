"""Open a source for reading, with the engine that suits it."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote, urlsplit

import ibis

from epidash.core.errors import InputError
from epidash.datasets.sources.engine import Engine
from epidash.datasets.sources.files import files_engine
from epidash.datasets.sources.recipe import Source
from epidash.datasets.sources.spark import spark_engine

_MEMORY = "600MB"
"""DuckDB spills to disk beyond this."""
_READ_ONLY: dict[str, dict[str, Any]] = {
    "postgres": {"options": "-c default_transaction_read_only=on", "connect_timeout": 10},
    "duckdb": {"read_only": True},
}
_EXTRAS = {"postgres": "'.[postgres]'", "spark": "'.[spark]'"}
_SECRETS = re.compile(r"://[^:/]*:(.+)@|(?:password|pwd|token|secret|key)=([^&;]+)", re.IGNORECASE)


@contextmanager
def opened(source: Source) -> Iterator[Engine]:
    """Whatever goes wrong in the engine, until the block ends, becomes an InputError."""
    try:
        with ExitStack() as stack:
            yield _engine(source, stack)
    except InputError:
        raise
    # Each engine's driver has errors of its own.
    except Exception as error:
        raise InputError(
            "The source could not be read. It may be out of reach, or have changed. The cause "
            f"given is: {_without_secrets(str(error), source)[:300]}",
            code="source",
        ) from None


def _engine(source: Source, stack: ExitStack) -> Engine:
    if source.table is None:
        if "://" in source.location:
            raise InputError(
                "That is an address, and not a file or folder. A database needs the name of its "
                "table too, and on the page it is named in a file, as the guide to extracts shows.",
                code="source",
            )
        # DuckDB's own place for the rows that it spills is the working folder.
        spill = stack.enter_context(TemporaryDirectory(prefix="epidash-"))
        backend = ibis.duckdb.connect(
            memory_limit=_MEMORY, temp_directory=spill, autoinstall_known_extensions=False
        )
        stack.callback(_disconnect, backend)
        return files_engine(backend, Path(source.location).expanduser())
    scheme = urlsplit(source.location).scheme.replace("postgresql", "postgres")
    try:
        if scheme == "spark":
            return spark_engine(source.location, source.table)
        backend = ibis.connect(source.location, **_READ_ONLY.get(scheme, {}))
    except ImportError:
        extra = _EXTRAS.get(scheme, f"'ibis-framework[{scheme}]'")
        raise InputError(
            f"This source needs a driver that is not installed. Add it with: pip install {extra}",
            code="source",
        ) from None
    stack.callback(_disconnect, backend)
    schema, _, name = source.table.rpartition(".")
    return Engine(backend, backend.table(name, database=schema or None))


def _disconnect(backend: Any) -> None:
    with suppress(Exception):  # A lost connection cannot be closed.
        backend.disconnect()


def _without_secrets(message: str, source: Source) -> str:
    for secret in map("".join, _SECRETS.findall(source.location)):
        message = message.replace(secret, "…").replace(unquote(secret), "…")
    return message
