"""Coding the span that an annotator has picked."""

from PySide6.QtWidgets import QDialog, QWidget

from bingli.annotation import editing
from bingli.annotation.language import _
from bingli.core.operations.project_coders import ProjectCoders
from bingli.core.runtime.progress import Progress
from bingli.core.terminology.coding.coder import Coder
from bingli.core.terminology.coding.span_codes import SEPARATOR, list_for, with_terms
from bingli.core.terminology.names import Term
from bingli.gui.coding.choice import Choice
from bingli.gui.coding.chooser import Chooser
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import column, label
from bingli.gui.widgets.editor import Editor
from bingli.gui.widgets.page import Page


class SpanDialog(QDialog):
    """The chooser for one span. It closes as soon as the user decides."""

    def __init__(self, parent: QWidget, choice: Choice) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Code"))
        self.terms: list[Term] = []
        self.chooser = Chooser()
        self.chooser.show_choice(choice)
        self.chooser.decided.connect(self._finish)
        heading = label(choice.wording, "title", elide=True)
        self.setLayout(column(heading, (self.chooser, 1), margin=12))
        self.resize(680, 460)
        self.chooser.setFocus()

    def _finish(self, terms: list[Term]) -> None:
        self.terms = terms
        self.accept()


def code_picked_span(page: Page, editor: Editor) -> None:
    """Ask for the span's codes, and store them as an edit that can be undone."""
    if not (span := editor.current) or not (entry := editor.entry):
        return
    kind = list_for(span.role)

    def load(progress: Progress) -> Coder | None:
        coders = ProjectCoders(page.project, progress)
        return coders.coder(kind) if kind and kind in coders.kinds else None

    def ask(coder: Coder | None) -> None:
        if coder is None:
            page.say([_("This project has no code list for that type. Load one under Coding.")])
            return
        # The user may have moved on while the list was loading.
        if not (editor.entry and editor.entry.id == entry.id and editor.current == span):
            return
        had = [term for term in map(coder.codes.term, span.code.split(SEPARATOR)) if term]
        dialog = SpanDialog(page, Choice(coder, entry.record.mention(span), had or None))
        if dialogs.ask(dialog):
            coded = with_terms(editor.current or span, dialog.terms)
            spans = editing.put(editor.labels, coded, span)
            editor.edit("code", lambda edited: edited.with_spans(spans))

    page.jobs.start(load, ask)
