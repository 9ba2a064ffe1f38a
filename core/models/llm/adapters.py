"""Trainable copies of the first and last FFN, and trainable prefixes, on a frozen base."""

from typing import Any, cast

import torch
from torch import Tensor, nn

from bingli.core.models.llm.settings import Settings, Variant


class Adapted(nn.Module):
    """The paper's equations 12 and 13, less the residual that the layer adds."""

    def __init__(self, ffn: nn.Module, config: object, *, parallel: bool) -> None:
        super().__init__()
        self.ffn, self.parallel = ffn, parallel
        with next(ffn.parameters()).device:
            self.adapter = type(ffn)(config).float()
        self.adapter.load_state_dict(ffn.state_dict())

    def forward(self, hidden: Tensor) -> Tensor:
        own = self.adapter(hidden.to(next(self.adapter.parameters()).dtype)).to(hidden.dtype)
        return cast(Tensor, self.ffn(hidden) + own if self.parallel else self.ffn(own))


def adapt(model: Any, settings: Settings) -> None:
    """What is added is float32, and is all that can learn."""
    model.requires_grad_(False)
    variant, layers = Variant(settings.variant), list(model.model.layers)
    ends = list(dict.fromkeys([layers[0], layers[-1]]))
    prefixed = {Variant.PPA: ends, Variant.PSA: ends, Variant.P_TUNING: layers}
    for layer in prefixed.get(variant, ()):
        attention = layer.self_attn
        shape = (2, model.config.num_key_value_heads, settings.prefix_length, attention.head_dim)
        device = attention.k_proj.weight.device
        attention.prefix = nn.Parameter(0.02 * torch.randn(shape, device=device))
    for layer in ends if variant.has_adapters else ():
        layer.mlp = Adapted(layer.mlp, model.config, parallel=variant in (Variant.PPA, Variant.PA))


@torch.no_grad()
def similarities(model: Any) -> dict[str, dict[str, float]]:
    """By layer and matrix: the cosine between an adapter's weights and those that it copied."""
    found: dict[str, dict[str, float]] = {}
    for number, layer in enumerate(model.model.layers, 1):
        if isinstance(layer.mlp, Adapted):
            for name, weight in layer.mlp.adapter.named_parameters():
                copied = layer.mlp.ffn.get_parameter(name)
                rows = (weight * copied).sum(-1).double().sum()
                cosine = rows / (_length(weight) * _length(copied))
                if name.endswith("weight"):
                    found.setdefault(str(number), {})[name.split("_proj")[0]] = round(
                        float(cosine), 4
                    )
    return found


def _length(weight: Tensor) -> Tensor:
    """Summed by rows first: float32 loses its way over millions of terms."""
    return weight.float().square().sum(-1).double().sum().sqrt()
