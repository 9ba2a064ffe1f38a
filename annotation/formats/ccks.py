"""The CCKS tasks: JSON Lines in 2019 and 2020, and pairs of files in 2017 and 2018."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from bingli.annotation.formats import notes
from bingli.annotation.formats.file import File, line
from bingli.annotation.formats.labels import (
    Malformed,
    checked,
    entities,
    exclusive_end,
    need,
    non_blank_spans,
)
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.spans import Span

_ORIGINAL = "original.txt"


def recognises(item: dict[str, Any]) -> bool:
    return "originalText" in item


def parse(item: dict[str, Any], warn: Warn) -> Record:
    text = need(item, "originalText", str)

    def span(entity: Any) -> Span:
        start, end = need(entity, "start_pos", int), need(entity, "end_pos", int)
        return checked(text, Span(start, end, need(entity, "label_type", str)))

    return Record(text, entities(item, text, span, warn))


def item(record: Record) -> dict[str, Any]:
    listed = [
        {"label_type": span.type, "overlap": 0, "start_pos": span.start, "end_pos": span.end}
        for span in record.spans or ()
    ]
    return {"originalText": record.text} | ({} if record.spans is None else {"entities": listed})


def text_file(path: Path) -> Path:
    """If the path is the label file of a pair, return its text file. Otherwise return the path."""
    original = path.with_name(path.name + _ORIGINAL)
    return original if original.is_file() else path


def label_file(path: Path) -> Path | None:
    labels = (
        path.with_name(path.name.removesuffix(_ORIGINAL))
        if path.name.endswith(f".txt{_ORIGINAL}")
        else None
    )
    return labels if labels and labels.is_file() else None


def read_pair(file: File, labels_path: Path) -> Iterator[Record]:
    labels = File(labels_path, labels_path.name, file.encoding, file.warn)
    for record in notes.read(file, file.text()):
        spans = []
        for number, row in enumerate(labels.text().splitlines(), 1):
            try:
                spans += [_row(record.text, row)] if row.strip() else []
            except Malformed as error:
                raise labels.problem(str(error), line(number)) from error
        kept = non_blank_spans(record.text, spans, labels.warn_about)
        yield replace(record, spans=kept)


def _row(text: str, row: str) -> Span:
    try:
        mention, first, last, kind = row.rstrip().split("\t")
        start, end = int(first), int(last)
    except ValueError as error:
        raise Malformed(
            _("expected a mention, its start, its end and its type, with tabs between")
        ) from error
    return checked(text, Span(start, exclusive_end(text, start, end, mention), kind), mention)
