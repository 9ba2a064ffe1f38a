"""Finds a table's header, and proposes what each of its columns holds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bingli.annotation.patients import is_placeholder
from bingli.annotation.records import ColumnRoles
from bingli.annotation.text import fold

Rows = Sequence[Sequence[str]]

# For each role, the best titles come first. A pattern is tried on every column before the next.
_VISIT = (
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
    # The day of writing comes first, since all the notes of a stay share the day of admission.
    r"(病程)?(记录|书写)(日期|时间)|(note|record|chart)(date|time)",
    r"(入院|就诊)(日期|时间)|(admission|admit|visit)(date|time)",
    r"(检查|报告)?(日期|时间)|date|time",
    r"(?!.*(出生|导出|打印|birth)).*(日期|时间|date)",
)
_NOTES = re.compile(
    r"主诉|病史|(既往|个人|家族|婚育|月经|过敏)史|查体|(体格|辅助|专科)检查|(入院|出院|专科)情况"
    r"|病程|经过|小结|所见|描述|内容|文本|正文|原文|(记录|病历|医嘱|印象|结论|摘要|意见)$"
    r"|text|notes?$|content|history|complaint|narrative|findings|impression"
)
_NEVER_NOTES = re.compile(
    r"(号|号码|编码|代码|日期|时间|医师|医生|护士|人|者|类型|类别|状态|名称|姓名|科室|医院|机构"
    r"|地址|住址|单位|电话|籍贯|出生地|id|code|date|time|type|name|address|phone)$"
)
_OTHER_KNOWN = re.compile(r".*(姓名|性别|年龄|科室|诊断)|name|sex|gender|age|department")

# 出院诊断, 其他诊断1, 疾病名称, Discharge diagnosis, and the pinyin initials in CYZD or QTZD1.
_DIAGNOSIS = re.compile(
    r"诊断|疾病名|病名|[合并][并发]症|diagnos[ie]s|diag(\d|name|desc|$)|dx(\d|name|desc|$)"
    r"|comorbidit|diseasename|^(ry|cy|mz|zy|qt|bl)zd(mc)?\d*$"
)
_CODE = re.compile(r"码|code|icd(?!.*(名|诊断$|name|desc))")
# These columns are about a diagnosis, or hold reasoning, and do not name the patient's diseases.
_ABOUT_A_DIAGNOSIS = re.compile(
    r"日期|时间|医师|医生|科室|医院|机构|类型|类别|分类|级别|状态|符合|标[志识记]|是否|有无|顺序"
    r"|病情|情况|转归|疗效|依据|意见|结论|经过|分析|计划|[人者号数量]\d*$"
    r"|date|time|type|doctor|physician|status|flag|seq|rank|count|(id|no|num|number)\d*$"
)
_OPERATION = re.compile(
    r"(主要?|其[他它])?手术([及和与]?操作)?\d*名称\d*|(主要?|其[他它])手术([及和与]?操作)?\d*"
    r"|(operation|procedure|surgery)name\d*"
)
_DIFFERENTIAL = re.compile(r"鉴别|differential")
# A code or a number: I10.x00, E11.401+G63.2* or 3.
_CODE_CELL = re.compile(r"([A-Za-z]{0,3}\d[\dxX.]*[\s,;/+*，；、]*)++")
_PROSE = re.compile(r"[，。；]")


@dataclass(frozen=True)
class Layout(ColumnRoles):
    """Says how to read a table: where its header is, and what its columns hold."""

    header_row: int
    """Counted from 1, as a spreadsheet shows it; 0 when there is no header."""
    text_columns: tuple[str, ...]


def plain(name: str) -> str:
    """A column's title without case, width, spaces or punctuation."""
    return re.sub(r"[\W_]", "", fold(name))


def usual_words(name: str) -> str:
    """A column's title with only the usual words for notes, so that 王建国病程 gives 病程."""
    kinds = "现(?=病史)|首次|日常|入院|出院|门诊|急诊|查房|手术|病理|影像|超声|检查|诊疗|诊断|护理"
    return "".join(found[0] for found in re.finditer(f"{_NOTES.pattern}|{kinds}", plain(name)))


