"""Defining the attributes, relation types and record labels that imported records use."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bingli.annotation.definitions import (
    ASSERTION,
    RELATION_KEYS,
    VALUE_KEYS,
    AttributeType,
    RelationType,
    TypeNames,
    Value,
    free_key,
    keys_of,
)
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema

MOST_VALUES = 20
"""A new attribute with more values than this holds free text."""
_NO_CATEGORY = re.compile(r"\d\d|\d\.\d|\d\s*[^\W\d级期度型类]|.{25}|\n")
"""Matches a quantity, a date or a sentence, which is not a category. A grade such as 3级 is one."""


@dataclass
class _Use:
    """How one attribute or record label was used."""

    types: set[str] = field(default_factory=set)
    values: dict[str, None] = field(default_factory=dict)
    count: int = 0
    quotes_a_note: bool = False

    def add(self, value: str, text: str) -> None:
        self.count += 1
        if value not in self.values and len(self.values) <= MOST_VALUES:
            self.values[value] = None
            self.quotes_a_note |= len(value) > 1 and value in text

    @property
    def is_a_choice(self) -> bool:
        """Whether the attribute should get a fixed list of values, and not free text.

        Words copied from notes may be people's names, so they are listed only if they often repeat.
        """
        if len(self.values) > MOST_VALUES or any(map(_NO_CATEGORY.search, self.values)):
            return False
        return not self.quotes_a_note or self.count >= 3 * len(self.values)


class Usage:
    """Collects what labelled records use, and adds to a schema whatever it lacks of that."""

    def __init__(self) -> None:
        self._attributes: defaultdict[str, _Use] = defaultdict(_Use)
        self._labels: defaultdict[str, _Use] = defaultdict(_Use)
        self._relations: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)

    def add(self, record: Record) -> None:
        for span in record.spans or ():
            for name, value in span.all_attributes.items():
                self._attributes[name].add(value, record.text)
                self._attributes[name].types.add(span.type)
        for name, value in record.labels.items():
            self._labels[name].add(value, "")
        if record.relations:
            for head, tail, name in record.labelling.links():
                self._relations[name].add((head.type, tail.type))

    def grown(self, schema: Schema) -> Schema:
        taken = keys_of([*schema.attributes, *schema.labels])
        return replace(
            schema,
            attributes=_grown(schema.attributes, self._attributes, taken),
            relations=self._grown_relations(schema.relations),
            labels=_grown(schema.labels, self._labels, taken),
        )

    def _grown_relations(self, known: Sequence[RelationType]) -> tuple[RelationType, ...]:
        result = {kind.name: kind for kind in known}
        for name, pairs in sorted(self._relations.items()):
            key = free_key(RELATION_KEYS, (kind.key for kind in result.values()))
            kind = result.get(name) or RelationType(name, (), (), key=key)
            heads, tails = zip(*pairs, strict=True)
            result[name] = replace(
                kind, heads=_widened(kind.heads, heads), tails=_widened(kind.tails, tails)
            )
        return tuple(result.values())


def _widened(names: TypeNames, used: Collection[str]) -> TypeNames:
    return None if names is None else (*names, *sorted(set(used) - set(names)))


def _grown(
    known: Sequence[AttributeType], uses: Mapping[str, _Use], taken: list[str]
) -> tuple[AttributeType, ...]:
    def next_key() -> str:
        taken.append(free_key(VALUE_KEYS, taken))
        return taken[-1]

    result = {kind.name: kind for kind in known}
    for name, use in uses.items():
        if kind := result.get(name):
            has_list = bool(kind.values) and name != ASSERTION
        else:
            has_list = use.is_a_choice
            types = () if use.types else None
            kind = AttributeType(name, types=types, key="" if has_list else next_key())
        if has_list:
            new = sorted(use.values.keys() - {value.name for value in kind.values})
            added = (Value(value, key=next_key()) for value in new)
            kind = replace(kind, values=(*kind.values, *added))
        result[name] = replace(kind, types=_widened(kind.types, use.types))
    return tuple(result.values())


def additions(before: Schema, after: Schema) -> list[str]:
    """The new definitions by name, and each new value of an old one as name=value."""
    added = []
    for old, new in ((before.attributes, after.attributes), (before.labels, after.labels)):
        for was, kind in zip(old, new, strict=False):
            added += [f"{kind.name}={value.name}" for value in kind.values[len(was.values) :]]
        added += [kind.name for kind in new[len(old) :]]
    return added + [kind.name for kind in after.relations[len(before.relations) :]]
