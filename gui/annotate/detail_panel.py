"""The controls for the picked span's attributes and for the record's labels, and the relations."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QMenu, QPushButton, QSizePolicy, QWidget

from bingli.annotation.definitions import AttributeType
from bingli.annotation.labelling import Link
from bingli.annotation.language import _
from bingli.annotation.suggestions import reading_order
from bingli.gui.widgets.attribute_keys import AttributeKeys
from bingli.gui.widgets.basics import button, literal, tooltip
from bingli.gui.widgets.editor import Editor
from bingli.gui.widgets.tables import LazyRows, StyledCell, TableView
from bingli.gui.widgets.tags import LONGEST_VALUE, shortened


class ValueButtons(QWidget):
    """Has a button for each attribute or record label, which shows its value and opens a menu."""

    def __init__(self, keys: AttributeKeys, columns: int) -> None:
        super().__init__()
        self._keys, self._columns = keys, columns
        self._kinds: Sequence[AttributeType] = ()
        self.buttons: dict[str, QPushButton] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        for place in range(columns):
            self._grid.setColumnStretch(place, 1)

    def show_values(self, kinds: Sequence[AttributeType], values: Mapping[str, str]) -> None:
        if kinds != self._kinds:
            self._build(kinds)
        for kind in kinds:
            value = values.get(kind.name)
            shown = shortened(kind.label_of(value), LONGEST_VALUE) if value else "—"
            self.buttons[kind.name].setText(literal(f"{kind.label}: {shown}"))

    def _build(self, kinds: Sequence[AttributeType]) -> None:
        for old in self.buttons.values():
            old.hide()
            old.deleteLater()
        self._kinds, self.buttons = kinds, {}
        for place, kind in enumerate(kinds):
            made = button("", partial(self._ask, kind), role="type")
            keys = [f"{value.key}  {kind.label_of(value.name)}" for value in kind.values]
            made.setToolTip(tooltip("\n".join(keys) or f"{kind.key}  {kind.label}"))
            made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            self._grid.addWidget(made, *divmod(place, self._columns))
            self.buttons[kind.name] = made

    def _ask(self, kind: AttributeType) -> None:
        if not kind.values:
            self._keys.type_in(kind)
            return
        menu, made = QMenu(self), self.buttons[kind.name]
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self._keys.by_name[kind.name])
        menu.popup(made.mapToGlobal(made.rect().bottomLeft()))


class AttributeButtons(ValueButtons):
    """Shows the attributes of the span that is picked. Those that it cannot have are disabled."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor.attribute_keys, columns=2)
        self._editor = editor
        editor.changed.connect(self._follow)
        editor.picked.connect(self._follow)

    def _follow(self) -> None:
        span, kinds = self._editor.subject, self._editor.schema.attributes
        self.show_values(kinds, span.all_attributes if span else {})
        for kind in kinds:
            self.buttons[kind.name].setEnabled(bool(span and kind.applies_to(span.type)))


class RelationTable(TableView):
    """Lists a note's relations. Picking one here or in the text picks it in both."""

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self._links: list[Link] = []
        self._following = False
        self.horizontalHeader().setStretchLastSection(True)
        editor.picked.connect(self._follow)
        self.selectionModel().selectionChanged.connect(self._pick_in_text)

    def refresh(self) -> None:
        editor = self._editor
        text, suggested = editor.text, editor.suggested_details
        links = sorted(
            [*editor.links, *(each for each in suggested if isinstance(each, Link))],
            key=reading_order,
        )

        def cells(at: int) -> list[StyledCell]:
            head, tail, name = link = links[at]
            words = (text[head.start : head.end], name, text[tail.start : tail.end])
            return [StyledCell(each, faint=link in suggested) for each in words]

        self._links = links
        self.fill([_("From"), _("Relation"), _("To")], LazyRows(len(links), cells))
        self._follow()

    def _follow(self) -> None:
        self._following = True
        if isinstance(link := self._editor.detail, Link) and link in self._links:
            self.selectRow(self._links.index(link))
        else:
            self.clearSelection()
        self._following = False

    def _pick_in_text(self) -> None:
        if not self._following and (chosen := self.selectionModel().selectedRows()):
            self._editor.pick_detail(self._links[chosen[0].row()])
