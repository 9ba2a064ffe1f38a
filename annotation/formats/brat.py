"""brat: X.txt, and its labels in X.ann."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from bingli.annotation.formats import notes
from bingli.annotation.formats.file import File, Warn, line
from bingli.annotation.formats.labels import Malformed, checked, visible
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.spans import ASSERTIONS, Span

_LINE = re.compile(r"(?:[TREAMN#]\d+|\*)\t")
_ENTITY = re.compile(r"(T\d+)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(.*))?", re.DOTALL)
_BREAKS = "\r\n"


def recognises(head: str) -> bool:
    return not head.strip() or bool(_LINE.match(head.lstrip()))


def label_file(file: File) -> File | None:
    """The .ann file of the pair that this file belongs to, if there is one."""
    path = file.path.with_suffix(".ann")
    if file.path.suffix.lower() not in (".txt", ".ann") or not path.is_file():
        return None
    labels = File(path, path.name, file.encoding, file.warn)
    return labels if recognises(labels.text(4096)) else None


def read(file: File, labels: File) -> Iterator[Record]:
    def warn(cause: str) -> None:
        file.warn(labels.describe(cause))

    rows = re.split(r"\r?\n", labels.text())
    for record in notes.read(file, file.text()):
        try:
            found = _entities(record.text, rows, labels, warn)
        except Problem:
            # The text may have been given CRLF since it was labelled.
            if "\r\n" not in record.text:
                raise
            found = _entities(record.text.replace("\r\n", "\n"), rows, labels, warn)
            places = [
                at for at in range(len(record.text) + 1) if record.text[at - 1 : at + 1] != "\r\n"
            ]
            found = [replace(s, start=places[s.start], end=places[s.end]) for s in found]
        yield replace(record, spans=visible(record.text, found, warn))


def _entities(text: str, rows: list[str], labels: File, warn: Warn) -> list[Span]:
    attributes: dict[str, dict[str, str]] = {}
    for row in rows:
        if attribute := re.fullmatch(r"[AM]\d+\t(\S+) (T\d+) ?(.*)", row.strip()):
            attributes.setdefault(attribute[2], {})[attribute[1]] = attribute[3] or "true"
    spans = []
    for number, row in enumerate(rows, 1):
        try:
            if entity := _ENTITY.fullmatch(row):
                given = attributes.get(entity[1], {})
                assertion = given.pop("Assertion") if given.get("Assertion") in ASSERTIONS else None
                spans += [
                    replace(s, assertion=assertion, attributes=given)
                    for s in _parts(text, entity, warn)
                ]
            elif row.strip() and (row.startswith("T") or not _LINE.match(row)):
                raise Malformed(_("expected a line such as “T1<tab>Dis 5 9<tab>text”"))
        except Malformed as error:
            raise labels.problem(str(error), line(number)) from error
    return spans


def _parts(text: str, entity: re.Match[str], warn: Warn) -> list[Span]:
    """The entity's spans. Fragments with only whitespace between them are joined."""
    edges = [tuple(map(int, fragment.split())) for fragment in entity[3].split(";")]
    parts = [checked(text, Span(start, end, entity[2])) for start, end in edges]
    there = "".join(text[part.start : part.end] for part in parts)
    if entity[4] is not None and "".join(there.split()) != "".join(entity[4].split()):
        checked(text, replace(parts[0], end=parts[-1].end), entity[4])
    joined = parts[:1]
    for part in parts[1:]:
        if part.start >= joined[-1].end and not text[joined[-1].end : part.start].strip():
            joined[-1] = replace(joined[-1], end=part.end)
        else:
            joined.append(part)
    if joined[1:]:
        warn(_("{id} is in several pieces, and each became a span", id=entity[1]))
    return joined


def files(records: Iterable[Record], warn: Warn) -> Iterator[tuple[str, str]]:
    """Each file's name and content."""
    types: dict[str, str] = {}
    for number, record in enumerate(records, 1):
        # Reading removes one byte-order mark, so a text that starts with one needs two.
        mark = "\ufeff" if record.text.startswith("\ufeff") else ""
        yield f"{number:06}.txt", mark + record.text
        rows = []
        for at, span in enumerate(record.spans or (), 1):
            kind = types.setdefault(span.type, "_".join(span.type.split()))
            parts = [*re.compile(f"[^{_BREAKS}]+").finditer(record.text, span.start, span.end)]
            edges = ";".join(f"{part.start()} {part.end()}" for part in parts)
            rows.append(f"T{at}\t{kind} {edges}\t{' '.join(part[0] for part in parts)}\n")
            if span.assertion:
                rows.append(f"A{at}\tAssertion T{at} {span.assertion}\n")
            if (parts[0].start(), parts[-1].end()) != (span.start, span.end):
                warn(
                    _(
                        "Record {number}: brat cannot hold a line end at an entity's edge.",
                        number=number,
                    )
                )
        if record.spans is not None:
            yield f"{number:06}.ann", "".join(rows)
    if spaced := [name for name, written in types.items() if name != written]:
        warn(_("Spaces in these types became underscores: {types}", types=", ".join(spaced)))
    attribute = f"Assertion\tArg:<ENTITY>, Value:{'|'.join(ASSERTIONS)}"
    sections = [
        "[entities]",
        *types.values(),
        "[relations]",
        "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>",
        "[events]",
        "[attributes]",
        attribute,
    ]
    yield "annotation.conf", "\n".join([*sections, ""])
