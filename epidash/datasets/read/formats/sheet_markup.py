"""What the XML of a workbook says and calamine does not: size, hidden rows, unsaved results."""

import html
import posixpath
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from xml.etree import ElementTree

from epidash.core.errors import InputError
from epidash.core.progress import checkpoint
from epidash.datasets.read.formats.unzipping import read_member
from epidash.datasets.read.limits import check_room, check_shape

MOST_SHEET_CELLS = 50_000_000
"""Every cell between a sheet's corners is held in memory, filled or not."""
_TREE_OVERHEAD = 10
Corner = tuple[int, int]
_TABLE_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|-column)?(?=[\s/>])[^<>]*>")
# Without such an address, a sheet is within the limits.
_FAR_CELL = re.compile(rb'r="(?:[A-Z]{3}|[A-Z]{2}\d{5}|[A-Z]\d{7})')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Z]{1,3})(\d+)"[^<>]*(?<!/)>')
_HIDDEN = re.compile(rb'<(?:\w+:)?(row|col)\s[^<>]*?\bhidden="(?:1|true)"[^<>]*>')
# An empty value is a result only in a cell of the type "str".
_NO_RESULT = re.compile(
    rb'<(?:\w+:)?c\s(?![^<>]*t="str")[^<>]*>\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*'
    rb"(?:<(?:\w+:)?v\s*(?:/>|></(?:\w+:)?v>)\s*)?</"
)


@dataclass
class Markup:
    """Rows and columns are counted from 0."""

    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    without_result: int = 0
    merged: list[tuple[Corner, Corner]] = field(default_factory=list)
    """For OpenDocument only, since calamine gives Excel's."""
    is_known: bool = True


def check_extent(archive: zipfile.ZipFile) -> None:
    """One stray cell far from the rest would exhaust memory."""
    for member in archive.namelist():
        if member.lower().endswith("workbook.bin"):
            raise InputError("Binary workbooks are not read. Save it as .xlsx.")
        is_sheet = member.lower().endswith(".xml") and member != "content.xml"
        if is_sheet and _FAR_CELL.search(content := read_member(archive, member)):
            letters, last_row = {b"A"}, 0
            for cell in _FILLED_CELL.finditer(content):
                letters.add(cell[1])
                last_row = max(last_row, int(cell[2]))
            last = max(letters, key=lambda name: (len(name), name))
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))
            check_shape(last_row, columns, MOST_SHEET_CELLS)


def _attribute(tag: bytes, name: bytes, default: int = 1) -> int:
    found = re.search(name + rb'="(\d+)"', tag) if name in tag else None
    return int(found[1]) if found else default


def open_document(content: bytes) -> dict[str, Markup]:
    """Of each sheet, whose size is checked on the way. A run of equal cells is written once."""
    sheets: dict[str, Markup] = defaultdict(Markup)
    sheet = Markup()
    row = height = column = widest = 0
    for match in _TABLE_TAG.finditer(content):
        tag, part = match[0], match[1]
        times = _attribute(tag, b"-repeated")
        if part is None:
            name = re.search(rb'table:name="([^"]*)"', tag)
            sheet = sheets[html.unescape(name[1].decode()) if name else ""]
            row = height = column = widest = 0
        elif part == b"-row":
            checkpoint()
            row, height, column = row + height, times, 0
            if b'visibility="collapse"' in tag or b'visibility="filter"' in tag:
                sheet.hidden_rows.append(range(row, row + times))
        else:
            if b"value-type" in tag:
                widest = max(widest, column + times)
                check_shape(row + height, widest, MOST_SHEET_CELLS)
            elif b"table:formula" in tag and tag.endswith(b"/>"):
                sheet.without_result += times * height
            elif b'visibility="collapse"' in tag:
                sheet.hidden_columns.append(range(column, column + times))
            if (spanned := _attribute(tag, b"rows-spanned")) > 1:
                sheet.merged.append(((row, column), (row + spanned - 1, column)))
            column += times
    return sheets


def excel(archive: zipfile.ZipFile, name: str) -> Markup:
    sheet, content = Markup(), read_member(archive, _excel_member(archive, name))
    for match in _HIDDEN.finditer(content) if b"hidden=" in content else ():
        if match[1] == b"row":
            row = _attribute(match[0], b" r")
            sheet.hidden_rows.append(range(row - 1, row))
        else:
            first, last = _attribute(match[0], b"min"), _attribute(match[0], b"max")
            sheet.hidden_columns.append(range(first - 1, last))
    if b"f>" in content:
        sheet.without_result = sum(1 for _ in _NO_RESULT.finditer(content))
    return sheet


def _excel_member(archive: zipfile.ZipFile, name: str) -> str:
    members = {member.lower().replace("\\", "/"): member for member in archive.namelist()}
    book = next(member for member in members if member.endswith("workbook.xml"))
    folder = posixpath.dirname(book)
    links = posixpath.join(folder, "_rels", "workbook.xml.rels")
    sheets = _parsed(archive, members[book]).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    targets = _parsed(archive, members[links])
    target = next(link.attrib["Target"] for link in targets if link.get("Id") == key)
    return members[posixpath.normpath(posixpath.join("/", folder, target.lower())).lstrip("/")]


def _parsed(archive: zipfile.ZipFile, member: str) -> ElementTree.Element:
    check_room(text=_TREE_OVERHEAD * archive.getinfo(member).file_size)
    return ElementTree.fromstring(read_member(archive, member))
