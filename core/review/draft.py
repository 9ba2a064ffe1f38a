"""A labelling that can be changed piece by piece, with its relations given by their spans."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bingli.annotation.labelling import Labelling, Link, Relation
from bingli.annotation.spans import Span


class Draft:
    """A working copy of one record's labelling."""

    def __init__(self, labelling: Labelling) -> None:
        self.spans = {span: span for span in labelling.spans}
        """Looks up the full span, with its attributes, by its range and type."""
        by_id = labelling.by_id
        self.links: dict[Link, Mapping[str, Any]] = {
            Link(by_id[each.head], by_id[each.tail], each.type): each.extra
            for each in labelling.relations
        }
        """Each relation, with any keys that its file gave it."""
        self.labels = dict(labelling.labels)

    def put(self, span: Span) -> None:
        self.spans[span] = span

    def change(self, old: Span, new: Span) -> None:
        """Move or retype a span, with its relations. If `new` is there already, they are joined."""
        del self.spans[old]
        first = self.spans.get(new, new)
        attributes = {**new.attributes, **first.attributes}
        self.put(replace(first, attributes=attributes, assertion=first.assertion or new.assertion))
        for link in [link for link in self.links if old in (link.head, link.tail)]:
            head, tail = (new if end == old else end for end in (link.head, link.tail))
            extra = self.links.pop(link)
            if head != tail:
                self.links[Link(head, tail, link.type)] = extra

    def labelling(self) -> Labelling:
        """A relation that has lost one of its spans is dropped."""
        spans = Labelling(self.spans.values()).spans
        ids = {span: span.id for span in spans}
        relations = [
            Relation(ids[head], ids[tail], name, extra)
            for (head, tail, name), extra in self.links.items()
            if head in ids and tail in ids
        ]
        return Labelling(spans, relations, self.labels)
