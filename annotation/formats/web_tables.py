"""What hospital systems save under the name .xls: HTML tables, and Excel 2003's XML."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from bingli.annotation.formats.file import File
from bingli.annotation.formats.limits import check_cells
from bingli.annotation.formats.spreadsheet import Range, Sheet
from bingli.annotation.language import _

SUFFIXES = (".htm", ".html")
_START = re.compile(
    r"\s*<(\?xml|!doctype|!--|html|head|body|meta|style|div|table|workbook)\b", re.I
)
_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"

_WebCell = tuple[str, int, int, int]
"""Its text, how many columns and rows it spans, and its column from 1, or 0 for the next."""


def recognises(head: str) -> bool:
    return bool(_START.match(head)) or head.lstrip().startswith("<!--")


def sheets(file: File) -> list[Sheet]:
    text = file.text()
    try:
        if re.search(r"<(\w+:)?Workbook\b", text[:4096]) and _EXCEL[1:-1] in text[:4096]:
            parser = etree.XMLParser(encoding="utf-8", resolve_entities=False)
            book = etree.fromstring(text.lstrip().encode(), parser)
            return [
                _laid_out(file, sheet.get(f"{_EXCEL}Name", ""), _excel_rows(sheet))
                for sheet in book.iter(f"{_EXCEL}Worksheet")
            ]
        # In a note, <0.01 and a bare < are text, as in a browser.
        page = etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    except (etree.LxmlError, ValueError) as error:
        raise file.problem(_("it is damaged, or not a text file or a workbook")) from error
    tables = (
        [t for t in page.iter("table") if t.find(".//table") is None] if page is not None else []
    )
    if not tables:
        raise file.problem(
            _("it is a web page with no table. Open it in Excel and save it as .xlsx")
        )
    return [
        _laid_out(file, str(n), map(_html_cells, t.iter("tr"))) for n, t in enumerate(tables, 1)
    ]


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
