"""Constrained decoding: an answer may name only known types and copy only from the sentence.

A grammar is a generator: it yields the tokens that it allows, and is sent the one that was chosen.
"""

from collections.abc import Generator, Mapping, Sequence
from typing import TypeAlias, TypeVar

from bingli.annotation.text import is_invisible
from bingli.core.models.llm.dialogue import AFTER_TYPE, BETWEEN, LINE, NOTHING, Dialogue
from bingli.core.models.llm.tokens import Tokens

T = TypeVar("T")
Steps: TypeAlias = Generator[Sequence[int] | None, int, T]
"""A grammar's generator. It yields None to allow any token."""


def free(end: int) -> Steps[None]:
    while (yield None) != end:
        pass


def _one_of(options: Mapping[tuple[int, ...], T]) -> Steps[T]:
    """Spell one of the options, offered in their order. None may be a prefix of another."""
    chosen: tuple[int, ...] = ()
    while chosen not in options:
        depth = len(chosen)
        chosen += ((yield list(dict.fromkeys(o[depth] for o in options if o[:depth] == chosen))),)
    return options[chosen]


class Grammar:
    """Builds the generator that constrains each answer, in the dialogue's format."""

    def __init__(self, dialogue: Dialogue, tokens: Tokens) -> None:
        self._dialogue, self._tokens, self._end = dialogue, tokens, tokens.end
        self._words = [tokens.spell(word) for word in dialogue.words.values()]
        self._nothing = (*tokens.spell(NOTHING), tokens.end)
        [self._between], [self._colon], [self._line] = map(
            tokens.spell, (BETWEEN, AFTER_TYPE, LINE)
        )

    def answer(self, kind: str | None, sentence: "Sentence") -> Steps[None]:
        if not self._dialogue.settings.constrained:
            yield from free(self._end)
        elif kind:
            yield from self._mentions(sentence, [self._end])
        elif self._dialogue.is_stepwise:
            yield from self._types()
        else:
            yield from self._lines(sentence)

    def _types(self) -> Steps[None]:
        """List types in the schema's order, each at most once.

        A token that leads to more types is offered before one that ends the list.
        """
        count = len(self._words)
        first: int | None = 0
        while first is not None:
            options: dict[tuple[int, ...], int | None] = {}
            for at in range(first, count):
                if at + 1 < count:
                    options[*self._words[at], self._between] = at + 1
                options[*self._words[at], self._end] = None
            if not first:
                options[self._nothing] = None
            first = yield from _one_of(options)

    def _lines(self, sentence: "Sentence") -> Steps[None]:
        count, first = len(self._words), 0
        while True:
            options = {(*self._words[at], self._colon): at + 1 for at in range(first, count)}
            if not (first := (yield from _one_of(options | ({} if first else {self._nothing: 0})))):
                return
            stops = [self._end, self._line] if first < count else [self._end]
            if (yield from self._mentions(sentence, stops)) == self._end:
                return

    def _mentions(self, sentence: "Sentence", stops: list[int]) -> Steps[int]:
        """List mentions, and return the token that ended the list.

        Mentions are copied from left to right, so the list cannot repeat for ever.
        """
        earliest, repeated = 0, False
        while True:
            # Each range of the sentence that matches the mention's tokens so far.
            matches = [(start, start) for start in sentence.starts if start >= earliest]
            while True:
                onward = {t for _start, at in matches for t in sentence.steps(at)}
                whole = [start for start, at in matches if start < at and at in sentence.ends]
                more = [self._between] if whole and whole[0] < sentence.starts[-1] else []
                token = yield sorted({*onward, *more, *(stops if whole or not onward else ())})
                if token not in onward:
                    break
                matches = [
                    (start, sentence.steps(at)[token])
                    for start, at in matches
                    if token in sentence.steps(at)
                ]
            if token != self._between:
                return token
            # When entities nest, two of them may start at the same offset.
            repeated = self._dialogue.settings.nested and not (repeated and whole[0] == earliest)
            earliest = whole[0] if repeated else whole[0] + 1


class Sentence:
    """A sentence as bytes, with the offsets where a mention may start and end."""

    def __init__(self, text: str, tokens: Tokens) -> None:
        self._data, self._tokens = text.encode(), tokens
        self.starts: list[int] = []
        self.ends: set[int] = set()
        self._steps: dict[int, dict[int, int]] = {}
        at = 0
        for character in text:
            start, at = at, at + len(character.encode())
            if not is_invisible(character) and character != BETWEEN:
                self.starts.append(start)
                self.ends.add(at)

    def steps(self, at: int) -> dict[int, int]:
        """Map each token that spells the sentence from byte `at` to the byte after that token."""
        if at not in self._steps:
            data = self._data
            self._steps[at] = {
                token: end
                for token, end in self._tokens.starting(data, at)
                if b";" not in data[at:end] and b"\n" not in data[at:end]
            }
        return self._steps[at]
