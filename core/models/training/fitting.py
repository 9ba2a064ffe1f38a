"""The training loop of the BERT and the LLM: epochs, checkpoints and keeping the best epoch."""

import math
import pickle
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn

from bingli.annotation.language import _
from bingli.annotation.problems import Problem, writing
from bingli.annotation.records import Record
from bingli.core.models.common.devices import (
    fast_precision,
    is_out_of_memory,
    overflow_remark,
)
from bingli.core.runtime.batches import batched
from bingli.core.runtime.files import replacing
from bingli.core.runtime.heap import return_freed_memory
from bingli.core.runtime.progress import Cancelled, Progress

CHECKPOINT_SECONDS = 300

Example = TypeVar("Example")


@dataclass
class Position:
    """Records how far a training run has come, and its dev scores so far."""

    epoch: int = 0
    batch: int = 0
    seconds: float = 0
    dev_f1: list[float] = field(default_factory=list)
    best_epoch: int = 0
    best_scores: dict[str, Any] = field(default_factory=dict)


def trainable(network: nn.Module) -> dict[str, Tensor]:
    return {name: each.detach() for name, each in network.named_parameters() if each.requires_grad}


def _merit(scores: dict[str, Any]) -> float:
    """The score that picks the best epoch: the entities' F1, or its mean with the other heads'."""
    return float(scores.get("merit", scores.get("f1", 0)))


def _diverged() -> Problem:
    return Problem(
        _(
            "Training diverged: its loss is no longer a number. No model was saved. Try a lower "
            "learning rate, or another base model."
        )
    )


