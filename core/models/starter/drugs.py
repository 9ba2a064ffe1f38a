"""Adds the drugs that the starter misses. The patterns are in `assets/rules/drugs.toml`."""

from collections.abc import Iterator
from dataclasses import replace

from bingli.annotation.spans import Span
from bingli.core.models.starter.span_map import SpanMap
from bingli.core.terminology.drugs import PATTERNS, find_drug_names, regimens


def add_missed_drugs(folded: str, spans: SpanMap) -> None:
    """Add each known brand or abbreviation that the words around it show to be a drug.

    These names are not in the dictionary, since many also mean something else. BEV维持治疗 becomes
    a drug and a treatment.
    """
    for drug in _given_drugs(folded, spans):
        covered = spans.overlapping(drug)
        if all(_gives_way(folded, span, drug) for span in covered):
            therapies = (each for span in covered for each in _therapy(folded, span, drug.end))
            spans.replace(covered, [drug, *therapies])


def _given_drugs(folded: str, spans: SpanMap) -> list[Span]:
    """The known names that have directions after them, or are joined to a drug or a regimen."""
    names = [
        Span(start, end, "Med")
        for start, end in find_drug_names(folded)
        if PATTERNS.starts_word.match(folded, start) and folded[start:end] not in regimens()
    ]
    if not names:
        return []
    words = [found.span() for found in PATTERNS.word.finditer(folded) if _is_regimen(found[0])]
    marked = [span for span in spans.in_order() if span.type == "Med"]
    partners = dict([*words, *((span.start, span.end) for span in (*names, *marked))])
    joints = filter(None, (PATTERNS.combined_with.match(folded, end) for end in partners.values()))
    joined = {edge for joint in joints if joint.end() in partners for edge in joint.span()}
    return [
        name
        for name in names
        if PATTERNS.shows_a_drug.match(folded, name.end)
        or (joined & {name.start, name.end} and not PATTERNS.inside_word.match(folded, name.end))
    ]


def _is_regimen(word: str) -> bool:
    return word in regimens() and bool(PATTERNS.plain_regimen.fullmatch(word))


def _gives_way(folded: str, span: Span, drug: Span) -> bool:
    """Whether the drug may replace this span of the network's.

    It may replace a test such as CF in CF 400mg, or a treatment such as BEV维持治疗.
    """
    if span.type == "Test":
        # 白蛋白 may be a test, but the network takes any unknown abbreviation for one.
        return span.length <= drug.length and folded[span.start : span.end].isascii()
    is_therapy = span.end <= drug.end or PATTERNS.drug_therapy.fullmatch(folded, drug.end, span.end)
    return span.type == "Tre" and span.start >= drug.start and bool(is_therapy)


def _therapy(folded: str, span: Span, start: int) -> Iterator[Span]:
    """The therapy that the span names after `start`, if any. 治疗 alone names none."""
    if therapy := PATTERNS.named_therapy.search(folded, start, span.end):
        yield replace(span, start=therapy.start(), doubt="")
