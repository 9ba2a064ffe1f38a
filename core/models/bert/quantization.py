"""Rewriting an ONNX graph's large matrices as int8.

ONNX Runtime's fast kernel gives a whole input one scale, which BERT's few huge activations spoil.
So each input channel is first divided by a factor, and its weights are multiplied by the same
(SmoothQuant: Xiao et al., 2023). The product is unchanged, and both sides fit int8.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from bingli.core.models.bert.onnx_runtime import session

Floats: TypeAlias = NDArray[np.float32]

SHARE_MOVED = 0.7
"""How much of the activations' unevenness goes into the weights."""
KEPT_AS_FLOAT = re.compile("/(head|projection)/|^/attention/output/")
"""The heads are small and decide the answer. The output matrix of the attention over layers stays
close to the identity, and rounding would erase what it has learned."""
WEIGHT_LEVELS = 63
"""Weights have seven bits, since eight saturate on CPUs without VNNI."""


def quantize(model: ModelProto, sample: Sequence[list[int]]) -> None:
    """Rewrite the graph in place. The activations are measured on the `sample` of pieces."""
    graph = model.graph
    rewriter = _Rewriter(model, sample)
    nodes = [deepcopy(new) for node in graph.node for new in rewriter.rewritten(node)]
    used = {name for node in nodes for name in node.input}
    kept = [deepcopy(each) for each in graph.initializer if each.name in used]
    del graph.node[:], graph.initializer[:]
    graph.node.extend(nodes)
    graph.initializer.extend([*kept, *rewriter.added])
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


class _Rewriter:
    def __init__(self, model: ModelProto, sample: Sequence[list[int]]) -> None:
        self.added: list[TensorProto] = []
        self._matrices = {
            each.name: each
            for each in model.graph.initializer
            if len(each.dims) == 2 and each.data_type == TensorProto.FLOAT
        }
        self._products: defaultdict[str, list[NodeProto]] = defaultdict(list)
        for node in filter(self._is_large_product, model.graph.node):
            self._products[node.input[0]].append(node)
        self._biases = _bias_additions(model)
        self._fused: set[str] = set()
        self._peaks = _channel_peaks(model, list(self._products), sample)

    def _is_large_product(self, node: NodeProto) -> bool:
        is_kept = KEPT_AS_FLOAT.search(node.name)
        return node.op_type == "MatMul" and node.input[1] in self._matrices and not is_kept

    def rewritten(self, node: NodeProto) -> Iterator[NodeProto]:
        if node.op_type == "Gather" and node.input[0] in self._matrices:
            yield from self._lookup(node)
        elif not self._is_large_product(node):
            if node.name not in self._fused:
                yield node
        elif (products := self._products[node.input[0]])[0].name == node.name:
            yield from self._product(node.input[0], products)

    def _constant(self, name: str, array: NDArray[np.generic]) -> str:
        self.added.append(numpy_helper.from_array(array, name))
        return name

    def _lookup(self, node: NodeProto) -> Iterator[NodeProto]:
        levels, steps = _levels(numpy_helper.to_array(self._matrices[node.input[0]]), 127)
        output = node.output[0]
        for name, table in (("int8", levels), ("steps", steps)):
            inputs = [self._constant(f"{output}/all {name}", table), node.input[1]]
            yield helper.make_node("Gather", inputs, [f"{output}/{name}"])
        yield helper.make_node("Cast", [f"{output}/int8"], [f"{output}/raw"], to=TensorProto.FLOAT)
        yield helper.make_node("Mul", [f"{output}/raw", f"{output}/steps"], [output])

    def _product(self, source: str, products: list[NodeProto]) -> Iterator[NodeProto]:
        """Products of one input, such as queries, keys and values, become a single product."""
        parts = [numpy_helper.to_array(self._matrices[node.input[1]]) for node in products]
        matrix = np.concatenate(parts, axis=1)
        factors = _factors(self._peaks[source], np.abs(matrix).max(axis=1))
        levels, steps = _levels(matrix.T * factors, WEIGHT_LEVELS)
        inverse = self._constant(f"{source}/inverse", 1 / factors)
        yield helper.make_node("Mul", [source, inverse], [f"{source}/even"])
        inputs = [
            f"{source}/even",
            self._constant(f"{source}/int8 weights", levels.T),
            self._constant(f"{source}/weight steps", steps[:, 0]),
        ]
        outputs = [node.output[0] for node in products]
        if all(name in self._biases for name in outputs):
            # The kernel adds the bias as it writes its result, which saves a pass over it.
            additions, biases = zip(*(self._biases[name] for name in outputs), strict=True)
            inputs += ["", self._constant(f"{source}/bias", np.concatenate(biases))]
            outputs = [node.output[0] for node in additions]
            self._fused.update(node.name for node in additions)
        joined = f"{source}/products" if len(products) > 1 else outputs[0]
        yield helper.make_node("DynamicQuantizeMatMul", inputs, [joined], domain="com.microsoft")
        if len(products) > 1:
            widths = np.array([part.shape[1] for part in parts], dtype=np.int64)
            inputs = [joined, self._constant(f"{source}/widths", widths)]
            yield helper.make_node("Split", inputs, outputs, axis=-1)


def _bias_additions(model: ModelProto) -> dict[str, tuple[NodeProto, Floats]]:
    """Find the Add nodes that can be merged into a product, with their biases, by their input."""
    vectors = {each.name: each for each in model.graph.initializer if len(each.dims) == 1}
    uses = Counter(name for node in model.graph.node for name in node.input)
    return {
        node.input[1]: (node, numpy_helper.to_array(vectors[node.input[0]]))
        for node in model.graph.node
        if node.op_type == "Add" and node.input[0] in vectors and uses[node.input[1]] == 1
    }


def _channel_peaks(
    model: ModelProto, names: list[str], sample: Sequence[list[int]]
) -> dict[str, Floats]:
    """The largest size that each channel of these tensors reaches on the sample."""
    outputs = len(model.graph.output)
    model.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    measuring = session(model.SerializeToString())
    del model.graph.output[outputs:]
    peaks: dict[str, Floats] = {}
    for ids in sample:
        tensors = measuring.run(names, {"ids": np.array([ids], dtype=np.int64)})
        for name, tensor in zip(names, tensors, strict=True):
            sizes = np.abs(tensor).reshape(-1, tensor.shape[-1]).max(axis=0)
            peaks[name] = np.maximum(sizes, peaks.get(name, 0))
    return peaks


def _factors(activations: Floats, weights: Floats) -> Floats:
    # A channel that is quiet on the sample may not be so on other text, so none counts as tiny.
    activations = np.maximum(activations, np.median(activations) + 1e-6)
    weights = np.maximum(weights, np.median(weights) + 1e-6)
    factors: Floats = activations**SHARE_MOVED / weights ** (1 - SHARE_MOVED)
    return factors


def _levels(array: Floats, most: int) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers up to ±`most`, and the step between them for each row."""
    steps = np.maximum(np.abs(array).max(axis=-1, keepdims=True) / most, np.float32(1e-12))
    return np.rint(array / steps).astype(np.int8), steps
