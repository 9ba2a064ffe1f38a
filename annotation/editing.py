"""What a person can do to a record's spans. Each gives the spans as they then are."""

from collections.abc import Iterable
from dataclasses import replace

from bingli.annotation.records import Origin, Span


def put(spans: Iterable[Span], span: Span, instead_of: Span | None = None) -> list[Span]:
    """With `span` added, or in the place of the one that it is a changed copy of."""
    drawn = replace(span, origin=Origin.DRAWN, confidence=None)
    return sorted([*(other for other in spans if other not in (span, instead_of)), drawn])


def remove(spans: Iterable[Span], span: Span) -> list[Span]:
    return [other for other in spans if other != span]
