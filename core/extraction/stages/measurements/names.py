"""The names of tests in a note: those of `tests.toml`, and those that a model marked."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from ahocorasick_rs import AhoCorasick, MatchKind

from bingli.annotation.roles import Role
from bingli.annotation.text import fold
from bingli.core.extraction.note import Note
from bingli.core.terminology.patterns import Patterns, start_after
from bingli.core.terminology.rules import rules
from bingli.core.terminology.units import KnownTest, known_tests

PATTERNS = Patterns("measurements")
LONGEST_NAME = 20
_BEDSIDE_UNITS = ("℃", "次/分", "mmHg", "kg", "cm", "分", "kg/m2", "m2")
_HYPHEN_IN_WORD = re.compile("(?<=[a-z])-(?=[a-z])")
_ANTIGEN = re.compile(r"糖类抗原(\d\d)-?(\d?)")


@dataclass(slots=True)
class Name:
    """Words that may name a test. `tests` are the listed tests that they can stand for."""

    start: int
    end: int
    tests: tuple[KnownTest, ...] = ()
    is_ambiguous: bool = False
    """Whether it is taken for a listed test only with a value that suits that test."""
    is_marked: bool = False
    """Whether a model took it for a test."""
    unit: str = ""
    """A unit that stands in brackets after the name."""

    @property
    def is_bedside(self) -> bool:
        """Whether it is a vital sign, a body measure or a score, and so has no specimen."""
        return bool(self.tests) and self.tests[0].unit in _BEDSIDE_UNITS


@dataclass(frozen=True)
class _Spelling:
    tests: tuple[KnownTest, ...]
    is_ambiguous: bool


@cache
def _lexicon() -> tuple[AhoCorasick, list[_Spelling]]:
    data = rules("measurements")
    certain: dict[str, KnownTest] = {}
    ambiguous: dict[str, dict[str, KnownTest]] = defaultdict(dict)
    for test in known_tests().values():
        for word in map(fold, (test.name, *test.also, *_antigen_spellings(test))):
            certain[word] = certain[_HYPHEN_IN_WORD.sub(" ", word)] = test
            for ending in data["optional_endings"]:
                if word.endswith(ending):
                    ambiguous[word.removesuffix(ending)][test.name] = test
        for word in map(fold, test.ambiguous):
            ambiguous[word][test.name] = test
    for word, name in data["implied"].items():
        ambiguous[word][name] = known_tests()[name]
    spellings = dict.fromkeys(data["decoys"], _Spelling((), False))
    spellings |= {word: _Spelling(tuple(tests.values()), True) for word, tests in ambiguous.items()}
    for word, test in certain.items():
        others = (other for other in ambiguous.get(word, {}).values() if other is not test)
        spellings[word] = _Spelling((test, *others), len(word) == 1 and word.isascii())
    return AhoCorasick(list(spellings), MatchKind.LeftmostLongest), list(spellings.values())


def _antigen_spellings(test: KnownTest) -> list[str]:
    """CA19-9 is also written CA199, CA 19.9 and 癌抗原199."""
    if not (number := _ANTIGEN.fullmatch(test.name)):
        return []
    numbers = {joint.join(filter(None, number.groups())) for joint in ("", "-", ".")}
    return [start + each for start in rules("measurements")["antigen_prefixes"] for each in numbers]


def find_names(note: Note) -> list[Name]:
    """In the order of their ends. A listed name counts whether or not a model marked it."""
    text = note.folded
    marked = {
        entity.start + len(text[entity.start : entity.end].rstrip(":( ")): entity.start
        for entity in reversed(note.entities)
        if entity.role is Role.TEST
    }
    names = {}
    automaton, spellings = _lexicon()
    for number, start, end in automaton.find_matches_as_indexes(text):
        spelling = spellings[number]
        if spelling.tests and not _is_inside_word(text[end - 1 : end + 1]):
            names[end] = Name(start, end, spelling.tests, spelling.is_ambiguous, end in marked)
    listed_starts = {name.start: name.end for name in names.values()}
    for end, start in marked.items():
        is_listed = end in names or listed_starts.get(start, 0) > end
        has_word = any(map(str.isalpha, text[start:end]))
        if has_word and not is_listed and not PATTERNS.valueless.search(text, start, end):
            names[end] = Name(start + text[start:end].rfind(":") + 1, end, (), False, True)
    return [names[end] for end in sorted(names)]


def in_full(name: Name, text: str, earliest: int) -> Name:
    """A listed name that is only the end of a longer one, as in 转铁蛋白, becomes that longer name.

    `earliest` is where the previous value ends, so that the P of 37.0℃P90 starts a name.
    """
    if not name.tests or name.start <= earliest:
        return name
    start = word_start(text, name.start, earliest)
    prefix = text[start : name.start]
    if PATTERNS.blood_prefix.fullmatch(prefix):
        return name
    if not _is_inside_word(text[name.start - 1 : name.start + 1]):
        # A Chinese word, a number or a joint before an abbreviation is seldom part of it.
        is_abbreviation = text[name.start].isascii() and prefix[-1] not in "尿液水抗-"
        if name.is_bedside or is_abbreviation or not prefix[-1].isalpha():
            if not (changed := PATTERNS.changes_vital_sign.search(prefix)):
                return name
            return Name(start + changed.start(), name.end, (), False, True, name.unit)
    return Name(start, name.end, (), False, name.is_marked, name.unit)


def word_start(text: str, end: int, earliest: int) -> int:
    """Where the name that runs up to `end` starts."""
    return start_after(PATTERNS.not_in_name, text, end, min(LONGEST_NAME, end - earliest))


def _is_inside_word(pair: str) -> bool:
    """Whether the two characters at a name's edge are both Latin letters."""
    return len(pair) == 2 and pair.isascii() and pair.isalpha()
