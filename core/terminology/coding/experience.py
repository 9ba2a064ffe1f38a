"""Features for a new wording that come from the hospital's confirmed codings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bingli.core.terminology.coding.code_list import CodeList
from bingli.core.terminology.coding.comparison import Comparison
from bingli.core.terminology.coding.index import Index, best, ranges
from bingli.core.terminology.coding.units import Floats, Integers, numbers
from bingli.core.terminology.coding.wording import Wording

NEIGHBOURS = 15
ASSOCIATED_NAMES = 10


@dataclass(frozen=True)
class Example:
    """A confirmed wording in units, with the list's rows that it was coded to."""

    text: str
    rows: Integers


class Association:
    """How many of the confirmed wordings with each gram got each label."""

    def __init__(self, index: Index, labels: Sequence[Integers], size: int) -> None:
        self._index, self.size = index, size
        lengths = np.array(list(map(len, labels)))
        flat = np.concatenate(labels)
        self.totals = np.bincount(flat, minlength=size)
        repeats = lengths[index.texts]
        gram_ids = np.repeat(np.repeat(np.arange(len(index.keys)), index.counts), repeats)
        beside = flat[ranges((np.cumsum(lengths) - lengths)[index.texts], repeats)]
        together, self._counts = np.unique(gram_ids * size + beside, return_counts=True)
        gram_ids, self._labels = np.divmod(together, size)
        self._lengths = np.bincount(gram_ids, minlength=len(index.keys))
        self._starts = np.cumsum(self._lengths) - self._lengths
        self._chances = (self._counts / (index.counts[gram_ids] + 1)).astype(np.float32)

    def strongest(self, gram_ids: Integers) -> Floats:
        """For every label, its highest chance given any one of the grams."""
        places = ranges(self._starts[gram_ids], self._lengths[gram_ids])
        chances = np.zeros(self.size, np.float32)
        np.maximum.at(chances, self._labels[places], self._chances[places])
        return chances

    def counts(self, gram_ids: Integers, labels: Integers) -> Floats:
        """A line for each of these labels, with a column for each of the grams."""
        lengths = self._lengths[gram_ids]
        places = ranges(self._starts[gram_ids], lengths)
        # Line 0 takes the counts of every label that was not asked for.
        lines = np.zeros(self.size, np.int16)
        lines[labels] = np.arange(1, len(labels) + 1)
        table = np.zeros((len(labels) + 1, len(gram_ids)), np.float32)
        columns = np.arange(len(gram_ids)).repeat(lengths)
        table[lines[self._labels[places]], columns] = self._counts[places]
        found: Floats = table[lines[labels]]
        return found


class Experience:
    """Counts over confirmed codings: which names are in use, and which wordings led to them.

    It also learns which units of a name stand for which parts of a wording: if wordings with 肿物
    get names with 病损, then 病损 counts as found in the next wording with 肿物.
    """

    def __init__(self, codes: CodeList, examples: Sequence[Example]) -> None:
        self._codes, self._examples = codes, examples
        self._index = index = Index([example.text for example in examples])
        self._names = Association(index, [each.rows for each in examples], len(codes.row_terms))
        categories = [np.unique(codes.categories[each.rows]) for each in examples]
        self._categories = Association(index, categories, codes.categories.max() + 1)
        added = [
            {unit for row in each.rows for unit in codes.spellings[row]} - set(each.text)
            for each in examples
        ]
        self._units = numbers("".join(sorted({"\0"}.union(*added))))
        self._translations = Association(
            index,
            [np.searchsorted(self._units, numbers("".join(each))) for each in added],
            len(self._units),
        )

    def compare(self, wording: Wording) -> Comparison:
        """The comparison with the list, with more candidates and more features."""
        gram_ids = self._index.find(wording.parts[0].grams)
        gram_ids = gram_ids[gram_ids >= 0]
        associations = self._names.strongest(gram_ids)
        votes = self._votes(wording)
        also = [*votes, *best(associations, ASSOCIATED_NAMES).tolist()]
        comparison = Comparison(wording, self._codes, also)
        rows = comparison.rows
        table = np.array([votes.get(row, (0, 0, 0, 0)) for row in rows.tolist()], np.float32).T
        comparison.features |= {
            "nearest": table[0],
            "nearest_to_whole": table[1],
            "votes": table[2],
            "votes_for_whole": table[3],
            "in_use": self._names.totals[rows] > 0,
            "best_association": associations[rows],
        }
        return comparison

    def _votes(self, wording: Wording) -> dict[int, tuple[float, float, float, float]]:
        """For the names of similar wordings: the highest likeness, and the share of the votes."""
        found: dict[int, tuple[float, float, float, float]] = {}
        for at, part in enumerate(wording.parts):
            cosines = self._index.cosines(part.grams)
            neighbours = best(cosines, NEIGHBOURS)
            total = float((cosines[neighbours] ** 4).sum()) + 0.01
            nearest: dict[int, float] = {}
            votes: dict[int, float] = {}
            for neighbour, cosine in zip(
                neighbours.tolist(), cosines[neighbours].tolist(), strict=True
            ):
                for row in self._examples[neighbour].rows.tolist():
                    nearest.setdefault(row, cosine)
                    votes[row] = votes.get(row, 0) + cosine**4 / total
            for row, cosine in nearest.items():
                whole = (cosine, cosine, votes[row], votes[row]) if at == 0 else (0, 0, 0, 0)
                old = found.get(row, whole)
                found[row] = max(old[0], cosine), old[1], max(old[2], votes[row]), old[3]
        return found

    def add_details(self, comparison: Comparison) -> None:
        """Add the features that are worth their cost only for a short list of candidates."""
        keys = comparison.wording.parts[0].grams
        gram_ids = self._index.find(keys)
        idf = self._index.idf(keys)
        seen = gram_ids >= 0
        gram_ids, shares = gram_ids[seen], idf[seen] / idf.sum()
        rows, features = comparison.rows, comparison.features
        for name, association, labels in (
            ("name", self._names, rows),
            ("category", self._categories, self._codes.categories[rows]),
        ):
            counts, totals = association.counts(gram_ids, labels), association.totals[labels]
            chances = counts / (self._index.counts[gram_ids] + 1)
            typical = counts / (totals[:, None] + 1)
            features |= {
                f"{name}_uses": np.log1p(totals),
                f"{name}_grams_seen": (counts > 0) @ shares,
                f"{name}_chance": chances @ shares,
                f"{name}_best_chance": chances.max(1, initial=0),
                f"{name}_typical": typical @ shares,
                f"{name}_best_both": (chances * typical).max(1, initial=0),
            }
        points = comparison.name_points
        places = np.searchsorted(self._units, points).clip(max=len(self._units) - 1)
        chances = self._translations.strongest(gram_ids)[places] * (self._units[places] == points)
        found = np.maximum(comparison.name_found, np.sqrt(chances))
        weights = comparison.name_weights
        features |= {
            "translated_share": (found * weights).sum(1) / self._codes.masses[rows],
            "untranslated": np.log1p(((found < 0.3) * weights).sum(1)),
            "least_translated": np.where(weights > 1, found, 1).min(1),
        }
