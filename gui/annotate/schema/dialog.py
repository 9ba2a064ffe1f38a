"""The dialog in which a schema and its guideline are edited."""

from PySide6.QtWidgets import QDialog, QPlainTextEdit, QTabWidget, QWidget

from bingli.annotation.language import _
from bingli.annotation.schema import Schema, SchemaEdit
from bingli.annotation.schema_changes import LabelCounts
from bingli.annotation.schema_draft import SchemaDraft
from bingli.gui.annotate.schema.definition_tabs import AttributesTab, RelationsTab
from bingli.gui.annotate.schema.types_tab import TypesTab
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import button, column, label, row


class SchemaEditor(QDialog):
    """Shows a `SchemaDraft`. Before saving, it says how many labels would change."""

    def __init__(self, parent: QWidget, schema: Schema, counts: LabelCounts) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Types and guideline"))
        self._draft = draft = SchemaDraft(schema, counts)
        self.types, self.relations = TypesTab(draft), RelationsTab(draft)
        self.attributes = AttributesTab(draft, "attributes")
        self.labels = AttributesTab(draft, "labels")
        self.tabs = QTabWidget()
        self.tabs.addTab(self.types, _("Entity types"))
        self.tabs.addTab(self.attributes, _("Attributes"))
        self.tabs.addTab(self.relations, _("Relations"))
        self.tabs.addTab(self.labels, _("Record labels"))
        self.tabs.currentChanged.connect(self._refresh)
        self.guideline = QPlainTextEdit(schema.guideline, tabChangesFocus=True)
        self.go = button(_("Save"), self._save, role="primary")
        right = column(label(_("Guideline"), "heading"), (self.guideline, 1))
        buttons = row(None, button(_("Cancel"), self.reject), self.go)
        self.setLayout(column((row((self.tabs, 5), (right, 3), spacing=16), 1), buttons, margin=16))
        self.resize(1060, 620)

    @property
    def edit(self) -> SchemaEdit:
        self._draft.guideline = self.guideline.toPlainText()
        return self._draft.edit

    def _refresh(self) -> None:
        """Show one tab's changes in the others, such as a renamed type or a reassigned key."""
        for tab in (self.attributes, self.relations, self.labels):
            tab.list_rows()

    def _save(self) -> None:
        if fault := next(self._draft.faults(), None):
            group, at, why = fault
            tab = getattr(self, group or "types")
            self.tabs.setCurrentWidget(tab)
            tab.list_rows(at)
            dialogs.tell(self, why)
            return
        lines = self._draft.consequences()
        question = "\n".join([*lines, _("This can be undone.")])
        if not lines or dialogs.confirm(self, question, _("Save")):
            self.accept()
