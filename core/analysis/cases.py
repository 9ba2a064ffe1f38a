"""Two versions of a record, each difference between them, and tables of those."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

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


@dataclass(frozen=True, eq=False)
class Pair:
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
    pair: Pair
    kind: str
    gold: Span | None
    predicted: Span | None

    @property
    def spans(self) -> list[Span]:
        return [span for span in (self.gold, self.predicted) if span]

    def text(self, span: Span | None) -> str:
        return self.pair.gold.mention(span) if span else ""


@dataclass(frozen=True)
class Figure:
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
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Figure]]
    notes: Sequence[str] = ()
