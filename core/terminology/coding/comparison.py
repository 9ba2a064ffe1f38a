"""Comparing a wording with its candidate names, unit by unit."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

from bingli.core.terminology.coding.code_list import CodeList
from bingli.core.terminology.coding.index import best
from bingli.core.terminology.coding.units import Flags, Floats, Integers, pattern
from bingli.core.terminology.coding.wording import Wording

NAMES = 100
LEAST_NAMES = 10
LEAST_NAMES_PER_PART = 25
LEVELS = np.array([0, 0.6, 1], np.float32)
"""What a unit counts for when it is not found, found alone, and found with a neighbour."""
WHOLE_FORM = 0.8
"""Another form of a word counts only if a name has this share of it."""
FORM_DISCOUNT = 0.95

_WORD_CHECKS = (
    "conflict",
    "key_word_added",
    "key_word_lost",
    "implied_key_word_lost",
    "exact",
    "exact_core",
    "within",
    "order",
)


class Comparison:
    """How much of each candidate name a wording has, and how much of the wording each name has.

    Every array has one line for each candidate. A name is compared with the part of the wording
    that is most like it. `features` holds the measures by name.
    """

    in_part: Flags
    """Which of the wording's units are in the candidate's part."""
    name_points: Integers
    name_weights: Floats
    name_found: Floats
    """How well each unit of the name was found in its part of the wording, from 0 to 1."""
    wording_found: Floats
    """How well each unit of that part was found in the name."""

    def __init__(self, wording: Wording, codes: CodeList, also: Iterable[int] = ()) -> None:
        """`also` has rows to compare although they may look nothing like the wording."""
        self.wording, self.codes = wording, codes
        cosines = [codes.index.cosines(part.grams, part.other_grams) for part in wording.parts]
        count = max(NAMES // len(cosines), LEAST_NAMES_PER_PART)
        rows = {*also, *(row for each in cosines for row in best(each, count).tolist())}
        # A short name may stand whole in a long wording, and yet have a low cosine.
        rows |= codes.rows_within([wording.text, *(other for _, _, other in wording.forms)])
        if len(rows) < LEAST_NAMES:
            rows.update(np.argsort(-cosines[0], kind="stable")[:LEAST_NAMES].tolist())
        self.rows = np.array(sorted(rows))
        by_part = np.stack([each[self.rows] for each in cosines])
        # A longer part is preferred if it has more of the name, even at a lower cosine.
        sizes = np.array([len(part.grams) for part in wording.parts], np.float32)
        sizes[0] -= 0.5
        self.part_of = (by_part * (sizes[:, None] + 1) ** 0.3).argmax(0)
        self.features: dict[str, NDArray[Any]] = {
            "cosine": by_part[self.part_of, np.arange(len(self.rows))],
            "relative_cosine": (by_part / (by_part.max(1)[:, None] + 1e-3)).max(0),
        }
        self._align()
        self._measure()
        self._check_words()

    def keep(self, lines: Integers) -> None:
        """Drop every candidate but these, and put them in this order."""
        self.features = {name: values[lines] for name, values in self.features.items()}
        self.rows, self.part_of, self.in_part = (
            self.rows[lines],
            self.part_of[lines],
            self.in_part[lines],
        )
        self.name_points, self.name_weights = self.name_points[lines], self.name_weights[lines]
        self.name_found, self.wording_found = self.name_found[lines], self.wording_found[lines]

    def _align(self) -> None:
        """Find each unit of each name in the wording, and each unit of the wording in each name."""
        wording, length = self.wording, len(self.wording.text)
        self.name_points, self.name_weights, self._site_weights = self.codes.padded(self.rows)
        bounds = np.array([(part.start, part.end) for part in wording.parts])[self.part_of]
        offsets = np.arange(length)
        self.in_part = (bounds[:, :1] <= offsets) & (offsets < bounds[:, 1:])

        # The axes are the units of the wording and its other forms, of a name, and the candidates.
        names = np.ascontiguousarray(self.name_points.T, np.int32)
        equal = wording.points.astype(np.int32)[:, None, None] == names
        in_pair = np.zeros_like(equal)
        in_pair[1:, 1:] = equal[1:, 1:] & equal[:-1, :-1]
        in_pair[:-1, :-1] |= in_pair[1:, 1:]
        levels = equal.view(np.uint8) + in_pair.view(np.uint8)
        found = LEVELS[levels.max(1)].T
        shares = self._form_shares(found, bounds)

        # A unit of the wording is found if the name has it, or has another form of its word.
        covers = (wording.form_starts[:, None] <= offsets) & (offsets < wording.form_ends[:, None])
        by_form = (shares[:, :, None] * covers).max(1, initial=0) * FORM_DISCOUNT
        self._found_anywhere = np.maximum(found[:, :length], by_form)
        self.wording_found = self._found_anywhere * self.in_part

        # A unit of the name is found if its part of the wording has it, or a form that counts does.
        self._literal = LEVELS[(levels[:length] * self.in_part.T[:, None]).max(0)].T
        self._anywhere = LEVELS[levels[:length].max(0)].T
        counting = (shares.T > 0).repeat(wording.form_lengths + 1, 0)[:, None]
        in_form = (equal[length:-1] & counting).any(0).T
        self.name_found = np.maximum(self._literal, in_form * np.float32(FORM_DISCOUNT))
        # A name of one unit, such as 癌, has no neighbour to be found with.
        single = self.name_points[:, 1] == 0
        self.name_found[single] = np.ceil(self.name_found[single])

    def _form_shares(self, found: Floats, bounds: Integers) -> Floats:
        """How much of each other form each name has, or 0 where that form does not count."""
        wording, lengths = self.wording, self.wording.form_lengths
        edges = len(wording.text) + np.append(0, lengths + 1).cumsum()
        totals = found.cumsum(1)
        shares = (totals[:, edges[1:]] - totals[:, edges[:-1]]) / lengths.astype(np.float32)
        shares[:, lengths == 1] /= LEVELS[1]
        in_part = (bounds[:, :1] <= wording.form_starts) & (wording.form_ends <= bounds[:, 1:])
        return np.where(in_part & (shares >= WHOLE_FORM), shares, np.float32(0))

    def _measure(self) -> None:
        wording, rows = self.wording, self.rows
        name_mass = self.codes.masses[rows]
        weights = self.in_part * wording.weights
        part_mass = weights.sum(1).clip(min=1)
        name_found = (self.name_found * self.name_weights).sum(1)
        found = (self.wording_found * weights).sum(1)
        name_missing = (self.name_found == 0) * self.name_weights
        missing = (self.wording_found == 0) * weights
        last_units = np.array([part.end - 1 for part in wording.parts])[self.part_of]
        matched = self.wording_found > 0
        self.features |= {
            "name_share": name_found / name_mass,
            "part_share": found / part_mass,
            "literal_name_share": (self._literal * self.name_weights).sum(1) / name_mass,
            "name_share_anywhere": (self._anywhere * self.name_weights).sum(1) / name_mass,
            "whole_share": self._found_anywhere @ wording.weights / max(wording.weights.sum(), 1),
            "found": np.log1p(found),
            "name_mass": np.log1p(name_mass),
            "part_mass": np.log1p(part_mass),
            "name_missing": np.log1p(name_missing.sum(1)),
            "rarest_name_missing": name_missing.max(1),
            "missing": np.log1p(missing.sum(1)),
            "name_site_missing": np.log1p(((self.name_found == 0) * self._site_weights).sum(1)),
            "site_missing": np.log1p(missing @ wording.in_site),
            "site_found": np.log1p((self.wording_found * weights) @ wording.in_site),
            "cut_sites": ((matched[:, 1:] != matched[:, :-1]) & wording.joined).sum(1),
            "runs": (matched[:, 1:] & ~matched[:, :-1]).sum(1) + matched[:, 0],
            "ending_found": self.wording_found[np.arange(len(rows)), last_units],
            "parts": np.full(len(rows), np.log(len(wording.parts))),
            "is_clause": np.array([part.is_clause for part in wording.parts])[self.part_of],
            "is_whole": self.part_of == 0,
            "morphology": self.codes.morphology[rows],
            "breadth": self.codes.breadths[rows],
            "heading": self.codes.headings[rows],
            "part_size": np.log(part_mass / max(wording.weights.sum(), 1)),
        }
        self.features["other_site"] = (self.features["name_site_missing"] > 0) & (
            self.features["site_missing"] > 0
        )

    def _check_words(self) -> None:
        codes, parts = self.codes, self.wording.parts
        sideless = [pattern("side").sub("", part.text) for part in parts]
        lines = []
        for row, at in zip(self.rows.tolist(), self.part_of.tolist(), strict=True):
            part, spelling, core = parts[at], codes.spellings[row], codes.cores[row]
            contrasts, key_words = codes.words(row)
            lines.append(
                (
                    not part.excluded.isdisjoint(contrasts),
                    not key_words <= part.implied_key_words,
                    not part.key_words <= key_words,
                    not part.implied_key_words <= key_words,
                    spelling == part.text,
                    core == sideless[at],
                    core in part.text,
                    Indel.normalized_similarity(core, sideless[at]),
                )
            )
        self.features |= dict(zip(_WORD_CHECKS, np.array(lines, np.float32).T, strict=True))
