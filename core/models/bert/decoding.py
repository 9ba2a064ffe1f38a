"""Turns the network's scores into spans. It uses numpy, so it serves any runtime."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bingli.annotation.spans import Span
from bingli.annotation.tags import from_tags
from bingli.core.models.bert.crf import likely_spans
from bingli.core.models.common.pieces import Piece

Scores: TypeAlias = NDArray[np.float32]

SPAN_THRESHOLD = 0.4
"""Keeping a span raises F1 if its probability is above half of F1 (Lipton et al., 2014)."""
UNSURE_EDGES = 0.05
SURELY_INSIDE = 0.7


def tag_names(types: Sequence[str]) -> list[str]:
    return ["O", *(f"{place}-{name}" for name in types for place in "BI")]


def _joined(pieces: Sequence[Piece], scores: Sequence[Scores]) -> Scores:
    """Return one row for each character of the note, from the piece that owns the character."""
    return np.concatenate(
        [
            rows[piece.own_start - piece.start : piece.own_end - piece.start]
            for piece, rows in zip(pieces, scores, strict=True)
        ]
    )


def decode_crf(
    pieces: Sequence[Piece], probabilities: Sequence[Scores], types: Sequence[str]
) -> Iterator[Span]:
    """Decode the tag probabilities of the whole note, so that a span may cross pieces."""
    yield from likely_spans(_joined(pieces, probabilities), types, SPAN_THRESHOLD)


def decode_crf_with_unsure_edges(
    pieces: Sequence[Piece], probabilities: Sequence[Scores], types: Sequence[str]
) -> Iterator[Span]:
    """Also keep the likeliest span where the characters surely belong to an entity.

    A list such as 剖腹探查+大网膜切除+阑尾切除术 can be divided in many ways, and none is likely.
    """
    joined = _joined(pieces, probabilities)
    by_type = _by_type(joined)
    for span in likely_spans(joined, types, UNSURE_EDGES):
        inside = by_type[span.start : span.end, types.index(span.type)]
        if (span.confidence or 0) > SPAN_THRESHOLD or inside.mean() > SURELY_INSIDE:
            yield span


def _by_type(probabilities: Scores) -> Scores:
    """For each character, the probability that it is inside an entity of each type."""
    return np.asarray(probabilities[:, 1:].reshape(len(probabilities), -1, 4).sum(axis=2))


def decode_runs(
    pieces: Sequence[Piece], probabilities: Sequence[Scores], types: Sequence[str], threshold: float
) -> list[Span]:
    """Return each run of characters that are probably inside an entity.

    This is for when covering an entity matters more than finding its exact edges.
    """
    by_type = _by_type(_joined(pieces, probabilities))
    inside = by_type.sum(axis=1)
    edges = np.flatnonzero(np.diff(inside > threshold, prepend=False, append=False))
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
    """Decode the most probable valid BIO sequence of the whole note, so a span may cross pieces.

    Each piece's scores are characters × tags. A span's confidence is the lowest probability among
    its tags and the decision that it ends where it does.
    """
    logits = _joined(pieces, scores)
    probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    path = np.zeros(len(logits), dtype=np.int64)
    # Most characters are certainly O, and the stretches between them can be searched alone.
    doubtful = np.concatenate([[False], probabilities[:, 0] < 0.999, [False]])
    for start, end in np.flatnonzero(doubtful[1:] != doubtful[:-1]).reshape(-1, 2):
        path[start:end] = _best_valid_path(logits[start:end])
    names = tag_names(types)
    chosen = probabilities[np.arange(len(path)), path]
    for span in from_tags([names[tag] for tag in path]):
        goes_on = probabilities[span.end, path[span.start] + 1] if span.end < len(path) else 0
        confidence = min(chosen[span.start : span.end].min(), 1 - goes_on)
        yield Span(span.start, span.end, span.type, confidence=round(float(confidence), 3))


def _best_valid_path(logits: Scores) -> list[int]:
    """Run Viterbi, with the one rule that I-X must follow B-X or I-X."""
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
    """Yield every span above the threshold, from the piece that owns its middle.

    Each piece's scores are first character × last character × types.
    """
    threshold = np.log(SPAN_THRESHOLD / (1 - SPAN_THRESHOLD))
    for piece, grid in zip(pieces, scores, strict=True):
        for first, last, kind in np.argwhere(grid > threshold).tolist():
            start, end = piece.start + first, piece.start + last + 1
            if first <= last and piece.own_start <= (start + end - 1) // 2 < piece.own_end:
                confidence = 1 / (1 + np.exp(-grid[first, last, kind]))
                yield Span(start, end, types[kind], confidence=round(float(confidence), 3))
