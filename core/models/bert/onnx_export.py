"""Turning the network into int8 ONNX."""

import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.onnx_runtime import OnnxRuntime
from bingli.core.models.bert.quantization import quantize
from bingli.core.models.bert.torch_runtime import place
from bingli.core.models.bert.vocabulary import Vocabulary


def export_int8(network: MultiLevelBert, vocabulary: Vocabulary, path: Path) -> bool:
    """Whether it worked. An encoder that cannot be exported must not cost hours of training."""
    network = place(network, torch.device("cpu")).eval()
    # Tracing may fix a length into the graph, so it is checked on a piece of another length.
    traced, tried = vocabulary.encode("发热3天"), vocabulary.encode("有高血压，咳嗽。")
    try:
        _trace(network, traced, path)
        model = onnx.load(path)
        quantize(model)
        onnx.save(model, path)
        [scores] = OnnxRuntime(path).run([tried])
        with torch.no_grad():
            expected = network(torch.tensor([tried]))[0].numpy()
        if np.linalg.norm(scores - expected) < 0.2 * np.linalg.norm(expected):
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
