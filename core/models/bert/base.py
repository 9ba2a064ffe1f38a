"""Loading a pretrained encoder to start from."""

from pathlib import Path
from pickle import UnpicklingError
from typing import cast

import torch
from safetensors import SafetensorError
from torch import nn
from transformers import AutoModel, AutoTokenizer, PreTrainedModel
from transformers.utils import logging

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.bert.vocabulary import Vocabulary


def load_base(base: str, folder: Path) -> tuple[PreTrainedModel, Vocabulary]:
    """Load the encoder and its vocabulary of single characters. No code in its folder is run."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        encoder, loaded = AutoModel.from_pretrained(
            folder, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
        # transformers would fill missing weights with random values, and say so only in its log.
        if missing := [name for name in loaded["missing_keys"] if "pooler" not in name]:
            raise ValueError(f"no weights for {min(missing)}")
    except (OSError, ValueError, RuntimeError, SafetensorError, UnpicklingError) as error:
        raise Problem(
            _(
                "{base} is not a base model that can be loaded. It needs config.json, "
                "a vocabulary and weights. ({reason})",
                base=base,
                reason=str(error).strip().split("\n")[0],
            )
        ) from error
    special = [
        getattr(tokenizer, f"{name}_token_id") for name in ("cls", "sep", "pad", "unk", "mask")
    ]
    if None in special or encoder.config.is_encoder_decoder:
        raise Problem(_("{base} is not a BERT-like encoder.", base=base))
    ids = {token: id_ for token, id_ in tokenizer.get_vocab().items() if len(token) == 1}
    # Longer tokens are never looked up. RoBERTa counts positions from the padding's id.
    kept = sorted({*ids.values(), *special, *range(tokenizer.pad_token_id)})
    _keep_embeddings(encoder, kept)
    new = {old: id_ for id_, old in enumerate(kept)}
    renumbered = {token: new[old] for token, old in sorted(ids.items())}
    return encoder, Vocabulary(renumbered, *(new[old] for old in special))


def _keep_embeddings(encoder: PreTrainedModel, rows: list[int]) -> None:
    table = cast(nn.Embedding, encoder.get_input_embeddings())
    table.weight = nn.Parameter(table.weight.detach()[rows])
    table.num_embeddings = encoder.config.vocab_size = len(rows)


def layer_list(encoder: PreTrainedModel) -> nn.ModuleList:
    """Return the encoder's layers, or an empty list if they share weights, as in ALBERT."""
    lists = (module for module in encoder.modules() if isinstance(module, nn.ModuleList))
    count = encoder.config.num_hidden_layers
    return next((layers for layers in lists if len(layers) == count), nn.ModuleList())


def keep_first_layers(encoder: PreTrainedModel, depth: int) -> None:
    if 0 < depth < encoder.config.num_hidden_layers:
        del layer_list(encoder)[depth:]
        encoder.config.num_hidden_layers = depth
