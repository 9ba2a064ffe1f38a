"""The heads that turn characters' vectors into scores, each with its loss."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bingli.annotation.spans import Span
from bingli.annotation.tags import to_tags
from bingli.core.models.bert.crf import Table, forward_backward, tag_numbers
from bingli.core.models.bert.decoding import tag_names

IGNORED = -100
TEMPERATURE = 2
"""The softmax temperature for distillation from a teacher."""


class TagHead(nn.Module):
    """The paper's head, which scores the BIO tags of each character."""

    def __init__(self, width: int, types: Sequence[str]) -> None:
        super().__init__()
        self.numbers = {tag: number for number, tag in enumerate(tag_names(types))}
        self.linear = nn.Linear(width, len(self.numbers))

    def forward(self, vectors: Tensor) -> Tensor:
        return cast(Tensor, self.linear(vectors))

    def loss(self, scores: Tensor, lengths: Sequence[int], spans: Sequence[list[Span]]) -> Tensor:
        """Sum the cross-entropy over characters. A span may reach past either end of its piece."""
        wanted = torch.full(scores.shape[:2], IGNORED)
        for row, (length, found) in enumerate(zip(lengths, spans, strict=True)):
            before = -min([0, *(span.start for span in found)])
            moved = [Span(span.start + before, span.end + before, span.type) for span in found]
            reach = max([before + length, *(span.end for span in moved)])
            tags = to_tags(reach, moved)[before : before + length]
            wanted[row, :length] = torch.tensor([self.numbers[tag] for tag in tags])
        return functional.cross_entropy(
            scores.flatten(0, 1), wanted.flatten().to(scores.device), reduction="sum"
        )

    def distance(self, scores: Tensor, lengths: Sequence[int], teacher: Tensor) -> Tensor:
        """Sum the KL divergence from a teacher's tags over characters, at `TEMPERATURE`."""
        ours, theirs = ((logits / TEMPERATURE).log_softmax(-1) for logits in (scores, teacher))
        each = functional.kl_div(ours, theirs, reduction="none", log_target=True).sum(-1)
        return each[_inside(scores, lengths)].sum() * TEMPERATURE**2


class CrfHead(nn.Module):
    """A head that scores each character's BIOES tags, normalised over whole valid sequences."""

    def __init__(self, width: int, types: Sequence[str]) -> None:
        super().__init__()
        self.types = types
        self.linear = nn.Linear(width, 1 + 4 * len(types))

    def forward(self, vectors: Tensor) -> Tensor:
        return cast(Tensor, self.linear(vectors))

    def loss(self, scores: Tensor, lengths: Sequence[int], spans: Sequence[list[Span]]) -> Tensor:
        one_hot = np.eye(scores.shape[2], dtype=np.float32)
        pieces = zip(lengths, spans, strict=True)
        wanted = [one_hot[tag_numbers(length, found, self.types)] for length, found in pieces]
        return self._cross_entropy(scores, lengths, wanted)

    def distance(self, scores: Tensor, lengths: Sequence[int], teacher: Tensor) -> Tensor:
        wanted, _partition = forward_backward(_unpadded(teacher / TEMPERATURE, lengths))
        return self._cross_entropy(scores / TEMPERATURE, lengths, wanted) * TEMPERATURE**2

    @staticmethod
    def _cross_entropy(scores: Tensor, lengths: Sequence[int], wanted: list[Table]) -> Tensor:
        """Return the loss, with a gradient that torch can follow.

        The log partition function is computed in numpy. Its gradient is the tags' probabilities, so
        they are passed to torch in a term whose value is zero.
        """
        probabilities, partition = forward_backward(_unpadded(scores, lengths))
        ours, theirs = (scores.new_tensor(np.concatenate(rows)) for rows in (probabilities, wanted))
        real = scores[_inside(scores, lengths)]
        return partition + ((real - real.detach()) * ours - real * theirs).sum()


def _unpadded(scores: Tensor, lengths: Sequence[int]) -> list[Table]:
    rows = scores.detach().cpu().numpy()
    return [piece[:length] for piece, length in zip(rows, lengths, strict=True)]


class SpanHead(nn.Module):
    """A head that scores every pair of first and last character, so entities may nest.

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
        """Return the multi-label cross-entropy that pushes entities above 0 and others below."""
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
