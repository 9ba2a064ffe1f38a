"""Suggested attributes and relations: which are still open, and what accepting them gives."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from bingli.annotation import editing
from bingli.annotation.definitions import named
from bingli.annotation.labelling import Labelling, Link
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span


class AttributeValue(NamedTuple):
    """A value that one attribute of a span could be given."""

    span: Span
    name: str
    value: str


Detail = AttributeValue | Link
DetailKey = tuple[str | int, ...]
"""How a rejection is stored: the definition's UUID, and the offsets of the span or two spans."""


def spans_of(detail: Detail) -> tuple[Span, ...]:
    return (detail.head, detail.tail) if isinstance(detail, Link) else (detail.span,)


def key_of(detail: Detail, schema: Schema) -> DetailKey:
    """The key under which a rejection is stored. Renaming does not change it.

    It leaves out the value, so no other value is suggested for a rejected attribute.
    """
    is_link = isinstance(detail, Link)
    name = detail.type if isinstance(detail, Link) else detail.name
    kind = named(schema.relations, name) if is_link else named(schema.attributes, name)
    offsets = (offset for span in spans_of(detail) for offset in (span.start, span.end))
    return (kind.uuid if kind else name, *offsets)


def reading_order(item: Span | Detail) -> tuple[Span, int, tuple[object, ...]]:
    """A sort key: a span, then its attributes, then its relations with earlier spans."""
    if isinstance(item, Span):
        return item, 0, ()
    return max(spans_of(item)), 2 if isinstance(item, Link) else 1, item


def details_of(labelling: Labelling) -> list[Detail]:
    spans = labelling.spans
    values = [AttributeValue(span, *pair) for span in spans for pair in span.all_attributes.items()]
    return [*values, *sorted(labelling.links())]


def allowed_by(schema: Schema, details: Iterable[Detail]) -> Iterator[Detail]:
    """Keep the details that the schema allows for their spans, and give them current names."""
    for each in details:
        if isinstance(each, Link):
            relation = named(schema.relations, each.type)
            if relation and relation.joins(each.head.type, each.tail.type):
                yield each._replace(type=relation.name)
        elif (kind := named(schema.attributes, each.name)) and kind.applies_to(each.span.type):
            if not kind.values:
                yield each._replace(name=kind.name)
            elif value := named(kind.values, each.value):
                yield AttributeValue(each.span, kind.name, value.name)


def open_details(
    details: Collection[Detail],
    labels: Collection[Span],
    links: Iterable[Link],
    suggested: Collection[Span],
    rejected: Collection[DetailKey],
    schema: Schema,
) -> list[Detail]:
    """The suggested details that the person has neither rejected nor labelled.

    A relation may join spans that are still suggestions. An attribute waits for its span, since a
    suggested span shows its own attributes.
    """
    if not details:
        return []
    labelled = {span: span for span in labels}
    joined = {frozenset((link.head, link.tail)) for link in links}

    def is_open(detail: Detail) -> bool:
        if isinstance(detail, Link):
            ends = spans_of(detail)
            are_shown = all(end in labelled or end in suggested for end in ends)
            return are_shown and frozenset(ends) not in joined
        return detail.span in labelled and detail.name not in labelled[detail.span].all_attributes

    return [each for each in details if is_open(each) and key_of(each, schema) not in rejected]


def accept_details(labelling: Labelling, details: Collection[Detail]) -> Labelling:
    """Add the suggested attributes and relations. Their spans must be in the labelling."""
    spans = {span: span for span in labelling.spans}
    for each in details:
        if isinstance(each, AttributeValue) and each.span in spans:
            spans[each.span] = editing.with_attribute(spans[each.span], each.name, each.value)
    changed = Labelling(spans.values(), labelling.relations, labelling.labels)
    return editing.link(changed, [each for each in details if isinstance(each, Link)])
