"""How the multi-level BERT learns from a batch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.core.models.bert.base import layer_list
from bingli.core.models.bert.examples import Example, epoch_batches
from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.settings import Settings
from bingli.core.models.bert.torch_runtime import out_of_memory, padded
from bingli.core.models.bert.vocabulary import Vocabulary
from bingli.core.models.common.devices import computing_in
from bingli.core.models.training.fitting import Fitting
from bingli.core.runtime.progress import Progress

WARM_UP = 0.06
TEACHER_SHARE = 0.7


class Trainer(Fitting[Example]):
    def __init__(
        self,
        network: MultiLevelBert,
        vocabulary: Vocabulary,
        settings: Settings,
        checkpoint: Path,
        progress: Progress,
        teacher: MultiLevelBert | None = None,
    ) -> None:
        groups = _parameter_groups(network, settings)
        super().__init__(network, groups, settings.epochs, settings.seed, checkpoint, progress)
        self._network, self._vocabulary = network, vocabulary
        self._settings, self._teacher = settings, teacher

    def _batches(self, records: Sequence[Record], epoch: int) -> list[list[Example]]:
        return epoch_batches(records, self._vocabulary, self._settings, epoch)

    def _rate(self, share: float) -> float:
        return min(share / WARM_UP, (1 - share) / (1 - WARM_UP))

    def _out_of_memory(self) -> Problem:
        return out_of_memory()

    def _loss(self, part: list[Example], batch: list[Example]) -> Tensor:
        self._network.train()
        self._network.encoder.train(self._settings.encoder_dropout)
        ids, mask = padded([example.ids for example in part], self._vocabulary.pad, self._device)
        lengths, head = [example.length for example in part], self._network.head
        with computing_in(self._precision, self._device):
            scores = self._network(ids, mask)
        loss = head.loss(scores, lengths, [example.spans for example in part])
        if self._teacher:
            with torch.no_grad(), computing_in(self._precision, self._device):
                taught = self._teacher(ids, mask)
            loss = loss.lerp(head.distance(scores, lengths, taught), TEACHER_SHARE)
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
    groups: dict[tuple[float, bool], list[nn.Parameter]] = {}
    for parameter, peak in peaks.items():
        groups.setdefault((peak, parameter.dim() > 1), []).append(parameter)
    return [
        {"params": parameters, "peak": peak, "weight_decay": 0.01 * is_matrix}
        for (peak, is_matrix), parameters in groups.items()
    ]
