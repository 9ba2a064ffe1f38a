"""Running the network under torch: on a GPU, and while training."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.bert.decoding import Scores
from bingli.core.models.bert.details.inputs import DetailInputs
from bingli.core.models.bert.heads import SpanHead
from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.common.devices import (
    choose_device,
    computing_in,
    explaining_memory,
    fast_precision,
    is_out_of_memory,
)
from bingli.core.models.extractor import Device


def out_of_memory() -> Problem:
    return Problem(
        _(
            "The GPU has too little free memory. Close what uses it, or choose the CPU, with "
            "--device cpu or on the Models page."
        )
    )


@explaining_memory(out_of_memory)
def place(network: MultiLevelBert, device: torch.device) -> MultiLevelBert:
    if device.type == "cpu":
        # On pieces this short, the fused kernel's backward pass is the slower one on a CPU.
        network.encoder.set_attn_implementation("eager")
    return network.to(device)


def padded(pieces: Sequence[list[int]], pad: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Return the token ids as one rectangle, and the mask of those that are real."""
    lengths = np.array([len(ids) for ids in pieces])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, pad, dtype=np.int64)
    ids[mask] = np.fromiter(chain.from_iterable(pieces), np.int64, lengths.sum())
    return torch.from_numpy(ids).to(device), torch.from_numpy(mask).to(device).long()


class TorchRuntime:
    """Runs the network in padded batches of like length, and shrinks them if memory runs out."""

    def __init__(self, network: MultiLevelBert, pad: int, precision: torch.dtype) -> None:
        self._network = network
        self._pad = pad
        self._precision = precision
        self._device = next(network.parameters()).device
        on_gpu = self._device.type == "cuda"
        self._batch_tokens = 32_768 if on_gpu else 1024
        self.batch_size = 4096 if on_gpu else 64
        if on_gpu and isinstance(network.head, SpanHead):
            # A span head's scores for one piece take half a megabyte.
            self.batch_size = 512

    def run(self, pieces: Sequence[list[int]]) -> list[Scores]:
        return [scores for scores, _vectors in self.read(pieces)]

    @explaining_memory(out_of_memory)
    def run_heads(self, vectors: Scores, inputs: DetailInputs) -> list[Scores]:
        arrays = [torch.from_numpy(array).to(self._device) for array in (vectors, *inputs)]
        with torch.no_grad():
            return [scores.cpu().numpy() for scores in self._network.details(*arrays)]

    @explaining_memory(out_of_memory)
    def read(self, pieces: Sequence[list[int]]) -> list[tuple[Scores, Scores]]:
        order = sorted(range(len(pieces)), key=lambda index: -len(pieces[index]))
        self._network.eval()
        found = dict(zip(order, self._longest_first([pieces[i] for i in order]), strict=True))
        return [found[index] for index in range(len(pieces))]

    def _longest_first(self, pieces: Sequence[list[int]]) -> Iterator[tuple[Scores, Scores]]:
        done = 0
        while done < len(pieces):
            batch = pieces[done : done + max(1, self._batch_tokens // len(pieces[done]))]
            try:
                scores, vectors = self._read_batch(batch)
            except RuntimeError as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
                self._batch_tokens = len(batch) // 2 * len(batch[0])
                continue
            square = isinstance(self._network.head, SpanHead)
            for ids, rows, projected in zip(batch, scores, vectors, strict=True):
                length = len(ids) - 2
                yield rows[:length, :length] if square else rows[:length], projected[:length]
            done += len(batch)

    def _read_batch(self, batch: Sequence[list[int]]) -> tuple[Scores, Scores]:
        with torch.no_grad(), computing_in(self._precision, self._device):
            outputs = self._network.read(*padded(batch, self._pad, self._device))
        scores, vectors = (each.cpu().numpy() for each in outputs)
        if self._precision == torch.float16 and not all(
            np.isfinite(each).all() for each in (scores, vectors)
        ):
            # Older cards have only float16, which overflows at 65,504.
            self._precision = torch.float32
            return self._read_batch(batch)
        return scores, vectors


def extraction_runtime(network: MultiLevelBert, pad: int, wanted: Device) -> TorchRuntime:
    device = choose_device(wanted)
    precision = fast_precision(device) if device.type == "cuda" else torch.float32
    return TorchRuntime(place(network, device), pad, precision)
