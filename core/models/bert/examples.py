"""An epoch's batches, made from labelled records."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from bingli.annotation.records import Record
from bingli.annotation.spans import Span, outermost
from bingli.core.models.bert.settings import Settings
from bingli.core.models.bert.term_tags import with_terms
from bingli.core.models.bert.vocabulary import Vocabulary
from bingli.core.models.common.pieces import Piece, cut
from bingli.core.terminology.dictionary import ScannedText

TERMS_SHOWN = 0.5
"""Training hides the dictionary's other matches, so the model also learns unlisted names."""


@dataclass(frozen=True)
class Example:
    """One piece of a note as token ids, with its spans."""

    text: str
    ids: list[int]
    spans: list[Span]
    """Counted from the piece's start. One that the piece cuts through reaches outside it."""
    is_labelled: bool

    @property
    def length(self) -> int:
        return len(self.ids) - 2


def epoch_batches(
    records: Sequence[Record], vocabulary: Vocabulary, settings: Settings, epoch: int
) -> list[list[Example]]:
    """The same for the same seed and epoch, which lets a run resume in the middle of one."""
    random = Random(f"{settings.seed}/{epoch}")
    examples = [
        example_of(record, piece, vocabulary, settings, random)
        for record in augmented(records, settings, random)
        for piece in cut(record.text, settings.piece_length)
    ]
    # Pieces of like length go together, so little is spent on padding.
    examples.sort(key=lambda example: example.length + random.uniform(-2, 2))
    batches: list[list[Example]] = [[]]
    for example in examples:
        room = settings.batch_size or max(1, settings.batch_characters // len(example.ids))
        if len(batches[-1]) >= room:
            batches.append([])
        batches[-1].append(example)
    random.shuffle(batches)
    return batches


def augmented(records: Sequence[Record], settings: Settings, random: Random) -> Iterator[Record]:
    mentions = _mentions(records)
    for record in records:
        if record.spans and settings.swap_mentions and random.random() < settings.swap_records:
            yield swap_mentions(record, mentions, settings.swap_mentions, random)
        else:
            yield record


def example_of(
    record: Record, piece: Piece, vocabulary: Vocabulary, settings: Settings, random: Random
) -> Example:
    """One piece of a record, with some of its characters hidden."""
    text = record.text[piece.start : piece.end]
    ids = [
        vocabulary.mask if random.random() < settings.mask_characters else id_
        for id_ in vocabulary.ids_of(text)
    ]
    if settings.dictionary:
        terms = [term for term in ScannedText(text).terms if random.random() < TERMS_SHOWN]
        ids = with_terms(ids, terms)
    spans = [
        Span(span.start - piece.start, span.end - piece.start, span.type)
        for span in record.spans or ()
        if span.start < piece.end and span.end > piece.start
    ]
    return Example(text, vocabulary.as_input(ids), spans, record.spans is not None)


def _groups(record: Record) -> list[tuple[Span, list[Span]]]:
    """Each outermost span, with every span that touches it, itself included."""
    spans = record.spans or ()
    return [(outer, [span for span in spans if span.overlap(outer)]) for outer in outermost(spans)]


def _mentions(records: Sequence[Record]) -> dict[str, list[Record]]:
    """Each type's distinct mentions, as little records that keep the spans nested in them."""
    found: defaultdict[str, dict[str, Record]] = defaultdict(dict)
    for record in records:
        for outer, group in _groups(record):
            if _is_closed(outer, group):
                inner = (Span(s.start - outer.start, s.end - outer.start, s.type) for s in group)
                text = record.mention(outer)
                found[outer.type].setdefault(text, Record(text, tuple(inner)))
    return {name: list(mentions.values()) for name, mentions in found.items()}


def _is_closed(outer: Span, group: list[Span]) -> bool:
    return all(outer.start <= span.start and span.end <= outer.end for span in group)


def swap_mentions(
    record: Record, mentions: Mapping[str, list[Record]], chance: float, random: Random
) -> Record:
    """The record with some mentions replaced by others of their type (Dai and Adel, 2020)."""
    text, spans = record.text, list(record.spans or ())
    related = {end for relation in record.relations for end in (relation.head, relation.tail)}
    for outer, group in reversed(_groups(record)):
        if random.random() >= chance or not _is_closed(outer, group):
            continue
        # An attribute, such as a side, may depend on the mention's own words.
        if any(span.attributes or (span.id in related and span != outer) for span in group):
            continue
        other = random.choice(mentions[outer.type])
        growth = len(other.text) - outer.length
        whole = Span(0, len(other.text), outer.type)
        text = text[: outer.start] + other.text + text[outer.end :]
        spans = [
            *(span for span in spans if span.end <= outer.start),
            *(
                replace(outer, end=outer.end + growth)
                if s == whole
                else Span(s.start + outer.start, s.end + outer.start, s.type)
                for s in other.spans or ()
            ),
            *(
                replace(s, start=s.start + growth, end=s.end + growth)
                for s in spans
                if s.start >= outer.end
            ),
        ]
    return Record(text, tuple(sorted(spans)), relations=record.relations)
