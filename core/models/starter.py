"""The default extractor: the starter model, with the dictionary to second and to add to it."""

from bingli.annotation.records import Span
from bingli.core.models.dictionary import built_in_dictionary, word_list
from bingli.core.models.extractor import Extractor
from bingli.core.models.filling import Filled

SURE = 0.6
"""A span that is less likely than this must touch a known term."""


class Starter(Filled):
    def __init__(self, model: Extractor) -> None:
        super().__init__(model, built_in_dictionary())
        self._vague = set(word_list("vague"))

    def _merged(self, text: str, spans: list[Span], terms: list[Span]) -> list[Span]:
        seconded = [s for s in spans if (s.confidence or 0) > SURE or any(map(s.overlap, terms))]
        merged = super()._merged(text, seconded, terms)
        return [span for span in merged if text[span.start : span.end] not in self._vague]
