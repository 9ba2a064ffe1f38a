"""Finding the texts that share the most with a wording, among tens of thousands."""

import math
from collections.abc import Sequence

import numpy as np

from bingli.core.terminology.coding.units import BREAK, Floats, Integers, numbers, pairs

PAIR_WEIGHT = 0.5
"""Pairs are rarer than units, and at full weight would hide a name in another word order."""


def ranges(starts: Integers, lengths: Integers) -> Integers:
    """`start, start + 1, ...` for each start, joined into one array."""
    offsets: Integers = (starts - lengths.cumsum() + lengths).repeat(lengths)
    return offsets + np.arange(lengths.sum())


def best(scores: Floats, count: int) -> Integers:
    """The places of the highest scores, best first. Scores far below the best are left out."""
    places = np.flatnonzero(scores > 0.2 * scores.max(initial=0))
    if len(places) > count:
        places = places[scores[places] >= np.partition(scores[places], -count)[-count]]
    return places[np.argsort(-scores[places], kind="stable")[:count]]


class Index:
    """An inverted index of texts, which scores them by TF-IDF over units and pairs of units."""

    def __init__(self, texts: Sequence[str], cores: Sequence[str] | None = None) -> None:
        """`cores` are the texts without their optional parts, which then cost less if unmatched."""
        self.size = len(texts)
        points = numbers("\n".join(texts))
        owners = np.cumsum(points == ord("\n"))
        real = points > ord(BREAK)
        paired = real[:-1] & real[1:]
        keys = np.concatenate([points[real], pairs(points)[paired]])
        self.keys, gram_ids = np.unique(keys, return_inverse=True)
        owners = np.concatenate([owners[real], owners[:-1][paired]])
        postings = np.sort(gram_ids * self.size + owners)
        postings = postings[np.diff(postings, prepend=-1) > 0]
        gram_ids, self.texts = np.divmod(postings, max(self.size, 1))
        self.counts = np.bincount(gram_ids, minlength=len(self.keys))
        self.starts = np.cumsum(self.counts) - self.counts
        self._idf = np.log(1 + (self.size + 1) / (self.counts + 1)).astype(np.float32)
        self._idf[self.keys >= 1 << 21] *= PAIR_WEIGHT
        norms = np.sqrt(np.bincount(self.texts, self._idf[gram_ids] ** 2, self.size))
        if cores:
            kept = [
                (len(core) + 1) / (len(text) + 1) for core, text in zip(cores, texts, strict=True)
            ]
            norms *= np.cbrt(kept)
        self._weights = (self._idf[gram_ids] ** 2 / norms[self.texts]).astype(np.float32)
        # The last place stands for every gram that no text has.
        self._padded_keys = np.append(self.keys, -1)
        self._idf = np.append(self._idf, np.float32(np.log(2 + self.size / 20)))

    def find(self, keys: Integers) -> Integers:
        """The id of each gram, or -1 for one that no text has."""
        ids = self.keys.searchsorted(keys)
        return np.where(self._padded_keys[ids] == keys, ids, -1)

    def idf(self, keys: Integers) -> Floats:
        return self._idf[self.find(keys)]

    def cosines(self, keys: Integers, more: Integers | None = None) -> Floats:
        """Each text's likeness to these grams. `more` grams add to it, at no cost if unmatched."""
        ids = self.find(keys)
        idf = self._idf[ids]
        sums = np.zeros(self.size, np.float32)
        for id_ in {*ids.tolist(), *(() if more is None else self.find(more).tolist())} - {-1}:
            postings = slice(self.starts[id_], self.starts[id_] + self.counts[id_])
            np.add.at(sums, self.texts[postings], self._weights[postings])
        sums /= max(math.sqrt(idf @ idf), 1)
        return sums
