"""The sheets of a study: the findings table, its codebook and definitions, and measurements."""

from collections import Counter
from collections.abc import Iterator

from bingli.annotation.language import _
from bingli.annotation.text import Sentences
from bingli.core.extraction.stages.measurements import Measurement, measurements
from bingli.core.reports.sheets import Book, Column
from bingli.core.reports.spool import Spool
from bingli.core.reports.xlsx import Row, Styled, Value
from bingli.core.runtime.progress import Progress
from bingli.core.study.findings import TITLES, definition_cells
from bingli.core.study.table import CODE_NAMES, CONFLICT_RULE, Cell, Code, FindingsTable
from bingli.core.study.validation import Sample
from bingli.core.terminology.names import Names

FLAGGED, CORRECTED, YES = "FFE699", "CFE2F6", "E2F0D9"
VITAL_UNITS = ("℃", "次/分", "mmHg")


def write_findings(book: Book, table: FindingsTable, spool: Spool, progress: Progress) -> None:
    """Nothing stands above or below the table, so that SPSS and R read it as it is."""
    names = [finding.name for finding in table.findings]
    origin = [] if spool.metadata.names else [Column(_("File"))]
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
                *(spool.metadata.cells(first) or [first.source.file]),
                *map(_coded, cells),
                len(table.rows[row]),
                "、".join(name for name, cell in named if cell.flagged),
                "、".join(name for name, cell in named if cell.corrected),
            ]

    book.table(_("Findings"), [*spool.source_columns(ours), *ours], rows)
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


def write_measurements(book: Book, spool: Spool, names: Names) -> None:
    titles = [_("Test"), _("As written"), _("Sign"), _("Value"), _("Second value"), _("Unit")]

    def rows() -> Iterator[Row]:
        for number, record in spool.replay(_("Measurements")):
            if not (found := list(measurements(record))):
                continue
            before, after = spool.around(number, record)
            text, sentences = record.text, Sentences(record.text)
            for each in found:
                yield [
                    *before,
                    _test_name(each, names),
                    text[each.test.start : each.unit[1]],
                    *(each.sign, each.number, each.second, each.standard_unit),
                    sentences.around(each.test.start, each.unit[1]),
                    *after,
                ]

    middle = [*map(Column, titles), Column(_("Sentence"), 90, wrap=True)]
    book.table(_("Measurements"), spool.columns(middle), rows)


def _test_name(read: Measurement, names: Names) -> str:
    """P is the pulse or phosphorus, and 白细胞 in urine is no blood count."""
    written, name = read.name, names.standard(read.name, read.test.type).name
    if read.specimen and read.specimen not in written and read.standard_unit not in VITAL_UNITS:
        return f"{read.specimen} {written}"
    return (
        written
        if len(written) == 1 and written.isascii() and read.standard_unit not in (*VITAL_UNITS, "")
        else name
    )
