"""The choice of extractor."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.folders import library
from bingli.core.models.folders.card import read_card
from bingli.core.models.loading import Model, Shipped, model_label, model_named
from bingli.gui import preferences
from bingli.gui.widgets import dialogs


class ModelChoice(QComboBox):
    """Lists the shipped and the installed models, and remembers the one that was chosen."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumWidth(230)
        self.setAccessibleName(_("Model"))
        self.activated.connect(self._chosen)
        self.refresh()

    @property
    def chosen(self) -> Model:
        return model_named(self.currentData())

    def refresh(self) -> None:
        last = preferences.recall("model")
        elsewhere = [Path(last)] if Path(last).is_absolute() and Path(last).exists() else []
        self.clear()
        for shipped in Shipped:
            self.addItem(model_label(shipped), shipped.value)
        for folder in dict.fromkeys([*library.installed(), *elsewhere]):
            self.addItem(folder.name, str(folder))
        self.addItem(_("A model's folder…"))
        self.setCurrentIndex(max(0, self.findData(last)))

    def choose(self, model: Model) -> None:
        preferences.remember("model", str(model))
        self.refresh()

    def _chosen(self, index: int) -> None:
        if index < self.count() - 1:
            self.choose(self.chosen)
            return
        self.refresh()
        if folder := dialogs.open_folder(self, _("A model's folder…")):
            try:
                read_card(folder)
            except Problem as problem:
                dialogs.tell(self, str(problem))
            else:
                self.choose(folder)
