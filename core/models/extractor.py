"""What every kind of model offers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import tee
from typing import Protocol

from bingli.annotation.records import Record, Span


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class Extractor(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str:
        """Changes whenever its results might."""

    @property
    def types(self) -> Sequence[str]: ...

    def knows(self, text: str) -> bool:
        """Whether it was trained on this very text."""

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        """The spans of each text, in order. It reads only a bounded way ahead."""


def predict(extractor: Extractor, records: Iterable[Record]) -> Iterator[Record]:
    """The records with the extractor's spans in place of any they had. It sees only their text."""
    ours, theirs = tee(records)
    found = extractor.extract(record.text for record in theirs)
    for record, spans in zip(ours, found, strict=True):
        learned = extractor.knows(record.text)
        yield replace(record, spans=tuple(sorted(spans)), model=extractor.name, learned=learned)
