"""Where each character, span and arc of a note goes. Other files count Python's characters."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from typing import cast

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFont, QFontMetricsF, QTextLayout, QTextLine, QTextOption

from bingli.annotation.labelling import Link
from bingli.annotation.spans import Span
from bingli.annotation.suggestions import AttributeValue, Detail
from bingli.gui.widgets.arc_layout import PADDING, Arc, assign_lanes, over_tail, stub
from bingli.gui.widgets.tags import Tags

ARROW = 5
"""The pixels between the text and the lowest label of a relation."""
_BREAK = re.compile("\r\n|[\n\r\x0b\x0c\x85\u2029]")
_CONTROL = re.compile("[\x00-\x1f\x7f\ufffe\uffff]")


def _displayed(text: str) -> str:
    """One character for each of the text's, with every kind of line end as Qt's own."""
    broken = _BREAK.sub(lambda found: "\u200b" * (len(found[0]) - 1) + "\u2028", text)
    return _CONTROL.sub(" ", broken)


@dataclass(frozen=True)
class Mark:
    """The part of a span that is on one line."""

    span: Span
    box: QRectF
    lane: QRectF
    """Below the text: the span's bar and tag. Spans that would collide get lanes of their own."""
    tag: str
    chips: Sequence[tuple[AttributeValue, str, QRectF]] = ()
    """Its suggested attributes, each with its words and its place in the lane."""


