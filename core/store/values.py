"""The values that the store returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from bingli.annotation.formats.read_report import ReadReport
from bingli.annotation.labelling import Labelling
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.annotation.suggestions import DetailKey

GOLD = "gold"
NUMBER_IN_PROJECT = "number_in_project"
"""In a task, the key of `Record.extra` that holds the record's id in the lead's project."""


class Status(StrEnum):
    """Says how far the labelling of a record has come in one layer."""

    NEW = "new"
    STARTED = "started"
    DONE = "done"
    SKIPPED = "skipped"


UNFINISHED = (Status.NEW, Status.STARTED)


class Purpose(StrEnum):
    """Why an annotator was given a record."""

    NEW = "new"
    CALIBRATION = "calibration"
    """To label a gold record without seeing the gold, and be scored against it."""
    AGAIN = "again"
    """To revise a finished record, as after a change of guideline."""


class LayerKind(StrEnum):
    """Says whose labels a layer holds: the gold standard's, an annotator's or a model run's."""

    GOLD = "gold"
    ANNOTATOR = "annotator"
    RUN = "run"


@dataclass(frozen=True)
class Layer:
    """One set of labels on the project's records, by one author or one run of a model."""

    id: int
    kind: LayerKind
    name: str
    created: str
    model: str | None
    details: Mapping[str, Any]

    @property
    def reports(self) -> list[ReadReport]:
        """The reports on reading the files that a run was started on."""
        return [ReadReport(**report) for report in self.details.get("accounts", ())]


@dataclass(frozen=True)
class Remarks:
    """Holds what an annotator adds besides labels: a flag, a comment and rejected suggestions."""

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
    """A filter on a layer's records."""

    search: str = ""
    """Words to find in the text, metadata, file name or comment. COLUMN:VALUE names a column."""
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
    """A record with its labels and status in one layer. Its spans are None while it is NEW."""

    id: int
    record: Record
    status: Status
    revision: int
    remarks: Remarks = Remarks()
    uuid: str = ""
    lineage: str = ""
    """The random stamps of all its edits. An older copy's lineage is a prefix of a newer one's."""
    versions: str = ""
    """In a run, the version of each stage that has read the record."""

    @property
    def number(self) -> int:
        """What the lead and the annotators call the record. A task keeps the project's numbers."""
        number = self.record.extra.get(NUMBER_IN_PROJECT)
        return number if isinstance(number, int) else self.id

    def with_spans(self, spans: Iterable[Span]) -> "Entry":
        """Replace the spans. Relations between the spans that remain are kept."""
        record = self.record
        return self.with_labelling(Labelling(spans, record.relations, record.labels))

    def with_labelling(self, labelling: Labelling) -> "Entry":
        """Replace the labelling. A NEW record becomes STARTED."""
        status = Status.STARTED if self.status == Status.NEW else self.status
        return replace(self, record=self.record.with_labelling(labelling), status=status)

    def rejected(self, schema: Schema) -> set[Span]:
        """Return the rejected suggestions, with the current names of their types."""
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
    """Reports what an import did. Each row is counted once, however many records it gave."""

    reports: list[ReadReport] = field(default_factory=list)
    record_ids: list[int] = field(default_factory=list)
    """The id of every record in the input, new or not, in the input's order."""
    new_ids: set[int] = field(default_factory=set)
    readings: dict[int, dict[str, Any]] = field(default_factory=dict)
    """The meta and source of records that were already there, if this import's differ."""
    old_rows: int = 0
    """The number of rows whose records were all there already."""
    labelled: int = 0
    conflicts: int = 0
    """The number of records that already had different labels, which were kept."""
    new_types: list[str] = field(default_factory=list)
    new_definitions: list[str] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
