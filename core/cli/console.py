"""Progress and warnings on standard error."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

from bingli.annotation.language import _
from bingli.core.runtime.progress import Progress, Stopwatch


class ConsoleProgress(Progress):
    """Shows a progress bar in a terminal, or writes a line every half minute to a log."""

    def __init__(self) -> None:
        self._console = Console(
            stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        self._bar = Bar(
            BarColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("", total=None)
        self._stopwatch = Stopwatch()
        self._live = sys.stderr.isatty()
        self._shown = time.monotonic()

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, *_error: object) -> None:
        if self._live:
            self._bar.stop()

    def step(self, stage: str, done: float = 0, total: float = 0) -> None:
        if time.monotonic() - self._shown < (0.1 if self._live else 30) and done:
            return
        message = self._stopwatch.describe(stage, done, total)
        if self._live:
            self._bar.update(self._task, description=message, completed=done, total=total or 1)
        elif done:
            self.note(message)
        self._shown = time.monotonic()

    def point(self, curve: str, x: float, y: float) -> None:
        if curve == "f1":
            self.note(_("Epoch {epoch}: dev F1 {f1:.2f}", epoch=round(x), f1=y))

    def note(self, message: str) -> None:
        self._console.print(message)
