"""Loading a causal model to adapt. No code from its folder ever runs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import psutil
import torch
from safetensors import SafetensorError
from transformers import CONFIG_MAPPING, AutoConfig, AutoModelForCausalLM, BitsAndBytesConfig
from transformers.utils import logging

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.common.devices import fast_precision
from bingli.core.models.folders.bases import weight_files
from bingli.core.models.llm import chatglm
from bingli.core.models.llm.adapters import adapt
from bingli.core.models.llm.settings import Settings
from bingli.core.models.llm.tokens import Tokens, chatglm_tokens, hub_tokens
from bingli.core.models.llm.tree import ATTENTION

GIGABYTE = 2**30
WORKING_MEMORY = 1.5 * GIGABYTE


def out_of_memory() -> Problem:
    return Problem(
        _(
            "The GPU ran out of memory. Close other programs that use it, load the base model in "
            "fewer bits (--bits 4), or choose a smaller base model."
        )
    )


@contextmanager
def _loading(name: str) -> Iterator[None]:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise out_of_memory() from error
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError, UnpicklingError) as error:
        reason = str(error).strip().split("\n")[0]
        raise Problem(
            _(
                "The base model {base} is incomplete or damaged. ({reason})",
                base=name,
                reason=reason,
            )
        ) from error


class Base:
    """A pretrained causal language model in a folder, checked to be a kind that can be adapted."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder = name, folder
        with _loading(name):
            given = json.loads((folder / "config.json").read_bytes())
            model_type = given.get("model_type")
            self._is_chatglm = model_type == "chatglm" and not chatglm.unsupported(given)
            self.config: Any = None
            if self._is_chatglm:
                self.config = chatglm.native_config(given)
            elif model_type in CONFIG_MAPPING and "quantization_config" not in given:
                self.config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if not (self.config and _is_llama_like(self.config)):
            raise Problem(
                _(
                    "{base} ({family}) cannot be adapted. Choose ChatGLM2-6B, or an unquantized "
                    "model with Llama's kind of layer, such as Qwen.",
                    base=name,
                    family=model_type,
                )
            )

    def fingerprint(self) -> str:
        """Hash a few parts of each weights file, since reading them all would take a minute."""
        digest = sha256()
        with _loading(self.name):
            for path in weight_files(self.folder):
                with path.open("rb") as file:
                    for quarter in range(4):
                        file.seek(path.stat().st_size * quarter // 4)
                        digest.update(file.read(2**20))
        return digest.hexdigest()[:16]

    def tokens(self) -> Tokens:
        with _loading(self.name):
            return (chatglm_tokens if self._is_chatglm else hub_tokens)(self.folder)

    def bytes_needed(self, settings: Settings, bits: int, *, training: bool) -> float:
        """Estimate the memory needed. Embeddings and the copied FFNs keep at least 16 bits."""
        model = skeleton(self.config)
        adapt(model, settings)
        total = WORKING_MEMORY
        for name, weight in model.named_parameters():
            is_quantized = "_proj" in name and ".ffn." not in name
            frozen = (bits if is_quantized else max(bits, 16)) / 8
            # In training, a weight has a gradient and AdamW's two moments as well.
            total += weight.numel() * ((16 if training else 4) if weight.requires_grad else frozen)
        return total

    def load(self, settings: Settings, device: torch.device, bits: int, *, training: bool) -> Any:
        """Load the model with its adapters. If `bits` is 0, a GPU uses the most bits that fit."""
        on_gpu = device.type == "cuda"
        bits = self._choose_bits(settings, device, bits, training=training)
        options: dict[str, Any] = {
            "config": self.config,
            "dtype": fast_precision(device) if on_gpu else torch.float32,
            "attn_implementation": ATTENTION,
            "device_map": "auto" if on_gpu else None,
            "output_loading_info": True,
        }
        if bits < 16:
            ends = (0, self.config.num_hidden_layers - 1)
            options["quantization_config"] = BitsAndBytesConfig(
                load_in_8bit=bits == 8,
                load_in_4bit=bits == 4,
                bnb_4bit_quant_type="nf4",
                bnb_4bit_compute_dtype=options["dtype"],
                llm_int8_skip_modules=["lm_head", *(f"model.layers.{end}.mlp" for end in ends)],
            )
        with _loading(self.name):
            if self._is_chatglm:
                options["state_dict"] = dict(chatglm.native_weights(self.folder, self.config))
            native = type(skeleton(self.config))
            model, report = native.from_pretrained(
                None if self._is_chatglm else self.folder, **options
            )
            if missing := sorted(report["missing_keys"]):
                raise KeyError(missing[0])
            adapt(model, settings)
        return model.eval()

    def _choose_bits(
        self, settings: Settings, device: torch.device, bits: int, *, training: bool
    ) -> int:
        can_quantize = find_spec("bitsandbytes") is not None
        if bits in (4, 8) and not can_quantize:
            raise Problem(_("A 4- or 8-bit base needs an extra: pip install '.[quantized]'"))
        if device.type == "cuda":
            free = sum(torch.cuda.mem_get_info(gpu)[0] for gpu in range(torch.cuda.device_count()))
            choices = [bits] if bits else [16, 8, 4] if can_quantize else [16]
        else:
            free, choices = psutil.virtual_memory().available, [bits if bits in (4, 8) else 32]
        for choice in choices:
            if (needed := self.bytes_needed(settings, choice, training=training)) <= free:
                return choice
        raise Problem(
            _(
                "{base} needs about {needed:.1f} GB of memory on the {device}, and {free:.1f} GB "
                "are free. Close other programs, choose a smaller base, or load it in 4 bits "
                "(pip install '.[quantized]').",
                base=self.name,
                needed=needed / GIGABYTE,
                device="GPU" if device.type == "cuda" else "CPU",
                free=free / GIGABYTE,
            )
        )


def skeleton(config: Any) -> Any:
    """Build the model's structure without allocating any weights."""
    with torch.device("meta"):
        return AutoModelForCausalLM.from_config(config, trust_remote_code=False)


def _is_llama_like(config: Any) -> bool:
    """Whether each layer has one dense FFN and plain attention, and the logits are not rescaled."""
    unsupported_options = (
        "attn_logit_softcapping",
        "final_logit_softcapping",
        "logits_scaling",
        "logit_scale",
    )
    try:
        model = skeleton(config)
        return (
            model._supports_attention_backend
            and not any(getattr(config, option, None) for option in unsupported_options)
            and (getattr(config, "sliding_window", None) or 2048) >= 2048
            and all(
                layer.mlp.down_proj and layer.self_attn.k_proj and layer.self_attn.head_dim
                for layer in model.model.layers
            )
        )
    except (AttributeError, ValueError):
        return False
