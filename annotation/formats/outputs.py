"""The formats that a corpus can be written in."""

from collections.abc import Callable, Iterable, Iterator

from bingli.annotation.formats import columns, jsonl
from bingli.annotation.formats.file import Warn
from bingli.annotation.records import Record

WRITERS: dict[str, Callable[[Iterable[Record], Warn], Iterator[str]]] = {
    "jsonl": jsonl.lines,
    "bio": columns.lines,
}
