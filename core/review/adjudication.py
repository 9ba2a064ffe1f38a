"""From several annotators' versions of a record to the gold."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bingli.annotation.labelling import says_the_same
from bingli.annotation.language import _
from bingli.annotation.spans import Span
from bingli.core.review.tasks import annotators
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import UNFINISHED, Entry, Status


@dataclass(frozen=True)
class Versions:
    by: Mapping[str, Sequence[Span]]
    """Each annotator's spans."""

    def readings(self) -> dict[Span, dict[str, Span]]:
        """Who has each span, and with what assertion."""
        found: dict[Span, dict[str, Span]] = {}
        for name, spans in self.by.items():
            for span in spans:
                found.setdefault(span, {})[name] = span
        return found

    @cached_property
    def agreed(self) -> list[Span]:
        return [
            span
            for span, theirs in self.readings().items()
            if len(theirs) == len(self.by) and all(says_the_same(span, s) for s in theirs.values())
        ]

    @cached_property
    def disputed(self) -> list[Span]:
        """Each with the assertion that most gave it."""
        agreed = set(self.agreed)
        return sorted(
            replace(
                span, assertion=Counter(s.assertion for s in theirs.values()).most_common(1)[0][0]
            )
            for span, theirs in self.readings().items()
            if span not in agreed
        )

    def rivals(self, chosen: Span) -> list[Span]:
        """The spans that overlap it, where nobody has both."""
        readings = self.readings()
        backers = set(readings.get(chosen, ()))
        return [
            s for s, theirs in readings.items() if s.overlap(chosen) and backers.isdisjoint(theirs)
        ]


def ready(project: Project, progress: Progress) -> dict[int, Versions]:
    """The records that are not gold yet, and that everyone who has them has finished or skipped."""
    layers, offered = annotators(project), project.schema().names
    closed = set(project.members(project.gold, [Status.DONE]))
    for layer in layers:
        if "fork_of" not in layer.details:
            forks = [each for each in layers if each.details.get("fork_of") == layer.name]
            elsewhere = {id_ for fork in forks for id_ in project.members(fork, [Status.DONE])}
            closed.update(set(project.members(layer, UNFINISHED)) - elsewhere)
    found: dict[int, dict[str, list[Span]]] = {}
    for layer in layers:
        ids = [id_ for id_ in project.members(layer, [Status.DONE]) if id_ not in closed]
        for entry in progress.each(_("Reading records"), project.entries(layer, ids), len(ids)):
            spans = [span for span in entry.record.spans or () if span.type in offered]
            found.setdefault(entry.id, {})[layer.name] = spans
    return {id_: Versions(found[id_]) for id_ in sorted(found)}


def take_unanimous(project: Project, waiting: Mapping[int, Versions]) -> None:
    """Finish the records with nothing to settle, unless the gold has labels of its own."""

    def finish(entry: Entry) -> Entry:
        own, agreed = entry.record.spans or (), waiting[entry.id].agreed
        if entry.status == Status.DONE or entry.remarks.rejected or not set(own) <= set(agreed):
            return entry
        return replace(entry.with_spans({*own, *agreed}), status=Status.DONE)

    ids = [id_ for id_, versions in waiting.items() if not versions.disputed]
    project.edit(project.gold, "adjudicate", ids, finish)
