"""Choosing codes with a few fixed weights, before there are enough codings to learn from."""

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
"""The score of a name that is identical to the wording."""
LEAST_SCORE = 1.5
"""Below this score, not even the best name is given as an answer."""
FURTHER_NAME_SHARE = 0.85
"""A second answer needs this share of its name in the wording."""
FURTHER_NEW_SHARE = 0.7
"""A second answer also needs this share of its match to be unexplained by earlier answers."""
TISSUE_NAME_SHARE = 0.9
TWIN_SHARE = 0.85
"""A rival name that matches this well both ways is a twin. A person must choose between twins."""
SURE_SHARE = 0.94
SURE_LEAD = 0.5


def scores(comparison: Comparison) -> Floats:
    names = [name for name in WEIGHTS if name in comparison.features]
    table = np.array([comparison.features[name] for name in names], np.float32)
    total: Floats = np.array([WEIGHTS[name] for name in names], np.float32) @ table
    return total


def answers(comparison: Comparison, scores: Floats) -> Flags:
    """The best name, then each name that explains a part of the wording that is still unexplained.

    A tumour gets a morphology code as well, if the list has one for its wording.
    """
    features, weights = comparison.features, comparison.wording.weights
    morphology = features["morphology"] > 0
    order = np.argsort(-scores, kind="stable")
    chosen = np.zeros(len(scores), bool)
    possible = order[(~morphology & (scores >= LEAST_SCORE) & (features["conflict"] == 0))[order]]
    further = possible[1:][features["name_share"][possible[1:]] >= FURTHER_NAME_SHARE]
    explained = np.zeros(len(weights), np.float32)
    for line in (*possible[:1], *further):
        found = comparison.wording_found[line] * weights
        if np.maximum(found - explained, 0).sum() >= FURTHER_NEW_SHARE * found.sum():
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
    is never sure, as an approach such as 腹腔镜下 is written once for all of them. Nor is a
    heading that has fuller codes under it, or a name that a rival comes close to.
    """
    features, codes = comparison.features, comparison.codes
    shares = np.minimum(features["name_share"], features["part_share"])
    result = np.zeros(len(scores), bool)
    name_rows = codes.name_rows[comparison.rows]
    exact = features["exact"] > 0
    spelled = exact | (features["exact_core"] > 0)
    is_diagnosis = codes.kind is ListKind.DIAGNOSES
    if is_diagnosis:
        fitting = spelled & features["is_clause"] & ~features["morphology"]
    else:
        fitting = features["is_whole"] & (spelled | (shares > SURE_SHARE))
    for line in np.flatnonzero(fitting & ~features["heading"] & ~codes.ambiguous[comparison.rows]):
        rivals = (comparison.part_of == comparison.part_of[line]) & (name_rows != name_rows[line])
        rivals &= ~features["morphology"]
        twins = rivals & (shares > TWIN_SHARE)
        if exact[line]:
            result[line] = not (features["breadth"][twins] < features["breadth"][line]).any()
        elif spelled[line] and not is_diagnosis:
            result[line] = not twins.any()
        else:
            result[line] = scores[line] - scores[rivals].max(initial=0) > SURE_LEAD
    return result
