"""Where the tags under each line of a note go, and the arcs above it.

Every y in this file is counted from the top of its line's text. So a line whose labels have not
changed is used again as it is, wherever an edit has moved it to.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFont, QFontMetricsF

from bingli.annotation.labelling import Link
from bingli.annotation.spans import Span
from bingli.annotation.suggestions import AttributeValue, Detail
from bingli.gui.widgets.arc_layout import PADDING, Arc, assign_lanes, over_tail, stub
from bingli.gui.widgets.tags import Tags
from bingli.gui.widgets.text_layout import TextLayout

ARROW = 5
"""The pixels between the text and the lowest label of a relation."""
MOST_NAMED = 2
"""A span with more relations of one type to other lines gets one label that counts them."""


@dataclass(frozen=True)
class Mark:
    """The part of a span that is on one line."""

    span: Span
    box: QRectF
    lane: QRectF
    """Below the text: the span's bar and tag. Spans that would collide get lanes of their own."""
    tag: str
    chips: Sequence[tuple[AttributeValue, str, QRectF]]
    """Its suggested attributes, each with its words and its place in the lane."""


class _Tagged(NamedTuple):
    span: Span
    tag: str = ""
    chips: Sequence[tuple[AttributeValue, str]] = ()


class _Labelled(NamedTuple):
    link: Link
    label: str


@dataclass(frozen=True)
class Line:
    """The labels of one line of text."""

    contents: tuple[list[_Tagged], list[_Labelled]]
    marks: list[Mark]
    arcs: list[tuple[Arc, QRectF]]
    """Each arc with the box of its label."""
    above: float
    below: float
    """The room that they need above and below the text."""


