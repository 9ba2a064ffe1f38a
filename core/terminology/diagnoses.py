"""Tells a disease's name from the grade, stage or 术后 that follows it in a diagnosis."""

import re
from functools import lru_cache

from bingli.annotation.roles import Role
from bingli.annotation.text import fold
from bingli.core.terminology.patterns import Patterns

PATTERNS = Patterns("diagnoses")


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


def has_grade(mention: str, role: Role) -> bool:
    is_disease = role is Role.DISEASE
    return is_disease and bool(PATTERNS.last_grade.search(fold(with_grade_only(mention, role))))


def end_of_grade(folded: str, end: int) -> int:
    """Where the grade or stage after a disease's name ends. Without one, that is `end` itself."""
    grade = PATTERNS.graded.match(folded, end)
    return grade.end() if grade else end


def as_in_code_lists(diagnosis: str) -> str:
    """The diagnosis without the part of its ending that no code list has."""
    return _without(PATTERNS.not_in_code_lists, diagnosis)
