"""Which strings of a stored value are the user's, and may be rewritten."""

import re
from collections.abc import Callable
from typing import Any

Rewrite = Callable[[str, bool], str]
"""Gives a string's new value. The flag says that it is a cell of the source's columns, or an id."""

# The columns and JSON keys with these names hold only Bingli's own words, hashes and times.
# Changing one would break the project.
OWN_NAMES = {
    *("uuid", "fingerprint", "lineage", "versions", "version", "created", "at"),
    *("action", "assertion", "doubt", "kind", "origin", "part", "stack", "status", "type", "types"),
    *("id_column", "patient_column", "date_column", "date_order", "column", "schema", "model"),
    *("layers.name", "settings.name", "verdicts.notes", "guidelines.names", "purpose"),
}
CELLS = {"meta", "extra"}
"""Under these names lie the user's own columns, which may have any names."""
_USERS_KEYS = {"attributes", "labels"}
"""The user names the keys of these objects, so one may happen to be in `OWN_NAMES`."""
_HASH = re.compile("(?=.*[a-f])[0-9a-f]{16,}")


def rewritten(value: Any, rewrite: Rewrite, *, is_cell: bool = False, name: str = "") -> Any:
    """The JSON value with its strings rewritten, and also any number that is a cell.

    `name` is the column or the key that holds the value.
    """
    if isinstance(value, str):
        return value if not is_cell and _HASH.fullmatch(value) else rewrite(value, is_cell)
    if isinstance(value, list):
        return [rewritten(each, rewrite, is_cell=is_cell) for each in value]
    if isinstance(value, dict):
        has_users_keys = is_cell or name in _USERS_KEYS
        return {
            key: each
            if key in OWN_NAMES and not has_users_keys
            else rewritten(each, rewrite, is_cell=is_cell or key in CELLS, name=key)
            for key, each in value.items()
        }
    if is_cell and isinstance(value, int) and (text := rewrite(str(value), True)) != str(value):
        return text
    return value
