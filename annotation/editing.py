"""A person's edits to a record's labels. Each function returns the labels after the edit."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from bingli.annotation.definitions import ASSERTION
from bingli.annotation.labelling import Labelling, Link, Relation
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Origin, Span


def put(spans: Collection[Span], span: Span, instead_of: Span | None = None) -> list[Span]:
    """Add `span`, or replace an equal span or the one given as `instead_of`.

    The new span keeps the id of the replaced one, and so keeps its relations.
    """
    id_ = next((old.id for wanted in (instead_of, span) for old in spans if old == wanted), 0)
    drawn = replace(span, origin=Origin.DRAWN, confidence=None, type_role=None, id=id_)
    return sorted([*(other for other in spans if other not in (span, instead_of)), drawn])


def remove(spans: Iterable[Span], span: Span) -> list[Span]:
    return [other for other in spans if other != span]


def with_attribute(span: Span, name: str, value: str | None) -> Span:
    """Set one attribute of the span. A value of None or "" removes the attribute."""
    if name == ASSERTION:
        return replace(span, assertion=value or None, cue="", doubt="")
    evidence = {key: place for key, place in span.evidence.items() if key != name}
    return replace(span, attributes=_with_value(span.attributes, name, value), evidence=evidence)


def with_type(span: Span, name: str, schema: Schema) -> Span:
    """Change the span's type, and remove the attributes that the new type cannot have."""
    for kind in schema.attributes:
        if not kind.applies_to(name):
            span = with_attribute(span, kind.name, None)
    return replace(span, type=name, type_role=None)


def disallowed_links(links: Iterable[Link], span: Span, schema: Schema) -> list[Link]:
    """The span's relations that the schema does not allow between the types of their ends."""
    return [
        each
        for each in links
        if span in (each.head, each.tail)
        and all(
            k.name != each.type for k in schema.relations_between(each.head.type, each.tail.type)
        )
    ]


def with_label(labelling: Labelling, name: str, value: str | None) -> Labelling:
    """Set a label of the whole record, or remove it by giving no value."""
    labels = _with_value(labelling.labels, name, value)
    return Labelling(labelling.spans, labelling.relations, labels)


def _with_value(values: Mapping[str, str], name: str, value: str | None) -> dict[str, str]:
    return {key: each for key, each in {**values, name: value}.items() if each}


def _relations(labelling: Labelling, links: Iterable[Link]) -> list[Relation]:
    ids = {span: span.id for span in labelling.spans}
    return [Relation(ids[a], ids[b], name) for a, b, name in links if a in ids and b in ids]


def link(labelling: Labelling, links: Iterable[Link]) -> Labelling:
    relations = [*labelling.relations, *_relations(labelling, links)]
    return Labelling(labelling.spans, relations, labelling.labels)


def unlink(labelling: Labelling, links: Iterable[Link]) -> Labelling:
    relations = set(labelling.relations).difference(_relations(labelling, links))
    return Labelling(labelling.spans, relations, labelling.labels)


def accept(spans: Iterable[Span], suggestions: Iterable[Span]) -> list[Span]:
    accepted = (
        replace(span, origin=Origin.ACCEPTED, confidence=None, id=0) for span in suggestions
    )
    return sorted({*spans, *accepted})


def still_open(
    suggestions: Sequence[Span], spans: Iterable[Span], rejected: Collection[Span]
) -> list[Span]:
    """The suggestions that the person has neither rejected nor replaced by a label of their own.

    A label replaces a suggestion that has the same range, or that has its type and overlaps it. A
    label of another type inside a suggestion leaves the suggestion open.
    """
    if not suggestions:
        return []
    labels = set(spans)
    own = labels - set(suggestions)
    ranges = {(label.start, label.end) for label in own}
    taken = {(at, label.type) for label in own for at in range(label.start, label.end)}
    return [
        span
        for span in suggestions
        if span not in labels
        and span not in rejected
        and (span.start, span.end) not in ranges
        and taken.isdisjoint((at, span.type) for at in range(span.start, span.end))
    ]


def occurrences(text: str, mention: str, type_name: str) -> Iterator[Span]:
    start = text.find(mention)
    while start >= 0:
        yield Span(start, start + len(mention), type_name, origin=Origin.DRAWN)
        start = text.find(mention, start + len(mention))


def retype(labelling: Labelling, into: Mapping[str, str | None]) -> Labelling:
    """Change the spans' types as `into` says. A type that maps to None loses its spans.

    Two spans that become the same are one span, with the attributes and relations of both.
    """
    spans: dict[Span, Span] = {}
    ids = {}
    for old in sorted(
        labelling.spans, key=lambda span: into.get(span.type, span.type) != span.type
    ):
        if name := into.get(old.type, old.type):
            span = replace(old, type=name, type_role=None) if old.type in into else old
            first = spans.setdefault(span, span)
            if first is not span:
                spans[span] = replace(first, attributes={**span.attributes, **first.attributes})
            ids[old.id] = first.id
    relations = [
        replace(each, head=ids[each.head], tail=ids[each.tail])
        for each in labelling.relations
        if each.head in ids and each.tail in ids
    ]
    return Labelling(spans.values(), relations, labelling.labels)


def without_assertions(record: Record) -> Record:
    if not record.spans:
        return record
    spans = (replace(span, assertion=None, cue="", doubt="") for span in record.spans)
    return replace(record, spans=tuple(spans))
