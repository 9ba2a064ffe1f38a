"""The learning curve: the dev score against the number of records learned from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PySide6.QtWidgets import QWidget

from bingli.annotation.language import _
from bingli.core.models.training.computer import Computer
from bingli.core.models.training.corpus import Corpus
from bingli.core.operations.learning_curve import SHARES, LearningCurve
from bingli.core.operations.train import Training
from bingli.core.operations.training_setup import prepare_training
from bingli.core.runtime.child import in_child
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.gui import theme
from bingli.gui.jobs import JobBar
from bingli.gui.models.train_dialog import QUICK, TrainDialog
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import button, column, label, row


class CurveView(QWidget):
    """Trains on growing shares of the gold, and draws the scores."""

    def __init__(self, project: Project, jobs: JobBar) -> None:
        super().__init__()
        self._project, self._jobs = project, jobs
        self._chart: Any = None
        self.draw = button(_("Draw the curve…"), self._prepare, "chart-line")
        self.verdict = label(
            _(
                "Should we label more? This trains on a quarter of the gold, a half, three "
                "quarters and all."
            ),
            wrap=True,
        )
        self._room = column(row(self.draw, (self.verdict, 1)), None)
        self.setLayout(self._room)

    def _prepare(self) -> None:
        def ask(gathered: tuple[Corpus, Computer]) -> None:
            corpus, computer = gathered
            dialog = TrainDialog(self, None, corpus, self._jobs.notes, computer, times=sum(SHARES))
            dialog.preset.setCurrentIndex(dialog.preset.findData(QUICK))
            dialog.torch.installed.connect(self._prepare)
            if dialogs.ask(dialog):
                self._start(replace(dialog.training(), schema=self._project.schema()))

        self._jobs.start(lambda progress: prepare_training(self._project, progress), ask)

    def _start(self, training: Training) -> None:
        def measure(progress: Progress) -> list[tuple[int, float]]:
            with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                return in_child(LearningCurve(training, Path(scratch)), progress)

        self._jobs.start(measure, self._show)

    def _show(self, points: Sequence[tuple[int, float]]) -> None:
        from bingli.gui.widgets.charts import chart

        if self._chart is None:
            self._chart = chart(_("Dev F1 (%)"), _("Records learned from"))
            self._room.insertWidget(1, self._chart, 100)
        accent = theme.colour("accent")
        self._chart.clear()
        self._chart.plot(
            *zip(*points, strict=True), pen={"color": accent, "width": 2}, symbolBrush=accent
        )
        half, whole = points[max(0, len(points) - 3)], points[-1]
        self.verdict.setText(
            _(
                "From {few} to {many} records, F1 changed by {gain:+.1f} to {f1:.1f}. Doubling "
                "them again usually gains somewhat less. A small dev set makes this rough.",
                few=half[0],
                many=whole[0],
                gain=whole[1] - half[1],
                f1=whole[1],
            )
        )
