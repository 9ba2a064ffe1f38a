"""Loads ChatGLM2 with transformers' own GLM classes, so that no code in its folder runs."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from transformers import GlmConfig

from bingli.core.models.folders.bases import weight_files

_RENAMED = {
    "transformer.embedding.word_embeddings": "model.embed_tokens",
    "transformer.encoder.final_layernorm": "model.norm",
    "transformer.encoder.layers": "model.layers",
    "transformer.output_layer": "lm_head",
    "self_attention.dense": "self_attn.o_proj",
    "dense_h_to_4h": "gate_up_proj",
    "dense_4h_to_h": "down_proj",
}


def unsupported(given: Mapping[str, Any]) -> bool:
    """Whether the config is of the first ChatGLM, a quantized one or a long-context one."""
    return bool(
        not given.get("multi_query_attention")
        or given.get("quantization_bit")
        or given.get("rope_ratio", 1) != 1
    )


def native_config(given: Mapping[str, Any]) -> GlmConfig:
    return GlmConfig(
        vocab_size=given["padded_vocab_size"],
        hidden_size=given["hidden_size"],
        intermediate_size=given["ffn_hidden_size"],
        num_hidden_layers=given["num_layers"],
        num_attention_heads=given["num_attention_heads"],
        num_key_value_heads=given["multi_query_group_num"],
        head_dim=given["kv_channels"],
        attention_bias=given["add_qkv_bias"],
        rms_norm_eps=given["layernorm_epsilon"],
        max_position_embeddings=given["seq_length"],
        pad_token_id=0,
        eos_token_id=2,
    )


def native_weights(folder: Path, config: Any) -> Iterator[tuple[str, Tensor]]:
    """Yield the weights under transformers' names, with the joint QKV matrix split in three."""
    groups = config.num_key_value_heads * config.head_dim
    sizes = [config.num_attention_heads * config.head_dim, groups, groups]
    for path in weight_files(folder):
        pickled = path.suffix == ".bin"
        shard = (
            torch.load(path, "cpu", weights_only=True, mmap=True) if pickled else load_file(path)
        )
        for name, weight in shard.items():
            for old, new in _RENAMED.items():
                name = name.replace(old, new)
            if "query_key_value" in name:
                for letter, part in zip("qkv", weight.split(sizes), strict=True):
                    yield (
                        name.replace("self_attention.query_key_value", f"self_attn.{letter}_proj"),
                        part,
                    )
            elif "inv_freq" not in name:
                yield name, weight
