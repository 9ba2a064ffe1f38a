"""Saving the network into a model folder, and loading it back under torch."""

import json
import shutil
from pathlib import Path

import torch
from safetensors.torch import load_model, save_model
from transformers import AutoConfig, AutoModel

from bingli.core.models.bert.details.plan import DetailPlan
from bingli.core.models.bert.folder import ENCODER, WEIGHTS, settings_of
from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.pruning import give_pruned_shape
from bingli.core.models.folders.card import Card


def save_network(network: MultiLevelBert, folder: Path) -> None:
    """Save the network, and leave it on the CPU."""
    config = network.encoder.config.to_dict()
    config.pop("_name_or_path", None)
    (folder / ENCODER).write_text(json.dumps(config, indent=1), encoding="utf-8")
    # On a GPU, a GRU's weights share one block of memory, which safetensors refuses to save.
    save_model(network.cpu(), str(folder / WEIGHTS))
    # safetensors leaves its file readable by its owner alone.
    shutil.copymode(folder / ENCODER, folder / WEIGHTS)


def load_network(folder: Path, card: Card) -> MultiLevelBert:
    config = AutoConfig.for_model(**json.loads(card.checked(folder, ENCODER).read_bytes()))
    encoder = AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32)
    give_pruned_shape(encoder, settings_of(card))
    network = MultiLevelBert(encoder, card.types, settings_of(card), DetailPlan(**card.details))
    load_model(network, card.checked(folder, WEIGHTS))
    return network.eval()
