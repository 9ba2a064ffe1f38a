"""The few choices that training needs, with estimates of its time and memory."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFormLayout, QLineEdit, QWidget

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.bert.settings import DEFAULT_BASE, PRESETS, Preset, Settings
from bingli.core.models.folders import library
from bingli.core.models.folders.download import download_base
from bingli.core.models.llm import settings as llm
from bingli.core.models.training.computer import Computer, free_system_memory
from bingli.core.models.training.corpus import Corpus
from bingli.core.models.training.unlabelled import unlabelled_remark
from bingli.core.operations.install_torch import has_torch
from bingli.core.operations.train import Training
from bingli.core.operations.training_plan import Plan, plan_training
from bingli.core.operations.training_setup import teachers_for
from bingli.core.runtime.child import in_child
from bingli.gui import preferences
from bingli.gui.jobs import JobBar
from bingli.gui.models.card_view import FORMAT_NAMES, VARIANT_NAMES
from bingli.gui.models.hardware import HardwareChoice
from bingli.gui.torch_offer import TorchOffer
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import button, column, group, label, row

QUICK, LLM = "quick", "llm"


@dataclass(frozen=True)
class Start:
    """The base model or the teacher that training starts from."""

    base: str = DEFAULT_BASE
    teacher: Path | None = None


class TrainDialog(QDialog):
    """Asks which kind of model to train, and from which base."""

    def __init__(
        self,
        parent: QWidget,
        name: str | None,
        corpus: Corpus,
        remarks: list[str],
        computer: Computer,
        times: float = 1,
    ) -> None:
        """If `name` is None, the model is not kept. The time estimate is multiplied by `times`."""
        super().__init__(parent)
        self.setWindowTitle(_("Train a model"))
        self._computer, self._times = computer, times
        # The learning curve is about labelled records alone.
        self._corpus = corpus if name is not None else replace(corpus, unlabelled=[])
        self._plan: Plan | None = None
        self._starts: list[Start] = []
        self.name = QLineEdit(library.free_folder(name or "").name)
        self.preset = QComboBox()
        methods = {
            Preset.DEFAULT: _("BERT, full: the most accurate"),
            Preset.COMPACT: _("BERT, compact: for slow PCs"),
            QUICK: _("Quick learner: no download"),
            LLM: _("Adapter LLM: needs a good GPU"),
        }
        for kind in methods if has_torch() else [QUICK]:
            self.preset.addItem(methods[kind], kind)
        self.variant, self.format = QComboBox(), QComboBox()
        for choice, names in ((self.variant, VARIANT_NAMES), (self.format, FORMAT_NAMES)):
            for value, title in names.items():
                choice.addItem(_(title), value)
        self.paper = QCheckBox(_("The paper's settings"))
        self.hardware = HardwareChoice()
        self.start = QComboBox()
        self.folder = button(_("Folder…"), self._choose_folder)
        self.mirror = QLineEdit(
            preferences.recall("mirror"),
            placeholderText=_("A mirror's address, or empty for huggingface.co"),
        )
        self.download = button(_("Download"), self._download, "download")
        missing = label(
            _(
                "This base model is not on this computer. Download it, or "
                "choose a folder that holds a copy."
            ),
            "muted",
            wrap=True,
        )
        self._missing = group(column(missing, row((self.mirror, 1), self.download)))
        self.jobs = JobBar()
        self.torch = TorchOffer(self)
        self.estimate = label(wrap=True)
        self.go = button(_("Start training"), self.accept, role="primary")

        form = self._form = QFormLayout(verticalSpacing=10)
        form.addRow(_("Name"), self.name)
        form.setRowVisible(0, name is not None)
        form.addRow(_("Method"), self.preset)
        form.addRow(_("Start from"), row((self.start, 1), self.folder))
        form.addRow(_("Variant"), row((self.variant, 1), self.format, self.paper))
        form.addRow(_("Train on"), self.hardware)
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
                self.torch,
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
        self.paper.toggled.connect(self._show)
        self.variant.activated.connect(self._show)
        self.format.activated.connect(self._show)
        self.hardware.changed.connect(self._show)
        self.jobs.changed.connect(self._show)
        # The user may be asked to close other programs, and must then be able to start.
        watch = QTimer(self, interval=2000)
        watch.timeout.connect(self._show)
        watch.start()
        self.finished.connect(watch.stop)
        self.finished.connect(self.jobs.stop)
        self._list_starts()

    def distil_from(self, teacher: Path) -> None:
        """Choose a compact model that learns from this teacher."""
        self.name.setText(library.free_folder(_("{name} compact", name=teacher.name)).name)
        if (index := self.preset.findData(Preset.COMPACT)) >= 0:
            self.preset.setCurrentIndex(index)
            self.start.setCurrentIndex(self._starts.index(Start(teacher=teacher)))

    def training(self) -> Training:
        """Return the chosen job, with the settings that were found to fit."""
        assert self._plan, "Training cannot be started without a plan."
        return replace(self._plan.training, output=self._chosen().output)

    def _chosen(self) -> Training:
        start = self._starts[self.start.currentIndex()]
        kind = self.preset.currentData()
        settings: Settings | llm.Settings | None = PRESETS.get(kind)
        if kind == LLM:
            settings = replace(
                llm.PAPER if self.paper.isChecked() else llm.Settings(),
                variant=llm.Variant(self.variant.currentData()),
                format=llm.Format(self.format.currentData()),
            )
        return Training(
            self._corpus if start.teacher else replace(self._corpus, unlabelled=[]),
            library.free_folder(self.name.text()),
            settings,
            start.base,
            start.teacher,
            device=self.hardware.chosen.device,
            bits=self.hardware.chosen.bits if kind == LLM else 0,
        )

    def _list_starts(self) -> None:
        choices = {}
        if self.preset.currentData() == Preset.COMPACT:
            for folder, card in teachers_for(self._corpus).items():
                choices[_("Learn from the model {name}", name=card.name)] = Start(teacher=folder)
        if (last := preferences.recall(self._preference_key)) and Path(last).is_dir():
            choices[last] = Start(last)
        is_llm = self.preset.currentData() == LLM
        for name in (llm.DEFAULT_BASE, llm.PAPER_BASE) if is_llm else (DEFAULT_BASE,):
            choices[name] = Start(name)
        self._form.setRowVisible(2, self.preset.currentData() != QUICK)
        self._form.setRowVisible(3, is_llm)
        has_gpu = bool(self._computer.gpu) and self.preset.currentData() != QUICK
        self._form.setRowVisible(4, is_llm or has_gpu)
        self.hardware.bits.setVisible(is_llm)
        self.start.clear()
        self._starts = list(choices.values())
        self.start.addItems(list(choices))

    @property
    def _preference_key(self) -> str:
        return "llm_base" if self.preset.currentData() == LLM else "base"

    def _choose_folder(self) -> None:
        if folder := dialogs.open_folder(self, _("Base model")):
            preferences.remember(self._preference_key, str(folder))
            self._list_starts()
            self.start.setCurrentIndex(self._starts.index(Start(str(folder))))

    def _download(self) -> None:
        preferences.remember("mirror", self.mirror.text().strip())
        work = partial(download_base, self._chosen().base, self.mirror.text().strip())
        self.jobs.start(partial(in_child, work), lambda _folder: None)

    def _show(self) -> None:
        if self.start.currentIndex() < 0:
            return
        job = self._chosen()
        cpu = replace(self._computer.cpu, free_memory=free_system_memory())
        try:
            self._plan = plan_training(job, replace(self._computer, cpu=cpu))
            lines = self._plan.describe(self._times)
        except Problem as problem:
            self._plan, lines = None, [str(problem)]
        if self._plan and job.corpus.unlabelled:
            lines.insert(0, unlabelled_remark(job.corpus))
        self.estimate.setText("\n".join(lines))
        self._missing.setVisible(job.lacks_base and not self.jobs.busy)
        self.go.setEnabled(bool(self._plan) and not (job.lacks_base or self.jobs.busy))
