"""The default extractor: the starter model, together with the dictionary."""

import re
from dataclasses import replace

from bingli.annotation.spans import Span
from bingli.core.models.common.span_edges import corrected_findings
from bingli.core.models.dictionary.extractor import DictionaryExtractor
from bingli.core.models.dictionary.with_dictionary import WithDictionary
from bingli.core.models.extractor import Extractor
from bingli.core.models.starter.diagnoses import (
    add_missed_diagnoses,
    whole_diagnoses,
    with_diseases_retyped,
)
from bingli.core.models.starter.drugs import add_missed_drugs
from bingli.core.models.starter.span_map import SpanMap
from bingli.core.terminology.dictionary import ScannedText, word_list

SURE = 0.5
"""A span that is less likely than this must touch a known term, or be a treatment.

An operation's name is long, so its edges are often unsure.
"""
STRAY = "↑↓、，,；;：:。 □☐☑☒■-–—.·)）‘’“”\"'"
"""No entity starts with these."""
LEADING_DATE = re.compile(r"\d{2,4}([-./]\d{1,2}){2}(?=\D)")
SCHEDULE = re.compile(r"(D\d+(-D?\d+)?|Q\d[WD]|[BT]ID|QD|P?[GCP]TV|DT)+", re.IGNORECASE)
"""D1-D14Q3W and GTV stand where a drug's name could, but say when or where a dose is given."""
NO_TEST = re.compile(r"ct[0-4x][a-d]? ?n|mdt|(?<=[后达价效])cr([,。;)]|$)|mr ?\(?[轻中重]度")
"""The network marks these as tests, but they are not: the cT of the stage cT3N1, MDT (a meeting),
CR (a complete remission) and the MR of MR轻度 (mitral regurgitation)."""


class Starter(WithDictionary):
    """The starter's network with the dictionary, which confirms its spans and adds more."""

    def __init__(self, model: Extractor) -> None:
        super().__init__(model, DictionaryExtractor())
        self._vague = set(word_list("vague"))

    def _with_terms(self, note: ScannedText, spans: list[Span]) -> list[Span]:
        text, terms = note.text, note.terms
        in_terms = {at for term in terms for at in range(term.start, term.end)}
        confirmed = [
            span
            for span in spans
            if (span.confidence or 0) > SURE
            or span.type == "Tre"
            or not in_terms.isdisjoint(range(span.start, span.end))
        ]
        tidied = (_balanced(text, _trimmed(text, span)) for span in confirmed)
        retyped = with_diseases_retyped(note, [span for span in tidied if span.length])
        corrected = corrected_findings(text, list(retyped), terms)
        # The model's opinion of a span's assertion does not hold for a part of that span.
        unchanged = {(span.start, span.end) for span in spans}
        corrected = [
            s if (s.start, s.end) in unchanged else replace(s, doubt="") for s in corrected
        ]
        merged = super()._with_terms(note, corrected)
        named = SpanMap(s for s in merged if self._is_a_name(note, s))
        add_missed_drugs(note.folded, named)
        add_missed_diagnoses(note.folded, named)
        return list(whole_diagnoses(note.folded, named.in_order()))

    def _is_a_name(self, note: ScannedText, span: Span) -> bool:
        mention = note.text[span.start : span.end]
        return not (
            mention in self._vague
            or (span.type == "Med" and SCHEDULE.fullmatch(mention))
            or (span.type == "Test" and NO_TEST.match(note.folded, span.start))
        )


def _trimmed(text: str, span: Span) -> Span:
    """The span without a date or stray marks at its start."""
    date = LEADING_DATE.match(text, span.start, span.end)
    undated = text[date.end() if date else span.start : span.end]
    return replace(span, start=span.end - len(undated.lstrip(STRAY)))


def _balanced(text: str, span: Span) -> Span:
    """The span with a bracket that it opens or closes alone, either completed or left out."""
    start, mention = span.start, text[span.start : span.end]
    opened, closed = (sum(map(mention.count, marks)) for marks in ("(（", ")）"))
    if closed > opened and text.endswith(("(", "（"), 0, start):
        return replace(span, start=start - 1)
    if opened > closed and mention.startswith(("(", "（")):
        return replace(span, start=start + 1)
    if opened > closed and text.startswith((")", "）"), span.end):
        return replace(span, end=span.end + 1)
    return span
