"""A file that is one note."""

from collections.abc import Iterator

from bingli.annotation.formats.file import File
from bingli.annotation.records import Record, Source
from bingli.annotation.text import is_blank


def read(file: File, text: str) -> Iterator[Record]:
    account = file.account()
    if is_blank(text):
        account.empty.append(1)
    else:
        account.read += 1
        yield Record(text, source=Source(file.name))
