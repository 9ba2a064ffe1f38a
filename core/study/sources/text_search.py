"""Finding a variable's words in the text itself, whether or not a model marked them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from bingli.core.study.index import Notes, ResultIndex
from bingli.core.study.matching import study_pattern

_REACH = 40
"""How far a word with * in it may reach on either side of the part that is searched for."""


def text_pattern(spelling: str) -> str:
    """A word in running text. CT is not in ACTH, but T4 is in pT4aN0."""
    body = study_pattern("gap").pattern.join(map(re.escape, re.split(r"\*+", spelling.strip("*"))))
    if re.search(r"\d", spelling):
        after = r"(?!\d)" if spelling[-1].isdigit() else ""
        return f"(?<![非不]){body}{after}"
    before = "(?<![非不a-z])" if re.match("[a-z]", spelling) else "(?<![非不])"
    return before + body + ("(?![a-z])" if re.match("[a-z]", spelling[-1]) else "")


class TextSearch:
    """Some spellings, each found from the occurrences of its longest literal part."""

    def __init__(self, index: ResultIndex, spellings: Mapping[str, bool], *, gaps: bool) -> None:
        """`spellings` says of each whether it was typed. With `gaps`, those with * count too."""
        self._index = index
        self._patterns: defaultdict[str, list[tuple[re.Pattern[str], bool]]] = defaultdict(list)
        for spelling, is_typed in spellings.items():
            anchor = max(spelling.split("*"), key=len)
            is_safe = len(spelling) > 1 or (is_typed and gaps)
            if anchor and is_safe and spelling[0] != "=" and (gaps or anchor == spelling):
                pattern = re.compile(text_pattern(spelling))
                self._patterns[anchor].append((pattern, anchor == spelling))
        self.words = list(self._patterns)

    def find(self, notes: Notes) -> Iterator[tuple[int, int, int]]:
        """The note and the range of each occurrence. Ranges may overlap."""
        texts = self._index.notes
        for anchor, patterns in self._patterns.items():
            for note, at in self._index.occurrences(anchor, notes):
                text = texts[note].folded
                for pattern, is_literal in patterns:
                    if is_literal:
                        if found := pattern.match(text, at):
                            yield note, at, found.end()
                        continue
                    for found in pattern.finditer(text, max(0, at - _REACH), at + _REACH):
                        if found.start() <= at < found.end():
                            yield note, *found.span()


def overlaps(pattern: re.Pattern[str], text: str, start: int, end: int) -> bool:
    """Whether a match of the pattern overlaps this range of the text."""
    near = pattern.finditer(text, max(0, start - _REACH), end + _REACH)
    return any(found.start() < end and start < found.end() for found in near)
