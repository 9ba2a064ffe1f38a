"""How the multi-level BERT learns from a batch."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from bingli.annotation.records import Record
from bingli.core.models.bert.base import layer_list
from bingli.core.models.bert.examples import Example, epoch_batches
from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.settings import Settings
from bingli.core.models.bert.teacher import TeacherScores
from bingli.core.models.bert.torch_runtime import padded
from bingli.core.models.bert.vocabulary import Vocabulary
from bingli.core.models.common.devices import computing_in
from bingli.core.models.training.fitting import Fitting
from bingli.core.runtime.progress import Progress

WARM_UP = 0.06
TEACHER_SHARE = 0.7
DETAIL_RATE = 2e-3
"""The attribute and relation heads start from nothing, so they learn at least this fast."""


Item = TypeVar("Item")


class BertFitting(Fitting[Item]):
    """What the training of a BERT needs, whether or not it has attributes and relations."""

    def __init__(
        self,
        network: MultiLevelBert,
        vocabulary: Vocabulary,
        settings: Settings,
        checkpoint: Path,
        progress: Progress,
        teacher: TeacherScores | None = None,
    ) -> None:
        groups = _parameter_groups(network, settings)
        super().__init__(network, groups, settings.epochs, settings.seed, checkpoint, progress)
        self._network, self._vocabulary = network, vocabulary
        self._settings, self._teacher = settings, teacher

    def _rate(self, share: float) -> float:
        return min(share / WARM_UP, (1 - share) / (1 - WARM_UP))

    def _entity_loss(self, part: list[Example]) -> tuple[Tensor, Tensor]:
        """The loss summed over these pieces, and their characters' vectors for the other heads."""
        self._network.train()
        self._network.encoder.train(self._settings.encoder_dropout)
        ids, mask = padded([example.ids for example in part], self._vocabulary.pad, self._device)
        embedded = self._network.embed(ids)
        if distance := self._settings.adversarial:
            embedded = embedded + distance * self._worst_direction(part, embedded, mask)
        return self._embedded_loss(part, embedded, mask)

    def _worst_direction(self, part: list[Example], embedded: Tensor, mask: Tensor) -> Tensor:
        """For each piece, the change of length 1 to its embeddings that raises its loss most.

        This is adversarial training (Miyato et al., 2017). The unchanged piece is not learned as
        well, since that would cost a further set of the weights' gradients.
        """
        embedded = embedded.detach().requires_grad_()
        [slope] = torch.autograd.grad(self._embedded_loss(part, embedded, mask)[0], embedded)
        return functional.normalize(slope.flatten(1)).view_as(slope)

    def _embedded_loss(
        self, part: list[Example], embedded: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        with computing_in(self._precision, self._device):
            scores, vectors = self._network.read_embedded(embedded, mask)
        rows: defaultdict[float, list[int]] = defaultdict(list)
        for row, example in enumerate(part):
            rows[self._teacher_share(example)].append(row)
        losses = [
            self._head_loss(scores[some], [part[row] for row in some], share)
            for share, some in rows.items()
        ]
        return torch.stack(losses).sum(), vectors

    def _teacher_share(self, example: Example) -> float:
        """How much of the piece's loss comes from the teacher. The rest comes from its labels."""
        if not self._teacher or example.text not in self._teacher:
            return 0
        return TEACHER_SHARE if example.is_labelled else 1

    def _head_loss(self, scores: Tensor, part: list[Example], teacher_share: float) -> Tensor:
        lengths, head = [example.length for example in part], self._network.head
        loss = head.loss(scores, lengths, [example.spans for example in part])
        if not (self._teacher and teacher_share):
            return loss
        taught = self._teacher.padded([example.text for example in part], scores.shape)
        return loss.lerp(head.distance(scores, lengths, scores.new_tensor(taught)), teacher_share)


class Trainer(BertFitting[Example]):
    """Trains on a corpus that has only entities."""

    def _batches(self, records: Sequence[Record], epoch: int) -> list[list[Example]]:
        return epoch_batches(records, self._vocabulary, self._settings, epoch)

    def _loss(self, part: list[Example], batch: list[Example]) -> Tensor:
        loss, _vectors = self._entity_loss(part)
        return loss / sum(example.length for example in batch)


def _parameter_groups(network: MultiLevelBert, settings: Settings) -> list[dict[str, Any]]:
    """Lower layers learn more slowly, the new head faster, and only matrices decay."""
    layers = layer_list(network.encoder)
    rate, decay = settings.learning_rate, settings.layer_decay
    peaks = dict.fromkeys(network.parameters(), rate)
    peaks |= dict.fromkeys(network.encoder.parameters(), rate * decay ** len(layers))
    for below_top, layer in enumerate(reversed(layers)):
        peaks |= dict.fromkeys(layer.parameters(), rate * decay**below_top)
    peaks |= dict.fromkeys(network.head.parameters(), settings.head_learning_rate)
    if network.term_vectors is not None:
        peaks[network.term_vectors.weight] = settings.head_learning_rate
    if network.plan:
        added = (*network.projection.parameters(), *network.details.parameters())
        peaks |= dict.fromkeys(added, max(settings.head_learning_rate, DETAIL_RATE))
    groups: dict[tuple[float, bool], list[nn.Parameter]] = {}
    for parameter, peak in peaks.items():
        groups.setdefault((peak, parameter.dim() > 1), []).append(parameter)
    return [
        {"params": parameters, "peak": peak, "weight_decay": 0.01 if is_matrix else 0}
        for (peak, is_matrix), parameters in groups.items()
    ]
