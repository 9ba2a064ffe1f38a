"""The workbook of an evaluation: the scores, and each error in its sentence."""

from collections.abc import Iterator
from typing import BinaryIO

from bingli.annotation.language import N_, _
from bingli.annotation.records import Record, Span
from bingli.annotation.scoring import pair_up
from bingli.annotation.text import Sentences
from bingli.core.evaluation import Evaluation, score_table
from bingli.core.reports.sheets import Column, Row, workbook

ERROR_NAMES = {
    "spurious": N_("Spurious"),
    "missed": N_("Missed"),
    "boundary": N_("Wrong boundary"),
    "type": N_("Wrong type"),
}


def write_scores(file: BinaryIO, evaluation: Evaluation) -> None:
    titles, rows = score_table(evaluation.figures)
    errors = evaluation.figures["errors"]
    below: list[Row] = [[], *([_(ERROR_NAMES[kind]), errors[kind]] for kind in errors), []]
    with workbook(file) as book:
        remarks = [[remark] for remark in evaluation.remarks]
        book.table(
            _("Scores"), [Column(title) for title in titles], lambda: rows, [*below, *remarks]
        )
        names = (
            _("Record"),
            _("Error"),
            _("Gold"),
            _("Gold type"),
            _("Predicted"),
            _("Predicted type"),
            _("Start"),
        )
        columns = [*map(Column, names), Column(_("Sentence"), 90, wrap=True)]
        book.table(_("Errors"), columns, lambda: _error_rows(evaluation))


def _error_rows(evaluation: Evaluation) -> Iterator[Row]:
    for number, gold, predicted in evaluation.pairs:
        sentences = Sentences(gold.text)
        for pairing in pair_up(gold.spans or (), predicted.spans or ()):
            if pairing.kind != "correct" and (span := pairing.gold or pairing.predicted):
                sides = (*_side(gold, pairing.gold), *_side(gold, pairing.predicted))
                sentence = sentences.around(span.start, span.end)
                yield [number, _(ERROR_NAMES[pairing.kind]), *sides, span.start, sentence]


def _side(record: Record, span: Span | None) -> tuple[str, str]:
    return (record.mention(span), span.type) if span else ("", "")
