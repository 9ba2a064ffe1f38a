"""Loading a base in 8 or 4 bits, and going back to float32 if float16 overflows."""

import sys
from importlib import import_module
from typing import Any

import torch
from torch import nn
from transformers import BitsAndBytesConfig


def quantization(bits: int, layers: int, precision: torch.dtype) -> BitsAndBytesConfig:
    """Quantize all but the output layer and the two FFNs that the adapters copy."""
    _import_bitsandbytes_offline()
    unquantized = ["lm_head", *(f"model.layers.{number}.mlp" for number in (0, layers - 1))]
    return BitsAndBytesConfig(
        load_in_8bit=bits == 8,
        load_in_4bit=bits == 4,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_compute_dtype=precision,
        llm_int8_skip_modules=unquantized,
    )


def _import_bitsandbytes_offline() -> None:
    """Hide the package `kernels`, with which bitsandbytes fetches code from the hub on some CPUs.

    It then uses the routines that it comes with.
    """
    modules: dict[str, Any] = sys.modules
    kernels, modules["kernels"] = modules.get("kernels"), None
    try:
        import_module("bitsandbytes")
    finally:
        del modules["kernels"]
        if kernels:
            modules["kernels"] = kernels


def keep_trainable(model: nn.Module) -> None:
    """Stop a dev score from repacking the 4-bit weights into a form that passes no gradient.

    bitsandbytes does that on CPUs that have bfloat16.
    """
    for module in model.modules():
        if hasattr(module, "support_avx512bf16_for_cpu"):
            vars(module)["support_avx512bf16_for_cpu"] = False


def to_float32(model: nn.Module) -> None:
    """Compute in float32 from now on. Quantized weights stay as they are."""
    # transformers' own `float` refuses a quantized model.
    nn.Module.float(model)
    for module in model.modules():
        if hasattr(module, "compute_dtype"):
            vars(module)["compute_dtype"] = torch.float32
