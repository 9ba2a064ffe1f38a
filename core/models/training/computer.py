"""This computer's speed and free memory, from which training is planned."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import psutil

from bingli.core.runtime.progress import Progress

if TYPE_CHECKING:
    import torch

LAYER_WEIGHTS = 7.1e6
"""The weights of one layer of BERT-base."""
TORCH_MEMORY = 0.45e9
"""The bytes that a process takes once it has imported torch and transformers."""


@dataclass(frozen=True)
class Processor:
    """The CPU or the GPU, as torch found it."""

    name: str
    free_memory: float
    """In bytes. For the CPU, it is what was free before torch was imported."""
    precision: str = "float32"
    seconds: float = 0
    """The time to train `LAYER_WEIGHTS` weights on one token."""


@dataclass(frozen=True)
class Computer:
    """What this computer can train on."""

    cpu: Processor
    gpu: Processor | None = None
    gpu_fault: str = ""
    """Why torch cannot use the computer's NVIDIA card."""


def free_system_memory() -> float:
    return float(psutil.virtual_memory().available)


def computer_without_torch() -> Computer:
    return Computer(Processor("CPU", free_system_memory()))


def measure_computer(_progress: Progress) -> Computer:
    """This imports torch, so the window runs it in a child process."""
    free = free_system_memory()
    import torch

    from bingli.core.models.common import devices
    from bingli.core.models.extractor import Device

    cpu = _measured("CPU", torch.device("cpu"), free)
    device = devices.choose_device(Device.AUTO)
    if device.type == "cpu":
        return Computer(cpu, gpu_fault=devices.gpu_fault())
    try:
        # A server's cards can share one LLM.
        free = sum(devices.free_on_gpus().values())
        gpu = _measured(torch.cuda.get_device_name(device), device, free)
    except RuntimeError as error:
        return Computer(cpu, gpu_fault=devices.describe_gpu_error(str(error)))
    torch.cuda.empty_cache()
    return Computer(cpu, gpu)


def _measured(name: str, device: "torch.device", free: float) -> Processor:
    """Time a few updates of one layer."""
    import torch

    from bingli.core.models.common.devices import computing_in, fast_precision

    precision = fast_precision(device)
    layer = torch.nn.TransformerEncoderLayer(768, 12, 3072, 0, batch_first=True).to(device)
    optimizer = torch.optim.AdamW(layer.parameters(), fused=True)
    pieces, length = 8, 112
    batch = torch.randn(pieces, length, 768, device=device, requires_grad=True)
    times = []
    for _round in range(3):
        began = time.perf_counter()
        with computing_in(precision, device):
            loss = layer(batch).mean()
        loss.backward()
        optimizer.step()
        loss.item()
        times.append(time.perf_counter() - began)
    return Processor(
        name, free, str(precision).removeprefix("torch."), min(times) / (pieces * length)
    )
