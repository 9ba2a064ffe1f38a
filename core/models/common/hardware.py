"""What can be known about this computer without importing torch, which takes seconds."""

import ctypes
import sys
from importlib.util import find_spec

GIGABYTE = 2**30


def has_cuda_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def can_quantize() -> bool:
    """Whether an LLM's base can be loaded in 8 or 4 bits."""
    return find_spec("bitsandbytes") is not None
