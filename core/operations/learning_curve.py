"""The learning curve, which shows whether labelling more records would help."""

from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.training.corpus import Corpus
from bingli.core.operations.train import Training
from bingli.core.runtime.progress import Progress

SHARES = (0.25, 0.5, 0.75, 1)


@dataclass(frozen=True)
class LearningCurve:
    """Repeats one training on growing shares of the records."""

    training: Training
    scratch: Path

    def __call__(self, progress: Progress) -> list[tuple[int, float]]:
        """Return the dev F1 for each number of records. Each share includes the one before it."""
        corpus, points = self.training.corpus, []
        if not corpus.dev:
            raise Problem(
                _("There are too few records to hold any back, so there is no dev score.")
            )
        ordered = sorted(
            corpus.train, key=lambda record: sha256(record.owner.encode()).digest()[::-1]
        )
        for size in sorted({max(1, round(share * len(ordered))) for share in SHARES}):
            part = Corpus(ordered[:size], corpus.dev)
            if part.entities:
                card = replace(self.training, corpus=part, output=self.scratch / "model")(progress)
                points.append((size, card.scores["f1"]))
                progress.point("curve", *points[-1])
        return points
