"""The choice of extractor."""

from functools import lru_cache
from pathlib import Path

from PySide6.QtWidgets import QComboBox

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models import library
from bingli.core.models.card import read_card
from bingli.core.models.dictionary import DICTIONARY, model_label
from bingli.core.models.extractor import Extractor
from bingli.core.models.loading import load_extractor
from bingli.core.progress import Progress
from bingli.gui import preferences
from bingli.gui.widgets import dialogs


def extractor_in(folder: Path | None, progress: Progress) -> Extractor:
    """The last one stays loaded, so that a second pasted note is quick."""
    progress.step(_("Loading the model"))
    return _loaded(folder, folder and read_card(folder).created)


@lru_cache(maxsize=1)
def _loaded(folder: Path | None, _version: object) -> Extractor:
    return load_extractor(folder)


class ModelChoice(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumWidth(230)
        self.setAccessibleName(_("Model"))
        self.activated.connect(self._chosen)
        self.refresh()

    @property
    def folder(self) -> Path | None:
        return Path(self.currentData()) if self.currentData() else None

    def refresh(self) -> None:
        last = preferences.recall("model")
        folders = [*library.installed(), *([Path(last)] if last and Path(last).exists() else [])]
        self.clear()
        self.addItem(model_label(DICTIONARY), "")
        for folder in dict.fromkeys(folders):
            self.addItem(folder.name, str(folder))
        self.addItem(_("A model's folder…"))
        self.setCurrentIndex(max(0, self.findData(last)))

    def choose(self, folder: Path | None) -> None:
        preferences.remember("model", str(folder or ""))
        self.refresh()

    def _chosen(self, index: int) -> None:
        if index < self.count() - 1:
            self.choose(self.folder)
            return
        self.refresh()
        if folder := dialogs.open_folder(self, _("A model's folder…")):
            try:
                read_card(folder)
            except Problem as problem:
                dialogs.tell(self, str(problem))
            else:
                self.choose(folder)
