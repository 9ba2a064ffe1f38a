"""From several annotators' versions of a record to the gold."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from bingli.annotation.labelling import says_the_same
from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Origin, Span
from bingli.core.review.tasks import annotators
from bingli.core.runtime.progress import Progress
from bingli.core.store.changes import Changes
from bingli.core.store.project import Project
from bingli.core.store.values import GOLD, UNFINISHED, Entry, Status


@dataclass(frozen=True)
class Versions:
    """What each annotator says of one record, and where they or the gold disagree."""

    by: Mapping[str, Sequence[Span]]
    """Each annotator's spans."""
    gold: Sequence[Span] = ()
    """The labels that the gold had outside adjudication, as from “Label all like this”."""
    flags: Mapping[str, str] = field(default_factory=dict)
    """Who has flagged the record, each with their comment."""

    @property
    def is_unanimous(self) -> bool:
        """Whether it can become gold without anyone looking at it."""
        return not self.disputed and not self.flags and set(self.gold) <= set(self.agreed)

    def readings(self) -> dict[Span, dict[str, Span]]:
        """Who has each span, and what each says of it. The gold counts where it disagrees."""
        found: dict[Span, dict[str, Span]] = {}
        for name, spans in self.by.items():
            for span in spans:
                found.setdefault(span, {})[name] = span
        for span in self.gold:
            if span in found and not all(_fits(span, other) for other in found[span].values()):
                found[span][GOLD] = span
        return found

    @cached_property
    def agreed(self) -> list[Span]:
        return [
            span
            for span, theirs in self.readings().items()
            if set(theirs) == set(self.by) and all(says_the_same(span, s) for s in theirs.values())
        ]

    @cached_property
    def disputed(self) -> list[Span]:
        """Each span that is not agreed, as most of those who have it say it."""
        agreed = set(self.agreed)
        return sorted(
            _commonest(list(theirs.values()))
            for span, theirs in self.readings().items()
            if span not in agreed
        )

    def gold_so_far(self, entry: Entry, schema: Schema) -> list[Span]:
        """What the adjudicator has decided, what all agree on, and the gold's undisputed labels."""
        spans = {span: span for span in entry.record.spans or ()}
        decided = {span for span in spans if span.origin == Origin.ADJUDICATED}
        for span in set(self.disputed) - decided:
            spans.pop(span, None)
        for span in set(self.agreed) - decided - entry.rejected(schema):
            spans[span] = replace(span, id=spans[span].id if span in spans else 0)
        return sorted(spans.values())

    def rivals(self, chosen: Span) -> list[Span]:
        """The spans that overlap it, where nobody has both."""
        readings = self.readings()
        backers = set(readings.get(chosen, ()))
        return [
            s for s, theirs in readings.items() if s.overlap(chosen) and backers.isdisjoint(theirs)
        ]


def _fits(gold: Span, theirs: Span) -> bool:
    """A gold label that leaves an attribute blank contradicts nobody about it."""
    return gold.all_attributes.items() <= theirs.all_attributes.items()


def _commonest(readings: list[Span]) -> Span:
    return max(readings, key=lambda one: sum(says_the_same(one, other) for other in readings))


def decided(before: Sequence[Span], entry: Entry) -> Entry:
    """Mark the spans that the adjudicator has just added or changed as settled."""
    earlier = {span: span for span in before}
    spans = [
        span
        if span in earlier and says_the_same(span, earlier[span])
        else replace(span, origin=Origin.ADJUDICATED)
        for span in entry.record.spans or ()
    ]
    return entry.with_spans(spans) if spans else entry


def ready(project: Project, progress: Progress) -> dict[int, Versions]:
    """The records that are not gold yet, and that everyone who has them has finished or skipped."""
    layers, offered = annotators(project), project.schema().names
    closed = set(project.members(project.gold, [Status.DONE]))
    for layer in layers:
        if "fork_of" not in layer.details:
            forks = [each for each in layers if each.details.get("fork_of") == layer.name]
            elsewhere = {id_ for fork in forks for id_ in project.members(fork, [Status.DONE])}
            closed.update(set(project.members(layer, UNFINISHED)) - elsewhere)
    found: defaultdict[int, dict[str, list[Span]]] = defaultdict(dict)
    flags: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for layer in layers:
        ids = [id_ for id_ in project.members(layer) if id_ not in closed]
        for entry in progress.each(_("Reading records"), project.entries(layer, ids), len(ids)):
            if entry.status == Status.DONE:
                spans = [span for span in entry.record.spans or () if span.type in offered]
                found[entry.id][layer.name] = spans
            if entry.remarks.flagged:
                flags[entry.id][layer.name] = entry.remarks.comment
    waiting = {}
    for entry in project.entries(project.gold, sorted(found)):
        if entry.remarks.flagged:
            flags[entry.id][GOLD] = entry.remarks.comment
        own = [span for span in entry.record.spans or () if span.origin != Origin.ADJUDICATED]
        waiting[entry.id] = Versions(found[entry.id], own, flags[entry.id])
    return waiting


def take_unanimous(project: Project, waiting: Mapping[int, Versions]) -> Changes:
    """Finish the records that have nothing to settle, and that nobody has flagged."""
    schema = project.schema()

    def finish(entry: Entry) -> Entry:
        if entry.status == Status.DONE or entry.remarks.rejected:
            return entry
        spans = waiting[entry.id].gold_so_far(entry, schema)
        return replace(entry.with_spans(spans), status=Status.DONE)

    ids = [id_ for id_, versions in waiting.items() if versions.is_unanimous]
    return project.edit(project.gold, "adjudicate", ids, finish)
