"""Gives each character one token, so that offsets need no alignment.

A base model's own tokenizer merges 40mg, drops spaces and knows no capitals or curly quotes.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path

from bingli.annotation.text import fold_character

_PLAIN = {"“": '"', "”": '"', "‘": "'", "’": "'", "—": "-"}


def _spelling(character: str) -> str:
    """Fold letters and digits. Chinese punctuation keeps its width, as in pretraining."""
    return fold_character(character) if character.isalnum() else _PLAIN.get(character, character)


@dataclass(frozen=True)
class Vocabulary:
    """Holds the token id of each character, and the ids of the special tokens."""

    ids: dict[str, int]
    first: int
    last: int
    pad: int
    unknown: int
    mask: int

    def id_of(self, character: str) -> int:
        ids = self.ids
        return ids.get(_spelling(character), ids.get(fold_character(character), self.unknown))

    @cached_property
    def _remembered_id(self) -> Callable[[str], int]:
        return cache(self.id_of)

    def ids_of(self, text: str) -> list[int]:
        return list(map(self._remembered_id, text))

    def as_input(self, ids: list[int]) -> list[int]:
        """Add [CLS] before a piece's token ids and [SEP] after them, as the encoder expects."""
        return [self.first, *ids, self.last]

    def encode(self, text: str) -> list[int]:
        return self.as_input(self.ids_of(text))

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), ensure_ascii=False), encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> "Vocabulary":
        return cls(**json.loads(path.read_bytes()))
