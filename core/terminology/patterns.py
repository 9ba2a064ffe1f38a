"""The named patterns of a file in `assets/rules/`."""

import re
from collections.abc import Sequence
from functools import cache

from bingli.core.terminology.rules import rules

_REFERENCE = re.compile(r"\{(?:([a-z_]+)\.)?([a-z_]+)\}")


class Patterns:
    """The `[patterns]` table of a rules file, as attributes that are compiled on first use.

    White space and comments in a pattern are ignored. `{size}` stands for the file's pattern of
    that name, and `{sites.size}` for the one in `sites.toml`.
    """

    def __init__(self, file: str) -> None:
        self._file = file

    def __getattr__(self, name: str) -> re.Pattern[str]:
        if name.startswith("_"):
            raise AttributeError(name)
        pattern = re.compile(_source(self._file, name), re.VERBOSE)
        setattr(self, name, pattern)
        return pattern


@cache
def _source(file: str, name: str) -> str:
    return expanded(file, rules(file)["patterns"][name])


def expanded(file: str, pattern: str | Sequence[str]) -> str:
    """A pattern of a rules file, or a list of alternatives, with the named patterns written out."""
    joined = pattern if isinstance(pattern, str) else "\n|".join(pattern) or "(?!)"
    return _REFERENCE.sub(lambda found: f"(?:{_source(found[1] or file, found[2])}\n)", joined)


def last_match(pattern: re.Pattern[str], text: str, start: int, end: int) -> re.Match[str] | None:
    """The last match in a range of the text. The range may start before the text does."""
    found = list(pattern.finditer(text, max(start, 0), end))
    return found[-1] if found else None


def start_after(pattern: re.Pattern[str], text: str, end: int, reach: int) -> int:
    """Where the text after the last match begins, looking back from `end` no further than `reach`.

    With a pattern of punctuation marks, that is the start of the clause.
    """
    found = last_match(pattern, text, end - reach, end)
    return found.end() if found else max(end - reach, 0)


def end_before(pattern: re.Pattern[str], text: str, start: int, reach: int) -> int:
    """Where the next match begins, looking on from `start` no further than `reach`."""
    found = pattern.search(text, start, start + reach)
    return found.start() if found else min(start + reach, len(text))
