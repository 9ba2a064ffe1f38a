"""Extractors for the window. An LLM runs in a child process, since it may run out of memory."""

import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import NamedTuple, TypeVar

from bingli.annotation.spans import Span
from bingli.core.models.extractor import Device, Extractor
from bingli.core.models.folders.card import Card, read_card
from bingli.core.models.loading import Model, load_extractor
from bingli.core.runtime.child import Child
from bingli.core.runtime.progress import SILENT, Progress

T = TypeVar("T")


class Hardware(NamedTuple):
    """Where the window runs its models, and in how many bits it loads an LLM's base."""

    device: Device = Device.AUTO
    bits: int = 0


_hardware = Hardware()


def use_hardware(chosen: Hardware) -> None:
    """Choose the device and bits. A change unloads the cached models, to free their memory."""
    global _hardware
    if chosen != _hardware:
        _hardware = chosen
        unload_models()


def unload_models() -> None:
    """Free the memory of the models that stayed loaded, once their last user has finished."""
    _kept.cache_clear()


def kept_extractor(model: Model) -> Extractor:
    """Load a model. The last two stay loaded, so that the next note is read quickly."""
    return _kept(model, isinstance(model, Path) and read_card(model).created)


@lru_cache(maxsize=2)
def _kept(model: Model, _version: object) -> Extractor:
    if isinstance(model, Path) and (card := read_card(model)).kind == "llm":
        return SubprocessExtractor(model, card, _hardware)
    return load_extractor(model, _hardware.device)


class SubprocessExtractor(Extractor):
    """A model loaded in a child process. If the child dies, the next call starts another."""

    def __init__(self, folder: Path, card: Card, hardware: Hardware) -> None:
        self._model, self._card, self._lock = (folder, hardware), card, Lock()
        self._child: Child | None = None
        self.name, self.types, self.roles = card.name, card.types, card.roles
        self.version, self.notes_at_once = self._call(partial(_describe, self._model))

    def _call(self, work: Callable[[Progress], T]) -> T:
        with self._lock:
            if not (self._child and self._child.is_alive):
                self._child = Child()
                weakref.finalize(self, self._child.close)
            return self._child.call(work, SILENT)

    def knows(self, text: str) -> bool:
        return self._card.knows(text)

    def remarks(self) -> list[str]:
        return self._call(partial(_remarks, self._model))

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        return iter(self._call(partial(_extract, self._model, list(texts))))


_Model = tuple[Path, Hardware]


@cache
def _loaded_in_child(model: _Model) -> Extractor:
    folder, hardware = model
    return load_extractor(folder, hardware.device, bits=hardware.bits)


def _describe(model: _Model, _progress: Progress) -> tuple[str, int]:
    extractor = _loaded_in_child(model)
    return extractor.version, extractor.notes_at_once


def _remarks(model: _Model, _progress: Progress) -> list[str]:
    return _loaded_in_child(model).remarks()


def _extract(model: _Model, texts: list[str], _progress: Progress) -> list[list[Span]]:
    return list(_loaded_in_child(model).extract(texts))
