"""The default extractor: the starter model, with the dictionary to second and to add to it."""

from dataclasses import replace

from bingli.annotation.records import Span
from bingli.core.models.dictionary.extractor import built_in_dictionary, word_list
from bingli.core.models.dictionary.with_dictionary import WithDictionary
from bingli.core.models.extractor import Extractor

SURE = 0.5
"""A span that is less likely than this must touch a known term."""
STRAY = "↑↓、，,；;：:。 "
"""No entity starts with these."""


class Starter(WithDictionary):
    def __init__(self, model: Extractor) -> None:
        super().__init__(model, built_in_dictionary())
        self._vague = set(word_list("vague"))

    def _merged(self, text: str, spans: list[Span], terms: list[Span]) -> list[Span]:
        seconded = [s for s in spans if (s.confidence or 0) > SURE or any(map(s.overlap, terms))]
        diseases = {term.end: term.start for term in terms if term.type == "Dis"}

        def tidied(span: Span) -> Span:
            """In a report, the model tends to take a named disease for an abnormal result."""
            is_disease = span.type == "Abn" and diseases.get(span.end, -1) >= span.start
            start = span.end - len(text[span.start : span.end].lstrip(STRAY))
            return replace(span, start=start, type="Dis" if is_disease else span.type)

        merged = super()._merged(text, [s for s in map(tidied, seconded) if s.length], terms)
        return [span for span in merged if text[span.start : span.end] not in self._vague]
