"""Trainable copies of the first and last FFN, and trainable prefixes, on a frozen base."""

from typing import Any, cast

import torch
from torch import Tensor, nn

from bingli.core.models.llm.settings import Settings, Variant


class Adapted(nn.Module):
    """A frozen FFN with a trainable copy, the adapter, either beside it or before it.

    These are the paper's equations 12 and 13, without the residual that the layer itself adds.
    """

    def __init__(self, ffn: nn.Module, config: object, *, parallel: bool) -> None:
        super().__init__()
        self.ffn, self.parallel = ffn, parallel
        with next(ffn.parameters()).device:
            self.adapter = type(ffn)(config).float()
        self.adapter.load_state_dict(ffn.state_dict())

    def forward(self, hidden: Tensor) -> Tensor:
        adapted = self.adapter(hidden.to(next(self.adapter.parameters()).dtype)).to(hidden.dtype)
        return cast(Tensor, self.ffn(hidden) + adapted if self.parallel else self.ffn(adapted))


def adapt(model: Any, settings: Settings) -> None:
    """Freeze the model, then add the variant's adapters and prefixes as trainable float32."""
    model.requires_grad_(False)
    variant, layers = Variant(settings.variant), list(model.model.layers)
    outer_layers = list(dict.fromkeys([layers[0], layers[-1]]))
    prefixed = {Variant.PPA: outer_layers, Variant.PSA: outer_layers, Variant.P_TUNING: layers}
    for layer in prefixed.get(variant, ()):
        attention = layer.self_attn
        shape = (2, model.config.num_key_value_heads, settings.prefix_length, attention.head_dim)
        device = attention.k_proj.weight.device
        attention.prefix = nn.Parameter(0.02 * torch.randn(shape, device=device))
    for layer in outer_layers if variant.has_adapters else ():
        layer.mlp = Adapted(layer.mlp, model.config, parallel=variant in (Variant.PPA, Variant.PA))


def finish_adapters(model: Any) -> None:
    """Convert the adapters from float32 to the base's precision, so extraction is faster."""
    for layer in model.model.layers:
        if isinstance(layer.mlp, Adapted):
            layer.mlp.adapter.to(model.dtype)


@torch.no_grad()
def similarities(model: Any) -> dict[str, dict[str, float]]:
    """Return the cosine similarity of each adapter to the FFN it copied, by layer and matrix."""
    found: dict[str, dict[str, float]] = {}
    for number, layer in enumerate(model.model.layers, 1):
        if isinstance(layer.mlp, Adapted):
            for name, weight in layer.mlp.adapter.named_parameters():
                copied = layer.mlp.ffn.get_parameter(name)
                rows = (weight * copied).sum(-1).double().sum()
                cosine = rows / (_norm(weight) * _norm(copied))
                if name.endswith("weight"):
                    found.setdefault(str(number), {})[name.split("_proj")[0]] = round(
                        float(cosine), 4
                    )
    return found


def _norm(weight: Tensor) -> Tensor:
    """Return the L2 norm. Rows are summed first, as float32 is inexact over millions of terms."""
    return weight.float().square().sum(-1).double().sum().sqrt()
