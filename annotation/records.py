"""A record: a note's text, where it came from, and what one author says about it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any, Literal, Self

from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.observations import Observation
from bingli.annotation.patients import parse_number
from bingli.annotation.spans import Span
from bingli.annotation.values import fast_value

DateOrder = Literal["ymd", "dmy", "mdy"]


@dataclass(frozen=True, slots=True, kw_only=True)
class ColumnRoles:
    """Names the columns that hold the visit's number, the patient's number and the date."""

    id_column: str | None = None
    patient_column: str | None = None
    date_column: str | None = None
    date_order: DateOrder | None = None
    """How to read a date such as 3/5/2024."""

    @property
    def roles(self) -> tuple[str | None, str | None, str | None]:
        return self.id_column, self.patient_column, self.date_column

    def with_roles(self, roles: Iterable[str | None]) -> Self:
        visit, patient, date = roles
        return replace(self, id_column=visit, patient_column=patient, date_column=date)


@dataclass(frozen=True, slots=True)
class Source(ColumnRoles):
    """Says where a record came from, and which of its metadata columns play which part."""

    file: str | None = None
    sheet: str | None = None
    row: int | None = None
    column: str | None = None


@fast_value
class Record:
    """A note's text, with one author's spans.

    `spans` is None when nobody has labelled the text, and empty when it has no entities. `model`
    names the extractor when the spans are predictions rather than labels, and `learned` says that
    it was trained on exactly this text.
    """

    text: str
    spans: tuple[Span, ...] | None = None
    id: str = ""
    meta: Mapping[str, Any] = field(default_factory=dict)
    source: Source = Source()
    model: str | None = None
    learned: bool = False
    extra: Mapping[str, Any] = field(default_factory=dict)
    relations: tuple[Relation, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    """Labels of the whole record, such as the kind of note."""
    observations: tuple[Observation, ...] = ()
    """The values that the pipeline read, such as measurements."""

    @property
    def labelling(self) -> Labelling:
        return Labelling(self.spans or (), self.relations, self.labels)

    def with_labelling(self, given: Labelling) -> "Record":
        return replace(self, spans=given.spans, relations=given.relations, labels=given.labels)

    def mention(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def value(self, column: str | None) -> str:
        found = self.meta.get(column) if column else None
        return "" if found is None else str(found)

    @property
    def patient(self) -> str:
        """The patient's number in its normalised form, or "" if it is not known."""
        return parse_number(self.value(self.source.patient_column))

    @property
    def visit(self) -> str:
        """The visit's number in its normalised form, or "" if it is not known."""
        return parse_number(self.value(self.source.id_column))

    @property
    def owner(self) -> str:
        """A key that groups related records: the patient, or else the visit, row or text."""
        source = self.source
        row = source.column and source.row and f"{source.file} {source.sheet} {source.row}"
        return self.patient or self.visit or row or self.text

    @property
    def is_labelled(self) -> bool:
        return self.spans is not None and self.model is None


def text_key(text: str) -> str:
    """Return the id for a record that has none. It depends on the text alone."""
    return sha256(text.encode()).hexdigest()[:12]


def is_uuid(id_: str) -> bool:
    """Whether the id has the form of those that a project gives its records."""
    return bool(re.fullmatch("[0-9a-f]{32}", id_))
