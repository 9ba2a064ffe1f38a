"""Definitions as a table that people can read and edit, such as the codebook of a workbook."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from bingli.annotation.formats.layout import plain
from bingli.annotation.formats.lists import read_list, words
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.language import N_, Language, _, translate
from bingli.annotation.problems import Problem
from bingli.core.study.checks import BadVariable, check_definitions
from bingli.core.study.criteria import Criterion
from bingli.core.study.quantities import in_unit, parse_quantity
from bingli.core.study.ready_made import dose_variable, ready_made, with_needed
from bingli.core.study.summary import can_group_by
from bingli.core.study.variables import (
    FROM_MENTIONS,
    LIST_FIELDS,
    PICK_NAMES,
    SOURCE_NAMES,
    TYPE_GROUP_NAMES,
    TYPE_NAMES,
    USUAL_GROUP,
    ValueSource,
    ValueType,
    Variable,
)

T = TypeVar("T")

TITLES = {
    "name": N_("Finding"),
    "contains": N_("Contains"),
    "excludes": N_("Excludes"),
    "type_group": N_("Among"),
    "history": N_("History counts"),
    "short_name": N_("Short name"),
    "source": N_("Value from"),
    "type": N_("Value type"),
    "pick": N_("Value to pick"),
    "unit": N_("Value's unit"),
    "sites": N_("At the sites"),
    "codes": N_("Code ranges"),
    "attribute": N_("Detail to take"),
    "only": N_("Only if"),
    "prefer": N_("Prefer"),
    "hints": N_("Flag if the text has"),
    "formula": N_("Formula"),
    "index_date": N_("Index date"),
    "first_day": N_("From day"),
    "last_day": N_("To day"),
}
"""The columns, by the fields of `Variable` that they hold."""
_HISTORY = {True: N_("yes"), False: N_("no")}
_CRITERIA = {False: N_("Inclusion criterion"), True: N_("Exclusion criterion")}
_CHOICES: dict[str, Mapping[Any, str]] = {
    "type_group": TYPE_GROUP_NAMES,
    "history": _HISTORY,
    "source": SOURCE_NAMES,
    "type": TYPE_NAMES,
    "pick": PICK_NAMES,
}
_MOST_DAYS = 99_999
_DAYS = ("first_day", "last_day")
# Filling only these adjusts a ready-made variable. Filling any other defines a new one.
_ADJUSTMENTS = {"name", "history", "short_name", "pick", "unit", "index_date", *_DAYS}


def field_text(variable: Variable, field: str) -> str:
    """One field of a definition, as `read_definitions` reads it."""
    value = getattr(variable, field)
    if field == "type_group" and variable.source not in FROM_MENTIONS:
        return ""
    if field in _CHOICES:
        return _(_CHOICES[field][value])
    if field in LIST_FIELDS:
        return "、".join(value)
    return "" if value is None else str(value)


def definition_rows(
    variables: Sequence[Variable], criteria: Sequence[Criterion]
) -> Iterator[list[str]]:
    """The rows under `TITLES`: the variables, then the criteria."""
    for variable in variables:
        yield [field_text(variable, field) for field in TITLES]
    for each in criteria:
        given = {"name": each.description, "source": _(_CRITERIA[each.excludes])}
        yield [(given | {"formula": each.formula}).get(field, "") for field in TITLES]


def read_definitions(path: Path, warn: Warn) -> tuple[tuple[Variable, ...], tuple[Criterion, ...]]:
    """The variables and criteria in a table, with the ready-made variables that they need."""
    headers = {
        field: "|".join(plain(translate(title, each)) for each in Language)
        for field, title in TITLES.items()
    }
    headers["name"] += "|variable|变量|变量名"
    expected = ", ".join(map(_, list(TITLES.values())[:5]))
    variables: dict[str, Variable] = {}
    criteria, places = [], {}
    for place, row in read_list(path, headers, expected, warn):
        name = row["name"]
        if not (row["contains"] or row["source"]) and name.endswith((".", "。")):
            continue  # A remark below the table, as in the codebook.
        if name in variables:
            raise Problem(_("{place}: “{name}” is defined twice.", place=place, name=name))
        excludes = _choice(row["source"], _CRITERIA)
        if excludes is None:
            variables[name], places[name] = _variable(place, row), place
        else:
            criteria.append(Criterion(row["formula"], excludes))
            places[criteria[-1].description] = place
    needed = (name for each in criteria for name in each.variable.needs)
    result = with_needed(variables.values(), needed)
    try:
        check_definitions(result, criteria)
    except BadVariable as bad:
        raise Problem(f"{places.get(bad.name, path)}, {bad}") from bad
    return result, tuple(criteria)


def with_group(variables: Sequence[Variable], name: str) -> tuple[Variable, ...]:
    """Add the ready-made variable that divides Table 1. With no variables, only check its name."""
    if not name:
        return tuple(variables)
    result = with_needed(variables, [name])
    if not any(each.name == name and can_group_by(each) for each in result):
        raise Problem(
            _(
                "Table 1 cannot be grouped by “{name}”. Name a yes/no or category variable.",
                name=name,
            )
        )
    return result if variables else ()


def _variable(place: str, row: Mapping[str, str]) -> Variable:
    given = {field: _field(place, field, cell) for field, cell in row.items() if cell}
    name = row["name"]
    ready = ready_made().get(name) or dose_variable(name)
    if ready and given.keys() <= _ADJUSTMENTS:
        return replace(ready, **given)
    if "formula" in given:
        given = {"source": ValueSource.FORMULA, "type": ValueType.NUMBER} | given
    elif "attribute" in given:
        given = {"source": ValueSource.ATTRIBUTE, "type": ValueType.CATEGORY} | given
    source = given.get("source", ValueSource.ENTITIES)
    if source is ValueSource.MEASUREMENT:
        given.setdefault("type", ValueType.NUMBER)
    if source in FROM_MENTIONS:
        given.setdefault("type_group", USUAL_GROUP)
    needs_no_words = given.keys() & {"formula", "codes", "only", "attribute"}
    if not needs_no_words:
        given.setdefault("contains", words(name))
    return Variable(**given)


def _field(place: str, field: str, cell: str) -> Any:
    if field in LIST_FIELDS:
        return words(cell)
    if field in _DAYS:
        quantity = parse_quantity(cell.replace("−", "-"))
        day = in_unit(*quantity, "d") if quantity else None
        if day is None or not day.is_integer() or abs(day) > _MOST_DAYS:
            raise Problem(
                _("{place}: “{value}” should be a whole number of days.", place=place, value=cell)
            )
        return int(day)
    if field not in _CHOICES:
        return cell
    if (chosen := _choice(cell, _CHOICES[field])) is None:
        raise Problem(
            _(
                "{place}: “{value}” should be empty, or one of: {choices}",
                place=place,
                value=cell,
                choices="; ".join(map(_, _CHOICES[field].values())),
            )
        )
    return chosen


def _choice(cell: str, choices: Mapping[T, str]) -> T | None:
    """The choice that the cell names, by its title in either language or by its stored value."""
    for choice, title in choices.items():
        names = [translate(title, each) for each in Language]
        if cell and plain(cell) in map(plain, (*names, str(choice) or title)):
            return choice
    return None
