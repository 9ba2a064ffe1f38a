"""The extractor: cut notes into pieces, score them with some runtime, and decode."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Protocol

import numpy as np

from bingli.annotation.labelling import Labelling
from bingli.annotation.records import Record
from bingli.annotation.spans import Span, span_order
from bingli.annotation.text import trim
from bingli.core.models.bert.crf import forward_backward
from bingli.core.models.bert.decoding import (
    Scores,
    decode_crf,
    decode_crf_with_unsure_edges,
    decode_runs,
    decode_spans,
    decode_tags,
)
from bingli.core.models.bert.details.inputs import DetailInputs
from bingli.core.models.bert.details.plan import DetailPlan
from bingli.core.models.bert.details.reading import read_details
from bingli.core.models.bert.settings import Head, Settings
from bingli.core.models.bert.term_tags import with_terms
from bingli.core.models.bert.vocabulary import Vocabulary
from bingli.core.models.common.pieces import Piece, cut
from bingli.core.models.extractor import Extractor, Found
from bingli.core.models.folders.card import Card
from bingli.core.runtime.batches import batched
from bingli.core.terminology.dictionary import ScannedText, built_in_dictionary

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
    warnings: list[str] = field(default_factory=list)
    """What the next call of `remarks` says about the hardware."""
    keeps_unsure_edges: bool = False
    """Whether a CRF head also returns the likeliest span of an entity whose edges are unsure."""

    def __post_init__(self) -> None:
        self.version = self.card.created if self.card else ""
        if self.settings.dictionary:
            self.version += f"+{built_in_dictionary().version}"
        self.attributes = tuple(self.plan.owners)
        self.notes_at_once = max(1, self.runtime.batch_size // 32)

    def knows(self, text: str) -> bool:
        return self.card is not None and self.card.knows(text)

    def remarks(self) -> list[str]:
        warnings, self.warnings = self.warnings, []
        return warnings

    def extract(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        return (spans for _text, spans, _vectors in self._read(map(ScannedText, texts)))

    def extract_scanned(self, texts: Sequence[ScannedText]) -> list[list[Span]]:
        return [spans for _text, spans, _vectors in self._read(texts)]

    def find(self, texts: Sequence[ScannedText]) -> list[Found]:
        if not self.plan:
            return super().find(texts)
        labellings = (self._with_details(*each, rules_follow=True) for each in self._read(texts))
        return [Found(list(each.spans), each.relations) for each in labellings]

    def describe(self, records: Sequence[Record]) -> Iterator[Labelling]:
        """The records' own spans, with the attributes and relations that the model gives them."""
        read = self._read(ScannedText(record.text) for record in records)
        for record, (text, _found, vectors) in zip(records, read, strict=True):
            yield self._with_details(text, record.spans or (), vectors)

    def _with_details(
        self, text: str, spans: Sequence[Span], vectors: list[Scores], *, rules_follow: bool = False
    ) -> Labelling:
        if not spans:
            return Labelling()
        whole = np.concatenate(vectors)
        return read_details(
            text,
            whole,
            spans,
            self.types,
            self.plan,
            self.runtime.run_heads,
            rules_follow=rules_follow,
        )

    def encoded(self, note: ScannedText) -> list[tuple[Piece, list[int]]]:
        """The note's pieces, each with its input for the network."""
        ids = self.vocabulary.ids_of(note.text)
        if self.settings.dictionary:
            ids = with_terms(ids, note.terms)
        pieces = cut(note.text, self.settings.piece_length)
        return [(each, self.vocabulary.as_input(ids[each.start : each.end])) for each in pieces]

    def _read(self, texts: Iterable[ScannedText]) -> Iterator[_Reading]:
        waiting: list[tuple[str, list[tuple[Piece, list[int]]]]] = []
        size = 0
        for note in texts:
            waiting.append((note.text, self.encoded(note)))
            size += len(waiting[-1][1]) or 1
            if size >= self.runtime.batch_size:
                yield from self._finish(waiting)
                waiting, size = [], 0
        yield from self._finish(waiting)

    def covering(self, text: str, floor: float) -> list[Span]:
        """For a CRF head: each run of characters that are this likely to be in some entity."""
        pieces, ids = zip(*self.encoded(ScannedText(text)), strict=True)
        scores = self.runtime.run(ids)
        return decode_runs(pieces, forward_backward(scores)[0], self.types, floor)

    def _finish(self, notes: list[tuple[str, list[tuple[Piece, list[int]]]]]) -> Iterator[_Reading]:
        outputs = self.runtime.read([ids for _text, encoded in notes for _piece, ids in encoded])
        scores: Iterator[Scores] = (each for each, _vectors in outputs)
        vectors = (each for _scores, each in outputs)
        if self.settings.head == Head.CRF:
            scores = chain.from_iterable(forward_backward(some)[0] for some in batched(scores, 256))
        decode, least = _DECODERS[self.settings.head], LEAST_CONFIDENCE
        if self.keeps_unsure_edges:
            decode, least = decode_crf_with_unsure_edges, 0
        for text, encoded in notes:
            pieces = [piece for piece, _ids in encoded]
            found = decode(pieces, list(islice(scores, len(pieces))), self.types) if pieces else ()
            likely = (span for span in found if (span.confidence or 0) >= least)
            trimmed = {each for span in likely if (each := _trimmed(text, span)).length > 0}
            spans = sorted(trimmed, key=span_order)
            yield text, spans, [next(vectors)[piece.owned] for piece in pieces]


def _trimmed(text: str, span: Span) -> Span:
    start, end = trim(text, span.start, span.end)
    return span if end - start == span.length else replace(span, start=start, end=end)
