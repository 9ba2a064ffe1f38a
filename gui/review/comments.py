"""The records that annotators flagged or skipped, each of which opens with their labels."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.core.review.overview import Comment, comments
from bingli.core.store.project import Project
from bingli.core.store.values import Status
from bingli.gui.widgets.basics import button, column, label, panel, row, side_by_side
from bingli.gui.widgets.record_list import number_of, numbered_title
from bingli.gui.widgets.tables import TableView
from bingli.gui.widgets.text_view import TextView


def show_record(view: TextView, record: Record, schema: Schema) -> None:
    """Show a record with its labels, including those whose type was removed from the schema."""
    said = record.labelling
    known = schema.with_types(span.type for span in said.spans)
    view.show_note(record.text, said.spans, known, said.links())


class Comments(QWidget):
    """A list of comments beside the record of the one that is picked."""

    record_wanted = Signal(int)
    """The user wants to open this record on the Annotate page."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._comments: Sequence[Comment] = ()
        self.table, self.view = TableView(stretch=3), TextView(1.15)
        self._heading, self.said = label(role="heading", elide=True), label(wrap=True)
        self.edit = button(_("Open in Annotate"), self._open_record, "marker")
        listed = panel(label(_("Flagged and skipped records"), "heading"), (self.table, 1))
        shown = panel(row((self._heading, 1), self.edit), self.said, (self.view, 1))
        self.setLayout(column(side_by_side((listed, 520), (shown, 720))))
        self.table.selectionModel().currentChanged.connect(self._show)
        self.table.activated.connect(self._open_record)

    @property
    def _current(self) -> Comment | None:
        index = self.table.currentIndex()
        return self._comments[index.row()] if index.isValid() else None

    def refresh(self) -> None:
        self._comments, place = comments(self._project), max(0, self.table.currentIndex().row())
        rows = [
            [
                number_of(entry),
                name,
                _("Skipped") if entry.status == Status.SKIPPED else _("Flagged"),
                entry.remarks.comment,
            ]
            for name, entry in self._comments
        ]
        self.table.fill([_("Record"), _("Annotator"), _("Kind"), _("Comment")], rows)
        self.table.selectRow(min(place, len(rows) - 1))
        self._show()

    def _show(self) -> None:
        comment = self._current
        self.edit.setEnabled(comment is not None)
        self._heading.setText(
            f"{numbered_title(comment.entry)} · {comment.name}" if comment else ""
        )
        self.said.setText(comment.entry.remarks.comment if comment else "")
        self.said.setVisible(bool(self.said.text()))
        show_record(
            self.view, comment.entry.record if comment else Record(""), self._project.schema()
        )

    def _open_record(self) -> None:
        if self._current:
            self.record_wanted.emit(self._current.entry.id)
