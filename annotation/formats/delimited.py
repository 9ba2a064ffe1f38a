"""The rows of a csv or tsv file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from bingli.annotation.formats.file import LONGEST_LINE, File, line
from bingli.annotation.formats.layout import known_names, propose_header
from bingli.annotation.language import _

SUFFIXES = (".csv", ".tsv")
SAMPLE = 100_000

_DECLARED = re.compile(r'"?sep=(.)"?\r?\n')

csv.field_size_limit(LONGEST_LINE)


def _sample(head: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += islice(csv.reader(io.StringIO(head, newline=""), delimiter=separator), 50)
    return rows


def _separator(head: str) -> str:
    """Choose the separator that gives the best header, or else the most rows of equal width.

    `csv.Sniffer` is misled by titles, and by the punctuation in notes.
    """

    def fit(separator: str) -> tuple[int, int]:
        rows = _sample(head, separator)
        header = propose_header(rows)
        names = known_names(rows[header - 1]) if header and len(rows[header - 1]) > 1 else 0
        widths = Counter(len(row) for row in rows if len(row) > 1)
        alike = max(widths.values(), default=0)
        return names, alike if 2 * alike > sum(map(bool, rows)) else 0

    return max(",\t;|", key=fit)


def recognises(head: str) -> bool:
    """Whether a .txt file is a table, as Excel saves one, rather than a note."""
    rows = _sample(head, _separator(head))
    header = propose_header(rows)
    if not header or len(rows[header - 1]) < 2 or known_names(rows[header - 1]) < 2:
        return False
    body = [row for row in rows[header:] if row]
    return sum(len(row) == len(rows[header - 1]) for row in body) > 0.7 * len(body)


def rows(file: File, *, check: bool = False) -> Iterator[list[str]]:
    """Yield the rows. With `check`, warn of a cell that seems to contain other rows."""
    head = file.text(SAMPLE)
    declared = _DECLARED.match(head)
    skipped = 1 if declared else 0
    stream = islice(file.lines(), skipped, None)
    separator = declared[1] if declared else _separator(head)
    spaced = head.count(f"{separator} ") > 0.9 * head.count(separator)
    reader = csv.reader(stream, delimiter=separator, strict=True, skipinitialspace=spaced)
    first_line = skipped + 1
    try:
        for row in reader:
            last_line = skipped + reader.line_num
            if check and last_line > first_line and _holds_rows(row, separator):
                cause = _(
                    "a cell runs on to line {last} and holds what look like whole rows. They "
                    "were read as one row. If they are separate, delete the stray quotation "
                    "marks on these two lines",
                    last=last_line,
                )
                file.warn_about(cause, line(first_line))
            yield row
            first_line = last_line + 1
    except csv.Error as error:
        raise file.problem(
            _("a quotation mark is not closed or not doubled, so the cells cannot be told apart"),
            line(first_line),
        ) from error


def _holds_rows(row: list[str], separator: str) -> bool:
    """Whether a line inside one cell has the row's number of cells, and cells like the row's.

    Two stray quotation marks make one cell of everything between them. Its first line then
    holds the end of a row, its last line the start of one, and the lines between whole rows.
    """
    for column, cell in enumerate(row):
        lines = [text.split(separator) for text in cell.splitlines()]
        if len(lines) < 2:
            continue
        parts = [(lines[0], column, len(row)), (lines[-1], 0, column + 1)]
        parts += [(cells, 0, len(row)) for cells in lines[1:-1]]
        for cells, start, end in parts:
            others = [at for at in range(start, end) if at != column]
            if len(cells) == end - start:
                alike = sum(_kind(cells[at - start]) == _kind(row[at]) for at in others)
                if 2 * alike > len(others) and any(_kind(row[at]) == "number" for at in others):
                    return True
    return False


def _kind(cell: str) -> str:
    """Classify a cell as "number" (any id, date or amount), "words" or "empty"."""
    if re.fullmatch(r"[A-Za-z]{0,4}[\d\s:/.年月日-]*\d[日Xx]?", cell.strip()[:40]):
        return "number"
    return "words" if cell.strip() else "empty"
