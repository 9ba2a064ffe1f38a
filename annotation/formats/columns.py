"""A character and its tag on each line: BIO, BMES or BIOES."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from bingli.annotation.formats.file import File, line
from bingli.annotation.formats.labels import non_blank_spans
from bingli.annotation.formats.read_report import Warn, abridged
from bingli.annotation.language import _
from bingli.annotation.records import Record, Source
from bingli.annotation.spans import Span, outermost
from bingli.annotation.tags import BIO, from_tags, to_tags
from bingli.annotation.text import is_blank, is_invisible

SUFFIXES = (".bio", ".bmes", ".bioes", ".conll", ".iob")

_TAG = re.compile(r"O|[BIMES][-_].+")
_ESCAPE = re.compile(r"<U\+([0-9A-CEF][0-9A-F]{3}|(?:[1-9A-F]|10)[0-9A-F]{4})>")


def recognises(head: str) -> bool:
    rows = [row for row in head.splitlines()[:200] if row.strip()]
    return len(rows) > 1 and sum(_split(row) is not None for row in rows) >= 0.8 * len(rows)


def _split(row: str) -> tuple[str, str] | None:
    """The token and the tag. The first character is the token's, even if it is a space."""
    rest = row[1:].rstrip()
    parts = rest.split("\t" if "\t" in rest else " ")
    if not _TAG.fullmatch(tag := parts[-1].strip()):
        return None
    if len(parts) == 1:
        return (" ", tag) if row[0].isspace() else None
    token = row[0] + parts[0].strip()
    return (chr(int(escape[1], 16)) if (escape := _ESCAPE.fullmatch(token)) else token), tag


def read(file: File) -> Iterator[Record]:
    report = file.new_report()
    rows: list[tuple[str, str]] = []
    for number, row in enumerate(chain(file.lines(), [""]), 1):
        if row.strip() and not row.startswith("-DOCSTART-"):
            if not (pair := _split(row)):
                raise file.problem(
                    _("expected a character and a tag such as B-Dis or O"), line(number)
                )
            rows.append(pair)
        elif rows:
            report.read += 1
            yield _record(file, number - len(rows), rows)
            rows = []


def _record(file: File, first_line: int, rows: list[tuple[str, str]]) -> Record:
    by_word = any(len(token) > 1 for token, _tag in rows)
    text, edges = "", []
    for token, _tag in rows:
        if by_word and text and (text[-1] + token[0]).isascii() and (text[-1] + token[0]).isalnum():
            text += " "
        edges.append((len(text), len(text) + len(token)))
        text += token
    spans = (
        Span(edges[span.start][0], edges[span.end - 1][1], span.type)
        for span in from_tags([tag for _token, tag in rows])
    )
    kept = non_blank_spans(text, spans, lambda cause: file.warn_about(cause, line(first_line)))
    return Record(text, kept, source=Source(file.name, row=first_line))


def _shown(character: str) -> str:
    return f"<U+{ord(character):04X}>" if is_invisible(character) else character


def bio_rows(record: Record, scheme: str = BIO) -> Iterator[tuple[str, str]]:
    tags = to_tags(len(record.text), record.spans or (), scheme)
    return zip(map(_shown, record.text), tags, strict=True)


def lines(scheme: str, records: Iterable[Record], warn: Warn) -> Iterator[str]:
    unlabelled, written = 0, 0
    nested: list[str] = []
    for number, record in enumerate(records, 1):
        # Tagging it all O would say that it was labelled and has no entities.
        if record.spans is None or is_blank(record.text):
            unlabelled += 1
            continue
        nested += [
            _("record {number} at {start}–{end}", number=number, start=span.start, end=span.end)
            for span in sorted(set(record.spans) - set(outermost(record.spans)))
        ]
        if written:
            yield "\n"
        yield "".join(f"{token}\t{tag}\n" for token, tag in bio_rows(record, scheme))
        written += 1
    if unlabelled:
        warn(_("Records left out because they are empty or unlabelled: {count}.", count=unlabelled))
    if nested:
        where = abridged(nested, 20, "; ")
        warn(
            _(
                "Tags cannot hold nested entities. Left out: {count} ({places}).",
                count=len(nested),
                places=where,
            )
        )
