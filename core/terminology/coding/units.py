"""Text as the matcher sees it: one character for each unit that can be compared.

A unit is a Chinese character, a number or a Latin word. So "Ca" does not match the "ca" in
"CA125", and 2型, II型 and 二型 are the same.
"""

import re
import unicodedata
from functools import cache
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from bingli.core.terminology.rules import rules

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

BREAK = " "
"""Stands for any punctuation that may separate two diagnoses."""

_NUMERALS = dict(zip(("i", "ii", "iii", "iv", "v", *"一二三四五"), "1234512345", strict=True))
_WORD = re.compile(r"[a-z]{2,}|\d{2,}")
_PUNCTUATION = re.compile(r"(?:[^\w\n\U000f0000-\U0010ffff]|_)+")
_PRIVATE_USE = 0xF0000


@cache
def pattern(name: str) -> re.Pattern[str]:
    return re.compile(rules("coding")["wording"][name])


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _word_unit(word: re.Match[str]) -> str:
    return chr(_PRIVATE_USE + crc32(word[0].encode()) % 0x1FFFE)


def with_breaks(text: str) -> str:
    """The units of folded text, with a `BREAK` for punctuation. Line ends are kept."""
    text = text.replace("°", "度")
    # The hyphens keep a numeral apart from the word or number beside it.
    text = pattern("numeral").sub(lambda numeral: f"-{_NUMERALS[numeral[0]]}-", text)
    text = _WORD.sub(_word_unit, pattern("joiners").sub("-", text)).replace("-", "")
    return _PUNCTUATION.sub(BREAK, text)


def units(text: str) -> str:
    return with_breaks(folded(text)).replace(BREAK, "")


def numbers(text: str) -> Integers:
    """The code point of each unit."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.int64)


def pairs(points: Integers) -> Integers:
    """A number for each pair of neighbouring units. It never equals a single unit's number."""
    return (points[..., :-1] + 1) << 21 | points[..., 1:]


def grams(text: str) -> Integers:
    """The different units of a text, and its different pairs of neighbouring units."""
    found: set[int] = set()
    for word in text.split():
        points = list(map(ord, word))
        found.update(points, ((first + 1) << 21 | second for first, second in pairwise(points)))
    return np.array(sorted(found), np.int64)
