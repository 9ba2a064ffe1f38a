"""Extractors for the window. An LLM runs in a child process, since it may run out of memory."""

import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import TypeVar

from bingli.annotation.spans import Span
from bingli.core.models.extractor import Extractor
from bingli.core.models.folders.card import Card, read_card
from bingli.core.models.loading import Model, load_extractor
from bingli.core.runtime.child import Child
from bingli.core.runtime.progress import SILENT, Progress

T = TypeVar("T")


def kept_extractor(model: Model) -> Extractor:
    """The last two models stay loaded, so that a second note is quick."""
    return _kept(model, isinstance(model, Path) and read_card(model).created)


@lru_cache(maxsize=2)
def _kept(model: Model, _version: object) -> Extractor:
    if isinstance(model, Path) and (card := read_card(model)).kind == "llm":
        return SubprocessExtractor(model, card)
    return load_extractor(model)


class SubprocessExtractor(Extractor):
    """A model loaded in a child process. If the child dies, the next call starts another."""

    def __init__(self, folder: Path, card: Card) -> None:
        self._folder, self._card, self._turn = folder, card, Lock()
        self._child: Child | None = None
        self.name, self.types, self.roles = card.name, card.types, card.roles
        self.version, self.notes_at_once = self._call(partial(_describe, folder))

    def _call(self, work: Callable[[Progress], T]) -> T:
        with self._turn:
            if not (self._child and self._child.is_alive):
                self._child = Child()
                weakref.finalize(self, self._child.close)
            return self._child.call(work, SILENT)

    def knows(self, text: str) -> bool:
        return self._card.knows(text)

    def remarks(self) -> list[str]:
        return self._call(partial(_remarks, self._folder))

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        return iter(self._call(partial(_extract, self._folder, list(texts))))


_loaded_in_child = cache(load_extractor)


def _describe(folder: Path, _progress: Progress) -> tuple[str, int]:
    extractor = _loaded_in_child(folder)
    return extractor.version, extractor.notes_at_once


def _remarks(folder: Path, _progress: Progress) -> list[str]:
    return _loaded_in_child(folder).remarks()


def _extract(folder: Path, texts: list[str], _progress: Progress) -> list[list[Span]]:
    return list(_loaded_in_child(folder).extract(texts))
