"""Painting spans, their tags and the arcs of relations."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from bingli.annotation.labelling import Link
from bingli.annotation.linking import Linking
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.annotation.suggestions import Detail, spans_of
from bingli.gui import theme
from bingli.gui.widgets.arc_layout import Arc
from bingli.gui.widgets.label_layout import LabelLayout, Mark

FADED = 0.3
"""The opacity of the spans that a relation being drawn cannot go to."""
CORNER = 4
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine


@dataclass(frozen=True)
class Emphasis:
    """What is picked, what is being drawn, and what is only suggested."""

    span: Span | None
    detail: Detail | None
    linking: Linking | None
    suggested: Collection[Span | Detail]

    def highlights(self, link: Link) -> bool:
        return self.span in (link.head, link.tail) if self.span else link == self.detail

    @property
    def outlined(self) -> Collection[Span | None]:
        if self.linking:
            return self.linking.source, self.linking.target
        return spans_of(self.detail) if self.detail else (self.span,)


class LabelPainter:
    """Paints one view's labels, a line at a time."""

    def __init__(
        self, painter: QPainter, layout: LabelLayout, schema: Schema, emphasis: Emphasis
    ) -> None:
        self._painter, self._layout, self._emphasis = painter, layout, emphasis
        self._colours = {kind.name: kind.colour for kind in schema.types}
        self._inks = {kind.name: theme.ink(kind.colour) for kind in schema.types}
        self._accent, self._base = theme.colour("accent"), theme.colour("base")
        self._muted = theme.colour("muted")
        self._tint = cache(theme.tinted)
        self._outlined = emphasis.outlined
        linking = emphasis.linking
        self._reachable = {linking.source, *linking.targets} if linking else None

    def paint_line(self, number: int) -> None:
        line = self._layout.lines[number]
        self._painter.save()
        self._painter.translate(0, self._layout.text.tops[number])
        for mark in line.marks:
            is_faded = self._reachable is not None and mark.span not in self._reachable
            self._painter.setOpacity(FADED if is_faded else 1)
            self._paint_mark(mark)
        self._painter.setOpacity(1)
        # What is picked goes on top, and every label covers the lines that pass behind it.
        lit, detail = self._emphasis.highlights, self._emphasis.detail
        arcs = sorted(line.arcs, key=lambda each: (lit(each[0].link), each[0].link == detail))
        for arc, box in arcs:
            self._paint_arc(arc, box)
        for arc, box in arcs:
            self._paint_label(arc.link, arc.label, box, self._ink_of(arc.link))
        self._painter.restore()

    def _pen(self, item: Span | Detail, colour: QColor, width: float) -> QPen:
        is_suggested = item in self._emphasis.suggested
        return QPen(colour, width, Qt.PenStyle.DashLine if is_suggested else Qt.PenStyle.SolidLine)

    def _paint_mark(self, mark: Mark) -> None:
        painter, span = self._painter, mark.span
        colour, ink, is_picked = (
            self._colours[span.type],
            self._inks[span.type],
            span in self._outlined,
        )
        box = mark.box.adjusted(0.75, 1, -0.75, 0)
        if span in self._emphasis.suggested:
            painter.setPen(self._pen(span, ink, 2 if is_picked else 1))
            painter.setBrush(self._tint(colour, 40) if is_picked else Qt.BrushStyle.NoBrush)
        else:
            painter.setPen(QPen(ink, 2) if is_picked else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(self._tint(colour, 70 if is_picked else 40))
            painter.fillRect(QRectF(box.left(), mark.lane.top() - 1, box.width(), 2), colour)
        painter.drawRoundedRect(box, 3, 3)
        painter.setPen(ink)
        painter.drawText(mark.lane.adjusted(1, 0, 4, 0), Qt.TextFlag.TextSingleLine, mark.tag)
        for detail, words, place in mark.chips:
            self._paint_label(detail, words, place, ink)

    def _ink_of(self, link: Link) -> QColor:
        return self._accent if self._emphasis.highlights(link) else self._inks[link.tail.type]

    def _paint_label(self, detail: Detail, words: str, box: QRectF, ink: QColor) -> None:
        painter, is_picked = self._painter, detail == self._emphasis.detail
        edge = QColor(ink)
        if detail not in self._emphasis.suggested and not is_picked:
            edge.setAlpha(110)
        painter.setPen(self._pen(detail, edge, 2 if is_picked else 1))
        painter.setBrush(theme.colour("selected") if is_picked else self._base)
        painter.drawRoundedRect(box, 3, 3)
        painter.setPen(ink)
        painter.drawText(box, _CENTRED, words)

    def _paint_arc(self, arc: Arc, label: QRectF) -> None:
        """From each foot, a line goes up and then along to the label."""
        middle, floor, path = label.center(), 1, QPainterPath()
        for x in arc.feet:
            turn = CORNER if middle.x() > x else -CORNER
            path.moveTo(x, floor)
            path.lineTo(x, middle.y() + CORNER)
            path.quadTo(x, middle.y(), x + turn, middle.y())
            path.lineTo(middle)
        is_lit = self._emphasis.highlights(arc.link)
        colour = self._accent if is_lit else self._muted
        self._painter.strokePath(path, self._pen(arc.link, colour, 1.8 if is_lit else 1))
        if arc.tail is not None:
            self._paint_arrow(QPointF(arc.tail, floor), colour)

    def _paint_arrow(self, tip: QPointF, colour: QColor) -> None:
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(colour)
        self._painter.drawPolygon([tip, tip + QPointF(-3.5, -5), tip + QPointF(3.5, -5)])

    def paint_curves(self) -> None:
        """Join the two ends of each picked relation between lines, and of the one being drawn."""
        emphasis = self._emphasis
        if emphasis.linking and emphasis.linking.target:
            self._paint_curve(emphasis.linking.source, emphasis.linking.target, 210)
        elif emphasis.span or emphasis.detail:
            for line in self._layout.lines:
                for arc, _box in line.arcs:
                    if arc.tail is None and emphasis.highlights(arc.link):
                        self._paint_curve(arc.link.head, arc.link.tail, 80)

    def _paint_curve(self, head: Span, tail: Span, alpha: int) -> None:
        """Draw a curve from the earlier span to the top of the later one."""
        text = self._layout.text
        (first, start), (last, end) = sorted(self._layout.feet(head, tail))
        top, bottom, height = text.tops[first], text.tops[last], text.line_height
        path = QPainterPath(QPointF(start, top if first == last else top + height))
        away = top - 0.7 * height if first == last else top + 2 * height
        path.cubicTo(start, away, end, bottom - 0.7 * height, end, bottom)
        self._painter.strokePath(path, QPen(theme.tinted(self._accent, alpha), 2.5))
