"""Reading a code list or a dictionary as hospitals keep it: with titles, or with no header."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.formats.layout import known_names, plain
from bingli.annotation.formats.lists import words
from bingli.annotation.formats.options import Options
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.formats.table import Table
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.text import trim
from bingli.core.terminology.rules import rules

HEADER_ROWS = 30
"""The header is looked for among this many rows."""
TITLE_ROWS = 3
"""A list with no header may have this many rows without a code, besides half of the rest."""

_CHINESE = re.compile("[一-鿿]")


class ListRow(NamedTuple):
    """One row of a list, with its place in the file and its type as the file spells it."""

    place: str
    name: str
    code: str
    synonyms: Sequence[str]
    type: str


@dataclass(frozen=True)
class Columns:
    """Where a table's rows begin, and which column holds each part of a row."""

    header_row: int
    """From 1, or 0 if the table has no header."""
    places: Mapping[str, int]

    def rows(self, table: Table) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's number and cells. A header that a paged report repeats is left out."""
        header = table.head[self.header_row - 1] if self.header_row else None
        for number, row in islice(enumerate(table.rows(), 1), self.header_row, None):
            if row != header:
                cells = {key: row[at] for key, at in self.places.items() if at < len(row)}
                yield number, {key: _trimmed(cell) for key, cell in cells.items()}


def _trimmed(cell: str) -> str:
    start, end = trim(cell, 0, len(cell))
    return cell[start:end]


def find_header(table: Table, titles: Mapping[str, Sequence[str]]) -> Columns:
    """The row that has the most of the titles. Each part's patterns are in order of preference."""
    best = Columns(0, {})
    for number, row in enumerate(table.head[:HEADER_ROWS], 1):
        cells = dict(enumerate(map(plain, row)))
        places = {}
        for key, patterns in titles.items():
            found = (at for each in patterns for at in cells if re.fullmatch(each, cells[at]))
            if (at := next(found, None)) is not None:
                places[key] = at
                del cells[at]
        if len(places) > len(best.places):
            best = Columns(number, places)
    return best


def tables_of(path: Path, warn: Warn) -> Iterator[Table]:
    return Inputs([path], Options(), warn).tables()


def clean_code(cell: str) -> str:
    """A code without full-width forms, or the guard that keeps Excel from making it a number."""
    code = unicodedata.normalize("NFKC", cell).strip().removeprefix("'")
    guarded = re.fullmatch('="(.*)"', code)
    return guarded[1] if guarded else code


def is_code(cell: str) -> bool:
    return bool(re.fullmatch(rules("coding")["list"]["code_shape"], clean_code(cell)))


def _guess_columns(table: Table) -> Columns:
    """For a list with no header: the first column of codes, and the first of Chinese names."""
    rows = [row for row in table.head if any(map(is_code, row))]
    places: dict[str, int] = {}
    for at in range(max(map(len, rows), default=0)):
        cells = [row[at] for row in rows if at < len(row)]
        if 2 * sum(map(is_code, cells)) > len(rows):
            places.setdefault("code", at)
        elif 2 * len({cell for cell in cells if _CHINESE.search(cell)}) > len(rows):
            places.setdefault("name", at)
    if len(places) < 2 or 2 * len(rows) < sum(map(any, table.head)) - TITLE_ROWS:
        return Columns(0, {})
    return Columns(table.head.index(rows[0]), places)


def _columns(table: Table) -> Columns:
    titled = find_header(table, rules("coding")["list"]["titles"])
    if "name" in titled.places and "code" in titled.places:
        return titled
    untitled = _guess_columns(table)
    if "name" not in titled.places:
        # A table with titles such as 病案号 and 科室 lists patients, whose numbers may look like
        # codes.
        is_export = any(known_names(row) > 1 for row in table.head[: untitled.header_row])
        return titled if is_export else untitled
    code = untitled.places.get("code")
    if code is None or code in titled.places.values():
        return titled
    return Columns(titled.header_row, {**titled.places, "code": code})


def _code(cells: Mapping[str, str]) -> str:
    """The main code. The additional one completes a dagger code, or stands in for a missing one."""
    main, second = clean_code(cells.get("code", "")), clean_code(cells.get("second_code", ""))
    if main.endswith(("+", "†")):
        return main + second
    return main or second


def read_rows(path: Path, warn: Warn) -> Iterator[ListRow]:
    """Each row that has a name. Its code may be missing."""
    skipped, found = [], False
    for table in tables_of(path, warn):
        columns = _columns(table)
        if "name" not in columns.places:
            if not table.is_empty:
                skipped.append(table)
            continue
        for number, cells in columns.rows(table):
            if cells.get("name"):
                found = True
                synonyms = words(cells["synonyms"]) if cells.get("synonyms") else ()
                place, type_name = table.place(number), cells.get("type", "")
                yield ListRow(place, cells["name"], _code(cells), synonyms, type_name)
    if not found:
        raise Problem(
            _(
                "{path} has no rows under a header like this one: {expected}",
                path=path,
                expected=_("Name, Code, Synonyms, Type"),
            )
        )
    for table in skipped:
        table.file.warn_about(_("it was left out, as it has no column of names"), table.place())
