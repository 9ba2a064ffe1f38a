"""Makes an encoder smaller, by keeping a few attention heads and feed-forward units of each layer.

A head or unit is kept if its output varies much on real text and has large weights after it. The
matrix after the kept ones is then refitted by least squares, to give what the whole layer gave.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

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


class _Moments:
    """The mean and covariance of a matrix's inputs, gathered a piece at a time."""

    def __init__(self, linear: nn.Linear) -> None:
        width = linear.in_features
        self._count = 0
        self._origin, self._sum = linear.weight.new_zeros(2, width)
        self._products = linear.weight.new_zeros(width, width)

    def add(self, _module: nn.Module, inputs: tuple[Tensor]) -> None:
        rows = inputs[0][0]
        if not self._count:
            # Measuring from near the mean keeps a huge channel's variance from being rounded away.
            self._origin = rows.mean(dim=0)
        rows = rows - self._origin
        self._count += len(rows)
        self._sum += rows.sum(dim=0)
        self._products.addmm_(rows.T, rows)

    def result(self) -> tuple[Tensor, Tensor]:
        mean = self._sum / self._count
        return self._origin + mean, self._products / self._count - mean.outer(mean)


@torch.no_grad()
def prune(network: MultiLevelBert, pieces: Sequence[list[int]], settings: Settings) -> None:
    """Narrow the network's layers to the settings, judging by these pieces of text."""
    inputs = [(block, _Moments(block.out)) for block in _blocks(network.encoder, settings)]
    hooks = [block.out.register_forward_pre_hook(moments.add) for block, moments in inputs]
    network.eval()
    for ids in pieces if inputs else ():
        network(torch.tensor([ids], device=network.encoder.device))
    for (block, moments), hook in zip(inputs, hooks, strict=True):
        hook.remove()
        _narrow(block, *moments.result())


def _narrow(block: _Block, mean: Tensor, covariance: Tensor) -> None:
    out, whole = block.out, block.out.weight
    merit = (covariance.diagonal() * whole.square().sum(dim=0)).view(-1, block.group)
    groups = merit.sum(dim=1).topk(block.kept).indices.sort().values
    columns = (groups[:, None] * block.group + torch.arange(block.group).to(groups)).flatten()
    block.keep(columns)
    dropped = whole.index_fill(1, columns, 0)
    gram = covariance[columns][:, columns]
    gram.diagonal().add_(RIDGE * gram.diagonal().mean() + 1e-9)
    change = torch.linalg.solve(gram, covariance[columns] @ dropped.T).T
    out.weight.add_(change)
    out.bias.add_(dropped @ mean - change @ mean[columns])
