"""Training the entity head, the attribute head and the relation head together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from bingli.annotation.labelling import Labelling
from bingli.annotation.records import Record
from bingli.core.models.bert.details.inputs import detail_inputs
from bingli.core.models.bert.details.plan import PASSAGE_CHARACTERS
from bingli.core.models.bert.examples import Example, augmented, example_of
from bingli.core.models.bert.trainer import BertFitting
from bingli.core.models.common.pieces import Piece, cut
from bingli.core.runtime.batches import batched

WEIGHT = 2
"""Of an attribute's or a pair's loss, against a character's."""


@dataclass(frozen=True)
class Passage:
    """Consecutive pieces of a note, so that a relation can be learned across their edges."""

    text: str
    labelling: Labelling
    pieces: list[Piece]
    examples: list[Example]

    @property
    def tokens(self) -> int:
        return sum(len(example.ids) for example in self.examples)


class DetailTrainer(BertFitting[Passage]):
    """Trains on a corpus that has attributes or relations."""

    def _batches(self, records: Sequence[Record], epoch: int) -> list[list[Passage]]:
        random = Random(f"{self._settings.seed}/{epoch}")
        notes = augmented(records, self._settings, random)
        passages = [each for record in notes for each in self._passages(record, random)]
        # Passages of like length go together, so little is spent on padding.
        passages.sort(key=lambda passage: len(passage.text) + random.uniform(-4, 4))
        batches: list[list[Passage]] = [[]]
        for passage in passages:
            tokens = sum(each.tokens for each in batches[-1])
            if tokens and tokens + passage.tokens > self._settings.batch_characters:
                batches.append([])
            batches[-1].append(passage)
        random.shuffle(batches)
        return batches

    def _passages(self, record: Record, random: Random) -> Iterator[Passage]:
        length, whole = self._settings.piece_length, record.labelling
        for pieces in batched(cut(record.text, length), max(1, PASSAGE_CHARACTERS // length)):
            first, last = pieces[0].own_start, pieces[-1].own_end
            spans = [
                replace(span, start=span.start - first, end=span.end - first)
                for span in whole.spans
                if first <= span.start and span.end <= last
            ]
            examples = [
                example_of(record, piece, self._vocabulary, self._settings, random)
                for piece in pieces
            ]
            yield Passage(
                record.text[first:last], Labelling(spans, whole.relations), pieces, examples
            )

    def _loss(self, part: list[Passage], batch: list[Passage]) -> Tensor:
        loss, vectors = self._entity_loss([each for passage in part for each in passage.examples])
        rows = iter(vectors)
        for passage in part:
            own = [next(rows)[piece.owned] for piece in passage.pieces]
            if passage.labelling.spans:
                loss = loss + WEIGHT * self._detail_loss(passage, torch.cat(own))
        return loss / sum(example.length for passage in batch for example in passage.examples)

    def _detail_loss(self, passage: Passage, vectors: Tensor) -> Tensor:
        network, plan, spans = self._network, self._network.plan, passage.labelling.spans
        arrays = detail_inputs(passage.text, spans, network.types, plan)
        inputs = [torch.from_numpy(array).to(self._device) for array in arrays]
        attributes, links = network.details(vectors, *inputs)
        wanted = torch.zeros(links.shape)
        rows = {span.id: row for row, span in enumerate(spans)}
        for each in passage.labelling.relations:
            wanted[rows[each.head], rows[each.tail], list(plan.joins).index(each.type)] = 1
        loss = functional.binary_cross_entropy_with_logits(
            links, wanted.to(self._device), weight=inputs[-1], reduction="sum"
        )
        for name, columns in plan.columns.items():
            answers = [plan.answer(span, name) for span in spans]
            numbers = torch.tensor([-1 if each is None else each for each in answers])
            loss = loss + functional.cross_entropy(
                attributes[:, columns], numbers.to(self._device), ignore_index=-1, reduction="sum"
            )
        return loss
