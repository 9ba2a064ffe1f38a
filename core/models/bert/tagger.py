"""The extractor: cut notes into pieces, score them with some runtime, and decode."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Protocol

from bingli.annotation.spans import Span
from bingli.annotation.text import trim
from bingli.core.models.bert.crf import forward_backward
from bingli.core.models.bert.decoding import (
    Scores,
    decode_crf,
    decode_runs,
    decode_spans,
    decode_tags,
)
from bingli.core.models.bert.settings import Head, Settings
from bingli.core.models.bert.vocabulary import Vocabulary
from bingli.core.models.common.pieces import Piece, cut
from bingli.core.models.extractor import Extractor
from bingli.core.models.folders.card import Card
from bingli.core.runtime.batches import batched

LEAST_CONFIDENCE = 0.3
"""Below this, a span is mostly a scrap that the search for valid tags has left."""
_DECODERS = {Head.TAGS: decode_tags, Head.CRF: decode_crf, Head.SPANS: decode_spans}


class Runtime(Protocol):
    @property
    def batch_size(self) -> int:
        """About how many pieces it wants at a time."""

    def run(self, pieces: Sequence[list[int]]) -> list[Scores]:
        """Each piece's scores, with no padding, in the order given."""


@dataclass
class Tagger(Extractor):
    name: str
    types: Sequence[str]
    settings: Settings
    vocabulary: Vocabulary
    runtime: Runtime
    card: Card | None = None

    def __post_init__(self) -> None:
        self.version = self.card.created if self.card else ""

    def knows(self, text: str) -> bool:
        return self.card is not None and self.card.knows(text)

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        waiting: list[tuple[str, list[Piece]]] = []
        size = 0
        for text in texts:
            waiting.append((text, cut(text, self.settings.piece_length)))
            size += len(waiting[-1][1]) or 1
            if size >= self.runtime.batch_size:
                yield from self._finish(waiting)
                waiting, size = [], 0
        yield from self._finish(waiting)

    def covering(self, text: str, floor: float) -> list[Span]:
        """For a CRF head: each run of characters that are this likely to be in some entity."""
        pieces = cut(text, self.settings.piece_length)
        scores = self.runtime.run([self.vocabulary.encode(text[p.start : p.end]) for p in pieces])
        return decode_runs(pieces, forward_backward(scores)[0], self.types, floor)

    def _finish(self, notes: list[tuple[str, list[Piece]]]) -> Iterator[list[Span]]:
        encoded = (
            self.vocabulary.encode(text[piece.start : piece.end])
            for text, pieces in notes
            for piece in pieces
        )
        scores = iter(self.runtime.run(list(encoded)))
        if self.settings.head == Head.CRF:
            scores = chain.from_iterable(forward_backward(some)[0] for some in batched(scores, 256))
        decode = _DECODERS[self.settings.head]
        for text, pieces in notes:
            found = decode(pieces, list(islice(scores, len(pieces))), self.types) if pieces else ()
            likely = (span for span in found if (span.confidence or 0) >= LEAST_CONFIDENCE)
            trimmed = ((span, *trim(text, span.start, span.end)) for span in likely)
            yield sorted({replace(span, start=a, end=b) for span, a, b in trimmed if a < b})
