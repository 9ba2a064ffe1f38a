"""Where a command saves its progress, as the window saves it in the project."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from bingli.annotation.language import _
from bingli.annotation.problems import writing
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.extraction.pipeline import ENTITIES, join_versions
from bingli.core.extraction.runner import Item
from bingli.core.runtime.progress import Progress

KEY_LENGTH = 16


class Journal:
    """A file beside the output with a line for each note: its hash and offsets, never its words."""

    def __init__(self, output: Path, model_version: str, progress: Progress) -> None:
        self._output, self._version, self._progress = output, model_version, progress
        self._path = output.with_name(f".{output.name}.journal")
        self._restored = 0

    def _key(self, text: str) -> bytes:
        return sha256((self._version + text).encode()).hexdigest()[:KEY_LENGTH].encode()

    def items(self, records: Iterable[Record]) -> Iterator[Item]:
        """The records, of which the first have the spans that an interrupted run saved."""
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
                spans = tuple(Span(*span) for span in json.loads(line[KEY_LENGTH:]))
                yield Item(
                    number, replace(record, spans=spans), join_versions({ENTITIES: self._version})
                )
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
                    spans = [
                        [s.start, s.end, s.type, None, s.confidence]
                        for s in item.record.spans or ()
                    ]
                    file.write(self._key(item.record.text) + json.dumps(spans).encode() + b"\n")

    def discard(self) -> None:
        with writing(self._output):
            self._path.unlink(missing_ok=True)
