"""The workbook of an evaluation: its tables, and each error in its sentence."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

from bingli.annotation.language import _
from bingli.annotation.text import Sentences
from bingli.core.analysis.cases import KIND_NAMES, Figure, Sheet
from bingli.core.analysis.errors import Analysis
from bingli.core.reports.sheets import Book, Column, tint, workbook
from bingli.core.reports.xlsx import Row, Styled, Value

MOST_VALUES = 30


def write_scores(
    file: BinaryIO, analysis: Analysis, remarks: Sequence[str], more: Sequence[Sheet] = ()
) -> None:
    strict, overlap = analysis.scores()
    slices = [make() for make in analysis.slicings(MOST_VALUES).values()]
    sliced = Sheet(
        _("Slices"),
        [_("Slice by"), _("Value"), *slices[0].columns[1:]],
        [[Figure(sheet.title), *row] for sheet in slices for row in sheet.rows],
    )
    with workbook(file) as book:
        _write(book, strict, remarks)
        for sheet in (
            overlap,
            analysis.kinds(),
            analysis.confusion(),
            sliced,
            analysis.strings(),
            *more,
        ):
            _write(book, sheet)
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
        book.table(_("Errors"), columns, lambda: _error_rows(analysis))


def _write(book: Book, sheet: Sheet, remarks: Sequence[str] = ()) -> None:
    below: list[Row] = [[], *([line] for line in (*sheet.notes, *remarks))]
    rows = [[*map(_cell, row)] for row in sheet.rows]
    book.table(sheet.title, [*map(Column, sheet.columns)], lambda: rows, below if below[1:] else ())


def _cell(figure: Figure) -> Value:
    if isinstance(figure.value, float):
        return Styled(round(figure.value, 2), "0.00")
    return (
        Styled(figure.value, fill=tint("#1d6bb8", 0.5 * figure.shade))
        if figure.shade
        else figure.value
    )


def _error_rows(analysis: Analysis) -> Iterator[Row]:
    for pair in analysis.pairs:
        sentences = Sentences(pair.gold.text)
        for case in sorted(pair.cases, key=lambda case: case.spans):
            if case.kind != "correct":
                sides = ((case.text(s), s.type if s else "") for s in (case.gold, case.predicted))
                first = case.spans[0]
                yield [
                    pair.id,
                    _(KIND_NAMES[case.kind]),
                    *(cell for side in sides for cell in side),
                    first.start,
                    sentences.around(first.start, first.end),
                ]
