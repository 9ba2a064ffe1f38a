"""A wording's best few dozen candidates, described for the network."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bingli.core.terminology.coding import plain_rules
from bingli.core.terminology.coding.comparison import Comparison
from bingli.core.terminology.coding.experience import Experience
from bingli.core.terminology.coding.network import CUES, Candidates
from bingli.core.terminology.coding.units import Flags, Floats, Integers, pairs

CANDIDATES = 40
CANDIDATES_PER_PART = 4
FINALISTS = 12
LEAST_LIKENESS = 0.1
CROSSED = 6
"""This many unmatched units of a name are paired with this many of the wording."""


@dataclass(frozen=True)
class Shortlist:
    """The candidates that the network ranks, and what each of them explains of the wording."""

    rows: Integers
    candidates: Candidates
    found: Floats
    """How much of each of the wording's units each candidate matches."""
    weights: Floats
    morphology: Flags
    categories: Integers
    possible: Flags
    """Whether the name, or a wording coded to it, is like this one, and contradicts it nowhere."""

    @classmethod
    def of(cls, comparison: Comparison, experience: Experience) -> "Shortlist":
        """Cut the comparison down to its most promising candidates, and describe those."""
        wording, features = comparison.wording, comparison.features
        scores = features["plain_score"] = plain_rules.scores(comparison)
        chosen = features["plain_answer"] = plain_rules.answers(comparison, scores)
        best_in_part = np.full(len(wording.parts), -np.inf, np.float32)
        np.maximum.at(best_in_part, comparison.part_of, scores)
        features["behind_in_part"] = best_in_part[comparison.part_of] - scores
        features["behind"] = scores.max() - scores
        # Half of the places go by likeness alone, so that a name not yet in use has a chance.
        by_likeness = (
            features["cosine"] + features["name_share"] + features["part_share"] + 2 * chosen
        )
        by_habit = (
            scores + 2 * features["votes"] + features["best_association"] + 0.3 * features["in_use"]
        )
        promise = np.minimum(_ranks(by_likeness), _ranks(by_habit))
        count = CANDIDATES + CANDIDATES_PER_PART * (len(wording.parts) - 1)
        comparison.keep(np.argsort(promise, kind="stable")[:count])
        experience.add_details(comparison)
        features = comparison.features
        table = np.array(list(features.values()), np.float32).T
        return cls(
            comparison.rows,
            Candidates(table, -3 * features["behind"], *_cues(comparison)),
            comparison.wording_found,
            wording.weights,
            features["morphology"],
            comparison.codes.categories[comparison.rows],
            (features["conflict"] == 0)
            & (features["cosine"] + features["nearest"] > LEAST_LIKENESS),
        )

    def finalists(self, scores: Floats) -> tuple[Integers, Candidates]:
        """The best lines by these scores, with features that compare each with its rivals.

        Two names that explain the same words are rivals, and seldom both right.
        """
        count = FINALISTS + max(len(self.rows) - CANDIDATES, 0) // 2
        lines = np.argsort(-scores, kind="stable")[:count]
        scores, found = scores[lines], self.found[lines]
        weighted = found * self.weights
        masses = weighted.sum(1) + 1

        # In these tables, line i and column j say how candidate j stands to candidate i.
        others = ~np.eye(len(lines), dtype=bool)
        same_kind = (self.morphology[lines, None] == self.morphology[lines]) & others
        same_category = (self.categories[lines, None] == self.categories[lines]) & others
        ahead = np.tril(same_kind)
        odds = np.exp((scores - scores[:, None]).clip(-20, 20))
        overlap = np.minimum(weighted[:, None], weighted).sum(2) / masses[:, None]

        shares = 1 / odds.sum(1)
        rivalry = np.log1p((odds * same_kind * overlap**4).sum(1))
        found_ahead = (ahead[:, :, None] * found).max(1)
        found_by_best = found[ahead.argmax(1)] * ahead.any(1)[:, None]
        beyond_best = (weighted * (found_by_best == 0)).sum(1)
        context = [
            # Its standing among all the finalists.
            scores,
            scores[0] - scores,
            shares,
            np.log1p(np.arange(len(lines))),
            np.log1p(ahead.sum(1)),
            np.log1p((odds * same_kind).sum(1)),
            # Its standing among those that explain the same words, or have a related code.
            rivalry,
            np.log1p((odds * same_kind * overlap.T**4).sum(1)),
            np.log1p((odds * same_category).sum(1)),
            (same_category * shares).sum(1),
            (ahead * overlap).max(1),
            (ahead * overlap.T).max(1),
            # What it explains that better candidates do not.
            np.log1p((weighted * (found_ahead == 0)).sum(1)),
            np.log1p(beyond_best),
            beyond_best / masses,
            # What the best candidate leaves unexplained, and how far ahead that one is.
            np.full(len(lines), (found[0] == 0) @ self.weights / (self.weights.sum() + 1)),
            np.full(len(lines), shares[0]),
        ]
        table = np.hstack([self.candidates.features[lines], np.array(context, np.float32).T])
        no_cues = np.zeros(0, np.int32), np.zeros(len(lines), np.int64)
        return lines, Candidates(table, -rivalry.astype(np.float32), *no_cues)


