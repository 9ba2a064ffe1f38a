"""The sheets that a study adds to a workbook of results."""

from collections.abc import Iterator
from datetime import datetime

from bingli.annotation.language import Language, _, in_language
from bingli.core.privacy.gate import Gate
from bingli.core.reports.findings import DataSheet
from bingli.core.reports.sheets import Book, Column
from bingli.core.reports.source_columns import SourceColumns
from bingli.core.reports.xlsx import Row, Styled
from bingli.core.runtime.progress import Progress
from bingli.core.study.methods import methods_paragraph
from bingli.core.study.study import Sheet
from bingli.core.study.summary import flow_table, flow_titles, table_one, table_one_remarks
from bingli.core.study.table import StudyTable
from bingli.core.study.warnings import table_warnings

STUDY_SHEETS = (
    Sheet.FINDINGS,
    Sheet.CODEBOOK,
    Sheet.FLOW,
    Sheet.TABLE1,
    Sheet.METHODS,
    Sheet.CORRECTIONS,
)


def write_study(
    book: Book, table: StudyTable, source: SourceColumns, gate: Gate, progress: Progress
) -> None:
    chosen, data = table.study.workbook.sheets, DataSheet(table, source, gate)
    if Sheet.FINDINGS in chosen:
        data.write(book, progress)
    if Sheet.CODEBOOK in chosen:
        data.write_codebook(book)
    if Sheet.FLOW in chosen:
        columns = [Column(title, 80, wrap=True) for title in flow_titles()]
        remark = _(
            "A row that lacks a value does not meet the criterion: an inclusion removes it, and "
            "an exclusion keeps it."
        )
        book.table(_("Flow"), columns, lambda: flow_table(table), [[], [remark]])
    if Sheet.TABLE1 in chosen:
        described = table_one(table, data.hidden, data.text)
        columns = [Column(title, 50) for title in described.titles]
        book.table(_("Table 1"), columns, lambda: described.rows, [[], [table_one_remarks()]])
    if Sheet.METHODS in chosen:
        paragraphs = []
        for each in Language:
            with in_language(each):
                paragraphs.append([methods_paragraph(table)])
        book.table(_("Methods"), [Column(_("Methods"), 110, wrap=True)], lambda: paragraphs)
    if Sheet.CORRECTIONS in chosen:
        titles = [_("Row of"), _("Corrected variable"), _("Automatic value"), _("Answer")]
        titles += [_("Answered at"), _("State")]
        book.table(_("Corrections"), list(map(Column, titles)), lambda: _corrections(data, gate))
    for warning in table_warnings(table, gate.number):
        progress.note(warning)


def _corrections(data: DataSheet, gate: Gate) -> Iterator[Row]:
    """Every answer that has not been withdrawn, as the audit trail of the data sheet."""
    table = data.table
    for name in (variable.name for variable in table.variables if variable.name not in data.hidden):
        for row, answers in table.columns[name].answers.items():
            states = [(each, _("Replaced")) for each in answers.current[1:]]
            states += [(each, _("In use")) for each in answers.current[:1]]
            states += [(each, _("Set aside")) for each in (*answers.shared, *answers.outdated)]
            for answer, state in states:
                moment = datetime.fromisoformat(answer.at).astimezone() if answer.at else None
                yield [
                    gate.number(table.row_name(row)),
                    name,
                    data.text(answer.automatic or ""),
                    data.text(answer.value),
                    Styled(moment.replace(tzinfo=None), "yyyy-mm-dd hh:mm") if moment else None,
                    state,
                ]
