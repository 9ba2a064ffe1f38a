"""Searching a whole note quickly for a pattern with many alternatives."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from bingli.core.terminology.patterns import expanded

_TOKEN = re.compile(r"\[(?:\\.|[^]\\])+\]|\\.|\(\?(?:<?[=!]|:|>|P<\w+>)|\{\d*,?\d*\}|#.*|\S")
_LOOKS_AROUND = ("(?=", "(?!", "(?<=", "(?<!")


class Scanner:
    """Finds the matches of a pattern with many alternatives, several times as fast as `re` does.

    `re` tries every alternative at every character, unless the pattern starts with a character
    class. So this first looks for the characters that a match can start with.
    """

    def __init__(self, pattern: str) -> None:
        """The pattern is in verbose syntax, and must not match an empty string."""
        self._source = pattern
        first, _may_be_empty = _first_characters(iter([*_TOKEN.findall(pattern), ")"]))
        start = "".join(sorted(first))
        self._pattern = re.compile(f"[{start}](?<=(?=({pattern}\n))(?s:.))", re.VERBOSE)

    def ranges(self, text: str) -> list[tuple[int, int]]:
        """Where `re.finditer` would match."""
        found, reached = [], 0
        for match in self._pattern.finditer(text):
            if match.start() >= reached:
                found.append(match.span(1))
                reached = match.end(1)
        return found

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        """What `re.finditer` would give, with the pattern's groups."""
        found = (self._plain.match(text, start) for start, _end in self.ranges(text))
        return filter(None, found)

    @cached_property
    def _plain(self) -> re.Pattern[str]:
        return re.compile(self._source, re.VERBOSE)

    def blank(self, text: str, filler: str) -> str:
        """The text with every character of each match replaced."""
        pieces, reached = [], 0
        for start, end in self.ranges(text):
            pieces += [text[reached:start], filler * (end - start)]
            reached = end
        return "".join(pieces) + text[reached:]


@cache
def scanner(file: str, name: str) -> Scanner:
    """The scanner for a named pattern of a file in `assets/rules/`."""
    return Scanner(expanded(file, f"{{{name}}}"))


def _first_characters(tokens: Iterator[str]) -> tuple[set[str], bool]:
    """What the rest of a group can start with, and whether it can match no character."""
    alternatives: list[list[tuple[set[str], bool]]] = [[]]
    while (token := next(tokens)) != ")":
        items = alternatives[-1]
        if token == "|":
            alternatives.append([])
        elif token.startswith("("):
            inner = _first_characters(tokens)
            items.append((set(), True) if token in _LOOKS_AROUND else inner)
        elif token in ("?", "*") or token.startswith(("{0", "{,")):
            items[-1] = (items[-1][0], True)
        elif token in ("^", "$"):
            items.append((set(), True))
        elif token == "." or token.startswith("[^"):
            items.append(({r"\s\S"}, False))
        elif token.startswith(("[", "\\")):
            members = token[1:-1] if token.startswith("[") else token
            items.append(({f"\\{members}" if members[0] == "-" else members}, False))
        elif token[0] not in "+{#":
            items.append(({re.escape(token)}, False))
    first, may_be_empty = set(), False
    for items in alternatives:
        for characters, optional in items:
            first |= characters
            if not optional:
                break
        else:
            may_be_empty = True
    return first, may_be_empty
