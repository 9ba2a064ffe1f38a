"""The workbooks of an evaluation and of agreement: tables, and each difference in its sentence."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import BinaryIO

from bingli.annotation.language import N_, _
from bingli.annotation.records import Record
from bingli.annotation.text import Sentences
from bingli.core.analysis.agreement import differences
from bingli.core.analysis.cases import DETAIL_KIND_NAMES, KIND_NAMES, Figure, Pair, Sheet
from bingli.core.analysis.errors import Analysis
from bingli.core.privacy.gate import Gate
from bingli.core.reports.record_sheets import sentence_column
from bingli.core.reports.sheets import Book, Column, tint, workbook
from bingli.core.reports.xlsx import Row, Styled, Value

MOST_VALUES = 30
Shown = Callable[[Pair], Record]
"""Gives a pair's gold record as it may be quoted."""


def write_scores(
    file: BinaryIO,
    analysis: Analysis,
    gate: Gate,
    remarks: Sequence[str],
    more: Sequence[Sheet] = (),
) -> None:
    """The figures come from the records as they are. Whatever is quoted goes through the gate."""
    shown = cache(lambda pair: gate.record(pair.gold))
    strict, overlap = analysis.scores()
    slices = [make() for make in analysis.slicings(MOST_VALUES).values()]
    sliced = Sheet(
        _("Slices"),
        [_("Slice by"), _("Value"), *slices[0].columns[1:]],
        [
            [Figure(sheet.title), _slice_value(sheet.title, value, shown), *figures]
            for sheet in slices
            for value, *figures in sheet.rows
        ],
    )
    strings = analysis.strings()
    strings = replace(
        strings, rows=[[_wrong_string(text, shown), *counts] for text, *counts in strings.rows]
    )
    with workbook(file) as book:
        _write(book, strict, remarks)
        for sheet in (
            overlap,
            analysis.kinds(),
            analysis.confusion(),
            sliced,
            strings,
            *([analysis.details()] if analysis.detail_cases else []),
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
        columns = [*map(Column, names), sentence_column()]
        book.table(_("Errors"), columns, lambda: _error_rows(analysis, shown))


def write_agreement(file: BinaryIO, sheet: Sheet, gate: Gate) -> None:
    """The figures come from the records as they are. Whatever is quoted goes through the gate."""

    @cache
    def gated(pair: Pair) -> tuple[Pair, Sentences]:
        shown = Pair(pair.id, gate.record(pair.gold), gate.record(pair.predicted))
        return shown, Sentences(shown.gold.text)

    def rows() -> Iterator[Row]:
        for first, second, stored in differences(sheet):
            pair, sentences = gated(stored.pair)
            case, row = (
                stored._replace(pair=pair),
                [first, second, _(DETAIL_KIND_NAMES[stored.kind])],
            )
            for span, is_first in ((case.gold, True), (case.predicted, False)):
                row += [case.describe(gold=is_first), span.type if span else ""]
            sentence = ""
            if spans := case.spans:
                sentence = sentences.around(min(spans).start, max(span.end for span in spans))
            yield [pair.id, *row, sentence]

    sides = (
        _(title, side=side) for side in "AB" for title in (N_("{side} says"), N_("Type in {side}"))
    )
    names = (_("Record"), "A", "B", _("Kind"), *sides)
    with workbook(file) as book:
        _write(book, sheet)
        columns = [*map(Column, names), sentence_column()]
        book.table(_("Differences"), columns, rows)


def _slice_value(title: str, value: Figure, shown: Shown) -> Figure:
    """Mask a slice's name, which is the value of a column and may be free text."""
    pair = next((case.pair for case in value.cases), None)
    return Figure(shown(pair).value(title)) if pair and title in pair.gold.meta else value


def _wrong_string(text: Figure, shown: Shown) -> Figure:
    """A string that is masked in any of its notes is masked here."""
    mentions = [shown(case.pair).mention(case.spans[0]) for case in text.cases]
    return Figure(next((each for each in mentions if each != text.value), text.value))


def _write(book: Book, sheet: Sheet, remarks: Sequence[str] = ()) -> None:
    notes: list[Row] = [[line] for line in (*sheet.notes, *remarks)]
    rows = [list(map(_cell, row)) for row in sheet.rows]
    columns = list(map(Column, sheet.columns))
    book.table(sheet.title, columns, lambda: rows, [[], *notes] if notes else ())


def _cell(figure: Figure) -> Value:
    if isinstance(figure.value, float):
        return Styled(round(figure.value, 2), "0.00")
    return (
        Styled(figure.value, fill=tint("#1d6bb8", 0.5 * figure.shade))
        if figure.shade
        else figure.value
    )


def _error_rows(analysis: Analysis, shown: Shown) -> Iterator[Row]:
    for pair in analysis.pairs:
        errors = [case for case in pair.cases if case.kind != "correct"]
        if not errors:
            continue
        record = shown(pair)
        sentences = Sentences(record.text)
        for case in sorted(errors, key=lambda case: case.spans):
            row: list[Value] = [pair.id, _(KIND_NAMES[case.kind])]
            for span in (case.gold, case.predicted):
                row += [record.mention(span), span.type] if span else ["", ""]
            first = case.spans[0]
            yield [*row, first.start, sentences.around(first.start, first.end)]
