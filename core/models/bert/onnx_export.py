"""Turning the network into int8 ONNX."""

import logging
import warnings
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.torch_runtime import place


def export_int8(network: MultiLevelBert, example: list[int], path: Path) -> None:
    """The graph takes one unpadded piece of any length."""
    network = place(network, torch.device("cpu")).eval()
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
