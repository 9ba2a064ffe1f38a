"""An adapted model as an extractor."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any

import torch

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.spans import Span, outermost
from bingli.annotation.text import is_blank
from bingli.core.models.common.devices import explaining_memory, is_out_of_memory, overflow_remark
from bingli.core.models.common.pieces import cut
from bingli.core.models.extractor import Extractor
from bingli.core.models.folders.card import Card
from bingli.core.models.llm.base import out_of_memory
from bingli.core.models.llm.dialogue import LINE, NOTHING, Dialogue, Listed
from bingli.core.models.llm.generation import Answer, Generation
from bingli.core.models.llm.grammar import Grammar, Sentence
from bingli.core.models.llm.memory import CPU_BATCH
from bingli.core.models.llm.placing import place
from bingli.core.models.llm.precision import to_float32
from bingli.core.models.llm.tokens import Tokens
from bingli.core.models.llm.tree import Tree

SPARE_TOKENS = 64
TYPE_THRESHOLD = 0.1
"""A type above this probability is listed, if the second step can still answer 无 for it."""


class LlmExtractor(Extractor):
    """Finds entities by asking an adapted LLM about each piece of a note."""

    def __init__(
        self,
        model: Any,
        tokens: Tokens,
        dialogue: Dialogue,
        card: Card | None = None,
        batch_characters: int = CPU_BATCH,
    ) -> None:
        self._model, self._tokens, self._dialogue, self._card = model, tokens, dialogue, card
        self._grammar = Grammar(dialogue, tokens)
        self._prompt = tokens.opening + tokens.spell(dialogue.instruction)
        self._batch_characters = batch_characters
        self.notes_at_once = max(1, batch_characters // 200)
        self.counts: Counter[str] = Counter()
        self.warnings: list[str] = []
        """What the next call of `remarks` says about the hardware."""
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
        warnings, self.warnings = self.warnings, []
        return warnings + [line for key, line in lines.items() if counts[key]]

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
        answers = self._in_batches([part for part in dict.fromkeys(parts) if not is_blank(part)])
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

    @explaining_memory(out_of_memory)
    def _in_batches(self, sentences: list[str]) -> dict[str, Listed]:
        """Ask about the sentences in batches of equal size, which shrink if memory runs out."""
        answers: dict[str, Listed] = {}
        while waiting := sentences[len(answers) :]:
            batches = math.ceil(sum(map(len, waiting)) / self._batch_characters)
            batch = waiting[: math.ceil(len(waiting) / batches)]
            overflowed = False
            try:
                answers.update(zip(batch, self.ask(batch), strict=True))
            except FloatingPointError:
                overflowed = True
            except RuntimeError as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
                characters = min(self._batch_characters, sum(map(len, batch)))
                self._batch_characters = max(1, characters // 2)
            # Converting needs memory, so it waits until the exception has released the batch's
            # cache.
            if overflowed:
                self._use_float32()
        return answers

    def _use_float32(self) -> None:
        if self._model.dtype != torch.float16:
            raise Problem(
                _(
                    "The base model's numbers overflowed. Load it in another number of bits "
                    "(--bits), or choose another base model."
                )
            )
        to_float32(self._model)
        self.warnings.append(overflow_remark())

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
