"""Running the int8 network under ONNX Runtime."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from bingli.core.models.bert.decoding import Scores

MOST_THREADS = 16


class OnnxRuntime:
    """One piece a call, and one call a core.

    With no batches there is no padding, a note's result cannot depend on its neighbours, and
    cores never wait for one another.
    """

    def __init__(self, path: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._cores = min(os.cpu_count() or 1, MOST_THREADS)
        self.batch_size = 16 * self._cores

    def run(self, pieces: Sequence[list[int]]) -> list[Scores]:
        with ThreadPoolExecutor(self._cores) as pool:
            return list(pool.map(self._score, pieces))

    def _score(self, ids: list[int]) -> Scores:
        scores: Scores = self._session.run(None, {"ids": np.array([ids], dtype=np.int64)})[0][0]
        return scores
