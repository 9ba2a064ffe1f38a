"""The Medications sheet and the Timeline sheet. They format stored results, and read no text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from bingli.annotation.details import detail_title, detail_value, observed_value
from bingli.annotation.language import N_, _
from bingli.annotation.observations import Observation
from bingli.annotation.records import Record
from bingli.annotation.roles import Role
from bingli.annotation.schema import Schema
from bingli.annotation.spans import ASSERTION_NAMES, Span
from bingli.annotation.text import Sentences
from bingli.core.reports.record_sheets import DetailColumns, RecordSheet, sentence_column
from bingli.core.reports.sheets import Book, Column
from bingli.core.reports.xlsx import Row
from bingli.core.runtime.spool import Spool

_OF_A_DRUG = ("dose", "frequency", "route", "cycles", "stopped", "date", "until", "dates", "drugs")
_OF_AN_EVENT = ("site", "size", "duration", "dose", "frequency", "route", "stopped")
_EVENT_ROLES = (Role.DISEASE, Role.SYMPTOM, Role.TEST, Role.TREATMENT, Role.DRUG)
_KINDS = {
    "measurement": N_("Measurement"),
    "tumour": N_("Tumour"),
    "regimen": N_("Regimen"),
    "drug": N_("Drug"),
}
_DID_NOT_HAPPEN = ("absent", "family")


def _assertion(value: str | None) -> str:
    return _(ASSERTION_NAMES[value]) if value else ""


class _Item(NamedTuple):
    """An entity or an observation, as both sheets need it."""

    start: int
    end: int
    name: str
    assertion: str | None
    details: Mapping[str, str]


def _of_span(record: Record, span: Span) -> _Item:
    name = span.name or record.mention(span)
    return _Item(span.start, span.end, name, span.assertion, span.attributes)


def _of_observation(each: Observation) -> _Item:
    details = {**each.attributes, "date": each.date}
    return _Item(each.start, each.end, each.name, each.assertion, details)


class MedicationsSheet(RecordSheet):
    """A row for each mention of a drug or a regimen, with how it was given."""

    def __init__(self) -> None:
        self.title = _("Medications")
        titles = [_("Drug or regimen"), _("As written"), _("Assertion")]
        self._details = DetailColumns(_OF_A_DRUG)
        self.columns = [*map(Column, titles), *self._details.columns, sentence_column()]

    def rows(self, record: Record, sentences: Sentences) -> Iterator[Row]:
        previous = None
        for each in sorted(_medications(record), key=lambda each: each.start):
            # 奥沙利铂(乐沙定) is two entities, but one medication.
            is_repeat = previous and previous.name == each.name and each.start - previous.end < 2
            previous = each
            if not is_repeat:
                yield [
                    each.name,
                    record.text[each.start : each.end],
                    _assertion(each.assertion),
                    *self._details.cells(each.details),
                    sentences.around(each.start, each.end),
                ]


def _medications(record: Record) -> Iterator[_Item]:
    for span in record.spans or ():
        if span.role is Role.DRUG or "drugs" in span.attributes or "dose" in span.attributes:
            yield _of_span(record, span)
    for each in record.observations:
        if each.kind in ("regimen", "drug"):
            yield _of_observation(each)


class _Event(NamedTuple):
    """A row of the timeline. Rows that differ only in record and sentence are the same event."""

    date: str
    until: str
    kind: str
    name: str
    details: str
    assertion: str
    record: int
    sentence: str


def write_timeline(book: Book, records: Iterable[Record], schema: Schema) -> None:
    """Each patient's dated events in the order of their dates.

    The events wait in a temporary file, and only one patient's are in memory at a time. An event
    that later notes repeat is listed once, with the first note that tells of it.
    """
    parts: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
    labels = {kind.name: kind.label for kind in schema.types}
    with Spool[list[_Event]]() as waiting:
        for number, record in enumerate(records, 1):
            if events := list(_events(number, record, labels)):
                parts[record.patient or record.visit, hash(record.owner)].append(len(waiting))
                waiting.extend([events])

        def rows() -> Iterator[Row]:
            for (patient, _owner), numbers in parts.items():
                first: dict[tuple[object, ...], _Event] = {}
                for number in numbers:
                    for event in waiting.batch(number)[0]:
                        first.setdefault(event[:-2], event)
                for event in sorted(first.values(), key=lambda event: event.date):
                    yield [patient, *event]

        columns = [
            *map(Column, [_("Patient"), detail_title("date"), detail_title("until"), _("Type")]),
            Column(_("Event"), 36, wrap=True),
            Column(_("Details"), 36, wrap=True),
            *map(Column, [_("Assertion"), _("Record")]),
            sentence_column(),
        ]
        book.table(_("Timeline"), columns, rows)


def _events(number: int, record: Record, labels: Mapping[str, str]) -> Iterator[_Event]:
    """A list of dates, such as that of the cycles of a chemotherapy, gives an event for each."""
    dated = sorted(_dated_items(record, labels), key=lambda each: each[0].start)
    if not dated:
        return
    sentences = Sentences(record.text)
    for item, kind, value in dated:
        if item.assertion in _DID_NOT_HAPPEN:
            continue
        details = [detail_value(key, item.details) for key in _OF_AN_EVENT if key in item.details]
        if "cycles" in item.details:
            details.append(_("Cycles: {count}", count=item.details["cycles"]))
        summary = " ".join([each for each in (value, *details) if each not in item.name])
        cells = (
            item.details.get("until", ""),
            kind,
            item.name,
            summary,
            _assertion(item.assertion),
        )
        for date in item.details.get("dates", item.details["date"]).split("；"):
            yield _Event(date, *cells, number, sentences.around(item.start, item.end))


def _dated_items(record: Record, labels: Mapping[str, str]) -> Iterator[tuple[_Item, str, str]]:
    """Each with its kind and its value. A test that has a value is listed as a measurement."""
    measured = {each.start for each in record.observations if each.kind == "measurement"}
    for span in record.spans or ():
        if "date" in span.attributes and span.role in _EVENT_ROLES and span.start not in measured:
            yield _of_span(record, span), labels[span.type], ""
    for each in record.observations:
        # The primary site only repeats the name of the disease.
        if each.date and each.kind in _KINDS and each.name != "原发部位":
            yield _of_observation(each), _(_KINDS[each.kind]), observed_value(each)
