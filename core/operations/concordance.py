"""Listing every mention of a string or a type in the gold, and changing many in one step."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from bingli.annotation import editing
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Origin, Span
from bingli.annotation.text import fold
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.review.draft import Draft
from bingli.core.runtime.progress import Progress
from bingli.core.store.changes import Changes
from bingli.core.store.project import Project
from bingli.core.store.values import Entry, Query, Status

CONTEXT = 16
MOST_MENTIONS = 200_000


@dataclass(frozen=True)
class Wanted:
    """What a concordance lists."""

    text: str = ""
    """The words to find in labels and in unlabelled text. Case and width are ignored."""
    type: str = ""
    labelled_only: bool = False


@dataclass(frozen=True, slots=True)
class Mention:
    """One line of a concordance. The span of a place that has no label has the type ""."""

    record_id: int
    status: Status
    span: Span
    before: str
    text: str
    after: str


@dataclass(frozen=True)
class Outcome:
    """What a change in bulk did."""

    changes: Changes
    mentions: int
    relations_lost: int

    def summary(self, selected: int) -> str:
        words = _(
            "Mentions changed: {count} of {total}, in records: {records}.",
            count=self.mentions,
            total=selected,
            records=len(self.changes.edited),
        )
        if self.relations_lost:
            words += " " + _("Relations that were removed: {count}.", count=self.relations_lost)
        return words


def find_mentions(project: Project, wanted: Wanted, progress: Progress) -> list[Mention]:
    """Find the mentions, sorted by their text, their type and the text that follows."""
    if not (wanted.text or wanted.type):
        return []
    # The project's search does not ignore width or all cases, so it is given only the Chinese
    # words, to narrow the records.
    chinese = "".join(each if "一" <= each <= "鿿" else " " for each in wanted.text)
    ids = project.find(project.gold, Query(max(["", *chinese.split()], key=len), type=wanted.type))
    entries = progress.each(_("Searching"), project.entries(project.gold, ids), len(ids))
    found = (mention for entry in entries for mention in _mentions_in(entry, wanted))
    return sorted(
        islice(found, MOST_MENTIONS),
        key=lambda each: (not each.span.type, fold(each.text), each.span.type, each.after),
    )


def _mentions_in(entry: Entry, wanted: Wanted) -> Iterator[Mention]:
    text, sought, labels = entry.record.text, fold(wanted.text), entry.record.spans or ()
    folded = fold(text)
    spans = [s for s in labels if wanted.type in ("", s.type) and sought in folded[s.start : s.end]]
    if sought and not (wanted.type or wanted.labelled_only):
        covered = {at for span in spans for at in range(span.start, span.end - len(sought) + 1)}
        spans += [s for s in editing.occurrences(folded, sought, "") if s.start not in covered]
    for span in spans:
        yield Mention(
            entry.id,
            entry.status,
            span,
            text[max(0, span.start - CONTEXT) : span.start],
            text[span.start : span.end],
            text[span.end : span.end + CONTEXT],
        )


def retype(project: Project, mentions: Sequence[Mention], name: str) -> Outcome:
    """Change the labels' type. They keep the attributes and relations that the new type can have.

    A place with no label gets one, with the assertion that its sentence gives it.
    """
    schema = project.schema()

    def change(record: Record, draft: Draft, span: Span) -> bool:
        if not span.type:
            return _label(record, draft, replace(span, type=name), schema)
        if span not in draft.spans or span.type == name:
            return False
        draft.change(span, editing.with_type(draft.spans[span], name, schema))
        return True

    def remove_disallowed(draft: Draft, changed: Sequence[Span]) -> None:
        for span in changed:
            for link in editing.disallowed_links(draft.links, replace(span, type=name), schema):
                del draft.links[link]

    # Relations are checked last, since both ends of one may change.
    return _in_bulk(project, "retype", mentions, change, remove_disallowed)


def _label(record: Record, draft: Draft, span: Span, schema: Schema) -> bool:
    if span in draft.spans:
        return False
    new = replace(span, type_role=schema[span.type].role, origin=Origin.DRAWN)
    pipeline = Pipeline(None, [Assertions()])
    [read] = pipeline.read([replace(record, spans=(*draft.spans.values(), new))])
    has_assertion = schema.attributes[0].applies_to(span.type)
    draft.put(next(each for each in read.spans or () if each == new) if has_assertion else new)
    return True


def delete(project: Project, mentions: Sequence[Mention]) -> Outcome:
    def change(_record: Record, draft: Draft, span: Span) -> bool:
        return draft.spans.pop(span, None) is not None

    return _in_bulk(project, "delete", mentions, change)


def set_attribute(project: Project, mentions: Sequence[Mention], name: str, value: str) -> Outcome:
    """Set an attribute on the labels whose type has it. An empty value removes it."""
    [kind] = (each for each in project.schema().attributes if each.name == name)

    def change(_record: Record, draft: Draft, span: Span) -> bool:
        label = draft.spans.get(span)
        if not label or label.all_attributes.get(name, "") == value:
            return False
        if value and not kind.applies_to(span.type):
            return False
        draft.put(editing.with_attribute(label, name, value))
        return True

    return _in_bulk(project, "set attribute", mentions, change)


def _in_bulk(
    project: Project,
    action: str,
    mentions: Sequence[Mention],
    change: Callable[[Record, Draft, Span], bool],
    finish: Callable[[Draft, Sequence[Span]], None] | None = None,
) -> Outcome:
    """Change the records as they are now, in one step that can be undone.

    `change` returns whether it changed the span. `finish` then gets each record's changed spans.
    """
    spans: defaultdict[int, list[Span]] = defaultdict(list)
    for mention in mentions:
        spans[mention.record_id].append(mention.span)
    changed = lost = 0

    def edit(entry: Entry) -> Entry:
        nonlocal changed, lost
        draft = Draft(entry.record.labelling)
        done = [span for span in spans[entry.id] if change(entry.record, draft, span)]
        if not done:
            return entry
        if finish:
            finish(draft, done)
        result = entry.with_labelling(draft.labelling())
        changed += len(done)
        lost += len(entry.record.relations) - len(result.record.relations)
        return result

    changes = project.edit(project.gold, action, spans, edit)
    return Outcome(changes, changed, lost)
