"""A span: a range of a note's text that is labelled as an entity."""

from collections.abc import Iterable, Mapping
from dataclasses import field
from enum import StrEnum
from operator import attrgetter
from typing import Any

from bingli.annotation.language import N_
from bingli.annotation.roles import Role, usual_role
from bingli.annotation.values import fast_value

ASSERTIONS = ("family", "absent", "planned", "possible", "past", "present")
"""An entity gets the first of these that applies."""
ASSERTION_NAMES = {
    "family": N_("family"),
    "absent": N_("absent"),
    "planned": N_("planned"),
    "possible": N_("possible"),
    "past": N_("past"),
    "present": N_("present"),
}


class Origin(StrEnum):
    """How a span came to be there."""

    DRAWN = "drawn"
    ACCEPTED = "accepted"
    ADJUDICATED = "adjudicated"
    IMPORTED = "imported"
    PREDICTED = "predicted"


@fast_value
class Span:
    """A typed range of Python characters that excludes its end.

    Two spans are equal when their start, end and type are. `Labelling` compares the rest.
    """

    start: int
    end: int
    type: str
    assertion: str | None = field(default=None, compare=False)
    confidence: float | None = field(default=None, compare=False)
    extra: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The keys of an imported entity that Bingli does not know."""
    origin: Origin = field(default=Origin.IMPORTED, compare=False, repr=False)
    id: int = field(default=0, compare=False, repr=False)
    """Its number within the record, which survives edits. It is 0 until the span has one."""
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    evidence: Mapping[str, tuple[int, int]] = field(default_factory=dict, compare=False, repr=False)
    """For each attribute that a rule read, the range of the text that it was read from."""
    cue: str = field(default="", compare=False, repr=False)
    """The words that decided the assertion."""
    doubt: str = field(default="", compare=False, repr=False)
    """Why the assertion is uncertain, as a key of `doubts.REASONS`."""
    name: str = field(default="", compare=False, repr=False)
    """The standard name, where it differs from the text."""
    code: str = field(default="", compare=False, repr=False)
    type_role: Role | None = field(default=None, compare=False, repr=False)
    """The role of its type, where a project, a model or a file states it."""

    @property
    def role(self) -> Role:
        return self.type_role or usual_role(self.type)

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def all_attributes(self) -> dict[str, str]:
        """The attributes, with the assertion as one of them."""
        if self.assertion:
            return {"assertion": self.assertion, **self.attributes}
        return dict(self.attributes)

    def overlap(self, other: "Span") -> int:
        return max(0, min(self.end, other.end) - max(self.start, other.start))


span_order = attrgetter("start", "end", "type")
"""A sort key that gives the order of `<`, and is several times as fast."""


def outermost(spans: Iterable[Span]) -> list[Span]:
    """The spans that a flat tag scheme can hold: of any that overlap, the longest."""
    kept: list[Span] = []
    taken: set[int] = set()
    for span in sorted(spans, key=lambda span: (span.start - span.end, span.start, span.type)):
        positions = range(span.start, span.end)
        if taken.isdisjoint(positions):
            taken.update(positions)
            kept.append(span)
    return sorted(kept, key=span_order)
