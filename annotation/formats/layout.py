"""Which row of a table is its header, and which columns play which part."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bingli.annotation.records import ColumnRoles
from bingli.annotation.text import fold

Rows = Sequence[Sequence[str]]

# Each pattern is tried on every column before the next one is.
_ID = (
    r"(住院|就诊|门诊)(流水|唯一)?(号|号码|编号|id)",
    r"(visit|admission|encounter|hadm)(id|no|number)",
    r"(记录|文书|病历|报告|检查)(编号|id|流水号)|(record|note|report)(id|no|number)",
    r"id|流水号|编号|病案号|病历号",
    r"序号|no",
)
_PATIENT = (
    r"(患者|病人)(唯一)?(id|号|编号|编码|标识|主索引)|(patient|subject)(id|no|number)|mrn|empi",
    r"病案号|病案号码|病历号|登记号",
    r"住院号|住院号码|门诊号",
    r"patient",
)
_DATE = (
    r"(入院|就诊)(日期|时间)|(admission|admit|visit)(date|time)",
    r"(记录|书写|检查|报告)?(日期|时间)|(note|record)?(date|time)",
    r"(?!.*(出生|导出|打印|birth)).*(日期|时间|date)",
)
_TEXT = re.compile(
    r"主诉|病史|(既往|个人|家族|婚育|月经|过敏)史|查体|(体格|辅助|专科)检查|(入院|出院|专科)情况"
    r"|病程|经过|小结|所见|描述|内容|文本|正文|原文|(记录|病历|医嘱|印象|结论|摘要|意见)$"
    r"|text|notes?$|content|history|complaint|narrative|findings|impression"
)
_NOT_TEXT = re.compile(
    r"(号|号码|编码|代码|日期|时间|医师|医生|护士|人|者|类型|类别|状态|名称|姓名|科室|医院|机构"
    r"|地址|住址|单位|电话|籍贯|出生地|id|code|date|time|type|name|address|phone)$"
)
_OTHER = re.compile(r".*(姓名|性别|年龄|科室|诊断)|name|sex|gender|age|department")
_PROSE = re.compile(r"[，。；]")


@dataclass(frozen=True)
class Layout(ColumnRoles):
    """Says how to read a table: where its header is, and what its columns hold."""

    header_row: int
    """Counted from 1, as a spreadsheet shows it; 0 when there is no header."""
    text_columns: tuple[str, ...]


def plain(name: str) -> str:
    """A column's name without case, width, spaces or punctuation."""
    return re.sub(r"[\W_]", "", fold(name))


def _first(patterns: Iterable[str], names: Sequence[str]) -> str | None:
    found = (name for pattern in patterns for name in names if re.fullmatch(pattern, plain(name)))
    return next(found, None)


def roles(names: Sequence[str]) -> tuple[str | None, str | None, str | None]:
    """The id, patient and date columns, going by their names."""
    return _first(_ID, names), _first(_PATIENT, names), _first(_DATE, names)


def _could_be_name(cell: str) -> bool:
    return len(cell) <= 40 and not _PROSE.search(cell) and not re.search(r"\d{4}|^[\d.]+$", cell)


def known_names(row: Sequence[str]) -> int:
    """How many cells are names that hospitals give to columns. 导出时间： is a title's, not one."""
    names = (cell.strip() for cell in row)
    return sum(
        any(roles([name])) or bool(_TEXT.search(plain(name)) or _OTHER.fullmatch(plain(name)))
        for name in names
        if len(name) <= 20 and _could_be_name(name) and not re.search("[:：]", name)
    )


def _header_cells(head: Rows, number: int) -> list[str]:
    """The row's cells. In a header of two rows, a name that spans both is in the upper one."""
    lower = [cell.strip() for cell in head[number - 1]]
    upper = [cell.strip() for cell in head[number - 2]] if number > 1 else []
    pairs = list(zip(upper + [""] * len(lower), lower, strict=False))
    under_group = any(below and not above for above, below in pairs)
    if under_group and sum(map(bool, upper)) > 1 and known_names(upper) and known_names(lower):
        names = [below or above for above, below in pairs]
        if all(_could_be_name(name) and not re.search("[:：]", name) for name in names):
            return names
    return lower


def propose_header(head: Rows) -> int:
    """The row that looks most like names of columns, and fills most of the table's width."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in head[:30]]
    widths = sorted(len(cells) for cells in filled if cells) or [0]
    usual = widths[len(widths) // 2]
    candidates = []
    for number in range(1, len(filled) + 1):
        cells = [cell for cell in _header_cells(head, number) if cell]
        names = sum(map(_could_be_name, cells))
        if cells and 2 * len(cells) > usual and not any(map(_PROSE.search, cells)):
            known = known_names(cells)
            # A lone cell with no known name may as well be a short note, which must not be lost.
            if (known and 2 * names > len(cells)) or (names == len(cells) > 1):
                candidates.append((known, names, -number))
        if len(cells) >= max(usual, 2) and any(map(_PROSE.search, cells)):
            break
    return -max(candidates)[2] if candidates else 0


def letter(index: int) -> str:
    return (letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def column_names(head: Rows, header_row: int) -> list[str]:
    """A distinct name for each column. One with no name goes by its letter."""
    given = (
        _header_cells(head, header_row)
        if 0 < header_row <= len(head)
        else [""] * max(map(len, head), default=0)
    )
    names: list[str] = []
    for index, cell in enumerate(given):
        name = " ".join(cell.replace("\ufeff", "").split()) or letter(index)
        while name in names:
            name = f"{name} ({letter(index)})"
        names.append(name)
    return names


def propose(head: Rows, header_row: int | None = None) -> Layout:
    header_row = propose_header(head) if header_row is None else header_row
    names = column_names(head, header_row)
    parts = roles(names)
    texts = [
        name
        for index, name in enumerate(names)
        if name not in parts
        and _is_text(name, [row[index].strip() for row in head[header_row:] if index < len(row)])
    ]
    # Diagnoses are long in one month's export and short in the next. They stay metadata.
    texts = [name for name in texts if not name.endswith("诊断")] or texts
    return Layout(header_row, tuple(names if len(names) == 1 else texts)).with_roles(parts)


def _is_text(name: str, cells: list[str]) -> bool:
    cells = [cell for cell in cells if cell]
    wordy = [cell for cell in cells if re.search(r"[一-鿿]|[A-Za-z]{3}", cell)]
    if _NOT_TEXT.search(plain(name)) or 2 * len(wordy) < len(cells):
        return False
    if _TEXT.search(plain(name)):
        return True
    prose = sum(
        len(re.findall("[一-鿿 ]", cell)) >= 15 or bool(_PROSE.search(cell)) for cell in wordy
    )
    return prose > 0 and 3 * prose >= len(cells)
