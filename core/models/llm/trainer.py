"""How the adapters and prefixes learn from a batch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from bingli.annotation.records import Record
from bingli.core.models.common.devices import computing_in
from bingli.core.models.llm.dialogue import Dialogue, sentences
from bingli.core.models.llm.precision import to_float32
from bingli.core.models.llm.tokens import Tokens
from bingli.core.models.llm.tree import Tree
from bingli.core.models.training.fitting import Fitting
from bingli.core.runtime.batches import batched
from bingli.core.runtime.progress import Progress

PREFIX_RATE = 5
"""Prefixes start from random values, so their learning rate is this many times higher."""


def usual_rate(model: Any) -> float:
    """Return a learning rate of a hundredth of the standard deviation of the base's weights.

    That deviation differs tenfold between base models.
    """
    weight = next(model.model.layers[0].mlp.parameters()).detach()
    return float(f"{weight.float().std() / 100:.1g}")


def recompute_activations(model: Any) -> None:
    """Save memory by computing each layer's activations again in the backward pass."""
    # transformers renamed this within version 5, and the old name now gives a warning.
    enable = getattr(model, "activation_checkpointing_enable", None)
    (enable or model.gradient_checkpointing_enable)({"use_reentrant": False})


@dataclass(frozen=True)
class Example:
    """The tokens of one sentence, and of each question about it with its right answer."""

    sentence: list[int]
    exchanges: list[tuple[list[int], list[int]]]


class Trainer(Fitting[Example]):
    """Trains the adapters and prefixes of an LLM."""

    def __init__(
        self, model: Any, tokens: Tokens, dialogue: Dialogue, checkpoint: Path, progress: Progress
    ) -> None:
        settings = dialogue.settings
        groups = [
            {
                "params": [weight],
                "peak": settings.learning_rate * (PREFIX_RATE if "prefix" in name else 1),
            }
            for name, weight in model.named_parameters()
            if weight.requires_grad
        ]
        super().__init__(model, groups, settings.epochs, settings.seed, checkpoint, progress)
        self._model, self._tokens, self._dialogue = model, tokens, dialogue
        self._prompt = tokens.opening + tokens.spell(dialogue.instruction)
        if self._device.type == "cuda":
            recompute_activations(model)

    def _example(self, sentence: Record) -> Example:
        tokens, dialogue = self._tokens, self._dialogue
        exchanges = [
            (
                tokens.closing[-1:] + tokens.spell(dialogue.question(kind)),
                [*(token for part in answer for token in tokens.spell(part)), tokens.end],
            )
            for kind, answer in dialogue.exchanges(sentence)
        ]
        return Example(tokens.spell(sentence.text) + tokens.closing[:-1], exchanges)

    def _batches(self, records: Sequence[Record], epoch: int) -> list[list[Example]]:
        settings = self._dialogue.settings
        examples = [self._example(s) for r in records for s in sentences(r, settings.piece_length)]
        Random(f"{settings.seed}/{epoch}").shuffle(examples)
        return list(batched(examples, settings.batch_size))

    def _rate(self, share: float) -> float:
        """Warm up, then follow a cosine down to a tenth of the peak rate."""
        warm = min(1, share / (self._dialogue.settings.warm_up or share))
        return warm * (0.55 + 0.45 * math.cos(math.pi * share))

    def _use_float32(self) -> None:
        super()._use_float32()
        to_float32(self._model)

    def _loss(self, part: list[Example], batch: list[Example]) -> Tensor:
        """Return the cross-entropy over the answers' tokens only."""
        tree, places, wanted = Tree(self._prompt), list[int](), []
        for example in part:
            sentence = tree.branch(0, example.sentence)
            for question, answer in example.exchanges:
                tree.branch(sentence, question + answer[:-1])
                places += range(len(tree.ids) - len(answer), len(tree.ids))
                wanted += answer
        self._model.train()
        with computing_in(self._precision, self._device):
            states = self._model.model(**tree.inputs(0, len(tree.ids), self._device))
            logits = self._model.lm_head(states.last_hidden_state[0, places]).float()
        loss = functional.cross_entropy(
            logits, torch.tensor(wanted).to(logits.device), reduction="sum"
        )
        return loss / sum(len(answer) for each in batch for _question, answer in each.exchanges)
