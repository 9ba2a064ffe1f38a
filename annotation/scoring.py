"""Strict scores, and the kinds of error of the adapter paper's Table 7."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from bingli.annotation.spans import Span

ERROR_KINDS = ("spurious", "missed", "boundary", "type")


@dataclass(frozen=True)
class Pairing:
    """A gold span, a prediction or one of each, and whether that is correct or which error."""

    kind: str
    gold: Span | None
    predicted: Span | None


def pair_up(gold: Iterable[Span], predicted: Iterable[Span]) -> list[Pairing]:
    """Pair each gold span with at most one prediction, and name what each pair or leftover is."""
    golds, predictions = set(gold), set(predicted)
    pairings = [Pairing("correct", span, span) for span in sorted(golds & predictions)]
    golds, predictions = golds - predictions, predictions - golds
    for kind, find in (("type", _same_range), ("boundary", _same_type_overlapping)):
        candidates = find(golds, predictions)
        for a, b in sorted(candidates, key=lambda pair: (-pair[0].overlap(pair[1]), pair)):
            if a in golds and b in predictions:
                golds.remove(a)
                predictions.remove(b)
                pairings.append(Pairing(kind, a, b))
    pairings += [Pairing("spurious", None, span) for span in sorted(predictions)]
    return pairings + [Pairing("missed", span, None) for span in sorted(golds)]


def _same_range(golds: set[Span], predictions: set[Span]) -> Iterator[tuple[Span, Span]]:
    by_range = defaultdict(list)
    for span in predictions:
        by_range[span.start, span.end].append(span)
    return ((gold, span) for gold in golds for span in by_range[gold.start, gold.end])


def _same_type_overlapping(golds: set[Span], predictions: set[Span]) -> Iterator[tuple[Span, Span]]:
    """Go through the text once, and compare a span only with those that have not yet ended."""
    unended: defaultdict[tuple[str, bool], list[Span]] = defaultdict(list)
    for span in sorted(span for span in golds | predictions if span.length > 0):
        is_gold = span in golds
        others = unended[span.type, not is_gold]
        others[:] = [other for other in others if other.end > span.start]
        for other in others:
            yield (span, other) if is_gold else (other, span)
        unended[span.type, is_gold].append(span)


@dataclass
class Counts:
    """Counts the spans from which precision, recall and F1 are computed."""

    correct: int = 0
    gold: int = 0
    predicted: int = 0

    def figures(self) -> dict[str, Any]:
        return {
            "precision": round(100 * self.correct / max(self.predicted, 1), 2),
            "recall": round(100 * self.correct / max(self.gold, 1), 2),
            "f1": round(200 * self.correct / max(self.gold + self.predicted, 1), 2),
            "gold": self.gold,
            "predicted": self.predicted,
            "correct": self.correct,
        }


def score(pairs: Iterable[tuple[Iterable[Span], Iterable[Span]]]) -> dict[str, Any]:
    """Micro-averaged strict figures in percent, from each record's gold and predicted spans."""
    total, records = Counts(), 0
    by_type: defaultdict[str, Counts] = defaultdict(Counts)
    kinds: Counter[str] = Counter()
    for gold, predicted in pairs:
        records += 1
        for pairing in pair_up(gold, predicted):
            kinds[pairing.kind] += 1
            if pairing.gold:
                for counts in (total, by_type[pairing.gold.type]):
                    counts.gold += 1
                    if pairing.kind == "correct":
                        counts.correct += 1
            if pairing.predicted:
                for counts in (total, by_type[pairing.predicted.type]):
                    counts.predicted += 1
    return {
        **total.figures(),
        "records": records,
        "errors": {kind: kinds[kind] for kind in ERROR_KINDS},
        "types": {name: by_type[name].figures() for name in sorted(by_type)},
    }
