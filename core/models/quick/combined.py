"""The starter and the quick learner together, each for the types that it is better at."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from bingli.annotation.records import Record
from bingli.annotation.scoring import score
from bingli.annotation.spans import Span
from bingli.core.models.extractor import Extractor
from bingli.core.models.quick.learner import Quick, fit
from bingli.core.models.starter.extractor import Starter
from bingli.core.models.training.corpus import Corpus

FEWEST_RECORDS, FEWEST_MENTIONS = 8, 5
"""The fewest finished records and held-out mentions that make a comparison meaningful."""
ENOUGH_RECORDS = 200
"""With this many records the learner suggests every type that it has seen, with no comparison."""


def _renamed(spans: Iterable[Span], names: Mapping[str, str]) -> list[Span]:
    return [replace(span, type=names[span.type]) for span in spans if span.type in names]


def learners_types(
    records: Sequence[Record], hints: Extractor, names: Mapping[str, str]
) -> set[str]:
    """The types that the learner should suggest.

    `names` gives the project's name for each type that the starter knows. The learner gets such a
    type only if it scores higher on a quarter of the records that is held back from it.
    """
    seen = set(Corpus(list(records), []).types)
    shared = seen & set(names.values())
    if not shared or len(records) >= ENOUGH_RECORDS:
        return seen
    held, learned = records[::4], [each for at, each in enumerate(records) if at % 4]
    if len(records) < FEWEST_RECORDS or not (types := Corpus(learned, []).types):
        return seen - shared

    def by_type(found: Iterable[list[Span]]) -> Mapping[str, Mapping[str, float]]:
        return dict(score(zip((each.spans or () for each in held), found, strict=True))["types"])

    texts = [record.text for record in held]
    learner = by_type(Quick(fit(learned, types, hints), types, hints).extract(texts))
    starter = by_type(_renamed(spans, names) for spans in Starter(hints).extract(texts))
    return (seen - shared) | {
        name
        for name in shared & set(learner)
        if learner[name]["gold"] >= FEWEST_MENTIONS and learner[name]["f1"] > starter[name]["f1"]
    }


class Combined(Extractor):
    """The learner's spans of its own types, and the starter's spans of the others."""

    name = version = "suggestions"

    def __init__(
        self,
        learner: Quick,
        learner_types: Collection[str],
        hints: Extractor,
        names: Mapping[str, str],
    ) -> None:
        self._learner, self._learner_types, self._starter = learner, learner_types, Starter(hints)
        self._known = set(names.values())
        self._names = {old: new for old, new in names.items() if new not in learner_types}
        self.types = [*learner_types, *self._names.values()]

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        for text in texts:
            [learned], [from_starter] = self._learner.extract([text]), self._starter.extract([text])
            own = [span for span in learned if span.type in self._learner_types]
            # A type of the user's own, such as a body site, may lie inside one of the starter's.
            taken = {at for s in own if s.type in self._known for at in range(s.start, s.end)}
            ranges = {(span.start, span.end) for span in own}
            others = [
                span
                for span in _renamed(from_starter, self._names)
                if (span.start, span.end) not in ranges
                and taken.isdisjoint(range(span.start, span.end))
            ]
            yield sorted([*own, *others])
