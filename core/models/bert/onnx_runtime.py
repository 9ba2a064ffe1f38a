"""Running the int8 network under ONNX Runtime."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from bingli.core.models.bert.decoding import Scores
from bingli.core.models.bert.details.inputs import DetailInputs

MOST_THREADS = 16


def session(model: Path | bytes) -> Any:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


class OnnxRuntime:
    """Runs the network on one piece at a time in each core.

    With no batches there is no padding, a note's result cannot depend on its neighbours, and
    cores never wait for one another.
    """

    def __init__(self, path: Path, heads: Path | None = None) -> None:
        """`heads` is the network for attributes and relations, if the model has one."""
        self._session = session(path)
        self._heads = session(heads) if heads else None
        self._cores = min(os.cpu_count() or 1, MOST_THREADS)
        self.batch_size = 32 * self._cores

    def run(self, pieces: Sequence[list[int]]) -> list[Scores]:
        return [scores for scores, _vectors in self.read(pieces)]

    def read(self, pieces: Sequence[list[int]]) -> list[tuple[Scores, Scores]]:
        # The short pieces come last, so that the cores finish together.
        order = sorted(range(len(pieces)), key=lambda index: -len(pieces[index]))
        with ThreadPoolExecutor(self._cores) as pool:
            reading = {index: pool.submit(self._read_piece, pieces[index]) for index in order}
        return [reading[index].result() for index in range(len(pieces))]

    def _read_piece(self, ids: list[int]) -> tuple[Scores, Scores]:
        scores, *vectors = self._session.run(None, {"ids": np.array([ids], dtype=np.int64)})
        return scores[0], vectors[0][0] if vectors else np.empty((len(ids) - 2, 0), np.float32)

    def run_heads(self, vectors: Scores, inputs: DetailInputs) -> list[Scores]:
        assert self._heads, "Only a model with a plan is asked for attributes and relations."
        given = {"vectors": vectors, **inputs._asdict()}
        needed = {each.name: given[each.name] for each in self._heads.get_inputs()}
        return list(self._heads.run(None, needed))
