"""A cell of the table, the values that it was picked from, and the reasons to check it."""

import math
import re
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from bingli.annotation.dates import Date, parse_date
from bingli.annotation.doubts import ACROSS_COMMA, doubt_reason
from bingli.annotation.language import N_, _
from bingli.annotation.problems import Problem
from bingli.annotation.text import fold, visible
from bingli.core.study.quantities import in_unit, parse_quantity
from bingli.core.study.variables import ValueSource, ValueType, Variable
from bingli.core.terminology.rules import rules


class Code(IntEnum):
    """The values of a yes/no variable. When notes disagree, the one listed first here wins."""

    YES = 1
    SUSPECTED = 2
    DENIED = 0
    UNMENTIONED = 9


CODE_NAMES = {
    Code.YES: N_("Yes"),
    Code.SUSPECTED: N_("Suspected"),
    Code.DENIED: N_("Denied"),
    Code.UNMENTIONED: N_("Not mentioned"),
}
TEXT_SEPARATOR = "；"

CellValue = Code | float | str | Date | None
"""A list of texts is one string, joined by `TEXT_SEPARATOR`. None is an empty cell."""

OLD_ANSWER = "old answer"
NEW_NOTES = "new notes"
SHARED_ANSWER = "shared answer"
SAMPLE_DIFFERS = "sample differs"
UNCOUNTED = "uncounted"
CONFLICT = "disagreement"
UNDATED = "undated"
PARTIAL_DATE = "partial date"
UNREADABLE = "unreadable"
PROPOSED_CODE = "proposed code"
LIMIT = "limit"
UNCERTAIN_INPUT = "input"
DENIED_TOO = "denied too"
SUSPECTED = "suspected"
HINTED = "hinted"
PLANNED = "planned"
LATER_CYCLE = "later cycle"
SEVERAL = "several"
GUESSED_YEAR = "guessed year"
ONLY_NAMED = "only named"
MINOR_OPERATION = "minor operation"
SUSPECTED_TOO = "suspected too"
NO_PREFIX = "no prefix"
NARROWER = "narrower"
BY_SITE = "by site"
STOPPED = "stopped"
NO_DAILY_DOSE = "no daily dose"
ODD_UNIT = "unit"
IMPOSSIBLE = "impossible"

_REASONS = {
    OLD_ANSWER: N_("It was corrected under an earlier definition."),
    NEW_NOTES: N_("A note that was added after the correction says otherwise."),
    SHARED_ANSWER: N_("It was corrected together with other rows."),
    SAMPLE_DIFFERS: N_("The answer in a sample differs from the earlier correction."),
    NO_DAILY_DOSE: N_("The note gives a dose, but not how many times a day it was taken."),
    UNCOUNTED: N_("The text has a word for it that was not counted."),
    CONFLICT: N_("The notes give different values."),
    UNDATED: N_("A mention has no date, or there is no index date to compare it with."),
    PARTIAL_DATE: N_("The date lacks its day."),
    UNREADABLE: N_("A value could not be read as this type."),
    PROPOSED_CODE: N_("A mention has a proposed code that nobody has confirmed."),
    LIMIT: N_("The value is a limit or a range."),
    UNCERTAIN_INPUT: N_("It was worked out from a cell that is flagged."),
    HINTED: N_("The text has a word that suggests it, which does not count."),
    PLANNED: N_("The note has it only as a plan or an allergy, which does not count."),
    LATER_CYCLE: N_("The note plans a later cycle, so the earlier ones were taken as given."),
    SEVERAL: N_("Another report gives a different value."),
    GUESSED_YEAR: N_("No year is written beside it, so the date may be another event's or year's."),
    ONLY_NAMED: N_("The note names it, but does not say that it was given."),
    MINOR_OPERATION: N_("It may be a minor procedure that does not count as an operation."),
    SUSPECTED_TOO: N_("It is stated in one place, and only suspected in another."),
    NO_PREFIX: N_("The stage seems to be pathological, but no prefix is written."),
    NARROWER: N_("The note denies something like it, which was not counted."),
    BY_SITE: N_("It rests on a body site that is named apart from the finding."),
    STOPPED: N_("The notes say only that it was stopped or not tolerated."),
    SUSPECTED: N_("The note only suspects it."),
    DENIED_TOO: N_("It is both stated and denied."),
}
# From the likeliest error to the least likely, by the benchmark's notes.
# None stands for any other doubt of a stage.
_URGENCY = (
    *(OLD_ANSWER, NEW_NOTES, SHARED_ANSWER, SAMPLE_DIFFERS, IMPOSSIBLE, ODD_UNIT, UNREADABLE),
    *(NARROWER, ONLY_NAMED, UNCOUNTED, "incomplete", "total", "wording", BY_SITE),
    *(MINOR_OPERATION, SUSPECTED, PROPOSED_CODE),
    *(CONFLICT, UNDATED, HINTED, SEVERAL, None, PARTIAL_DATE, GUESSED_YEAR, LATER_CYCLE),
    *(SUSPECTED_TOO, NO_DAILY_DOSE, NO_PREFIX, PLANNED, STOPPED, ACROSS_COMMA, LIMIT, DENIED_TOO),
    UNCERTAIN_INPUT,
)


