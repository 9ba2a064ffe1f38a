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
    """The one that finds a header, or else the most rows of one width.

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


def rows(file: File) -> Iterator[list[str]]:
    head = file.text(SAMPLE)
    declared = _DECLARED.match(head)
    stream = islice(file.lines(), bool(declared), None)
    separator = declared[1] if declared else _separator(head)
    spaced = head.count(f"{separator} ") > 0.9 * head.count(separator)
    reader = csv.reader(stream, delimiter=separator, strict=True, skipinitialspace=spaced)
    began = 1
    try:
        for row in reader:
            yield row
            began = reader.line_num + 1
    except csv.Error as error:
        raise file.problem(
            _("a quotation mark is not closed or not doubled, so the cells cannot be told apart"),
            line(began + bool(declared)),
        ) from error
