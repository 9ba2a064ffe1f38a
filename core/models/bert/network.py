"""The network: an encoder, a way to combine its layers, and a head."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from bingli.annotation.records import Span
from bingli.annotation.tags import to_bio
from bingli.core.models.bert.decoding import tag_names
from bingli.core.models.bert.settings import Combine, Head, Settings

IGNORED = -100


class LayerAttention(nn.Module):
    """Equations 4-9: each character attends over its own vectors in every layer.

    The last layer's vector is the query. The key matrix is folded into the query, and the value
    matrix applied after mixing: the same function as projecting each layer, at a sixth the cost.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.key = nn.Parameter(torch.randn(heads, width // heads, width) * 0.02)
        # With the identity for values and output, training starts from the layers' average.
        self.value = nn.Parameter(torch.eye(width).view(heads, width // heads, width))
        self.output = nn.Linear(width, width)
        nn.init.normal_(self.query.weight, std=0.02)
        nn.init.eye_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, states: Sequence[Tensor]) -> Tensor:
        heads, size, width = self.key.shape
        query = self.query(states[-1]).view(-1, heads, size) * size**-0.5
        layers = torch.stack([state.to(query.dtype).view(-1, width) for state in states], dim=1)
        folded = _swapped(_swapped(query) @ self.key)
        weights = (folded @ layers.transpose(1, 2)).softmax(dim=-1)
        mixed = _swapped(weights @ layers) @ self.value.transpose(1, 2)
        return cast(Tensor, self.output(mixed.transpose(0, 1).reshape(states[-1].shape)))


def _swapped(tensor: Tensor) -> Tensor:
    """The first two axes exchanged, in memory too: batched products are slow on strided input."""
    swapped = tensor.transpose(0, 1).contiguous()
    if tensor.requires_grad:
        tensor.register_hook(lambda gradient: gradient.contiguous())
    return swapped


class TagHead(nn.Module):
    """The paper's head: a BIO tag for each character."""

    def __init__(self, width: int, types: Sequence[str]) -> None:
        super().__init__()
        self.numbers = {tag: number for number, tag in enumerate(tag_names(types))}
        self.linear = nn.Linear(width, len(self.numbers))

    def forward(self, vectors: Tensor) -> Tensor:
        return cast(Tensor, self.linear(vectors))

    def loss(self, scores: Tensor, lengths: Sequence[int], spans: Sequence[list[Span]]) -> Tensor:
        """Summed over characters. A span may reach past either end of its piece."""
        wanted = torch.full(scores.shape[:2], IGNORED)
        for row, (length, found) in enumerate(zip(lengths, spans, strict=True)):
            before = -min([0, *(span.start for span in found)])
            moved = [Span(span.start + before, span.end + before, span.type) for span in found]
            reach = max([before + length, *(span.end for span in moved)])
            tags = to_bio(reach, moved)[before : before + length]
            wanted[row, :length] = torch.tensor([self.numbers[tag] for tag in tags])
        return functional.cross_entropy(
            scores.flatten(0, 1), wanted.flatten().to(scores.device), reduction="sum"
        )

    def distance(self, scores: Tensor, lengths: Sequence[int], teacher: Tensor) -> Tensor:
        """The KL divergence from a teacher's tags, both softened, summed over characters."""
        softness = 2
        ours, theirs = ((logits / softness).log_softmax(-1) for logits in (scores, teacher))
        each = functional.kl_div(ours, theirs, reduction="none", log_target=True).sum(-1)
        return each[_inside(scores, lengths)].sum() * softness**2


class SpanHead(nn.Module):
    """A score for every first and last character, so entities may nest.

    This is GlobalPointer (Su et al., 2022): a dot product with rotary positions for each type.
    """

    SIZE = 64

    def __init__(self, width: int, types: Sequence[str]) -> None:
        super().__init__()
        self.numbers = {name: number for number, name in enumerate(types)}
        self.linear = nn.Linear(width, len(types) * 2 * self.SIZE)

    def forward(self, vectors: Tensor) -> Tensor:
        batch, length, _ = vectors.shape
        half = self.SIZE // 2
        ends = self.linear(vectors).float().view(batch, length, -1, self.SIZE).transpose(1, 2)
        rates = 10_000 ** (-torch.arange(half, device=ends.device) / half)
        angles = torch.arange(length, device=ends.device)[:, None] * rates
        a, b, cos, sin = ends[..., :half], ends[..., half:], angles.cos(), angles.sin()
        turned = torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)
        first, last = turned[:, : len(self.numbers)], turned[:, len(self.numbers) :]
        with torch.autocast(ends.device.type, enabled=False):
            scores: Tensor = first @ last.transpose(2, 3) * self.SIZE**-0.5
        return scores.permute(0, 2, 3, 1)

    def loss(self, scores: Tensor, lengths: Sequence[int], spans: Sequence[list[Span]]) -> Tensor:
        """The multi-label cross-entropy that pushes entities above 0 and the rest below."""
        wanted = torch.zeros(scores.shape, dtype=torch.bool)
        for row, (length, found) in enumerate(zip(lengths, spans, strict=True)):
            for span in found:
                if span.start >= 0 and span.end <= length:
                    wanted[row, span.start, span.end - 1, self.numbers[span.type]] = True
        wanted = wanted.to(scores.device)

        def pushed_down(values: Tensor, chosen: Tensor) -> Tensor:
            values = values.masked_fill(~chosen, -1e4).flatten(1, 2)
            return functional.softplus(values.logsumexp(dim=1)).sum()

        others = self._possible(scores, lengths) & ~wanted
        return pushed_down(-scores, wanted) + pushed_down(scores, others)

    def distance(self, scores: Tensor, lengths: Sequence[int], teacher: Tensor) -> Tensor:
        each = functional.binary_cross_entropy_with_logits(
            scores, teacher.sigmoid(), reduction="none"
        )
        return (each * self._possible(scores, lengths)).sum()

    @staticmethod
    def _possible(scores: Tensor, lengths: Sequence[int]) -> Tensor:
        inside = _inside(scores, lengths)
        return (inside[:, :, None] & inside[:, None, :]).triu()[..., None]


def _inside(scores: Tensor, lengths: Sequence[int]) -> Tensor:
    return (torch.arange(scores.shape[1]) < torch.tensor(lengths)[:, None]).to(scores.device)


class MultiLevelBert(nn.Module):
    def __init__(self, encoder: PreTrainedModel, types: Sequence[str], settings: Settings) -> None:
        super().__init__()
        config = encoder.config
        self.encoder = encoder
        self.combine = settings.combine
        self.layers = min(settings.layers or config.num_hidden_layers, config.num_hidden_layers)
        if self.combine == Combine.ATTENTION:
            self.attention = LayerAttention(config.hidden_size, config.num_attention_heads)
        self.dropout = nn.Dropout(settings.dropout)
        width = config.hidden_size * (self.layers if self.combine == Combine.CONCAT else 1)
        self.head = (SpanHead if settings.head == Head.SPANS else TagHead)(width, types)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """Scores for the characters between the first and last token."""
        output = self.encoder(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        states = output.hidden_states[-self.layers :]
        match self.combine:
            case Combine.ATTENTION:
                vectors = self.attention(states)
            case Combine.CONCAT:
                vectors = torch.cat(states, dim=-1)
            case Combine.AVERAGE:
                vectors = torch.stack(states).mean(dim=0)
            case Combine.LAST:
                vectors = states[-1]
        return cast(Tensor, self.head(self.dropout(vectors[:, 1:-1]))).float()
