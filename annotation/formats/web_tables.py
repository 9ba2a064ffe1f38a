"""HTML tables and Excel 2003's XML, which hospital systems often save under the name .xls."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from bingli.annotation.formats.documents import html
from bingli.annotation.formats.file import File
from bingli.annotation.formats.layout import known_names, plain, propose
from bingli.annotation.formats.limits import check_cells
from bingli.annotation.formats.spreadsheet import Range, Sheet
from bingli.annotation.language import _

_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"

_WebCell = tuple[str, int, int, int]
"""A cell's text, the columns and rows that it spans, and its column from 1 (0 if not given)."""


def recognises(head: str) -> bool:
    return html.recognises(head) or is_excel_xml(head)


def is_excel_xml(head: str) -> bool:
    return bool(re.search(r"<(\w+:)?Workbook\b", head[:4096])) and _EXCEL[1:-1] in head[:4096]


def is_export(file: File) -> bool:
    """Whether a web page is a table with a row for each visit, and not one patient's note."""
    page = html.parse(file.text())
    tables = [(table, _html_sheet(file, "", table).rows[:200]) for table in _innermost_tables(page)]
    exports = [(table, rows) for table, rows in tables if _has_rows_of_notes(rows)]
    if not exports:
        return False
    for _table, rows in exports:
        layout = propose(rows)
        is_numbered = layout.patient_column or plain(layout.id_column or "序号") != "序号"
        if is_numbered and len(rows) - layout.header_row > 1:
            return True
    # A note may hold a table of results or diagnoses, but it has sentences elsewhere too.
    for table, _rows in exports:
        table.clear(keep_tail=True)
    etree.strip_elements(page, "head", "script", "style")
    return not re.search("[，。]", "".join(page.itertext()))


def _has_rows_of_notes(rows: list[list[str]]) -> bool:
    """A form has labels such as 主诉 down its first column. An export has them only on top."""
    layout = propose(rows)
    header = rows[layout.header_row - 1] if layout.header_row else None
    body = [row for row in rows[layout.header_row :] if any(row) and row != header]
    if not body or not layout.text_columns:
        return False
    if header is None:
        return all(re.fullmatch(r"[A-Za-z]*\d+", row[0]) for row in body)
    labels = [re.split("[:：]", row[0])[0] for row in body]
    return 3 * known_names([label for label in labels if len(label) <= 6]) <= len(body) - 1


def sheets(file: File) -> list[Sheet]:
    text = file.text()
    if is_excel_xml(text):
        try:
            parser = etree.XMLParser(encoding="utf-8", resolve_entities=False)
            book = etree.fromstring(text.lstrip().encode(), parser)
        except etree.LxmlError as error:
            raise file.problem(_("it is damaged, or not a text file or a workbook")) from error
        return [
            _laid_out(file, sheet.get(f"{_EXCEL}Name", ""), _excel_rows(sheet))
            for sheet in book.iter(f"{_EXCEL}Worksheet")
        ]
    if not (tables := _innermost_tables(html.parse(text))):
        raise file.problem(
            _("it is a web page with no table. Open it in Excel and save it as .xlsx")
        )
    return [_html_sheet(file, str(number), table) for number, table in enumerate(tables, 1)]


def _innermost_tables(page: Any) -> list[Any]:
    return [table for table in page.iter("table") if table.find(".//table") is None]


def _html_sheet(file: File, name: str, table: Any) -> Sheet:
    return _laid_out(file, name, map(_html_cells, table.iter("tr")))


def _number(element: Any, attribute: str, default: int) -> int:
    given = element.get(attribute, "").strip()
    return min(int(given), 2**21) if given.isascii() and given.isdigit() else default


def _html_cells(row: Any) -> list[_WebCell]:
    cells = []
    for cell in row.iterchildren("td", "th"):
        etree.strip_elements(cell, "script", "style", with_tail=False)
        for part in cell.iter("br", "p", "div"):
            part.tail = "\u2028" + (part.tail or "")
        lines = "".join(cell.itertext()).split("\u2028")
        text = "\n".join(re.sub(r"[ \t]*[\r\n]\s*", " ", line).strip() for line in lines).strip()
        cells.append((text, _number(cell, "colspan", 1) or 1, _number(cell, "rowspan", 1) or 1, 0))
    return cells


def _excel_rows(sheet: Any) -> Iterator[list[_WebCell]]:
    number = 0
    for row in sheet.iter(f"{_EXCEL}Row"):
        skipped = _number(row, f"{_EXCEL}Index", 0) - number - 1
        yield from [[]] * skipped
        number += max(skipped, 0) + 1
        yield [
            (
                "".join(_excel_text(data) for data in cell.iterchildren(f"{_EXCEL}Data")),
                _number(cell, f"{_EXCEL}MergeAcross", 0) + 1,
                _number(cell, f"{_EXCEL}MergeDown", 0) + 1,
                _number(cell, f"{_EXCEL}Index", 0),
            )
            for cell in row.iterchildren(f"{_EXCEL}Cell")
        ]


def _excel_text(data: Any) -> str:
    text = "".join(data.itertext())
    if data.get(f"{_EXCEL}Type") == "DateTime":
        return text[:19].replace("T", " ").removesuffix(" 00:00:00")
    return text


def _laid_out(file: File, name: str, given: Iterator[list[_WebCell]]) -> Sheet:
    rows: list[list[str]] = []
    merged: list[Range] = []
    busy_until: dict[int, int] = {}
    width = 0
    for top, cells in enumerate(given):
        row: list[str] = []
        for text, across, down, index in cells:
            row += [""] * (index - 1 - len(row))
            while busy_until.get(len(row), 0) > top:
                row.append("")
            width = max(width, len(row) + across)
            check_cells(file, width * (top + 1))
            if down > 1:
                merged.append(((top, len(row)), (top + down - 1, len(row) + across - 1)))
                busy_until |= dict.fromkeys(range(len(row), len(row) + across), top + down)
            row += [text, *[""] * (across - 1)]
        rows.append(row)
    check_cells(file, width * len(rows))
    inside = [(first, (min(bottom, len(rows) - 1), right)) for first, (bottom, right) in merged]
    return Sheet(name, [row + [""] * (width - len(row)) for row in rows], inside, hidden=False)
