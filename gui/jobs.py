"""Long work on a thread, with its progress and a Cancel button."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QThread, Signal
from PySide6.QtWidgets import QFrame, QProgressBar

from bingli.annotation.language import _
from bingli.annotation.problems import explain
from bingli.core.runtime.progress import Cancelled, Progress, Stopwatch
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import button, label, row

T = TypeVar("T")


class Job(QThread):
    """A thread that does one piece of work, and keeps its result or its error message."""

    stepped = Signal(str, float, float)
    plotted = Signal(str, float, float)

    def __init__(self, work: Callable[[Progress], Any], parent: QObject) -> None:
        super().__init__(parent)
        self._work = work
        self.notes: list[str] = []
        self.result: Any = None
        self.failure: str | None = None
        self.succeeded = False
        # Qt's own flag is not used: checking it for each record would keep the GIL from the window.
        self.cancelled = False

    def run(self) -> None:
        try:
            self.result = self._work(_Reporter(self))
            self.succeeded = True
        except Cancelled:
            pass
        except BaseException as error:  # A panic in a Rust library is not an `Exception`.
            self.failure = explain(error)


class _Reporter(Progress):
    def __init__(self, job: Job) -> None:
        self._job = job
        self._last = ("", 0.0)

    def check(self) -> None:
        if self._job.cancelled:
            raise Cancelled

    def step(self, stage: str, done: float = 0, total: float = 0) -> None:
        self.check()
        if stage != self._last[0] or time.monotonic() - self._last[1] > 0.1:
            self._last = (stage, time.monotonic())
            self._job.stepped.emit(stage, done, total)

    def note(self, message: str) -> None:
        self._job.notes.append(message)

    def point(self, curve: str, x: float, y: float) -> None:
        self._job.plotted.emit(curve, x, y)


class JobBar(QFrame):
    """A progress bar that runs one job at a time, and is visible only while the job runs."""

    changed = Signal()
    """This is emitted when a job starts, finishes, fails or is cancelled."""
    advanced = Signal()
    plotted = Signal(str, float, float)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.notes: list[str] = []
        """The notes that the last job reported, such as warnings."""
        self._job: Job | None = None
        self._then: Callable[[Any], None] | None = None
        self._stopwatch = Stopwatch()
        self._words = label(elide=True)
        self._bar = QProgressBar(textVisible=False)
        self.cancel_button = button(_("Cancel"), self.cancel)
        self.setLayout(row((self._words, 3), (self._bar, 2), self.cancel_button, margin=8))
        self.hide()

    @property
    def busy(self) -> bool:
        return self._job is not None

    def start(self, work: Callable[[Progress], T], then: Callable[[T], None]) -> None:
        """Run `work` on a thread. If it succeeds, `then` gets its result on the window's thread."""
        if self.busy:
            dialogs.tell(self, _("Wait for the work in progress, or cancel it."))
            return
        self._job, self._then, self._stopwatch = Job(work, self), then, Stopwatch()
        self._job.stepped.connect(self._show)
        self._job.plotted.connect(self.plotted)
        self._job.finished.connect(self._finish)
        self.cancel_button.setEnabled(True)
        self._show(_("Starting"), 0, 0)
        self.show()
        self._job.start()
        self.changed.emit()

    def cancel(self) -> None:
        if self._job:
            self._job.cancelled = True
            self._show(_("Stopping"), 0, 0)
            self.cancel_button.setEnabled(False)

    def stop(self) -> None:
        """Cancel the job, wait for it and drop its result, because its page is closing."""
        self.cancel()
        job, self._job = self._job, None
        if job:
            job.wait()
            self.hide()

    def _show(self, stage: str, done: float, total: float) -> None:
        if self._job and self.cancel_button.isEnabled():
            self._words.setText(self._stopwatch.describe(stage, done, total))
            self._bar.setRange(0, 1000 if total else 0)
            self._bar.setValue(round(1000 * done / (total or done or 1)))
            self.advanced.emit()

    def _finish(self) -> None:
        job, then = self._job, self._then
        # The signal of a job that was stopped may arrive after the next has begun.
        if job is None or then is None or self.sender() is not job:
            return
        self._job = None
        job.wait()
        job.deleteLater()
        self.notes = job.notes
        self.hide()
        self.changed.emit()
        if job.succeeded:
            then(job.result)
        elif job.failure:
            dialogs.tell(self, job.failure)


class Background(QObject):
    """Runs work that the user does not wait for. A new request replaces one that has not begun."""

    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._running: tuple[Job, Callable[[Any], None]] | None = None
        self._next: tuple[Callable[[Progress], Any], Callable[[Any], None]] | None = None

    @property
    def busy(self) -> bool:
        return self._running is not None

    def request(self, work: Callable[[Progress], T], then: Callable[[T], None]) -> None:
        self._next = work, then
        self._advance()

    def stop(self) -> None:
        running, self._running, self._next = self._running, None, None
        if running:
            running[0].cancelled = True
            running[0].wait()

    def _advance(self) -> None:
        if self._next and not self._running:
            (work, then), self._next = self._next, None
            job = Job(work, self)
            self._running = job, then
            job.finished.connect(self._finish)
            job.start()

    def _finish(self) -> None:
        if not self._running or self.sender() is not self._running[0]:
            return
        (job, then), self._running = self._running, None
        job.wait()
        job.deleteLater()
        if job.succeeded:
            then(job.result)
        elif job.failure:
            self.failed.emit(job.failure)
        self._advance()
