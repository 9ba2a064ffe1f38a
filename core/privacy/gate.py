"""The one gate through which records leave Bingli. It applies the user's privacy choice.

Every writer takes `Outgoing` records or a `Gate`, and neither can be had without a choice.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from bingli.annotation.formats.read_report import ReadReport
from bingli.annotation.language import _
from bingli.annotation.records import Record, Source
from bingli.core.privacy.choices import project_deidentifier
from bingli.core.privacy.columns import column_kind
from bingli.core.privacy.deidentifier import Deidentifier, pseudonym_key
from bingli.core.runtime.progress import Progress
from bingli.core.store.values import Entry, Status

if TYPE_CHECKING:
    # The commands that open no project do not load the database.
    from bingli.core.store.project import Project


@dataclass(frozen=True, kw_only=True)
class ExportPrivacy:
    """The user's choice of what an export may contain besides the labels."""

    mask: bool
    """Whether identifiers are masked in the text and replaced by pseudonyms in the columns."""
    metadata: bool
    """Whether the source's columns and file names go too."""
    numbers: bool = False
    """Whether the hospital's numbers stay in their columns although the rest is masked."""

    @property
    def changes_nothing(self) -> bool:
        return self.metadata and not self.mask


def corpus_privacy(*, mask: bool, metadata: bool) -> ExportPrivacy:
    """A corpus that is exported with its columns keeps its numbers, so records can be linked."""
    return ExportPrivacy(mask=mask, metadata=metadata, numbers=metadata)


CORPUS = ExportPrivacy(mask=True, metadata=False)
"""The default for files that are meant to be shared: a corpus, a split or a task file."""
UNCHANGED = ExportPrivacy(mask=False, metadata=True)
"""The default for a run, which is the clinician's own results."""
MASKED = ExportPrivacy(mask=True, metadata=True)
"""The default for the Errors workbook, which is shared and has scores for each column's values."""


class Gate:
    """Applies one privacy choice to all the parts of one export. Masking keeps offsets true."""

    def __init__(self, privacy: ExportPrivacy, deidentifier: Deidentifier | None = None) -> None:
        """To mask, it needs a `deidentifier` that has learned from all the records."""
        if deidentifier is None and not privacy.changes_nothing:
            raise ValueError("This privacy choice needs a deidentifier.")
        self.privacy = privacy
        self._pseudonyms = deidentifier
        self._masks = deidentifier if privacy.mask else None

    def record(self, record: Record) -> Record:
        """Without metadata, a pseudonym still tells one patient's records from another's."""
        result = self._masks.record(record) if self._masks else record
        if self.privacy.numbers:
            numbers = {
                name: value
                for name, value in record.meta.items()
                if column_kind(name, record.source) == "number"
            }
            result = replace(result, id=record.id, meta={**result.meta, **numbers})
        if self.privacy.metadata or not self._pseudonyms:
            return result
        bare = replace(result, meta={}, extra={}, source=Source())
        if record.owner == record.text:
            return bare
        meta = {"patient": self._pseudonyms.pseudonym(record.owner)}
        return replace(bare, meta=meta, source=Source(patient_column="patient"))

    def entry(self, entry: Entry) -> Entry:
        """A record with its annotator's comment, as a task file holds it."""
        remarks = replace(entry.remarks, comment=self.text(entry.remarks.comment))
        return replace(entry, record=self.record(self._with_safe_id(entry)), remarks=remarks)

    def text(self, text: str) -> str:
        """Mask text that a person typed, such as a comment or a corrected cell."""
        return self._masks.text(text) if self._masks else text

    def number(self, number: str) -> str:
        """A patient's or a visit's number, as `record` gives it in its column."""
        return self._masks.number(number) if self._masks else number

    def file_name(self, name: str) -> str:
        return self._masks.file_name(name) if self._masks else name

    def reports(self, reports: Sequence[ReadReport]) -> Sequence[ReadReport]:
        return list(map(self._masks.report, reports)) if self._masks else reports

    def records(self, records: Iterable[Record]) -> "Outgoing":
        return Outgoing(self, records)

    def entries(self, entries: Iterable[Entry]) -> "Outgoing":
        """A project's records. Those that are not finished leave without their labels."""

        def stored(entry: Entry) -> Record:
            record = self._with_safe_id(entry)
            if entry.status == Status.DONE:
                return record
            return replace(record, spans=None, relations=(), labels={})

        return Outgoing(self, map(stored, entries))

    def _with_safe_id(self, entry: Entry) -> Record:
        """Replace the record's id by its UUID, since an imported id may be a patient's number."""
        if self.privacy.changes_nothing or self.privacy.numbers:
            return entry.record
        return replace(entry.record, id=entry.uuid)


@dataclass(frozen=True)
class Outgoing:
    """Records on their way through a gate. Iterating gives them as they may be written."""

    gate: Gate
    stored: Iterable[Record]
    """The records before the gate. Compute from them if you must, but never write them."""

    def __iter__(self) -> Iterator[Record]:
        return map(self.gate.record, self.stored)


def unchanged(records: Iterable[Record]) -> Outgoing:
    """The user's own records, which go to the user's own file as they are."""
    return Gate(UNCHANGED).records(records)


def records_gate(
    records: Collection[Record],
    privacy: ExportPrivacy,
    progress: Progress,
    deidentifier: Deidentifier | None = None,
) -> Gate:
    """The gate for records that are in no project."""
    if privacy.changes_nothing:
        return Gate(privacy)
    deidentifier = deidentifier or Deidentifier(pseudonym_key())
    if privacy.mask:
        deidentifier.learn_all(records, progress)
    return Gate(privacy, deidentifier)


def project_gate(
    project: "Project", record_ids: Iterable[int], privacy: ExportPrivacy, progress: Progress
) -> Gate:
    """The gate for one export. Give it all the records, also if they go into several files.

    The model reads these records and their patients' other notes. The project's remaining records
    are read only by patterns and by their columns, which is fast.
    """
    if privacy.changes_nothing:
        return Gate(privacy)
    deidentifier = project_deidentifier(project)
    if privacy.mask:
        owners = {hash(entry.record.owner) for entry in project.entries(project.gold, record_ids)}
        everything = project.find(project.gold)
        entries = project.entries(project.gold, everything)
        for entry in progress.each(_("Looking for identifiers"), entries, len(everything)):
            deidentifier.learn(entry.record, with_model=hash(entry.record.owner) in owners)
    return Gate(privacy, deidentifier)
