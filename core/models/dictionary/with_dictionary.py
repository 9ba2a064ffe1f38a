"""A model, with a dictionary for the terms that it passes over."""

from collections.abc import Iterable, Iterator
from itertools import starmap, tee

from bingli.annotation.records import Span
from bingli.core.models.extractor import Extractor


class WithDictionary(Extractor):
    def __init__(self, model: Extractor, dictionary: Extractor) -> None:
        self._model, self._dictionary = model, dictionary
        self.name = model.name
        self.version = f"{model.version}+{dictionary.version}"
        self.types = list(dict.fromkeys([*model.types, *dictionary.types]))

    def knows(self, text: str) -> bool:
        return self._model.knows(text)

    def remarks(self) -> list[str]:
        return self._model.remarks()

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        ours, first, second = tee(texts, 3)
        found = zip(ours, self._model.extract(first), self._dictionary.extract(second), strict=True)
        return starmap(self._merged, found)

    def _merged(self, text: str, spans: list[Span], terms: list[Span]) -> list[Span]:
        taken = {at for span in spans for at in range(span.start, span.end)}
        return sorted([*spans, *(t for t in terms if taken.isdisjoint(range(t.start, t.end)))])
