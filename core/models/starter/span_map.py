"""Lets the starter's rules look up and replace a note's spans by their position."""

from collections.abc import Iterable

from bingli.annotation.spans import Span, span_order


class SpanMap:
    """Holds a note's spans with an index by character, so that long notes are not slow."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._spans: set[Span] = set()
        self._at: dict[int, Span] = {}
        self.replace((), spans)

    def overlapping(self, span: Span) -> set[Span]:
        return {self._at[at] for at in range(span.start, span.end) if at in self._at} & self._spans

    def replace(self, old: Iterable[Span], new: Iterable[Span]) -> None:
        self._spans.difference_update(old)
        for span in new:
            self._spans.add(span)
            self._at.update(dict.fromkeys(range(span.start, span.end), span))

    def in_order(self) -> list[Span]:
        return sorted(self._spans, key=span_order)
