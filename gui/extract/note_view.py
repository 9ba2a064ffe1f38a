"""One note beside its entities and its other values."""

from PySide6.QtWidgets import QTabWidget, QWidget

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.core.models.loading import model_label
from bingli.gui.widgets.basics import column, group, label, panel, side_by_side, tooltip
from bingli.gui.widgets.detail_tables import DetailTable, ValueTable
from bingli.gui.widgets.entity_table import EntityTable
from bingli.gui.widgets.record_list import details_of
from bingli.gui.widgets.text_view import TextView


class NoteView(QWidget):
    """Shows what was read from a note, and marks the words that each value was read from."""

    def __init__(self) -> None:
        super().__init__()
        self.view = TextView()
        self.entities = EntityTable(self.view)
        self.details, self.values = DetailTable(self.view), ValueTable(self.view)
        self.tabs = QTabWidget()
        self.tabs.addTab(group(column((self.entities, 1), self.details)), _("Entities"))
        self.tabs.addTab(self.values, "")
        self._heading = label(role="heading", elide=True)
        self._details = label(role="muted", elide=True)
        self._found = label(role="heading", elide=True)
        halves = side_by_side(
            (panel(self._heading, self._details, (self.view, 1)), 550),
            (panel(self._found, (self.tabs, 1)), 420),
        )
        halves.setStretchFactor(0, 1)
        halves.setStretchFactor(1, 0)
        self.setLayout(column(halves))

    def show_record(self, title: str, record: Record, schema: Schema) -> None:
        spans = record.spans or ()
        self._heading.setText(title)
        self._details.setText(details_of(record))
        self._details.setToolTip(tooltip(details_of(record)))
        self._details.setVisible(bool(record.meta))
        author = model_label(str(record.model))
        self._found.setText(
            _("Not extracted yet")
            if record.spans is None
            else _("Entities: {count} · {model}", count=len(spans), model=author)
        )
        self.view.show_note(record.text, spans, schema.with_types(span.type for span in spans))
        self.entities.refresh()
        self.values.show_values(record.observations)
        self.tabs.setTabText(1, _("Other values: {count}", count=len(record.observations)))
