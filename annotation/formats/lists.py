"""A small table that a person keeps in Excel, such as a dictionary."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.formats.layout import plain
from bingli.annotation.formats.options import Options
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.formats.table import Table
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.text import is_blank


def words(cell: str) -> tuple[str, ...]:
    """The items of a list typed in one cell. The comma in 1,6-二磷酸果糖 is no separator."""
    parts = re.split(r"[;；、|\r\n]|(?<!\d)[,，]|[,，](?!\d)|(?<=[一-鿿])\s+(?=[一-鿿])", cell)
    return tuple(dict.fromkeys(part.strip() for part in parts if not is_blank(part)))


def read_list(
    path: Path, headers: Mapping[str, str], expected: str, warn: Warn
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row's place, and its cells under the keys of `headers`.

    `headers` has a pattern for each column's title. A row is skipped if its cell in the first of
    these columns is empty.
    """
    found = False
    for table in Inputs([path], Options(), warn).tables(any_web_table=True):
        header, places = _header(table, headers)
        if next(iter(headers)) not in places:
            continue
        for number, row in islice(enumerate(table.rows(), 1), header, None):
            cells = dict.fromkeys(headers, "")
            cells |= {key: row[at].strip() for key, at in places.items() if at < len(row)}
            if cells[next(iter(headers))] and row != table.head[header - 1]:
                found = True
                yield f"{path}, {table.place(number)}", cells
    if not found:
        raise Problem(
            _(
                "{path} has no rows under a header like this one: {expected}",
                path=path,
                expected=expected,
            )
        )


def _header(table: Table, headers: Mapping[str, str]) -> tuple[int, dict[str, int]]:
    """The number of the row that has most of the titles, and where each is."""
    best: tuple[int, dict[str, int]] = 0, {}
    for number, row in enumerate(table.head[:30], 1):
        places: dict[str, int] = {}
        for at, title in enumerate(map(plain, row)):
            for key, pattern in headers.items():
                if re.fullmatch(pattern, title):
                    places.setdefault(key, at)
        if len(places) > len(best[1]):
            best = number, places
    return best
