"""What Bingli knows of medical words: synonyms, sites, and the words that must agree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from ahocorasick_rs import AhoCorasick, MatchKind

from bingli.core.terminology.coding.units import units
from bingli.core.terminology.coding.values import ListKind
from bingli.core.terminology.rules import rules, term_table

FEW_FORMS = 4
"""A formal word with more written forms than this is a class, such as 病损, and not a synonym."""


def _synonym_tables(kind: ListKind) -> list[Mapping[str, Sequence[str]]]:
    synonyms, coding = rules("synonyms"), term_table("coding")
    diagnoses = [coding["diagnoses"], synonyms["Dis"], synonyms["Sym"], synonyms["Abn"]]
    operations = [coding["operations"], synonyms["Tre"]]
    if kind is ListKind.DIAGNOSES:
        return diagnoses
    if kind is ListKind.OPERATIONS:
        return operations
    # A hospital's own codes have no known shape, so such a list may be of anything.
    return [synonyms["Med"], term_table("brands")["brands"], *diagnoses, *operations]


def _longest_first(words: Iterable[str]) -> AhoCorasick:
    return AhoCorasick(list(words), matchkind=MatchKind.LeftmostLongest)


class Lexicon:
    """The shipped words, in units, for one kind of list."""

    def __init__(self, kind: ListKind) -> None:
        others: dict[str, dict[str, None]] = defaultdict(dict)
        for table in _synonym_tables(kind):
            for formal, written in table.items():
                forms = [units(formal), *map(units, written)]
                for form in forms:
                    others[form] |= dict.fromkeys(forms if len(written) <= FEW_FORMS else forms[:1])
        narrower = {organ: parts.split() for organ, parts in term_table("sites")["within"].items()}
        for broad, words in (*narrower.items(), *rules("coding")["sides"].items()):
            for word in words:
                others[units(word)][units(broad)] = None
        self._others = [[each for each in others[word] if each != word] for word in others]
        self._synonyms = AhoCorasick(list(others))
        self.sites = _longest_first(term_table("sites")["organs"].split())

        contrasts = term_table("coding")["contrasts"]
        groups = [list(map(units, group)) for group in contrasts["groups"]]
        must_agree = list(map(units, contrasts["must_agree"]))
        words = list(dict.fromkeys(word for group in groups for word in group))
        self._contrasts = _longest_first(words)
        self._rivals = [
            {words.index(each) for group in groups if word in group for each in group}
            for word in words
        ]
        self._must_agree = _longest_first(must_agree)

    def other_forms(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Each range of the text that can be put another way, with each other way."""
        for word, start, end in self._synonyms.find_matches_as_indexes(text, overlapping=True):
            for other in self._others[word]:
                yield start, end, other

    def contrast_words(self, text: str) -> set[int]:
        """The ids of the text's words that exclude others, as 1型 excludes 2型."""
        return {word for word, _start, _end in self._contrasts.find_matches_as_indexes(text)}

    def excluded_by(self, words: set[int]) -> set[int]:
        return set().union(*(self._rivals[word] for word in words)) - words

    def key_words(self, text: str) -> set[int]:
        """The ids of the words, such as 腹腔镜, that change the code if only one side has them."""
        return {word for word, _start, _end in self._must_agree.find_matches_as_indexes(text)}


@cache
def lexicon(kind: ListKind) -> Lexicon:
    return Lexicon(kind)