class LabelLayout:
    """Places a note's labels, and stacks the lines of its `TextLayout` to make room for them."""

    def __init__(self, text: TextLayout, font: QFont) -> None:
        self.text = text
        metrics = QFontMetricsF(font)
        self._lane_height = metrics.height() + 1
        self._width_of = cache(metrics.horizontalAdvance)
        self.lines = [self._line(0, ([], []))] * len(text.lines)

    def arrange(self, spans: Sequence[Span], links: Iterable[Link], tags: Tags, gap: int) -> None:
        wanted = zip(self._tagged(spans, tags), self._labelled(links, tags), strict=True)
        for number, contents in enumerate(wanted):
            if contents != self.lines[number].contents:
                self.lines[number] = self._line(number, contents)
        self.text.stack((line.above, line.below + gap) for line in self.lines)

    def _tagged(self, spans: Sequence[Span], tags: Tags) -> list[list[_Tagged]]:
        by_line: list[list[_Tagged]] = [[] for _line in self.lines]
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            first, last = self.text.line_of(span.start), self.text.line_of(span.end - 1)
            by_line[first].append(_Tagged(span, tags.of_span(span), tags.chips(span)))
            for number in range(first + 1, last + 1):
                by_line[number].append(_Tagged(span))
        return by_line

    def _labelled(self, links: Iterable[Link], tags: Tags) -> list[list[_Labelled]]:
        by_line: list[list[_Labelled]] = [[] for _line in self.lines]
        ends = []
        for link in links:
            head, tail = (
                self._line_near(link.head, link.tail),
                self._line_near(link.tail, link.head),
            )
            if head == tail:
                by_line[head].append(_Labelled(link, tags.of_link(link)))
            else:
                name = tags.of_link(link)
                ends.append((link, (head, link.head, name, True, tail < head)))
                ends.append((link, (tail, link.tail, name, False, head < tail)))
        alike = Counter(kind for _link, kind in ends)
        for link, kind in ends:
            number, _span, _name, is_head, is_above = kind
            other = link.tail if is_head else link.head
            label = tags.of_end(link, alike[kind] if alike[kind] > MOST_NAMED else other, is_above)
            by_line[number].append(_Labelled(link, label))
        return by_line

    def _line_near(self, span: Span, other: Span) -> int:
        """The line of `span` that is nearest to `other`. An arc meets the span there."""
        return self.text.line_of(min(max(other.start, span.start), span.end - 1))

    def feet(self, head: Span, tail: Span) -> list[tuple[int, float]]:
        """The line and the x at which an arc leaves the head, and at which it meets the tail."""
        feet = []
        for span, other, share in ((head, tail, 0.3), (tail, head, 0.55)):
            number = self._line_near(span, other)
            left, right = self.text.edges(number, span.start, span.end)
            if span.overlap(other) == other.length < span.length:
                # A span around the other one is met on its free side.
                is_free_at_end = span.end - other.end >= other.start - span.start
                feet.append((number, right - PADDING if is_free_at_end else left + PADDING))
            else:
                feet.append((number, left + share * (right - left)))
        return feet

    def _line(self, number: int, contents: tuple[list[_Tagged], list[_Labelled]]) -> Line:
        taken: list[float] = []
        marks = [self._mark(number, each, taken) for each in contents[0]]
        arcs = [self._arc(number, *each) for each in contents[1]]
        step = self._lane_height + 1
        above = assign_lanes(arcs) * step + ARROW if arcs else 0
        boxed = [
            (
                arc,
                QRectF(arc.left, 2 - ARROW - (arc.lane + 1) * step, arc.right - arc.left, step - 2),
            )
            for arc in arcs
        ]
        return Line(contents, marks, boxed, above, max(len(taken), 1) * self._lane_height)

    def _mark(self, number: int, tagged: _Tagged, taken: list[float]) -> Mark:
        """`taken` has the right edge of each lane so far, and gains this mark's."""
        span, tag, chips = tagged
        start, end = self.text.edges(number, span.start, span.end)
        widths = (self._width_of(words) + 3 * PADDING for _detail, words in chips)
        edges = list(accumulate(widths, initial=self._width_of(tag)))
        width = max(end - start, edges[-1])
        left = min(start, max(0, self.text.width - width))
        lane = next((at for at, edge in enumerate(taken) if edge <= left + 0.5), len(taken))
        taken[lane : lane + 1] = [left + width]
        top, height = self.text.line_height + lane * self._lane_height, self._lane_height
        placed = [
            (*chip, QRectF(left + a + PADDING, top + 1, b - a - PADDING, height - 1))
            for chip, (a, b) in zip(chips, pairwise(edges), strict=True)
        ]
        box = QRectF(start, 0, end - start, self.text.line_height)
        return Mark(span, box, QRectF(left, top, width, height), tag, placed)

    def _arc(self, number: int, link: Link, label: str) -> Arc:
        (head_line, head), (tail_line, tail) = self.feet(link.head, link.tail)
        size, width = self._width_of(label) + 2 * PADDING, self.text.width
        if head_line == tail_line:
            return over_tail(link, label, size, head, tail, width)
        if number == head_line:
            return stub(link, label, size, head, width, is_head=True, lines=tail_line - number)
        return stub(link, label, size, tail, width, is_head=False, lines=head_line - number)

    def _at(self, point: QPointF) -> tuple[Line, QPointF]:
        number = self.text.line_at(point.y())
        return self.lines[number], point - QPointF(0, self.text.tops[number])

    def details_at(self, point: QPointF) -> list[Detail]:
        """The relations and suggested attributes whose labels are under the point."""
        line, inside = self._at(point)
        chips = (chip for mark in line.marks for chip in mark.chips)
        return [
            *(arc.link for arc, box in line.arcs if box.contains(inside)),
            *(detail for detail, _words, box in chips if box.contains(inside)),
        ]

    def spans_at(self, point: QPointF, *, by_tag: bool = False) -> list[Span]:
        """The spans under the point, innermost first. With `by_tag`, only their tags count."""
        line, inside = self._at(point)
        hit = [
            mark.span
            for mark in line.marks
            if mark.lane.contains(inside) or (mark.box.contains(inside) and not by_tag)
        ]
        return sorted(hit, key=lambda span: (span.length, span))
