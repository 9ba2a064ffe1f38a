"""Loading a pretrained encoder to start from."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from torch import nn
from transformers import AutoModel, AutoTokenizer, PreTrainedModel
from transformers.utils import logging

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.bert.vocabulary import Vocabulary


def load_base(base: str) -> tuple[PreTrainedModel, Vocabulary]:
    """The encoder in a folder or under a hub name. No code that comes with it is run."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(base, trust_remote_code=False)
        encoder = AutoModel.from_pretrained(base, trust_remote_code=False, dtype=torch.float32)
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise _unloadable(base, error) from error
    special = [
        getattr(tokenizer, f"{name}_token_id") for name in ("cls", "sep", "pad", "unk", "mask")
    ]
    if None in special or encoder.config.is_encoder_decoder:
        raise Problem(_("{base} is not a BERT-like encoder.", base=base))
    ids = {token: id_ for token, id_ in tokenizer.get_vocab().items() if len(token) == 1}
    return encoder, Vocabulary(dict(sorted(ids.items())), *special)


def _unloadable(base: str, error: Exception) -> Problem:
    reason = str(error).strip().split("\n")[0]
    if Path(base).is_dir():
        return Problem(
            _(
                "{base} is not a base model that can be loaded. It needs config.json, "
                "a vocabulary and weights. ({reason})",
                base=base,
                reason=reason,
            )
        )
    return Problem(
        _(
            "The base model {base} is not a folder here and could not be downloaded. "
            "With no network, copy its folder to this computer and choose that. ({reason})",
            base=base,
            reason=reason,
        )
    )


def layer_list(encoder: PreTrainedModel) -> nn.ModuleList:
    """The encoder's layers; empty for one that shares a single layer, as ALBERT does."""
    lists = (module for module in encoder.modules() if isinstance(module, nn.ModuleList))
    count = encoder.config.num_hidden_layers
    return next((layers for layers in lists if len(layers) == count), nn.ModuleList())


def keep_first_layers(encoder: PreTrainedModel, depth: int) -> None:
    if 0 < depth < encoder.config.num_hidden_layers:
        del layer_list(encoder)[depth:]
        encoder.config.num_hidden_layers = depth
