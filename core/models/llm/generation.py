"""Greedy decoding of the answers to many questions at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from bingli.core.models.llm.grammar import Steps
from bingli.core.models.llm.memory import CPU_CHUNK, GPU_CHUNK
from bingli.core.models.llm.tree import KeyValueCache, Tree

NOTHING_THRESHOLD = 0.6
"""The answer 无 is chosen only at this probability or above.

Entities share their probability among many first tokens, so 无 would otherwise win too easily.
"""


@dataclass
class Answer:
    """One answer while it is being generated: its question, its grammar and its tokens so far."""

    parent: int
    """The branch that the question follows."""
    question: list[int]
    grammar: Steps[None]
    limit: int
    threshold: float = 1
    """The first allowed token above this probability is taken, or else the most probable."""
    nothing: int = -1
    """The first token of 无, the answer that there is no entity."""
    tokens: list[int] = field(default_factory=list)
    is_whole: bool = False
    allowed: Sequence[int] | None = None

    def advance(self, token: int | None) -> list[int] | None:
        """Add a token, and then any tokens that the grammar forces.

        Return the tokens that were added, or None when the answer has ended.
        """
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
    """Generates answers on the branches of a token tree, with one key-value cache for them all."""

    def __init__(self, model: Any, tree: Tree) -> None:
        self._model, self.tree = model, tree
        self._cache, self._read = KeyValueCache(), 0
        self._chunk = GPU_CHUNK if model.device.type == "cuda" else CPU_CHUNK

    @torch.inference_mode()
    def answer(self, answers: Sequence[Answer]) -> None:
        tree, waiting = self.tree, []
        for answer in answers:
            if (forced := answer.advance(None)) is not None:
                branch = tree.branch(answer.parent, answer.question + forced)
                waiting.append((answer, branch, len(tree.ids) - 1))
        while waiting:
            logits = self._logits([position for _answer, _branch, position in waiting])
            chosen = _best(logits, [answer for answer, _branch, _position in waiting])
            previous, waiting = waiting, []
            for (answer, branch, _position), token in zip(previous, chosen, strict=True):
                if (new := answer.advance(token)) is not None:
                    tree.grow(branch, new)
                    waiting.append((answer, branch, len(tree.ids) - 1))

    def _logits(self, positions: list[int]) -> Tensor:
        """Run the model on the unread tokens, and return the logits at these positions.

        `FloatingPointError` means that the model's numbers overflowed.
        """
        first, states = self._read, []
        while self._read < len(self.tree.ids):
            end = min(self._read + self._chunk, len(self.tree.ids))
            inputs = self._cache.inputs(self.tree, self._read, end, self._model.device)
            states.append(self._model.model(**inputs).last_hidden_state[0])
            self._read = end
        wanted = torch.cat(states)[[position - first for position in positions]]
        if not wanted.isfinite().all():
            raise FloatingPointError
        logits: Tensor = self._model.lm_head(wanted)
        return logits


def _best(logits: Tensor, answers: Sequence[Answer]) -> list[int]:
    choices = [list(each.allowed) for each in answers if each.allowed]
    if not choices:
        return logits.argmax(1).tolist()
    width = max(map(len, choices))
    padded = [each + [-1] * (width - len(each)) for each in choices]
    tokens = torch.tensor(padded, device=logits.device)
    scores = logits.gather(1, tokens.clamp(min=0)).float().masked_fill(tokens < 0, -torch.inf)
    probabilities = scores.softmax(1)
    nothing = tokens.new_tensor([[-1 if each.tokens else each.nothing] for each in answers])
    probabilities = probabilities.masked_fill(
        (tokens == nothing) & (probabilities < NOTHING_THRESHOLD), 0
    )
    likely = probabilities > probabilities.new_tensor([[each.threshold] for each in answers])
    # When values are equal, argmax returns the first.
    best = probabilities.masked_fill(likely, 1).argmax(1, keepdim=True)
    return tokens.gather(1, best)[:, 0].tolist()
