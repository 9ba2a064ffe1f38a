"""Labelled records, divided into a training set and a dev set."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.spans import outermost
from bingli.annotation.text import is_blank
from bingli.core.runtime.progress import SILENT, Progress

DEV_SHARE = 0.1
NESTED_SHARE = 0.01


@dataclass(frozen=True)
class Corpus:
    """The records that a model is trained on, and the dev records that it is scored on."""

    train: list[Record]
    dev: list[Record]
    unlabelled: list[Record] = field(default_factory=list)
    """Further notes, whose text a teacher reads for its student. Their labels are not used."""

    @property
    def types(self) -> list[str]:
        return sorted(_types(self.train))

    @property
    def roles(self) -> dict[str, str]:
        return {span.type: span.role for record in self.train for span in record.spans or ()}

    @property
    def entities(self) -> int:
        return sum(len(record.spans or ()) for record in self.train)

    @property
    def characters(self) -> int:
        return sum(len(record.text) for record in self.train)

    @property
    def nested(self) -> int:
        """The number of training entities that overlap a longer one."""
        return self.entities - sum(len(outermost(record.spans or ())) for record in self.train)

    @property
    def nests(self) -> bool:
        """Whether so many entities nest that it is intended, and not an occasional mistake."""
        return self.nested > NESTED_SHARE * self.entities

    def digest(self, *choices: object) -> str:
        """Hash the corpus and the choices, so that only the same run resumes a checkpoint."""
        sides = [
            [
                (
                    record.text,
                    [(s.start, s.end, s.type, s.all_attributes) for s in record.spans or ()],
                    record.relations,
                )
                for record in side
            ]
            for side in (self.train, self.dev, self.unlabelled)
        ]
        return sha256(repr((sides, choices)).encode()).hexdigest()[:16]


def divide(
    records: Iterable[Record], dev: Iterable[Record] | None = None, progress: Progress = SILENT
) -> Corpus:
    """Build a corpus. If no dev records are given, a tenth of the patients become the dev set."""
    labelled = train = _labelled(records, progress)
    if not _types(labelled):
        raise Problem(_("There is nothing to learn from: no finished record has an entity."))
    if dev is None:
        held = [record for record in labelled if _is_dev(record)]
        train = [record for record in labelled if not _is_dev(record)]
    else:
        held = _labelled(dev, progress)
    learned = {record.text for record in train}
    unseen = [record for record in held if record.text not in learned]
    if not (_types(train) and _types(unseen)):
        if dev is not None:
            raise Problem(_("The dev set has no labelled entities outside the training records."))
        progress.note(_("There are too few records to hold any back, so there is no dev score."))
        return Corpus(labelled, [])
    if repeated := len(held) - len(unseen):
        progress.note(
            _("Dev records left out because the same text is trained on: {count}.", count=repeated)
        )
    if unknown := sorted(_types(unseen) - _types(train)):
        progress.note(
            _(
                "Only the dev set has these types, so the model cannot learn them and they count "
                "as missed: {types}",
                types=", ".join(unknown),
            )
        )
    return Corpus(train, unseen)


def _is_dev(record: Record) -> bool:
    """Whether the record is in the dev set. Its patient decides, so new records change nothing."""
    return int.from_bytes(sha256(record.owner.encode()).digest()[:4]) < DEV_SHARE * 2**32


def _labelled(records: Iterable[Record], progress: Progress) -> list[Record]:
    everything = [record for record in records if not is_blank(record.text)]
    labelled = [record for record in everything if record.is_labelled]
    if left := len(everything) - len(labelled):
        progress.note(
            _(
                "Records left out because they are unlabelled or hold predictions: {count}.",
                count=left,
            )
        )
    return labelled


def _types(records: Iterable[Record]) -> set[str]:
    return {span.type for record in records for span in record.spans or ()}
