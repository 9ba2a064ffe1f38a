"""Column names that SPSS, Stata and R accept."""

import re

from bingli.annotation.text import fold

_LONGEST = 32
_RESERVED = re.compile(
    "all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with"  # SPSS
    "|if|else|repeat|while|function|for|in|next|break"  # R
)


class ShortNames:
    """Makes short column names, and never gives the same name twice."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def give(self, wanted: str, fallback: str) -> str:
        """Turn `wanted` into lower-case letters, digits and _. If it is Chinese, use `fallback`."""
        name = re.sub("[^a-z0-9]+", "_", fold(wanted)).strip("_")
        if not name or not fold(wanted).isascii():
            name = fallback
        if name[0].isdigit() or _RESERVED.fullmatch(name):
            name = f"v_{name}"
        free, number = name[:_LONGEST].rstrip("_"), 1
        while free in self._taken:
            number += 1
            free = f"{name[: _LONGEST - 4]}_{number}"
        self._taken.add(free)
        return free
