"""The tokens that may come next, so that an answer names only types and copies only the sentence.

A grammar is a generator: it yields the tokens that it allows, and is sent the one that was chosen.
"""

from collections.abc import Generator, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias, TypeVar

from bingli.annotation.text import is_invisible
from bingli.core.models.llm.dialogue import AFTER_TYPE, BETWEEN, LINE, NOTHING, Dialogue
from bingli.core.models.llm.tokens import Tokens

T = TypeVar("T")
Steps: TypeAlias = Generator[Sequence[int] | None, int, T]
"""None allows any token."""


def free(end: int) -> Steps[None]:
    while (yield None) != end:
        pass


def _one_of(options: Mapping[tuple[int, ...], T]) -> Steps[T]:
    """No option may begin with another. Tokens are offered in the options' order."""
    chosen: tuple[int, ...] = ()
    while chosen not in options:
        depth = len(chosen)
        chosen += ((yield list(dict.fromkeys(o[depth] for o in options if o[:depth] == chosen))),)
    return options[chosen]


class Grammar:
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
        """In the schema's order, each at most once. What leads to more types is offered first."""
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
            stops = [self._end, *[self._line] * (first < count)]
            if (yield from self._mentions(sentence, stops)) == self._end:
                return

    def _mentions(self, sentence: "Sentence", stops: list[int]) -> Steps[int]:
        """From left to right, so the list cannot go round in circles. Gives what ended it."""
        floor, repeated = 0, False
        while True:
            # Each way to read what has been said: where it starts, and where it has got to.
            readings = [(start, start) for start in sentence.starts if start >= floor]
            while True:
                onward = {t for _start, at in readings for t in sentence.steps[at]}
                whole = [start for start, at in readings if start < at and at in sentence.ends]
                more = [self._between] * bool(whole and whole[0] < sentence.starts[-1])
                token = yield sorted({*onward, *more, *(stops if whole or not onward else ())})
                if token not in onward:
                    break
                readings = [
                    (start, sentence.steps[at][token])
                    for start, at in readings
                    if token in sentence.steps[at]
                ]
            if token != self._between:
                return token
            # Of nested entities, two may start together.
            again = self._dialogue.settings.nested and not (repeated and whole[0] == floor)
            floor, repeated = whole[0] + (not again), again


class Sentence:
    """A sentence's bytes: where a mention may start and end, and the tokens that lead on."""

    def __init__(self, text: str, tokens: Tokens) -> None:
        self._data, self._tokens = text.encode(), tokens
        self.starts: list[int] = []
        self.ends: set[int] = set()
        at = 0
        for character in text:
            start, at = at, at + len(character.encode())
            if not is_invisible(character) and character != BETWEEN:
                self.starts.append(start)
                self.ends.add(at)

    @cached_property
    def steps(self) -> list[dict[int, int]]:
        data = self._data
        return [
            {
                token: end
                for token, end in self._tokens.starting(data, at)
                if b";" not in data[at:end] and b"\n" not in data[at:end]
            }
            for at in range(len(data) + 1)
        ]
