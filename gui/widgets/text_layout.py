"""The position of each character of a note. Offsets count Python characters, not UTF-16 units."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import cast

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFont, QFontMetricsF, QTextLayout, QTextLine, QTextOption

_BREAK = re.compile("\r\n|[\n\r\x0b\x0c\x85\u2029]")
_CONTROL = re.compile("[\x00-\x1f\x7f\ufffe\uffff]")


def _displayed(text: str) -> str:
    """The text as Qt shows it: the same length, with Qt's line ends and no control characters."""
    broken = _BREAK.sub(lambda found: "\u200b" * (len(found[0]) - 1) + "\u2028", text)
    return _CONTROL.sub(" ", broken)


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
        self.width = width
        self.line_height = QFontMetricsF(font).height()
        self._ascent = QFontMetricsF(font).ascent()
        self._xs: dict[tuple[int, int], float] = {}
        self._ceilings: list[float] = []
        self.tops: list[float] = []
        """Where each line's text begins. Its arcs are above that, up to its ceiling."""
        self.height = 0.0

    def stack(self, rooms: Iterable[tuple[float, float]]) -> None:
        """Give each line this much room above and below its text. Lines break where they did."""
        self._ceilings, self.tops, self.height = [], [], 0.0
        for above, below in rooms:
            self._ceilings.append(self.height)
            self.tops.append(self.height + above)
            self.height += above + self.line_height + below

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

    def edges(self, number: int, start: int, end: int) -> tuple[float, float]:
        first, last = self.extent(number)
        return self._x(number, max(start, first)), self._x(number, min(end, last))

    def box(self, number: int, start: int, end: int) -> QRectF:
        """The part of a range that is on this line."""
        left, right = self.edges(number, start, end)
        return QRectF(left, self.tops[number], right - left, self.line_height)

    def caret(self, offset: int) -> QRectF:
        return self.box(self.line_of(offset), offset, offset)

    def offset_at(self, point: QPointF) -> int:
        """The gap between characters that is nearest to the point.

        At the right of a wrapped line, that is the gap with which the next line starts.
        """
        number = self.line_at(point.y())
        offset, end = self.offset_in_line(number, point.x()), self.extent(number)[1]
        if offset < end == self.beside(offset, 1) and not _BREAK.match(self._text, end - 1):
            left, right = self.edges(number, offset, end)
            if point.x() > (left + right) / 2:
                return end
        return offset

    def offset_in_line(self, number: int, x: float) -> int:
        """The offset nearest to `x` on this line. It is never the end of a wrapped line."""
        offset = self._offset(self.lines[number].xToCursor(x))
        return offset - 1 if self._splits_line_end(offset) else offset

    def _splits_line_end(self, offset: int) -> bool:
        return offset > 0 and self._text[offset - 1 : offset + 1] == "\r\n"

    def beside(self, offset: int, direction: int) -> int:
        """The next offset that way. It is never inside an emoji, an accented letter or a CRLF."""
        move = (
            self._layout.nextCursorPosition
            if direction > 0
            else self._layout.previousCursorPosition
        )
        found = self._offset(move(self._units[offset]))
        return found + direction if self._splits_line_end(found) else found
