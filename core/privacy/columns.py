"""Decides from a column's title whether it holds identifiers."""

import re
from functools import lru_cache

from bingli.annotation.formats.layout import plain
from bingli.annotation.records import Source
from bingli.core.terminology.rules import rules


@lru_cache(maxsize=1024)
def _by_name(name: str) -> str | None:
    patterns = rules("identifiers")["columns"].items()
    return next((kind for kind, pattern in patterns if re.fullmatch(pattern, plain(name))), None)


def column_kind(name: str, source: Source) -> str | None:
    """The kind of identifier that the column holds, or None if it identifies nobody."""
    is_number = name in (source.id_column, source.patient_column)
    return _by_name(name) or ("number" if is_number else None)
