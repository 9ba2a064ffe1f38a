"""Turning the network into int8 ONNX."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.onnx_runtime import OnnxRuntime
from bingli.core.models.bert.torch_runtime import place
from bingli.core.models.bert.vocabulary import Vocabulary


def export_int8(network: MultiLevelBert, vocabulary: Vocabulary, path: Path) -> bool:
    """Whether it worked. An encoder that cannot be exported must not cost hours of training."""
    network = place(network, torch.device("cpu")).eval()
    # Tracing may fix a length into the graph, so it is checked on a piece of another length.
    traced, tried = vocabulary.encode("发热3天"), vocabulary.encode("有高血压，咳嗽。")
    try:
        _trace(network, traced, path)
        _quantize(path)
        [scores] = OnnxRuntime(path).run([tried])
        with torch.no_grad():
            expected = network(torch.tensor([tried]))[0].numpy()
        if np.linalg.norm(scores - expected) < 0.5 * np.linalg.norm(expected):
            return True
    except OSError:
        raise
    except Exception:  # torch, onnx and ONNX Runtime share no narrower class.
        pass
    path.unlink(missing_ok=True)
    return False


def _trace(network: MultiLevelBert, example: list[int], path: Path) -> None:
    """The graph takes one unpadded piece."""
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            network,
            (torch.tensor([example]),),
            str(path),
            input_names=["ids"],
            output_names=["scores"],
            dynamic_axes={"ids": {1: "tokens"}},
            opset_version=17,
            dynamo=False,
        )


def _quantize(path: Path) -> None:
    model = onnx.load(path)
    large = {
        weight.name
        for weight in model.graph.initializer
        if len(weight.dims) == 2 and min(weight.dims) > 2
    }
    # The head is small and decides the answer, so it keeps its precision.
    chosen = [
        node.name
        for node in model.graph.node
        if large.intersection(node.input) and not node.name.startswith("/head")
    ]
    logging.disable(logging.WARNING)
    try:
        quantize_dynamic(
            model,
            path,
            op_types_to_quantize=["MatMul", "Gather"],
            nodes_to_quantize=chosen,
            per_channel=True,
            # Full-range weights saturate on CPUs without VNNI.
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
    finally:
        logging.disable(logging.NOTSET)
