"""What every kind of model offers."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Protocol

from bingli.annotation.records import Span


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
