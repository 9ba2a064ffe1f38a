"""Size limits, far above real use. A larger file is refused before it fills the memory."""

import re
import zipfile
import zlib
from typing import IO

from bingli.annotation.formats.file import File
from bingli.annotation.language import _

MEGABYTE = 2**20
UNPACKED = 1000 * MEGABYTE
CELLS = 20_000_000
RECORD = 1_000_000
NESTING = 50

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,8})"[^>/]*>')


def check_archive(file: File) -> None:
    """Refuse a huge archive. Python never unpacks more than the sizes that it declares."""
    try:
        with zipfile.ZipFile(file.path) as archive:
            if sum(member.file_size for member in archive.infolist()) > UNPACKED:
                raise file.problem(
                    _("it unpacks to over {size} MB. Split it", size=UNPACKED // MEGABYTE)
                )
            for name in archive.namelist():
                with archive.open(name) as member:
                    check_cells(file, _extent(member))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise file.problem(_("it is damaged, or not a text file or a workbook")) from error


def _extent(sheet: IO[bytes]) -> int:
    """The number of cells up to the last filled one. Reading needs memory for all of them."""
    rows, columns, tail = 0, 0, b""
    while chunk := sheet.read(MEGABYTE):
        cells, tail = _FILLED_CELL.findall(tail + chunk), chunk[-100:]
        rows = max([rows, *(int(row) for _letters, row in cells)])
        for letters in {letters for letters, _row in cells}:
            columns = max(columns, sum((c - 64) * 26**at for at, c in enumerate(letters[::-1])))
    return rows * columns


def check_cells(file: File, cells: int) -> None:
    if cells > CELLS:
        raise file.problem(
            _(
                "a sheet spans over {count:,} cells. Delete stray cells far from the table, or "
                "split it",
                count=CELLS,
            )
        )


def depth(value: object) -> int:
    """How deeply lists and objects are nested in a JSON value."""
    level, count = [value], 0
    while level := [
        inner
        for each in level
        if isinstance(each, list | dict)
        for inner in (each.values() if isinstance(each, dict) else each)
    ]:
        count += 1
    return count
