"""How labels follow when attributes, values, relation types or record labels change."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bingli.annotation.definitions import AttributeType, D, TypeNames
from bingli.annotation.labelling import Labelling
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span

Pair = tuple[str, str]
"""The name of an attribute or a record label, and its value."""


@dataclass
class LabelCounts:
    """How many labels there are of each kind."""

    types: Counter[str] = field(default_factory=Counter)
    attributes: Counter[Pair] = field(default_factory=Counter)
    relations: Counter[str] = field(default_factory=Counter)
    labels: Counter[Pair] = field(default_factory=Counter)


def successors(before: Sequence[D], after: Sequence[D]) -> dict[str, D | None]:
    """Map each definition's old name to its new version, or to None if it was removed."""
    known = {each.uuid for each in before}
    by_uuid = {each.uuid: each for each in after}
    made_anew = {each.name: each for each in after if each.uuid not in known}
    return {each.name: by_uuid.get(each.uuid) or made_anew.get(each.name) for each in before}


class _Values:
    """Renames attributes and their values. Those that the old schema lacks are not changed."""

    def __init__(self, before: Sequence[AttributeType], after: Sequence[AttributeType]) -> None:
        self._kinds = successors(before, after)
        self._values = {
            old.name: successors(old.values, new.values)
            for old in before
            if (new := self._kinds[old.name]) and new.values
        }

    def pair(self, name: str, value: str) -> Pair | None:
        if name not in self._kinds:
            return name, value
        if not (kind := self._kinds[name]):
            return None
        values = self._values.get(name, {})
        if value not in values:
            return kind.name, value
        successor = values[value]
        return (kind.name, successor.name) if successor else None

    def all(self, given: Mapping[str, str]) -> dict[str, str]:
        return dict(filter(None, (self.pair(*each) for each in given.items())))


class Renaming:
    """Carries attributes, relations and record labels from one version of a schema to another."""

    def __init__(self, before: Schema, after: Schema) -> None:
        self._attributes = _Values(before.attributes, after.attributes)
        self._labels = _Values(before.labels, after.labels)
        self._relations = {
            name: kind.name if kind else None
            for name, kind in successors(before.relations, after.relations).items()
        }

    def relation(self, name: str) -> str | None:
        return self._relations.get(name, name)

    def attribute(self, pair: Pair) -> Pair | None:
        return self._attributes.pair(*pair)

    def label(self, pair: Pair) -> Pair | None:
        return self._labels.pair(*pair)

    def apply(self, labelling: Labelling) -> Labelling:
        spans = [self._span(s) if s.attributes or s.evidence else s for s in labelling.spans]
        relations = [
            replace(each, type=name)
            for each in labelling.relations
            if (name := self.relation(each.type))
        ]
        return Labelling(spans, relations, self._labels.all(labelling.labels))

    def _span(self, span: Span) -> Span:
        attributes = self._attributes.all(span.attributes)
        evidence = {key: at for key, at in span.evidence.items() if key in attributes}
        return replace(span, attributes=attributes, evidence=evidence)

    def count(self, counts: LabelCounts) -> tuple[int, int]:
        """How many of these labels would be deleted, and how many renamed."""
        outcomes = list(self._outcomes(counts))
        deleted = sum(count for _old, new, count in outcomes if new is None)
        return deleted, sum(count for old, new, count in outcomes if new not in (None, old))

    def _outcomes(self, counts: LabelCounts) -> Iterator[tuple[object, object, int]]:
        yield from ((old, self.attribute(old), n) for old, n in counts.attributes.items())
        yield from ((old, self.relation(old), n) for old, n in counts.relations.items())
        yield from ((old, self.label(old), n) for old, n in counts.labels.items())


def with_former_names(before: Sequence[D], after: Sequence[D]) -> tuple[D, ...]:
    """Add the old name of each renamed definition or value to its aliases."""
    earlier, result = {each.uuid: each for each in before}, []
    for new in after:
        old, kept = earlier.get(new.uuid, new), new
        if isinstance(old, AttributeType) and isinstance(kept, AttributeType):
            kept = replace(kept, values=with_former_names(old.values, kept.values))
        aliases = {old.name, *old.aliases, *new.aliases} - {new.name}
        result.append(replace(kept, aliases=tuple(sorted(aliases))))
    return tuple(result)


def with_types_renamed(schema: Schema, into: Mapping[str, str | None]) -> Schema:
    """Point the attributes and relation types at the entity types' new names, or None if gone."""

    def renamed(names: TypeNames) -> TypeNames:
        if names is None:
            return None
        return tuple(dict.fromkeys(filter(None, (into.get(name, name) for name in names))))

    return replace(
        schema,
        attributes=tuple(replace(each, types=renamed(each.types)) for each in schema.attributes),
        relations=tuple(
            replace(each, heads=renamed(each.heads), tails=renamed(each.tails))
            for each in schema.relations
        ),
    )
