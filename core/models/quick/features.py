"""What the quick learner sees of each character."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from zlib import crc32

from bingli.annotation.spans import Span
from bingli.annotation.tags import BIOES, to_tags
from bingli.core.terminology.dictionary import ScannedText
from bingli.core.terminology.sites import Sites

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
    """Return each character's features. `hints` are the starter model's spans.

    Saved models know each feature by its first letter, so a letter must keep its meaning.
    """
    scanned = ScannedText(text)
    padded = " " * REACH + scanned.folded + " " * REACH
    ones, twos, threes = (
        [_hashed(padded[at : at + size]) for at in range(len(padded))] for size in (1, 2, 3)
    )
    shapes = list(map(_shape, padded))
    listed, hinted = _places(len(text), scanned.terms), _places(len(text), hints)
    sited = _places(len(text), (Span(s.start, s.end, "") for s in Sites(scanned.folded).all))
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
            "r" + sited[at],
            "s" + sited[at] + hinted[at],
            "t" + sited[at] + ones[at],
            "u" + sited[at - 1] + sited[at] + sited[at + 1],
            "v" + hinted[at - 1] + ones[at],
            "w" + hinted[at - 2] + twos[at - 1],
            "x" + hinted[at + 1] + ones[at],
        ]
        for at in range(REACH, len(text) + REACH)
    ]
