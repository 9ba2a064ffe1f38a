"""The network: an encoder, a way to combine its layers, and a head."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from bingli.core.models.bert.details.heads import WIDTH, AttributeHead, DetailHeads
from bingli.core.models.bert.details.plan import DetailPlan
from bingli.core.models.bert.heads import CrfHead, SpanHead, TagHead
from bingli.core.models.bert.settings import Combine, Head, Settings
from bingli.core.models.bert.term_tags import STEP, TAGS

_HEADS: dict[Head, type[TagHead | CrfHead | SpanHead]] = {
    Head.TAGS: TagHead,
    Head.CRF: CrfHead,
    Head.SPANS: SpanHead,
}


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


class MultiLevelBert(nn.Module):
    """A BERT whose layers are combined for each character, with a head for entities.

    With a `plan` it also has the heads for attributes and relations, over the same vectors.
    """

    def __init__(
        self,
        encoder: PreTrainedModel,
        types: Sequence[str],
        settings: Settings,
        plan: DetailPlan | None = None,
    ) -> None:
        super().__init__()
        config = encoder.config
        self.encoder = encoder
        self.term_vectors = None
        if settings.dictionary:
            size = cast(nn.Embedding, encoder.get_input_embeddings()).embedding_dim
            # They start at zero, so the pretrained encoder first sees what it is used to.
            self.term_vectors = nn.Embedding.from_pretrained(torch.zeros(TAGS, size), freeze=False)
        self.combine = settings.combine
        self.layers = min(settings.layers or config.num_hidden_layers, config.num_hidden_layers)
        if self.combine == Combine.ATTENTION:
            self.attention = LayerAttention(config.hidden_size, config.num_attention_heads)
        self.dropout = nn.Dropout(settings.dropout)
        width = config.hidden_size * (self.layers if self.combine == Combine.CONCAT else 1)
        self.head = _HEADS[settings.head](width, types)
        self.types, self.plan = types, plan or DetailPlan()
        if self.plan:
            self.projection = nn.Sequential(nn.Linear(width, WIDTH), nn.LayerNorm(WIDTH))
            self.details = (
                DetailHeads(len(types), self.plan) if self.plan.joins else AttributeHead(self.plan)
            )

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        return self.read(ids, mask)[0]

    def read(self, ids: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The entity scores of the characters between the first and the last token.

        With them come the vectors for the other heads. Without a plan those have no width.
        """
        return self.read_embedded(self.embed(ids), mask)

    def embed(self, ids: Tensor) -> Tensor:
        """Return each token's vector, with that of its tag from the dictionary added."""
        embedded: Tensor = self.encoder.get_input_embeddings()(ids % STEP)
        if self.term_vectors is not None:
            embedded = embedded + self.term_vectors(ids // STEP)
        return embedded

    def read_embedded(self, embedded: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        output = self.encoder(
            inputs_embeds=embedded, attention_mask=mask, output_hidden_states=True
        )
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
        vectors = self.dropout(vectors[:, 1:-1])
        projected = self.projection(vectors) if self.plan else vectors[..., :0]
        return self.head(vectors).float(), projected.float()
