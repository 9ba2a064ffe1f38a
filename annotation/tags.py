"""Converts between spans and BIO, BMES or BIOES tags."""

from collections.abc import Iterable, Sequence

from bingli.annotation.spans import Span, outermost

BIO, BMES, BIOES = "BIIB", "BMES", "BIES"
"""Each scheme's marks for an entity's first, inner and last character, and for a single one."""


def to_tags(length: int, spans: Iterable[Span], scheme: str = BIO) -> list[str]:
    """Return one tag for each character. Where spans overlap, only the outermost is tagged."""
    tags, (first, inner, last, alone) = ["O"] * length, tuple(scheme)
    for span in outermost(spans):
        marks = first + inner * (span.length - 2) + last if span.length > 1 else alone
        tags[span.start : span.end] = [f"{mark}-{span.type}" for mark in marks]
    return tags


def from_tags(tags: Sequence[str]) -> list[Span]:
    """Return the spans in BIO, BMES or BIOES tags. An inner tag with no B before it starts one."""
    spans: list[Span] = []
    open_type = None
    for position, tag in enumerate(tags):
        if tag == "O":
            open_type = None
            continue
        place, kind = tag[0], tag[2:]
        start = spans.pop().start if place in "IME" and kind == open_type else position
        spans.append(Span(start, position + 1, kind))
        open_type = None if place in "ES" else kind
    return spans
