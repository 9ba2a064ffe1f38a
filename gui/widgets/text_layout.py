"""Where each character and span of a note goes. Everything outside this file counts in Python."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import cast

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFont, QFontMetricsF, QTextLayout, QTextLine, QTextOption

from bingli.annotation.spans import Span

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


class TextLayout:
    def __init__(self, text: str, font: QFont, width: float) -> None:
        # Qt counts UTF-16 units, so 𬌗 and emoji take two places.
        self._units = [0, *accumulate(1 + (character > "\uffff") for character in text)]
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
        self.tops: list[float] = []
        self.marks: list[list[Mark]] = []
        self.height = 0.0

    def arrange(
        self, spans: Sequence[Span], tag_of: Callable[[Span], str], tag_font: QFont, gap: int
    ) -> None:
        """Stack the lines, each with room for its spans' lanes. Lines break where they did."""
        metrics = QFontMetricsF(tag_font)
        lane_height = metrics.height() + 1
        width_of = cache(metrics.horizontalAdvance)
        by_line: list[list[Span]] = [[] for _line in self.lines]
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            for number in range(self.line_of(span.start), self.line_of(span.end - 1) + 1):
                by_line[number].append(span)
        self.tops, self.marks, top = [], [], 0.0
        for number, here in enumerate(by_line):
            self.tops.append(top)
            self.marks.append([])
            taken: list[float] = []
            for span in here:
                box = self.box(number, span.start, span.end)
                tag = tag_of(span) if self.line_of(span.start) == number else ""
                width = max(box.width(), width_of(tag))
                left = min(box.left(), max(0, self._width - width))
                lane = next((i for i, edge in enumerate(taken) if edge <= left + 0.5), len(taken))
                taken[lane : lane + 1] = [left + width]
                below = QRectF(left, box.bottom() + lane * lane_height, width, lane_height)
                self.marks[-1].append(Mark(span, box, below, tag))
            top += self.line_height + max(len(taken), 1) * lane_height + gap
        self.height = top

    def origin(self, number: int) -> QPointF:
        """Where to draw a line, so that a taller fallback font does not shift its baseline."""
        return QPointF(0, self.tops[number] + self._ascent - self.lines[number].ascent())

    def _offset(self, unit: int) -> int:
        return bisect_left(self._units, unit)

    def _x(self, number: int, offset: int) -> float:
        return cast(tuple[float, int], self.lines[number].cursorToX(self._units[offset]))[0]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def line_at(self, y: float) -> int:
        return max(0, bisect_right(self.tops, y) - 1)

    def extent(self, number: int) -> tuple[int, int]:
        following = self._starts[number + 1 : number + 2]
        return self._starts[number], following[0] if following else len(self._text)

    def box(self, number: int, start: int, end: int) -> QRectF:
        """The part of a range that is on this line."""
        first, last = self.extent(number)
        left, right = self._x(number, max(start, first)), self._x(number, min(end, last))
        return QRectF(left, self.tops[number], right - left, self.line_height)

    def caret(self, offset: int) -> QRectF:
        return self.box(self.line_of(offset), offset, offset)

    def offset_at(self, point: QPointF) -> int:
        """The gap between characters that is nearest to the point."""
        offset = self._offset(self.lines[self.line_at(point.y())].xToCursor(point.x()))
        return offset - self._splits_line_end(offset)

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
        return found + direction * self._splits_line_end(found)

    def spans_at(self, point: QPointF) -> list[Span]:
        """Innermost first."""
        marks = self.marks[self.line_at(point.y())]
        hit = [mark.span for mark in marks if mark.box.contains(point) or mark.lane.contains(point)]
        return sorted(hit, key=lambda span: (span.length, span))
