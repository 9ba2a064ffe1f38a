"""The interface that every kind of model implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import NamedTuple

from bingli.annotation.labelling import Relation
from bingli.annotation.roles import Role
from bingli.annotation.spans import Span
from bingli.core.terminology.dictionary import ScannedText


class Device(StrEnum):
    """Where a model should compute. AUTO takes the GPU when there is one."""

    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class Found(NamedTuple):
    """What a model finds in one text. Where there are relations, the spans have their ids."""

    spans: list[Span]
    relations: tuple[Relation, ...] = ()


class Extractor(ABC):
    """Finds the entities in texts."""

    name: str
    version: str
    """Changes whenever its results might."""
    types: Sequence[str]
    attributes: Sequence[str] = ()
    """The attributes that it gives its spans, which rules do not overwrite."""
    notes_at_once = 1
    """The fewest notes that it reads efficiently in one call."""
    roles: Mapping[str, Role] = MappingProxyType({})
    """The clinical roles that its types had in the corpus that it learned from."""

    def knows(self, text: str) -> bool:
        """Whether it was trained on this very text."""
        return False

    def remarks(self) -> list[str]:
        """Return the warnings for the user that have come up since the last call."""
        return []

    @abstractmethod
    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        """Yield the spans of each text, in order. Only a limited number of texts is read ahead."""

    def extract_scanned(self, texts: Sequence[ScannedText]) -> list[list[Span]]:
        """Like `extract`, for texts in which the built-in terms have already been looked up."""
        return list(self.extract(each.text for each in texts))

    def find(self, texts: Sequence[ScannedText]) -> list[Found]:
        """The spans, with their attributes and relations if the model has learned any."""
        return [Found(spans) for spans in self.extract_scanned(texts)]
