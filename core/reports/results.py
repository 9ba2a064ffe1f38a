"""The workbook of results: a sheet of entities, one of records, and a summary."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from tempfile import TemporaryFile
from typing import IO, BinaryIO

from bingli.annotation.formats.file import Account
from bingli.annotation.formats.table import RESULT_SHEETS
from bingli.annotation.language import N_, _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.text import Sentences
from bingli.core.accounts import account_lines
from bingli.core.models.dictionary import model_label
from bingli.core.progress import Progress
from bingli.core.reports.metadata import Metadata
from bingli.core.reports.sheets import Column, Row, Styled, Value, tint, workbook

_PLACES = {
    "file": N_("File"),
    "sheet": N_("Sheet"),
    "row": N_("Source row"),
    "column": N_("Text column"),
}
_ASSERTIONS = {
    "family": N_("about someone else"),
    "absent": N_("absent"),
    "planned": N_("planned"),
    "possible": N_("possible"),
    "past": N_("past"),
    "present": N_("present"),
}


def write_results(
    file: BinaryIO,
    records: Iterable[Record],
    schema: Schema,
    accounts: Callable[[], Sequence[Account]],
    progress: Progress,
) -> None:
    """`accounts` is asked once the records have been read."""
    # Many small reads would drop and retake the GIL so fast that the window never got it.
    with TemporaryFile(buffering=2**22) as spool, workbook(file) as book:
        results = _Results(records, schema, spool, progress)
        entities, notes, summary = map(_, RESULT_SHEETS)
        book.table(entities, results.entity_columns(), results.entity_rows)
        book.table(notes, results.record_columns(), results.record_rows)
        titles = (
            _("Entity type"),
            _("Mentions"),
            _("Distinct texts"),
            _("In records"),
            _("In patients"),
        )
        columns = [Column(title) for title in titles[: 5 if results.patients else 4]]
        book.table(summary, columns, results.type_rows, results.about(accounts()))


class _Results:
    """The records, kept on disk, and what must be known of them all before a row is written."""

    def __init__(
        self, records: Iterable[Record], schema: Schema, spool: IO[bytes], progress: Progress
    ) -> None:
        self._spool = spool
        self._progress = progress
        self._metadata = Metadata()
        self._sizes: list[int] = []
        self._passes = 0
        self._present: set[str] = set()
        self._models: dict[str | None, None] = {}
        self._mentions: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._records: Counter[str] = Counter()
        self._patients: defaultdict[str, set[str]] = defaultdict(set)
        self.patients: set[str] = set()
        for record in records:
            self._sizes.append(spool.write(pickle.dumps(record)))
            self._observe(record)
        self._types = {kind.name: kind for kind in schema.with_types(sorted(self._mentions)).types}
        self._places = [name for name in _PLACES if name in self._present]

    def _observe(self, record: Record) -> None:
        self._metadata.observe(record)
        self._present.update(name for name in _PLACES if getattr(record.source, name))
        patient = {record.patient} - {""}
        self.patients |= patient
        if record.spans is not None:
            self._models[record.model] = None
        for span in record.spans or ():
            self._mentions[span.type][record.mention(span)] += 1
            self._present.update(
                n for n in ("assertion", "confidence") if getattr(span, n) is not None
            )
        for name in {span.type for span in record.spans or ()}:
            self._records[name] += 1
            self._patients[name] |= patient

    def _replay(self) -> Iterator[tuple[int, Record]]:
        self._spool.seek(0)
        # Each of two sheets is measured and then written, and writing entities is the slow part.
        before, share = ((0, 10), (10, 75), (85, 3), (88, 12))[self._passes]
        self._passes += 1
        for number, size in enumerate(self._sizes, 1):
            self._progress.step(
                _("Writing the workbook"), before + share * number / len(self._sizes), 100
            )
            yield number, pickle.loads(self._spool.read(size))

    def _columns(self, middle: Sequence[Column]) -> list[Column]:
        """The record's number and the source's columns, these, and where the record came from."""
        number = Column(_("Record"))
        places = [Column(_(_PLACES[name])) for name in self._places]
        ours = {column.title for column in (number, *middle, *places)}
        theirs = [
            Column(_("{title} (source)", title=name) if name in ours else name)
            for name in self._metadata.names
        ]
        return [number, *theirs, *middle, *places]

    def _around(self, number: int, record: Record) -> tuple[Row, Row]:
        places = [getattr(record.source, name) for name in self._places]
        return [number, *self._metadata.cells(record)], places

    def _type_cell(self, name: str) -> Styled:
        return Styled(self._types[name].label, fill=tint(self._types[name].colour))

    def entity_columns(self) -> list[Column]:
        return self._columns(
            [
                Column(_("Entity type")),
                Column(_("Entity"), 36, wrap=True),
                *([Column(_("Assertion"))] if "assertion" in self._present else []),
                Column(_("Start")),
                Column(_("End")),
                Column(_("Sentence"), 90, wrap=True),
                *([Column(_("Confidence"))] if "confidence" in self._present else []),
            ]
        )

    def entity_rows(self) -> Iterator[Row]:
        for number, record in self._replay():
            before, after = self._around(number, record)
            sentences = Sentences(record.text)
            for span in record.spans or ():
                cells: list[Value] = [self._type_cell(span.type), record.mention(span)]
                if "assertion" in self._present:
                    cells.append(span.assertion and _(_ASSERTIONS[span.assertion]))
                cells += [span.start, span.end, sentences.around(span.start, span.end)]
                if "confidence" in self._present:
                    cells.append(
                        None if span.confidence is None else Styled(span.confidence, "0.00")
                    )
                yield [*before, *cells, *after]

    def record_columns(self) -> list[Column]:
        counts = [Column(_("{type} mentions", type=kind.label)) for kind in self._types.values()]
        return self._columns([Column(_("Text"), 100, wrap=True), Column(_("Mentions")), *counts])

    def record_rows(self) -> Iterator[Row]:
        for number, record in self._replay():
            before, after = self._around(number, record)
            found = Counter(span.type for span in record.spans or ())
            counts = [found.total(), *(found[name] for name in self._types)]
            # Nobody looked at an unlabelled record, which is not the same as finding nothing.
            shown = [None if record.spans is None else count for count in counts]
            yield [*before, record.text, *shown, *after]

    def type_rows(self) -> Iterator[Row]:
        for name in self._types:
            mentions = self._mentions[name]
            row: list[Value] = [
                self._type_cell(name),
                mentions.total(),
                len(mentions),
                self._records[name],
            ]
            yield [*row, len(self._patients[name])] if self.patients else row

    def about(self, accounts: Sequence[Account]) -> list[Row]:
        authors = ", ".join(model_label(model) if model else _("Labels") for model in self._models)
        return [
            [],
            [_("All records"), len(self._sizes)],
            *([[_("All patients"), len(self.patients)]] if self.patients else []),  # type: ignore[list-item]
            [_("Entities from"), authors],
            [_("Written"), f"{datetime.now():%Y-%m-%d %H:%M}"],
            [],
            [
                _(
                    "These are mentions, not findings: “否认高血压” mentions 高血压. Read the "
                    "sentence."
                )
            ],
            [_("Start and End count characters from 0, and End is just past the entity.")],
            [],
            *([line] for line in account_lines(accounts)),
        ]
