"""The drop-down list that chooses the source of suggestions, and fetches them in the background."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from bingli.annotation.labelling import Labelling
from bingli.annotation.language import _
from bingli.annotation.spans import Span
from bingli.annotation.suggestions import Detail
from bingli.core.models.loading import model_label
from bingli.core.operations.suggest import OFF, QUICK, Suggestions
from bingli.core.review.tasks import SENT
from bingli.core.store.values import UNFINISHED
from bingli.gui.jobs import Background
from bingli.gui.widgets.editor import Editor


class Suggester(QComboBox):
    """Shows a project's `Suggestions`, and runs their work off the window's thread."""

    switched = Signal()
    failed = Signal(str)

    def __init__(self, suggestions: Suggestions) -> None:
        super().__init__()
        self._suggestions = suggestions
        self._found = Labelling()
        self._described: Sequence[Span] | None = None
        """The spans whose details were last asked for."""
        self.setAccessibleName(_("Suggestions"))
        self._asking, self._fitting = Background(self), Background(self)
        for work in (self._asking, self._fitting):
            work.failed.connect(self.failed)
        self.activated.connect(self._chosen)

    def refresh(self) -> None:
        titles = {
            OFF: _("Off"),
            SENT: _("Sent with the task"),
            QUICK: _("Learning from your labels"),
        }
        self.clear()
        for source in self._suggestions.sources():
            self.addItem(titles.get(source) or Path(model_label(source)).name, source)
        self.setCurrentIndex(self.findData(self._suggestions.source))
        self.refit()

    def _chosen(self) -> None:
        self._suggestions.choose(self.currentData())
        self.refit()
        self.switched.emit()

    def follow(self, editor: Editor) -> None:
        """Ask for spans when a record is opened, and for details whenever its spans change."""
        entry, schema, source = editor.entry, editor.schema, self.currentData()
        if not entry or entry.status not in UNFINISHED or source in (OFF, None):
            return
        suggestions = self._suggestions

        def is_still_wanted() -> bool:
            is_open = editor.entry is not None and editor.entry.id == entry.id
            return is_open and (self.currentData(), editor.schema) == (source, schema)

        def offer(found: Labelling) -> None:
            if is_still_wanted():
                self._found, self._described = found, None
                editor.offer(entry.id, list(found.spans))

        def offer_details(details: list[Detail]) -> None:
            if is_still_wanted():
                editor.offer_details(entry.id, details)

        if editor.wants_suggestions:
            self._asking.request(
                lambda _p: suggestions.suggest(source, entry.record, schema), offer
            )
        elif editor.spans != self._described:
            self._described, found = editor.spans, self._found
            record = replace(entry.record, spans=tuple(editor.spans))
            self._asking.request(
                lambda _p: suggestions.details(source, record, schema, found), offer_details
            )

    def refit(self) -> None:
        if self.currentData() == QUICK or self._suggestions.ranking:
            self._fitting.request(self._suggestions.refit, lambda _nothing: None)
