"""A note while the pipeline reads it."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from bingli.annotation.labelling import Relation
from bingli.annotation.observations import Observation
from bingli.annotation.records import Record
from bingli.annotation.roles import Role
from bingli.annotation.spans import Span, span_order
from bingli.annotation.text import sentence_edges
from bingli.core.extraction.sections import Sections
from bingli.core.terminology.diagnoses import end_of_grade, with_grade_only
from bingli.core.terminology.dictionary import ScannedText
from bingli.core.terminology.sites import Sites

ENTITY_MARK = "■"
"""What each character of an entity reads as in `Note.masked`."""


class Entity:
    """A span that the stages can change. It has the same fields as `Span`, and its own text.

    A disease's `end` comes before any 术后. So the rules read 胃癌术后 in one way, whether or
    not the model took 术后 into the span.
    """

    __slots__ = (
        "_span",
        "assertion",
        "attributes",
        "code",
        "cue",
        "doubt",
        "end",
        "evidence",
        "name",
        "role",
        "start",
        "text",
        "type",
    )

    def __init__(self, span: Span, text: str) -> None:
        self._span = span
        self.start, self.type, self.role = span.start, span.type, span.role
        self.text = text[span.start : span.end]
        self.end = span.start + len(with_grade_only(self.text, self.role))
        self.assertion, self.cue, self.doubt = span.assertion, span.cue, span.doubt
        self.name, self.code = span.name, span.code
        self.attributes, self.evidence = dict(span.attributes), dict(span.evidence)

    def add_detail(self, key: str, value: str, start: int, end: int) -> None:
        """Set an attribute that was read from this range of the note, unless it is set already."""
        if key not in self.attributes:
            self.attributes[key], self.evidence[key] = value, (start, end)

    def as_span(self) -> Span:
        given = self._span
        return Span(
            given.start,
            given.end,
            self.type,
            self.assertion,
            given.confidence,
            given.extra,
            given.origin,
            given.id,
            self.attributes,
            self.evidence,
            self.cue,
            self.doubt,
            self.name,
            self.code,
            given.type_role,
        )


class Note(ScannedText):
    """One note with what the stages share, each part computed once, and what they have found.

    `folded` and `masked` have every character at its offset in `text`.
    """

    def __init__(self, record: Record) -> None:
        super().__init__(record.text)
        self.record = record
        self._spans: Sequence[Span] = ()
        self.relations: tuple[Relation, ...] = ()
        self.observations: list[Observation] = []

    def set_entities(self, spans: Sequence[Span]) -> None:
        self._spans = spans
        vars(self).pop("entities", None)

    @cached_property
    def entities(self) -> list[Entity]:
        """The entities in text order. They are built on first use, so a worker builds its own."""
        return [Entity(span, self.text) for span in sorted(self._spans, key=span_order)]

    @cached_property
    def masked(self) -> str:
        """The folded text with each entity blanked out, so that no cue is found inside a name.

        Known terms are blanked out too, since a list may have members that nobody labelled.
        So is a disease's grade, which lets the ？ of 高血压2级？ reach the disease.
        """
        characters = list(self.folded.replace(ENTITY_MARK, "☑"))
        named: list[Entity | Span] = [*self.entities, *self.terms]
        for start, name_end, role in {(each.start, each.end, each.role) for each in named}:
            end = end_of_grade(self.folded, name_end) if role is Role.DISEASE else name_end
            characters[start:end] = ENTITY_MARK * (end - start)
        return "".join(characters)

    @cached_property
    def sections(self) -> Sections:
        return Sections(self.folded, self.record)

    @cached_property
    def sites(self) -> Sites:
        return Sites(self.folded)

    @cached_property
    def sentence_edges(self) -> list[int]:
        return sentence_edges(self.text)

    def sentence(self, offset: int) -> tuple[int, int]:
        """The range of the sentence that holds this character."""
        after = min(bisect_right(self.sentence_edges, offset), len(self.sentence_edges) - 1)
        return self.sentence_edges[after - 1], self.sentence_edges[after]
