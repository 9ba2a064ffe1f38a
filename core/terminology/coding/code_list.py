"""The user's list, prepared for matching."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from bingli.core.terminology.coding.index import Index
from bingli.core.terminology.coding.lexicon import lexicon
from bingli.core.terminology.coding.ranges import is_morphology
from bingli.core.terminology.coding.units import (
    BREAK,
    Floats,
    Integers,
    folded,
    numbers,
    pattern,
    with_breaks,
)
from bingli.core.terminology.coding.values import ListKind, wording_key
from bingli.core.terminology.names import Term

LONGEST_NAME = 32
"""The most units of a name that are compared. Any further units count as not matched."""
FULL_CODE = 7
"""The length of I21.900 and 36.0601. Such a code is complete, even if a list extends it."""
SHORT_NAME = 5
OPTIONAL_WEIGHT = 0.2
SITE_WEIGHT = 1.5

_TUMOUR = re.compile(r"C\d\d|D[0-4]\d")
"""ICD-10's chapter of tumours, whose codes may come with a morphology code."""
# Private characters that mark the optional parts of names while they are turned into units.
_OPEN, _CLOSE = "\U0010fffe", "\U0010ffff"


def category(code: str) -> str:
    """The code's first three letters and digits: I21 of I21.001, and 360 of 36.0601."""
    return code.replace(".", "")[:3]


class CodeList:
    """A list's terms, with a row for each different name or synonym, and an index of the rows.

    Lists repeat a name at several levels (A35 and A35.x00). Its row stands for the longest code.
    """

    def __init__(self, terms: Sequence[Term], kind: ListKind | None = None) -> None:
        self.terms = terms
        self.kind = kind or ListKind.of_list(terms)
        self.lexicon = lexicon(self.kind)
        self._by_code: dict[str, list[Term]] = {}
        spelled: dict[str, list[Term]] = {}
        for term in terms:
            self._by_code.setdefault(term.code.upper(), []).append(term)
            spelled.setdefault(term.name, []).append(term)
        names = set(spelled)
        for term in terms:
            for synonym in term.synonyms:
                if synonym not in names:
                    spelled.setdefault(synonym, []).append(term)
        self.row_of = {spelling: row for row, spelling in enumerate(spelled)}
        self.row_terms = [max(same, key=lambda term: len(term.code)) for same in spelled.values()]
        self.ambiguous = np.array([_are_unrelated(same) for same in spelled.values()])
        """Whether the row's name belongs to codes that are not levels of one code."""
        self.name_rows = np.array([self.row_of[term.name] for term in self.row_terms])
        codes = [term.code for term in self.row_terms]
        self.morphology = np.array(list(map(is_morphology, codes)))
        self.tumour = np.array([bool(_TUMOUR.match(code)) for code in codes])
        self.categories = np.unique(list(map(category, codes)), return_inverse=True)[1]
        lengths = np.array(list(map(len, codes)))
        self.breadths = (min(float(np.median(lengths)), FULL_CODE) - lengths).clip(0, 3)
        """How much shorter than usual the code is. Coders use a list's full codes, not headings."""
        ordered = sorted(self._by_code)
        broad = ((code, after) for code, after in pairwise(ordered) if len(code) < FULL_CODE)
        headings = {code for code, after in broad if after.startswith(code)}
        self.headings = np.array([code.upper() in headings for code in codes])
        """Whether the list has fuller codes under the row's code."""
        self._read_spellings(list(spelled))
        self.words = cache(self._words)

    def _read_spellings(self, spellings: list[str]) -> None:
        text = folded("\n".join(" ".join(each.split()) for each in spellings))
        text = pattern("optional").sub(rf"{_OPEN}\g<0>{_CLOSE}", text)
        marked = with_breaks(text).replace(BREAK, "")
        points = numbers(marked + "\n")
        optional = np.cumsum(points == ord(_OPEN)) > np.cumsum(points == ord(_CLOSE))
        kept = points < ord(_OPEN)
        self._points, optional = points[kept], optional[kept]
        text = marked.replace(_OPEN, "").replace(_CLOSE, "")
        self.spellings = text.split("\n")
        self.cores = re.sub(f"{_OPEN}.*?{_CLOSE}", "", marked).split("\n")
        """The spellings without their optional parts."""
        self._short = {
            name: row for row, name in enumerate(self.spellings) if len(name) <= SHORT_NAME
        }
        self.index = Index(self.spellings, self.cores)
        self._lengths = np.array(list(map(len, self.spellings)))
        self._starts = np.cumsum(self._lengths + 1) - self._lengths - 1
        self._in_site = np.zeros(len(self._points), bool)
        for _site, start, end in self.lexicon.sites.find_matches_as_indexes(text):
            self._in_site[start:end] = True
        self._weights = self.index.idf(self._points)
        self._weights[self._in_site] *= SITE_WEIGHT
        self._weights[optional] *= OPTIONAL_WEIGHT
        self._weights[self._points == ord("\n")] = 0
        self.masses = np.add.reduceat(self._weights, self._starts).clip(min=1)
        """The sum of the weights of each row's units."""

    def _words(self, row: int) -> tuple[set[int], set[int]]:
        """The row's contrast words, and the key words that a wording must have too."""
        return (
            self.lexicon.contrast_words(self.spellings[row]),
            self.lexicon.key_words(self.cores[row]),
        )

    def padded(self, rows: Integers) -> tuple[Integers, Floats, Floats]:
        """The rows' units, their weights, and the weights of those in sites, padded with 0."""
        lengths = self._lengths[rows]
        offsets = np.arange(lengths.max().clip(2, LONGEST_NAME))
        real = offsets < lengths[:, None]
        places = np.where(real, self._starts[rows, None] + offsets, -1)
        weights = self._weights[places]
        return np.where(real, self._points[places], 0), weights, weights * self._in_site[places]

    def rows_within(self, texts: Sequence[str]) -> set[int]:
        """The rows whose short name stands whole in any of the texts."""
        fragments = {
            text[start : start + length]
            for text in texts
            for length in range(1, SHORT_NAME + 1)
            for start in range(len(text) - length + 1)
        }
        return {self._short[each] for each in fragments if each in self._short}

    def term(self, code: str = "", name: str = "") -> Term | None:
        """The list's term for a code, or else for a name. A code with two names needs both."""
        coded = self._by_code.get(code.upper(), []) if code else []
        row = self.row_of.get(name)
        named = [] if row is None else [self.row_terms[row]]
        return next(iter([term for term in coded if term.name == name] + named + coded), None)

    def search(self, text: str, most: int = 50) -> list[Term]:
        """The terms whose code begins with the text, or whose name has each of its words."""
        code, words = wording_key(text).upper(), folded(text).split()
        found = [term for term in self.terms if term.code.upper().startswith(code)]
        named = (
            term
            for term in self.terms
            if all(word in " ".join((term.name, *term.synonyms)).lower() for word in words)
        )
        return (found or sorted(named, key=lambda term: len(term.name)))[:most]


def _are_unrelated(terms: Sequence[Term]) -> bool:
    if len(terms) == 1:
        return False
    codes = sorted({term.code for term in terms}, key=len)
    stems = [re.sub(r"[.xX*+]", "", code).rstrip("0") for code in codes]
    return not all(stems[-1].startswith(stem) for stem in stems)