class Fitting(ABC, Generic[Example]):
    """Trains a network, with checkpoints. A subclass supplies the batches and the loss.

    Each of `groups` has its parameters, and its highest learning rate under "peak".
    """

    def __init__(
        self,
        network: nn.Module,
        groups: list[dict[str, Any]],
        epochs: int,
        seed: int,
        checkpoint: Path,
        progress: Progress,
    ) -> None:
        self.position = Position()
        self._trained, self._epochs, self._seed = network, epochs, seed
        self._checkpoint, self._progress = checkpoint, progress
        self._device = next(network.parameters()).device
        self._precision = fast_precision(self._device)
        self._optimizer = torch.optim.AdamW(groups, fused=True)
        self._scaler = torch.GradScaler(self._device.type, enabled=self._precision == torch.float16)
        self._parts = 1
        self._saved_best_epoch = 0
        self._saved_at = time.monotonic()

    @abstractmethod
    def _batches(self, records: Sequence[Record], epoch: int) -> list[list[Example]]:
        """Return an epoch's batches. They must be repeatable, so a run can resume mid-epoch."""

    @abstractmethod
    def _loss(self, part: list[Example], batch: list[Example]) -> Tensor:
        """Return this part's share of the batch's mean loss."""

    @abstractmethod
    def _rate(self, share: float) -> float:
        """Return the learning rate as a fraction of its peak, after this share of the run."""

    def fit(
        self,
        records: Sequence[Record],
        dev_scores: Callable[[], dict[str, Any]] | None,
        parts: int = 1,
    ) -> None:
        """Train, from the checkpoint if there is one, and end on the best epoch's weights.

        Each batch is run in this many `parts`, or in more if memory runs out. Their gradients are
        added up, so the update is that of the whole batch.
        """
        self._parts = parts
        self._resume()
        try:
            while self.position.epoch < self._epochs:
                self._epoch(records)
                self._end_epoch(dev_scores() if dev_scores else {})
        except Cancelled:
            # Only progress reports raise this, and they come between updates, so saving is safe.
            self._save()
            raise
        # The gradients and AdamW's moments are three times the size of the weights.
        self._optimizer.zero_grad()
        self._optimizer.state.clear()
        return_freed_memory()
        if self.position.best_epoch < self.position.epoch:
            self._trained.load_state_dict(self._read(self._best_file), strict=False)

    def _epoch(self, records: Sequence[Record]) -> None:
        at, epochs = self.position, self._epochs
        batches = self._batches(records, at.epoch)
        stage = _("Training, epoch {epoch} of {epochs}", epoch=at.epoch + 1, epochs=epochs)
        while at.batch < len(batches):
            done = at.epoch + (at.batch + 0.5) / len(batches)
            self._progress.step(stage, done, epochs)
            began = time.monotonic()
            torch.manual_seed(hash((self._seed, at.epoch, at.batch)) % 2**32)
            loss = self._update(batches[at.batch], self._rate(done / epochs))
            at.batch += 1
            at.seconds += time.monotonic() - began
            self._progress.point("loss", done, loss)
            if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                self._save()

    def _update(self, batch: list[Example], rate: float) -> float:
        """Make one update, and return the batch's loss."""
        total = self._gradients(batch)
        if not math.isfinite(total) and self._precision == torch.float16:
            self._progress.note(overflow_remark())
            self._use_float32()
            total = self._gradients(batch)
        if not math.isfinite(total):
            raise _diverged()
        self._scaler.unscale_(self._optimizer)
        nn.utils.clip_grad_norm_(self._trained.parameters(), 1.0, foreach=True)
        for group in self._optimizer.param_groups:
            group["lr"] = group["peak"] * rate
        self._scaler.step(self._optimizer)
        self._scaler.update()
        return total

    def _gradients(self, batch: list[Example]) -> float:
        """Work out the batch's gradients, in smaller parts if need be, and return its loss."""
        while True:
            self._optimizer.zero_grad()
            size = math.ceil(len(batch) / self._parts)
            try:
                return sum(self._backward(part, batch) for part in batched(batch, size))
            except RuntimeError as error:
                if size == 1 or not is_out_of_memory(error):
                    raise
                self._parts *= 2

    def _backward(self, part: list[Example], batch: list[Example]) -> float:
        """Run one part. It is a separate call so that a failed graph is freed before the retry."""
        loss = self._loss(part, batch)
        self._scaler.scale(loss).backward()
        return loss.item()

    def _use_float32(self) -> None:
        self._precision = torch.float32
        self._scaler = torch.GradScaler(self._device.type, enabled=False)

    def _end_epoch(self, scores: dict[str, Any]) -> None:
        at = self.position
        if not all(weights.isfinite().all() for weights in trainable(self._trained).values()):
            raise _diverged()
        at.epoch, at.batch = at.epoch + 1, 0
        if not scores:
            at.best_epoch = at.epoch
            return
        f1 = scores["f1"]
        if _merit(scores) >= _merit(at.best_scores):
            at.best_epoch, at.best_scores = at.epoch, scores
            with replacing(self._best_file) as file:
                torch.save(trainable(self._trained), file)
            self._drop_old_best_files()
        at.dev_f1.append(f1)
        self._progress.point("f1", at.epoch, f1)

    @property
    def _best_file(self) -> Path:
        """The file of the best epoch's weights. They are kept on disk to save memory."""
        return self._epoch_file(self.position.best_epoch)

    def _epoch_file(self, epoch: int) -> Path:
        return self._checkpoint.with_stem(f"{self._checkpoint.stem}-epoch-{epoch}")

    def _drop_old_best_files(self) -> None:
        """Keep the best epoch so far, and the one that the checkpoint names as the best."""
        for epoch in set(range(self._epochs)) - {self.position.best_epoch, self._saved_best_epoch}:
            with writing(self._checkpoint):
                self._epoch_file(epoch).unlink(missing_ok=True)

    def _save(self) -> None:
        state = {
            "position": asdict(self.position),
            "network": trainable(self._trained),
            "optimizer": self._optimizer.state_dict(),
        }
        with replacing(self._checkpoint) as file:
            torch.save(state, file)
        self._saved_best_epoch = self.position.best_epoch
        self._saved_at = time.monotonic()

    def _resume(self) -> None:
        if not self._checkpoint.exists():
            return
        state = self._read(self._checkpoint)
        self._trained.load_state_dict(state["network"], strict=False)
        self._optimizer.load_state_dict(state["optimizer"])
        self.position = Position(**state["position"])
        self._saved_best_epoch = self.position.best_epoch
        if self.position.best_scores and not self._best_file.exists():
            raise self._damaged()
        for epoch, f1 in enumerate(self.position.dev_f1, 1):
            self._progress.point("f1", epoch, f1)
        self._progress.note(
            _("Resuming an interrupted run in epoch {epoch}.", epoch=self.position.epoch + 1)
        )

    def _read(self, path: Path) -> Any:
        try:
            return torch.load(path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise self._damaged() from error

    def _damaged(self) -> Problem:
        return Problem(
            _("The checkpoint {path} is damaged. Delete it to start again.", path=self._checkpoint)
        )
