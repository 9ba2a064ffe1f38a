"""The sheets of a study: the findings table and its codebook."""

from collections import Counter
from collections.abc import Iterator

from bingli.annotation.language import _
from bingli.core.reports.sheets import Book, Column
from bingli.core.reports.source_columns import SourceColumns
from bingli.core.reports.xlsx import Row, Styled, Value
from bingli.core.runtime.progress import Progress
from bingli.core.study.findings import TITLES, definition_cells
from bingli.core.study.table import CODE_NAMES, CONFLICT_RULE, Cell, Code, FindingsTable
from bingli.core.study.validation import Sample

FLAGGED, CORRECTED, YES = "FFE699", "CFE2F6", "E2F0D9"


def write_findings(
    book: Book, table: FindingsTable, source: SourceColumns, progress: Progress
) -> None:
    """Nothing stands above or below the table, so that SPSS and R read it as it is."""
    names = [finding.name for finding in table.findings]
    origin = [] if source.metadata.names else [Column(_("File"))]
    tail = [Column(_("Records")), Column(_("To check"), 40), Column(_("Corrected"), 40)]
    ours = [*origin, *map(Column, names), *tail]
    counts: list[Counter[object]] = []

    def rows() -> Iterator[Row]:
        counts[:] = [Counter() for _name in names]
        stage = _("Writing the sheet {name}", name=_("Findings"))
        for row in progress.each(stage, range(len(table.rows)), len(table.rows)):
            cells = [table.cell(row, column) for column in range(len(names))]
            for count, cell in zip(counts, cells, strict=True):
                count.update([cell.code, "flagged" * cell.flagged, "corrected" * cell.corrected])
            named = list(zip(names, cells, strict=True))
            first = table.notes(row)[0].about
            yield [
                *(source.metadata.cells(first) or [first.source.file]),
                *map(_coded, cells),
                len(table.rows[row]),
                "、".join(name for name, cell in named if cell.flagged),
                "、".join(name for name, cell in named if cell.corrected),
            ]

    book.table(_("Findings"), [*source.own_columns(ours), *ours], rows)
    _write_codebook(book, table, counts)
    unmatched = [
        n
        for n, count in zip(names, counts, strict=True)
        if count[Code.UNMENTIONED] == len(table.rows)
    ]
    if unmatched and table.study.findings:
        progress.note(_("No patient has a mention of: {names}", names="、".join(unmatched)))


def _coded(cell: Cell) -> Value:
    fill = FLAGGED if cell.flagged else CORRECTED if cell.corrected else YES * (cell.code == 1)
    return Styled(int(cell.code), fill=fill)


def _write_codebook(book: Book, table: FindingsTable, counts: list[Counter[object]]) -> None:
    titles = [
        *map(_, TITLES.values()),
        *(f"{code} = {_(CODE_NAMES[code])}" for code in Code),
        _("To check"),
        _("Corrected"),
    ]
    rows: list[Row] = [
        [*definition_cells(finding), *(count[key] for key in (*Code, "flagged", "corrected"))]
        for finding, count in zip(table.findings, counts, strict=True)
    ]
    lines = [
        _("A row of the Findings sheet is one visit.")
        if table.study.by_visit
        else _(
            "A row of the Findings sheet is one patient, with the source's columns from their "
            "earliest note. Notes with no patient ID go by visit."
        ),
        _("1 = present, or stated as history if history counts. 2 = suspected. 0 = denied."),
        _(
            "9 = not mentioned, or only as a relative's, a plan or an allergy. It does not mean "
            "absent: declare it a missing value, or recode it."
        ),
        _(CONFLICT_RULE),
        _("Flagged cells are yellow, and listed under “To check”. Corrected ones are blue."),
        _("A word also stands for its synonyms. * is any characters, and =词 is exactly 词."),
    ]
    sample = Sample.of(table)
    lines.append(sample.report() if sample.read else _("No sample of these cells was checked."))
    columns = [Column(title, 44, wrap=True) for title in titles]
    book.table(_("Codebook"), columns, lambda: rows, [[], *([line] for line in lines)])
