"""The workbook of results: a study's sheets, then entities, records and a summary."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO

from bingli.annotation.formats.read_report import ReadReport
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.text import Sentences, is_blank
from bingli.core.privacy.gate import Outgoing
from bingli.core.reports.detail_sheets import MedicationsSheet, write_timeline
from bingli.core.reports.record_sheets import (
    EntitiesSheet,
    MeasurementsSheet,
    RecordSheet,
    RecordsSheet,
)
from bingli.core.reports.sheets import Book, RowGroup, SheetPlan, workbook
from bingli.core.reports.source_columns import SourceColumns
from bingli.core.reports.study import STUDY_SHEETS, write_study
from bingli.core.reports.summary import RecordCounts, write_summary
from bingli.core.runtime.progress import Progress
from bingli.core.runtime.spool import Spool
from bingli.core.study.index import ResultIndex
from bingli.core.study.proposals import build_table
from bingli.core.study.study import Sheet, Study, WorkbookChoices
from bingli.core.study.table import StudyTable


def write_results(
    file: BinaryIO,
    records: Outgoing,
    schema: Schema,
    reports: Callable[[], Sequence[ReadReport]],
    study: Study | None,
    progress: Progress,
    table: StudyTable | None = None,
) -> None:
    """A record with no text, or whose row the criteria remove, is left out.

    `reports` is called once the records have been read.

    If the study's `table` of these records is at hand, it is not built a second time.
    """
    choices = study.workbook if study else WorkbookChoices(identifying_columns=True)
    counts, index = RecordCounts(), ResultIndex()
    source = SourceColumns(identifying=choices.identifying_columns)
    has_table = study is not None and (
        bool(study.criteria) or not set(choices.sheets).isdisjoint(STUDY_SHEETS)
    )
    remarks: list[str] = []

    def observed() -> Iterator[Record]:
        for number, stored in enumerate(each for each in records.stored if not is_blank(each.text)):
            record = records.gate.record(stored)
            counts.add(record)
            source.observe(record)
            if has_table and not table:
                index.add(number, stored)
            yield record

    with Spool[Record]() as everyone, Spool[Record]() as included, workbook(file) as book:
        everyone.extend(observed())
        index.finish()
        spooled = everyone
        schema = schema.with_types(sorted(counts.mentions))
        if study and has_table:
            made = table.with_study(study) if table else build_table(index, study, progress)
            write_study(book, made, source, records.gate, progress)
            if made.removed_by:
                counts, spooled = RecordCounts(), included
                included.extend(_of_included_rows(everyone, made, counts))
                remarks.append(
                    _(
                        "The criteria left out {count} records, which the sheets of notes and of "
                        "their results do not hold.",
                        count=len(everyone) - len(included),
                    )
                )
                progress.note(remarks[-1])
            if made.rows.conflicts:
                remarks.append(_("This sheet counts patients by their numbers alone."))
        if study and Sheet.TIMELINE in choices.sheets:
            dated = progress.each(_("Writing the workbook"), spooled, len(spooled))
            write_timeline(book, dated, schema)
        sheets: dict[Sheet, RecordSheet] = {}
        if study:
            sheets |= {
                Sheet.MEASUREMENTS: MeasurementsSheet(),
                Sheet.MEDICATIONS: MedicationsSheet(),
            }
        sheets[Sheet.ENTITIES] = EntitiesSheet(counts, schema, named=study is not None)
        sheets[Sheet.RECORDS] = RecordsSheet(schema)
        if chosen := [sheet for name, sheet in sheets.items() if name in choices.sheets]:
            _write_record_sheets(book, chosen, spooled, source, progress)
        if Sheet.SUMMARY in choices.sheets:
            write_summary(book, counts, schema, records.gate.reports(reports()), remarks)
    if source.left_out:
        progress.note(
            _(
                "These columns identify people, and were left out: {names}. To keep them, tick "
                "the box as you export, or give --identifying-columns.",
                names=", ".join(source.left_out),
            )
        )


def _of_included_rows(
    records: Iterable[Record], table: StudyTable, counts: RecordCounts
) -> Iterator[Record]:
    """The records that the criteria keep, each added to `counts`. They are in the index's order."""
    notes = zip(table.index.notes, table.rows.row_of, strict=True)
    rows = [row for note, row in notes if not is_blank(note.text)]
    read = (record for record in records if record.spans is not None)
    for record, row in zip(read, rows, strict=True):
        if row not in table.removed_by:
            counts.add(record)
            yield record


def _write_record_sheets(
    book: Book,
    sheets: Sequence[RecordSheet],
    records: Spool[Record],
    source: SourceColumns,
    progress: Progress,
) -> None:
    def rows() -> Iterator[RowGroup]:
        for number, record in enumerate(
            progress.each(_("Writing the workbook"), records, len(records)), 1
        ):
            (before, after), sentences = source.around(number, record), Sentences(record.text)
            for index, sheet in enumerate(sheets):
                yield RowGroup(index, sheet.rows(record, sentences), before, after)

    book.tables([SheetPlan(sheet.title, source.columns(sheet.columns)) for sheet in sheets], rows)
