"""Checking definitions before any cell is computed from them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.study.criteria import Criterion
from bingli.core.study.formulas import compile_formula
from bingli.core.study.matching import code_ranges
from bingli.core.study.sources.finder import parse_condition
from bingli.core.study.variables import FROM_MENTIONS, Pick, ValueSource, ValueType, Variable


class BadVariable(Problem):
    """A problem with one variable's definition."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(_("{place}: {cause}", place=name, cause=cause))
        self.name = name


def check_definitions(variables: Sequence[Variable], criteria: Sequence[Criterion] = ()) -> None:
    """Raise `BadVariable` for the first variable or criterion that cannot be used."""
    counts = Counter(variable.name for variable in variables)
    by_name = {variable.name: variable for variable in variables}
    named = [(variable.name, variable) for variable in variables]
    for name, variable in (*named, *((each.description, each.variable) for each in criteria)):
        try:
            if not name.strip() or counts[name] > 1:
                raise Problem(_("Each variable needs a name of its own."))
            _check(variable, by_name)
        except Problem as problem:
            raise BadVariable(name, str(problem)) from problem
    in_dependency_order(variables)


def in_dependency_order(variables: Sequence[Variable]) -> list[Variable]:
    """Sort the variables so that each comes after those that it needs."""
    by_name = {variable.name: variable for variable in variables}
    try:
        names = list(TopologicalSorter({v.name: v.needs for v in variables}).static_order())
    except CycleError as error:
        raise BadVariable(error.args[1][0], _("Its definition refers to itself.")) from error
    return [by_name[name] for name in names]


def _check(variable: Variable, others: Mapping[str, Variable]) -> None:
    for name in variable.needs:
        if name not in others:
            raise Problem(_("It needs the variable “{name}”, which the study lacks.", name=name))
    if variable.source is ValueSource.FORMULA:
        if not variable.formula.strip():
            raise Problem(_("Type its formula, with the names of variables in [brackets]."))
        compile_formula(variable.formula)
        return
    for condition in (*variable.only, *variable.prefer):
        parse_condition(condition)
    has_codes = variable.source in FROM_MENTIONS and bool(code_ranges(variable))
    can_omit_words = variable.source in FROM_MENTIONS and (
        has_codes or variable.only or variable.source is ValueSource.ATTRIBUTE
    )
    if not (any(word.strip("=") for word in variable.contains) or can_omit_words):
        raise Problem(_("Give the words, the measurement or the column that it uses."))
    if variable.source is ValueSource.ATTRIBUTE and not variable.attribute:
        raise Problem(_("Say which detail gives its value, such as dose."))
    by_words = variable.source in (ValueSource.ENTITIES, ValueSource.WORDS)
    if by_words and variable.type is ValueType.NUMBER:
        raise Problem(_("A number comes from a measurement, a detail, a column or a formula."))
    if variable.type is ValueType.YES_NO and variable.pick is Pick.LOWEST:
        raise Problem(_("A yes/no variable has no lowest value."))
    if variable.has_window or variable.pick is Pick.NEAREST or variable.index_date:
        index = others.get(variable.index_date)
        if index is None or index.type is not ValueType.DATE:
            raise Problem(_("Choose a date variable as its index date."))
    first, last = variable.first_day, variable.last_day
    if first is not None and last is not None and first > last:
        raise Problem(_("Its window ends before it begins."))
