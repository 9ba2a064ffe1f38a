"""BIO as a view of spans."""

from collections.abc import Iterable, Sequence

from bingli.annotation.records import Span, outermost


def to_bio(length: int, spans: Iterable[Span]) -> list[str]:
    """One tag a character. Where spans overlap, the outermost is the one tagged."""
    tags = ["O"] * length
    for span in outermost(spans):
        tags[span.start : span.end] = [f"B-{span.type}"] + [f"I-{span.type}"] * (span.length - 1)
    return tags


def from_tags(tags: Sequence[str]) -> list[Span]:
    """The spans in BIO, BMES or BIOES tags. An inner tag with no B before it starts a span."""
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
