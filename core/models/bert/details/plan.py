"""Which attributes and relations a model learns."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from bingli.annotation.records import Record
from bingli.annotation.spans import Span

ASSERTION = "assertion"
PASSAGE_CHARACTERS = 640
"""The heads learn from passages of at most this length."""
MOST_VALUES = 30
LISTED_SHARE = 0.8
"""An attribute is free text, and is not learned, unless this share of its uses repeat a value."""


@dataclass(frozen=True)
class DetailPlan:
    """The outputs of the heads. It is kept on the model's card."""

    values: dict[str, list[str]] = field(default_factory=dict)
    """For each attribute, its values. "" stands for none."""
    owners: dict[str, list[str]] = field(default_factory=dict)
    """For each attribute that the model gives, the entity types that have it."""
    joins: dict[str, list[list[str]]] = field(default_factory=dict)
    """For each relation type, the pairs of entity types that it was seen to join."""

    def __bool__(self) -> bool:
        return bool(self.values or self.joins)

    @property
    def columns(self) -> dict[str, slice]:
        """Where each attribute's values are among the attribute head's outputs."""
        found, start = {}, 0
        for name, values in self.values.items():
            found[name] = slice(start, start + len(values))
            start += len(values)
        return found

    def answer(self, span: Span, name: str) -> int | None:
        """The number of the span's value. None if there is nothing to learn from this span."""
        value, values = span.all_attributes.get(name, ""), self.values[name]
        return values.index(value) if value in values and span.type in self.owners[name] else None


def plan_for(records: Sequence[Record]) -> DetailPlan:
    uses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    owners: defaultdict[str, set[str]] = defaultdict(set)
    joins: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    for record in records:
        spans = record.spans or ()
        for name, value in {pair for span in spans for pair in span.all_attributes.items()}:
            uses[name][value] += 1
        for span in spans:
            for name in span.all_attributes:
                owners[name].add(span.type)
        if record.relations:
            for head, tail, name in record.labelling.links():
                joins[name].add((head.type, tail.type))
    values = {name: found for name in sorted(uses) if len(found := _values(name, uses[name])) > 1}
    return DetailPlan(
        values,
        {name: sorted(owners[name]) for name in values},
        {name: sorted(map(list, joins[name])) for name in sorted(joins)},
    )


def _values(name: str, uses: Counter[str]) -> list[str]:
    """A value that only one record has is left out: it cannot be learned, and may name someone."""
    if name == ASSERTION:
        # Where "present" is in use, a blank means that nobody has decided. Otherwise it is a value.
        return sorted(uses) if "present" in uses else ["", *sorted(uses)]
    repeated = {value: count for value, count in uses.items() if count > 1}
    if len(repeated) > MOST_VALUES or sum(repeated.values()) < LISTED_SHARE * uses.total():
        return []
    return ["", *sorted(repeated)]
