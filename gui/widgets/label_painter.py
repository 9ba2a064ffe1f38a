"""Painting spans, their tags and the arcs of relations."""

from collections.abc import Collection
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from bingli.annotation.labelling import Link
from bingli.annotation.linking import Linking
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.annotation.suggestions import Detail, spans_of
from bingli.gui import theme
from bingli.gui.widgets.arc_layout import Arc
from bingli.gui.widgets.text_layout import Mark, TextLayout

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

    def lights(self, link: Link) -> bool:
        return link == self.detail or self.span in (link.head, link.tail)

    @property
    def outlined(self) -> Collection[Span | None]:
        if self.linking:
            return self.linking.source, self.linking.target
        return spans_of(self.detail) if self.detail else (self.span,)


class LabelPainter:
    """Paints one view's labels, a line at a time."""

    def __init__(
        self, painter: QPainter, layout: TextLayout, schema: Schema, emphasis: Emphasis
    ) -> None:
        self._painter, self._layout, self._emphasis = painter, layout, emphasis
        self._colours = {kind.name: kind.colour for kind in schema.types}
        self._inks = {kind.name: theme.ink(kind.colour) for kind in schema.types}
        self._accent, self._base = theme.colour("accent"), theme.colour("base")
        self._outlined = emphasis.outlined
        linking = emphasis.linking
        self._reachable = {linking.source, *linking.targets} if linking else None

    def paint_line(self, number: int) -> None:
        for mark in self._layout.marks[number]:
            is_faded = self._reachable is not None and mark.span not in self._reachable
            self._painter.setOpacity(FADED if is_faded else 1)
            self._paint_mark(mark)
        self._painter.setOpacity(1)
        # What is picked goes on top, and every label covers the lines that pass behind it.
        lit, detail = self._emphasis.lights, self._emphasis.detail
        arcs = sorted(self._layout.arcs[number], key=lambda a: (lit(a.link), a.link == detail))
        for arc in arcs:
            self._paint_arc(number, arc)
        for arc in arcs:
            box = self._layout.label_box(number, arc)
            self._paint_label(arc.link, arc.label, box, self._ink_of(arc.link))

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
            painter.setBrush(theme.tinted(colour, 40) if is_picked else Qt.BrushStyle.NoBrush)
        else:
            painter.setPen(QPen(ink, 2) if is_picked else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(theme.tinted(colour, 70 if is_picked else 40))
            painter.fillRect(QRectF(box.left(), mark.lane.top() - 1, box.width(), 2), colour)
        painter.drawRoundedRect(box, 3, 3)
        painter.setPen(ink)
        painter.drawText(mark.lane.adjusted(1, 0, 4, 0), Qt.TextFlag.TextSingleLine, mark.tag)
        for detail, words, place in mark.chips:
            self._paint_label(detail, words, place, ink)

    def _ink_of(self, link: Link) -> QColor:
        return self._accent if self._emphasis.lights(link) else self._inks[link.tail.type]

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

    def _paint_arc(self, number: int, arc: Arc) -> None:
        """From each foot, a line goes up and then along to the label."""
        label, floor = self._layout.label_box(number, arc), self._layout.tops[number] + 1
        middle, path = label.center(), QPainterPath()
        for x in arc.feet:
            turn = CORNER if middle.x() > x else -CORNER
            path.moveTo(x, floor)
            path.lineTo(x, middle.y() + CORNER)
            path.quadTo(x, middle.y(), x + turn, middle.y())
            path.lineTo(middle)
        is_lit = self._emphasis.lights(arc.link)
        colour = self._accent if is_lit else theme.colour("muted")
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
            for arcs in self._layout.arcs:
                for arc in arcs:
                    if arc.tail is None and emphasis.lights(arc.link):
                        self._paint_curve(arc.link.head, arc.link.tail, 80)

    def _paint_curve(self, head: Span, tail: Span, alpha: int) -> None:
        layout = self._layout
        ends = sorted(layout.feet(head, tail))
        upper, lower = (QPointF(x, layout.tops[number]) for number, x in ends)
        bend = QPointF(0, layout.line_height)
        on_one_line = upper.y() == lower.y()
        path = QPainterPath(upper if on_one_line else upper + bend)
        path.cubicTo(
            upper - 0.7 * bend if on_one_line else upper + 2 * bend, lower - 0.7 * bend, lower
        )
        self._painter.strokePath(path, QPen(theme.tinted(self._accent, alpha), 2.5))
