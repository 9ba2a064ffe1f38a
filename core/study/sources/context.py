"""What the words around a mention add to its reading. `text` is a note's folded text."""

import re

from bingli.core.study import cells
from bingli.core.study.cells import Code
from bingli.core.study.index import Reading
from bingli.core.study.matching import study_pattern

_REACH = 45
_DATE_REACH = 50
_ONLY_IF_GIVEN = {"dose", "frequency", "route", "cycles", "procedure", "stopped"}
"""The details that a treatment has only if it was given."""


def is_denied(text: str, start: int) -> bool:
    """Guess quickly whether the words at `start` are denied. The guess only affects flags."""
    return _follows("denial_before", text, start)


def is_surely_denied(text: str, start: int) -> bool:
    return _follows("denial_in_clause", text, start)


def planned_treatment(text: str, start: int) -> tuple[Code | None, str]:
    """The value and doubt of a plan. It does not count, unless it is a later cycle: 拟行第3周期."""
    if _follows("later_cycle", text, start):
        return Code.YES, cells.LATER_CYCLE
    return None, cells.PLANNED


def is_only_named(text: str, start: int, end: int, reading: Reading) -> bool:
    """Whether nothing says that an affirmed treatment was given."""
    if reading.assertion == "past" or not _ONLY_IF_GIVEN.isdisjoint(reading.attributes):
        return False
    if study_pattern("admitted_for").match(text, end):
        return True
    return not (
        _follows("given_before", text, start) or study_pattern("given_after").match(text, end)
    )


def lacks_year(text: str, start: int, date: str) -> bool:
    """Whether the year of a mention's date is not written near it."""
    near = text[max(0, start - _DATE_REACH) : start + _DATE_REACH]
    return date[:4] not in near and not re.search(rf"(?<![\d./-]){date[2:4]}[-./年]", near)


def _follows(pattern: str, text: str, start: int) -> bool:
    return bool(study_pattern(pattern).search(text, max(0, start - _REACH), start))
