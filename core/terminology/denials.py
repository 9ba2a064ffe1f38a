"""Tells a denial within an entity, as in 无气胸, from a name such as 无菌性脑膜炎."""

import re

from bingli.annotation.roles import Role
from bingli.core.terminology.patterns import Patterns
from bingli.core.terminology.rules import GROUPS

_CONDITIONS = frozenset(GROUPS["condition"])
_DENYING_CHARACTERS = frozenset("无未不否没")
_patterns = Patterns("assertions")


def denial_in_name(folded_name: str, role: Role) -> re.Match[str] | None:
    """The words within a disease, symptom or sign that deny the rest of it."""
    if role in _CONDITIONS and not _DENYING_CHARACTERS.isdisjoint(folded_name):
        return _patterns.denial_in_name.search(folded_name)
    return None
