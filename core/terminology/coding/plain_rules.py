"""Choosing codes with a few weights set by hand, before there are enough codings to learn from."""

import numpy as np

from bingli.core.terminology.coding.comparison import Comparison
from bingli.core.terminology.coding.units import Flags, Floats
from bingli.core.terminology.coding.values import ListKind

WEIGHTS = {
    "name_share": 1.0,
    "part_share": 1.0,
    "name_share_anywhere": 0.5,
    "cosine": 0.5,
    "whole_share": 0.5,
    "part_size": 0.2,
    "breadth": -0.2,
    "conflict": -1.0,
    "implied_key_word_lost": -0.1,
    "other_site": -0.3,
    "cut_sites": -0.1,
    # These are 0 until a person has confirmed some codings.
    "votes": 0.5,
    "in_use": 0.1,
}
FULL_SCORE = 3.5
"""What a name scores that is the same as the wording."""
LEAST_SCORE = 1.5
"""Below this, a name is no answer, even if it is the best."""
FURTHER_NAME_SHARE = 0.85
"""A second answer needs this share of its name in the wording."""
FURTHER_NEW_SHARE = 0.7
"""And this share of what it matches must not be matched by an earlier answer."""
TISSUE_NAME_SHARE = 0.9
TWIN_SHARE = 0.85
"""Another name that has this share both ways is a twin, and a person should choose between them."""
SURE_SHARE = 0.94
SURE_LEAD = 0.5


def scores(comparison: Comparison) -> Floats:
    total = np.zeros(len(comparison.rows), np.float32)
    for name, weight in WEIGHTS.items():
        total += weight * comparison.features.get(name, np.float32(0))
    return total


def answers(comparison: Comparison, scores: Floats) -> Flags:
    """The best name, then each name that explains a part of the wording that is still unexplained.

    A tumour gets a morphology code as well, if the list has one for its wording.
    """
    features, weights = comparison.features, comparison.wording.weights
    morphology = features["morphology"] > 0
    order = np.argsort(-scores, kind="stable")
    chosen = np.zeros(len(scores), bool)
    possible = ~morphology & (scores >= LEAST_SCORE) & (features["conflict"] == 0)
    further = features["name_share"] >= FURTHER_NAME_SHARE
    explained = np.zeros(len(weights), np.float32)
    for line in order[possible[order]]:
        if chosen.any() and not further[line]:
            continue
        found = comparison.wording_found[line] * weights
        if (found - explained).clip(min=0).sum() >= FURTHER_NEW_SHARE * found.sum():
            chosen[line] = True
            explained = np.maximum(explained, found)
    named = morphology & (features["name_share"] > TISSUE_NAME_SHARE) & (features["cut_sites"] == 0)
    for line in order[named[order]][:1]:
        if features["exact"][line] and features["is_whole"][line]:
            # 鳞状细胞癌 alone names no site.
            chosen &= features["name_site_missing"] == 0
        is_tumour = comparison.codes.tumour[comparison.rows[chosen]].any()
        chosen[line] = is_tumour or features["within"][line] > 0
    return chosen


def sure(comparison: Comparison, scores: Floats) -> Flags:
    """The names that the wording spells out, so that they need no review if they are answers.

    That is the whole wording, or a diagnosis between punctuation marks. One operation of several
    is never sure, as an approach such as 腹腔镜下 is written once for all of them.
    """
    features, codes = comparison.features, comparison.codes
    shares = np.minimum(features["name_share"], features["part_share"])
    rivals = (comparison.part_of[:, None] == comparison.part_of) & ~features["morphology"]
    name_rows = codes.name_rows[comparison.rows]
    rivals &= name_rows[:, None] != name_rows
    twins = rivals & (shares > TWIN_SHARE)
    alone = ~twins.any(1)
    fuller_twin = (twins & (features["breadth"] < features["breadth"][:, None])).any(1)
    spelled = ((features["exact"] > 0) & ~fuller_twin) | ((features["exact_core"] > 0) & alone)
    whole = features["is_whole"]
    if codes.kind is ListKind.DIAGNOSES:
        found = spelled & (
            whole | (features["is_clause"] & ~features["morphology"] & (features["breadth"] == 0))
        )
    else:
        lead = scores - np.where(rivals, scores, 0).max(1)
        found = whole & (spelled | ((shares > SURE_SHARE) & (lead > SURE_LEAD)))
    result: Flags = found & ~codes.ambiguous[comparison.rows]
    return result
