"""Packs many sequences that share their beginnings into one row of tokens.

The instruction is read once, and each sentence once for all its questions. A token attends only to
its own branch and that branch's ancestors, so each sequence gets the result it would get alone.
"""

import math
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AttentionInterface

from bingli.core.models.llm.memory import CACHE_GROWTH

ATTENTION = "bingli_tree"
DEPTH = 3


class Tree:
    """A prefix tree of tokens: the prompt is its root, then come sentences, then questions."""

    def __init__(self, prompt: Sequence[int]) -> None:
        self.ids: list[int] = []
        self._positions: list[int] = []
        self._token_branches = array("q")
        self._ancestors = [[0] * DEPTH]
        self._lengths = [0]
        self.grow(0, prompt)

    def branch(self, parent: int, tokens: Sequence[int]) -> int:
        """Add a branch and return its number. The parent must not grow afterwards."""
        branch = len(self._lengths)
        self._ancestors.append([*self._ancestors[parent][1:], branch])
        self._lengths.append(self._lengths[parent])
        self.grow(branch, tokens)
        return branch

    def grow(self, branch: int, tokens: Sequence[int]) -> None:
        self.ids += tokens
        self._token_branches.extend([branch] * len(tokens))
        self._positions += range(self._lengths[branch], self._lengths[branch] + len(tokens))
        self._lengths[branch] += len(tokens)

    def inputs(self, start: int, end: int, device: torch.device) -> dict[str, Any]:
        """Return the model's inputs for these tokens. It must have read those before them."""
        token_branches = torch.from_numpy(np.array(self._token_branches[:end])).to(device)
        ancestors = torch.tensor(
            [self._ancestors[each] for each in self._token_branches[start:end]], device=device
        )
        related = (ancestors[:, :, None] == token_branches).any(1)
        return {
            "input_ids": torch.tensor([self.ids[start:end]], device=device),
            "position_ids": torch.tensor([self._positions[start:end]], device=device),
            "attention_mask": related.tril(start)[None, None],
            "use_cache": False,
        }


class KeyValueCache:
    """Holds the keys and values of the tokens read so far, with room to grow without copying."""

    def __init__(self) -> None:
        self._stores: dict[nn.Module, Tensor] = {}
        self._end, self._needed = 0, torch.empty(0)

    def inputs(self, tree: Tree, start: int, end: int, device: torch.device) -> dict[str, Any]:
        """Return the model's inputs for these tokens, which attend only to the keys they need.

        Most of a large tree belongs to other sentences, or to answers that have ended.
        """
        inputs = tree.inputs(start, end, device)
        mask = inputs["attention_mask"]
        self._end, self._needed = end, mask[0, 0].any(0).nonzero()[:, 0]
        return inputs | {"attention_mask": mask[..., self._needed], "key_values": self}

    def extended(self, layer: nn.Module, keys: Tensor, values: Tensor) -> Tensor:
        """Cache a layer's new keys and values, and return those that the new tokens attend to."""
        end = self._end
        start, store = end - keys.shape[2], self._stores.get(layer)
        if store is None or store.shape[3] < end:
            larger = keys.new_empty(
                2, *keys.shape[:2], math.ceil(CACHE_GROWTH * end), keys.shape[3]
            )
            if store is not None:
                larger[..., :start, :] = store[..., :start, :]
            store = self._stores[layer] = larger
        store[0, :, :, start:end], store[1, :, :, start:end] = keys, values
        return store.index_select(3, self._needed.to(store.device))


def _attend(
    layer: nn.Module,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    mask: Tensor | None,
    *,
    scaling: float,
    key_values: KeyValueCache | None = None,
    **_others: object,
) -> tuple[Tensor, None]:
    """Compute attention, including over the layer's trainable prefix if it has one."""
    batch, heads, length, size = queries.shape
    if mask is None:
        mask = queries.new_ones(1, 1, length, keys.shape[2], dtype=torch.bool)
        mask = mask.tril(keys.shape[2] - length)
    if key_values:
        keys, values = key_values.extended(layer, keys, values)
    if (prefix := getattr(layer, "prefix", None)) is not None:
        keys, values = (
            torch.cat([first.to(rest.dtype).expand(batch, -1, -1, -1), rest], dim=2)
            for first, rest in zip(prefix, (keys, values), strict=True)
        )
        mask = functional.pad(mask, (prefix.shape[2], 0), value=True)
    # Heads that share keys see them through views, so neither the keys nor the mask is copied.
    sharing = heads // keys.shape[1]
    keys, values = (
        each.flatten(0, 1)[:, None].expand(-1, sharing, -1, -1) for each in (keys, values)
    )
    mixed = functional.scaled_dot_product_attention(
        queries.reshape(-1, sharing, length, size), keys, values, mask, scale=scaling
    )
    return mixed.reshape(batch, heads, length, size).transpose(1, 2), None


AttentionInterface.register(ATTENTION, _attend)
