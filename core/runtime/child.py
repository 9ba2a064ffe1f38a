"""Runs work in a child process, where it has its own core and cannot crash the window."""

import multiprocessing
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from bingli.annotation.language import Language, _, language, use_language
from bingli.annotation.problems import Problem, explain
from bingli.core.runtime.progress import Cancelled, Progress

T = TypeVar("T")


class Child:
    """A process that does one piece of work after another, and keeps their models loaded."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, child_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(child_end, language()), daemon=True)
        self._process.start()
        child_end.close()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def call(self, work: Callable[[Progress], T], progress: Progress) -> T:
        """Run `work` in the child and return its result. Both must be picklable.

        The caller must close the child if this is cancelled.
        """
        self.send(pickle.dumps(work))
        result: T = self.receive(progress)
        return result

    def send(self, pickled_work: bytes) -> None:
        """Give the child its next piece of work. If it has died, `receive` says so."""
        with suppress(OSError):
            self._pipe.send_bytes(pickled_work)

    def receive(self, progress: Progress) -> Any:
        """The result of the earliest piece of work that has not been received yet."""
        while True:
            progress.check()
            try:
                if not self._pipe.poll(0.1):
                    continue
                name, *values = self._pipe.recv()
            except (EOFError, OSError) as error:
                self.kill()
                raise Problem(
                    _(
                        "The background process stopped, most likely because there was not enough "
                        "memory. Close other programs and try again."
                    )
                ) from error
            if name == "result":
                return values[0]
            if name == "problem":
                raise Problem(values[0])
            getattr(progress, name)(*values)

    def kill(self) -> None:
        self._process.kill()
        self._process.join()

    def close(self, grace: float = 0) -> None:
        """Stop the child. It has `grace` seconds to end by itself, such as to save a checkpoint."""
        # Closing the pipe tells the child to stop. That also works if this process is killed.
        self._pipe.close()
        self._process.join(grace)
        self.kill()


def in_child(work: Callable[[Progress], T], progress: Progress, *, grace: float = 0) -> T:
    """Do one piece of work in a new child process."""
    child = Child()
    try:
        return child.call(work, progress)
    finally:
        child.close(grace)


class _Relay(Progress):
    def __init__(self, pipe: Any) -> None:
        self._pipe = pipe

    def send(self, *message: object) -> None:
        try:
            self._pipe.send(message)
        except OSError as error:
            raise Cancelled from error

    def step(self, stage: str, done: float = 0, total: float = 0) -> None:
        self.send("step", stage, done, total)

    def note(self, message: str) -> None:
        self.send("note", message)

    def point(self, curve: str, x: float, y: float) -> None:
        self.send("point", curve, x, y)


def _serve(pipe: Any, parent_language: Language) -> None:
    use_language(parent_language)
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    relay = _Relay(pipe)
    # Ctrl+C in a terminal reaches the children too. Only the parent reports it.
    with suppress(Cancelled, EOFError, OSError, KeyboardInterrupt):
        while True:
            request = pipe.recv_bytes()
            try:
                relay.send("result", pickle.loads(request)(relay))
            except Cancelled:
                raise
            except Exception as error:
                relay.send("problem", explain(error))
