"""Finding every other place where a span's text occurs, and labelling them in one step."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bingli.annotation import editing
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.runtime.progress import Progress
from bingli.core.store.changes import Changes
from bingli.core.store.project import Project
from bingli.core.store.values import UNFINISHED, Entry, Query

MOST_MATCHES = 2000


@dataclass(frozen=True, eq=False)
class Match:
    """One place that could be labelled, with the label that it would get."""

    entry: Entry
    span: Span
    overlapping: Span | None
    """A label that the place has already. One with the same range would be replaced."""
    is_rejected: bool

    @property
    def is_safe(self) -> bool:
        """Whether labelling it overrules nobody."""
        return not self.overlapping and not self.is_rejected and self.entry.status in UNFINISHED


def find_matches(project: Project, mention: str, type_name: str, progress: Progress) -> list[Match]:
    ids, schema = project.find(project.gold, Query(mention)), project.schema()
    matches: list[Match] = []
    pipeline = Pipeline(None, [Assertions()])
    for entry in progress.each(_("Searching"), project.entries(project.gold, ids), len(ids)):
        matches += _matches_in(entry, mention, type_name, schema, pipeline)
        if len(matches) >= MOST_MATCHES:
            break
    return matches[:MOST_MATCHES]


def _matches_in(
    entry: Entry, mention: str, type_name: str, schema: Schema, pipeline: Pipeline
) -> Iterator[Match]:
    """Each place gets the assertion that its own sentence gives it, as a suggestion would."""
    record = entry.record
    labels = record.spans or ()
    found = editing.occurrences(record.text, mention, type_name)
    role = schema.roles.get(type_name)
    new = {replace(span, type_role=role) for span in found if span not in labels}
    [read] = pipeline.read([replace(record, spans=(*labels, *new))])
    rejected = entry.rejected(schema)
    for span in read.spans or ():
        if span in new:
            same = _with_range_of(record, span)
            if same:
                span = replace(same, type=type_name)
            overlapping = same or next((other for other in labels if other.overlap(span)), None)
            yield Match(entry, span, overlapping, span in rejected)


def _with_range_of(record: Record, span: Span) -> Span | None:
    return next((s for s in record.spans or () if (s.start, s.end) == (span.start, span.end)), None)


def label_all(project: Project, matches: Sequence[Match]) -> Changes:
    added: defaultdict[int, list[Span]] = defaultdict(list)
    for match in matches:
        added[match.entry.id].append(match.span)

    def change(entry: Entry) -> Entry:
        for span in added[entry.id]:
            replaced = _with_range_of(entry.record, span)
            entry = entry.with_spans(editing.put(entry.record.spans or (), span, replaced))
        return entry

    return project.edit(project.gold, "label all", added, change)
