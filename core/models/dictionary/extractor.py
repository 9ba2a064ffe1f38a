"""An extractor that looks terms up, and so needs no download and no training."""

from collections.abc import Iterable, Iterator, Sequence

from bingli.annotation.spans import Span
from bingli.core.models.extractor import Extractor
from bingli.core.terminology.dictionary import Dictionary, ScannedText, built_in_dictionary


class DictionaryExtractor(Extractor):
    """Finds the terms of a dictionary, which by default is the built-in one."""

    name = "dictionary"

    def __init__(self, own: Dictionary | None = None) -> None:
        self._own = own
        dictionary = own or built_in_dictionary()
        self.version, self.types = dictionary.version, dictionary.types

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        return (self.terms_in(ScannedText(text)) for text in texts)

    def extract_scanned(self, texts: Sequence[ScannedText]) -> list[list[Span]]:
        return list(map(self.terms_in, texts))

    def terms_in(self, text: ScannedText) -> list[Span]:
        return list(self._own.find(text.folded)) if self._own else text.terms
