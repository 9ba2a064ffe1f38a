"""Detects the identifiers in one text, with patterns and with a small BERT."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from hashlib import sha256
from typing import NamedTuple

from bingli.annotation.language import N_
from bingli.annotation.spans import Span
from bingli.annotation.text import fold, trim
from bingli.assets import ASSETS
from bingli.core.models.bert.folder import open_tagger
from bingli.core.models.bert.tagger import Tagger
from bingli.core.models.extractor import Device
from bingli.core.models.folders.card import read_card
from bingli.core.terminology.dictionary import Dictionary, built_in_dictionary
from bingli.core.terminology.rules import rules

KINDS = {
    "name": N_("name"),
    "card": N_("identity card"),
    "phone": N_("telephone"),
    "number": N_("hospital number"),
    "address": N_("address"),
    "other": N_("other"),
}
MODEL_FOLDER = ASSETS / "masker"
PEAK_PROBABILITY = 0.6
"""The model must give one character of an identifier at least this probability."""
LEAST_PROBABILITY = 0.15
"""It must give all the other characters at least this."""
SURE_PROBABILITY = 0.98
"""A name that overlaps a medical term needs at least this probability."""
LOOK_AHEAD = 8
_LATIN_WORDS = re.compile(r"[A-Za-z]+(?:[ ,:;'’()-]+[A-Za-z]+){3,}")
_COMMON_WORD = re.compile(
    r"(?<![A-Za-z\d_.@])(?:[a-z]+|The|This|There|She|His|Her|Patient)(?![a-z\d_@]|\.[a-z\d])"
)


class Detected(NamedTuple):
    """The identifiers detected in one text, as offsets only."""

    found: tuple[Span, ...]
    suspected: tuple[Span, ...]
    """The model's weaker guesses. They count only for a string that was found elsewhere."""


_cache: dict[bytes, Detected] = {}
"""Results by the text's hash. The model is slow, and both review and masking read each text."""


@cache
def pattern(source: str) -> re.Pattern[str]:
    """A pattern of `identifiers.toml`, with its {parts} filled in."""
    parts = rules("identifiers")["parts"]
    while (
        filled := re.sub(r"{([a-z_]+)}", lambda part: f"(?:{parts[part[1]]})", source)
    ) != source:
        source = filled
    return re.compile(source)


@cache
def _model() -> Tagger:
    return open_tagger(MODEL_FOLDER, read_card(MODEL_FOLDER), Device.CPU)


def by_form(folded: str) -> list[Span]:
    """The identifiers that patterns find. This is fast, since it needs no model."""
    return [
        Span(*hit.span(1), kind)
        for kind, sources in rules("identifiers")["forms"].items()
        for source in sources
        for hit in pattern(source).finditer(folded)
    ]


def detect(text: str) -> Detected:
    if (key := sha256(text.encode(errors="replace")).digest()) not in _cache:
        _cache[key] = _detect(text)
    return _cache[key]


def _detect(text: str) -> Detected:
    folded = fold(text)
    found = by_form(folded)
    if not pattern("{has_words}").search(folded):
        return Detected(tuple(joined(found)), ())
    in_terms = positions(medical_words(folded))
    guesses = list(_pieces(_model().covering(text, LEAST_PROBABILITY), text))
    found += [span for span in guesses if _is_credible(span, folded, in_terms)]
    return Detected(tuple(joined(found)), tuple(guesses))


@cache
def word_list(name: str) -> Dictionary:
    return Dictionary(dict.fromkeys(rules("identifiers")["words"][name].split(), name))


def medical_words(folded: str) -> list[Span]:
    """The medical terms in the text, and the words whose context shows that they are medical."""
    words = [*built_in_dictionary().find(folded), *word_list("medical").find(folded)]
    for source in rules("identifiers")["clinical"]["places"]:
        words += [Span(*hit.span(1), "medical") for hit in pattern(source).finditer(folded)]
    return words


def _pieces(guesses: list[Span], text: str) -> Iterator[Span]:
    """The model's guesses without the line ends, dates and punctuation that they ran into."""
    if not guesses:
        return
    never = {at for hit in pattern("{never}").finditer(fold(text)) for at in range(*hit.span())}
    never.update(_english_words(text))
    for span in guesses:
        start = span.start
        for end in [*sorted(never.intersection(range(span.start, span.end))), span.end]:
            first, last = trim(text, start, end)
            if first < last:
                yield replace(span, start=first, end=last)
            start = end + 1


def _english_words(text: str) -> Iterator[int]:
    """The offsets of the ordinary words of English sentences, which the model takes for names."""
    for run in _LATIN_WORDS.finditer(text):
        if pattern("{english}").search(run[0]):
            # The end is left open, so that the start of an e-mail address is not taken for a word.
            for word in _COMMON_WORD.finditer(text, run.start(), run.end() + 2):
                if word.end() <= run.end():
                    yield from range(*word.span())


def _is_credible(span: Span, folded: str, in_terms: set[int]) -> bool:
    overlap = len(in_terms.intersection(range(span.start, span.end)))
    needed = SURE_PROBABILITY if overlap else PEAK_PROBABILITY
    if span.length < 2 or overlap == span.length or (span.confidence or 0) < needed:
        return False
    return not is_innocent(span, folded)


def is_innocent(span: Span, folded: str) -> bool:
    """Whether the span and what follows it show a dose, a date, a code or an eponym."""
    shown = f"{folded[span.start : span.end]}|{folded[span.end : span.end + LOOK_AHEAD]}"
    innocent = rules("identifiers")["innocent"]
    sources = [*innocent["any"], *innocent.get(span.type, ())]
    return any(pattern(source).match(shown) for source in sources)


def positions(spans: Iterable[Span]) -> set[int]:
    return {at for span in spans for at in range(span.start, span.end)}


def joined(spans: Iterable[Span]) -> list[Span]:
    """The spans in order, with those that overlap made into one."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if result and span.start < result[-1].end:
            result[-1] = Span(result[-1].start, max(span.end, result[-1].end), result[-1].type)
        else:
            result.append(span)
    return result
