"""Reading random cells without seeing their values, for a paper's methods section."""

from collections.abc import Sequence
from random import Random

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QWidget

from bingli.annotation.language import _
from bingli.core.operations.study import OpenStudy
from bingli.core.study.cells import CellValue, Code
from bingli.core.study.sampling import Sampler, sample_reports
from bingli.core.study.table import StudyTable
from bingli.core.study.variables import ValueSource, ValueType
from bingli.gui.study import markup
from bingli.gui.study.answer_box import AnswerBox
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import Command, accept_button, button, column, label, panel, row
from bingli.gui.widgets.ticks import Ticks

ANSWERS_A_RESULT = 10


class SampleChoice(QDialog):
    """Asks which variables to check. Only those that are read from the notes are offered."""

    def __init__(self, parent: QWidget, table: StudyTable, current: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Check a sample"))
        others = (ValueSource.COLUMN, ValueSource.FORMULA)
        self.listed = Ticks[str](
            (
                (each.name, each.name, each.name == current)
                for each in table.variables
                if each.source not in others
            ),
            ticks_on_click=True,
        )
        if self.names:
            self.listed.setCurrentRow(self.listed.values.index(current))
        self.go = accept_button(self, _("Begin"))
        advice = _(
            "Tick the variables whose accuracy you want to report. Cells are drawn at random, as "
            "many with a yes or a value as without. Settle the definitions and criteria first, and "
            "decide how many to read: 40 for each variable is usual."
        )
        buttons = row(None, button(_("Cancel"), self.reject), self.go)
        self.setLayout(column(label(advice, wrap=True), (self.listed, 1), buttons, margin=16))
        self.listed.itemChanged.connect(lambda: self.go.setEnabled(bool(self.names)))
        self.go.setEnabled(bool(self.names))
        self.resize(440, 540)

    @property
    def names(self) -> list[str]:
        return self.listed.ticked


class SampleDialog(QDialog):
    """Shows the notes of one random cell at a time. An answer also corrects an uncorrected cell."""

    def __init__(self, parent: QWidget, study: OpenStudy, names: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Check a sample"))
        self._study, self._sampler = study, Sampler(study.table, names, Random())
        self._answered: list[tuple[int, str]] = []
        self._postponed: list[tuple[int, str]] = []
        self.place: tuple[int, str] | None = None
        self._question = label(role="title", elide=True)
        self._advice = label(role="muted", elide=True)
        self.notes, self.report = markup.text_browser(), markup.text_browser()
        self.notes.zoomIn(2)
        self.report.setFixedHeight(96)
        self.answer = AnswerBox()
        self.answer.answered.connect(self._save)
        self.answer.refused.connect(lambda reason: dialogs.tell(self, reason))
        for code, each in self.answer.codes.items():
            Command("", (str(code),), each.click, repeats=False).on(self.notes)
        self.back = button(_("Back"), self._go_back, "undo")
        copy = button(_("Copy"), lambda: QGuiApplication.clipboard().setText(self._result()))
        self.setLayout(
            column(
                self._question,
                self._advice,
                (panel((self.notes, 1)), 1),
                row((self.answer, 1), self.back, copy, button(_("Close"), self.accept)),
                self.report,
                margin=16,
                spacing=10,
            )
        )
        self.resize(940, 640)
        self._ask(self._sampler.draw())

    def _ask(self, place: tuple[int, str] | None) -> None:
        self.place, table = place, self._study.table
        self.answer.setEnabled(place is not None)
        self.back.setEnabled(bool(self._answered))
        self._show_result()
        if place is None:
            self._question.setText(_("Every cell has been read."))
            self.notes.clear()
            return
        row_number, name = place
        self._question.setText(_("What do these notes say of {finding}?", finding=name))
        notes = zip(table.rows.notes[row_number], table.notes(row_number), strict=True)
        self.notes.setHtml(markup.notes_html(notes))
        self.answer.ask(table.columns[name])
        is_yes_no = table.columns[name].variable.type is ValueType.YES_NO
        for code in Code:
            self.answer.codes[code].setEnabled(is_yes_no)
        if is_yes_no:
            self._advice.setText(_("Press 1, 2, 0 or 9. A relative's disease or a plan is 9."))
            self.notes.setFocus()
        else:
            self._advice.setText(
                _("Type the value and press Enter. Leave it empty if there is none.")
            )
            self.answer.edit()

    def _result(self) -> str:
        return "\n".join(sample_reports(self._study.table))

    def _show_result(self) -> None:
        """Show the accuracy only now and then, since each change would give away a cell's value."""
        count = len(self._answered)
        if self.place is None or not (count % ANSWERS_A_RESULT or self._postponed):
            self.report.setPlainText(self._result())
        else:
            self.report.setPlainText(
                _(
                    "Answers: {count}. The result is shown after every {step}, so that it does not "
                    "give away a cell's value.",
                    count=count,
                    step=ANSWERS_A_RESULT,
                )
            )

    def _save(self, value: CellValue) -> None:
        if self.place:
            self._study.add([self._sampler.answer(*self.place, value)])
            self._answered.append(self.place)
            self._ask(self._postponed.pop() if self._postponed else self._sampler.draw())

    def _go_back(self) -> None:
        """Reopen the last cell. The current one is asked next, as skipping it biases the sample."""
        if self.place:
            self._postponed.append(self.place)
        self._ask(self._answered.pop())
