"""Random finished records of one annotator, to pass or to send back."""

from random import Random

from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from bingli.annotation.language import _
from bingli.core.review.handout import annotators
from bingli.core.store.project import Project
from bingli.core.study.validation import share
from bingli.gui.review.comments import show_record
from bingli.gui.widgets.basics import Command, button, column, label, panel, row
from bingli.gui.widgets.layer_choice import LayerChoice
from bingli.gui.widgets.record_list import numbered_title
from bingli.gui.widgets.text_view import TextView


class SpotChecks(QWidget):
    """The tab in which a lead reads a sample of an annotator's work."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self.drawn: list[int] = []
        self.who, self.how_many = LayerChoice(), QSpinBox(minimum=1, maximum=999, value=10)
        self.draw = button(_("Draw a sample"), self._draw, "dice-multiple-outline")
        self.rate, self._heading = label(), label(role="heading", elide=True)
        self.view = TextView()
        self.comment = QLineEdit(placeholderText=_("What is wrong, for the annotator"))
        self.passes = button(
            _("Pass"), lambda: self._decide(passed=True), "check", "primary", "Ctrl+Enter"
        )
        self.fails = button(
            _("Send back"), lambda: self._decide(passed=False), "reply", tip="Ctrl+B"
        )
        self.setLayout(
            column(
                panel(
                    row(self.who, self.how_many, self.draw, None, self.rate),
                    self._heading,
                    (self.view, 1),
                    row((self.comment, 1), self.fails, self.passes),
                )
            )
        )
        Command("", ("Ctrl+Return", "Ctrl+Enter"), self.passes.click, repeats=False).on(self)
        Command("", ("Ctrl+B",), self.fails.click, repeats=False).on(self)
        self.who.activated.connect(self.refresh)

    def refresh(self) -> None:
        self.who.fill([*annotators(self._project), self._project.gold])
        self.drawn = []
        self._show()

    def _draw(self) -> None:
        if layer := self.who.layer:
            unchecked = self._project.team.unchecked(layer)
            self.drawn = Random().sample(unchecked, min(self.how_many.value(), len(unchecked)))
            self._show()
            self.view.setFocus()

    def _show(self) -> None:
        if not (layer := self.who.layer):
            return
        project, schema = self._project, self._project.schema()
        self.rate.setText(_("Sent back: {share}", share=share(*project.team.checked(layer))))
        for tool in (self.passes, self.fails, self.comment):
            tool.setEnabled(bool(self.drawn))
        self.comment.clear()
        if not self.drawn:
            left = len(project.team.unchecked(layer))
            self._heading.setText(_("Finished records not checked yet: {count}", count=left))
            self.view.show_note("", (), schema)
            return
        entry = project.entry(layer, self.drawn[0])
        self._heading.setText(
            _("{title} · {count} left", title=numbered_title(entry), count=len(self.drawn))
        )
        show_record(self.view, entry.record, schema)

    def _decide(self, *, passed: bool) -> None:
        if self.drawn and (layer := self.who.layer):
            self._project.team.check(
                layer, self.drawn[0], passed=passed, comment=self.comment.text()
            )
            del self.drawn[0]
            self._show()
            self.view.setFocus()
