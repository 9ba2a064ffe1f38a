"""A file that is one note."""

from collections.abc import Iterator

from bingli.annotation.formats.file import File
from bingli.annotation.records import Record, Source
from bingli.annotation.text import is_blank


def read(file: File, text: str) -> Iterator[Record]:
    report = file.new_report()
    if is_blank(text):
        report.empty.append(1)
    else:
        report.read += 1
        yield Record(text, source=Source(file.name))
