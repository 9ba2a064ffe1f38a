"""What the heads are told about a passage's spans, besides its characters' vectors."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.core.models.bert.details.plan import DetailPlan

REACH = 256
"""No relation is looked for between spans whose starts are further apart than this."""
_GAPS = (1, 2, 3, 5, 8, 13, 21, 34, 55, 89)
_COUNTS = (1, 2, 3)
# Commas, list marks, semicolons, sentence ends, colons, and brackets that open and close.
_MARKS = (",", "、", ";", r"[。!?\n]|\.(?!\d)", ":", r"[(\[]", r"[)\]]")
FEATURES = 2 + len(_GAPS) + len(_COUNTS) * (len(_MARKS) + 5)


class DetailInputs(NamedTuple):
    """The arrays for one passage, under the names that the exported network gives them."""

    tags: NDArray[np.int64]
    """For each character: 0, or which type of span it starts or continues."""
    edges: NDArray[np.int64]
    """For each span, its first and its last character."""
    features: NDArray[np.float32]
    """For each head and tail: their order, their distance, and what lies between them."""
    allowed: NDArray[np.float32]
    """For each head, tail and relation type, 1 if it may join them."""


def detail_inputs(
    text: str, spans: Sequence[Span], types: Sequence[str], plan: DetailPlan
) -> DetailInputs:
    """`spans` must be in order, and of the model's types."""
    kinds = np.array([types.index(span.type) for span in spans])
    starts, ends = np.array([(span.start, span.end) for span in spans], dtype=np.int64).T
    tags, edges = np.zeros(len(text), dtype=np.int64), np.stack([starts, ends - 1], axis=1)
    if not plan.joins:
        nothing = np.zeros((len(spans), len(spans), 1), dtype=np.float32)
        return DetailInputs(tags, edges, nothing, nothing)
    for span, kind in zip(spans, kinds, strict=True):
        tags[span.start], tags[span.start + 1 : span.end] = 1 + 2 * kind, 2 + 2 * kind
    joins = np.zeros((len(types), len(types), len(plan.joins)), dtype=np.float32)
    for number, pairs in enumerate(plan.joins.values()):
        for head, tail in pairs:
            joins[types.index(head), types.index(tail), number] = 1
    near = (np.abs(starts[:, None] - starts) <= REACH) & ~np.eye(len(spans), dtype=bool)
    allowed = joins[kinds[:, None], kinds] * near[..., None]
    features = _features(fold(text), starts, ends, kinds, allowed.any(axis=2))
    return DetailInputs(tags, edges, features, allowed)


def _features(
    text: str,
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    kinds: NDArray[np.int64],
    possible: NDArray[np.bool_],
) -> NDArray[np.float32]:
    first_end, last_start = np.minimum(ends[:, None], ends), np.maximum(starts[:, None], starts)
    gaps = last_start - first_end
    counts = []
    for mark in _MARKS:
        places = [found.start() for found in re.finditer(mark, text)]
        counts.append(np.searchsorted(places, last_start) - np.searchsorted(places, first_end))

    order = np.arange(len(kinds))
    earlier, later = np.minimum(order[:, None], order), np.maximum(order[:, None], order)
    seen = np.cumsum(kinds[:, None] == np.arange(kinds.max() + 1), axis=0)
    # The spans between the two: all, those of the head's type, and those of the tail's type.
    counts.append(later - earlier - 1)
    for kind in (kinds[:, None], kinds[None, :]):
        counts.append(seen[np.maximum(later - 1, 0), kind] - seen[earlier, kind])
    # How many possible heads are nearer to this tail, and how many possible tails to this head.
    distances = np.where(possible, gaps, len(text))
    counts += [distances.argsort(axis, "stable").argsort(axis) for axis in (0, 1)]

    flags = [order[:, None] < order, gaps < 0, *(gaps >= least for least in _GAPS)]
    flags += [count >= least for count in counts for least in _COUNTS]
    return np.stack(flags, axis=2).astype(np.float32)
