"""A note with its spans. The Python string is the truth: text is never read back from Qt."""

import re
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from bingli.annotation.language import N_, Language, _, language
from bingli.annotation.schema import EntityType, Schema
from bingli.annotation.spans import Span
from bingli.annotation.text import trim
from bingli.gui import theme
from bingli.gui.widgets.text_layout import Mark, TextLayout

MARGIN = 14
_CLAUSE = re.compile(r"[，,。；;：:、（(）)“”\s]+")
_MARKS = {
    "family": N_("·kin"),
    "absent": N_("·no"),
    "planned": N_("·plan"),
    "possible": N_("·maybe"),
    "past": N_("·past"),
}
"""Short, so that the tags of a list of denied symptoms fit on one line."""


def _tag(kind: EntityType) -> str:
    """English labels are much wider than the characters they would sit under."""
    return kind.name if language() is Language.EN and kind.name.isascii() else kind.label


class TextView(QAbstractScrollArea):
    """The user selects either a range of text or one span."""

    picked = Signal()

    def __init__(self, scale: float = 1.35) -> None:
        super().__init__()
        self.text = ""
        self.spans: Sequence[Span] = ()
        self.current: Span | None = None
        self._was_current: Span | None = None
        self.schema = Schema()
        self._anchor = self._cursor = 0
        self.suggested: frozenset[Span] = frozenset()
        self.captions: Mapping[Span, str] = {}
        """Words to show after a span's tag, such as whose it is."""
        self.sought = ""
        """Shown marked wherever it occurs."""
        self._font, self._tag_font = QFont(self.font()), QFont(self.font())
        self.set_size(scale, 3)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        # With no input method here, label keys arrive as keys even while a Chinese one is on.
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled, False)
        self.setAccessibleName(_("Text"))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(24)
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor)

    def set_size(self, scale: float, gap: int) -> None:
        """The text's size against the window's, and the pixels between lines."""
        self.scale, self.gap = scale, gap
        self._font.setPointSizeF(self.font().pointSizeF() * scale)
        self._tag_font.setPointSizeF(self.font().pointSizeF() * max(0.8, scale / 2))
        self._lay_out()

    def show_note(self, text: str, spans: Sequence[Span], schema: Schema) -> None:
        self.text, self.spans, self.schema, self.current = text, spans, schema, None
        self._anchor = self._cursor = 0
        self._lay_out()
        self.verticalScrollBar().setValue(0)
        self.picked.emit()

    def show_spans(self, spans: Sequence[Span]) -> None:
        """The selection stays as it is."""
        self.spans = spans
        self.current = next((span for span in spans if span == self.current), None)
        self._arrange()

    @property
    def selection(self) -> tuple[int, int] | None:
        start, end = trim(self.text, *sorted((self._anchor, self._cursor)))
        return (start, end) if start < end else None

    def select(self, anchor: int, cursor: int) -> None:
        self._anchor, self._cursor, self.current = anchor, cursor, None
        self._changed()

    def pick(self, span: Span | None) -> None:
        self.current = span
        self._anchor = self._cursor = span.end if span else self._cursor
        self._changed()

    def pick_next(self, direction: int) -> None:
        if not self.spans:
            return
        if self.current:
            index = self.spans.index(self.current) + direction
        else:
            index = sum(span.start < self._cursor for span in self.spans) - (direction < 0)
        self.pick(self.spans[index % len(self.spans)])

    def jump(self, direction: int, *, extending: bool = False) -> None:
        """Forwards to a clause's end, and backwards to its start."""
        gaps = (gap.span()[direction < 0] for gap in _CLAUSE.finditer(self.text))
        ahead = (at for at in (0, len(self.text), *gaps) if (at - self._cursor) * direction > 0)
        target = min(ahead, key=lambda at: abs(at - self._cursor), default=self._cursor)
        self.select(self._anchor if extending else target, target)

    @property
    def caret(self) -> int:
        return self._cursor

    def beside(self, offset: int, direction: int) -> int:
        return self._layout.beside(offset, direction)

    def point_of(self, offset: int) -> QPointF:
        """The gap before a character, in the viewport."""
        return self._layout.caret(offset).center() + self._origin()

    def _changed(self) -> None:
        caret, bar = self._layout.caret(self._cursor), self.verticalScrollBar()
        lowest = caret.bottom() + caret.height() + MARGIN - self.viewport().height()
        bar.setValue(round(min(max(bar.value(), lowest), caret.top())))
        self.viewport().update()
        self.picked.emit()

    # Layout and painting

    def _origin(self) -> QPointF:
        return QPointF(MARGIN, MARGIN - self.verticalScrollBar().value())

    def _lay_out(self) -> None:
        self._layout = TextLayout(self.text, self._font, self.viewport().width() - 2 * MARGIN)
        self._arrange()

    def _arrange(self) -> None:
        tags = {kind.name: _tag(kind) for kind in self.schema.types}
        said = {name: _(mark) for name, mark in _MARKS.items()}
        self._layout.arrange(
            self.spans,
            lambda span: "".join(
                (
                    tags[span.type],
                    said.get(span.assertion or "", ""),
                    self.captions.get(span, ""),
                )
            ),
            self._tag_font,
            self.gap,
        )
        visible, bar = self.viewport().height(), self.verticalScrollBar()
        bar.setRange(0, max(0, round(self._layout.height) + 2 * MARGIN - visible))
        bar.setPageStep(visible)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        layout, top = self._layout, -self._origin().y()
        start, end = sorted((self._anchor, self._cursor))
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(self._origin())
            painter.setFont(self._tag_font)
            for number in range(layout.line_at(top), layout.line_at(top + self.height()) + 1):
                for mark in layout.marks[number]:
                    self._paint_mark(painter, mark)
                self._paint_sought(painter, number)
                if start < end and layout.line_of(start) <= number <= layout.line_of(end - 1):
                    shade = theme.tinted(theme.colour("accent"), 90)
                    painter.fillRect(layout.box(number, start, end), shade)
                painter.setPen(theme.colour("text"))
                layout.lines[number].draw(painter, layout.origin(number))
            if self.hasFocus() and not self.current:
                painter.fillRect(
                    layout.caret(self._cursor).adjusted(-1, 2, 1, -2), theme.colour("accent")
                )

    def _paint_sought(self, painter: QPainter, number: int) -> None:
        if self.sought:
            first, last = self._layout.extent(number)
            reach = len(self.sought) - 1
            sought = re.compile(re.escape(self.sought), re.IGNORECASE)
            for hit in sought.finditer(self.text, max(0, first - reach), last + reach):
                painter.fillRect(
                    self._layout.box(number, *hit.span()), theme.tinted("#ffd400", 130)
                )

    def _paint_mark(self, painter: QPainter, mark: Mark) -> None:
        colour, is_current = self.schema[mark.span.type].colour, mark.span == self.current
        box = mark.box.adjusted(0.75, 1, -0.75, 0)
        pen = QPen(theme.ink(colour), 2) if is_current else QPen(Qt.PenStyle.NoPen)
        if mark.span in self.suggested:
            painter.setPen(QPen(theme.ink(colour), 1 + is_current, Qt.PenStyle.DashLine))
            painter.setBrush(theme.tinted(colour, 40) if is_current else Qt.BrushStyle.NoBrush)
        else:
            painter.setPen(pen)
            painter.setBrush(theme.tinted(colour, 70 if is_current else 40))
            painter.fillRect(QRectF(box.left(), mark.lane.top() - 1, box.width(), 2), colour)
        painter.drawRoundedRect(box, 3, 3)
        painter.setPen(theme.ink(colour))
        painter.drawText(mark.lane.adjusted(1, 0, 4, 0), Qt.TextFlag.TextSingleLine, mark.tag)

    # Mouse and keys

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position() - self._origin()
        offset = self._layout.offset_at(point)
        if event.button() == Qt.MouseButton.LeftButton:
            self._was_current = self.current
            extending = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.select(self._anchor if extending else offset, offset)
        elif not self.selection and (spans := self._layout.spans_at(point)):
            self.pick(self.current if self.current in spans else spans[0])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.select(self._anchor, self._layout.offset_at(event.position() - self._origin()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """A click picks the span under it, and another click the one around that."""
        spans = self._layout.spans_at(event.position() - self._origin())
        if spans and event.button() == Qt.MouseButton.LeftButton and self._anchor == self._cursor:
            index = spans.index(self._was_current) + 1 if self._was_current in spans else 0
            self.pick(spans[index % len(spans)])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            start, end = (
                (self.current.start, self.current.end) if self.current else self.selection or (0, 0)
            )
            QGuiApplication.clipboard().setText(self.text[start:end])
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.select(0, len(self.text))
        elif event.matches(QKeySequence.StandardKey.MoveToStartOfDocument):
            self.select(0, 0)
        elif event.matches(QKeySequence.StandardKey.MoveToEndOfDocument):
            self.select(len(self.text), len(self.text))
        elif (target := self._target(Qt.Key(event.key()))) is not None:
            extending = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.select(self._anchor if extending else target, target)
        else:
            super().keyPressEvent(event)

    def _target(self, key: Qt.Key) -> int | None:
        layout, cursor = self._layout, self._cursor
        number = layout.line_of(cursor)
        match key:
            case Qt.Key.Key_Left | Qt.Key.Key_Right:
                return layout.beside(cursor, 1 if key == Qt.Key.Key_Right else -1)
            case Qt.Key.Key_Up | Qt.Key.Key_Down:
                number = max(
                    0, min(number + (1 if key == Qt.Key.Key_Down else -1), len(layout.tops) - 1)
                )
                return layout.offset_at(QPointF(layout.caret(cursor).x(), layout.tops[number]))
            case Qt.Key.Key_Home:
                return layout.extent(number)[0]
            case Qt.Key.Key_End:
                return layout.offset_at(QPointF(self.width(), layout.tops[number]))
            case Qt.Key.Key_Escape:
                return cursor
        return None
