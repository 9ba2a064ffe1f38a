"""The ready-made variables, and the sets that they come in."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from bingli.annotation.formats.lists import words
from bingli.annotation.language import language
from bingli.core.study.variables import DAILY_DOSE, Pick, ValueSource, ValueType, Variable
from bingli.core.terminology.rules import rules

# What the one-line variables of each table have in common.
_SHARED: dict[str, dict[str, Any]] = {
    "conditions": {},
    "diagnoses": {"type_group": ""},
    "treatments": {"type_group": "treatment"},
    "drugs": {"type_group": "treatment", "source": "words"},
    "tests": {"source": "measurement", "type": "number", "pick": "first"},
    "metastases": {"type_group": ""},
}
_LISTS = ("contains", "only", "prefer", "hints")
STAGE_PREFIX = "分期类型"


@dataclass(frozen=True)
class VariableSet:
    """The ready-made variables of one field of medicine."""

    titles: Mapping[str, str]
    variables: tuple[Variable, ...]
    fits: tuple[str, ...] | None
    """The findings that make the set suit a study. () suits every study, and None suits none."""

    @property
    def title(self) -> str:
        return self.titles[language()]


def _variables(tables: Mapping[str, Any]) -> Iterator[Variable]:
    for kind, table in tables.items():
        if kind == "others":
            for name, given in table.items():
                lists = {key: given.get(key, "").split() for key in _LISTS}
                yield Variable.from_json({"name": name} | given | lists)
        elif kind in _SHARED:
            for name, line in table.items():
                short_name, _colon, rest = line.partition(":")
                rest, _mark, hints = rest.partition("?")
                words, _bar, excludes = rest.partition("|")
                given = {
                    "contains": words.split(),
                    "excludes": excludes.split(),
                    "hints": hints.split(),
                }
                if kind == "metastases":
                    given |= {"contains": ["转移"], "sites": words.split()}
                yield Variable.from_json(
                    {"name": name, "short_name": short_name} | given | _SHARED[kind]
                )


@cache
def variable_sets() -> tuple[VariableSet, ...]:
    return tuple(
        VariableSet(
            tables["title"],
            tuple(_variables(tables)),
            tuple(tables["fits"]) if "fits" in tables else None,
        )
        for tables in rules("variables").values()
    )


@cache
def ready_made() -> Mapping[str, Variable]:
    return {variable.name: variable for each in variable_sets() for variable in each.variables}


def dose_variable(name: str) -> Variable | None:
    """The variable for a name such as 二甲双胍剂量 or 二甲双胍日剂量, whatever the drug."""
    found = re.fullmatch(rules("study")["patterns"]["dose_of"], name)
    if not found:
        return None
    return Variable(
        name,
        words(found[1]),
        type_group="treatment",
        source=ValueSource.ATTRIBUTE,
        type=ValueType.NUMBER,
        pick=Pick.FIRST,
        attribute=DAILY_DOSE if found["daily"] else "dose",
    )


def with_needed(variables: Iterable[Variable], also: Iterable[str] = ()) -> tuple[Variable, ...]:
    """The variables, with the ready-made ones that they need or that `also` names.

    A stage brings its prefix along, so that treated and untreated tumours are not pooled.
    """
    given = {variable.name: variable for variable in variables}
    result: dict[str, Variable] = {}
    met: set[str] = set()

    def add(name: str) -> None:
        variable = given.get(name) or ready_made().get(name)
        if variable and name not in met:
            met.add(name)
            for needed in variable.needs:
                if needed not in given:
                    add(needed)
            result[name] = variable

    stages = [name for name, variable in given.items() if _is_stage(variable)]
    for name in (*given, *also):
        add(name)
        if stages and name == stages[-1] and STAGE_PREFIX not in given:
            add(STAGE_PREFIX)
    return tuple(result.values())


def _is_stage(variable: Variable) -> bool:
    stages = {*ready_made()[STAGE_PREFIX].contains, "分期"}
    is_value = variable.source is ValueSource.MEASUREMENT and not variable.attribute
    return is_value and not stages.isdisjoint(variable.contains)
