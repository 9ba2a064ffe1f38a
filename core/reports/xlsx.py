"""The xlsx file. openpyxl writes all but the rows, since its cells are ten times too slow."""

import re
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime, timedelta
from functools import cache
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO, NamedTuple
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from bingli.core.reports.coloured import Coloured, Style

# What XML cannot hold goes in Excel's own escape, and so does text that looks like that escape.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SPECIAL = re.compile("[\x00-\x1f\ufffe\uffff_&<>]")
# R's openxlsx reads such a text rightly only from the workbook's table of shared strings.
_GARBLED_INLINE = re.compile(r"[&<>]|\A\s|\s\Z")
_SHARED_STRINGS = "xl/sharedStrings.xml"
_OFFICE = "http://schemas.openxmlformats.org"
_DECLARATIONS = {
    "[Content_Types].xml": f'<Override PartName="/{_SHARED_STRINGS}" ContentType="application/'
    'vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"/>',
    "xl/_rels/workbook.xml.rels": '<Relationship Id="rIdStrings" Target="sharedStrings.xml" '
    f'Type="{_OFFICE}/officeDocument/2006/relationships/sharedStrings"/>',
}
"""The XML that declares the table of shared strings, which openpyxl does not write."""
_EPOCH = datetime(1899, 12, 30)
_BUFFER = 2**20
"""Many small writes would release and retake the GIL so fast that the window would freeze."""


class Styled(NamedTuple):
    """A cell's value with a number format or a background colour."""

    value: str | float | datetime
    number_format: str = "General"
    fill: str = ""


Value = str | float | Styled | Coloured | None
Row = Sequence[Value]


def escaped(text: str) -> str:
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _text(text: str) -> str:
    if _SPECIAL.search(text):
        text = escape(escaped(text), {"\r": "&#13;"})
    # R's openxlsx garbles a cell that has this attribute, so it is written only where it is needed.
    if text != text.strip():
        return f'<t xml:space="preserve">{text}</t>'
    return f"<t>{text}</t>"


@cache
def _font(style: Style | None) -> str:
    if style is None:
        return ""
    dark = "".join(f"{round(part * 0.8):02X}" for part in bytes.fromhex(style[0][1:]))
    struck = "<strike/>" if style[1] else ""
    return f'<rPr><rFont val="Calibri"/><b/>{struck}<color rgb="FF{dark}"/><sz val="11"/></rPr>'


def _content(value: str | float | datetime | Coloured) -> str:
    """A cell's XML after its style. Text is inline, so it can never be taken for a formula."""
    if isinstance(value, str):
        return f' t="inlineStr"><is>{_text(value)}</is></c>' if value else "/>"
    if isinstance(value, Coloured):
        if not (value.marks and value.text.strip()):
            return _content(value.text)
        runs = "".join([f"<r>{_font(style)}{_text(text)}</r>" for text, style in value.runs()])
        return f' t="inlineStr"><is>{runs}</is></c>'
    # Adding 0 turns a bool or an enum into a plain number.
    number = (value - _EPOCH) / timedelta(days=1) if isinstance(value, datetime) else value + 0
    return f"><v>{number}</v></c>"


ROW_NUMBER = b"\0"
"""Stands for the row's number in the XML of a cell, so that one rendering serves every row."""


@cache
def _row_start(height: int) -> bytes:
    return b'<row r="%b" ht="%d" customHeight="1">' % (ROW_NUMBER, height)


class SheetBody:
    """The rows of one sheet, in a temporary file until the workbook is saved."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.rows = file, 0

    def append(self, cells: bytes, height: int) -> None:
        self.rows += 1
        row = _row_start(height) + cells + b"</row>"
        self.file.write(row.replace(ROW_NUMBER, b"%d" % self.rows))


class Package:
    """An xlsx file that is being written. Several sheets can receive rows at the same time."""

    def __init__(self, temporary: ExitStack) -> None:
        self._temporary = temporary
        self._book = Workbook()
        self._book.properties.creator = "Bingli"
        # openpyxl makes a style only for a cell of some sheet. This one is removed before saving.
        self._scratch = self._book.worksheets[0]
        self._bodies: list[tuple[Any, SheetBody]] = []
        self._style, self._cell_start = cache(self._new_style), cache(self._new_cell_start)
        self._shared: dict[str, int] = {}

    def _new_style(self, wrap: bool, bold: bool, number_format: str, fill: str) -> int:
        cell = WriteOnlyCell(self._scratch)
        cell.alignment = Alignment("left", "top", wrap_text=wrap)
        cell.number_format = number_format
        if bold:
            cell.font = Font(name="Calibri", size=11, bold=True)
        if fill:
            cell.fill = PatternFill("solid", fgColor=fill)
        return cell.style_id

    def _new_cell_start(self, place: int, *style: bool | str) -> str:
        return f'<c r="{get_column_letter(place + 1)}\0" s="{self._style(*style)}"'

    def cell(self, value: Value, place: int, *, wrap: bool = False, bold: bool = False) -> bytes:
        """The XML of a cell in the column at `place`, counted from 0."""
        if value is None or value == "":
            return b""
        plain, number_format, fill = value if isinstance(value, Styled) else (value, "General", "")
        if not wrap and isinstance(plain, str) and _GARBLED_INLINE.search(plain):
            content = f' t="s"><v>{self._shared.setdefault(plain, len(self._shared))}</v></c>'
        else:
            content = _content(plain)
        return (self._cell_start(place, wrap, bold, number_format, fill) + content).encode()

    def new_body(self) -> SheetBody:
        return SheetBody(self._temporary.enter_context(TemporaryFile(buffering=_BUFFER)))

    def add(self, title: str, body: SheetBody) -> Any:
        """Add the next sheet. Gives openpyxl's sheet, for its widths and other settings."""
        sheet = self._book.create_sheet(title)
        self._bodies.append((sheet, body))
        return sheet

    def save(self, file: BinaryIO) -> None:
        self._book.remove(self._scratch)
        self._book.save(empty := BytesIO())
        bodies = {sheet.path[1:]: body.file for sheet, body in self._bodies}
        with ZipFile(empty) as parts, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=2) as archive:
            strings = "".join(f"<si>{_text(text)}</si>" for text in self._shared)
            table = f'<sst xmlns="{_OFFICE}/spreadsheetml/2006/main">{strings}</sst>'
            archive.writestr(_SHARED_STRINGS, table)
            for name in parts.namelist():
                if name == _SHARED_STRINGS:
                    continue
                if not (body := bodies.get(name)):
                    archive.writestr(name, _declaring_strings(name, parts.read(name)))
                    continue
                frame = re.sub(rb"<dimension [^>]*>(</dimension>)?", b"", parts.read(name))
                before, after = re.split(rb"<sheetData ?/>|<sheetData></sheetData>", frame)
                with archive.open(name, "w", force_zip64=body.tell() > 2**31 - 2**20) as part:
                    part.write(before + b"<sheetData>")
                    body.seek(0)
                    shutil.copyfileobj(body, part, _BUFFER)
                    part.write(b"</sheetData>" + after)


def _declaring_strings(name: str, part: bytes) -> bytes:
    if name not in _DECLARATIONS or b"sharedStrings" in part:
        return part
    start, tag, end = part.rpartition(b"</")
    return start + _DECLARATIONS[name].encode() + tag + end
