"""Tells a disease's name from the grade, stage or 术后 that follows it in a diagnosis."""

from functools import lru_cache

from bingli.annotation.roles import Role
from bingli.annotation.text import fold
from bingli.core.terminology.patterns import Patterns

PATTERNS = Patterns("diagnoses")


@lru_cache(2**12)
def without_ending(mention: str, role: Role) -> str:
    """高血压3级 gives 高血压, and 胃癌术后 gives 胃癌. Only a disease has such an ending."""
    ending = role is Role.DISEASE and PATTERNS.at_the_end.search(fold(mention))
    return mention[: ending.start()] if ending else mention


def as_in_code_lists(diagnosis: str) -> str:
    """The diagnosis without the part of its ending that no code list has."""
    ending = PATTERNS.not_in_code_lists.search(fold(diagnosis))
    return diagnosis[: ending.start()] if ending else diagnosis
