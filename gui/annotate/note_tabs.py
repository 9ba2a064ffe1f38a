"""The tabs beside the note: its entities, its relations, its BIO tags and the guideline."""

from PySide6.QtWidgets import QPlainTextEdit, QTabWidget

from bingli.annotation.formats.columns import bio_rows
from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.gui.annotate.detail_panel import RelationTable
from bingli.gui.widgets.editor import Editor
from bingli.gui.widgets.entity_table import EntityTable
from bingli.gui.widgets.tables import LazyRows, StyledCell, TableView


class NoteTabs(QTabWidget):
    """Follows an editor. The relations and the tags are listed only while their tab is in front."""

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self.entities, self.relations = EntityTable(editor), RelationTable(editor)
        self.bio = TableView(stretch=1)
        self.bio.verticalHeader().show()
        self._guideline = QPlainTextEdit(readOnly=True)
        self.addTab(self.entities, _("Entities"))
        self.addTab(self.relations, _("Relations"))
        self.addTab(self.bio, "BIO")
        self.addTab(self._guideline, _("Guideline"))
        self.currentChanged.connect(self._fill)
        editor.changed.connect(self._fill)
        editor.picked.connect(self._follow)

    def show_schema(self, schema: Schema) -> None:
        self.setTabVisible(self.indexOf(self.relations), bool(schema.relations))
        self._guideline.setPlainText(schema.guideline)

    def _fill(self) -> None:
        self.entities.refresh()
        if self.currentWidget() is self.relations:
            self.relations.refresh()
        elif self.currentWidget() is self.bio:
            self._fill_tags()

    def _fill_tags(self) -> None:
        colours = {kind.name: kind.colour for kind in self._editor.schema.types}
        tags = list(bio_rows(self._editor.record))

        def cells(at: int) -> tuple[str, StyledCell]:
            character, tag = tags[at]
            return character, StyledCell(tag, colours.get(tag[2:], ""))

        self.bio.fill([_("Character"), _("Tag")], LazyRows(len(tags), cells), first_number=0)
        self._follow()

    def _follow(self) -> None:
        if span := self._editor.current:
            middle = TableView.ScrollHint.PositionAtCenter
            self.bio.scrollTo(self.bio.model().index(span.start, 0), middle)
