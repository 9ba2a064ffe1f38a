"""A small linear classifier, which starts from a rule's answer and learns where that is wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

TRUST = 3.0
"""This is added to the score of the rule's answer, so with few examples the rule decides."""
RATE, DECAY, BATCH = 0.08, 0.002, 16
EPOCHS, FEWEST_STEPS = 5, 150


class Case(NamedTuple):
    """Something to classify. `hint` is the rule's answer, or "" if it has none."""

    features: Sequence[str]
    hint: str


class Classifier:
    """Logistic regression over features that are present or absent. The class "" means none."""

    def __init__(self, cases: Sequence[Case], answers: Sequence[str]) -> None:
        self.classes = sorted({"", *answers})
        # Row 0 of the weights stays zero. It pads short rows, and stands for unknown features.
        names = dict.fromkeys(name for case in cases for name in case.features)
        self._rows = {name: row for row, name in enumerate(names, 1)}
        self._weights = np.zeros((len(names) + 1, len(self.classes)), np.float32)
        features, hints = self._encoded(cases)
        wanted = np.array([self.classes.index(answer) for answer in answers])
        random = np.random.default_rng(0)
        steps = max(FEWEST_STEPS, EPOCHS * len(cases) // BATCH)
        for step in range(steps):
            chosen = random.integers(len(cases), size=BATCH)
            rows = features[chosen]
            error = self._chances(rows, hints[chosen])
            error[np.arange(BATCH), wanted[chosen]] -= 1
            gradient = error[:, None, :] + DECAY * self._weights[rows]
            np.subtract.at(self._weights, rows, RATE * (1 - step / steps) * gradient)
            self._weights[0] = 0

    def _encoded(self, cases: Sequence[Case]) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        features = np.zeros((len(cases), max(len(case.features) for case in cases)), np.int32)
        hints = np.zeros((len(cases), len(self.classes)), np.float32)
        for at, case in enumerate(cases):
            features[at, : len(case.features)] = [self._rows.get(name, 0) for name in case.features]
            if case.hint and case.hint in self.classes:
                hints[at, self.classes.index(case.hint)] = TRUST
        return features, hints

    def _chances(self, rows: NDArray[np.int32], hints: NDArray[np.float32]) -> NDArray[np.float32]:
        scores = self._weights[rows].sum(axis=1) + hints
        odds: NDArray[np.float32] = np.exp(scores - scores.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def classify(self, cases: Sequence[Case]) -> list[str]:
        """Classify the cases. A hint that is not a learned class is returned unchanged."""
        if not cases:
            return []
        chances = self._chances(*self._encoded(cases))
        answers = [self.classes[row.argmax()] if row.max() > 0.5 else "" for row in chances]
        return [
            answer if case.hint in self.classes else case.hint
            for case, answer in zip(cases, answers, strict=True)
        ]
