"""The data files in `assets/rules/` and `assets/terms/`."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from typing import Any

from bingli.annotation.roles import Role
from bingli.assets import ASSETS

GROUPS = {
    "condition": (Role.DISEASE, Role.SYMPTOM, Role.SIGN),
    "treatment": (Role.TREATMENT, Role.DRUG),
    "test": (Role.TEST,),
}
"""Groups of roles that models and people often confuse with one another."""


@cache
def group_of(role: Role) -> str:
    return next((group for group, roles in GROUPS.items() if role in roles), "")


@cache
def rules(name: str) -> dict[str, Any]:
    return tomllib.loads((ASSETS / "rules" / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def term_table(name: str) -> dict[str, Any]:
    return tomllib.loads((ASSETS / "terms" / f"{name}.toml").read_text(encoding="utf-8"))


def any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    """One pattern for all the alternatives. With none, it matches nothing."""
    return re.compile(f"(?:{'|'.join(patterns) or '(?!)'})")
