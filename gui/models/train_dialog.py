"""The few choices that training needs, with an estimate of its time."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QWidget

from bingli.annotation.language import _
from bingli.core.child import in_child
from bingli.core.models import library
from bingli.core.models.bases import find_base
from bingli.core.models.bert.estimate import Pace
from bingli.core.models.bert.settings import DEFAULT_BASE, PRESETS, Preset
from bingli.core.models.corpus import Corpus
from bingli.core.models.jobs import Download, Training
from bingli.core.progress import duration
from bingli.gui import preferences
from bingli.gui.jobs import JobBar
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import button, column, group, label, row


@dataclass(frozen=True)
class Start:
    """What training starts from."""

    base: str = DEFAULT_BASE
    teacher: Path | None = None


class TrainDialog(QDialog):
    def __init__(
        self, parent: QWidget, name: str, corpus: Corpus, remarks: list[str], pace: Pace
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Train a model"))
        self._corpus, self._pace = corpus, pace
        self._starts: list[Start] = []
        self.name = QLineEdit(library.free_folder(name).name)
        self.preset = QComboBox()
        self.preset.addItem(_("Full: the most accurate"), Preset.DEFAULT)
        self.preset.addItem(_("Compact: for slow PCs"), Preset.COMPACT)
        self.start = QComboBox()
        self.folder = button(_("Folder…"), self._choose_folder)
        self.mirror = QLineEdit(
            preferences.recall("mirror"),
            placeholderText=_("A mirror's address, or empty for huggingface.co"),
        )
        self.download = button(_("Download"), self._download, "download")
        missing = label(
            _(
                "This base model (about 400 MB) is not on this computer. Download it, or "
                "choose a folder that holds a copy."
            ),
            "muted",
            wrap=True,
        )
        self._missing = group(column(missing, row((self.mirror, 1), self.download)))
        self.jobs = JobBar()
        self.estimate = label(wrap=True)
        self.go = button(_("Start training"), self.accept, role="primary")

        form = QFormLayout(verticalSpacing=10)
        form.addRow(_("Name"), self.name)
        form.addRow(_("Size"), self.preset)
        form.addRow(_("Start from"), row((self.start, 1), self.folder))
        counts = _(
            "Records to learn from: {train}. Records kept for the dev score: {dev}.",
            train=len(corpus.train),
            dev=len(corpus.dev),
        )
        about = label("\n".join([counts, *remarks]), wrap=True)
        buttons = row(None, button(_("Cancel"), self.reject), self.go)
        self.setLayout(
            column(
                about,
                form,
                self._missing,
                self.jobs,
                self.estimate,
                None,
                buttons,
                margin=18,
                spacing=14,
            )
        )
        self.setMinimumWidth(600)
        self.preset.currentIndexChanged.connect(self._list_starts)
        self.start.currentIndexChanged.connect(self._show)
        self.jobs.changed.connect(self._show)
        self.finished.connect(self.jobs.stop)
        self._list_starts()

    def training(self) -> Training:
        start = self._starts[self.start.currentIndex()]
        settings = PRESETS[Preset(self.preset.currentData())]
        return Training(
            self._corpus, library.free_folder(self.name.text()), settings, start.base, start.teacher
        )

    def _list_starts(self) -> None:
        choices = {}
        if self.preset.currentData() == Preset.COMPACT:
            for folder, card in library.installed().items():
                if not card.settings["depth"] and set(self._corpus.types) <= set(card.types):
                    choices[_("Distil from {name}", name=card.name)] = Start(teacher=folder)
        if (last := preferences.recall("base")) and Path(last).is_dir():
            choices[last] = Start(last)
        choices[DEFAULT_BASE] = Start()
        self.start.clear()
        self._starts = list(choices.values())
        self.start.addItems(list(choices))

    def _choose_folder(self) -> None:
        if folder := dialogs.open_folder(self, _("Base model")):
            preferences.remember("base", str(folder))
            self._list_starts()
            self.start.setCurrentIndex(self._starts.index(Start(str(folder))))

    def _download(self) -> None:
        preferences.remember("mirror", self.mirror.text().strip())
        work = Download(DEFAULT_BASE, self.mirror.text().strip())
        self.jobs.start(partial(in_child, work), lambda _folder: None)

    def _show(self) -> None:
        if self.start.currentIndex() < 0:
            return
        training = self.training()
        ready = training.teacher is not None or find_base(training.base) is not None
        self._missing.setVisible(not ready and not self.jobs.busy)
        self.go.setEnabled(ready and not self.jobs.busy)
        seconds = self._pace.estimate(
            self._corpus.characters, training.settings, taught=training.teacher is not None
        )
        self.estimate.setText(
            _(
                "This will take about {time} on the {device}. You can go on working meanwhile.",
                time=duration(seconds),
                device="GPU" if self._pace.on_gpu else "CPU",
            )
        )
