"""A very small neural network that scores candidates, trained with numpy in seconds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bingli.core.terminology.coding.units import Flags, Floats, Integers

HIDDEN = 32
CUES = 1 << 20
"""Cues are hashed to this many weights."""
BATCH = 32
RATE = 0.01
CUE_RATE = 0.05
DECAY = 0.01


@dataclass(frozen=True)
class Candidates:
    """What the network knows of one wording's candidates, with a line for each."""

    features: Floats
    base: Floats
    """The score that the network adds to."""
    cues: NDArray[np.int32]
    """The ids of every candidate's cues, one candidate after another."""
    cue_counts: Integers

    @classmethod
    def joined(cls, many: Sequence["Candidates"]) -> "Candidates":
        return cls(
            np.concatenate([each.features for each in many]),
            np.concatenate([each.base for each in many]),
            np.concatenate([each.cues for each in many]),
            np.concatenate([each.cue_counts for each in many]),
        )


Loss = Callable[[Floats, Flags, Integers], Floats]
"""Takes scores, which candidates are right, and the wording of each. Gives the scores' gradient."""


def sigmoid(scores: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-scores.clip(-30, 30))))


def calibration_loss(scores: Floats, right: Flags, _wordings: Integers) -> Floats:
    """Makes each score the log odds that the candidate is right."""
    return sigmoid(scores) - right


def ranking_loss(scores: Floats, right: Flags, wordings: Integers) -> Floats:
    """Makes each right candidate beat its wording's wrong ones, and a score of 0."""
    odds = np.exp(scores.clip(-30, 30))
    wrong = np.bincount(wordings, odds * ~right)[wordings] + 1
    pull = np.bincount(wordings, right / (wrong + odds))[wordings]
    return np.asarray(np.where(right, -wrong / (wrong + odds), odds * pull), np.float32)


class Network:
    """One hidden layer over a candidate's features, plus a weight for each of its cues."""

    def __init__(
        self,
        wordings: Sequence[tuple[Candidates, Flags]],
        loss: Loss,
        epochs: int,
        check: Callable[[], None],
        seed: int = 0,
    ) -> None:
        random = np.random.default_rng(seed)
        sample = np.concatenate([each.features for each, _right in wordings[:1000]])
        self._mean, self._spread = sample.mean(0), sample.std(0) + np.float32(0.05)
        width = sample.shape[1]
        self._layers = [
            random.normal(0, width**-0.5, (width, HIDDEN)).astype(np.float32),
            np.zeros(HIDDEN, np.float32),
            np.zeros(HIDDEN, np.float32),
            np.zeros(width, np.float32),
            np.zeros(1, np.float32),
        ]
        self._cue_weights = np.zeros(CUES, np.float32)
        cue_squares = np.full(CUES, 0.1, np.float32)
        means = [np.zeros_like(layer) for layer in self._layers]
        squares = [np.zeros_like(layer) for layer in self._layers]
        order = np.concatenate([random.permutation(len(wordings)) for _ in range(epochs)])
        for step, start in enumerate(range(0, len(order), BATCH), 1):
            check()
            chosen = [wordings[at] for at in order[start : start + BATCH]]
            batch = Candidates.joined([each for each, _right in chosen])
            right = np.concatenate([right for _each, right in chosen])
            owners = np.repeat(np.arange(len(chosen)), [len(right) for _each, right in chosen])
            inputs, hidden, scores = self._forward(batch)
            errors = loss(scores, right, owners)
            self._update_cues(batch, errors, cue_squares)
            back = errors[:, None] * self._layers[2] * (hidden > 0)
            gradients = inputs.T @ back, back.sum(0), errors @ hidden, errors @ inputs, errors.sum()
            # AdamW, with a rate that falls to nothing.
            rate = RATE * (1 - start / len(order))
            for layer, gradient, mean, square in zip(
                self._layers, gradients, means, squares, strict=True
            ):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                size = np.sqrt(square / (1 - 0.99**step)) + 1e-6
                layer -= rate * (mean / size + DECAY * layer)

    def _update_cues(self, batch: Candidates, errors: Floats, squares: Floats) -> None:
        """AdaGrad, for the candidates whose score is still wrong enough to matter."""
        wrong = np.abs(errors) > 0.01
        cues = batch.cues[np.repeat(wrong, batch.cue_counts)]
        gradients = np.repeat(errors[wrong], batch.cue_counts[wrong])
        np.add.at(squares, cues, gradients**2)
        np.add.at(self._cue_weights, cues, -CUE_RATE * gradients / np.sqrt(squares[cues]))

    def _forward(self, batch: Candidates) -> tuple[Floats, Floats, Floats]:
        first, first_bias, second, direct, bias = self._layers
        inputs = (batch.features - self._mean) / self._spread
        hidden = np.maximum(inputs @ first + first_bias, 0)
        scores = batch.base + hidden @ second + inputs @ direct + bias
        if len(batch.cues):
            starts = np.cumsum(batch.cue_counts) - batch.cue_counts
            scores += np.add.reduceat(self._cue_weights.take(batch.cues), starts)
        return inputs, hidden, scores

    def scores(self, candidates: Candidates) -> Floats:
        return self._forward(candidates)[2]
