"""Lets an interrupted command skip the records that it has done."""

import json
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import chain, tee
from pathlib import Path

from bingli.annotation.language import _
from bingli.annotation.problems import writing
from bingli.annotation.records import Span
from bingli.core.models.extractor import Extractor
from bingli.core.runtime.progress import Progress


class Journalled(Extractor):
    """Keeps a line for each text beside the output: its hash and offsets, never its words."""

    def __init__(self, extractor: Extractor, output: Path, progress: Progress) -> None:
        self._extractor, self._output, self._progress = extractor, output, progress
        self._path = output.with_name(f".{output.name}.journal")
        self.name, self.version, self.types = extractor.name, extractor.version, extractor.types

    def knows(self, text: str) -> bool:
        return self._extractor.knows(text)

    def discard(self) -> None:
        with writing(self._output):
            self._path.unlink(missing_ok=True)

    def _key(self, text: str) -> bytes:
        return sha256((self.version + text).encode()).hexdigest()[:16].encode()

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        remaining, done, kept = iter(texts), 0, 0
        with writing(self._output), self._path.open("a+b") as journal:
            journal.seek(0)
            for text in remaining:
                line = journal.readline()
                if not (line.startswith(self._key(text)) and line.endswith(b"]\n")):
                    remaining = chain([text], remaining)
                    break
                done, kept = done + 1, kept + len(line)
                found = json.loads(line[16:])
                yield [Span(*span) for span in found]
            if done:
                self._progress.note(_("Records done by an interrupted run: {count}.", count=done))
            journal.truncate(kept)
            ours, theirs = tee(remaining)
            for text, spans in zip(ours, self._extractor.extract(theirs), strict=True):
                found = [[s.start, s.end, s.type, s.assertion, s.confidence] for s in spans]
                journal.write(self._key(text) + json.dumps(found).encode() + b"\n")
                yield spans
