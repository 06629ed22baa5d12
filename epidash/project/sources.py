"""The sources that a user may draw on, and the extracts that a project keeps from them."""

import os
import tomllib
from pathlib import Path

from pydantic import ValidationError

from epidash.core.errors import InputError
from epidash.core.records import Record
from epidash.core.wording import quoted
from epidash.datasets.sources.recipe import Origin, Source
from epidash.project.preparation import Preparation
from epidash.project.record import Project
from epidash.project.replacement import NewFile
from epidash.project.settings import hosting, is_listed
from epidash.project.store import audit
from epidash.project.store.database import database
from epidash.project.switching import studies

_VARIABLE = "EPIDASH_SOURCES"


class _Entry(Record):
    location: str
    table: str | None = None
    allowed: tuple[str, ...] = ()


def named_sources(user: str) -> dict[str, Source]:
    """Those in the administrator's file that this user may read."""
    if not (path := os.environ.get(_VARIABLE)):
        return {}
    try:
        entries = {
            name: _Entry.model_validate(e)
            for name, e in tomllib.loads(Path(path).read_text("utf-8")).items()
        }
    except (OSError, tomllib.TOMLDecodeError, ValidationError):
        # The cause could quote a password.
        raise InputError(
            f"The file that {_VARIABLE} names is missing, or is not as the guide to extracts shows."
        ) from None
    return {
        name: Source(location=entry.location, table=entry.table)
        for name, entry in entries.items()
        if hosting() is None or is_listed(user, [each.lower() for each in entry.allowed])
    }


def source_for(name: str, user: str) -> Source:
    """On a team server, only a source that is named for this user: never a path."""
    if source := named_sources(user).get(name):
        return source
    if hosting() is None:
        return Source(location=name)
    raise InputError(
        f"You have no access to the source {quoted(name)}. Ask whoever runs this server."
    )


def record_use(user: str, action: str, name: str) -> None:
    if hosting() is not None:
        with database().transaction() as connection:
            audit.record(connection, user, action, detail=name)


def extracted(origin: Origin, user: str) -> NewFile:
    from epidash.datasets.sources.extraction import extract_file  # Ibis is slow to import.

    content = extract_file(source_for(origin.source, user), origin.extract)
    record_use(user, "extracted", origin.source)
    return NewFile(content, Path(origin.source).name)


def project_from(origin: Origin, user: str) -> Project:
    from epidash.datasets.sources.extraction import reading_of, rows_of

    recipe = origin.extract
    preparation = Preparation(reading=reading_of(recipe), rows=rows_of(recipe), origin=origin)
    return Project(**preparation.replay(*extracted(origin, user))._asdict())


def refreshed_files(project: Project, user: str) -> dict[str, NewFile]:
    """A new extract for each table that is one."""
    origins = {name: study.preparation.origin for name, study in studies(project).items()}
    return {name: extracted(origin, user) for name, origin in origins.items() if origin}
