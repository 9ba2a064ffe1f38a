"""From the network's scores to spans, in numpy, whichever runtime gave them."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bingli.annotation.spans import Span
from bingli.annotation.tags import from_tags
from bingli.core.models.bert.crf import likely_spans
from bingli.core.models.common.pieces import Piece

Scores: TypeAlias = NDArray[np.float32]

SPAN_FLOOR = 0.4
"""F1 gains from any span whose probability is above half of F1 (Lipton et al., 2014)."""


def tag_names(types: Sequence[str]) -> list[str]:
    return ["O", *(f"{place}-{name}" for name in types for place in "BI")]


def _joined(pieces: Sequence[Piece], scores: Sequence[Scores]) -> Scores:
    """One row for each character of the note, from the piece that owns it."""
    return np.concatenate(
        [
            rows[piece.own_start - piece.start : piece.own_end - piece.start]
            for piece, rows in zip(pieces, scores, strict=True)
        ]
    )


def decode_crf(
    pieces: Sequence[Piece], chances: Sequence[Scores], types: Sequence[str]
) -> Iterator[Span]:
    """From the tags' probabilities over the whole note, so a span may cross pieces."""
    yield from likely_spans(_joined(pieces, chances), types, SPAN_FLOOR)


def decode_runs(
    pieces: Sequence[Piece], chances: Sequence[Scores], types: Sequence[str], floor: float
) -> list[Span]:
    """Where it matters more to cover an entity than to know its edges."""
    by_type = _joined(pieces, chances)[:, 1:].reshape(-1, len(types), 4).sum(axis=2)
    inside = by_type.sum(axis=1)
    edges = np.flatnonzero(np.diff(inside > floor, prepend=False, append=False))
    return [
        Span(
            start,
            end,
            types[by_type[start:end].sum(axis=0).argmax()],
            None,
            float(inside[start:end].max()),
        )
        for start, end in edges.reshape(-1, 2).tolist()
    ]


def decode_tags(
    pieces: Sequence[Piece], scores: Sequence[Scores], types: Sequence[str]
) -> Iterator[Span]:
    """The likeliest valid BIO sequence over the whole note, so a span may cross pieces.

    Each piece's scores are characters × tags. A span's confidence is that of its weakest
    decision: one of its tags, or that it stops where it does.
    """
    logits = _joined(pieces, scores)
    chances = np.exp(logits - logits.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    path = np.zeros(len(logits), dtype=np.int64)
    # Most characters are certainly O, and the stretches between them can be searched alone.
    doubtful = np.concatenate([[False], chances[:, 0] < 0.999, [False]])
    for start, end in np.flatnonzero(doubtful[1:] != doubtful[:-1]).reshape(-1, 2):
        path[start:end] = _best_valid_path(logits[start:end])
    names = tag_names(types)
    chosen = chances[np.arange(len(path)), path]
    for span in from_tags([names[tag] for tag in path]):
        goes_on = chances[span.end, path[span.start] + 1] if span.end < len(path) else 0
        confidence = min(chosen[span.start : span.end].min(), 1 - goes_on)
        yield Span(span.start, span.end, span.type, confidence=round(float(confidence), 3))


def _best_valid_path(logits: Scores) -> list[int]:
    """Viterbi, where the only rule is that I-X follows B-X or I-X."""
    count = logits.shape[1]
    allowed = np.zeros((count, count), dtype=np.float32)
    for inside in range(2, count, 2):
        allowed[:, inside] = -np.inf
        allowed[inside - 1 : inside + 1, inside] = 0
    best = allowed[0] + logits[0]
    previous = []
    for row in logits[1:]:
        ways = best[:, None] + allowed
        previous.append(ways.argmax(axis=0))
        best = ways.max(axis=0) + row
    path = [int(best.argmax())]
    for step in reversed(previous):
        path.append(int(step[path[-1]]))
    return path[::-1]


def decode_spans(
    pieces: Sequence[Piece], scores: Sequence[Scores], types: Sequence[str]
) -> Iterator[Span]:
    """Every span that is likely enough, from the piece that owns its middle.

    Each piece's scores are first character × last character × types.
    """
    floor = np.log(SPAN_FLOOR / (1 - SPAN_FLOOR))
    for piece, grid in zip(pieces, scores, strict=True):
        for first, last, kind in np.argwhere(grid > floor).tolist():
            start, end = piece.start + first, piece.start + last + 1
            if first <= last and piece.own_start <= (start + end - 1) // 2 < piece.own_end:
                confidence = 1 / (1 + np.exp(-grid[first, last, kind]))
                yield Span(start, end, types[kind], confidence=round(float(confidence), 3))
