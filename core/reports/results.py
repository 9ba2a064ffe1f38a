"""The workbook of results: a study's sheets, then entities, records and a summary."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from tempfile import TemporaryFile
from typing import BinaryIO

from bingli.annotation.formats.read_report import ReadReport, report_lines
from bingli.annotation.formats.table import RESULT_SHEETS
from bingli.annotation.language import _
from bingli.annotation.records import ASSERTION_NAMES, Record, Span, outermost
from bingli.annotation.schema import Schema
from bingli.annotation.text import Sentences
from bingli.core.models.loading import model_label
from bingli.core.reports.coloured import Coloured
from bingli.core.reports.findings import write_findings, write_measurements
from bingli.core.reports.sheets import Book, Column, tint, workbook
from bingli.core.reports.spool import Spool
from bingli.core.reports.xlsx import Row, Styled, Value
from bingli.core.runtime.progress import Progress
from bingli.core.study.mention_index import MentionIndex
from bingli.core.study.table import FindingsTable, Study
from bingli.core.terminology.names import Names


def write_results(
    file: BinaryIO,
    records: Iterable[Record],
    schema: Schema,
    reports: Callable[[], Sequence[ReadReport]],
    study: Study | None,
    progress: Progress,
) -> None:
    """`reports` is asked once the records have been read."""
    counts, mention_index = _Counts(), MentionIndex()

    def observed() -> Iterator[Record]:
        for number, record in enumerate(records):
            counts.add(record)
            if study:
                mention_index.add(number, record)
            yield record

    # Many small reads would drop and retake the GIL so fast that the window never got it.
    with TemporaryFile(buffering=2**22) as temporary, workbook(file) as book:
        spool, names = Spool(observed(), temporary, progress), None
        if study:
            table = FindingsTable(mention_index, study)
            names = table.names
            write_findings(book, table, spool, progress)
            write_measurements(book, spool, names)
        sheets = _Sheets(book, spool, counts, schema)
        entities, notes, summary = map(_, RESULT_SHEETS)
        sheets.entities(entities, names, coded=bool(study and any(t.code for t in study.terms)))
        sheets.records(notes)
        sheets.summary(summary, reports())


class _Counts:
    """What must be known of all the records before a row is written."""

    def __init__(self) -> None:
        self.present: set[str] = set()
        self.models: dict[str | None, None] = {}
        self.mentions: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.records: Counter[str] = Counter()
        self.patients_with: defaultdict[str, set[str]] = defaultdict(set)
        self.patients: set[str] = set()

    def add(self, record: Record) -> None:
        patient = {record.patient} - {""}
        self.patients |= patient
        if record.spans is not None:
            self.models[record.model] = None
        for span in record.spans or ():
            self.mentions[span.type][record.mention(span)] += 1
            self.present.update(
                n for n in ("assertion", "confidence") if getattr(span, n) is not None
            )
        for name in {span.type for span in record.spans or ()}:
            self.records[name] += 1
            self.patients_with[name] |= patient


class _Sheets:
    def __init__(self, book: Book, spool: Spool, counts: _Counts, schema: Schema) -> None:
        self._book, self._spool, self._counts = book, spool, counts
        self._types = {kind.name: kind for kind in schema.with_types(sorted(counts.mentions)).types}
        self._type_cells = {
            name: Styled(kind.label, fill=tint(kind.colour)) for name, kind in self._types.items()
        }

    def entities(self, title: str, names: Names | None, *, coded: bool) -> None:
        asserted, sure = (name in self._counts.present for name in ("assertion", "confidence"))
        columns = [
            Column(_("Entity type")),
            Column(_("Entity"), 36, wrap=True),
            *[Column(_("Standard name"), 36, wrap=True)] * bool(names),
            *[Column(_("Code"))] * coded,
            *[Column(_("Assertion")), Column(_("Cue"))] * asserted,
            Column(_("Start")),
            Column(_("End")),
            Column(_("Sentence"), 90, wrap=True),
            *[Column(_("Confidence"))] * sure,
        ]

        def cells(record: Record, span: Span, sentences: Sentences) -> Iterator[Value]:
            yield from (self._type_cells[span.type], record.mention(span))
            if names:
                term = names.standard(record.mention(span), span.type)
                yield from (term.name, term.code)[: 1 + coded]
            if asserted:
                yield span.assertion and _(ASSERTION_NAMES[span.assertion])
                yield str(span.extra.get("cue") or "")
            yield from (span.start, span.end, sentences.around(span.start, span.end))
            if sure:
                yield None if span.confidence is None else Styled(span.confidence, "0.00")

        def rows() -> Iterator[Row]:
            for number, record in self._spool.replay(title):
                before, after = self._spool.around(number, record)
                sentences = Sentences(record.text)
                for span in record.spans or ():
                    yield [*before, *cells(record, span, sentences), *after]

        self._book.table(title, self._spool.columns(columns), rows)

    def records(self, title: str) -> None:
        def rows() -> Iterator[Row]:
            for number, record in self._spool.replay(title):
                before, after = self._spool.around(number, record)
                found = Counter(span.type for span in record.spans or ())
                counts = [found.total(), *(found[name] for name in self._types)]
                # Nobody looked at an unlabelled record, which is not the same as finding nothing.
                shown = [None if record.spans is None else count for count in counts]
                marks = [
                    (
                        span.start,
                        span.end,
                        self._types[span.type].colour,
                        span.assertion == "absent",
                    )
                    for span in outermost(record.spans or ())
                ]
                yield [*before, Coloured(record.text, marks), *shown, *after]

        counts = [Column(_("{type} mentions", type=kind.label)) for kind in self._types.values()]
        columns = [Column(_("Text"), 100, wrap=True), Column(_("Mentions")), *counts]
        self._book.table(title, self._spool.columns(columns), rows)

    def summary(self, title: str, reports: Sequence[ReadReport]) -> None:
        counts = self._counts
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
            for name, cell in self._type_cells.items()
        ]
        authors = ", ".join(model_label(model) if model else _("Labels") for model in counts.models)
        patients: list[Row] = [[_("All patients"), len(counts.patients)]]
        below: list[Row] = [
            [],
            [_("All records"), len(self._spool)],
            *patients * bool(counts.patients),
            [_("Entities from"), authors],
            [_("Written"), f"{datetime.now():%Y-%m-%d %H:%M}"],
            [],
            [_("These count mentions, denied ones too: “否认高血压” mentions 高血压.")],
            [
                _(
                    "In the Records sheet, an entity has its type's colour. Denied ones are "
                    "struck out."
                )
            ],
            [_("Start and End count characters from 0, and End is just past the entity.")],
            [],
            *([line] for line in report_lines(reports)),
        ]
        columns = [*map(Column, titles[:width])]
        self._book.table(title, columns, lambda: (row[:width] for row in rows), below)
