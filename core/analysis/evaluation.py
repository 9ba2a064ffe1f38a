"""Scoring predictions against gold records."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from bingli.annotation.detail_scoring import score_details
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.scoring import score
from bingli.annotation.text import is_blank
from bingli.core.analysis.cases import Pair
from bingli.core.analysis.comparison import compare
from bingli.core.extraction.stages.codes import without_whole_items


@dataclass(frozen=True)
class Evaluation:
    """The score of one file of predictions against a file of gold records."""

    pairs: list[Pair]
    """Each gold record that counts, with its number and its prediction."""
    seen: set[str]
    """The gold mentions in the records that the model learned from."""
    figures: dict[str, Any]
    remarks: list[str]


def evaluate(gold: Iterable[Record], predicted: Iterable[Record]) -> Evaluation:
    """Records are matched by their text. Those that the model learned from do not count."""
    waiting = _by_text(predicted)
    pairs = []
    for number, record in enumerate(map(without_whole_items, gold), 1):
        match = waiting[record.text].popleft() if waiting[record.text] else None
        if record.spans is None or is_blank(record.text):
            continue
        if match is None:
            raise Problem(
                _(
                    "Gold record {number} (in {file}) has no prediction with the same text.",
                    number=number,
                    file=record.source.file,
                )
            )
        pairs.append(Pair(number, record, match))
    if not any(pair.gold.spans for pair in pairs):
        raise Problem(_("The gold records have no labelled entities to score against."))

    remarks = []
    if any(pair.gold.model for pair in pairs):
        remarks.append(_("The gold records hold a model's predictions. Are the files swapped?"))
    if spare := sum(map(len, waiting.values())):
        remarks.append(
            _("Predictions left out because they have no gold record: {count}.", count=spare)
        )
    compared = compare([pairs])
    pairs = compared.by_layer[0]
    remarks += compared.remarks
    figures = score((pair.gold.spans or (), pair.predicted.spans or ()) for pair in pairs)
    if figures["predicted"] and not any(
        t["gold"] and t["predicted"] for t in figures["types"].values()
    ):
        remarks.append(_("The gold records and the predictions have no entity type in common."))
    figures |= score_details([(pair.gold.labelling, pair.predicted.labelling) for pair in pairs])
    score_on = "training" if compared.is_training_score else "test"
    return Evaluation(pairs, compared.seen, figures | {"score_on": score_on}, remarks)


def in_common(first: Iterable[Record], second: Iterable[Record]) -> list[Pair]:
    """The records that both have labelled, matched by their text."""
    waiting = _by_text(second)
    pairs = [
        Pair(number, record, waiting[record.text].popleft())
        for number, record in enumerate(map(without_whole_items, first), 1)
        if record.spans is not None and waiting[record.text]
    ]
    if not pairs:
        raise Problem(_("The two have no labelled record in common."))
    return pairs


def _by_text(records: Iterable[Record]) -> defaultdict[str, deque[Record]]:
    waiting: defaultdict[str, deque[Record]] = defaultdict(deque)
    for record in records:
        if record.spans is not None and not is_blank(record.text):
            waiting[record.text].append(without_whole_items(record))
    return waiting


def score_table(figures: Mapping[str, Any]) -> tuple[list[str], list[list[Any]]]:
    """Titles and rows: each type, and then all of them."""
    titles = [_("Entity type"), _("Precision"), _("Recall"), _("F1"), _("Gold"), _("Predicted")]
    keys = ("precision", "recall", "f1", "gold", "predicted")
    named = [*figures["types"].items(), (_("All types"), figures)]
    return titles, [[name, *(each[key] for key in keys)] for name, each in named]