class TextLayout:
    """Breaks a note into lines once, and stacks them again whenever its labels change."""

    def __init__(self, text: str, font: QFont, width: float) -> None:
        # Qt counts UTF-16 units, so 𬌗 and emoji take two places.
        self._units = [0, *accumulate(2 if character > "\uffff" else 1 for character in text)]
        self._text = text
        self._layout = QTextLayout(_displayed(text), font)
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self._layout.setTextOption(option)
        self._layout.setCacheEnabled(True)
        self._layout.beginLayout()
        self.lines: list[QTextLine] = []
        while (line := self._layout.createLine()).isValid():
            line.setLineWidth(width)
            self.lines.append(line)
        self._layout.endLayout()
        self._starts = [self._offset(line.textStart()) for line in self.lines]
        self._width = width
        self.line_height = QFontMetricsF(font).height()
        self._ascent = QFontMetricsF(font).ascent()
        self._xs: dict[tuple[int, int], float] = {}
        self._lane_height = 0.0
        self._ceilings: list[float] = []
        self.tops: list[float] = []
        """Where each line's text begins. Its arcs are above that, up to its ceiling."""
        self.arcs: list[list[Arc]] = []
        self.marks: list[list[Mark]] = []
        self.height = 0.0

    def arrange(
        self,
        spans: Sequence[Span],
        links: Iterable[Link],
        tags: Tags,
        metrics: QFontMetricsF,
        gap: int,
    ) -> None:
        """Stack the lines, each with room for its arcs and tags. Lines break where they did."""
        self._lane_height = metrics.height() + 1
        width_of = cache(metrics.horizontalAdvance)
        by_line: list[list[Span]] = [[] for _line in self.lines]
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            for number in range(self.line_of(span.start), self.line_of(span.end - 1) + 1):
                by_line[number].append(span)
        self.arcs = [[] for _line in self.lines]
        for link in links:
            self._add_arcs(link, tags, width_of)
        self._ceilings, self.tops, self.marks, top = [], [], [], 0.0
        for number, here in enumerate(by_line):
            self._ceilings.append(top)
            if self.arcs[number]:
                top += assign_lanes(self.arcs[number]) * (self._lane_height + 1) + ARROW
            self.tops.append(top)
            taken: list[float] = []
            self.marks.append([self._mark(number, span, taken, tags, width_of) for span in here])
            top += self.line_height + max(len(taken), 1) * self._lane_height + gap
        self.height = top

    def _mark(
        self,
        number: int,
        span: Span,
        taken: list[float],
        tags: Tags,
        width_of: Callable[[str], float],
    ) -> Mark:
        """`taken` has the right edge of each lane so far, and gains this mark's."""
        box, starts_here = (
            self.box(number, span.start, span.end),
            self.line_of(span.start) == number,
        )
        tag, chips = (tags.of_span(span), tags.chips(span)) if starts_here else ("", [])
        edges = [*accumulate((width_of(w) + 3 * PADDING for _d, w in chips), initial=width_of(tag))]
        width = max(box.width(), edges[-1])
        left = min(box.left(), max(0, self._width - width))
        lane = next((i for i, edge in enumerate(taken) if edge <= left + 0.5), len(taken))
        taken[lane : lane + 1] = [left + width]
        top, height = box.bottom() + lane * self._lane_height, self._lane_height
        placed = [
            (
                detail,
                words,
                QRectF(left + start + PADDING, top + 1, end - start - PADDING, height - 1),
            )
            for (detail, words), (start, end) in zip(chips, pairwise(edges), strict=True)
        ]
        return Mark(span, box, QRectF(left, top, width, height), tag, placed)

    def feet(self, head: Span, tail: Span) -> tuple[tuple[int, float], tuple[int, float]]:
        """The line and the x at which an arc leaves the head, and those at which it meets the tail.

        Of a span that is on several lines, it takes the part that is nearest to the other span.
        """

        def foot(span: Span, other: Span, share: float) -> tuple[int, float]:
            number = self.line_of(min(max(other.start, span.start), span.end - 1))
            left, right = self._edges(number, span.start, span.end)
            return number, left + share * (right - left)

        return foot(head, tail, 0.3), foot(tail, head, 0.55)

    def _add_arcs(self, link: Link, tags: Tags, width_of: Callable[[str], float]) -> None:
        (head_line, head), (tail_line, tail) = self.feet(link.head, link.tail)
        if head_line == tail_line:
            label = tags.of_link(link)
            size = width_of(label) + 2 * PADDING
            self.arcs[head_line].append(over_tail(link, label, size, head, tail, self._width))
            return
        for number, other, x in ((head_line, tail_line, head), (tail_line, head_line, tail)):
            is_head, lines = number == head_line, other - number
            label = tags.of_end(link, is_head=is_head, is_above=lines < 0)
            size = width_of(label) + 2 * PADDING
            self.arcs[number].append(
                stub(link, label, size, x, self._width, is_head=is_head, lines=lines)
            )

    def label_box(self, number: int, arc: Arc) -> QRectF:
        top = self.tops[number] - ARROW - (arc.lane + 1) * (self._lane_height + 1) + 2
        return QRectF(arc.left, top, arc.right - arc.left, self._lane_height - 1)

    def ceiling(self, offset: int) -> float:
        """The top of the arcs above this character."""
        return self._ceilings[self.line_of(offset)]

    def origin(self, number: int) -> QPointF:
        """Where to draw a line, so that a taller fallback font does not shift its baseline."""
        return QPointF(0, self.tops[number] + self._ascent - self.lines[number].ascent())

    def _offset(self, unit: int) -> int:
        return bisect_left(self._units, unit)

    def _x(self, number: int, offset: int) -> float:
        if (number, offset) not in self._xs:
            found = cast(tuple[float, int], self.lines[number].cursorToX(self._units[offset]))
            self._xs[number, offset] = found[0]
        return self._xs[number, offset]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def line_at(self, y: float) -> int:
        return max(0, bisect_right(self._ceilings, y) - 1)

    def extent(self, number: int) -> tuple[int, int]:
        following = self._starts[number + 1 : number + 2]
        return self._starts[number], following[0] if following else len(self._text)

    def _edges(self, number: int, start: int, end: int) -> tuple[float, float]:
        first, last = self.extent(number)
        return self._x(number, max(start, first)), self._x(number, min(end, last))

    def box(self, number: int, start: int, end: int) -> QRectF:
        """The part of a range that is on this line."""
        left, right = self._edges(number, start, end)
        return QRectF(left, self.tops[number], right - left, self.line_height)

    def caret(self, offset: int) -> QRectF:
        return self.box(self.line_of(offset), offset, offset)

    def offset_at(self, point: QPointF) -> int:
        """The gap between characters that is nearest to the point."""
        offset = self._offset(self.lines[self.line_at(point.y())].xToCursor(point.x()))
        return offset - 1 if self._splits_line_end(offset) else offset

    def _splits_line_end(self, offset: int) -> bool:
        return offset > 0 and self._text[offset - 1 : offset + 1] == "\r\n"

    def beside(self, offset: int, direction: int) -> int:
        """The next gap that way, never inside an emoji, an accented letter or a CRLF."""
        move = (
            self._layout.nextCursorPosition
            if direction > 0
            else self._layout.previousCursorPosition
        )
        found = self._offset(move(self._units[offset]))
        return found + direction if self._splits_line_end(found) else found

    def details_at(self, point: QPointF) -> list[Detail]:
        """The relations and suggested attributes whose labels are under the point."""
        number = self.line_at(point.y())
        chips = (chip for mark in self.marks[number] for chip in mark.chips)
        return [
            *(arc.link for arc in self.arcs[number] if self.label_box(number, arc).contains(point)),
            *(detail for detail, _words, box in chips if box.contains(point)),
        ]

    def spans_at(self, point: QPointF) -> list[Span]:
        """Innermost first."""
        marks = self.marks[self.line_at(point.y())]
        hit = [mark.span for mark in marks if mark.box.contains(point) or mark.lane.contains(point)]
        return sorted(hit, key=lambda span: (span.length, span))
