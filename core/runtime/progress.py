"""Progress reports from long work to the window, the command line or a test."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from bingli.annotation.language import _

T = TypeVar("T")


class Cancelled(Exception):
    """`Progress.step` and `Progress.check` raise this once the user has asked to stop."""


class Progress:
    """Receives the progress of long work.

    This base class ignores it. Subclasses show it, and may cancel the work from `step`.
    """

    def check(self) -> None:
        """Raise `Cancelled` if the user has asked to stop.

        Call it when there is no step to report.
        """

    def step(self, stage: str, done: float = 0, total: float = 0) -> None:
        """Report how much of a stage is done. `total` is 0 when it is not known."""

    def note(self, message: str) -> None:
        """Report something that the user should read, such as a warning."""

    def point(self, curve: str, x: float, y: float) -> None:
        """Report a point on a training curve, such as "loss" or "f1" against epochs."""

    def each(self, stage: str, items: Iterable[T], total: int = 0) -> Iterator[T]:
        self.step(stage, 0, total)
        for done, item in enumerate(items, 1):
            yield item
            self.step(stage, done, total)


SILENT = Progress()


class Stopwatch:
    """Describes a step in words, with the time left at the rate seen so far."""

    def __init__(self) -> None:
        self._first: tuple[float, float, float] | None = None

    def describe(self, stage: str, done: float, total: float) -> str:
        if not total:
            self._first = None
            return f"{stage}  {done:,.0f}" if done else f"{stage}…"
        if not self._first or self._first[2] != total or done < self._first[1]:
            self._first = (time.monotonic(), done, total)
        elapsed, gained = time.monotonic() - self._first[0], done - self._first[1]
        words = f"{stage}  {done / total:.0%}"
        if elapsed < 3 or not gained:
            return words
        return _(
            "{progress}, about {time} left",
            progress=words,
            time=duration(elapsed * (total - done) / gained),
        )


def duration(seconds: float) -> str:
    if seconds < 60:
        return _("{count} s", count=5 * math.ceil(seconds / 5))
    if seconds < 2 * 3600:
        return _("{count} min", count=round(seconds / 60))
    return _("{count} h", count=round(seconds / 3600, 1))
