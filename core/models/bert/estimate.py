"""How long training will take on this computer."""

import time
from dataclasses import dataclass
from pathlib import Path

from bingli.core.models.bert.settings import Settings
from bingli.core.models.extractor import Device
from bingli.core.models.folders.bases import weight_files
from bingli.core.runtime.progress import Progress

BASE_LAYERS = 12
OVERHEAD_LAYERS = 2.5
"""The embeddings, the layer attention and the dev score cost about this many layers more."""
START_AND_SAVE_SECONDS = 30
LAYER_WEIGHTS = 7.1e6
LLM_WORK = 2
"""An LLM's work for each character, compared with a BERT of the same size.

With its questions and answers a character is about three tokens, and a frozen weight costs two
thirds as much as a trained one.
"""


@dataclass(frozen=True)
class Pace:
    """The measured training speed of this computer."""

    on_gpu: bool
    seconds: float
    """The time to train one layer of BERT-base's size on one character."""

    def estimate(self, characters: int, settings: Settings, *, has_teacher: bool = False) -> float:
        layers = (settings.depth or BASE_LAYERS) + OVERHEAD_LAYERS
        if has_teacher:
            # A teacher needs only the forward pass, which is a third of the work.
            layers += BASE_LAYERS / 3
        work = characters * settings.epochs_for(characters) * layers
        return START_AND_SAVE_SECONDS + work * self.seconds

    def estimate_llm(self, characters: int, epochs: int, base: Path) -> float:
        """Estimate the seconds from the size of the base's files, at two bytes a weight."""
        layers = sum(path.stat().st_size for path in weight_files(base)) / 2 / LAYER_WEIGHTS
        return START_AND_SAVE_SECONDS + characters * epochs * layers * LLM_WORK * self.seconds


def measure_pace(progress: Progress) -> Pace:
    """Time a few updates of one layer. This imports torch, so it belongs in a child process."""
    import torch

    from bingli.core.models.common.devices import choose_device, computing_in, fast_precision

    device = choose_device(Device.AUTO)
    layer = torch.nn.TransformerEncoderLayer(768, 12, 3072, 0, batch_first=True).to(device)
    optimizer = torch.optim.AdamW(layer.parameters(), fused=True)
    batch = torch.randn(8, 112, 768, device=device, requires_grad=True)
    times = []
    for _round in range(5):
        began = time.perf_counter()
        with computing_in(fast_precision(device), device):
            loss = layer(batch).mean()
        loss.backward()
        optimizer.step()
        loss.item()
        times.append(time.perf_counter() - began)
    return Pace(device.type == "cuda", min(times) / (8 * 112))
