"""The rules of `assets/rules/assertions.toml`, compiled. That file explains their keys."""

import re
from functools import cache
from typing import Any

from bingli.annotation.roles import Role
from bingli.annotation.spans import ASSERTIONS
from bingli.core.terminology.patterns import Patterns, expanded
from bingli.core.terminology.rules import rules
from bingli.core.terminology.scanner import Scanner

RANKS = {value: rank for rank, value in enumerate(ASSERTIONS)}
"""Of several assertions that apply, the one with the lowest rank wins."""


patterns = Patterns("assertions")


def _source(keys: dict[str, Any], key: str) -> str:
    return expanded("assertions", keys.get(key, ()))


class Rule:
    """Cues that give one assertion to the entities of some roles."""

    def __init__(self, keys: dict[str, Any]) -> None:
        self.value: str = keys["value"]
        self.rank = RANKS[self.value]
        self.roles = frozenset(map(Role, keys.get("roles", Role)))
        self.doubt: str = keys.get("doubt", "")
        self.reach: str = keys.get("reach", "list")
        self.covers_list: bool = keys.get("list", False)
        self.before = Scanner(_source(keys, "before")) if "before" in keys else None
        self.after = _source(keys, "after") if "after" in keys else ""
        self.until = re.compile(_source(keys, "until"), re.VERBOSE)
        self.unless = re.compile(_source(keys, "unless"), re.VERBOSE)
        self.except_names = re.compile(_source(keys, "except_names"), re.VERBOSE)


@cache
def all_rules() -> list[Rule]:
    """In order of rank, and otherwise in the file's order."""
    return sorted(map(Rule, rules("assertions")["rule"]), key=lambda rule: rule.rank)


@cache
def cues_after(role: Role, *, for_list: bool) -> tuple[re.Pattern[str], dict[str | None, Rule]]:
    """One pattern for all the cues that may follow an entity, and the rule for each group in it."""
    by_group: dict[str | None, Rule] = {
        f"rule{number}": rule
        for number, rule in enumerate(all_rules())
        if rule.after and role in rule.roles and (rule.covers_list or not for_list)
    }
    groups = "|".join(f"(?P<{group}>{rule.after})" for group, rule in by_group.items())
    return re.compile(groups, re.VERBOSE), by_group


@cache
def section_value(kind: str, role: Role) -> str:
    """The assertion that a kind of section gives to the entities of a role, if any."""
    given = rules("assertions")["sections"].get(kind)
    return str(given["value"]) if given and role in given.get("roles", [role]) else ""
