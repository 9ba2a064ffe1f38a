"""Where a command saves its progress, as the window saves it in the project."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from bingli.annotation.labelling import Relation
from bingli.annotation.language import _
from bingli.annotation.problems import writing
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.extraction.pipeline import ENTITIES, as_the_model_gave, join_versions
from bingli.core.extraction.runner import Item
from bingli.core.extraction.stages.codes import models_spans
from bingli.core.models.extractor import Extractor
from bingli.core.runtime.progress import Progress

KEY_LENGTH = 16


class Journal:
    """A file beside the output, with each finished note's hash and spans but not its text."""

    def __init__(self, output: Path, model: Extractor, progress: Progress) -> None:
        self._output, self._version, self._progress = output, model.version, progress
        self._attributes = model.attributes
        self._path = output.with_name(f".{output.name}.journal")
        self._restored = 0

    def _key(self, text: str) -> bytes:
        return sha256(f"{self._version} {text}".encode()).hexdigest()[:KEY_LENGTH].encode()

    def items(self, records: Iterable[Record]) -> Iterator[Item]:
        """Yield the records. Those that an interrupted run finished come with their saved spans."""
        remaining = enumerate(records)
        first_new, kept_bytes = [], 0
        with writing(self._output), self._path.open("a+b") as file:
            file.seek(0)
            for number, record in remaining:
                line = file.readline()
                if not (line.startswith(self._key(record.text)) and line.endswith(b"]\n")):
                    first_new.append(Item(number, record))
                    break
                self._restored, kept_bytes = number + 1, kept_bytes + len(line)
                restored = _with_saved(record, json.loads(line[KEY_LENGTH:]))
                yield Item(number, restored, join_versions({ENTITIES: self._version}))
            file.truncate(kept_bytes)
        if self._restored:
            self._progress.note(
                _("Records done by an interrupted run: {count}.", count=self._restored)
            )
        yield from first_new
        yield from (Item(number, record) for number, record in remaining)

    def save(self, batch: Sequence[Item]) -> None:
        with writing(self._output), self._path.open("ab") as file:
            for item in batch:
                if item.id >= self._restored:
                    saved = json.dumps(self._saved(item.record)).encode()
                    file.write(self._key(item.record.text) + saved + b"\n")

    def _saved(self, record: Record) -> list[Any]:
        spans = (as_the_model_gave(span, self._attributes) for span in models_spans(record))
        return [
            [
                [s.start, s.end, s.type, s.assertion, s.confidence, s.id, s.attributes, s.doubt]
                for s in spans
            ],
            [[each.head, each.tail, each.type] for each in record.relations],
        ]

    def discard(self) -> None:
        with writing(self._output):
            self._path.unlink(missing_ok=True)


def _with_saved(record: Record, saved: list[Any]) -> Record:
    spans = tuple(
        Span(start, end, kind, assertion, confidence, id=id_, attributes=attributes, doubt=doubt)
        for start, end, kind, assertion, confidence, id_, attributes, doubt in saved[0]
    )
    return replace(record, spans=spans, relations=tuple(Relation(*each) for each in saved[1]))
