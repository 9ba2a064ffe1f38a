"""Fitting the CRF, and tagging with it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir
from dataclasses import replace
from hashlib import sha256
from itertools import tee
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import pycrfsuite

from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.annotation.tags import from_tags, to_tags
from bingli.annotation.text import trim
from bingli.core.models.extractor import Extractor
from bingli.core.models.folders.card import Card
from bingli.core.models.quick.features import features

WEIGHTS = "model.crfsuite"
SETTINGS = {"c1": 0.02, "c2": 0.2, "max_iterations": 60}


def fit(records: Sequence[Record], types: Sequence[str], starter: Extractor) -> bytes:
    """Fit the CRF, and return its weights. A tag names its type by the index in `types`."""
    trainer = pycrfsuite.Trainer("lbfgs", SETTINGS, verbose=False)
    numbers = {name: str(number) for number, name in enumerate(types)}
    hints = starter.extract(record.text for record in records)
    for record, hinted in zip(records, hints, strict=True):
        spans = (replace(span, type=numbers[span.type]) for span in record.spans or ())
        trainer.append(features(record.text, hinted), to_tags(len(record.text), spans))
    with TemporaryDirectory() as folder, chdir(folder):
        # CRFsuite cannot open a path with Chinese in it on Windows.
        trainer.train(WEIGHTS)
        return Path(WEIGHTS).read_bytes()


class Quick(Extractor):
    """A CRF over characters, which takes the starter model's guesses as features."""

    def __init__(
        self, weights: bytes, types: Sequence[str], starter: Extractor, card: Card | None = None
    ) -> None:
        # The tagger reads these bytes but keeps no reference to them, so they are kept here.
        self._weights, self._starter, self._card = weights, starter, card
        self._tagger, self._lock = pycrfsuite.Tagger(), Lock()
        self._tagger.open_inmemory(weights)
        self.name, self.types = card.name if card else "quick", types
        self.version = f"{sha256(weights).hexdigest()}+{starter.version}"

    def knows(self, text: str) -> bool:
        return bool(self._card and self._card.knows(text))

    def chances(self, texts: Iterable[str]) -> Iterator[tuple[str, list[str], list[float]]]:
        """Each text with its likeliest tags, and the probability of each."""
        ours, theirs = tee(texts)
        for text, hints in zip(ours, self._starter.extract(theirs), strict=True):
            with self._lock:
                tags = self._tagger.tag(features(text, hints)) if text else []
                chances = [self._tagger.marginal(tag, at) for at, tag in enumerate(tags)]
            yield text, tags, chances

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        for text, tags, chances in self.chances(texts):
            spans = (
                Span(
                    *trim(text, span.start, span.end),
                    self.types[int(span.type)],
                    confidence=round(min(chances[span.start : span.end + 1]), 3),
                )
                for span in from_tags(tags)
            )
            yield [span for span in spans if span.length > 0]
