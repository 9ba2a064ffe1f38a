"""A model, with a dictionary for the terms that the model misses."""

from collections.abc import Iterable, Iterator, Sequence

from bingli.annotation.spans import Span
from bingli.core.models.dictionary.extractor import DictionaryExtractor
from bingli.core.models.extractor import Extractor, Found
from bingli.core.runtime.batches import batched
from bingli.core.terminology.dictionary import Dictionary, ScannedText
from bingli.core.terminology.names import Term


class WithDictionary(Extractor):
    """Returns a model's spans, and the terms of a dictionary that overlap none of them."""

    def __init__(self, model: Extractor, dictionary: DictionaryExtractor) -> None:
        self._model, self._dictionary = model, dictionary
        self.name = model.name
        self.roles, self.notes_at_once = model.roles, model.notes_at_once
        self.attributes = model.attributes
        self.version = f"{model.version}+{dictionary.version}"
        self.types = list(dict.fromkeys([*model.types, *dictionary.types]))

    def knows(self, text: str) -> bool:
        return self._model.knows(text)

    def remarks(self) -> list[str]:
        return self._model.remarks()

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        for some in batched(map(ScannedText, texts), 32):
            yield from self.extract_scanned(some)

    def extract_scanned(self, texts: Sequence[ScannedText]) -> list[list[Span]]:
        return [
            self._with_terms(each, spans)
            for each, spans in zip(texts, self._model.extract_scanned(texts), strict=True)
        ]

    def find(self, texts: Sequence[ScannedText]) -> list[Found]:
        return [
            Found(self._with_terms(each, spans), relations)
            for each, (spans, relations) in zip(texts, self._model.find(texts), strict=True)
        ]

    def _with_terms(self, text: ScannedText, spans: list[Span]) -> list[Span]:
        terms = self._dictionary.terms_in(text)
        taken = {at for span in spans for at in range(span.start, span.end)}
        return sorted([*spans, *(t for t in terms if taken.isdisjoint(range(t.start, t.end)))])


def with_terms(extractor: Extractor, terms: Sequence[Term]) -> Extractor:
    """Wrap the extractor so that it also finds the user's terms that have one of its types."""
    typed = {
        word: term.type for term in terms if term.type in extractor.types for word in term.spellings
    }
    return WithDictionary(extractor, DictionaryExtractor(Dictionary(typed))) if typed else extractor
