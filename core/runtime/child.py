"""Work in a child process, so that running out of memory does not take the window down."""

import multiprocessing
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from bingli.annotation.language import Language, _, language, use_language
from bingli.annotation.problems import Problem, explain
from bingli.core.runtime.progress import Cancelled, Progress

T = TypeVar("T")


def in_child(work: Callable[[Progress], T], progress: Progress, *, grace: float = 0) -> T:
    """`work` and its result must pickle. Once cancelled, it has `grace` seconds to stop itself."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, language()), daemon=True)
    process.start()
    theirs.close()
    try:
        ours.send(work)
        while True:
            progress.check()
            if not ours.poll(0.1):
                continue
            name, *values = ours.recv()
            if name == "result":
                result: T = values[0]
                return result
            if name == "problem":
                raise Problem(values[0])
            getattr(progress, name)(*values)
    except (EOFError, ConnectionError) as error:
        raise child_died() from error
    finally:
        # A closed pipe is what tells the child to stop, and works if this process is killed too.
        ours.close()
        process.join(grace)
        process.kill()
        process.join()
        process.close()


def child_died() -> Problem:
    return Problem(
        _(
            "The background process stopped, most likely for want of memory. Close other "
            "programs and try again."
        )
    )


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


def _serve(pipe: Any, speaking: Language) -> None:
    use_language(speaking)
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    relay = _Relay(pipe)
    with suppress(Cancelled):
        try:
            relay.send("result", pipe.recv()(relay))
        except Cancelled:
            raise
        except Exception as error:
            relay.send("problem", explain(error))
