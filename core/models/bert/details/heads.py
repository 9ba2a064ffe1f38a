"""The network that scores a passage's attributes and relations."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bingli.core.models.bert.details.inputs import FEATURES
from bingli.core.models.bert.details.plan import DetailPlan

WIDTH = 64
"""Of the vector that the encoder gives these heads for each character."""
HIDDEN = 128


class DetailHeads(nn.Module):
    """A GRU reads the characters' vectors together with the spans' types, across pieces.

    An attribute is scored from its span's first and last vector. A relation is scored from its two
    spans, the text between them, and the best rivals for its head and for its tail.
    """

    def __init__(self, types: int, plan: DetailPlan) -> None:
        super().__init__()
        self.tags = nn.Embedding(1 + 2 * types, WIDTH // 2)
        self.reader = nn.GRU(WIDTH + WIDTH // 2, WIDTH, bidirectional=True, batch_first=True)
        self.dropout = nn.Dropout(0.2)
        values = max(sum(map(len, plan.values.values())), 1)
        self.attributes = nn.Sequential(
            nn.Linear(4 * WIDTH, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, values)
        )
        self.as_head, self.as_tail = nn.Linear(4 * WIDTH, HIDDEN), nn.Linear(4 * WIDTH, HIDDEN)
        self.between, self.features = nn.Linear(2 * WIDTH, HIDDEN), nn.Linear(FEATURES, HIDDEN)
        self.own = nn.Linear(HIDDEN, HIDDEN)
        self.other_heads, self.other_tails = nn.Linear(HIDDEN, HIDDEN), nn.Linear(HIDDEN, HIDDEN)
        self.relations = nn.Linear(HIDDEN, len(plan.joins))

    def forward(
        self, vectors: Tensor, tags: Tensor, edges: Tensor, features: Tensor, allowed: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Scores by span and attribute value, and by head, tail and relation type."""
        given = torch.cat([self.dropout(vectors), self.tags(tags)], dim=-1)
        read = self.dropout(self.reader(given[None])[0][0])
        starts = edges[:, 0]
        spans = torch.cat([read[starts], read[edges[:, 1]]], dim=-1)

        sums = self.between(read).cumsum(0)[starts]
        steps = (starts[None] - starts[:, None]).float()[..., None]
        mean_between = (sums[None] - sums[:, None]) * steps.sign() / steps.abs().clamp(min=1)
        pairs = self.as_head(spans)[:, None] + self.as_tail(spans)[None]
        pairs = functional.relu(pairs + mean_between + self.features(features))
        rivals = pairs * allowed.amax(dim=2, keepdim=True)
        pairs = (
            self.own(pairs)
            + self.other_heads(rivals.amax(dim=0, keepdim=True))
            + self.other_tails(rivals.amax(dim=1, keepdim=True))
        )
        return self.attributes(spans), self.relations(functional.relu(pairs))


class AttributeHead(nn.Module):
    """The head of a model with no relations. It scores a span from its first and last vector.

    It needs no GRU, which would take longer to train than a compact encoder does.
    """

    def __init__(self, plan: DetailPlan) -> None:
        super().__init__()
        values = sum(map(len, plan.values.values()))
        self.attributes = nn.Sequential(
            nn.Linear(2 * WIDTH, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, values)
        )

    def forward(
        self, vectors: Tensor, _tags: Tensor, edges: Tensor, _features: Tensor, allowed: Tensor
    ) -> tuple[Tensor, Tensor]:
        """It takes and gives the same as `DetailHeads`. No relation is allowed, so none scores."""
        return self.attributes(vectors[edges].flatten(1)), allowed - 1
