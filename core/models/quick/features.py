"""What the quick learner sees of each character."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from zlib import crc32

from bingli.annotation.spans import Span
from bingli.annotation.tags import BIOES, to_tags
from bingli.annotation.text import fold
from bingli.core.terminology.dictionary import ScannedText

REACH = 3


@cache
def _shape(character: str) -> str:
    return "a" if character.isascii() and character.isalpha() else unicodedata.category(character)


def _hashed(run: str) -> str:
    """Hash a few characters. Many share each hash, so a model holds no readable name."""
    return format(crc32(run.encode()) & 0xFFFFF, "x")


def _places(length: int, spans: Iterable[Span]) -> list[str]:
    return ["O"] * REACH + to_tags(length, spans, BIOES) + ["O"] * REACH


def features(text: str, hints: Sequence[Span]) -> list[list[str]]:
    """Return each character's features. `hints` are the starter model's spans."""
    padded = " " * REACH + fold(text) + " " * REACH
    ones, twos, threes = (
        [_hashed(padded[at : at + size]) for at in range(len(padded))] for size in (1, 2, 3)
    )
    shapes = list(map(_shape, padded))
    terms = ScannedText(text).terms
    listed, hinted = _places(len(text), terms), _places(len(text), hints)
    return [
        [
            "a" + ones[at],
            "b" + ones[at - 1],
            "c" + ones[at + 1],
            "d" + ones[at - 2],
            "e" + ones[at + 2],
            "f" + twos[at],
            "g" + twos[at - 1],
            "h" + twos[at + 1],
            "i" + twos[at - 2],
            "j" + threes[at - 1],
            "k" + shapes[at - 1] + shapes[at] + shapes[at + 1],
            "l" + listed[at],
            "m" + hinted[at],
            "n" + hinted[at - 1],
            "o" + hinted[at + 1],
            "p" + hinted[at] + ones[at],
            "q" + hinted[at] + listed[at],
        ]
        for at in range(REACH, len(text) + REACH)
    ]
