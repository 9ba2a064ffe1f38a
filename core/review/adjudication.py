"""From several annotators' versions of a record to the gold.

What everyone agrees on becomes gold without a question. Each difference is a dispute, which the
adjudicator settles by taking one version, or by labelling the place themselves.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

from bingli.annotation import editing
from bingli.annotation.labelling import Labelling
from bingli.annotation.language import _
from bingli.annotation.spans import Origin, Span
from bingli.core.review.draft import Draft
from bingli.core.review.handout import annotators
from bingli.core.review.questions import (
    SETTLED,
    Key,
    Question,
    RelationQuestion,
    SpanQuestion,
    detail_questions,
    span_questions,
)
from bingli.core.runtime.progress import Progress
from bingli.core.store.changes import Changes
from bingli.core.store.project import Project
from bingli.core.store.values import GOLD, UNFINISHED, Entry, Layer, Purpose, Remarks, Status


class Version(NamedTuple):
    """One answer to a dispute, and who gave it. The gold's own answer is given by `GOLD`."""

    names: tuple[str, ...]
    answer: Any


@dataclass(frozen=True)
class Dispute:
    """A question that the annotators, or they and the gold, answer in different ways."""

    question: Question[Any]
    is_settled: bool

    @property
    def versions(self) -> list[Version]:
        """The version with the most annotators comes first."""
        question = self.question
        names: defaultdict[Any, list[str]] = defaultdict(list)
        for name, answer in question.answers.items():
            names[answer].append(name)
        versions = [Version(tuple(some), answer) for answer, some in names.items()]
        versions.sort(key=lambda version: -len(version.names))
        if question.gold not in names and (question.gold or self.is_settled or len(names) == 1):
            versions.append(Version((GOLD,), question.gold))
        return versions

    @property
    def proposed(self) -> int | None:
        """The index of the version that was taken, or else of the majority's. None for a tie."""
        first, *others = versions = self.versions
        if self.is_settled:
            return [version.answer for version in versions].index(self.question.gold)
        return 0 if all(len(first.names) > len(other.names) for other in others) else None

    @property
    def order(self) -> tuple[float, int, tuple[Span, ...], str]:
        """A sort key in reading order. A relation follows both its spans, and labels come last."""
        question = self.question
        if isinstance(question, RelationQuestion):
            return question.spans[1].start, 2, question.spans, ""
        start = question.spans[0].start if question.spans else inf
        return start, 0 if isinstance(question, SpanQuestion) else 1, question.spans, question.name


@dataclass(frozen=True)
class Versions:
    """Holds each annotator's version of one record. Its methods take the record's gold entry."""

    by: Mapping[str, Labelling]
    flags: Mapping[str, str] = field(default_factory=dict)
    """The comment of each person who has flagged the record."""

    def gold_so_far(self, entry: Entry) -> Entry:
        """Add to the gold what all annotators agree on. A finished record is not changed."""
        return entry.with_labelling(self._filled(entry).labelling())

    def disputes(self, entry: Entry) -> list[Dispute]:
        """List the disputes. Settling a span can add disputes about its details."""
        settled = entry.remarks.rejected_details
        disputes = [
            Dispute(question, entry.status == Status.DONE or question.key in settled)
            for question in self._questions(self._filled(entry))
            # An agreed answer is missing from the gold only if the lead has turned it down.
            if question.is_disputed or (not question.gold and any(question.answers.values()))
        ]
        return sorted(disputes, key=lambda dispute: dispute.order)

    def is_unanimous(self, entry: Entry) -> bool:
        """Whether the record can become gold without review."""
        if self.flags:
            return False
        # Most records are untouched, and either the same throughout or different in their spans.
        # Asking all their questions would take several times as long as reading them.
        if entry.status == Status.NEW and entry.remarks == Remarks():
            first, *others = self.by.values()
            if all(other == first for other in others):
                return True
            if any(other.spans != first.spans for other in others):
                return False
        return all(dispute.is_settled for dispute in self.disputes(entry))

    def take(self, entry: Entry, key: Key, answer: Any) -> Entry:
        """Settle the dispute that has this key with one of its answers."""
        draft = self._filled(entry)
        for question in self._questions(draft):
            if question.key == key:
                question.apply(draft, answer)
                for span in answer if isinstance(question, SpanQuestion) else question.spans:
                    draft.put(replace(draft.spans[span], origin=Origin.ADJUDICATED))
        # Changing a decision reopens the record, since it may raise other disputes.
        changed = replace(entry.with_labelling(draft.labelling()), status=Status.STARTED)
        return self.gold_so_far(self._mark_settled(changed, [key]))

    def edit(self, entry: Entry, change: Callable[[Entry], Entry]) -> Entry:
        """Make the adjudicator's own edit, which settles each question whose answer it changes."""
        before = self.gold_so_far(entry)
        after = change(before)
        earlier = {q.key: q.gold for q in self._questions(Draft(before.record.labelling))}
        touched = [
            question.key
            for question in self._questions(Draft(after.record.labelling))
            if (question.gold or None) != (earlier.get(question.key) or None)
        ]
        return self.gold_so_far(self._mark_settled(after, touched))

    @cached_property
    def _drafts(self) -> dict[str, Draft]:
        return {name: Draft(labelling) for name, labelling in self.by.items()}

    def _questions(self, gold: Draft) -> list[Question[Any]]:
        return [*span_questions(self._drafts, gold), *detail_questions(self._drafts, gold)]

    def with_agreed_details(self, gold: Draft, settled: Collection[Key] = ()) -> Draft:
        """Add the attributes, relations and record labels that all annotators agree on."""
        _add_agreed(gold, detail_questions(self._drafts, gold), settled)
        return gold

    def _filled(self, entry: Entry) -> Draft:
        gold = Draft(entry.record.labelling)
        if entry.status == Status.DONE:
            return gold
        settled, rejected = set(entry.remarks.rejected_details), set(entry.remarks.rejected)
        spans = [q for q in span_questions(self._drafts, gold) if q.spans[0] not in rejected]
        _add_agreed(gold, spans, settled)
        return self.with_agreed_details(gold, settled)

    def _mark_settled(self, entry: Entry, keys: Iterable[Key]) -> Entry:
        """Mark these questions as settled, and drop the marks of questions that no longer exist."""
        asked = {question.key for question in self._questions(Draft(entry.record.labelling))}
        marks = {*entry.remarks.rejected_details, *keys}
        kept = tuple(sorted(key for key in marks if key in asked or key[0] != SETTLED))
        return replace(entry, remarks=replace(entry.remarks, rejected_details=kept))


