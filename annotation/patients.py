"""The one parser for patients' and visits' numbers."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from bingli.annotation.text import visible

# What people and programs write where there is no number, in capitals and without punctuation.
_PLACEHOLDER = re.compile(
    r"""0?|0{5,}|9{6,}|X+
    |NULL|NIL|NONE|NA|NAN|NAT|UNKNOWN|UNK|UNDEFINED|MISSING|EMPTY|BLANK|TBD|FALSE
    |暂?[无缺](.{0,3}号码?|失)?|空[白值]?|没有|不[详明清祥]|同上
    |未(知|填写?|录入?|提供|建档|登记|分配)|待(补充?|定|查|填写?)""",
    re.VERBOSE,
)
# The empty value of a database dump, a negative code such as -1, and Excel's errors.
_MISSING_CODE = re.compile(r"\\+N|-(1|9+)|#[A-Z/0]+[!?]")
# Exports write ="0012" or '0012 to keep Excel from dropping the zeros.
_QUOTED = re.compile(r"""=?"(.*)"|'(.*?)'?""")
# A number that was saved as a quantity: 123.0 or 1,234,567.
_QUANTITY = re.compile(r"(\d+|\d{1,3}(?:,\d{3})+)(?:\.0+)?")
# 2.02403E+11. A bare 12E3 may be a real code.
_SCIENTIFIC = re.compile(r"(\d)(?:[.,](\d+)E\+?|E\+)(\d\d?)")
_EXCEL_DIGITS = 15
_SHOWN_DIGITS = 6
_SHORTEST_ROUNDED = 12


@lru_cache(maxsize=2**16)
def parse_number(cell: str) -> str:
    """Normalise the number in a cell. Return "" if the cell identifies nobody.

    Width, case, spaces, invisible characters, ="…" and .0 make no difference. Leading zeros do,
    so 0123 is not 123. Placeholders, and numbers that were rounded or masked, give "".
    """
    number = _normalised(cell)
    if is_placeholder(cell) or is_rounded(cell) or is_masked(cell):
        return ""
    return number


def is_placeholder(cell: str) -> bool:
    """Whether the cell is empty, or holds a word for empty such as NULL, 无 or -."""
    number = _normalised(cell)
    letters = re.sub(r"[\W_]", "", number)
    return bool(_PLACEHOLDER.fullmatch(letters) or _MISSING_CODE.fullmatch(number))


def is_rounded(cell: str) -> bool:
    """Whether the cell is a number such as 2.02403E+11, which has lost its last digits."""
    return bool(_SCIENTIFIC.fullmatch(_normalised(cell)))


def is_masked(cell: str) -> bool:
    """Whether the cell is a number such as 2024****12, which many patients can share."""
    return "**" in _normalised(cell) and not is_placeholder(cell)


def may_be_truncated(number: str) -> bool:
    """Whether the number looks as if Excel had replaced its last digits by zeros.

    Excel keeps 15 digits, or only 6 of a long number that it saved as 2.02403E+11. A real
    number can end in zeros too, so only the whole column can tell.
    """
    if not number.isdecimal() or not _SHORTEST_ROUNDED <= len(number) < 100:
        return False
    if len(number) <= _EXCEL_DIGITS:
        return not number[_SHOWN_DIGITS:].strip("0")
    as_excel_keeps_it = int(float(f"{int(number):.{_EXCEL_DIGITS}g}"))
    return not number[_EXCEL_DIGITS:].strip("0") or int(number) == as_excel_keeps_it


def differing_by_zeros(numbers: Iterable[str]) -> list[list[str]]:
    """The groups of numbers that differ only by leading zeros, such as 0123 and 123."""
    groups: defaultdict[str, set[str]] = defaultdict(set)
    for number in numbers:
        groups[number.lstrip("0")].add(number)
    return [sorted(group) for group in groups.values() if len(group) > 1]


@lru_cache(maxsize=16)
def _normalised(cell: str) -> str:
    text = visible(unicodedata.normalize("NFKC", cell)).upper()
    text = re.sub("[‐–—−]", "-", text)
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1] or quoted[2] or ""
    if quantity := _QUANTITY.fullmatch(text):
        return quantity[1].replace(",", "")
    scientific = _SCIENTIFIC.fullmatch(text)
    if scientific and len(scientific[2] or "") == int(scientific[3]) < _EXCEL_DIGITS:
        # Every digit is still there.
        return scientific[1] + (scientific[2] or "")
    return text
