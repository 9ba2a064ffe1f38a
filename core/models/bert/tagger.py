"""The extractor: cut notes into pieces, score them with some runtime, and decode."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, starmap
from typing import Protocol

import numpy as np

from bingli.annotation.labelling import Labelling
from bingli.annotation.records import Record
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
from bingli.core.models.bert.details.inputs import DetailInputs
from bingli.core.models.bert.details.plan import DetailPlan
from bingli.core.models.bert.details.reading import read_details
from bingli.core.models.bert.settings import Head, Settings
from bingli.core.models.bert.vocabulary import Vocabulary
from bingli.core.models.common.pieces import Piece, cut
from bingli.core.models.extractor import Extractor, Found
from bingli.core.models.folders.card import Card
from bingli.core.runtime.batches import batched
from bingli.core.terminology.dictionary import ScannedText

LEAST_CONFIDENCE = 0.3
"""Below this, a span is mostly a scrap that the search for valid tags has left."""
_DECODERS = {Head.TAGS: decode_tags, Head.CRF: decode_crf, Head.SPANS: decode_spans}

_Reading = tuple[str, list[Span], list[Scores]]
"""A text, its spans, and the vectors of its characters, a piece at a time."""


class Runtime(Protocol):
    """What runs the network: ONNX Runtime or torch."""

    @property
    def batch_size(self) -> int:
        """About how many pieces it wants at a time."""

    def run(self, pieces: Sequence[list[int]]) -> list[Scores]:
        """Each piece's scores, with no padding, in the order given."""

    def read(self, pieces: Sequence[list[int]]) -> list[tuple[Scores, Scores]]:
        """The same, each with its characters' vectors for the attribute and relation heads."""

    def run_heads(self, vectors: Scores, inputs: DetailInputs) -> list[Scores]:
        """A passage's attribute scores and relation scores."""


@dataclass
class Tagger(Extractor):
    """A multi-level BERT as an extractor."""

    name: str
    types: Sequence[str]
    settings: Settings
    vocabulary: Vocabulary
    runtime: Runtime
    card: Card | None = None
    plan: DetailPlan = field(default_factory=DetailPlan)

    def __post_init__(self) -> None:
        self.version = self.card.created if self.card else ""
        self.attributes = tuple(self.plan.owners)
        self.notes_at_once = max(1, self.runtime.batch_size // 32)

    def knows(self, text: str) -> bool:
        return self.card is not None and self.card.knows(text)

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        return (spans for _text, spans, _vectors in self._read(texts))

    def find(self, texts: Sequence[ScannedText]) -> list[Found]:
        if not self.plan:
            return super().find(texts)
        labellings = starmap(self._with_details, self._read(each.text for each in texts))
        return [Found(list(each.spans), each.relations) for each in labellings]

    def describe(self, records: Sequence[Record]) -> Iterator[Labelling]:
        """The records' own spans, with the attributes and relations that the model gives them."""
        read = self._read(record.text for record in records)
        for record, (text, _found, vectors) in zip(records, read, strict=True):
            yield self._with_details(text, record.spans or (), vectors)

    def _with_details(self, text: str, spans: Sequence[Span], vectors: list[Scores]) -> Labelling:
        if not spans:
            return Labelling()
        whole = np.concatenate(vectors)
        return read_details(text, whole, spans, self.types, self.plan, self.runtime.run_heads)

    def _read(self, texts: Iterable[str]) -> Iterator[_Reading]:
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

    def _finish(self, notes: list[tuple[str, list[Piece]]]) -> Iterator[_Reading]:
        encoded = (
            self.vocabulary.encode(text[piece.start : piece.end])
            for text, pieces in notes
            for piece in pieces
        )
        outputs = self.runtime.read(list(encoded))
        scores: Iterator[Scores] = (each for each, _vectors in outputs)
        vectors = (each for _scores, each in outputs)
        if self.settings.head == Head.CRF:
            scores = chain.from_iterable(forward_backward(some)[0] for some in batched(scores, 256))
        decode = _DECODERS[self.settings.head]
        for text, pieces in notes:
            found = decode(pieces, list(islice(scores, len(pieces))), self.types) if pieces else ()
            likely = (span for span in found if (span.confidence or 0) >= LEAST_CONFIDENCE)
            trimmed = ((span, *trim(text, span.start, span.end)) for span in likely)
            spans = sorted({replace(span, start=a, end=b) for span, a, b in trimmed if a < b})
            yield text, spans, [next(vectors)[piece.owned] for piece in pieces]
