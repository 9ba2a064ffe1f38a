"""Finding the terms of a word list in a text."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from hashlib import sha256

from ahocorasick_rs import AhoCorasick

from bingli.annotation.schema import built_in
from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.assets import ASSETS

IGNORE = "ignore"
"""The type of strings, such as 发热门诊, that hold a term but are no entity."""


class Dictionary:
    """Terms with their types. It takes the leftmost, longest match, in any letter case or width."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        folded = {fold(term): kind for term, kind in terms.items()}
        self._automaton = AhoCorasick(list(folded))
        self.version = sha256(repr(folded).encode()).hexdigest()
        self._kinds = list(folded.values())
        self._with_latin_edge = {
            number for number, term in enumerate(folded) if term[0].isascii() or term[-1].isascii()
        }
        self.types = [kind for kind in dict.fromkeys(self._kinds) if kind != IGNORE]

    def find(self, folded: str) -> Iterator[Span]:
        # Matches come in the order of their ends, so the last one with a start is the longest.
        longest = {
            start: (end, term)
            for term, start, end in self._automaton.find_matches_as_indexes(
                folded, overlapping=True
            )
            if term not in self._with_latin_edge
            or not (_inside_word(folded, start) or _inside_word(folded, end))
        }
        reached = 0
        for start in sorted(longest):
            if start >= reached:
                reached, term = longest[start]
                if self._kinds[term] != IGNORE:
                    yield Span(start, reached, self._kinds[term])


class ScannedText:
    """A text with its folded form and its built-in terms, each worked out at most once."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def terms(self) -> list[Span]:
        return list(built_in_dictionary().find(self.folded))


def _inside_word(text: str, edge: int) -> bool:
    """CT is not in ACTH, nor CA125 in CA1250. A value may follow a name at once: WBC9.8."""
    pair = text[edge - 1 : edge + 1] if edge else ""
    return len(pair) == 2 and pair.isascii() and (pair.isalpha() or pair.isdigit())


def built_in_terms() -> dict[str, str]:
    kinds = [*(entity_type.name for entity_type in built_in("cemr").types), IGNORE]
    return {term: kind for kind in kinds for term in word_list(kind)}


def word_list(name: str) -> list[str]:
    lines = (ASSETS / "terms" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


@cache
def built_in_dictionary() -> Dictionary:
    return Dictionary(built_in_terms())
