"""A doctor's wording, split into the parts that may each be a diagnosis or an operation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bingli.core.terminology.coding.code_list import SITE_WEIGHT, CodeList
from bingli.core.terminology.coding.units import (
    BREAK,
    Integers,
    folded,
    grams,
    numbers,
    pattern,
    units,
    with_breaks,
)

LONGEST_PIECE = 80
"""The most units matched at once. A longer text is coded in pieces, which keeps the work linear."""
SIDE_WEIGHT = 0.2


def cell_items(text: str) -> list[str]:
    """The items of a cell that lists them by semicolons, lines or numbers."""
    text = folded(text).strip()
    numbering = re.compile(rf"\(?{pattern('numbering').pattern}")
    # Split at numbers only if the cell starts with one: the 3 of 腰3、腰4椎体骨折 numbers nothing.
    if numbering.match(text):
        text = numbering.sub(";", text)
    items: list[str] = []
    for item in filter(units, map(str.strip, pattern("cell_item").findall(text))):
        if items and pattern("qualifier").fullmatch(BREAK + units(item)):
            items[-1] += f";{item}"
        else:
            items.append(item)
    return items


def pieces(text: str) -> Iterator[str]:
    """The text in units, cut at punctuation into pieces that are short enough to match."""
    text = pattern("numbering").sub(";", " ".join(folded(text).replace("\n", ";").split()))
    text = with_breaks(text).strip()
    start = 0
    while start < len(text):
        end = start + LONGEST_PIECE
        if end < len(text) and (last_break := text.rfind(BREAK, start + 1, end)) > 0:
            end = last_break
        yield text[start:end].strip()
        start = end


@dataclass(frozen=True)
class Part:
    """A range of a wording that may be one name, with the words that a name must agree with."""

    start: int
    end: int
    text: str
    """The part's units, without breaks."""
    is_clause: bool
    """Whether it has punctuation or an end of the text on both sides, and nothing narrows it."""
    grams: Integers
    other_grams: Integers
    """The grams of the other forms of its words."""
    excluded: set[int]
    key_words: set[int]
    """The key words in the part as it is written."""
    implied_key_words: set[int]
    """The key words in any form of the part: 癌 implies 恶性."""


class Wording:
    """One piece of text, with every other form of its words that the lexicon knows.

    `points` holds the text's own units, and then each other form after a break. So 卵巢Ca can
    match both 卵巢恶性肿瘤 and 癌, and a wrong synonym hides nothing.
    """

    def __init__(self, text: str, codes: CodeList) -> None:
        self.text = text
        self._lexicon = lexicon = codes.lexicon
        self.forms = [
            (start, end, other)
            for start, end, other in lexicon.other_forms(text)
            if other not in text
        ]
        self.points = numbers(BREAK.join([text, *(other for _, _, other in self.forms), ""]))
        table = np.array([(start, end, len(other)) for start, end, other in self.forms], np.int64)
        self.form_starts, self.form_ends, self.form_lengths = table.reshape(-1, 3).T

        own = self.points[: len(text)]
        self.weights = np.where(own > ord(BREAK), codes.index.idf(own), np.float32(0))
        self.in_site = np.zeros(len(text), bool)
        self.joined = np.zeros(len(text) - 1, bool)
        """Whether each unit is in one word with the next."""
        for _site, start, end in lexicon.sites.find_matches_as_indexes(text):
            self.in_site[start:end] = True
            self.joined[start : end - 1] = True
        self.weights[self.in_site] *= SITE_WEIGHT
        for name in ("side", "conjunctions", "doubt"):
            for found in pattern(name).finditer(text):
                self.weights[found.start() : found.end()] *= SIDE_WEIGHT
        self.parts = [self._part(*each) for each in dict.fromkeys(self._ranges())]
        """The first is the whole text."""

    def _ranges(self) -> Iterator[tuple[int, int]]:
        yield 0, len(self.text)
        start = 0
        for clause in self.text.split(BREAK):
            end = start + len(clause)
            yield start, end
            for conjunction in pattern("conjunctions").finditer(self.text, start, end):
                if conjunction.start() - start > 1 and end - conjunction.end() > 1:
                    yield start, conjunction.start()
                    start = conjunction.end()
            yield start, end
            start = end + 1

    def _part(self, start: int, end: int) -> Part:
        text, lexicon = self.text[start:end], self._lexicon
        # With a unit from either side, 肺癌 gives the pair 肺恶 that 肺恶性肿瘤 has.
        others = BREAK.join(
            self.text[max(first - 1, start) : first] + other + self.text[last : min(last + 1, end)]
            for first, last, other in self.forms
            if start <= first and last <= end
        )
        contrasts = lexicon.contrast_words(text)
        excluded = lexicon.excluded_by(contrasts)
        implied = lexicon.contrast_words(others) - excluded
        between_breaks = f"{BREAK}{self.text}{BREAK}"[start : end + 2] == f"{BREAK}{text}{BREAK}"
        return Part(
            start,
            end,
            text.replace(BREAK, ""),
            between_breaks and not pattern("qualifier").match(self.text, end),
            grams(text),
            grams(others),
            excluded | (lexicon.excluded_by(implied) - contrasts),
            lexicon.key_words(text),
            lexicon.key_words(text + BREAK + others),
        )
