"""Scoring predictions against gold records."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.scoring import score
from bingli.annotation.text import is_blank


@dataclass(frozen=True)
class Evaluation:
    pairs: list[tuple[int, Record, Record]]
    """Each gold record that counts, with its number and its prediction."""
    figures: dict[str, Any]
    remarks: list[str]


def evaluate(gold: Iterable[Record], predicted: Iterable[Record]) -> Evaluation:
    """Records are matched by their text. Those that the model learned from do not count."""
    waiting: defaultdict[str, deque[Record]] = defaultdict(deque)
    for record in predicted:
        if record.spans is not None and not is_blank(record.text):
            waiting[record.text].append(record)
    pairs = []
    for number, record in enumerate(gold, 1):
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
        pairs.append((number, record, match))
    if not any(record.spans for _number, record, _match in pairs):
        raise Problem(_("The gold records have no labelled entities to score against."))

    remarks = []
    if any(record.model for _number, record, _match in pairs):
        remarks.append(_("The gold records hold a model's predictions. Are the files swapped?"))
    if spare := sum(map(len, waiting.values())):
        remarks.append(
            _("Predictions left out because they have no gold record: {count}.", count=spare)
        )
    unseen = [pair for pair in pairs if not pair[2].learned]
    if not unseen:
        remarks.append(
            _("This is not a test score: the model learned from every one of these records.")
        )
    elif learned := len(pairs) - len(unseen):
        remarks.append(
            _("Records left out because the model learned from them: {count}.", count=learned)
        )
    pairs = unseen or pairs
    figures = score((ours.spans or (), theirs.spans or ()) for _number, ours, theirs in pairs)
    if figures["predicted"] and not any(
        t["gold"] and t["predicted"] for t in figures["types"].values()
    ):
        remarks.append(_("The gold records and the predictions have no entity type in common."))
    return Evaluation(pairs, figures | {"score_on": "test" if unseen else "training"}, remarks)


def score_table(figures: Mapping[str, Any]) -> tuple[list[str], list[list[Any]]]:
    """Titles and rows: each type, and then all of them."""
    titles = [_("Entity type"), _("Precision"), _("Recall"), _("F1"), _("Gold"), _("Predicted")]
    keys = ("precision", "recall", "f1", "gold", "predicted")
    named = [*figures["types"].items(), (_("All types"), figures)]
    return titles, [[name, *(each[key] for key in keys)] for name, each in named]
