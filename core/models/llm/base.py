"""Loading a causal model to adapt. No code from its folder ever runs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import CONFIG_MAPPING, AutoConfig, AutoModelForCausalLM
from transformers.utils import logging

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.common.devices import explaining_memory, fast_precision, free_on_gpus
from bingli.core.models.common.hardware import can_quantize
from bingli.core.models.folders.bases import weight_files
from bingli.core.models.llm import chatglm
from bingli.core.models.llm.adapters import adapt
from bingli.core.models.llm.memory import Fit, Needs, Shape, needs_extra
from bingli.core.models.llm.precision import keep_trainable, quantization
from bingli.core.models.llm.settings import Settings
from bingli.core.models.llm.tokens import Tokens, chatglm_tokens, hub_tokens
from bingli.core.models.llm.tree import ATTENTION
from bingli.core.models.training.computer import free_system_memory


def out_of_memory() -> Problem:
    return Problem(
        _(
            "The GPU ran out of memory. Close other programs that use it, load the base model in "
            "fewer bits (--bits 4, or on the Models page), or choose a smaller base model."
        )
    )


@contextmanager
def _loading(name: str) -> Iterator[None]:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with explaining_memory(out_of_memory):
            yield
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

    def fit(self, settings: Settings, device: torch.device, bits: int, *, training: bool) -> Fit:
        """Choose how to load and run the model. If `bits` is 0, a GPU gets the most that fit."""
        if bits in (4, 8) and not can_quantize():
            raise needs_extra()
        on_gpu = device.type == "cuda"
        free = sum(free_on_gpus().values()) if on_gpu else free_system_memory()
        shape, has_half = Shape.of(self.config.to_dict()), fast_precision(device) != torch.float32
        needs = Needs(shape, settings, on_gpu, training, has_half)
        return needs.fit(self.name, free, bits)

    def load(self, settings: Settings, device: torch.device, fit: Fit, *, training: bool) -> Any:
        """Load the model with its adapters."""
        precision = fast_precision(device) if device.type == "cuda" else torch.float32
        options: dict[str, Any] = {
            "config": self.config,
            "dtype": precision,
            "attn_implementation": ATTENTION,
            "output_loading_info": True,
            **_placement(device, fit),
        }
        if fit.bits < 16:
            layers = self.config.num_hidden_layers
            options["quantization_config"] = quantization(fit.bits, layers, precision)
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
        if training:
            keep_trainable(model)
        return model.eval()


def _placement(device: torch.device, fit: Fit) -> dict[str, Any]:
    """Name the devices. Otherwise transformers may take a GPU, or offload layers to the disk."""
    if device.type == "cpu":
        return {"device_map": {"": "cpu"}}
    free = free_on_gpus()
    if len(free) < 2 or fit.memory <= free.get(0, 0):
        return {"device_map": {"": 0}}
    return {"device_map": "balanced", "max_memory": {gpu: int(free[gpu]) for gpu in free}}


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
