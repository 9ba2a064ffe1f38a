"""The details that the rules read, as the attributes and relations of a project's schema."""

from collections.abc import Iterator, Sequence
from functools import cache

from bingli.annotation.definitions import ASSERTION, AttributeType, Definition
from bingli.annotation.labelling import Link
from bingli.annotation.linking import possible_links
from bingli.annotation.records import Record
from bingli.annotation.roles import Role
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.annotation.suggestions import AttributeValue, Detail
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.extraction.stage import Stage
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.extraction.stages.dates import Dates
from bingli.core.extraction.stages.drugs import Drugs
from bingli.core.extraction.stages.names import StandardNames
from bingli.core.extraction.stages.sites import Places
from bingli.core.terminology.rules import rules

_OFTEN_SPANS = ("dose", "frequency", "route", "cycles", "site", "size", "duration", "date")
"""These details may suggest a relation with another name, if it is the only one possible."""


@cache
def _details_by_name() -> dict[str, str]:
    listed = rules("suggestions")["names"]
    return {name: key for key, names in listed.items() for name in (key, *names.split())}


def _names(kind: Definition) -> list[str]:
    return [name.lower() for name in (kind.name, *kind.aliases)]


def detail_of(kind: Definition) -> str | None:
    """The detail that an attribute or a relation type is named after, if there is one."""
    known = _details_by_name()
    return next((known[name] for name in _names(kind) if name in known), None)


def rule_details(record: Record, schema: Schema) -> list[Detail]:
    """Read the details of the record's spans with the rules, ignoring those that they have now.

    A span with no clinical role, such as a dose, is hidden from the rules. If they read its words
    as a detail of another span, a relation between the two spans is suggested.
    """
    spans, roles = record.spans or (), schema.roles
    bare = [Span(s.start, s.end, s.type, type_role=roles.get(s.type)) for s in spans]
    stages: list[Stage] = [Assertions()]
    if schema.relations or any(map(detail_of, schema.attributes)):
        stages += [StandardNames(()), Places(), Drugs(), Dates()]
    clinical = tuple(span for span in bare if span.role is not Role.NONE)
    [read] = Pipeline(None, stages).read(
        [Record(record.text, clinical, "", record.meta, record.source)]
    )
    at_offset: dict[int, list[Span]] = {}
    for span in bare:
        for offset in range(span.start, span.end):
            at_offset.setdefault(offset, []).append(span)
    details: list[Detail] = []
    for span in read.spans or ():
        details += _attributes(record.text, span, schema)
        for key, (start, end) in span.evidence.items():
            near = {other for offset in range(start, end) for other in at_offset.get(offset, ())}
            details += _links(span, key, sorted(near - {span}), schema)
    return list(dict.fromkeys(details))


def _attributes(text: str, span: Span, schema: Schema) -> Iterator[AttributeValue]:
    for kind in schema.attributes_of(span.type):
        if kind.name == ASSERTION:
            value = span.assertion
        elif (key := detail_of(kind)) and key in span.attributes:
            written = text[slice(*span.evidence.get(key, (0, 0)))]
            value = _value(kind, key, span.attributes[key], written)
        else:
            continue
        if value:
            yield AttributeValue(span, kind.name, value)


def _value(kind: AttributeType, key: str, value: str, written: str) -> str | None:
    """The schema's word for a value. The note's wording is tried first, as it may be more exact."""
    words: list[str] = rules("suggestions")["values"].get(key, {}).get(value, "").split()
    if not kind.values:
        return words[0] if words and not kind.name.isascii() else value
    wanted = [word.lower() for word in (written, value, *words)]
    return next(
        (each.name for word in wanted for each in kind.values if word in _names(each)), None
    )


def _links(span: Span, key: str, others: Sequence[Span], schema: Schema) -> Iterator[Link]:
    """Suggest a relation to each span that covers at least half of the detail's evidence."""
    evidence = Span(*span.evidence[key], "")
    if evidence.overlap(span) == span.length:
        return
    meanings = {kind.name: detail_of(kind) for kind in schema.relations}
    for other in others:
        shared = evidence.overlap(other)
        if 2 * shared < evidence.length or 2 * shared <= other.length:
            continue
        links = possible_links(span, other, schema)
        named = [link for link in links if meanings[link.type] == key]
        unnamed = [link for link in links if meanings[link.type] is None]
        if named or (len(unnamed) == 1 and key in _OFTEN_SPANS):
            yield (named or unnamed)[0]
