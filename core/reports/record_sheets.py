"""The sheets that have rows for each record. They format stored results, and read no text."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from bingli.annotation.details import detail_title, detail_value, in_order
from bingli.annotation.doubts import doubt_reason
from bingli.annotation.language import _
from bingli.annotation.observations import Observation
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import ASSERTION_NAMES, outermost
from bingli.annotation.text import Sentences
from bingli.core.extraction.stages.codes import models_spans
from bingli.core.reports.coloured import Coloured
from bingli.core.reports.sheets import Column
from bingli.core.reports.summary import RecordCounts, type_cells
from bingli.core.reports.xlsx import Row, Styled, Value
from bingli.core.terminology.coding.span_codes import PROPOSED_CODE, PROPOSED_NAME, WHOLE_ITEM
from bingli.core.terminology.units import convert, known_tests, standard_unit


class RecordSheet(ABC):
    """A sheet's own columns and cells. The source's columns are put on both sides of them."""

    title: str
    columns: list[Column]

    @abstractmethod
    def rows(self, record: Record, sentences: Sentences) -> Iterator[Row]: ...


def sentence_column() -> Column:
    return Column(_("Sentence"), 90, wrap=True)


class DetailColumns:
    """A column for each of some attributes. An entity has few of them, so most cells are empty."""

    def __init__(self, keys: Sequence[str]) -> None:
        self.columns = [Column(detail_title(key)) for key in keys]
        self._places = {key: place for place, key in enumerate(keys)}

    def cells(self, attributes: Mapping[str, str]) -> list[str]:
        cells = [""] * len(self._places)
        for key in attributes:
            if key in self._places:
                cells[self._places[key]] = detail_value(key, attributes)
        return cells


class MeasurementsSheet(RecordSheet):
    """A row for each laboratory value and vital sign, as written and in the standard unit."""

    def __init__(self) -> None:
        self.title = _("Measurements")
        titles = [_("Test"), _("As written"), _("Sign"), _("Value"), _("Second value"), _("Unit")]
        added = [_("Standard value"), _("Standard second value"), _("Standard unit"), _("Date")]
        self.columns = [*map(Column, titles), sentence_column(), *map(Column, added)]
        self.columns.append(Column(_("Doubt"), 36, wrap=True))

    def rows(self, record: Record, sentences: Sentences) -> Iterator[Row]:
        for each in record.observations:
            if each.kind == "measurement":
                written, sentence = (
                    record.text[each.start : each.end],
                    sentences.around(each.start, each.end),
                )
                cells = [
                    each.name,
                    written,
                    each.sign,
                    each.value,
                    each.second,
                    each.unit,
                    sentence,
                ]
                yield [*cells, *_in_standard_unit(each), each.date, doubt_reason(each.doubt)]


def _in_standard_unit(measurement: Observation) -> list[Value]:
    """Its two values and their unit, or empty cells if the test has no standard unit for them."""
    name, unit = measurement.name, measurement.unit
    first, second = (
        convert(name, number, unit) if isinstance(number, int | float) else None
        for number in (measurement.value, measurement.second)
    )
    if name not in known_tests() or first is None:
        return [None, None, None]
    return [first, second, standard_unit(name)]


class EntitiesSheet(RecordSheet):
    """A row for each mention. A column that no entity has a value for is left out."""

    def __init__(self, counts: RecordCounts, schema: Schema, *, named: bool) -> None:
        self.title, self._named, self._present = _("Entities"), named, counts.present
        self._types = type_cells(schema)
        self._assertions = {value: _(name) for value, name in ASSERTION_NAMES.items()}
        self.columns = [Column(_("Entity type")), Column(_("Entity"), 36, wrap=True)]
        if named:
            self.columns.append(Column(_("Standard name"), 36, wrap=True))
        if "code" in self._present:
            self.columns.append(Column(_("Code")))
        self._has_proposals = PROPOSED_CODE in counts.attributes
        if self._has_proposals:
            self.columns += [Column(_("Proposed code")), Column(_("Proposed name"), 36, wrap=True)]
        self._has_whole_items = WHOLE_ITEM in counts.attributes
        if self._has_whole_items:
            self.columns.append(Column(_("Whole item")))
        if "assertion" in self._present:
            self.columns += [Column(_("Assertion")), Column(_("Cue"))]
        self._details = DetailColumns(in_order(counts.attributes))
        self.columns += self._details.columns
        self.columns += [Column(_("Start")), Column(_("End")), sentence_column()]
        if "confidence" in self._present:
            self.columns.append(Column(_("Confidence")))

    def rows(self, record: Record, sentences: Sentences) -> Iterator[Row]:
        for span in record.spans or ():
            mention = record.mention(span)
            cells: list[Value] = [self._types[span.type], mention]
            if self._named:
                cells.append(span.name or mention)
            if "code" in self._present:
                cells.append(span.code)
            if self._has_proposals:
                cells += [span.attributes.get(key) for key in (PROPOSED_CODE, PROPOSED_NAME)]
            if self._has_whole_items:
                cells.append(1 if WHOLE_ITEM in span.attributes else None)
            if "assertion" in self._present:
                cells += [self._assertions.get(span.assertion or ""), span.cue]
            cells += self._details.cells(span.attributes)
            cells += [span.start, span.end, sentences.around(span.start, span.end)]
            if "confidence" in self._present:
                cells.append(None if span.confidence is None else Styled(span.confidence, "0.00"))
            yield cells


class RecordsSheet(RecordSheet):
    """A row for each note, with its entities in colour and counted by type."""

    def __init__(self, schema: Schema) -> None:
        self.title = _("Records")
        self._colours = {kind.name: kind.colour for kind in schema.types}
        counts = [Column(_("{type} mentions", type=kind.label)) for kind in schema.types]
        self.columns = [Column(_("Text"), 100, wrap=True), Column(_("Mentions")), *counts]

    def rows(self, record: Record, sentences: Sentences) -> Iterator[Row]:
        if record.spans is None:
            # Nobody looked at an unlabelled record, which is not the same as finding nothing.
            yield [record.text, *[None] * (1 + len(self._colours))]
            return
        spans = models_spans(record)
        found = Counter(span.type for span in spans)
        marks = [
            (span.start, span.end, self._colours[span.type], span.assertion == "absent")
            for span in outermost(spans)
        ]
        yield [
            Coloured(record.text, marks),
            found.total(),
            *(found[name] for name in self._colours),
        ]
