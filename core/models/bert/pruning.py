"""Makes an encoder smaller, by keeping a few attention heads and feed-forward units of each layer.

A head or unit is kept if its output varies much on real text and has large weights after it. The
matrix after the kept ones is then refitted by least squares, to give what the whole layer gave.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from bingli.core.models.bert.base import layer_list
from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.settings import Settings

RIDGE = 0.01
"""How strongly the refit keeps to the old weights, as a share of the activations' mean variance."""


@dataclass(frozen=True)
class _Block:
    """A layer's attention or its feed-forward network: matrices into a width, and one out of it."""

    into: list[nn.Linear]
    out: nn.Linear
    group: int
    """How many columns are kept or dropped together: a head's size, or 1."""
    kept: int
    """How many groups are kept."""

    def keep(self, columns: Tensor) -> None:
        for linear in self.into:
            linear.weight = nn.Parameter(linear.weight.detach()[columns])
            linear.bias = nn.Parameter(linear.bias.detach()[columns])
            linear.out_features = len(columns)
        self.out.weight = nn.Parameter(self.out.weight.detach()[:, columns])
        self.out.in_features = len(columns)


def _blocks(encoder: PreTrainedModel, settings: Settings) -> Iterator[_Block]:
    """The blocks that the settings make narrower. Only layers of BERT's own layout have any."""
    head_size = encoder.config.hidden_size // encoder.config.num_attention_heads
    layouts = [
        (
            [f"attention.self.{name}" for name in ("query", "key", "value")],
            "attention.output.dense",
            head_size,
            settings.heads,
        ),
        (["intermediate.dense"], "output.dense", 1, settings.units),
    ]
    if encoder.config.model_type not in {"bert", "roberta", "xlm-roberta", "electra", "ernie"}:
        return
    for layer in layer_list(encoder):
        linears = {name: each for name, each in layer.named_modules() if type(each) is nn.Linear}
        for into, out, group, kept in layouts:
            if 0 < kept * group < linears[out].in_features:
                yield _Block([linears[name] for name in into], linears[out], group, kept)


def give_pruned_shape(encoder: PreTrainedModel, settings: Settings) -> None:
    """Narrow a new encoder, so that a pruned model's weights can be loaded into it."""
    for block in _blocks(encoder, settings):
        block.keep(torch.arange(block.kept * block.group))


@torch.no_grad()
def prune(network: MultiLevelBert, pieces: Sequence[list[int]], settings: Settings) -> None:
    """Narrow the network's layers to the settings, judging by these pieces of text."""
    blocks = list(_blocks(network.encoder, settings))
    seen: list[list[Tensor]] = [[] for _block in blocks]
    hooks = [
        block.out.register_forward_pre_hook(partial(_record, rows))
        for block, rows in zip(blocks, seen, strict=True)
    ]
    network.eval()
    for ids in pieces if blocks else ():
        network(torch.tensor([ids], device=network.encoder.device))
    for block, rows, hook in zip(blocks, seen, hooks, strict=True):
        hook.remove()
        _narrow(block, torch.cat(rows))
        rows.clear()


def _record(rows: list[Tensor], _module: nn.Module, inputs: tuple[Tensor]) -> None:
    rows.append(inputs[0][0])


def _narrow(block: _Block, activations: Tensor) -> None:
    out = block.out
    merit = (activations.std(dim=0) * out.weight.norm(dim=0)).square().view(-1, block.group)
    groups = merit.sum(dim=1).topk(block.kept).indices.sort().values
    columns = (groups[:, None] * block.group + torch.arange(block.group).to(groups)).flatten()
    wanted = out(activations)
    block.keep(columns)
    kept = activations[:, columns]
    missing, centred = wanted - out(kept), kept - kept.mean(dim=0)
    gram = centred.T @ centred
    gram.diagonal().add_(RIDGE * gram.diagonal().mean() + 1e-6)
    change = torch.linalg.solve(gram, centred.T @ missing)
    out.weight.add_(change.T)
    out.bias.add_((missing - kept @ change).mean(dim=0))
