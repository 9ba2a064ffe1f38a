"""Add, rename, recolour, merge and remove types, and edit the guideline."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import count

from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QColorDialog,
    QComboBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QWidget,
)

from bingli.annotation.language import _
from bingli.annotation.roles import ROLE_NAMES, Role, usual_role
from bingli.annotation.schema import KEYS, EntityType, Schema, SchemaEdit
from bingli.gui import theme
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import button, column, label, literal, row, tooltip
from bingli.gui.widgets.tables import StyledCell, TableView


class SchemaEditor(QDialog):
    def __init__(self, parent: QWidget, schema: Schema, counts: Mapping[str, int]) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Types and guideline"))
        self._schema, self._counts = schema, counts
        self._types: list[tuple[str | None, EntityType]] = [(t.name, t) for t in schema.types]
        self._gone: dict[str, str | None] = {}
        self.table = TableView(stretch=0)
        self.table.setProperty("role", "boxed")
        self.fields = {part: QLineEdit() for part in ("name", "chinese", "english")}
        self.key = QComboBox()
        self.key.addItems(["", *KEYS])
        self.role = QComboBox()
        for role, title in ROLE_NAMES.items():
            self.role.addItem(_(title), role.value)
        self.role.setToolTip(
            tooltip(_("Assertions, measurements and studies go by the role, not by the name."))
        )
        self.colour = button(_("Colour…"), self._choose_colour)
        self.heirs = QMenu(self)
        self.add = button(_("Add"), self._add, "plus")
        self.merge = button(_("Merge into…"), self.heirs, "call-merge")
        self.remove = button(_("Remove"), partial(self._drop, None), "trash-can-outline")
        self.guideline = QPlainTextEdit(schema.guideline, tabChangesFocus=True)
        self.go = button(_("Save"), self._save, role="primary")
        form = QFormLayout()
        titles = (_("Name in files"), _("Chinese label"), _("English label"))
        for title, (part, field) in zip(titles, self.fields.items(), strict=True):
            form.addRow(title, field)
            field.textEdited.connect(partial(self._typed, part))
        form.addRow(_("Clinical role"), self.role)
        form.addRow(_("Key"), row(self.key, self.colour, None))
        left = column((self.table, 1), row(self.add, None, self.merge, self.remove), form)
        right = column(label(_("Guideline"), "heading"), (self.guideline, 1))
        buttons = row(None, button(_("Cancel"), self.reject), self.go)
        self.setLayout(column((row((left, 1), (right, 1), spacing=16), 1), buttons, margin=16))
        self.resize(940, 560)
        self.table.selectionModel().currentChanged.connect(self._show)
        self.key.textActivated.connect(self._set_key)
        self.role.activated.connect(self._set_role)
        self._list(0)

    @property
    def edit(self) -> SchemaEdit:
        return SchemaEdit(self._types, self._gone, self.guideline.toPlainText())

    @property
    def _row(self) -> int:
        return self.table.currentIndex().row()

    def _labels_of(self, old: str | None) -> int:
        absorbed = [name for name, heir in self._gone.items() if old and heir == old]
        return sum(self._counts.get(name or "", 0) for name in (old, *absorbed))

    def _list(self, current: int) -> None:
        self.table.fill(
            [_("Entity type"), _("Name in files"), _("Key"), _("Labels")],
            [
                [
                    StyledCell(kind.label, kind.colour),
                    kind.name,
                    kind.key,
                    str(self._labels_of(old)),
                ]
                for old, kind in self._types
            ],
        )
        self.table.selectRow(min(current, len(self._types) - 1))
        self._show()

    def _show(self) -> None:
        old, kind = self._types[self._row] if self._row >= 0 else (None, EntityType(""))
        for part, field in self.fields.items():
            if field.text().strip() != getattr(kind, part):
                field.setText(getattr(kind, part))
        self.key.setCurrentText(kind.key)
        self.role.setCurrentIndex(self.role.findData(kind.role.value))
        self.colour.setIcon(theme.icon("circle", kind.colour or "gray"))
        self.heirs.clear()
        for other, heir in self._types:
            if old and other not in (None, old):
                self.heirs.addAction(literal(heir.label), partial(self._drop, other))
        for tool in (*self.fields.values(), self.key, self.role, self.colour, self.remove):
            tool.setEnabled(self._row >= 0)
        self.merge.setEnabled(not self.heirs.isEmpty())

    def _change(self, at: int, **parts: str) -> None:
        old, kind = self._types[at]
        self._types[at] = old, replace(kind, **parts)  # type: ignore[arg-type]

    def _typed(self, part: str, text: str) -> None:
        at = self._row
        self._change(at, **{part: text.strip()})
        old, kind = self._types[at]
        if part == "name" and old is None and usual_role(kind.name) is not Role.NONE:
            self._change(at, role=usual_role(kind.name))
        self._list(at)

    def _set_role(self) -> None:
        self._change(self._row, role=Role(self.role.currentData()))

    def _set_key(self, key: str) -> None:
        """A type that had this key gets the other's."""
        for at, (_old, kind) in enumerate(self._types):
            if key and kind.key == key:
                self._change(at, key=self._types[self._row][1].key)
        self._typed("key", key)

    def _choose_colour(self) -> None:
        chosen = QColorDialog.getColor(QColor(self._types[self._row][1].colour), self)
        if chosen.isValid():
            self._typed("colour", chosen.name())

    def _add(self) -> None:
        schema = Schema(tuple(kind for _old, kind in self._types))
        names = (f"Type{number}" for number in count(len(self._types) + 1))
        name = next(name for name in names if name not in schema.names)
        self._types.append((None, schema.with_types([name])[name]))
        self._list(len(self._types))
        self.fields["name"].setFocus()
        self.fields["name"].selectAll()

    def _drop(self, heir: str | None) -> None:
        at = self._row
        if old := self._types.pop(at)[0]:
            self._gone = {name: heir if to == old else to for name, to in self._gone.items()}
            self._gone[old] = heir
        self._list(at)

    def _save(self) -> None:
        names = [kind.name for _old, kind in self._types]
        for at, name in enumerate(names):
            if len(name.split()) != 1 or names.count(name) > 1:
                self._list(at)
                dialogs.tell(self, _("Each type needs a name of its own, with no spaces in it."))
                return
        renamed = [old for old, kind in self._types if old and old != kind.name]
        touched = {
            _("Labels to be deleted"): [name for name, heir in self._gone.items() if not heir],
            _("Labels to be given another type"): [name for name, to in self._gone.items() if to],
            _("Labels whose type is renamed"): renamed,
        }
        totals = {what: sum(self._counts.get(n, 0) for n in of) for what, of in touched.items()}
        lines = [f"{what}: {total}" for what, total in totals.items() if total]
        question = "\n".join([*lines, _("This can be undone.")])
        if not lines or dialogs.confirm(self, question, _("Save")):
            self.accept()
