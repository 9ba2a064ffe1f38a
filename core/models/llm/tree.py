"""Many sequences with common beginnings, as one row of tokens.

The instruction is read once, and each sentence once for all its questions. A token attends to its
own branch and to those that it grew from, so each sequence gets the result it would get alone.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AttentionInterface

ATTENTION = "bingli_tree"
DEPTH = 3


class Tree:
    def __init__(self, trunk: Sequence[int]) -> None:
        self.ids: list[int] = []
        self._positions: list[int] = []
        self._owners: list[int] = []
        self._lineages = [[0] * DEPTH]
        self._lengths = [0]
        self.grow(0, trunk)

    def branch(self, parent: int, tokens: Sequence[int]) -> int:
        """The parent must not grow afterwards."""
        branch = len(self._lengths)
        self._lineages.append([*self._lineages[parent][1:], branch])
        self._lengths.append(self._lengths[parent])
        self.grow(branch, tokens)
        return branch

    def grow(self, branch: int, tokens: Sequence[int]) -> None:
        self.ids += tokens
        self._owners += [branch] * len(tokens)
        self._positions += range(self._lengths[branch], self._lengths[branch] + len(tokens))
        self._lengths[branch] += len(tokens)

    def inputs(self, start: int, end: int, device: torch.device) -> dict[str, Any]:
        """For the model to read these tokens, when it has read those before them."""
        owners = torch.tensor(self._owners[:end], device=device)
        lineages = torch.tensor([self._lineages[o] for o in self._owners[start:end]], device=device)
        related = (lineages[:, :, None] == owners).any(1)
        return {
            "input_ids": torch.tensor([self.ids[start:end]], device=device),
            "position_ids": torch.tensor([self._positions[start:end]], device=device),
            "attention_mask": related.tril(start)[None, None],
            "use_cache": False,
        }


class Memory:
    """The keys and values of the tokens read so far, with room to grow without copying."""

    def __init__(self) -> None:
        self._stores: dict[nn.Module, Tensor] = {}

    def extended(self, layer: nn.Module, keys: Tensor, values: Tensor, end: int) -> Tensor:
        start, store = end - keys.shape[2], self._stores.get(layer)
        if store is None or store.shape[3] < end:
            larger = keys.new_empty(2, *keys.shape[:2], 2 * end, keys.shape[3])
            if store is not None:
                larger[..., :start, :] = store[..., :start, :]
            store = self._stores[layer] = larger
        store[0, :, :, start:end], store[1, :, :, start:end] = keys, values
        return store[..., :end, :]


def _attend(
    layer: nn.Module,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    mask: Tensor | None,
    *,
    scaling: float,
    memory: Memory | None = None,
    **_others: object,
) -> tuple[Tensor, None]:
    """Attention that also sees the layer's trainable prefix, if it has one."""
    batch, heads, length, size = queries.shape
    if mask is None:
        mask = queries.new_ones(1, 1, length, keys.shape[2], dtype=torch.bool)
        mask = mask.tril(keys.shape[2] - length)
    if memory:
        keys, values = memory.extended(layer, keys, values, mask.shape[3])
    if (prefix := getattr(layer, "prefix", None)) is not None:
        keys, values = (
            torch.cat([first.to(rest.dtype).expand(batch, -1, -1, -1), rest], dim=2)
            for first, rest in zip(prefix, (keys, values), strict=True)
        )
        mask = functional.pad(mask, (prefix.shape[2], 0), value=True)
    # Heads that share keys go as one longer head, so that the keys are not copied for each.
    groups = keys.shape[1]
    mixed = functional.scaled_dot_product_attention(
        queries.reshape(batch, groups, -1, size),
        keys,
        values,
        mask.repeat(1, 1, heads // groups, 1),
        scale=scaling,
    )
    return mixed.reshape(batch, heads, length, size).transpose(1, 2), None


AttentionInterface.register(ATTENTION, _attend)
