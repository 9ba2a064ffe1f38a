"""Finding the places that are like a labelled span or relation, and labelling them at once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bingli.annotation import editing
from bingli.annotation.definitions import ASSERTION
from bingli.annotation.labelling import Link
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span, span_order
from bingli.annotation.suggestions import AttributeValue, key_of
from bingli.core.operations.rule_details import detail_of, rule_details
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import UNFINISHED, Entry, Query

MOST_MATCHES = 2000
LEEWAY = 10
"""The distance between a relation's ends may differ from the example's by this many characters."""


@dataclass(frozen=True, eq=False)
class Match:
    """One place that could be labelled, with the labels that it would get."""

    entry: Entry
    spans: tuple[Span, ...]
    """One span, or the two ends of `link`."""
    overlapping: Span | None
    """A label that the place has already. One with the same range would be replaced."""
    is_rejected: bool
    link: Link | None = None
    is_exact: bool = True
    """Whether the words between a relation's ends are those of the example."""

    @property
    def is_safe(self) -> bool:
        """Whether it surely matches the example, and labelling it changes nobody's decision."""
        overrules = self.overlapping or self.is_rejected or self.entry.status not in UNFINISHED
        return self.is_exact and not overrules


def find_matches(
    project: Project, text: str, example: Span | Link, progress: Progress
) -> list[Match]:
    """Find the places like `example`, which is a span or a relation in the note `text`."""
    first = example.head if isinstance(example, Link) else example
    ids = project.find(project.gold, Query(text[first.start : first.end]))
    schema, matches = project.schema(), list[Match]()
    for entry in progress.each(_("Searching"), project.entries(project.gold, ids), len(ids)):
        if isinstance(example, Link):
            matches += _link_matches(entry, text, example, schema)
        else:
            places = _places(entry, text, example, schema)
            matches += (match for match in places if _adds_something(match))
        if len(matches) >= MOST_MATCHES:
            break
    return matches[:MOST_MATCHES]


def _adds_something(match: Match) -> bool:
    [span], labels = match.spans, match.entry.record.spans or ()
    return not any(old == span and old.attributes == span.attributes for old in labels)


def _places(entry: Entry, text: str, example: Span, schema: Schema) -> Iterator[Match]:
    """Every place where the example's text occurs, labelled or not.

    What depends on the sentence, such as the assertion or a dose, is read from each place's own
    sentence. The example's other attributes are copied.
    """
    record, labels = entry.record, entry.record.spans or ()
    found = list(editing.occurrences(record.text, text[example.start : example.end], example.type))
    if not found:
        return
    kinds = [k for k in schema.attributes_of(example.type) if k.name in example.attributes]
    copied = {kind.name: example.attributes[kind.name] for kind in kinds if not detail_of(kind)}
    read = _read_values(record, found, schema)
    rejected = entry.rejected(schema)
    for place in found:
        values = {k: v for k, v in read[place].items() if k == ASSERTION or k in example.attributes}
        same = _with_range_of(record, place)
        span = replace(same, type=place.type) if same else place
        if same:
            values = {k: v for k, v in values.items() if k not in (ASSERTION, *same.attributes)}
        for name, value in (values | copied).items():
            span = editing.with_attribute(span, name, value)
        if same == place and same and same.attributes.items() <= span.attributes.items():
            overlapping = None
        else:
            overlapping = same or next((other for other in labels if other.overlap(place)), None)
        cleared = (key_of(AttributeValue(span, *each), schema) for each in span.attributes.items())
        is_cleared = not set(entry.remarks.rejected_details).isdisjoint(cleared)
        yield Match(
            entry, (span,), overlapping, is_cleared or (place in rejected and same != place)
        )


def _read_values(
    record: Record, places: Sequence[Span], schema: Schema
) -> Mapping[Span, dict[str, str]]:
    spans = tuple(sorted({*(record.spans or ()), *places}, key=span_order))
    values: defaultdict[Span, dict[str, str]] = defaultdict(dict)
    for each in rule_details(replace(record, spans=spans), schema):
        if isinstance(each, AttributeValue):
            values[each.span][each.name] = each.value
    return values


def _between(text: str, first: Span, second: Span) -> str:
    return text[min(first.end, second.end) : max(first.start, second.start)]


def _link_matches(entry: Entry, text: str, example: Link, schema: Schema) -> Iterator[Match]:
    """Each place where both ends occur in the same order and about as near to each other."""
    record, distance = entry.record, example.tail.start - example.head.start
    if text[example.tail.start : example.tail.end] not in record.text:
        return
    heads, tails = (
        {m.spans[0].start: m for m in _places(entry, text, replace(end, attributes={}), schema)}
        for end in (example.head, example.tail)
    )
    distances = sorted(
        (d for d in range(distance - LEEWAY, distance + LEEWAY + 1) if (d > 0) == (distance > 0)),
        key=lambda each: abs(each - distance),
    )
    links = record.labelling.links()
    for start, head in heads.items():
        if not (tail := next((tails[start + d] for d in distances if start + d in tails), None)):
            continue
        link = Link(head.spans[0], tail.spans[0], example.type)
        if link not in links and link.head != link.tail:
            is_rejected = key_of(link, schema) in entry.remarks.rejected_details
            yield Match(
                entry,
                (link.head, link.tail),
                _conflict(head, link) or _conflict(tail, link),
                is_rejected or head.is_rejected or tail.is_rejected,
                link,
                _between(record.text, *link[:2]) == _between(text, *example[:2]),
            )


def _conflict(end: Match, link: Link) -> Span | None:
    """The label that conflicts with this end. The other end does not count, even if nested."""
    return None if end.overlapping in link[:2] else end.overlapping


def _with_range_of(record: Record, span: Span) -> Span | None:
    """The label with the same range as `span`. Of several, one of the same type is preferred."""
    found = (s for s in record.spans or () if (s.start, s.end) == (span.start, span.end))
    return min(found, key=lambda each: each.type != span.type, default=None)


def label_all(project: Project, matches: Sequence[Match]) -> int:
    """Label the matches in one step that can be undone.

    A label whose type changes loses the relations that its new type cannot have. The result is
    the number of such relations.
    """
    schema, removed = project.schema(), list[Link]()
    by_record: defaultdict[int, list[Match]] = defaultdict(list)
    for match in matches:
        by_record[match.entry.id].append(match)

    def change(entry: Entry) -> Entry:
        retyped = []
        for match in by_record[entry.id]:
            for span in match.spans:
                replaced = _with_range_of(entry.record, span)
                entry = entry.with_spans(editing.put(entry.record.spans or (), span, replaced))
                if replaced and replaced.type != span.type:
                    retyped.append(span)
            if match.link:
                entry = entry.with_labelling(editing.link(entry.record.labelling, [match.link]))
        for span in retyped:
            labelling = entry.record.labelling
            disallowed = editing.disallowed_links(labelling.links(), span, schema)
            removed.extend(disallowed)
            entry = entry.with_labelling(editing.unlink(labelling, disallowed))
        return entry

    project.edit(project.gold, "label all", by_record, change)
    return len(removed)
