"""Finds the identifiers in a set of notes. One that is detected in any note is found in all."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from ahocorasick_rs import AhoCorasick

from bingli.annotation.patients import parse_number
from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.core.privacy.detection import (
    by_form,
    detect,
    is_innocent,
    joined,
    medical_words,
    pattern,
    positions,
    word_list,
)

GAPS = " \t·•-"
"""Characters that are ignored inside a name or a number."""
_GAP = re.compile(f"[{GAPS}]")
SHORTEST_CODE = 4
SHORTEST_COMMON_NUMBER, SHORTEST_COMMON_ADDRESS = 6, 5
"""A shorter cell is looked for only in its own row's notes."""


def without_gaps(text: str) -> str:
    """One spelling for 韩 立 冬 and 韩立冬, or for 139-0000-1234 and 13900001234."""
    return _GAP.sub("", fold(text)).strip()


def offsets_without_gaps(folded: str) -> list[int]:
    return [at for at, character in enumerate(folded) if character not in GAPS]


class Strings:
    """Strings with their kinds. One pass over a text finds them all, however many there are."""

    def __init__(self, kinds: Mapping[str, str]) -> None:
        self._automaton = AhoCorasick(list(kinds)) if kinds else None
        self._kinds = list(kinds.values())

    def find(self, folded: str) -> list[Span]:
        if not self._automaton:
            return []
        hits = self._automaton.find_matches_as_indexes(_GAP.sub("", folded), overlapping=True)
        if not hits:
            return []
        offsets = offsets_without_gaps(folded)
        spans = (
            Span(offsets[start], offsets[end - 1] + 1, self._kinds[number])
            for number, start, end in hits
        )
        return [span for span in spans if stands_alone(span, folded)]


def stands_alone(span: Span, folded: str) -> bool:
    """Whether the span is a whole token: 0012 is not in 1.0012, nor lina in linagliptin."""
    before = folded[max(0, span.start - 2) : span.start + 1]
    after = folded[span.end - 1 : span.end + 2]
    return not (pattern("{joined_before}").search(before) or pattern("{joined_after}").match(after))


def _is_long_enough(string: str) -> bool:
    """Whether to search for the string. A short number could as well be a measurement."""
    return len(string) >= (SHORTEST_CODE if string.isascii() else 2)


def cell_strings(value: object, kind: str) -> Iterator[str]:
    """The strings to look for in the notes, given a cell of an identifying column."""
    text = fold(str(value))
    if kind == "number":
        text = parse_number(text)
    for part in re.split("[、,;/]", text) if kind in ("name", "phone") else [text]:
        string = without_gaps(part)
        if _is_long_enough(string) and not pattern("{nobody}").fullmatch(string):
            yield string


def own_cell_strings(value: object, kind: str) -> Iterator[str]:
    """A row's own notes may also use one part of a name such as Tom Hardy or 阿依·买买提."""
    yield from cell_strings(value, kind)
    if kind == "name":
        for part in re.split(r"[\s·•.]+", fold(str(value))):
            yield from cell_strings(part, kind)


class Finder:
    """Finds the identifiers in a set of notes. Let it learn from all of them before using `find`.

    If one note says 联系人：其子高原, then 高原 is also found in 高原代诉病史 in another. It is not
    found in 急性高原反应, where it is part of a medical term.
    """

    def __init__(self, keep: Collection[str] = (), also: Collection[str] = ()) -> None:
        self._keep = set(map(without_gaps, keep))
        self._also = Strings({without_gaps(text): "other" for text in also if without_gaps(text)})
        self._kinds: dict[str, str] = {}

    def learn_text(self, text: str, *, with_model: bool = True) -> None:
        for span in detect(text).found if with_model else by_form(fold(text)):
            string = without_gaps(text[span.start : span.end])
            if _is_long_enough(string):
                self._learn(string, span.type)

    def learn_cell(self, value: object, kind: str) -> None:
        """Learn a cell's strings, except short numbers, towns and dates, which recur by chance."""
        for string in cell_strings(value, kind):
            is_common = (
                (string.isdecimal() and len(string) < SHORTEST_COMMON_NUMBER)
                or (kind == "address" and len(string) < SHORTEST_COMMON_ADDRESS)
                or pattern("{date}").match(fold(str(value)))
            )
            if not is_common:
                self._learn(string, kind)

    def _learn(self, string: str, kind: str) -> None:
        if string not in self._kinds and string not in self._keep:
            self._kinds[string] = kind
            self.__dict__.pop("_learned", None)

    @cached_property
    def _learned(self) -> Strings:
        return Strings(self._kinds)

    def find(self, text: str, own: Strings | None = None, *, with_model: bool = True) -> list[Span]:
        """The identifiers in order. `own` has the strings of the record's own columns."""
        folded = fold(text)
        found, suspected = detect(text) if with_model else ((), ())
        spans = list(found)
        if own and (hits := own.find(folded)):
            word_at = words_at(folded)
            spans += [hit for hit in hits if not _is_made_of_other_words(hit, word_at)]
        if elsewhere := self._learned.find(folded):
            spans += _outside_words(elsewhere, folded, positions(suspected))
        if self._keep:
            spans = [s for s in spans if without_gaps(text[s.start : s.end]) not in self._keep]
            spans = [
                s for s in joined(spans) if without_gaps(text[s.start : s.end]) not in self._keep
            ]
        return joined([*spans, *self._also.find(folded)])


def _is_made_of_other_words(hit: Span, word_at: Mapping[int, Span]) -> bool:
    """Whether each character belongs to a word that reaches outside, as in 肌张力 or 升高明显."""
    words = (word_at.get(at) for at in range(hit.start, hit.end))
    return hit.type == "name" and all(word and word.overlap(hit) < word.length for word in words)


def _outside_words(hits: list[Span], folded: str, suspected: set[int]) -> Iterator[Span]:
    """Leave out the hits that are only part of a medical term, an ordinary word or a quantity."""
    word_at = words_at(folded)
    for hit in hits:
        touched = [at in word_at for at in range(hit.start, hit.end) if folded[at] not in GAPS]
        # Two characters often meet by chance, as 高 and 明 do in 升高明显.
        is_in_word = any(touched) if len(touched) <= 2 else all(touched)
        is_suspected = suspected.issuperset(range(hit.start, hit.end))
        if _is_made_of_other_words(hit, word_at) or (is_in_word and not is_suspected):
            continue
        if not is_innocent(hit, folded):
            yield hit


def words_at(folded: str) -> dict[int, Span]:
    """For each offset, the longest medical term or ordinary word that covers it."""
    words = [*medical_words(folded), *word_list("ordinary").find(folded)]
    words.sort(key=lambda word: word.length)
    return {at: word for word in words for at in range(word.start, word.end)}
