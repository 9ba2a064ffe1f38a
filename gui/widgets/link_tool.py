"""The keys and the dragging with which a relation is drawn."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QMenu

from bingli.annotation.labelling import Link
from bingli.annotation.language import _
from bingli.annotation.linking import Linking
from bingli.annotation.schema import RELATE_KEY
from bingli.annotation.spans import Span
from bingli.gui.widgets.basics import literal
from bingli.gui.widgets.tags import LONGEST_VALUE, shortened
from bingli.gui.widgets.text_view import TextView

_STEPS = {
    **dict.fromkeys((Qt.Key.Key_Tab, Qt.Key.Key_Right, Qt.Key.Key_Down), 1),
    **dict.fromkeys((Qt.Key.Key_Backtab, Qt.Key.Key_Left, Qt.Key.Key_Up), -1),
}
_ACCEPT_KEYS = (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter)
_DELETE_KEYS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)


class LinkTool(QObject):
    """Draws relations in a view. While one is being drawn or is picked, it takes the keys first.

    Dragging draws one if it starts on a span's tag, or with Ctrl held. Dragging on the text itself
    still selects, since a span may be labelled inside another.
    """

    def __init__(
        self, view: TextView, relink: Callable[[Sequence[Link], Sequence[Link]], None]
    ) -> None:
        """`relink` adds the first relations and removes the second."""
        super().__init__(view)
        self._view, self._relink = view, relink
        self._dragged: Span | None = None
        self._is_drawing = False
        view.installEventFilter(self)
        view.viewport().installEventFilter(self)

    def _linking_from(self, source: Span) -> Linking:
        view = self._view
        return Linking(source, view.spans, view.links, view.schema)

    def start(self) -> None:
        view = self._view
        if view.current:
            view.setFocus()
            view.show_linking(self._linking_from(view.current))

    def _keyed(self, links: Sequence[Link]) -> list[tuple[str, Link]]:
        keys = {kind.name: kind.key for kind in self._view.schema.relations}
        return [(keys[link.type], link) for link in links]

    def _other_types(self, link: Link) -> list[Link]:
        kinds = self._view.schema.relations_between(link.head.type, link.tail.type)
        return [link._replace(type=kind.name) for kind in kinds]

    @property
    def hint(self) -> str:
        """What the keys do now, if a relation is being drawn or is picked."""
        view = self._view
        if linking := view.linking:
            if not linking.target:
                return _("No relation type joins this span to another here · Esc goes back")
            head, tail, _type = [*linking.choices, *linking.existing][0]
            ends = (view.text[span.start : span.end] for span in (head, tail))
            parts = [" → ".join(shortened(end, LONGEST_VALUE) for end in ends)]
            parts += [f"[{key}] {link.type}" for key, link in self._keyed(linking.choices)]
            if linking.existing:
                parts.append(_("Delete removes it"))
            return " · ".join([*parts, _("Tab goes to the next · Esc goes back")])
        if isinstance(view.detail, Link) and view.detail in view.links:
            keyed = self._keyed(self._other_types(view.detail))
            return " · ".join(
                [*(f"[{k}] {link.type}" for k, link in keyed), _("Delete removes it")]
            )
        return ""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and watched is not self._view:
            return self._mouse(event)
        if not isinstance(event, QKeyEvent) or not (act := self._action_of(event)):
            return False
        # Accepting the override keeps the key from the shortcuts, such as an entity type's.
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            act()
        return True

    def _action_of(self, event: QKeyEvent) -> Callable[[], object] | None:
        view, key = self._view, Qt.Key(event.key())
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return None
        name = QKeySequence(key).toString()
        if not (linking := view.linking):
            if isinstance(old := view.detail, Link):
                for its_key, link in self._keyed(self._other_types(old)):
                    if its_key == name:
                        return partial(self._retype, old, link)
            return None
        if key in _STEPS:
            is_shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            return partial(self._move, linking, -1 if is_shifted else _STEPS[key])
        if key in _ACCEPT_KEYS:
            return partial(self._choose, linking)
        if key in _DELETE_KEYS:
            return partial(self._finish, [], linking.existing)
        if key == Qt.Key.Key_Escape or name == RELATE_KEY:
            return partial(view.show_linking, None)
        chosen = [link for its_key, link in self._keyed(linking.choices) if its_key == name]
        return partial(self._finish, chosen, []) if chosen else view.picked.emit

    def _move(self, linking: Linking, direction: int) -> None:
        linking.move(direction)
        self._view.show_linking(linking)

    def _retype(self, old: Link, new: Link) -> None:
        self._relink([new], [old] if old != new else [])
        self._view.pick_detail(new)

    def _finish(self, added: Sequence[Link], removed: Sequence[Link]) -> None:
        """Save the change. The source span stays picked, since it often has several relations."""
        self._view.show_linking(None)
        if added or removed:
            self._relink(added, removed)

    def _choose(self, linking: Linking) -> None:
        """With one possible type the relation is drawn. With several, a menu asks which."""
        if not linking.target or len(linking.choices) < 2:
            self._finish(linking.choices, [])
            return
        menu = QMenu(self._view)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for key, link in self._keyed(linking.choices):
            words = f"&{key}  {literal(link.type)}" if key else literal(link.type)
            menu.addAction(words, partial(self._finish, [link], []))
        place = self._view.point_of(linking.target.end).toPoint()
        menu.popup(self._view.viewport().mapToGlobal(place))

    # The mouse

    def _mouse(self, event: QMouseEvent) -> bool:
        """Say whether the event belongs to drawing a relation."""
        kind, point = event.type(), event.position()
        if kind == QEvent.Type.MouseButtonPress:
            self._press(event)
        elif kind == QEvent.Type.MouseMove and self._dragged and event.buttons():
            if self._is_drawing or self._dragged not in self._view.spans_at(point):
                self._is_drawing = True
                self._view.pick(self._dragged)
                self._aim(self._linking_from(self._dragged), point)
            return True
        elif kind == QEvent.Type.MouseButtonRelease:
            was_drawing, self._is_drawing, self._dragged = self._is_drawing, False, None
            if was_drawing and self._view.linking:
                self._choose(self._view.linking)
            return was_drawing
        return self._is_drawing

    def _press(self, event: QMouseEvent) -> None:
        view, point = self._view, event.position()
        self._dragged, self._is_drawing = None, False
        if event.button() != Qt.MouseButton.LeftButton or not view.schema.relations:
            return
        if view.linking:
            self._is_drawing = True
            self._aim(view.linking, point)
            return
        with_ctrl = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        self._dragged = next(iter(view.spans_at(point, by_tag=not with_ctrl)), None)

    def _aim(self, linking: Linking, point: QPointF) -> None:
        under = (span for span in self._view.spans_at(point) if span in linking.targets)
        linking.target = next(under, None)
        self._view.show_linking(linking)