def roles(names: Sequence[str]) -> tuple[str | None, str | None, str | None]:
    """The columns that hold the visit's number, the patient's number and the date."""
    return _first(_VISIT, names), _first(_PATIENT, names), _first(_DATE, names)


def _first(patterns: Iterable[str], names: Sequence[str]) -> str | None:
    found = (name for pattern in patterns for name in names if re.fullmatch(pattern, plain(name)))
    return next(found, None)


def is_diagnosis(name: str) -> bool:
    """Whether the column names diagnoses."""
    title = plain(name)
    return bool(_DIAGNOSIS.search(title)) and not (
        _CODE.search(title) or _ABOUT_A_DIAGNOSIS.search(title)
    )


def lists_findings(name: str) -> bool:
    """Whether the column's title says that it lists diagnoses or operations, as 出院诊断 does."""
    return is_diagnosis(name) or bool(_OPERATION.fullmatch(plain(name)))


def is_diagnosis_code(name: str) -> bool:
    return bool(re.search("诊断|疾病|diag|dx|icd", plain(name)) and _CODE.search(plain(name)))


def _could_be_name(cell: str) -> bool:
    return len(cell) <= 40 and not _PROSE.search(cell) and not re.search(r"\d{4}|^[\d.]+$", cell)


def known_names(row: Sequence[str]) -> int:
    """How many cells are common titles of columns. A label such as 导出时间： is not one."""
    names = (cell.strip() for cell in row)
    return sum(
        _is_known(name)
        for name in names
        if len(name) <= 20 and _could_be_name(name) and not re.search("[:：]", name)
    )


def _is_known(name: str) -> bool:
    title = plain(name)
    is_common = _NOTES.search(title) or _OTHER_KNOWN.fullmatch(title)
    return bool(is_common) or any(roles([name])) or is_diagnosis(name)


def _header_cells(head: Rows, number: int) -> list[str]:
    """The row's cells. In a header of two rows, a title that spans both is in the upper row."""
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
            # A single cell with no known title may be a short note, so it is not a header.
            if (known and 2 * names > len(cells)) or (names == len(cells) > 1):
                candidates.append((known, names, -number))
        if len(cells) >= max(usual, 2) and any(map(_PROSE.search, cells)):
            break
    return -max(candidates)[2] if candidates else 0


def letter(index: int) -> str:
    """The name that a spreadsheet gives to a column: A for 0, and AA for 26."""
    return (letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def column_names(head: Rows, header_row: int) -> list[str]:
    """A distinct name for each column. A column with no title is named by its letter."""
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
    """The layout that the titles and the first rows suggest."""
    header_row = propose_header(head) if header_row is None else header_row
    names = column_names(head, header_row)
    parts = roles(names)
    texts = [
        name
        for index, name in enumerate(names)
        if name not in parts
        and _is_text(name, [row[index].strip() for row in head[header_row:] if index < len(row)])
    ]
    return Layout(header_row, tuple(names if len(names) == 1 else texts)).with_roles(parts)


def _is_text(name: str, cells: list[str]) -> bool:
    cells = [cell for cell in cells if cell]
    if lists_findings(name):
        named = [cell for cell in cells if not is_placeholder(cell)]
        codes = [cell for cell in named if _CODE_CELL.fullmatch(cell)]
        return 2 * len(codes) <= len(named) and not _DIFFERENTIAL.search(plain(name))
    wordy = [cell for cell in cells if re.search(r"[一-鿿]|[A-Za-z]{3}", cell)]
    if _NEVER_NOTES.search(plain(name)) or 2 * len(wordy) < len(cells):
        return False
    if _NOTES.search(plain(name)):
        return True
    prose = sum(
        len(re.findall("[一-鿿 ]", cell)) >= 15 or bool(_PROSE.search(cell)) for cell in wordy
    )
    return prose > 0 and 3 * prose >= len(cells)
