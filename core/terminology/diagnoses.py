"""Tells a disease's name from the grade, stage or 术后 that follows it in a diagnosis."""

import re
from functools import lru_cache

from bingli.annotation.roles import Role
from bingli.annotation.text import fold
from bingli.core.terminology.patterns import Patterns

PATTERNS = Patterns("diagnoses")
_NUMERALS = {"1": "i 一", "2": "ii ll Ⅱ ⅱ 二", "3": "iii lll Ⅲ ⅲ 三", "4": "iv Ⅳ ⅳ 四", "5": "v 五"}
_DIGITS = {numeral: digit for digit, numerals in _NUMERALS.items() for numeral in numerals.split()}


def _without(pattern: re.Pattern[str], mention: str) -> str:
    found = pattern.search(fold(mention))
    return mention[: found.start()] + mention[found.end() :] if found else mention


@lru_cache(2**12)
def with_grade_only(mention: str, role: Role) -> str:
    """A disease without its 术后 or 原因待查: 宫颈癌IB期术后 gives 宫颈癌IB期."""
    return _without(PATTERNS.circumstance, mention) if role is Role.DISEASE else mention


@lru_cache(2**12)
def bare_name(mention: str, role: Role) -> str:
    """高血压3级 gives 高血压, 发热待查 gives 发热, and 心包少量积液 gives 心包积液."""
    if role is Role.DISEASE:
        mention = _without(PATTERNS.last_grade, with_grade_only(mention, role))
        mention = mention.removesuffix("待查") or mention
    return _without(PATTERNS.amount, mention)


def _last_grade(mention: str, role: Role) -> str:
    is_disease = role is Role.DISEASE
    found = is_disease and PATTERNS.last_grade.search(fold(with_grade_only(mention, role)))
    return found[0] if found else ""


def has_grade(mention: str, role: Role) -> bool:
    return bool(_last_grade(mention, role))


def grade_in_digits(mention: str, role: Role) -> str:
    """The numbered grade or stage of a diagnosis, or "". 高血压病Ⅲ级(极高危) gives 3级."""
    found = PATTERNS.grade.search(_last_grade(mention, role))
    grade = found[0].strip() if found else ""
    return PATTERNS.number.sub(lambda number: _DIGITS.get(number[0], number[0]), grade)


def end_of_grade(folded: str, end: int) -> int:
    """Where the grade or stage after a disease's name ends. Without one, that is `end` itself."""
    grade = PATTERNS.graded.match(folded, end)
    return grade.end() if grade else end


def as_in_code_lists(diagnosis: str) -> str:
    """The diagnosis without the part of its ending that no code list has."""
    return _without(PATTERNS.not_in_code_lists, diagnosis)
