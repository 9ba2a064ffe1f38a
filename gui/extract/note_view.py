"""One note beside its entities."""

from PySide6.QtWidgets import QWidget

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.core.models.loading import model_label
from bingli.gui.widgets.basics import column, label, panel, side_by_side, tooltip
from bingli.gui.widgets.entity_table import EntityTable
from bingli.gui.widgets.record_list import details_of
from bingli.gui.widgets.text_view import TextView


class NoteView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.view = TextView()
        self.entities = EntityTable(self.view)
        self._heading = label(role="heading", elide=True)
        self._details = label(role="muted", elide=True)
        self._found = label(role="heading", elide=True)
        halves = side_by_side(
            (panel(self._heading, self._details, (self.view, 1)), 550),
            (panel(self._found, (self.entities, 1)), 420),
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
