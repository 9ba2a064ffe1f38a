"""Decides which records count in a score, for both the Errors page and `bingli evaluate`."""

from collections.abc import Sequence
from dataclasses import dataclass

from bingli.annotation.language import _
from bingli.core.analysis.cases import Pair


@dataclass(frozen=True)
class Comparison:
    """The gold records that are scored, each paired with its version in every other layer."""

    by_layer: list[list[Pair]]
    seen: set[str]
    """The gold mentions in the records that the first model learned from."""
    learned: int
    """How many records some model learned from."""
    is_training_score: bool
    """Whether the score includes records that a model learned from."""

    @property
    def remarks(self) -> list[str]:
        if not self.learned:
            return []
        if not self.is_training_score:
            return [
                _(
                    "Records left out because the model learned from them: {count}.",
                    count=self.learned,
                )
            ]
        if self.learned == len(self.by_layer[0]):
            return [
                _("This is not a test score: the model learned from every one of these records.")
            ]
        return [
            _(
                "This is not a test score: the model learned from {count} of them.",
                count=self.learned,
            )
        ]


def compare(by_layer: Sequence[Sequence[Pair]], *, with_learned: bool = False) -> Comparison:
    """Leave out the records that a model learned from, unless it learned from them all.

    Each list of pairs must have the same gold records, in the same order.
    """
    learned = [
        any(pair.gold.learned or pair.predicted.learned for pair in pairs)
        for pairs in zip(*by_layer, strict=True)
    ]
    known = (pair.gold for pair in by_layer[0] if pair.predicted.learned)
    seen = {record.mention(span) for record in known for span in record.spans or ()}
    keeps_all = with_learned or all(learned)
    kept = [
        [
            pair
            for pair, is_learned in zip(pairs, learned, strict=True)
            if keeps_all or not is_learned
        ]
        for pairs in by_layer
    ]
    return Comparison(kept, seen, sum(learned), keeps_all and any(learned))
