"""Controls when freed memory goes back to the system. It has an effect only with Linux's glibc."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """Stop glibc from returning freed memory to the system.

    It would otherwise release each step's large tensors and fault them in again. Keeping them makes
    training on a CPU about a tenth faster.
    """
    _tune_glibc(trim_above=2**31 - 1, most_mappings=0)


def return_freed_memory() -> None:
    """End `keep_freed_memory`. Saving a model would otherwise fragment the heap by a gigabyte."""
    _tune_glibc(trim_above=2**17, most_mappings=2**16)


def trim_heap() -> None:
    """Give the system the memory that has been freed. Python's small objects cannot reuse it."""
    if libc := _glibc():
        libc.malloc_trim(0)


def _tune_glibc(trim_above: int, most_mappings: int) -> None:
    if libc := _glibc():
        trim_threshold, mmap_max = -1, -4
        libc.mallopt(trim_threshold, trim_above)
        libc.mallopt(mmap_max, most_mappings)
        trim_heap()


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
