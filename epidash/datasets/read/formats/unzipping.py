"""Zip files that are unpacked no further than they declare."""

import io
import zipfile
from typing import IO

from epidash.core.errors import InputError
from epidash.datasets.read import limits

_MOST_MEMBERS = 100_000
_DIRECTORY_ENTRY = b"PK\x01\x02"


def list_zip(content: bytes) -> zipfile.ZipFile:
    """The size of a member is left for its reader to check."""
    if content.count(_DIRECTORY_ENTRY) > _MOST_MEMBERS:
        raise limits.too_large(f"holds over {_MOST_MEMBERS:,} other files")
    return zipfile.ZipFile(io.BytesIO(content))


def open_zip(content: bytes) -> zipfile.ZipFile:
    """One whose members all fit in memory."""
    archive = list_zip(content)
    size = sum(member.file_size for member in archive.infolist())
    limits.check_size(size, unzipped=True)
    limits.check_room(text=size)
    return archive


def open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """Always give `read` a size. Python unpacks all that it can otherwise."""
    # Only with Deflate does it heed the size.
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("It is zipped by an unusual method. Unzip it first.")
    return archive.open(name)


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    with open_member(archive, name) as stream:
        return stream.read(archive.getinfo(name).file_size)
