"""A CRF over BIOES tags whose only transitions are the rules of that scheme, in numpy.

Its point is that each whole entity gets a probability. Tag 0 is O; then come B, I, E and S for
each type in turn. A piece may begin or end inside an entity.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bingli.annotation.spans import Span, outermost

Table: TypeAlias = NDArray[np.float32]
"""Characters × tags."""

BEGIN, INSIDE, END, SINGLE = (slice(first, None, 4) for first in range(1, 5))


def tag_numbers(length: int, spans: Iterable[Span], types: Sequence[str]) -> NDArray[np.int64]:
    """A span may reach past either end."""
    tags = np.zeros(length, dtype=np.int64)
    for span in outermost(spans):
        places = [1, *[2] * (span.length - 2), 3] if span.length > 1 else [4]
        for position, place in enumerate(places, span.start):
            if 0 <= position < length:
                tags[position] = 4 * types.index(span.type) + place
    return tags


def _allowed(count: int) -> NDArray[np.float64]:
    """Whether the column's tag may follow the row's."""
    allowed = np.zeros((count, count))
    closes, opens = np.ones(count, dtype=bool), np.ones(count, dtype=bool)
    for begin in range(1, count, 4):
        closes[begin : begin + 2] = opens[begin + 1 : begin + 3] = False
        allowed[begin : begin + 2, begin + 1 : begin + 3] = 1
    allowed += np.outer(closes, opens)
    return allowed


def forward_backward(pieces: Sequence[Table]) -> tuple[list[Table], float]:
    """Each tag's probability in each piece, and the pieces' summed log partition function."""
    lengths = np.array([len(scores) for scores in pieces])
    weights = np.zeros((lengths.max(), len(pieces), pieces[0].shape[1]))
    for column, scores in enumerate(pieces):
        weights[: len(scores), column] = scores
    peaks = weights.max(axis=2, keepdims=True)
    weights = np.exp(weights - peaks)
    allowed = _allowed(weights.shape[2])
    ahead, behind, totals = weights.copy(), np.ones_like(weights), np.empty_like(peaks)
    for at in range(len(weights)):
        if at:
            ahead[at] *= ahead[at - 1] @ allowed
        totals[at] = ahead[at].sum(axis=1, keepdims=True)
        ahead[at] /= totals[at]
    real = (np.arange(len(weights))[:, None] < lengths)[..., None]
    for at in range(len(weights) - 1, 0, -1):
        rest = (behind[at] * weights[at] / totals[at]) @ allowed.T
        np.copyto(behind[at - 1], rest, where=real[at])
    chances = (ahead * behind).astype(np.float32)
    partition = float(((np.log(totals) + peaks) * real).sum())
    return [chances[:length, column] for column, length in enumerate(lengths)], partition


def likely_spans(chances: Table, types: Sequence[str], floor: float) -> list[Span]:
    """The entities whose probability is above the floor; of two that overlap, the likelier."""
    found = [
        (chances[start, SINGLE][kind], start, start + 1, kind)
        for start, kind in np.argwhere(chances[:, SINGLE] > floor).tolist()
    ]
    inside, end = chances[:, INSIDE], chances[:, END]
    for start, kind in np.argwhere(chances[:, BEGIN] > floor).tolist():
        # The tags are a Markov chain, so an open entity goes on or ends in these proportions.
        still_open = float(chances[start, BEGIN][kind])
        for at in range(start + 1, len(chances)):
            goes_on, ends = float(inside[at, kind]), float(end[at, kind])
            share = still_open / (goes_on + ends + 1e-12)
            if share * ends > floor:
                found.append((share * ends, start, at + 1, kind))
            if (still_open := share * goes_on) <= floor:
                break
    kept, taken = [], np.zeros(len(chances), dtype=bool)
    for chance, start, stop, kind in sorted(found, reverse=True):
        if not taken[start:stop].any():
            taken[start:stop] = True
            kept.append(Span(start, stop, types[kind], confidence=round(float(chance), 3)))
    return sorted(kept)