def flag_reason(flag: str) -> str:
    return _(_REASONS[flag]) if flag in _REASONS else doubt_reason(flag)


@cache
def urgency(flag: str) -> int:
    """The flag's rank. The lower the rank, the more likely it is that the cell is wrong."""
    return _URGENCY.index(flag if flag in _URGENCY else None)


class Cell(NamedTuple):
    """A value, with the reasons why a person should check it, the most urgent first."""

    value: CellValue
    flags: tuple[str, ...] = ()
    corrected: bool = False


class Candidate(NamedTuple):
    """One place in a note that may give a cell its value. A column's value has no text range."""

    note: int
    start: int
    end: int
    value: CellValue
    """None if it gives no value, as a relative's disease or an unconvertible number does."""
    date: str = ""
    """The date that the note gives it, if any."""
    doubt: str = ""
    assertion: str = "present"
    rank: int = 0
    """The index of the first preference that it meets. The value is picked from the lowest rank."""
    written: str = ""
    """A column's cell, as the export has it."""


def empty_cell(variable: Variable) -> Cell:
    return Cell(Code.UNMENTIONED if variable.type is ValueType.YES_NO else None)


def is_positive(value: CellValue) -> bool:
    """Whether it is a yes or, for any other type, a value at all."""
    return value is Code.YES if isinstance(value, Code) else value is not None


def value_text(value: CellValue) -> str:
    """The value as people read and type it."""
    if value is None:
        return ""
    if isinstance(value, Date):
        return value.iso
    return value if isinstance(value, str) else f"{value:.10g}"


def parse_value(text: str, variable: Variable) -> CellValue:
    """Parse a value that a person typed or `value_text` wrote. A bad one raises `Problem`."""
    text = text.strip()
    if not text:
        return empty_cell(variable).value
    match variable.type:
        case ValueType.YES_NO:
            word = visible(fold(text))
            for code, spellings in rules("study")["codes"].items():
                if word in spellings:
                    return Code(int(code))
            raise Problem(_("“{text}” should be 1, 2, 0 or 9.", text=text))
        case ValueType.NUMBER:
            quantity = parse_quantity(text)
            number = in_unit(*quantity, variable.unit) if quantity else None
            if number is None or not math.isfinite(number):
                raise Problem(_("“{text}” should be a number, in the variable's unit.", text=text))
            return number
        case ValueType.DATE:
            if date := parse_date(text):
                return Date(date.year, date.month, date.day)
            raise Problem(_("“{text}” should be a date, such as 2019-03-06.", text=text))
    return _category(text, variable)


def _category(text: str, variable: Variable) -> str:
    """A stage or a grade in its one spelling, so that T3 and 3 are one row of Table 1."""
    is_measured = variable.source is ValueSource.MEASUREMENT and not variable.attribute
    form = rules("study")["typed"].get(" ".join(variable.contains)) if is_measured else None
    if not form or variable.type is not ValueType.CATEGORY:
        return text
    if found := re.fullmatch(form["pattern"], fold(text)):
        return found.expand(form["stored"])
    raise Problem(
        _("“{text}” should be a value such as {example}.", text=text, example=form["example"])
    )
