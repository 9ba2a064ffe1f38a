"""Completes the starter's diagnoses. The patterns are in `assets/rules/diagnoses.toml`."""

from collections.abc import Iterator
from dataclasses import replace

from bingli.annotation.spans import Span
from bingli.core.models.starter.span_map import SpanMap
from bingli.core.terminology.diagnoses import PATTERNS
from bingli.core.terminology.dictionary import ScannedText
from bingli.core.terminology.sites import Sites

_SITE_REACH = 16
"""How many characters before a word such as 囊肿 are searched for its site."""


def with_diseases_retyped(note: ScannedText, spans: list[Span]) -> Iterator[Span]:
    """Yield the spans, with each abnormal result or test that names a disease made a disease.

    In a report, the network tends to take 轻度脂肪肝 or 胸腔积液 for an abnormal result. It takes
    an unknown abbreviation, such as CML-CP, for a test.
    """
    diseases = {term.end: term.start for term in note.terms if term.type == "Dis"}
    starts, folded = set(diseases.values()), note.folded
    for span in spans:
        names_a_disease = False
        if span.type == "Abn":
            names_a_disease = diseases.get(span.end, -1) >= span.start or bool(
                PATTERNS.named_condition.search(folded, span.start, span.end)
            )
        elif span.type == "Test" and span.start in starts:
            abbreviation = PATTERNS.abbreviation.match(folded, span.start)
            names_a_disease = abbreviation is not None and abbreviation.end() == span.end
        yield replace(span, type="Dis") if names_a_disease else span


def add_missed_diagnoses(folded: str, spans: SpanMap) -> None:
    """Add missed diagnoses that a pattern can find, such as 胃MT and 心功能Ⅲ级.

    The lesion of 肝内见一囊肿 is added too, as an abnormal result. Nothing is added where a span
    overlaps it, except a test that is part of it.
    """
    for missed in _known_by_form(folded):
        covered = spans.overlapping(missed)
        if all(span.type == "Test" and span.overlap(missed) == span.length for span in covered):
            spans.replace(covered, [missed])


def _known_by_form(folded: str) -> Iterator[Span]:
    for found in PATTERNS.heart_function.finditer(folded):
        yield Span(*found.span(), "Dis")
    for word in PATTERNS.after_a_site.finditer(folded):
        first = max(word.start() - _SITE_REACH, 0)
        for site in Sites(folded[first : word.start()]).all[-1:]:
            if first + site.end == word.start():
                yield Span(first + site.start, word.end(), "Dis")
    for found in PATTERNS.seen_lesion.finditer(folded):
        yield Span(*found.span("lesion"), "Abn")


def whole_diagnoses(folded: str, spans: list[Span]) -> Iterator[Span]:
    """Yield the spans, which must be in order, with each diagnosis as a doctor would list it.

    A disease takes the grade, stage or 术后 that follows it, and 腹痛待查 is a disease.
    """
    endings = {"Dis": PATTERNS.ending, "Sym": PATTERNS.cause_unknown}
    limits = [*(span.start for span in spans[1:]), len(folded)]
    for span, limit in zip(spans, limits, strict=False):
        ending = endings[span.type].match(folded, span.end) if span.type in endings else None
        if ending and ending.end() <= limit:
            yield replace(span, end=ending.end(), type="Dis")
        else:
            yield span
