"""Spans and records."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from hashlib import sha256
from typing import Any, Literal, Self

from bingli.annotation.language import N_
from bingli.annotation.patients import parse_number

ASSERTIONS = ("family", "absent", "planned", "possible", "past", "present")
"""The first that applies is the one."""
ASSERTION_NAMES = {
    "family": N_("family"),
    "absent": N_("absent"),
    "planned": N_("planned"),
    "possible": N_("possible"),
    "past": N_("past"),
    "present": N_("present"),
}


class Origin(StrEnum):
    DRAWN = "drawn"
    ACCEPTED = "accepted"
    IMPORTED = "imported"
    PREDICTED = "predicted"


@dataclass(frozen=True, order=True, slots=True)
class Span:
    """A typed, half-open range of Python characters. Spans are equal when those three agree."""

    start: int
    end: int
    type: str
    assertion: str | None = field(default=None, compare=False)
    confidence: float | None = field(default=None, compare=False)
    extra: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    origin: Origin = field(default=Origin.IMPORTED, compare=False, repr=False)

    def __reduce__(self) -> tuple[object, ...]:
        """Several times as fast as a frozen dataclass's own way."""
        details = self.assertion, self.confidence, self.extra, self.origin
        return Span, (self.start, self.end, self.type, *details)

    @property
    def length(self) -> int:
        return self.end - self.start

    def overlap(self, other: "Span") -> int:
        return max(0, min(self.end, other.end) - max(self.start, other.start))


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


@dataclass(frozen=True, slots=True)
class Record:
    """A text with one author's spans.

    `spans` is None when nobody has looked, and empty when there is nothing to find.
    `model` names the extractor when the spans are predictions rather than labels,
    and `learned` says that it was trained on this very text.
    """

    text: str
    spans: tuple[Span, ...] | None = None
    id: str = ""
    meta: Mapping[str, Any] = field(default_factory=dict)
    source: Source = Source()
    model: str | None = None
    learned: bool = False
    extra: Mapping[str, Any] = field(default_factory=dict)

    def mention(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def value(self, column: str | None) -> str:
        found = self.meta.get(column) if column else None
        return "" if found is None else str(found)

    @property
    def patient(self) -> str:
        """The hospital's number for the patient in one spelling, or "" if it is not known."""
        return parse_number(self.value(self.source.patient_column))

    @property
    def visit(self) -> str:
        """The hospital's number for the visit in one spelling, or "" if it is not known."""
        return parse_number(self.value(self.source.id_column))

    @property
    def owner(self) -> str:
        """What makes records not independent: one patient, visit, row or text."""
        source = self.source
        row = source.column and source.row and f"{source.file} {source.sheet} {source.row}"
        return self.patient or self.visit or row or self.text

    @property
    def is_labelled(self) -> bool:
        return self.spans is not None and self.model is None


def text_key(text: str) -> str:
    """The id of a record that came without one. It says nothing that the text does not."""
    return sha256(text.encode()).hexdigest()[:12]


def is_uuid(id_: str) -> bool:
    """Whether it is the kind of id that a project gives."""
    return bool(re.fullmatch("[0-9a-f]{32}", id_))


def outermost(spans: Iterable[Span]) -> list[Span]:
    """The spans that a flat tag scheme can hold: of any that overlap, the longest."""
    kept: list[Span] = []
    taken: set[int] = set()
    for span in sorted(spans, key=lambda span: (-span.length, span)):
        positions = range(span.start, span.end)
        if taken.isdisjoint(positions):
            taken.update(positions)
            kept.append(span)
    return sorted(kept)
