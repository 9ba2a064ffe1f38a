"""A study's variables while a person chooses and edits them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bingli.annotation.formats.layout import plain
from bingli.annotation.formats.lists import words
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.text import fold
from bingli.core.study.checks import check_definitions
from bingli.core.study.criteria import Criterion
from bingli.core.study.ready_made import dose_variable, ready_made, variable_sets, with_needed
from bingli.core.study.sources.measurements import observation_name
from bingli.core.study.study import Study
from bingli.core.study.table import StudyTable
from bingli.core.study.variables import (
    FROM_MENTIONS,
    USUAL_GROUP,
    Pick,
    ValueSource,
    ValueType,
    Variable,
)


@dataclass(eq=False)
class Choice:
    """One variable that is on offer, and whether the study has it."""

    variable: Variable
    is_chosen: bool = False
    earlier_name: str = ""
    """Its name in the study before this edit. Its corrections follow it."""
    is_group_guessed: bool = False
    """Whether its group of types is guessed from its words, until the user chooses one."""


class VariableDraft:
    """The user's own variables and the ready-made sets. Nothing is stored until `study` is used."""

    def __init__(self, table: StudyTable) -> None:
        self._table, self._criteria = table, table.study.criteria
        self.own: list[Choice] = []
        self.sets = [(each.title, [Choice(v) for v in each.variables]) for each in variable_sets()]
        self._ready = {c.variable.name: c for _title, choices in self.sets for c in choices}
        self._order: list[Choice] = []
        for variable in table.variables:
            self._take(variable).earlier_name = variable.name

    def _take(self, variable: Variable) -> Choice:
        choice = self.find(variable.name)
        if choice is None:
            self.own.append(choice := Choice(variable))
        choice.variable = variable
        self.choose(choice, chosen=True)
        return choice

    def find(self, name: str) -> Choice | None:
        everything = (*self._order, *self.own, *self._ready.values())
        return next((each for each in everything if fold(each.variable.name) == fold(name)), None)

    def choose(self, choice: Choice, *, chosen: bool) -> None:
        """Tick or untick a variable. A newly ticked one becomes the table's last column."""
        choice.is_chosen = chosen
        if chosen and choice not in self._order:
            self._order.append(choice)

    def clear(self) -> None:
        for choice in self._order:
            choice.is_chosen = False
        self._order.clear()

    def add(self, name: str) -> Choice:
        """Choose the variable of this name, or guess a first definition for it."""
        known = self.find(name)
        if known:
            return self._take(known.variable)
        choice = self._take(self._guess(name))
        choice.is_group_guessed = True
        return choice

    def add_typed(self, typed: str) -> Choice:
        """Add what was typed. A list of known names chooses each, and returns the last."""
        names = words(typed)
        is_list = names and not self.find(typed) and all(map(self.find, names))
        return [self.add(name) for name in (names if is_list else [typed])][-1]

    def edit(self, choice: Choice, variable: Variable) -> None:
        before = choice.variable
        if variable.type_group != before.type_group:
            choice.is_group_guessed = False
        has_new_words = variable.contains and variable.contains != before.contains
        if choice.is_group_guessed and has_new_words and variable.source in FROM_MENTIONS:
            usual = self._table.resolve_group(
                Variable(variable.name, variable.contains, type_group=USUAL_GROUP)
            )
            variable = replace(variable, type_group=usual.type_group)
        choice.variable = variable

    def _guess(self, name: str) -> Variable:
        index = self._table.index
        if any(plain(name) == plain(column) for column in index.columns):
            return Variable(name, (name,), source=ValueSource.COLUMN, type=ValueType.CATEGORY)
        if values := index.values.get(observation_name(name, index)):
            variable = Variable(name, (name,), source=ValueSource.MEASUREMENT)
            if values[0].value == "":
                return variable
            kind = ValueType.CATEGORY if isinstance(values[0].value, str) else ValueType.NUMBER
            return replace(variable, type=kind, pick=Pick.FIRST)
        if dose := dose_variable(name):
            return dose
        return self._table.resolve_group(Variable(name, words(name), type_group=USUAL_GROUP))

    def load(self, variables: Sequence[Variable], criteria: Sequence[Criterion]) -> None:
        """Take a file's definitions in place of those that were chosen."""
        self.clear()
        for variable in variables:
            self._take(self._table.resolve_group(variable))
        self._criteria = tuple(criteria)

    @property
    def variables(self) -> list[Variable]:
        """The chosen ones, in the order of the table's columns."""
        return [choice.variable for choice in self._order if choice.is_chosen]

    @property
    def renamed(self) -> dict[str, str]:
        changed = (each for each in self._order if each.is_chosen and each.earlier_name)
        return {
            c.earlier_name: c.variable.name for c in changed if c.earlier_name != c.variable.name
        }

    def date_names(self) -> list[str]:
        """The variables that can be an index date."""
        offered = (*self.variables, *ready_made().values())
        return list(dict.fromkeys(each.name for each in offered if each.type is ValueType.DATE))

    def study(self) -> Study:
        """The study with these variables and any that they need. A bad one raises `Problem`."""
        if not self.variables:
            raise Problem(_("Tick at least one variable."))
        study = replace(self._table.study, criteria=self._criteria)
        study = study.with_variables(self.variables, self.renamed)
        needed = [name for each in study.criteria for name in each.variable.needs]
        study = replace(study, variables=with_needed(study.variables, needed))
        check_definitions(study.variables, study.criteria)
        return study


def value_names(table: StudyTable, source: ValueSource) -> list[str]:
    """The columns or the measurements that these notes have, the commonest first."""
    if source is ValueSource.COLUMN:
        return table.index.columns
    values = table.index.values
    return sorted(values, key=lambda name: -len(values[name]))


def used_fields(variable: Variable) -> set[str]:
    """The fields of `Variable` that have any effect with its source and its type."""
    used = {"name", "short_name", "source", "type"}
    if variable.type is ValueType.NUMBER:
        used.add("unit")
    if variable.source is ValueSource.FORMULA:
        return used | {"formula"}
    used |= {"contains", "pick", "index_date"}
    if variable.index_date:
        used |= {"first_day", "last_day"}
    if variable.source is ValueSource.COLUMN:
        return used
    used |= {"only", "prefer"}
    if variable.source in (ValueSource.MEASUREMENT, ValueSource.ATTRIBUTE):
        used.add("attribute")
    if variable.source is not ValueSource.MEASUREMENT:
        used |= {"excludes", "type_group", "sites", "codes", "hints"}
    if variable.type is ValueType.YES_NO:
        used.add("history")
    return used


def with_source(variable: Variable, source: ValueSource) -> Variable:
    """The variable with another source, that source's usual type, and no field that it ignores."""
    if source is variable.source:
        return variable
    changed = replace(variable, source=source, attribute="")
    if source in (ValueSource.MEASUREMENT, ValueSource.FORMULA):
        changed = replace(changed, type=ValueType.NUMBER, pick=Pick.FIRST)
    elif source is ValueSource.ATTRIBUTE:
        changed = replace(changed, type=ValueType.NUMBER, pick=Pick.FIRST, attribute="dose")
    elif source is ValueSource.COLUMN:
        changed = replace(changed, type=ValueType.CATEGORY, pick=Pick.FIRST)
    elif variable.source not in (ValueSource.ENTITIES, ValueSource.WORDS):
        changed = replace(changed, type=ValueType.YES_NO, pick=Pick.ANY)
    used = used_fields(changed)
    return Variable.from_json({k: v for k, v in changed.as_json().items() if k in used})
