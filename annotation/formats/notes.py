"""A file that is one note."""

from collections.abc import Iterator

from bingli.annotation.formats.file import File
from bingli.annotation.records import Record, Source
from bingli.annotation.text import is_blank


def read(file: File, text: str) -> Iterator[Record]:
    return read_record(file, Record(text, source=Source(file.name)))


def read_record(file: File, record: Record) -> Iterator[Record]:
    """Count the file's only record in the report, and yield it unless it is blank."""
    report = file.new_report()
    if is_blank(record.text):
        report.empty.append(1)
    else:
        report.read += 1
        yield record
