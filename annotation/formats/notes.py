"""A file that is one note."""

from collections.abc import Iterator

from bingli.annotation.formats.file import File
from bingli.annotation.records import Record, Source
from bingli.annotation.text import is_blank


def read(file: File, text: str) -> Iterator[Record]:
    return counted(file, Record(text, source=Source(file.name)))


def counted(file: File, record: Record) -> Iterator[Record]:
    """The file's one record, unless it is blank. Either way, it is entered in the report."""
    report = file.new_report()
    if is_blank(record.text):
        report.empty.append(1)
    else:
        report.read += 1
        yield record
