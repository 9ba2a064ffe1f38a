"""Train models, see their cards, and move them between PCs."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QListWidget

from bingli.annotation.language import _
from bingli.core.models.bert.folder import can_teach
from bingli.core.models.common.hardware import has_cuda_driver
from bingli.core.models.folders import library, packing
from bingli.core.models.folders.card import Card, read_card
from bingli.core.models.loading import Shipped, model_label
from bingli.core.models.starter.network import STARTER_FOLDER
from bingli.core.models.training.computer import Computer
from bingli.core.models.training.corpus import Corpus
from bingli.core.operations.train import Training
from bingli.core.operations.training_setup import prepare_training, teachers_for
from bingli.core.runtime.child import in_child
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.gui.models.card_view import CardView
from bingli.gui.models.hardware import HardwareChoice, remember_hardware
from bingli.gui.models.train_dialog import TrainDialog
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import (
    button,
    column,
    group,
    label,
    panel,
    row,
    scrolling,
    side_by_side,
)
from bingli.gui.widgets.page import Page

if TYPE_CHECKING:
    from bingli.gui.models.curve import Curves

CHECKPOINT_GRACE_SECONDS = 60


class ModelsPage(Page):
    """The page that lists the models on this computer, and trains new ones."""

    def __init__(self, project: Project) -> None:
        super().__init__(project, _("Models"), "brain")
        self._cards: dict[Path, Card] = {}
        self.curves: Curves | None = None
        self.models = QListWidget()
        self.models.setSpacing(2)
        self.card = CardView()
        self._name = label(role="title", elide=True)
        self.train_button = button(_("Train a model…"), self._prepare, "play", "primary")
        self.import_button = button(_("Import a model…"), self._choose_file, "tray-arrow-down")
        self.use = button(_("Use for extraction"), self._use)
        self.compact = button(_("Make a compact model…"), lambda: self._prepare(self._folder))
        self.hardware = HardwareChoice()
        self.hardware.changed.connect(lambda: remember_hardware(self.hardware.chosen))
        self._hardware_row = group(row(label(_("Extract on")), (self.hardware, 1)))
        self.pack = button(_("Export as a file…"), self._pack)
        self.delete = button("", self._delete, "trash-can-outline", "quiet", _("Delete"))

        heading = row((self._name, 1), self.use, self.compact, self.pack, self.delete)
        listed = side_by_side(
            (panel(self.models), 270),
            (panel(heading, self._hardware_row, (scrolling(self.card), 1), margin=16), 980),
        )
        self._training = panel()
        self._training.setFixedHeight(190)
        self._training.hide()
        self.lay_out(
            [None, self.import_button, self.train_button],
            group(column(self._training, (listed, 1))),
        )
        self.models.currentRowChanged.connect(self._show)
        self.jobs.changed.connect(self._show_tools)

    @property
    def _folder(self) -> Path:
        return list(self._cards)[self.models.currentRow()]

    def refresh(self, chosen: str = "") -> None:
        chosen = chosen or self._name.text()
        self.models.clear()
        self._cards = library.installed() | {STARTER_FOLDER: read_card(STARTER_FOLDER)}
        names = [self._title(folder) for folder in self._cards]
        for name, (folder, card) in zip(names, self._cards.items(), strict=True):
            score = _("Dev F1 {f1:.1f}", **card.scores) if card.scores else _("No dev score")
            about = _("Comes with Bingli") if folder == STARTER_FOLDER else score
            self.models.addItem(f"{name}\n{about}")
        self.models.setCurrentRow(names.index(chosen) if chosen in names else 0)

    def _title(self, folder: Path) -> str:
        return (
            model_label(Shipped.STARTER) if folder == STARTER_FOLDER else self._cards[folder].name
        )

    def _show(self, index: int) -> None:
        if index >= 0:
            self._name.setText(self._title(self._folder))
            card, is_trained = self._cards[self._folder], self._folder != STARTER_FOLDER
            self.card.show_card(card, self.project.schema())
            self.compact.setVisible(is_trained and can_teach(card))
            is_llm = card.kind == "llm"
            can_use_gpu = is_trained and card.kind == "bert" and has_cuda_driver()
            self._hardware_row.setVisible(is_llm or can_use_gpu)
            self.hardware.bits.setVisible(is_llm)
            for tool in (self.pack, self.delete):
                tool.setVisible(is_trained)

    def _show_tools(self) -> None:
        for tool in (self.train_button, self.import_button, self.compact, self.pack, self.delete):
            tool.setEnabled(not self.jobs.busy)

    def _use(self) -> None:
        self.model_chosen.emit(Shipped.STARTER if self._folder == STARTER_FOLDER else self._folder)

    def _prepare(self, teacher: Path | None = None) -> None:
        def ask(gathered: tuple[Corpus, Computer]) -> None:
            corpus, computer = gathered
            if teacher and teacher not in teachers_for(corpus):
                refusal = _("{name} does not know all of this project's types.", name=teacher.name)
                dialogs.tell(self, refusal)
                return
            dialog = TrainDialog(self, self.project.path.stem, corpus, self.jobs.notes, computer)
            dialog.torch.installed.connect(self._prepare)
            if teacher:
                dialog.distil_from(teacher)
            if dialogs.ask(dialog):
                self.train(replace(dialog.training(), schema=self.project.schema()))

        self.notice.hide()
        self.jobs.start(partial(prepare_training, self.project), ask)

    def train(self, training: Training) -> None:
        def finished(card: Card) -> None:
            self.refresh(card.name)
            lines = [_("{name} is ready to use.", name=card.name), *self.jobs.notes[-2:]]
            if can_teach(card):
                offer = _(
                    "For a smaller and faster one, click “Make a compact model”. It learns from "
                    "this model, and from the project's unlabelled notes."
                )
                lines.append(offer)
            self.notice.say(lines)

        library.drop_interrupted(training.output)
        self._start_curves(training.epochs)
        self.notice.say(
            [
                _(
                    "If training is interrupted, start it again with the same name and "
                    "records to resume."
                )
            ]
        )
        self.jobs.start(partial(in_child, training, grace=CHECKPOINT_GRACE_SECONDS), finished)

    def _start_curves(self, epochs: int) -> None:
        if self.curves is None:
            # pyqtgraph is slow to import, and most users never train.
            from bingli.gui.models.curve import Curves

            self.curves = Curves()
            self.jobs.plotted.connect(self.curves.add)
            self.curves.begun.connect(self._training.show)
            if layout := self._training.layout():
                layout.addWidget(self.curves)
        self.curves.restart(epochs)
        self._training.hide()

    def _choose_file(self) -> None:
        if path := dialogs.open_file(self, _("Bingli model"), packing.SUFFIX):
            self.take([path])

    def take(self, paths: list[Path]) -> None:
        def unpack(progress: Progress) -> list[Card]:
            return [
                packing.unpack(path, library.free_folder(path.stem), progress) for path in paths
            ]

        self.jobs.start(unpack, lambda cards: self.refresh(cards[-1].name))

    def _pack(self) -> None:
        folder = self._folder
        self.export(folder.name, {packing.SUFFIX: _("Bingli model")}, partial(packing.pack, folder))

    def _delete(self) -> None:
        question = _("Delete the model {name} from this computer?", name=self._folder.name)
        if dialogs.confirm(self, question, _("Delete")):
            library.remove(self._folder)
            self.refresh()
