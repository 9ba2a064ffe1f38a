"""Finding a variable's words in the text itself, whether or not a model marked them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from bingli.annotation.text import fold
from bingli.core.study.index import Notes, ResultIndex
from bingli.core.study.matching import NOT_NEGATED, study_pattern
from bingli.core.study.variables import ValueType, Variable
from bingli.core.terminology.sites import Sites

_REACH = 40
"""How far a word with * in it may reach on either side of the part that is searched for."""


def text_pattern(spelling: str) -> str:
    """A word in running text. CT is not in ACTH, but T4 is in pT4aN0."""
    body = study_pattern("gap").pattern.join(map(re.escape, re.split(r"\*+", spelling.strip("*"))))
    if re.search(r"\d", spelling):
        after = r"(?!\d)" if spelling[-1].isdigit() else ""
        return NOT_NEGATED + body + after
    before = NOT_NEGATED + "(?<![a-z])" if re.match("[a-z]", spelling) else NOT_NEGATED
    return before + body + ("(?![a-z])" if re.match("[a-z]", spelling[-1]) else "")


def gapped_words(variable: Variable) -> list[str]:
    """A finding's words with a gap after the organ, as 甲状腺*结节 is for 甲状腺结节.

    甲状腺左叶结节 is that finding, but 肾上腺囊肿 is no 肾囊肿. So these serve only as hints.
    """
    is_finding = variable.type is ValueType.YES_NO and variable.type_group == "condition"
    if not is_finding or any("*" in word for word in variable.contains):
        return []
    words = ((word, site) for word in map(fold, variable.contains) for site in Sites(word).all[:1])
    return [
        f"{site.organ if word.startswith(site.organ) else word[: site.end]}*{word[site.end :]}"
        for word, site in words
        if site.start == 0 and len(word) - site.end > 1
    ]


@lru_cache(maxsize=4096)
def _compiled(spelling: str) -> re.Pattern[str]:
    return re.compile(text_pattern(spelling))


class TextSearch:
    """Some spellings, each found from the occurrences of its longest literal part."""

    def __init__(self, index: ResultIndex, spellings: Mapping[str, bool], *, gaps: bool) -> None:
        """`spellings` says of each whether it was typed. With `gaps`, those with * count too."""
        self._index = index
        self._spellings: defaultdict[str, list[str]] = defaultdict(list)
        for spelling, is_typed in spellings.items():
            anchor = max(spelling.split("*"), key=len)
            is_safe = len(spelling) > 1 or (is_typed and gaps)
            if anchor and is_safe and spelling[0] != "=" and (gaps or anchor == spelling):
                self._spellings[anchor].append(spelling)
        self.words = list(self._spellings)

    def find(self, notes: Notes) -> Iterator[tuple[int, int, int]]:
        """The note and the range of each occurrence. Ranges may overlap."""
        texts = self._index.notes
        for anchor, spellings in self._spellings.items():
            for note, at in self._index.occurrences(anchor, notes):
                text = texts[note].folded
                for spelling in spellings:
                    pattern = _compiled(spelling)
                    if spelling == anchor:
                        if found := pattern.match(text, at):
                            yield note, at, found.end()
                        continue
                    for found in pattern.finditer(text, max(0, at - _REACH), at + _REACH):
                        if found.start() <= at < found.end():
                            yield note, *found.span()


def overlaps(spellings: Iterable[str], text: str, start: int, end: int) -> bool:
    """Whether one of these spellings overlaps this range of the text."""
    first = max(0, start - _REACH)
    near = text[first : end + _REACH]
    likely = (word for word in spellings if word.strip("*") and word.split("*")[-1] in near)
    found = (each for word in likely for each in _compiled(word).finditer(near))
    return any(each.start() < end - first and start - first < each.end() for each in found)