def _ranks(scores: Floats) -> Integers:
    return (-scores).argsort(kind="stable").argsort()


def _hashed(kind: int, first: Integers, second: Integers | int = 0) -> Integers:
    """A cue's id, by multiplicative hashing. The products are meant to overflow."""
    mixed: Integers = (first * 0x2545F4914F6CDD1D + second + kind * 0x51ED270B) * 0x1E3779B97F4A7C15
    return (mixed >> 40) & (CUES - 1)


def _first_few(points: Integers, wanted: Flags) -> Integers:
    """In each line, the first points that are wanted, padded with 0."""
    order = np.argsort(~wanted, 1, kind="stable")[:, :CROSSED]
    first: Integers = (points * wanted)[np.arange(len(order))[:, None], order]
    return first


def _cues(comparison: Comparison) -> tuple[NDArray[np.int32], Integers]:
    """Each candidate's cues: what it and the wording do not share, and which name it is.

    From these the network learns which differences matter in this hospital, and which do not.
    """
    wording, names = comparison.wording, comparison.name_points
    points = np.broadcast_to(wording.points[: len(wording.text)], comparison.in_part.shape)
    name_missing = (comparison.name_found == 0) & (names > 0)
    missing = (comparison.wording_found == 0) & comparison.in_part & (wording.weights > 0)
    rows = comparison.rows[:, None]
    categories = comparison.codes.categories[rows]
    keys = wording.parts[0].grams
    every = np.ones((len(rows), len(keys)), bool)
    name_few = _first_few(names, name_missing)[:, :, None]
    few = _first_few(points, missing)[:, None]
    name_pair_missing = (name_missing[:, 1:] | name_missing[:, :-1]) & (names[:, 1:] > 0)
    kinds = [
        # The name and its category, alone and with each gram of the wording.
        (_hashed(1, rows), every[:, :1]),
        (_hashed(2, categories), every[:, :1]),
        (_hashed(3, rows, keys), every),
        (_hashed(4, categories, keys), every),
        # The units and pairs that only the name has, and that only the wording has.
        (_hashed(5, names), name_missing),
        (_hashed(6, pairs(names)), name_pair_missing),
        (_hashed(7, points), missing),
        (_hashed(8, pairs(points)), missing[:, 1:] | missing[:, :-1]),
        # One of the first with one of the second, which may stand for each other.
        (_hashed(9, name_few, few), (name_few > 0) & (few > 0)),
        # The units that both have.
        (_hashed(10, names), comparison.name_found > 0),
    ]
    ids = np.hstack([ids.reshape(len(rows), -1) for ids, _present in kinds])
    present = np.hstack([present.reshape(len(rows), -1) for _ids, present in kinds])
    return ids[present].astype(np.int32), present.sum(1)
