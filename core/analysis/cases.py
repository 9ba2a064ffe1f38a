"""A pair of versions of a record, the cases in which they agree or differ, and tables of cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bingli.annotation.detail_scoring import Detail
from bingli.annotation.language import N_
from bingli.annotation.records import Record
from bingli.annotation.scoring import pair_up
from bingli.annotation.spans import Span

KIND_NAMES = {
    "correct": N_("Correct"),
    "spurious": N_("Spurious"),
    "missed": N_("Missed"),
    "boundary": N_("Wrong boundary"),
    "type": N_("Wrong type"),
}
DETAIL_KIND_NAMES = KIND_NAMES | {"value": N_("Wrong value")}


@dataclass(frozen=True, eq=False)
class Pair:
    """One record as the gold has it and as a model or another person has it."""

    id: int
    gold: Record
    predicted: Record

    @cached_property
    def owner(self) -> str:
        return self.gold.owner

    @cached_property
    def cases(self) -> list["Case"]:
        pairings = pair_up(self.gold.spans or (), self.predicted.spans or ())
        return [Case(self, each.kind, each.gold, each.predicted) for each in pairings]


class Case(NamedTuple):
    """One place where the two sides of a pair agree or differ."""

    pair: Pair
    kind: str
    gold: Span | None
    predicted: Span | None
    detail: Detail | None = None
    """Set when the case is about a relation or an attribute of its span, not the span itself."""
    label: str = ""
    """Set when the case is about a label of the whole record, and so has no span."""

    @property
    def spans(self) -> list[Span]:
        tail = self.detail.tail if self.detail else None
        return [span for span in (self.gold, self.predicted, tail) if span]

    def describe(self, *, gold: bool) -> str:
        """What one side says, such as 发热, 发热 assertion=absent or 希罗达 →dose 1.5g."""
        span, detail = self.gold if gold else self.predicted, self.detail
        side = self.pair.gold if gold else self.pair.predicted
        if self.label in side.labels:
            return f"{self.label}={side.labels[self.label]}"
        if not (span and detail):
            return self.text(span)
        if detail.tail:
            return f"{self.text(span)} →{detail.name} {self.text(detail.tail)}"
        own = next(each for each in side.spans or () if each == span)
        return f"{self.text(span)} {detail.name}={own.all_attributes[detail.name]}"

    def text(self, span: Span | None) -> str:
        return self.pair.gold.mention(span) if span else ""


@dataclass(frozen=True)
class Figure:
    """One cell of a table, with the cases behind it."""

    value: float | str
    """An int is a count, and a float a score."""
    cases: Sequence[Case] = ()
    shade: float = 0
    """From 0 to 1, for a heat map."""

    def __str__(self) -> str:
        return f"{self.value:.1f}" if isinstance(self.value, float) else str(self.value)


def counted(cases: Sequence[Case]) -> Figure:
    return Figure(len(cases), cases)


@dataclass(frozen=True)
class Sheet:
    """A table of figures, for the window or a workbook."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Figure]]
    notes: Sequence[str] = ()
