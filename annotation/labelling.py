"""Everything that one author says about one record, as one value."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, NamedTuple

from bingli.annotation.spans import Span, span_order


@dataclass(frozen=True, order=True, slots=True)
class Relation:
    """A typed link from one span to another. `head` and `tail` are the spans' ids."""

    head: int
    tail: int
    type: str
    extra: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The keys of an imported relation that Bingli does not know."""


class Link(NamedTuple):
    """A relation given by its spans and not their ids, as it is shown, suggested and compared."""

    head: Span
    tail: Span
    type: str


_relation_order = attrgetter("head", "tail", "type")
link_order = attrgetter("head.start", "head.end", "tail.start", "tail.end", "type")
"""A sort key that is several times as fast as `<`."""


class Labelling:
    """One record's spans, relations and record-level labels.

    The spans are in order, and each has an id of its own. A relation that has lost one of its
    spans is dropped.

    Two labellings are equal when they say the same: the same spans with the same attributes, names,
    codes and other keys, the same relations between them, and the same labels. Ids, origins,
    confidences and the rules' evidence do not count. Editing, the history, importing, merging and
    adjudication all use this comparison.
    """

    def __init__(
        self,
        spans: Iterable[Span] = (),
        relations: Iterable[Relation] = (),
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self.spans = _numbered(sorted(spans, key=span_order))
        self.by_id = {span.id: span for span in self.spans}
        whole = {
            _relation_order(each): each
            for each in reversed(list(relations))
            if each.head in self.by_id and each.tail in self.by_id
        }
        self.relations = tuple(map(whole.__getitem__, sorted(whole)))
        self.labels = dict(labels or {})

    def links(self) -> set[Link]:
        """Each relation with its two spans. Unlike ids, spans can be compared between authors."""
        return {Link(self.by_id[r.head], self.by_id[r.tail], r.type) for r in self.relations}

    @property
    def detail_count(self) -> int:
        """How many attributes, relations and record labels it has."""
        attributes = sum(len(span.attributes) for span in self.spans)
        return attributes + len(self.relations) + len(self.labels)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Labelling)
            and self.spans == other.spans
            and all(map(says_the_same, self.spans, other.spans))
            and self._has_the_relations_of(other)
            and self.labels == other.labels
        )

    def _has_the_relations_of(self, other: "Labelling") -> bool:
        """The spans are known to be equal. If their ids are too, the relations compare directly."""
        if list(self.by_id) == list(other.by_id):
            return self.relations == other.relations
        return self.links() == other.links()

    def __repr__(self) -> str:
        return f"Labelling({self.spans}, {self.relations}, {self.labels})"


def says_the_same(first: Span, second: Span) -> bool:
    """Whether two spans agree in their place, their type and all that a person can say of them."""
    return first is second or (
        first == second
        and (first.assertion, first.attributes) == (second.assertion, second.attributes)
        and (first.name, first.code, first.extra) == (second.name, second.code, second.extra)
    )


def _numbered(spans: list[Span]) -> tuple[Span, ...]:
    """Give the next free id to each span that has none, or has the id of an earlier span."""
    ids = {span.id for span in spans}
    if len(ids) == len(spans) and 0 not in ids:
        return tuple(spans)
    highest = max(ids)
    taken = {0}
    for place, span in enumerate(spans):
        if span.id in taken:
            highest += 1
            spans[place] = replace(span, id=highest)
        taken.add(spans[place].id)
    return tuple(spans)
