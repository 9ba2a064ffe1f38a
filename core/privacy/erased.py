"""The strings that the user has masked everywhere. They are remembered only as keyed hashes."""

import hmac
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from bingli.annotation.observations import Observation
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.core.privacy.deidentifier import Deidentifier, masked
from bingli.core.privacy.finding import (
    SHORTEST_COMMON_NUMBER,
    offsets_without_gaps,
    stands_alone,
    without_gaps,
    words_at,
)
from bingli.core.store.strings import rewritten


def hashed(key: bytes, text: str) -> str:
    """What is stored of a string: its length, a short hash of its first character, and a hash."""
    string = without_gaps(text)
    return f"{len(string)} {_hash(key, string[0])[:2]} {_hash(key, string)}"


def _hash(key: bytes, text: str) -> str:
    return hmac.digest(key, f"erased {text}".encode(errors="replace"), "sha256").hex()[:32]


class ErasedStrings:
    """Finds and masks erased strings by their hashes, in any case, width or spacing."""

    def __init__(self, key: bytes, remembered: Iterable[str]) -> None:
        self._key, self._pseudonyms = key, Deidentifier(key)
        entries = [each.split() for each in remembered]
        self._hashes = {digest for _length, _first, digest in entries}

        @cache
        def lengths(character: str) -> set[int]:
            start = _hash(key, character)[:2]
            return {int(length) for length, first, _digest in entries if first == start}

        self._lengths_from = lengths

    def find(self, text: str) -> list[Span]:
        """A hit inside a longer medical term, or a short one inside a number, does not count."""
        folded = fold(text)
        if not (hits := list(self._hits(folded))):
            return []
        words = words_at(folded)

        def counts(hit: Span) -> bool:
            word = words.get(hit.start)
            if word and word.overlap(hit) == hit.length < word.length:
                return False
            return hit.length >= SHORTEST_COMMON_NUMBER or stands_alone(hit, folded)

        return list(filter(counts, hits))

    def _hits(self, folded: str) -> Iterator[Span]:
        if not any(map(self._lengths_from, set(folded))):
            return
        offsets = offsets_without_gaps(folded)
        string = "".join(folded[at] for at in offsets)
        for start, character in enumerate(string):
            for length in self._lengths_from(character):
                end = start + length
                if end <= len(string) and _hash(self._key, string[start:end]) in self._hashes:
                    yield Span(offsets[start], offsets[end - 1] + 1, "other")

    def rewrite(self, text: str, is_cell: bool = False) -> str:
        """A cell that is a name or a number gets a pseudonym, so that patients stay apart."""
        if not (hits := self.find(text)):
            return text
        result = masked(text, hits)
        is_number = text.isascii() and len(text.split()) == 1
        if is_cell and (is_number or not result.strip("* ")):
            return self._pseudonyms.number(text)
        return result

    def record(self, record: Record) -> Record:
        """Mask the erased strings in a record that is being imported."""

        def span(each: Span) -> Span:
            return replace(
                each,
                attributes=rewritten(dict(each.attributes), self.rewrite, name="attributes"),
                extra=rewritten(dict(each.extra), self.rewrite, is_cell=True),
                cue=self.rewrite(each.cue),
                name=self.rewrite(each.name),
                code=self.rewrite(each.code),
            )

        source = record.source
        return replace(
            record,
            text=self.rewrite(record.text),
            spans=record.spans and tuple(map(span, record.spans)),
            id=self.rewrite(record.id, True),
            meta=rewritten(dict(record.meta), self.rewrite, is_cell=True),
            extra=rewritten(dict(record.extra), self.rewrite, is_cell=True),
            labels=rewritten(dict(record.labels), self.rewrite, name="labels"),
            relations=tuple(
                replace(each, extra=rewritten(dict(each.extra), self.rewrite, is_cell=True))
                for each in record.relations
            ),
            observations=tuple(
                Observation(**rewritten(each.as_json(), self.rewrite))
                for each in record.observations
            ),
            source=replace(
                source,
                file=source.file and self.rewrite(source.file),
                sheet=source.sheet and self.rewrite(source.sheet),
            ),
        )
