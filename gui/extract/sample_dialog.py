"""Read random cells without seeing their codes, for a paper's methods section."""

from random import Random

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QWidget

from bingli.annotation.language import _
from bingli.core.study.table import Code
from bingli.core.study.validation import Sample
from bingli.gui.extract.cells import Cells, code_buttons
from bingli.gui.widgets.basics import button, column, label, panel, row
from bingli.gui.widgets.passages import Passages
from bingli.gui.widgets.record_list import title_of
from bingli.gui.widgets.text_view import TextView


class SampleDialog(QDialog):
    def __init__(self, parent: QWidget, cells: Cells) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Check a sample"))
        self._cells, self._sample, self._random = cells, Sample.of(cells.table), Random()
        self._answered: list[tuple[int, int]] = []
        self.place: tuple[int, int] | None = None
        self._question = label(role="title", elide=True)
        self.view = TextView(1.2)
        self.codes = code_buttons(self, self._answer)
        self.back = button(_("Back"), lambda: self._ask(self._answered.pop()), "undo")
        self.report = label(wrap=True)
        copy = button(_("Copy"), lambda: QGuiApplication.clipboard().setText(self.report.text()))
        advice = _(
            "Read the notes and answer; a relative's disease or a plan is “not mentioned”. Each "
            "answer is saved and corrects its cell. Decide beforehand how many cells to read."
        )
        self.setLayout(
            column(
                self._question,
                label(advice, "muted", wrap=True),
                (panel((self.view, 1)), 1),
                row(*self.codes.values(), None, self.back),
                row((self.report, 1), copy, button(_("Close"), self.accept)),
                margin=16,
                spacing=10,
            )
        )
        self.resize(940, 640)
        self._ask(self._sample.draw(self._random))

    def _ask(self, place: tuple[int, int] | None) -> None:
        self.place, passages = place, Passages()
        if place:
            name = self._cells.table.findings[place[1]].name
            self._question.setText(_("What do these notes say of {finding}?", finding=name))
            for record in self._cells.records(place[0]):
                passages.whole(title_of(record), record.text, ())
        else:
            self._question.setText(_("Every cell has been read."))
        for answer in self.codes.values():
            answer.setEnabled(place is not None)
        self.back.setEnabled(bool(self._answered))
        self.view.show_note(passages.text, (), self._cells.schema)
        self.view.setFocus()
        self.report.setText(self._sample.report() if self._sample.read else "")

    def _answer(self, code: Code) -> None:
        if self.place:
            self._cells.decide(*self.place, code, sampled=True)
            self._sample.read[self.place] = code
            self._answered.append(self.place)
            self._ask(self._sample.draw(self._random))
