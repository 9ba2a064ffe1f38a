"""The workbook of results: a study's sheets, then entities, records and a summary."""

from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO

from bingli.annotation.formats.read_report import ReadReport
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.text import Sentences, is_blank
from bingli.core.privacy.gate import Outgoing
from bingli.core.reports.detail_sheets import MedicationsSheet, write_timeline
from bingli.core.reports.findings import write_findings
from bingli.core.reports.record_sheets import (
    EntitiesSheet,
    MeasurementsSheet,
    RecordSheet,
    RecordsSheet,
)
from bingli.core.reports.sheets import Book, SheetPlan, workbook
from bingli.core.reports.source_columns import SourceColumns
from bingli.core.reports.summary import RecordCounts, write_summary
from bingli.core.reports.xlsx import Row
from bingli.core.runtime.progress import Progress
from bingli.core.runtime.spool import Spool
from bingli.core.study.mention_index import MentionIndex
from bingli.core.study.table import FindingsTable, Study


def write_results(
    file: BinaryIO,
    records: Outgoing,
    schema: Schema,
    reports: Callable[[], Sequence[ReadReport]],
    study: Study | None,
    progress: Progress,
) -> None:
    """A record with no text is left out. `reports` is called once the records have been read."""
    counts, source, index = RecordCounts(), SourceColumns(), MentionIndex()

    def observed() -> Iterator[Record]:
        for number, record in enumerate(each for each in records if not is_blank(each.text)):
            counts.add(record)
            source.observe(record)
            if study:
                index.add(number, record)
            yield record

    with Spool[Record]() as spooled, workbook(file) as book:
        spooled.extend(observed())
        schema = schema.with_types(sorted(counts.mentions))
        sheets: list[RecordSheet] = []
        if study:
            write_findings(book, FindingsTable(index, study), source, progress)
            write_timeline(
                book, progress.each(_("Writing the workbook"), spooled, len(spooled)), schema
            )
            sheets += [MeasurementsSheet(), MedicationsSheet()]
        sheets += [EntitiesSheet(counts, schema, named=study is not None), RecordsSheet(schema)]
        _write_record_sheets(book, sheets, spooled, source, progress)
        write_summary(book, counts, schema, records.gate.reports(reports()))


def _write_record_sheets(
    book: Book,
    sheets: Sequence[RecordSheet],
    records: Spool[Record],
    source: SourceColumns,
    progress: Progress,
) -> None:
    def rows() -> Iterator[tuple[int, Row]]:
        for number, record in enumerate(
            progress.each(_("Writing the workbook"), records, len(records)), 1
        ):
            (before, after), sentences = source.around(number, record), Sentences(record.text)
            for index, sheet in enumerate(sheets):
                for row in sheet.rows(record, sentences):
                    yield index, [*before, *row, *after]

    book.tables([SheetPlan(sheet.title, source.columns(sheet.columns)) for sheet in sheets], rows)
