"""Where torch computes, in what precision, and with how much memory."""

import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache

import torch

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.common.hardware import GIGABYTE, has_cuda_driver
from bingli.core.models.extractor import Device

# oneDNN, which computes for torch on a CPU, keeps a compiled routine for each of the last 1,024
# shapes of input. Nearly every batch has a new shape, and those routines fragment the heap until it
# is gigabytes larger than its contents. These caches hold what one update uses. They are sized when
# first used, so this cannot wait until training starts.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "16")
# On recent cards torch prefers cuDNN's attention, which spends about 0.1 s on each new shape.
torch.backends.cuda.enable_cudnn_sdp(False)

GPU_RESERVE = 0.4 * GIGABYTE
"""This much of a card's free memory is left for the screen and for CUDA's own libraries."""
_CPU_MEMORY_ERROR = "DefaultCPUAllocator"
_MEMORY_ERROR = re.compile(f"out of memory|ALLOC_FAILED|{_CPU_MEMORY_ERROR}")


def choose_device(wanted: Device) -> torch.device:
    """Choose the device. AUTO gives the CPU if torch cannot use the card: see `gpu_fault`."""
    if wanted != Device.CPU and _gpu_error() is None:
        limit_gpu_memory(0)
        return torch.device("cuda", 0)
    if wanted == Device.CUDA:
        raise Problem(gpu_fault() or _("No CUDA GPU was found. Choose the CPU."))
    return torch.device("cpu")


def gpu_fault() -> str:
    """Say why torch cannot use the NVIDIA card. It is empty if torch can, or there is no card."""
    error = _gpu_error()
    if error is None or not (error or has_cuda_driver()):
        return ""
    if not error and not torch.version.cuda:
        return _(
            "This computer has NVIDIA's driver, but its torch is built for the CPU only. To use "
            "the GPU, run: bingli install-torch"
        )
    return describe_gpu_error(error or f"CUDA {torch.version.cuda}")


def describe_gpu_error(error: str) -> str:
    if _MEMORY_ERROR.search(error):
        return _("The GPU's memory is full, so only the CPU can be used. Close what uses the GPU.")
    return _(
        "torch cannot use this computer's GPU, so only the CPU can be used. Update NVIDIA's "
        "driver, and then run: bingli install-torch ({reason})",
        reason=error.strip().split("\n")[0],
    )


@cache
def _gpu_error() -> str | None:
    """Try the GPU. Return None if it works, or else torch's reason, which is empty if it has none.

    torch calls a card available even if it has no kernels for it, so some are run.
    """
    with warnings.catch_warnings(record=True, action="always") as warned:
        try:
            if torch.cuda.is_available():
                _run_kernels()
                return None
            return str(warned[0].message) if warned else ""
        except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
            return str(error)


def _run_kernels() -> None:
    ones = torch.ones(8, 8, device="cuda")
    (ones @ ones).sum().item()


def limit_gpu_memory(gpu: int) -> float:
    """Limit torch to what is free on this card now, and return the bytes that it can still take.

    Without a limit, a Windows driver spills into system memory, which is many times slower, and
    never raises the error that makes Bingli use smaller batches.
    """
    free, total = torch.cuda.mem_get_info(gpu)
    limit = torch.cuda.memory_reserved(gpu) + max(0, free - GPU_RESERVE)
    torch.cuda.set_per_process_memory_fraction(min(1.0, limit / total), gpu)
    return limit - torch.cuda.memory_allocated(gpu)


def free_on_gpus() -> dict[int, float]:
    """Return the bytes that torch can still take on each card, and limit it to those."""
    free = {}
    for gpu in range(torch.cuda.device_count()):
        # On a shared server, a card may be too full even to be asked.
        with suppress(RuntimeError):
            free[gpu] = limit_gpu_memory(gpu)
    return free


def is_out_of_memory(error: RuntimeError) -> bool:
    """Whether memory ran out. CUDA and cuBLAS say so only in the error's message."""
    return isinstance(error, torch.OutOfMemoryError) or bool(_MEMORY_ERROR.search(str(error)))


@contextmanager
def explaining_memory(on_gpu: Callable[[], Problem]) -> Iterator[None]:
    """Turn torch's errors for a lack of memory into ones that the user can act on."""
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        if _CPU_MEMORY_ERROR in str(error):
            raise MemoryError from error
        raise on_gpu() from error


def overflow_remark() -> str:
    return _("The numbers overflowed this GPU's float16, so float32 is used, which is slower.")


def fast_precision(device: torch.device) -> torch.dtype:
    """Choose half precision if the hardware has it. Emulating it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def computing_in(precision: torch.dtype, device: torch.device) -> AbstractContextManager[object]:
    return torch.autocast(device.type, precision, enabled=precision != torch.float32)
