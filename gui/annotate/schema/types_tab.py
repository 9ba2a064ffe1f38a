"""The tab in which entity types are added, renamed, recoloured, merged and removed."""

from functools import partial

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QComboBox, QFormLayout, QMenu, QWidget

from bingli.annotation.language import _
from bingli.annotation.roles import ROLE_NAMES, Role
from bingli.annotation.schema import KEYS, EntityType
from bingli.annotation.schema_draft import SchemaDraft
from bingli.gui import theme
from bingli.gui.annotate.schema.parts import NameField, RowTable, key_choice
from bingli.gui.widgets.basics import button, column, literal, row, tooltip
from bingli.gui.widgets.tables import StyledCell


class TypesTab(QWidget):
    """Lists the entity types, above a form for the one that is selected."""

    def __init__(self, draft: SchemaDraft) -> None:
        super().__init__()
        self._draft = draft
        self.table = RowTable(self._show)
        self.fields = {
            part: NameField(partial(self._change, part)) for part in ("name", "chinese", "english")
        }
        self.key = key_choice(KEYS, partial(self._change, "key"))
        self.role = QComboBox()
        for role, title in ROLE_NAMES.items():
            self.role.addItem(_(title), role.value)
        self.role.setToolTip(
            tooltip(_("Assertions, measurements and studies go by the role, not by the name."))
        )
        self.role.activated.connect(lambda: self._change("role", Role(self.role.currentData())))
        self.colour = button(_("Colour…"), self._choose_colour)
        self.merge_targets = QMenu(self)
        self.add = button(_("Add"), self._add, "plus")
        self.merge = button(_("Merge into…"), self.merge_targets, "call-merge")
        self.remove = button(_("Remove"), partial(self._drop, None), "trash-can-outline")
        form = QFormLayout()
        titles = (_("Name in files"), _("Chinese label"), _("English label"))
        for title, field in zip(titles, self.fields.values(), strict=True):
            form.addRow(title, field)
        form.addRow(_("Clinical role"), self.role)
        form.addRow(_("Key"), row(self.key, self.colour, None))
        buttons = row(self.add, None, self.merge, self.remove)
        self.setLayout(column((self.table, 1), buttons, form, margin=8))
        self.list_rows()

    def list_rows(self, at: int | None = None) -> None:
        draft = self._draft
        rows: list[list[str | StyledCell]] = [
            [StyledCell(kind.label, kind.colour), kind.name, kind.key, str(draft.labels_of_type(n))]
            for n, kind in enumerate(draft.types)
        ]
        self.table.show_rows(
            [_("Entity type"), _("Name in files"), _("Key"), _("Labels")], rows, at
        )

    def _show(self) -> None:
        draft, at = self._draft, self.table.at
        kind = draft.types[at] if at >= 0 else EntityType("")
        for part, field in self.fields.items():
            field.show_name(getattr(kind, part))
        self.key.setCurrentIndex(max(0, self.key.findText(kind.key)))
        self.role.setCurrentIndex(self.role.findData(kind.role.value))
        self.colour.setIcon(theme.icon("circle", kind.colour or "gray"))
        self.merge_targets.clear()
        for other, target in enumerate(draft.types):
            if other != at and draft.old_name(at) and (name := draft.old_name(other)):
                self.merge_targets.addAction(literal(target.label), partial(self._drop, name))
        for tool in (*self.fields.values(), self.key, self.role, self.colour, self.remove):
            tool.setEnabled(at >= 0)
        self.merge.setEnabled(not self.merge_targets.isEmpty())

    def _change(self, part: str, value: str) -> None:
        self._draft.change_type(self.table.at, **{part: value})
        self.list_rows()

    def _choose_colour(self) -> None:
        chosen = QColorDialog.getColor(QColor(self._draft.types[self.table.at].colour), self)
        if chosen.isValid():
            self._change("colour", chosen.name())

    def _add(self) -> None:
        self._draft.add_type()
        self.list_rows(len(self._draft.types))
        self.fields["name"].start_typing()

    def _drop(self, target: str | None) -> None:
        self._draft.drop_type(self.table.at, target)
        self.list_rows()
