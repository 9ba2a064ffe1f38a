"""Extractors for the window. An LLM runs in a process of its own, which may run out of memory."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

from bingli.annotation.language import language, use_language
from bingli.annotation.records import Span
from bingli.core.models.extractor import Extractor
from bingli.core.models.folders.card import Card, read_card
from bingli.core.models.loading import Model, load_extractor
from bingli.core.runtime.batches import batched
from bingli.core.runtime.child import child_died

T = TypeVar("T")
NOTES_AT_ONCE = 10


def kept_extractor(model: Model) -> Extractor:
    """The last two stay loaded, so that a second note is quick."""
    return _kept(model, isinstance(model, Path) and read_card(model).created)


@lru_cache(maxsize=2)
def _kept(model: Model, _version: object) -> Extractor:
    if isinstance(model, Path) and (card := read_card(model)).kind == "llm":
        return _Apart(model, card)
    return load_extractor(model)


class _Apart(Extractor):
    def __init__(self, folder: Path, card: Card) -> None:
        self._folder, self._card = folder, card
        self.name, self.types = card.name, card.types
        context = multiprocessing.get_context("spawn")
        self._child = ProcessPoolExecutor(1, context, use_language, (language(),))
        self.version = self._there(_version, folder)

    def _there(self, work: Callable[..., T], *arguments: object) -> T:
        try:
            return self._child.submit(work, *arguments).result()
        except BrokenExecutor as error:
            _kept.cache_clear()
            raise child_died() from error

    def knows(self, text: str) -> bool:
        return self._card.knows(text)

    def remarks(self) -> list[str]:
        return self._there(_remarks, self._folder)

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        for some in batched(texts, NOTES_AT_ONCE):
            yield from self._there(_extract, self._folder, some)


_in_child = cache(load_extractor)


def _version(folder: Path) -> str:
    return _in_child(folder).version


def _remarks(folder: Path) -> list[str]:
    return _in_child(folder).remarks()


def _extract(folder: Path, texts: list[str]) -> list[list[Span]]:
    return list(_in_child(folder).extract(texts))
