"""A file's bytes as text."""

import re

import charset_normalizer

from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import quoted
from epidash.datasets.wording import some

ENCODINGS = {
    "utf_8": "Unicode (UTF-8)",
    "utf_16": "Unicode (UTF-16)",
    "cp1252": "Western European (Windows)",
    "cp1250": "Central European (Windows)",
    "cp1251": "Cyrillic (Windows)",
    "cp1253": "Greek (Windows)",
    "cp1254": "Turkish (Windows)",
    "cp1255": "Hebrew (Windows)",
    "cp1256": "Arabic (Windows)",
    "cp1257": "Baltic (Windows)",
    "cp874": "Thai (Windows)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean",
    "gb18030": "Chinese (simplified)",
    "cp950": "Chinese (traditional)",
    "utf_16_le": "Unicode (UTF-16 without a mark)",
    "mac_roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
}
GUESSED_ENCODING = "encoding"
"""The code of the notice on a file that is not Unicode."""
_AUTOMATIC = ["utf_8", "utf_16", "utf_32", "cp1252"]


def as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8, and the encoding that it was in."""
    if encoding is not None:
        try:
            return content.decode(encoding).encode(), encoding
        except (LookupError, UnicodeError):
            raise InputError(f"The file is not {quoted(encoding)} text.") from None
    if content.isascii():
        return content, "utf_8"
    # No sample is judged as prose, since a column of "≥65" would then count against UTF-8.
    found = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=_AUTOMATIC, preemptive_behaviour=False
    ).best()
    if found is None:
        raise InputError(
            "The file is not a table of text in Unicode or a Western European encoding. If it is "
            "text, choose its encoding."
        )
    return content if found.encoding == "utf_8" else str(found).encode(), found.encoding


def encoding_notices(utf8: bytes, encoding: str) -> list[Notice]:
    """For a guessed encoding. Only the user can tell whether its letters are right."""
    if encoding.startswith("utf") or not (letter := re.search(rb"[^\x00-\x7f]", utf8)):
        return []
    at = letter.start()
    before = re.split(r"[\s,;|\"]", utf8[max(0, at - 20) : at].decode())[-1]
    after = re.split(r"[\r\n\t ,;|\"]", utf8[at : at + 80].decode(errors="ignore")[:20])[0]
    message = (
        f"The file does not state its encoding. Read as {ENCODINGS[encoding]} text, it holds "
        f"{some([before + after])}. If that looks wrong, choose its encoding."
    )
    return [Notice(code=GUESSED_ENCODING, message=message)]
