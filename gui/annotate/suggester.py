"""The choice of where suggestions come from, which fetches them in the background."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.core.models.loading import model_label
from bingli.core.operations.suggest import OFF, QUICK, Suggestions
from bingli.core.store.values import Entry
from bingli.gui.jobs import Background


class Suggester(QComboBox):
    """Shows a project's `Suggestions`, and runs their work off the window's thread."""

    found = Signal(int, list)
    """A record's id, and its suggestions."""
    switched = Signal()
    failed = Signal(str)

    def __init__(self, suggestions: Suggestions) -> None:
        super().__init__()
        self._suggestions = suggestions
        self.setAccessibleName(_("Suggestions"))
        self._asking, self._fitting = Background(self), Background(self)
        for work in (self._asking, self._fitting):
            work.failed.connect(self.failed)
        self.activated.connect(self._chosen)

    def refresh(self) -> None:
        titles = {OFF: _("Off"), QUICK: _("Learning from your labels")}
        self.clear()
        for source in self._suggestions.sources():
            self.addItem(titles.get(source) or Path(model_label(source)).name, source)
        self.setCurrentIndex(self.findData(self._suggestions.source))
        self.refit()

    def _chosen(self) -> None:
        self._suggestions.choose(self.currentData())
        self.refit()
        self.switched.emit()

    def ask(self, entry: Entry, schema: Schema) -> None:
        def deliver(spans: list[Span]) -> None:
            if self.currentData() == source:
                self.found.emit(entry.id, spans)

        source, suggest = self.currentData(), self._suggestions.suggest
        if source != OFF:
            self._asking.request(lambda _progress: suggest(source, entry.record, schema), deliver)

    def refit(self) -> None:
        if self.currentData() == QUICK or self._suggestions.ranking:
            self._fitting.request(self._suggestions.refit, lambda _nothing: None)
