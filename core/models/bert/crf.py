"""A CRF over BIOES tags, in numpy. Its transitions are only the rules of that scheme.

It is used because it gives each whole entity a probability. Tag 0 is O; then come B, I, E and S for
each type in turn. A piece may begin or end inside an entity.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bingli.annotation.spans import Span, outermost, span_order

Table: TypeAlias = NDArray[np.float32]
"""An array of characters × tags."""

BEGIN, INSIDE, END, SINGLE = (slice(first, None, 4) for first in range(1, 5))


def tag_numbers(length: int, spans: Iterable[Span], types: Sequence[str]) -> list[int]:
    """Return each character's tag. A span may reach past either end of the piece."""
    tags = [0] * length
    for span in outermost(spans):
        begin = 4 * types.index(span.type) + 1
        places = [0, *[1] * (span.length - 2), 2] if span.length > 1 else [3]
        for position, place in enumerate(places, span.start):
            if 0 <= position < length:
                tags[position] = begin + place
    return tags


def _allowed(count: int) -> NDArray[np.float64]:
    """Return a matrix that has 1 where the column's tag may follow the row's tag."""
    allowed = np.zeros((count, count))
    closes, opens = np.ones(count, dtype=bool), np.ones(count, dtype=bool)
    for begin in range(1, count, 4):
        closes[begin : begin + 2] = opens[begin + 1 : begin + 3] = False
        allowed[begin : begin + 2, begin + 1 : begin + 3] = 1
    allowed += np.outer(closes, opens)
    return allowed


def forward_backward(pieces: Sequence[Table]) -> tuple[list[Table], float]:
    """Return each piece's tag probabilities, and the sum of their log partition functions."""
    lengths = np.array([len(scores) for scores in pieces])
    padded = np.zeros((len(pieces), lengths.max(), pieces[0].shape[1]), dtype=np.float32)
    for row, scores in zip(padded, pieces, strict=True):
        row[: len(scores)] = scores
    # As characters × tags × pieces, every sum and maximum runs along many pieces at once.
    weights = np.ascontiguousarray(padded.transpose(1, 2, 0), dtype=np.float64)
    peaks = weights.max(axis=1, keepdims=True)
    np.exp(np.subtract(weights, peaks, out=weights), out=weights)
    allowed = _allowed(weights.shape[1])
    forward, totals = weights.copy(), np.empty_like(peaks)
    for at, here in enumerate(forward):
        if at:
            here *= allowed.T @ forward[at - 1]
        totals[at] = here.sum(axis=0)
        here /= totals[at]
    real = (np.arange(len(weights))[:, None] < lengths)[:, None]
    backward = np.ones_like(weights[0])
    for at in range(len(weights) - 1, 0, -1):
        backward = np.where(real[at], allowed @ (backward * weights[at] / totals[at]), 1)
        forward[at - 1] *= backward
    padded[:] = forward.transpose(2, 0, 1)
    partition = float(((np.log(totals) + peaks) * real).sum())
    return [row[:length] for row, length in zip(padded, lengths, strict=True)], partition


def likely_spans(probabilities: Table, types: Sequence[str], threshold: float) -> list[Span]:
    """Return the entities above the threshold. Of two that overlap, the more probable is kept."""
    found = []
    for start, kind in np.argwhere(probabilities[:, SINGLE] > threshold).tolist():
        found.append((probabilities[:, SINGLE].item(start, kind), start, start + 1, kind))
    begin, inside, end = probabilities[:, BEGIN], probabilities[:, INSIDE], probabilities[:, END]
    for start, kind in np.argwhere(begin > threshold).tolist():
        # The tags are a Markov chain, so an open entity goes on or ends in these proportions.
        still_open = begin.item(start, kind)
        for at in range(start + 1, len(probabilities)):
            goes_on, ends = inside.item(at, kind), end.item(at, kind)
            share = still_open / (goes_on + ends + 1e-12)
            if share * ends > threshold:
                found.append((share * ends, start, at + 1, kind))
            if (still_open := share * goes_on) <= threshold:
                break
    kept, taken = [], set[int]()
    for probability, start, stop, kind in sorted(found, reverse=True):
        if taken.isdisjoint(positions := range(start, stop)):
            taken.update(positions)
            kept.append(Span(start, stop, types[kind], confidence=round(probability, 3)))
    return sorted(kept, key=span_order)
