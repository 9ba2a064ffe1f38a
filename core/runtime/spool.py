"""Keeping many values in a temporary file, so that memory does not grow with them."""

import pickle
from collections.abc import Collection, Iterable, Iterator
from tempfile import TemporaryFile
from typing import Self, TypeVar

from bingli.core.runtime.batches import batched

T = TypeVar("T")


class Spool(Collection[T]):
    """Values in a temporary file, which can be iterated any number of times.

    The system deletes the file when it is closed, even if the program is killed.
    """

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        self._places: list[tuple[int, int]] = []
        self._count = 0

    def extend(self, values: Iterable[T]) -> None:
        # Many small writes would drop and retake the GIL so fast that the window never got it.
        for some in batched(values, 50):
            start = self._file.seek(0, 2)
            self._places.append((start, self._file.write(pickle.dumps(some))))
            self._count += len(some)

    def __iter__(self) -> Iterator[T]:
        for number in range(len(self._places)):
            yield from self.batch(number)

    def batch(self, number: int) -> list[T]:
        """The values of one stored batch. Calling `extend` with one value stores one batch."""
        start, size = self._places[number]
        self._file.seek(start)
        return list(pickle.loads(self._file.read(size)))

    def __contains__(self, value: object) -> bool:
        return any(value == each for each in self)

    def __len__(self) -> int:
        return self._count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._file.close()
