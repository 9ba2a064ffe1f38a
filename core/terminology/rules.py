"""The data files in `assets/rules/`."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from typing import Any

from bingli.assets import ASSETS

GROUPS = {
    "condition": ("disease", "symptom", "sign"),
    "treatment": ("treatment", "drug"),
    "test": ("test",),
}
"""Kinds that models, and people, often take for one another."""


@cache
def rules(name: str) -> dict[str, Any]:
    return tomllib.loads((ASSETS / "rules" / f"{name}.toml").read_text(encoding="utf-8"))


def any_of(patterns: Iterable[str], template: str = "{}") -> re.Pattern[str]:
    return re.compile(template.replace("{}", f"(?:{'|'.join(patterns) or '(?!)'})"))


@cache
def kind_of(type_name: str) -> str:
    """What the rules take an entity type for, whichever schema it is from."""
    kinds = rules("assertions")["kinds"].items()
    return str(next((kind for kind, names in kinds if type_name in names), "other"))
