"""Inclusion and exclusion criteria, and the counts for a flow chart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from bingli.annotation.language import N_, _
from bingli.annotation.problems import Problem
from bingli.core.study.cells import parse_value, value_text
from bingli.core.study.variables import ValueSource, ValueType, Variable

# The two functions that the criteria dialog writes. A description gives them in words.
_KNOWN = re.compile(r"\bknown\((\[[^\]]+\])\)")
_CONTAINS = re.compile(r'\bcontains\((\[[^\]]+\]), ("[^"]*")\)')


@dataclass(frozen=True)
class Criterion:
    """A condition on variables. A row that lacks a needed value does not meet it."""

    formula: str
    excludes: bool = False
    """Whether the rows that meet it are left out. Otherwise only they are kept."""

    @property
    def variable(self) -> Variable:
        """The yes/no variable that says which rows meet it."""
        return Variable(f"[{self.formula}]", source=ValueSource.FORMULA, formula=self.formula)

    @property
    def asks_only_for_values(self) -> bool:
        """Whether it is made of `known` alone, so that a row fails it only by lacking a value."""
        return set(_KNOWN.sub("", self.formula).split()) <= {"and", "or"}

    @property
    def description(self) -> str:
        condition = re.sub(r"\bor\b", _("or"), re.sub(r"\band\b", _("and"), self.formula))
        condition = _KNOWN.sub(lambda found: f"{found[1]} {_('has a value')}", condition)
        condition = _CONTAINS.sub(lambda found: f"{found[1]} {_('contains')} {found[2]}", condition)
        condition = re.sub(r"[\[\]]", "", condition)
        if self.excludes:
            return _("Exclude: {condition}", condition=condition)
        return _("Include: {condition}", condition=condition)


class FlowStep(NamedTuple):
    """What one criterion did to the rows that the earlier ones had left."""

    criterion: Criterion
    removed: int
    missing: int
    """The rows that lacked a needed value. Inclusion removes them, and exclusion does not."""
    remaining: int


class Comparison(StrEnum):
    """The ways to build a criterion without typing a formula."""

    IS = "="
    IS_NOT = "≠"
    AT_LEAST = "≥"
    AT_MOST = "≤"
    ABOVE = ">"
    BELOW = "<"
    CONTAINS = "contains"
    KNOWN = "known"


COMPARISON_NAMES = {
    Comparison.IS: N_("is"),
    Comparison.IS_NOT: N_("is not"),
    Comparison.AT_LEAST: N_("is at least"),
    Comparison.AT_MOST: N_("is at most"),
    Comparison.ABOVE: N_("is above"),
    Comparison.BELOW: N_("is below"),
    Comparison.CONTAINS: N_("contains"),
    Comparison.KNOWN: N_("has a value"),
}


def condition(variables: Sequence[Variable], comparison: Comparison, typed: str) -> str:
    """Build the formula that is true if any of the variables passes this comparison."""
    return " or ".join(_condition(variable, comparison, typed) for variable in variables)


def _condition(variable: Variable, comparison: Comparison, typed: str) -> str:
    if comparison is Comparison.KNOWN:
        return f"known([{variable.name}])"
    if not typed.strip():
        raise Problem(_("Choose or type the value to compare with."))
    value = re.sub('["“”]', "", value_text(parse_value(typed, variable)))
    if comparison is Comparison.CONTAINS:
        return f'contains([{variable.name}], "{value}")'
    is_order = comparison not in (Comparison.IS, Comparison.IS_NOT)
    is_number = variable.type in (ValueType.YES_NO, ValueType.NUMBER) or (
        is_order and value.isdecimal() and variable.type is ValueType.CATEGORY
    )
    return f"[{variable.name}] {comparison} " + (value if is_number else f'"{value}"')
