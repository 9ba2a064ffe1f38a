"""Greedy answers to many questions at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from bingli.core.models.llm.grammar import Steps
from bingli.core.models.llm.tree import Memory, Tree

SURE_OF_NOTHING = 0.6
"""Entities share their probability among many first tokens, so nothing would win too easily."""


@dataclass
class Answer:
    parent: int
    """The branch that the question follows."""
    question: list[int]
    grammar: Steps[None]
    limit: int
    enough: float = 1
    """The first allowed token that is likelier than this is taken; failing that, the likeliest."""
    nothing: int = -1
    """The first token of the answer that there is nothing."""
    tokens: list[int] = field(default_factory=list)
    is_whole: bool = False
    allowed: Sequence[int] | None = None

    def advance(self, token: int | None) -> list[int] | None:
        """Take a token, and any after it that leave no choice. Gives those, or None at the end."""
        before = len(self.tokens)
        try:
            while True:
                if token is None:
                    self.allowed = next(self.grammar)
                else:
                    self.tokens.append(token)
                    self.allowed = self.grammar.send(token)
                if self.allowed is None or len(self.allowed) > 1:
                    return self.tokens[before:] if len(self.tokens) < self.limit else None
                token = self.allowed[0]
        except StopIteration:
            self.is_whole = True
            return None


class Generation:
    def __init__(self, model: Any, tree: Tree) -> None:
        self._model, self.tree = model, tree
        self._memory, self._read = Memory(), 0
        self._chunk = 2048 if model.device.type == "cuda" else 384

    @torch.inference_mode()
    def answer(self, answers: Sequence[Answer]) -> None:
        tree, waiting = self.tree, []
        for answer in answers:
            if (forced := answer.advance(None)) is not None:
                branch = tree.branch(answer.parent, answer.question + forced)
                waiting.append((answer, branch, len(tree.ids) - 1))
        while waiting:
            logits = self._logits([tip for _answer, _branch, tip in waiting])
            chosen = _best(logits, [answer for answer, _branch, _tip in waiting])
            previous, waiting = waiting, []
            for (answer, branch, _tip), token in zip(previous, chosen, strict=True):
                if (new := answer.advance(token)) is not None:
                    tree.grow(branch, new)
                    waiting.append((answer, branch, len(tree.ids) - 1))

    def _logits(self, tips: list[int]) -> Tensor:
        """Read what is new, and score what may follow these tokens of it."""
        first, states = self._read, []
        while self._read < len(self.tree.ids):
            end = min(self._read + self._chunk, len(self.tree.ids))
            inputs = self.tree.inputs(self._read, end, self._model.device)
            states.append(self._model.model(**inputs, memory=self._memory).last_hidden_state[0])
            self._read = end
        logits: Tensor = self._model.lm_head(torch.cat(states)[[tip - first for tip in tips]])
        return logits


def _best(logits: Tensor, answers: Sequence[Answer]) -> list[int]:
    choices = [list(each.allowed) for each in answers if each.allowed]
    if not choices:
        return logits.argmax(1).tolist()
    width = max(map(len, choices))
    padded = [each + [-1] * (width - len(each)) for each in choices]
    tokens = torch.tensor(padded, device=logits.device)
    scores = logits.gather(1, tokens.clamp(min=0)).float().masked_fill(tokens < 0, -torch.inf)
    chances = scores.softmax(1)
    nothing = tokens.new_tensor([[-1 if each.tokens else each.nothing] for each in answers])
    chances = chances.masked_fill((tokens == nothing) & (chances < SURE_OF_NOTHING), 0)
    likely = chances > chances.new_tensor([[each.enough] for each in answers])
    # Of equal values, argmax gives the first.
    return tokens.gather(1, chances.masked_fill(likely, 1).argmax(1, keepdim=True))[:, 0].tolist()
