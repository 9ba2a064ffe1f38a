"""Turning the network into int8 ONNX."""

import warnings
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import onnx
import torch

from bingli.annotation.spans import Span
from bingli.core.models.bert.details.heads import WIDTH
from bingli.core.models.bert.details.inputs import DetailInputs, detail_inputs
from bingli.core.models.bert.folder import HEADS
from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.onnx_runtime import OnnxRuntime
from bingli.core.models.bert.quantization import quantize
from bingli.core.models.bert.torch_runtime import TorchRuntime, place

MEASURED_PIECES = 32
"""The activations are measured on this many pieces."""


def export_int8(network: MultiLevelBert, sample: Sequence[list[int]], path: Path) -> bool:
    """Whether it worked. An encoder that cannot be exported must not cost hours of training."""
    network = place(network, torch.device("cpu")).eval()
    # Tracing may fix a length into the graph, so it is checked on a piece of another length.
    first, *characters, last = max(sample, key=len)
    traced, tried = ([first, *islice(cycle(characters), length), last] for length in (4, 8))
    heads = path.with_name(HEADS)
    try:
        _trace(network, traced, path)
        model = onnx.load(path)
        quantize(model, sample[:MEASURED_PIECES])
        onnx.save(model, path)
        if network.plan:
            _trace_heads(network, heads)
        runtime = OnnxRuntime(path, heads if network.plan else None)
        [(scores, vectors)] = runtime.read([tried])
        with torch.no_grad():
            expected = network(torch.tensor([tried]))[0].numpy()
        compared = [(scores, expected)]
        if network.plan:
            inputs = _example_inputs(network, len(vectors), 3)
            under_torch = TorchRuntime(network, pad=0, precision=torch.float32).run_heads(
                vectors, inputs
            )
            compared += zip(runtime.run_heads(vectors, inputs), under_torch, strict=True)
        if all(np.linalg.norm(ours - true) < 0.2 * np.linalg.norm(true) for ours, true in compared):
            return True
    except OSError:
        raise
    except Exception:  # torch, onnx and ONNX Runtime share no narrower class.
        pass
    path.unlink(missing_ok=True)
    heads.unlink(missing_ok=True)
    return False


class _WithVectors(torch.nn.Module):
    def __init__(self, network: MultiLevelBert) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.network.read(ids)


def _trace(network: MultiLevelBert, example: list[int], path: Path) -> None:
    """The graph takes one unpadded piece."""
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            _WithVectors(network).eval() if network.plan else network,
            (torch.tensor([example]),),
            str(path),
            input_names=["ids"],
            output_names=["scores", "vectors"] if network.plan else ["scores"],
            dynamic_axes={"ids": {1: "tokens"}},
            opset_version=17,
            dynamo=False,
        )


def _example_inputs(network: MultiLevelBert, length: int, count: int) -> DetailInputs:
    spans = [Span(at, at + 1, network.types[at % len(network.types)]) for at in range(count)]
    return detail_inputs("，" * length, spans, network.types, network.plan)


def _trace_heads(network: MultiLevelBert, path: Path) -> None:
    """These heads are small, so they stay in float32."""
    inputs = map(torch.from_numpy, _example_inputs(network, 5, 2))
    by_character, by_pair = {0: "characters"}, {0: "spans", 1: "spans"}
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            network.details,
            (torch.zeros(5, WIDTH), *inputs),
            str(path),
            input_names=["vectors", *DetailInputs._fields],
            output_names=["attributes", "relations"],
            dynamic_axes={
                "vectors": by_character,
                "tags": by_character,
                "edges": {0: "spans"},
                "features": by_pair,
                "allowed": by_pair,
            },
            opset_version=17,
            dynamo=False,
        )
