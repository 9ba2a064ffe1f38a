"""Sharing Python work between this process and a few children, so that it uses every core."""

import gc
import os
import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, TypeVar

from bingli.core.runtime.child import Child
from bingli.core.runtime.progress import SILENT, Progress

T = TypeVar("T")
R = TypeVar("R")

MOST_WORKERS = 3
"""This process prepares and saves every batch, and could not keep more workers busy."""
QUEUED = 3
"""How many batches a worker may have, so that it has work while this process is busy."""
GC_THRESHOLD = 50_000
"""An archive makes millions of small objects and few cycles, so Python may collect less often."""


def spare_cores() -> int:
    return min((os.cpu_count() or 1) - 1, MOST_WORKERS)


def spread(
    work: Callable[[T], R], batches: Iterable[T], most_workers: int, progress: Progress
) -> Generator[tuple[T, R], None, None]:
    """Give each batch with the result of `work`, in order. With workers, all must be picklable.

    A batch goes to a worker that has room. If none has, this process does it, and starts another
    worker. So the work begins at once, and only as many workers start as it can keep busy.
    """
    workers: list[_Worker] = []
    waiting: deque[tuple[T, Future[R]]] = deque()
    with ExitStack() as started:
        for batch in batches:
            if free := next((each for each in workers if each.has_room), None):
                result: Future[R] = free.submit(batch)
            else:
                if len(workers) < most_workers and all(each.is_ready for each in workers):
                    workers.append(started.enter_context(closing(_Worker(work))))
                result = Future()
                result.set_result(work(batch))
            waiting.append((batch, result))
            while waiting and (waiting[0][1].done() or len(waiting) > 2 * QUEUED * len(workers)):
                yield _finished(*waiting.popleft(), progress)
        while waiting:
            yield _finished(*waiting.popleft(), progress)


def _finished(batch: T, result: Future[R], progress: Progress) -> tuple[T, R]:
    while not wait([result], 0.1).done:
        progress.check()
    return batch, result.result()


class _Worker:
    """A child that applies one function to each batch that it is sent.

    A pipe holds little, so one thread sends and another receives. Then neither side waits.
    """

    def __init__(self, work: Callable[[Any], object]) -> None:
        first_request = pickle.dumps(partial(_remember, work))
        self._child = Child()
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._started = self._ask(first_request)
        self._latest: deque[Future[Any]] = deque(maxlen=QUEUED)

    @property
    def is_ready(self) -> bool:
        """A worker that failed to start is ready too, so that its failure is reported."""
        return self._started.done()

    @property
    def has_room(self) -> bool:
        return self.is_ready and (len(self._latest) < QUEUED or self._latest[0].done())

    def submit(self, batch: object) -> Future[Any]:
        self._started.result()
        self._latest.append(self._ask(pickle.dumps(partial(_apply, batch))))
        return self._latest[-1]

    def _ask(self, request: bytes) -> Future[Any]:
        self._sender.submit(self._child.send, request)
        return self._receiver.submit(self._child.receive, SILENT)

    def close(self) -> None:
        # The threads must have stopped using the pipe before it is closed.
        self._child.kill()
        self._sender.shutdown(cancel_futures=True)
        self._receiver.shutdown(cancel_futures=True)
        self._child.close()


_work_of_this_child: list[Callable[[Any], object]] = []


def _remember(work: Callable[[Any], object], _progress: Progress) -> None:
    gc.set_threshold(GC_THRESHOLD)
    _work_of_this_child.append(work)


def _apply(batch: object, _progress: Progress) -> object:
    return _work_of_this_child[0](batch)
