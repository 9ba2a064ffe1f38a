"""brat: X.txt, and its labels in X.ann."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from string import digits

from bingli.annotation.definitions import FLAG
from bingli.annotation.formats import notes
from bingli.annotation.formats.collecting import BROKEN_LINKS, Collector
from bingli.annotation.formats.file import File, line
from bingli.annotation.formats.labels import Malformed, checked
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.language import N_, _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.spans import Span

_LINE = re.compile(r"(?:[TREAMN#]\d+|\*)\t")
_ENTITY = re.compile(r"(T\d+)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(.*))?", re.DOTALL)
_ENCODED = re.compile(r"U(-(?!D[89A-F])[0-9A-F]{4}|-[1-9A-F][0-9A-F]{4})+")


def recognises(head: str) -> bool:
    return not head.strip() or bool(_LINE.match(head.lstrip()))


def label_file(file: File) -> File | None:
    """The .ann file of the pair that this file belongs to, if there is one."""
    path = file.path.with_suffix(".ann")
    if file.path.suffix.lower() not in (".txt", ".ann") or not path.is_file():
        return None
    labels = File(path, path.name, file.encoding, file.warn)
    return labels if recognises(labels.text(4096)) else None


def encoded(name: str) -> str:
    """A name in the few characters that brat allows: 药物 is U-836F-7269."""
    return "-".join(["U", *(f"{ord(character):04X}" for character in name)])


def _decoded(name: str) -> str:
    if not _ENCODED.fullmatch(name):
        return name
    return "".join(chr(int(code, 16)) for code in name.split("-")[1:])


def read(file: File, labels: File) -> Iterator[Record]:
    rows = re.split(r"\r?\n", labels.text())
    for record in notes.read(file, file.text()):
        text, places = record.text, None
        try:
            entities = _entities(text, rows, labels)
        except Problem:
            # The text's line ends may have been changed to CRLF after it was labelled.
            if "\r\n" not in text:
                raise
            entities = _entities(text.replace("\r\n", "\n"), rows, labels)
            places = [at for at in range(len(text) + 1) if text[at - 1 : at + 1] != "\r\n"]
        found = Collector(file.labels)
        for id_, spans in entities:
            found.add(id_, spans)
        _read_details(rows, found)
        yield found.into(record, labels.warn_about, places)


def _entities(text: str, rows: list[str], labels: File) -> list[tuple[str, list[Span]]]:
    entities = []
    for number, row in enumerate(rows, 1):
        try:
            if entity := _ENTITY.fullmatch(row):
                entities.append((entity[1], _parts(text, entity, labels.warn_about)))
            elif row.strip() and (row.startswith("T") or not _LINE.match(row)):
                raise Malformed(_("expected a line such as “T1<tab>Dis 5 9<tab>text”"))
        except Malformed as error:
            raise labels.problem(str(error), line(number)) from error
    return entities


def _read_details(rows: list[str], found: Collector) -> None:
    """An event's trigger gets the event's attributes, and a relation to each of its arguments."""
    lines = [row.split("\t")[:2] for row in rows if _LINE.match(row) and row[0] != "T"]
    triggers = {
        id_: words.split()[0].partition(":")[2]
        for id_, words in lines
        if id_[0] == "E" and words.strip()
    }

    def entity(argument: str) -> str:
        id_ = argument.rpartition(":")[2]
        return triggers.get(id_, id_)

    for id_, words in lines:
        match id_[0], words.split():
            case "A" | "M", [name, target, *value]:
                found.describe(entity(target), _decoded(name), _decoded(" ".join(value)) or FLAG)
            case "R", [name, *ends] if len(ends) == 2:
                head, tail = reversed(ends) if ends[0].startswith("Arg2:") else ends
                found.relate(entity(head), entity(tail), _decoded(name))
            case "*", [name, *members]:
                for head, tail in pairwise(members):
                    found.relate(head, tail, _decoded(name))
            case "E", [_trigger, *arguments]:
                for argument in arguments:
                    role = argument.rpartition(":")[0].rstrip(digits)
                    found.relate(entity(id_), entity(argument), role)
            case "N", _words:
                found.leave_out(N_("links to a vocabulary"))
            case "#", _words:
                found.leave_out(N_("annotators' notes"))
            case _:
                found.leave_out(BROKEN_LINKS)


def _parts(text: str, entity: re.Match[str], warn: Warn) -> list[Span]:
    """The entity's spans. Fragments with only whitespace between them are joined."""
    edges = [tuple(map(int, fragment.split())) for fragment in entity[3].split(";")]
    parts = [checked(text, Span(start, end, _decoded(entity[2]))) for start, end in edges]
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
