"""Strict scores, and the kinds of error of the adapter paper's Table 7."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from bingli.annotation.spans import Span

ERROR_KINDS = ("spurious", "missed", "boundary", "type")


@dataclass(frozen=True)
class Pairing:
    kind: str
    gold: Span | None
    predicted: Span | None


_RULES: dict[str, Callable[[Span, Span], bool]] = {
    "type": lambda a, b: (a.start, a.end) == (b.start, b.end),
    "boundary": lambda a, b: a.type == b.type and a.overlap(b) > 0,
}


def pair_up(gold: Iterable[Span], predicted: Iterable[Span]) -> list[Pairing]:
    """Pair each gold span with at most one prediction, and name what each pair or leftover is."""
    golds, predictions = set(gold), set(predicted)
    pairings = [Pairing("correct", span, span) for span in sorted(golds & predictions)]
    golds, predictions = golds - predictions, predictions - golds
    for kind, applies in _RULES.items():
        candidates = [(a, b) for a in golds for b in predictions if applies(a, b)]
        for a, b in sorted(candidates, key=lambda pair: (-pair[0].overlap(pair[1]), pair)):
            if a in golds and b in predictions:
                golds.remove(a)
                predictions.remove(b)
                pairings.append(Pairing(kind, a, b))
    pairings += [Pairing("spurious", None, span) for span in sorted(predictions)]
    return pairings + [Pairing("missed", span, None) for span in sorted(golds)]


@dataclass
class Counts:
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
                    counts.correct += pairing.kind == "correct"
            if pairing.predicted:
                for counts in (total, by_type[pairing.predicted.type]):
                    counts.predicted += 1
    return {
        **total.figures(),
        "records": records,
        "errors": {kind: kinds[kind] for kind in ERROR_KINDS},
        "types": {name: by_type[name].figures() for name in sorted(by_type)},
    }
