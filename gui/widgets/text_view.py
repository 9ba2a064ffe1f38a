"""The view of a note and its spans. The text is kept in Python, and never read back from Qt."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from bingli.annotation.labelling import Link, link_order
from bingli.annotation.language import _
from bingli.annotation.linking import Linking
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.annotation.suggestions import Detail, spans_of
from bingli.annotation.text import trim
from bingli.gui import theme
from bingli.gui.widgets.label_layout import LabelLayout
from bingli.gui.widgets.label_painter import Emphasis, LabelPainter
from bingli.gui.widgets.tags import Tags
from bingli.gui.widgets.text_layout import TextLayout

MARGIN = 14
_SIDEWAYS = (Qt.Key.Key_Left, Qt.Key.Key_Right)
_CLAUSE = re.compile(r"[，,。；;：:、（(）)“”\s]+")


class TextView(QAbstractScrollArea):
    """Shows a note, in which the user selects a range of text, one span or one detail."""

    picked = Signal()

    def __init__(self, scale: float = 1.35) -> None:
        super().__init__()
        self.text = ""
        self.spans: Sequence[Span] = ()
        self.current: Span | None = None
        self.links: Collection[Link] = ()
        self.detail: Detail | None = None
        """The relation or suggested attribute that is picked. No span is picked while one is."""
        self.linking: Linking | None = None
        """The relation that is being drawn."""
        self._was_picked: Span | Detail | None = None
        self.schema = Schema()
        self._anchor = self._cursor = 0
        self.suggested: frozenset[Span] = frozenset()
        self.suggested_details: Collection[Detail] = ()
        self.captions: Mapping[Any, str] = {}
        """Words to show after the tag of a span or a detail, such as whose it is."""
        self.search_text = ""
        """The text that the user searched for. It is highlighted wherever it occurs."""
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
        """Set the text's size relative to the window's font, and the pixels between lines."""
        self.scale, self.gap = scale, gap
        self._font.setPointSizeF(self.font().pointSizeF() * scale)
        self._tag_font.setPointSizeF(self.font().pointSizeF() * max(0.8, scale / 2))
        self._lay_out()

    def show_note(
        self, text: str, spans: Sequence[Span], schema: Schema, links: Collection[Link] = ()
    ) -> None:
        self.links, self.detail, self.linking = links, None, None
        self.text, self.spans, self.schema, self.current = text, spans, schema, None
        self._anchor = self._cursor = 0
        self._lay_out()
        self.verticalScrollBar().setValue(0)
        self.picked.emit()

    def show_spans(self, spans: Sequence[Span], links: Collection[Link] = ()) -> None:
        """Show other spans and relations on the same text, and keep the selection."""
        self.spans, self.links = spans, links
        if self.detail not in links and self.detail not in self.suggested_details:
            self.detail = None
        if self.linking and not {self.linking.source, *self.linking.targets} <= set(spans):
            self.linking = None
        self.current = next((span for span in spans if span == self.current), None)
        self._arrange()

    @property
    def selection(self) -> tuple[int, int] | None:
        start, end = trim(self.text, *sorted((self._anchor, self._cursor)))
        return (start, end) if start < end else None

    def select(self, anchor: int, cursor: int) -> None:
        self._anchor, self._cursor, self.current = anchor, cursor, None
        self.detail = self.linking = None
        self._changed()

    def pick(self, span: Span | None) -> None:
        """Pick the shown span that equals `span`, which may be an older copy."""
        self.current = (
            next((shown for shown in self.spans if shown == span), None) if span else None
        )
        self.detail = self.linking = None
        self._anchor = self._cursor = span.end if span else self._cursor
        self._changed()

    def pick_detail(self, detail: Detail) -> None:
        self.current, self.detail, self.linking = None, detail, None
        self._anchor = self._cursor = max(spans_of(detail)).end
        self._scroll_to(min(spans_of(detail)).start)
        self._changed()

    def show_linking(self, linking: Linking | None) -> None:
        """Show the relation that is being drawn. Call this again whenever its target changes."""
        self.linking = linking
        self._changed()

    def pick_next(self, direction: int) -> None:
        if not self.spans:
            return
        if self.current:
            index = self.spans.index(self.current) + direction
        else:
            following = sum(span.start < self._cursor for span in self.spans)
            index = following if direction > 0 else following - 1
        self.pick(self.spans[index % len(self.spans)])

    def jump(self, direction: int, *, extending: bool = False) -> None:
        """Move the cursor forwards to the end of a clause, or backwards to its start."""
        gaps = (gap.start() if direction > 0 else gap.end() for gap in _CLAUSE.finditer(self.text))
        ahead = (at for at in (0, len(self.text), *gaps) if (at - self._cursor) * direction > 0)
        target = min(ahead, key=lambda at: abs(at - self._cursor), default=self._cursor)
        self.select(self._anchor if extending else target, target)

    @property
    def caret(self) -> int:
        return self._cursor

    def beside(self, offset: int, direction: int) -> int:
        return self._layout.beside(offset, direction)

    def spans_at(self, point: QPointF, *, by_tag: bool = False) -> list[Span]:
        """The spans under a point of the viewport, innermost first."""
        return self._labels.spans_at(point - self._origin(), by_tag=by_tag)

    def point_of(self, offset: int) -> QPointF:
        """The point just before a character, in the viewport's coordinates."""
        return self._layout.caret(offset).center() + self._origin()

    def _scroll_to(self, offset: int) -> None:
        caret, bar = self._layout.caret(offset), self.verticalScrollBar()
        lowest = caret.bottom() + caret.height() + MARGIN - self.viewport().height()
        bar.setValue(round(min(max(bar.value(), lowest), self._layout.ceiling(offset))))

    def _changed(self) -> None:
        target = self.linking.target if self.linking else None
        self._scroll_to(target.start if target else self._cursor)
        self.viewport().update()
        self.picked.emit()

    # Layout and painting

    def _origin(self) -> QPointF:
        return QPointF(MARGIN, MARGIN - self.verticalScrollBar().value())

    def _lay_out(self) -> None:
        self._layout = TextLayout(self.text, self._font, self.viewport().width() - 2 * MARGIN)
        self._labels = LabelLayout(self._layout, self._tag_font)
        self._arrange()

    def _arrange(self) -> None:
        details = self.suggested_details
        links = [
            *sorted(self.links, key=link_order),
            *(each for each in details if isinstance(each, Link)),
        ]
        tags = Tags(self.text, self.schema, self.captions, details)
        self._labels.arrange(self.spans, links, tags, self.gap)
        visible, bar = self.viewport().height(), self.verticalScrollBar()
        bar.setRange(0, max(0, round(self._layout.height) + 2 * MARGIN - visible))
        bar.setPageStep(visible)
        self.viewport().update()

    def fit_height(self) -> None:
        """Become just as tall as the text, with less room above and below than a note has."""
        self.setFixedHeight(round(self._layout.height) + MARGIN // 2)
        self.verticalScrollBar().setValue(MARGIN - MARGIN // 4)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        layout, top = self._layout, -self._origin().y()
        start, end = sorted((self._anchor, self._cursor))
        emphasis = Emphasis(
            self.current, self.detail, self.linking, {*self.suggested, *self.suggested_details}
        )
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(self._origin())
            painter.setFont(self._tag_font)
            labels = LabelPainter(painter, self._labels, self.schema, emphasis)
            labels.paint_curves()
            for number in range(layout.line_at(top), layout.line_at(top + self.height()) + 1):
                labels.paint_line(number)
                self._paint_search_hits(painter, number)
                if start < end and layout.line_of(start) <= number <= layout.line_of(end - 1):
                    shade = theme.tinted(theme.colour("accent"), 90)
                    painter.fillRect(layout.box(number, start, end), shade)
                painter.setPen(theme.colour("text"))
                layout.lines[number].draw(painter, layout.origin(number))
            if self.hasFocus() and not (self.current or self.detail):
                painter.fillRect(
                    layout.caret(self._cursor).adjusted(-1, 2, 1, -2), theme.colour("accent")
                )

    def _paint_search_hits(self, painter: QPainter, number: int) -> None:
        if self.search_text:
            first, last = self._layout.extent(number)
            reach = len(self.search_text) - 1
            pattern = re.compile(re.escape(self.search_text), re.IGNORECASE)
            for hit in pattern.finditer(self.text, max(0, first - reach), last + reach):
                painter.fillRect(
                    self._layout.box(number, *hit.span()), theme.tinted("#ffd400", 130)
                )

    # Mouse and keys

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position() - self._origin()
        offset = self._layout.offset_at(point)
        if event.button() == Qt.MouseButton.LeftButton:
            self._was_picked = self.current or self.detail
            extending = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.select(self._anchor if extending else offset, offset)
        elif details := self._labels.details_at(point):
            self.pick_detail(self.detail if self.detail and self.detail in details else details[0])
        elif not self.selection and (spans := self._labels.spans_at(point)):
            self.pick(self.current if self.current in spans else spans[0])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.select(self._anchor, self._layout.offset_at(event.position() - self._origin()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """A click picks the label or span under it, and another click the next one there."""
        point = event.position() - self._origin()
        under: list[Span | Detail | None] = [
            *self._labels.details_at(point),
            *self._labels.spans_at(point),
        ]
        if under and event.button() == Qt.MouseButton.LeftButton and self._anchor == self._cursor:
            index = under.index(self._was_picked) + 1 if self._was_picked in under else 0
            self.pick_any(under[index % len(under)])

    def pick_any(self, item: Span | Detail | None) -> None:
        if item is None or isinstance(item, Span):
            self.pick(item)
        else:
            self.pick_detail(item)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        extending = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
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
        elif self.current and event.key() in _SIDEWAYS and not extending:
            edge = self.current.end if event.key() == Qt.Key.Key_Right else self.current.start
            self.select(edge, edge)
        elif (target := self._target(Qt.Key(event.key()))) is not None:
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
                return layout.offset_in_line(number, layout.caret(cursor).x())
            case Qt.Key.Key_Home:
                return layout.extent(number)[0]
            case Qt.Key.Key_End:
                return layout.offset_at(QPointF(self.width(), layout.tops[number]))
            case Qt.Key.Key_Escape:
                return cursor
        return None
