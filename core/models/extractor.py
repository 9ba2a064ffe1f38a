"""What every kind of model offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum

from bingli.annotation.records import Span


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class Extractor(ABC):
    name: str
    version: str
    """Changes whenever its results might."""
    types: Sequence[str]

    def knows(self, text: str) -> bool:
        """Whether it was trained on this very text."""
        return False

    def remarks(self) -> list[str]:
        """What the user should hear about the results since this was last asked."""
        return []

    @abstractmethod
    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        """The spans of each text, in order. It reads only a bounded way ahead."""
