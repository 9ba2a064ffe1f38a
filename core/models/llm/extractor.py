"""An adapted model as an extractor."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any

import torch

from bingli.annotation.language import _
from bingli.annotation.spans import Span, outermost
from bingli.annotation.text import is_blank
from bingli.core.models.common.pieces import cut
from bingli.core.models.extractor import Extractor
from bingli.core.models.folders.card import Card
from bingli.core.models.llm.base import out_of_memory
from bingli.core.models.llm.dialogue import LINE, NOTHING, Dialogue, Listed
from bingli.core.models.llm.generation import Answer, Generation
from bingli.core.models.llm.grammar import Grammar, Sentence
from bingli.core.models.llm.placing import place
from bingli.core.models.llm.tokens import Tokens
from bingli.core.models.llm.tree import Tree

SPARE_TOKENS = 64
TYPE_THRESHOLD = 0.1
"""A type above this probability is listed, if the second step can still answer 无 for it."""


class LlmExtractor(Extractor):
    """Finds entities by asking an adapted LLM about each piece of a note."""

    def __init__(
        self, model: Any, tokens: Tokens, dialogue: Dialogue, card: Card | None = None
    ) -> None:
        self._model, self._tokens, self._dialogue, self._card = model, tokens, dialogue, card
        self._grammar = Grammar(dialogue, tokens)
        self._prompt = tokens.opening + tokens.spell(dialogue.instruction)
        self._batch_characters = 8000 if model.device.type == "cuda" else 1000
        self.notes_at_once = self._batch_characters // 200
        self.counts: Counter[str] = Counter()
        self.name, self.types = card.name if card else "", list(dialogue.words)
        self.version = sha256(repr(card and (card.files, card.created)).encode()).hexdigest()

    def knows(self, text: str) -> bool:
        return bool(self._card and self._card.knows(text))

    def remarks(self) -> list[str]:
        counts, self.counts = self.counts, Counter()
        lines = {
            "cut off": _(
                "Answers cut off by the length limit, whose later entities are missing: {count}.",
                count=counts["cut off"],
            ),
            "unplaced": _(
                "Answers that could not be placed in their sentence: {count} of {total}.",
                count=counts["unplaced"],
                total=counts["listed"],
            ),
        }
        return [line for key, line in lines.items() if counts[key]]

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        waiting: list[str] = []
        for text in texts:
            waiting.append(text)
            if sum(map(len, waiting)) + len(waiting) >= 2 * self._batch_characters:
                yield from self._notes(waiting)
                waiting = []
        yield from self._notes(waiting)

    def _notes(self, texts: Sequence[str]) -> Iterator[list[Span]]:
        settings = self._dialogue.settings
        cuts = [cut(text, settings.piece_length, at_commas=True) for text in texts]
        parts = (text[p.start : p.end] for text, ps in zip(texts, cuts, strict=True) for p in ps)
        answers = dict(
            self._in_batches([part for part in dict.fromkeys(parts) if not is_blank(part)])
        )
        for text, pieces in zip(texts, cuts, strict=True):
            spans = set()
            for piece in pieces:
                part = text[piece.start : piece.end]
                listed = answers.get(part, {})
                found, unplaced = place(part, listed, nested=settings.nested)
                self.counts.update(unplaced=unplaced, listed=sum(map(len, listed.values())))
                moved = (
                    replace(s, start=s.start + piece.start, end=s.end + piece.start) for s in found
                )
                spans |= {span for span in moved if piece.own_start <= span.start < piece.own_end}
            yield sorted(spans) if settings.nested else outermost(spans)

    def _in_batches(self, sentences: list[str]) -> Iterator[tuple[str, Listed]]:
        while sentences:
            total = sum(map(len, sentences))
            size = -(-len(sentences) // max(1, round(total / self._batch_characters)))
            try:
                yield from zip(sentences[:size], self.ask(sentences[:size]), strict=True)
                sentences = sentences[size:]
            except torch.OutOfMemoryError as error:
                if size == 1:
                    raise out_of_memory() from error
                self._batch_characters = max(1, self._batch_characters // 2)

    def ask(self, sentences: Sequence[str]) -> list[Listed]:
        tokens, dialogue = self._tokens, self._dialogue
        generation = Generation(self._model, Tree(self._prompt))
        token_ids = [tokens.spell(text) for text in sentences]
        branches = [generation.tree.branch(0, ids + tokens.closing[:-1]) for ids in token_ids]
        # 无 is added on a line of its own, so that the grammar can copy it like a mention.
        sources = [Sentence(text + LINE + NOTHING, tokens) for text in sentences]
        nothing = tokens.spell(NOTHING)[0]
        listed: list[Listed] = [defaultdict(list) for _text in sentences]

        def ask_round(questions: list[tuple[int, str | None]]) -> None:
            answers = [
                Answer(
                    branches[at],
                    tokens.closing[-1:] + tokens.spell(dialogue.question(kind)),
                    self._grammar.answer(kind, sources[at]),
                    2 * len(token_ids[at]) + SPARE_TOKENS,
                    TYPE_THRESHOLD if dialogue.absent_types and not kind else 1,
                    nothing,
                )
                for at, kind in questions
            ]
            generation.answer(answers)
            for (at, kind), answer in zip(questions, answers, strict=True):
                for name, strings in dialogue.parse(kind, self._text(answer)).items():
                    listed[at][name] += strings

        ask_round([(at, None) for at in range(len(sentences))])
        if dialogue.is_stepwise:
            ask_round([(at, kind) for at, found in enumerate(listed) for kind in found if kind])
        return listed

    def _text(self, answer: Answer) -> str:
        """Decode an answer. If it was cut off, keep only its complete items."""
        text = self._tokens.read(answer.tokens)
        if answer.is_whole:
            return text
        self.counts["cut off"] += 1
        return text[: max(0, *map(text.rfind, ";；\n"))]
