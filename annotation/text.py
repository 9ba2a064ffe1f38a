"""Operations on note text that keep its offsets valid."""

import re
import unicodedata
from bisect import bisect_right
from functools import cache

# A full stop ends a sentence only before a space, so that 3.5 and 2011.5.12 stay whole.
_STOPS = r"。！？；!?;\r\n\u2028\u2029"
# A pattern that starts with a class of characters is searched for several times as fast.
_SENTENCE_END = re.compile(rf"[{_STOPS}.](?:(?<!\.)|(?=\s))(?:[{_STOPS}]|\.(?=\s))*[”’」）)]*")


@cache
def fold_character(character: str) -> str:
    """Fold case and width, always to one character. Use it for look-ups, never for storage."""
    folded = unicodedata.normalize("NFKC", character).lower()
    return folded if len(folded) == 1 else character


class _FoldingTable(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = fold_character(chr(code))
        return self[code]


_FOLDING = _FoldingTable()


def fold(text: str) -> str:
    """The text in lower case and half width, with every character at its own offset."""
    return text.translate(_FOLDING)


def natural(name: str) -> str:
    """Return a sort key that puts 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def is_invisible(character: str) -> bool:
    return character.isspace() or unicodedata.category(character) in ("Cc", "Cf")


def visible(text: str) -> str:
    """The text without its spaces and other invisible characters."""
    if text.isprintable():
        return text.replace(" ", "")
    return "".join(character for character in text if not is_invisible(character))


def is_blank(text: str) -> bool:
    return all(map(is_invisible, text))


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    """Return the range without whitespace at its edges. It is empty if it holds nothing else."""
    while start < end and is_invisible(text[start]):
        start += 1
    while start < end and is_invisible(text[end - 1]):
        end -= 1
    return start, end


def sentence_edges(text: str) -> list[int]:
    """Every offset between sentences, with 0 and the text's length."""
    return sorted({0, len(text), *map(re.Match.end, _SENTENCE_END.finditer(text))})


class Sentences:
    """Finds the sentence around a range."""

    REACH = 150
    """The most characters taken on either side, since some notes have no full stops."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._edges = sentence_edges(text)

    def _whole(self, start: int, end: int) -> tuple[int, int]:
        edges = self._edges
        return edges[bisect_right(edges, start) - 1], edges[bisect_right(edges, end - 1)]

    def extent(self, start: int, end: int, reach: int = REACH) -> tuple[int, int]:
        first, last = self._whole(start, end)
        return max(first, start - reach), min(last, end + reach)

    def around(self, start: int, end: int) -> str:
        """The sentence, with … where it is cut short."""
        first, last = self._whole(start, end)
        if last - first <= self.REACH:
            return self._text[first:last].strip()
        left, right = max(first, start - self.REACH), min(last, end + self.REACH)
        sentence = self._text[left:right].strip()
        if left > first:
            sentence = f"…{sentence}"
        return f"{sentence}…" if right < last else sentence
