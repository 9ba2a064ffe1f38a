"""Learning while a person labels, and choosing what they should label next."""

import heapq
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.models.extractor import Extractor
from bingli.core.models.quick.combined import learners_types
from bingli.core.models.quick.learner import Quick, fit
from bingli.core.models.starter.network import starter_network
from bingli.core.models.training.corpus import Corpus
from bingli.core.runtime.progress import Progress

SURE = 0.95
OVERHEAD = 100
"""The effort of opening a record, counted as this many characters of reading."""


class Hints(Extractor):
    """The starter model with a cache, so that each text is read only once."""

    name = version = "starter"
    types: Sequence[str] = ()

    def __init__(self, known: Mapping[str, list[Span]]) -> None:
        self.known = dict(known)

    @cached_property
    def _starter(self) -> Extractor:
        return starter_network()

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        given = list(texts)
        if new := list(dict.fromkeys(text for text in given if text not in self.known)):
            self.known.update(zip(new, self._starter.extract(new), strict=True))
        return (self.known[text] for text in given)


@dataclass(frozen=True)
class Fitted:
    """What a refit gives back to the window."""

    weights: bytes
    types: list[str]
    most_useful: list[int]
    hints: dict[str, list[Span]]
    learners_types: set[str]
    """The types that the learner suggests. The starter keeps the others."""


@dataclass(frozen=True)
class Refit:
    """The job of fitting the learner again.

    It belongs in a child process, since CRFsuite holds Python's lock while it fits.
    """

    records: list[Record]
    hints: Mapping[str, list[Span]]
    pool: Mapping[int, str] = field(default_factory=dict)
    """Unfinished records to rank."""
    starter_names: Mapping[str, str] = field(default_factory=dict)
    """The project's name for each type that the starter knows."""

    def __call__(self, _progress: Progress) -> Fitted:
        if hasattr(os, "nice"):
            os.nice(10)
        hints, types = Hints(self.hints), Corpus(self.records, []).types
        weights = fit(self.records, types, hints)
        order = most_useful(Quick(weights, types, hints), self.pool)
        used = [*(record.text for record in self.records), *self.pool.values()]
        own = learners_types(self.records, hints, self.starter_names)
        return Fitted(weights, types, order, {text: hints.known[text] for text in used}, own)


def most_useful(learner: Quick, pool: Mapping[int, str]) -> list[int]:
    """Rank the records by the learner's doubt about them, divided by their length.

    Doubt is counted for each pair of characters. A pair that a higher-ranked record has is not
    counted again, so similar records do not come one after another.
    """
    doubts: dict[int, dict[str, float]] = {}
    for id_, (text, _tags, chances) in zip(pool, learner.chances(pool.values()), strict=True):
        doubts[id_] = {text[at : at + 2]: 1 - p for at, p in enumerate(chances) if p < SURE}
    settled: set[str] = set()

    def worth(id_: int) -> float:
        left = sum(doubt for pair, doubt in doubts[id_].items() if pair not in settled)
        return left / (len(pool[id_]) + OVERHEAD)

    order, waiting = [], sorted((-worth(id_), id_) for id_ in pool)
    while waiting:
        _stale, id_ = heapq.heappop(waiting)
        if waiting and (-worth(id_), id_) > waiting[0]:
            heapq.heappush(waiting, (-worth(id_), id_))
        else:
            order.append(id_)
            settled.update(doubts[id_])
    return order
