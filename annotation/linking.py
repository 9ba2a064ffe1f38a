"""Drawing a relation: which spans it may go to, and with which types."""

from collections.abc import Iterable

from bingli.annotation.labelling import Link
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span


def gap(first: Span, second: Span) -> int:
    """How many characters lie between two spans."""
    return max(0, first.start - second.end, second.start - first.end)


def possible_links(source: Span, target: Span, schema: Schema) -> list[Link]:
    """The relations that the schema allows. A type that fits only in reverse is reversed."""
    return [
        Link(source, target, kind.name)
        if kind.joins(source.type, target.type)
        else Link(target, source, kind.name)
        for kind in schema.relations
        if kind.joins(source.type, target.type) or kind.joins(target.type, source.type)
    ]


class Linking:
    """A relation that is being drawn from `source` to `target`. Either may become its head."""

    def __init__(
        self, source: Span, spans: Iterable[Span], links: Iterable[Link], schema: Schema
    ) -> None:
        self.source, self._schema = source, schema
        self._links = [link for link in links if source in (link.head, link.tail)]
        linked = {end for link in self._links for end in (link.head, link.tail)}
        self.targets = [
            span
            for span in spans
            if span != source and (span in linked or possible_links(source, span, schema))
        ]
        """The possible targets in text order, including the spans that are already linked."""
        self.target = min(
            self.targets,
            key=lambda span: (span in linked, gap(source, span), span < source),
            default=None,
        )
        """The current target. It starts as the nearest one that is not linked yet."""

    def move(self, direction: int) -> None:
        if self.target:
            place = self.targets.index(self.target) + direction
            self.target = self.targets[place % len(self.targets)]

    @property
    def choices(self) -> list[Link]:
        """The relations that the schema allows between the source and the target."""
        return possible_links(self.source, self.target, self._schema) if self.target else []

    @property
    def existing(self) -> list[Link]:
        return [link for link in self._links if self.target in (link.head, link.tail)]
