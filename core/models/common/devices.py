"""Where torch computes, and in what precision."""

import ctypes
import os
import platform
from contextlib import AbstractContextManager

import torch

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.extractor import Device

# oneDNN, which computes for torch on a CPU, keeps a compiled routine for each of the last 1,024
# shapes of input. Nearly every batch has a new shape, and those routines fragment the heap until it
# is gigabytes larger than its contents. These caches hold what one update uses. They are sized when
# first used, so this cannot wait until training starts.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "16")


def choose_device(wanted: Device) -> torch.device:
    if wanted != Device.CPU and torch.cuda.is_available():
        return torch.device("cuda")
    if wanted == Device.CUDA:
        raise Problem(
            _("No CUDA GPU was found, or this build of torch cannot use it. Choose the CPU.")
        )
    return torch.device("cpu")


def fast_precision(device: torch.device) -> torch.dtype:
    """Choose half precision if the hardware has it. Emulating it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def computing_in(precision: torch.dtype, device: torch.device) -> AbstractContextManager[object]:
    return torch.autocast(device.type, precision, enabled=precision != torch.float32)


def keep_freed_memory() -> None:
    """Stop glibc from returning freed memory to the system.

    It would otherwise release each step's large tensors and fault them in again. Keeping them makes
    training on a CPU about a tenth faster.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**31 - 1)
        libc.mallopt(mmap_max, 0)


def return_freed_memory() -> None:
    """Give the system what `keep_freed_memory` has kept."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
