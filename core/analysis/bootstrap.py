"""Bootstrap intervals. They resample patients, as a patient's entities are not independent."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bingli.core.analysis.cases import Case

ROUNDS = 1000
Array: TypeAlias = NDArray[np.float64]


def resampled(groups: Sequence[Iterable[Case]], owners: Sequence[str]) -> Array:
    """Return counts as rounds × groups × (correct, overlapping, gold, predicted).

    Round 0 is the data without resampling.
    """
    numbers = {owner: at for at, owner in enumerate(dict.fromkeys(owners))}
    counts = np.zeros((max(len(numbers), 1), len(groups), 4))
    for column, cases in enumerate(groups):
        rows = [
            (
                numbers[case.pair.owner],
                case.kind == "correct",
                case.kind in ("correct", "boundary"),
                case.gold is not None,
                case.predicted is not None,
            )
            for case in cases
        ]
        table = np.array(rows, dtype=np.int64).reshape(-1, 5)
        np.add.at(counts[:, column], table[:, 0], table[:, 1:])
    flat, random, size = counts.reshape(len(counts), -1), np.random.default_rng(1), len(counts)
    draws = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(ROUNDS))
    return np.stack([flat.sum(0), *(draw @ flat for draw in draws)]).reshape(ROUNDS + 1, -1, 4)


def scores(counts: Array, *, overlap: bool = False) -> Array:
    """Return precision, recall and F1 in percent, along the last axis."""
    hits = counts[..., 1] if overlap else counts[..., 0]
    gold, predicted = counts[..., 2], counts[..., 3]
    totals = np.stack([predicted, gold, (gold + predicted) / 2], axis=-1)
    shares: Array = 100 * hits[..., None] / np.maximum(totals, 0.5)
    return shares


def interval(rounds: Array) -> tuple[float, float]:
    """Return the 95% percentile interval of the resampled rounds."""
    low, high = np.percentile(rounds[1:], [2.5, 97.5])
    return float(low), float(high)
