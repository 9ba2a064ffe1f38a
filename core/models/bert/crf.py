"""A CRF over BIOES tags, in numpy. Its transitions are only the rules of that scheme.

It is used because it gives each whole entity a probability. Tag 0 is O; then come B, I, E and S for
each type in turn. A piece may begin or end inside an entity.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bingli.annotation.spans import Span, outermost

Table: TypeAlias = NDArray[np.float32]
"""An array of characters × tags."""

BEGIN, INSIDE, END, SINGLE = (slice(first, None, 4) for first in range(1, 5))


def tag_numbers(length: int, spans: Iterable[Span], types: Sequence[str]) -> NDArray[np.int64]:
    """Return each character's tag. A span may reach past either end of the piece."""
    tags = np.zeros(length, dtype=np.int64)
    for span in outermost(spans):
        places = [1, *[2] * (span.length - 2), 3] if span.length > 1 else [4]
        for position, place in enumerate(places, span.start):
            if 0 <= position < length:
                tags[position] = 4 * types.index(span.type) + place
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
    weights = np.zeros((lengths.max(), len(pieces), pieces[0].shape[1]))
    for column, scores in enumerate(pieces):
        weights[: len(scores), column] = scores
    peaks = weights.max(axis=2, keepdims=True)
    weights = np.exp(weights - peaks)
    allowed = _allowed(weights.shape[2])
    forward, backward, totals = weights.copy(), np.ones_like(weights), np.empty_like(peaks)
    for at in range(len(weights)):
        if at:
            forward[at] *= forward[at - 1] @ allowed
        totals[at] = forward[at].sum(axis=1, keepdims=True)
        forward[at] /= totals[at]
    real = (np.arange(len(weights))[:, None] < lengths)[..., None]
    for at in range(len(weights) - 1, 0, -1):
        rest = (backward[at] * weights[at] / totals[at]) @ allowed.T
        np.copyto(backward[at - 1], rest, where=real[at])
    probabilities = (forward * backward).astype(np.float32)
    partition = float(((np.log(totals) + peaks) * real).sum())
    return [probabilities[:length, column] for column, length in enumerate(lengths)], partition


def likely_spans(probabilities: Table, types: Sequence[str], threshold: float) -> list[Span]:
    """Return the entities above the threshold. Of two that overlap, the more probable is kept."""
    found = [
        (probabilities[start, SINGLE][kind], start, start + 1, kind)
        for start, kind in np.argwhere(probabilities[:, SINGLE] > threshold).tolist()
    ]
    inside, end = probabilities[:, INSIDE], probabilities[:, END]
    for start, kind in np.argwhere(probabilities[:, BEGIN] > threshold).tolist():
        # The tags are a Markov chain, so an open entity goes on or ends in these proportions.
        still_open = float(probabilities[start, BEGIN][kind])
        for at in range(start + 1, len(probabilities)):
            goes_on, ends = float(inside[at, kind]), float(end[at, kind])
            share = still_open / (goes_on + ends + 1e-12)
            if share * ends > threshold:
                found.append((share * ends, start, at + 1, kind))
            if (still_open := share * goes_on) <= threshold:
                break
    kept, taken = [], np.zeros(len(probabilities), dtype=bool)
    for probability, start, stop, kind in sorted(found, reverse=True):
        if not taken[start:stop].any():
            taken[start:stop] = True
            kept.append(Span(start, stop, types[kind], confidence=round(float(probability), 3)))
    return sorted(kept)
