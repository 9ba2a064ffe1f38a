"""Scores a BERT on labelled records while it is being made."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from bingli.annotation.detail_scoring import score_details
from bingli.annotation.records import Record
from bingli.annotation.scoring import score
from bingli.core.models.bert.tagger import Tagger


def all_scores(tagger: Tagger, records: Sequence[Record]) -> dict[str, Any]:
    """The entities' scores. A model with further heads gets theirs too, and the mean F1."""
    found = tagger.extract(record.text for record in records)
    scores = score(zip((record.spans or () for record in records), found, strict=True))
    if not tagger.plan:
        return scores
    scores |= detail_scores(tagger, records)
    return scores | {"merit": fmean(each_f1(scores))}


def each_f1(scores: dict[str, Any]) -> list[float]:
    """The F1 of the entities, and of the attributes and the relations if the records have any."""
    parts = (scores[name] for name in ("attributes", "relations") if name in scores)
    return [scores["f1"], *(part["f1"] for part in parts if part["gold"])]


def detail_scores(tagger: Tagger, records: Sequence[Record]) -> dict[str, Any]:
    """The scores of the attributes and relations, with the right entities given."""
    pairs = zip((record.labelling for record in records), tagger.describe(records), strict=True)
    return score_details(list(pairs), tagger.plan.values)