def _add_agreed(gold: Draft, questions: Sequence[Question[Any]], settled: Collection[Key]) -> None:
    """Give the gold each answer that everyone gave, unless the adjudicator has taken it away."""
    for question in questions:
        # A key is a hash, so it is worked out only if there is one to compare it with.
        if not (question.gold or question.is_disputed or (settled and question.key in settled)):
            question.apply(gold, next(iter(question.answers.values())))


@dataclass(frozen=True)
class Waiting:
    """The records that wait for adjudication."""

    versions: Mapping[int, Versions] = field(default_factory=dict)
    unanimous: frozenset[int] = frozenset()


def ready(project: Project, progress: Progress) -> Waiting:
    """The records that are not gold yet, and that everyone who has them has finished or skipped."""
    layers, offered = annotators(project), set(project.schema().names)
    closed = set(project.members(project.gold, [Status.DONE]))
    for layer in layers:
        if "fork_of" not in layer.details:
            forks = [each for each in layers if each.details.get("fork_of") == layer.name]
            elsewhere = {id_ for fork in forks for id_ in project.members(fork, [Status.DONE])}
            closed.update(set(_members(project, layer, UNFINISHED)) - elsewhere)
    found: defaultdict[int, dict[str, Labelling]] = defaultdict(dict)
    flags: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for layer in layers:
        ids = [id_ for id_ in _members(project, layer, tuple(Status)) if id_ not in closed]
        for entry in progress.each(_("Reading records"), project.entries(layer, ids), len(ids)):
            if entry.status == Status.DONE:
                labelling = entry.record.labelling
                gone = dict.fromkeys({span.type for span in labelling.spans} - offered)
                found[entry.id][layer.name] = editing.retype(labelling, gone) if gone else labelling
            if entry.remarks.flagged:
                flags[entry.id][layer.name] = entry.remarks.comment
    waiting, unanimous = {}, set()
    golds = project.entries(project.gold, sorted(found))
    for entry in progress.each(_("Comparing versions"), golds, len(found)):
        if entry.remarks.flagged:
            flags[entry.id][GOLD] = entry.remarks.comment
        waiting[entry.id] = Versions(found[entry.id], flags[entry.id])
        if waiting[entry.id].is_unanimous(entry):
            unanimous.add(entry.id)
    return Waiting(waiting, frozenset(unanimous))


def _members(project: Project, layer: Layer, statuses: Sequence[Status]) -> list[int]:
    """The annotator's records with these statuses. Calibration records are never adjudicated."""
    return [
        id_
        for id_, each in project.team.assignments(layer).items()
        if each.status in statuses and each.purpose is not Purpose.CALIBRATION
    ]


def finished(versions: Versions, entry: Entry) -> Entry:
    return replace(versions.gold_so_far(entry), status=Status.DONE)


def take_unanimous(project: Project, waiting: Waiting) -> Changes:
    """Finish the records that have nothing to settle, and that nobody has flagged."""

    def finish(entry: Entry) -> Entry:
        versions = waiting.versions[entry.id]
        return finished(versions, entry) if versions.is_unanimous(entry) else entry

    return project.edit(project.gold, "adjudicate", sorted(waiting.unanimous), finish)
