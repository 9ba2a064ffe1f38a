"""What the store hands out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from bingli.annotation.formats.read_report import ReadReport
from bingli.annotation.labelling import Labelling
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span

GOLD = "gold"


class Status(StrEnum):
    NEW = "new"
    STARTED = "started"
    DONE = "done"
    SKIPPED = "skipped"


UNFINISHED = (Status.NEW, Status.STARTED)


class LayerKind(StrEnum):
    GOLD = "gold"
    ANNOTATOR = "annotator"
    RUN = "run"


@dataclass(frozen=True)
class Layer:
    """One author's view of the records."""

    id: int
    kind: LayerKind
    name: str
    created: str
    model: str | None
    details: Mapping[str, Any]

    @property
    def reports(self) -> list[ReadReport]:
        """What became of the rows that a run was started on."""
        return [ReadReport(**report) for report in self.details.get("accounts", ())]


DetailKey = tuple[str | int, ...]
"""The UUID of an attribute or a relation type, and the offsets of its span or its two spans."""


@dataclass(frozen=True)
class Remarks:
    """What a person noted about a record, beside its labels."""

    flagged: bool = False
    comment: str = ""
    rejected: tuple[Span, ...] = ()
    """Suggestions that were turned down."""
    rejected_details: tuple[DetailKey, ...] = ()
    """Suggested attributes and relations that were turned down."""

    def as_json(self) -> dict[str, Any]:
        spans = [[span.start, span.end, span.type] for span in self.rejected]
        rejected = [*spans, *map(list, self.rejected_details)]
        return {"flagged": self.flagged, "comment": self.comment, "rejected": rejected}

    @classmethod
    def of(cls, given: Mapping[Any, Any]) -> "Remarks":
        listed = given["rejected"] or ()
        spans = tuple(Span(*each) for each in listed if isinstance(each[0], int))
        details = tuple(tuple(each) for each in listed if isinstance(each[0], str))
        return cls(bool(given["flagged"]), given["comment"] or "", spans, details)


@dataclass(frozen=True)
class Query:
    search: str = ""
    """In the text, the metadata, the file's name or the comment. COLUMN:VALUE names a column."""
    statuses: Sequence[Status] = ()
    type: str = ""
    flagged: bool = False
    relation: str = ""
    attribute: tuple[str, str] | None = None
    """The name of an attribute, and a value or "" for any. With `type`, one span must have both."""
    label: tuple[str, str] | None = None
    """The name of a record label, and a value or "" for any."""


@dataclass(frozen=True)
class Entry:
    """A record as one layer has it. Its spans are None while its status is NEW."""

    id: int
    record: Record
    status: Status
    revision: int
    remarks: Remarks = Remarks()
    uuid: str = ""
    lineage: str = ""
    """A random stamp for each edit. Of two copies, the older's is the start of the newer's."""
    versions: str = ""
    """In a run, the version of each stage that has read the record."""

    def with_spans(self, spans: Iterable[Span]) -> "Entry":
        """The relations of the spans that stay are kept."""
        record = self.record
        return self.with_labelling(Labelling(spans, record.relations, record.labels))

    def with_labelling(self, labelling: Labelling) -> "Entry":
        """Changing a new record makes it a started one."""
        status = Status.STARTED if self.status == Status.NEW else self.status
        return replace(self, record=self.record.with_labelling(labelling), status=status)

    def rejected(self, schema: Schema) -> set[Span]:
        """Under today's names for their types."""
        return {
            replace(s, type=schema.current_name(s.type) or s.type) for s in self.remarks.rejected
        }

    def rejecting(self, *spans: Span) -> "Entry":
        rejected = tuple(sorted({*self.remarks.rejected, *spans}))
        return replace(self, remarks=replace(self.remarks, rejected=rejected))

    def rejecting_details(self, *keys: DetailKey) -> "Entry":
        rejected = tuple(sorted({*self.remarks.rejected_details, *keys}))
        return replace(self, remarks=replace(self.remarks, rejected_details=rejected))


@dataclass
class Imported:
    """What an import did. Rows are counted once each, however many records they gave."""

    reports: list[ReadReport] = field(default_factory=list)
    record_ids: list[int] = field(default_factory=list)
    """Every record in the input, in its order, new or not."""
    new_ids: set[int] = field(default_factory=set)
    readings: dict[int, dict[str, Any]] = field(default_factory=dict)
    """The meta and source of records that were already there, where this reading differs."""
    old_rows: int = 0
    """Rows whose every record was already there."""
    labelled: int = 0
    conflicts: int = 0
    """Records that had other labels in the layer, which were kept."""
    new_types: list[str] = field(default_factory=list)
    new_definitions: list[str] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
