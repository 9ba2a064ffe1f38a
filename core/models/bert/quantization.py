"""Rewriting an ONNX graph's large matrices as int8.

ONNX Runtime's usual dynamic quantization gives a whole input one scale, which BERT's few huge
activations spoil. `MatMulNBits` scales in blocks and loses next to nothing, at about half the
speed. The upper half of the network gets it, where errors were found to matter more.
"""

import re
from collections.abc import Iterator
from copy import deepcopy

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

BLOCKS = (128, 64, 32, 16)


def quantize(model: ModelProto) -> None:
    graph = model.graph
    matrices = {each.name: each for each in graph.initializer if len(each.dims) == 2}
    added: dict[str, NDArray[np.generic]] = {}
    products = [node.name for node in graph.node if node.op_type == "MatMul"]
    upper = set(products[len(products) // 2 :])
    nodes = [
        deepcopy(new)
        for node in graph.node
        for new in _rewritten(node, matrices, added, in_blocks=node.name in upper)
    ]
    used = {name for node in nodes for name in node.input}
    kept = [deepcopy(each) for each in graph.initializer if each.name in used]
    del graph.node[:], graph.initializer[:]
    graph.node.extend(nodes)
    graph.initializer.extend(kept)
    graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in added.items())
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def _rewritten(
    node: NodeProto,
    matrices: dict[str, TensorProto],
    added: dict[str, NDArray[np.generic]],
    *,
    in_blocks: bool,
) -> Iterator[NodeProto]:
    # The heads are small and decide the answer, so they keep their precision.
    multiplies = node.op_type == "MatMul" and not re.search("/(head|projection)/", node.name)
    looks_up = node.op_type == "Gather"
    name = node.input[1] if multiplies else node.input[0] if looks_up else ""
    if name not in matrices or matrices[name].data_type != TensorProto.FLOAT:
        yield node
        return
    matrix, output = numpy_helper.to_array(matrices[name]), node.output[0]
    # A matrix that layers share is stored once for each way it is quantized.
    way = "rows" if looks_up else "blocks" if in_blocks else "columns"
    values, scales = f"{name}/{way}/int8", f"{name}/{way}/scales"
    rows, columns = matrix.shape
    if looks_up:
        levels, added[scales] = _levels(matrix)
        added[values] = levels.astype(np.int8)
        yield helper.make_node("Gather", [values, node.input[1]], [f"{output}/int8"])
        yield helper.make_node("Gather", [scales, node.input[1]], [f"{output}/scales"])
        yield helper.make_node("Cast", [f"{output}/int8"], [f"{output}/raw"], to=TensorProto.FLOAT)
        yield helper.make_node("Mul", [f"{output}/raw", f"{output}/scales"], [output])
    elif not in_blocks:
        # Seven bits, since eight saturate on CPUs without VNNI.
        levels, steps = _levels(matrix.T, 63)
        added[values], added[scales] = levels.T.astype(np.int8), steps[:, 0]
        inputs = [node.input[0], values, scales]
        yield helper.make_node("DynamicQuantizeMatMul", inputs, [output], domain="com.microsoft")
    elif block := next((size for size in BLOCKS if rows % size == 0), None):
        levels, steps = _levels(matrix.T.reshape(columns, -1, block))
        added[values], added[scales] = (levels + 128).astype(np.uint8), steps[..., 0]
        yield helper.make_node(
            "MatMulNBits",
            [node.input[0], values, scales],
            [output],
            domain="com.microsoft",
            K=rows,
            N=columns,
            bits=8,
            block_size=block,
            # Multiply in int8 too, rather than unpack the weights to floats.
            accuracy_level=4,
        )
    else:
        yield node


def _levels(
    array: NDArray[np.float32], most: int = 127
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Whole numbers up to ±`most`, and the step between them for each run of the last axis."""
    steps = np.maximum(np.abs(array).max(axis=-1, keepdims=True) / most, np.float32(1e-12))
    return np.rint(array / steps), steps
