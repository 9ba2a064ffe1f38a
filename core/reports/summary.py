"""The Summary sheet, and the counts behind it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime

from bingli.annotation.formats.read_report import ReadReport, report_lines
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.core.extraction.stages.codes import models_spans
from bingli.core.models.loading import model_label
from bingli.core.reports.sheets import Book, Column, tint
from bingli.core.reports.xlsx import Row, Styled


class RecordCounts:
    """Counts over all the records, which are needed before any row can be written."""

    def __init__(self) -> None:
        self.present: set[str] = set()
        """Which of "assertion", "confidence" and "code" some span has."""
        self.attributes: dict[str, None] = {}
        self.total = 0
        self.models: dict[str | None, None] = {}
        self.mentions: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.records: Counter[str] = Counter()
        self.patients_with: defaultdict[str, set[str]] = defaultdict(set)
        self.patients: set[str] = set()

    def add(self, record: Record) -> None:
        self.total += 1
        patient = {record.patient} - {""}
        self.patients |= patient
        if record.spans is not None:
            self.models[record.model] = None
        for span in record.spans or ():
            if span.assertion:
                self.present.add("assertion")
            if span.confidence is not None:
                self.present.add("confidence")
            if span.code:
                self.present.add("code")
            if span.attributes:
                self.attributes.update(dict.fromkeys(span.attributes))
        mentions = models_spans(record)
        for span in mentions:
            self.mentions[span.type][record.mention(span)] += 1
        for name in {span.type for span in mentions}:
            self.records[name] += 1
            self.patients_with[name] |= patient


def type_cells(schema: Schema) -> dict[str, Styled]:
    return {kind.name: Styled(kind.label, fill=tint(kind.colour)) for kind in schema.types}


def write_summary(
    book: Book,
    counts: RecordCounts,
    schema: Schema,
    reports: Sequence[ReadReport],
    remarks: Sequence[str],
) -> None:
    width = 5 if counts.patients else 4
    titles = (
        _("Entity type"),
        _("Mentions"),
        _("Distinct texts"),
        _("In records"),
        _("In patients"),
    )
    rows: list[Row] = [
        [
            cell,
            counts.mentions[name].total(),
            len(counts.mentions[name]),
            counts.records[name],
            len(counts.patients_with[name]),
        ]
        for name, cell in type_cells(schema).items()
    ]
    authors = ", ".join(model_label(model) if model else _("Labels") for model in counts.models)
    patients: list[Row] = [[_("All patients"), len(counts.patients)]] if counts.patients else []
    below: list[Row] = [
        [],
        [_("All records"), counts.total],
        *patients,
        [_("Entities from"), authors],
        [_("Written"), f"{datetime.now():%Y-%m-%d %H:%M}"],
        [],
        [_("These count mentions, denied ones too: “否认高血压” mentions 高血压.")],
        [_("In the Records sheet, an entity has its type's colour. Denied ones are struck out.")],
        [_("Start and End count characters from 0, and End is just past the entity.")],
        [],
        *([line] for line in (*remarks, *report_lines(reports))),
    ]
    columns = [*map(Column, titles[:width])]
    book.table(_("Summary"), columns, lambda: (row[:width] for row in rows), below)
