"""The training loop, with its checkpoints."""

import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.core.files import replacing
from bingli.core.models.bert.base import layer_list
from bingli.core.models.bert.examples import Example, epoch_batches
from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.settings import Settings
from bingli.core.models.bert.torch_runtime import (
    computing_in,
    fast_precision,
    out_of_memory,
    padded,
)
from bingli.core.models.bert.vocabulary import Vocabulary
from bingli.core.progress import Cancelled, Progress

CHECKPOINT_SECONDS = 300
WARM_UP = 0.06
TEACHER_SHARE = 0.7


@dataclass
class Position:
    """How far a run has come."""

    epoch: int = 0
    batch: int = 0
    seconds: float = 0
    dev_f1: list[float] = field(default_factory=list)
    best_epoch: int = 0
    best_scores: dict[str, Any] = field(default_factory=dict)


class Trainer:
    def __init__(
        self,
        network: MultiLevelBert,
        vocabulary: Vocabulary,
        settings: Settings,
        checkpoint: Path,
        progress: Progress,
        teacher: MultiLevelBert | None = None,
    ) -> None:
        self.position = Position()
        self._network = network
        self._vocabulary = vocabulary
        self._settings = settings
        self._checkpoint = checkpoint
        self._progress = progress
        self._teacher = teacher
        self._device = next(network.parameters()).device
        self._precision = fast_precision(self._device)
        self._optimizer = torch.optim.AdamW(_parameter_groups(network, settings), fused=True)
        self._scaler = torch.GradScaler(self._device.type, enabled=self._precision == torch.float16)
        self._best: dict[str, Tensor] = {}
        self._pieces_at_once = 10_000
        self._saved_at = time.monotonic()

    def fit(
        self, records: Sequence[Record], dev_scores: Callable[[], dict[str, Any]] | None
    ) -> None:
        """Train, from the checkpoint if there is one, and end on the best epoch's weights."""
        self._resume()
        try:
            while self.position.epoch < self._settings.epochs:
                self._epoch(records)
                self._review(dev_scores() if dev_scores else {})
        except Cancelled:
            # Only progress reports raise it, and those fall between updates.
            self._save()
            raise
        if self._best:
            self._network.load_state_dict(self._best)

    def _epoch(self, records: Sequence[Record]) -> None:
        at, epochs = self.position, self._settings.epochs
        batches = epoch_batches(records, self._vocabulary, self._settings, at.epoch)
        stage = _("Training, epoch {epoch} of {epochs}", epoch=at.epoch + 1, epochs=epochs)
        while at.batch < len(batches):
            done = at.epoch + (at.batch + 0.5) / len(batches)
            self._progress.step(stage, done, epochs)
            began = time.monotonic()
            torch.manual_seed(hash((self._settings.seed, at.epoch, at.batch)) % 2**32)
            share = done / epochs
            loss = self._learn(batches[at.batch], min(share / WARM_UP, (1 - share) / (1 - WARM_UP)))
            at.batch += 1
            at.seconds += time.monotonic() - began
            self._progress.point("loss", done, loss)
            if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                self._save()

    def _learn(self, batch: list[Example], rate: float) -> float:
        """One update. A batch that does not fit the GPU goes through in smaller parts."""
        self._network.train()
        self._network.encoder.train(self._settings.encoder_dropout)
        characters = sum(example.length for example in batch)
        while True:
            self._optimizer.zero_grad()
            size = min(self._pieces_at_once, len(batch))
            try:
                parts = (batch[first : first + size] for first in range(0, len(batch), size))
                loss = sum(self._backward(part, characters) for part in parts)
                break
            except torch.OutOfMemoryError as error:
                if size == 1:
                    raise out_of_memory() from error
                self._pieces_at_once = size // 2
        self._scaler.unscale_(self._optimizer)
        nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True)
        for group in self._optimizer.param_groups:
            group["lr"] = group["peak"] * rate
        self._scaler.step(self._optimizer)
        self._scaler.update()
        return loss

    def _backward(self, part: list[Example], characters: int) -> float:
        ids, mask = padded([example.ids for example in part], self._vocabulary.pad, self._device)
        lengths, head = [example.length for example in part], self._network.head
        with computing_in(self._precision, self._device):
            scores = self._network(ids, mask)
        loss = head.loss(scores, lengths, [example.spans for example in part])
        if self._teacher:
            with torch.no_grad(), computing_in(self._precision, self._device):
                taught = self._teacher(ids, mask)
            loss = loss.lerp(head.distance(scores, lengths, taught), TEACHER_SHARE)
        self._scaler.scale(loss / characters).backward()
        return loss.item() / characters

    def _review(self, scores: dict[str, Any]) -> None:
        at = self.position
        at.epoch, at.batch = at.epoch + 1, 0
        if not scores:
            at.best_epoch = at.epoch
            return
        f1 = scores["f1"]
        if f1 >= max(at.dev_f1, default=0):
            at.best_epoch, at.best_scores = at.epoch, scores
            weights = self._network.state_dict().items()
            self._best = {name: value.to("cpu", copy=True) for name, value in weights}
        at.dev_f1.append(f1)
        self._progress.point("f1", at.epoch, f1)
        self._progress.note(_("Epoch {epoch}: dev F1 {f1:.2f}", epoch=at.epoch, f1=f1))

    def _save(self) -> None:
        state = {
            "position": asdict(self.position),
            "network": self._network.state_dict(),
            "optimizer": self._optimizer.state_dict(),
            "best": self._best,
        }
        with replacing(self._checkpoint) as file:
            torch.save(state, file)
        self._saved_at = time.monotonic()

    def _resume(self) -> None:
        if not self._checkpoint.exists():
            return
        try:
            state = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise Problem(
                _(
                    "The checkpoint {path} is damaged. Delete it to start again.",
                    path=self._checkpoint,
                )
            ) from error
        self._network.load_state_dict(state["network"])
        self._optimizer.load_state_dict(state["optimizer"])
        self._best, self.position = state["best"], Position(**state["position"])
        for epoch, f1 in enumerate(self.position.dev_f1, 1):
            self._progress.point("f1", epoch, f1)
        self._progress.note(
            _("Resuming an interrupted run in epoch {epoch}.", epoch=self.position.epoch + 1)
        )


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
